import { dirname, isAbsolute, join } from 'node:path';
import { readText, Source } from '../../manifest-schema/source/source.ts';
import { conformed } from './conform.ts';

/** Reads `projects: [{manifest, env}]`, whose paths are relative to the file. Throws `InvalidInput`. */
export async function loadProjectsFile(file: string): Promise<{ paths: string[]; env: string }[]> {
  const source = new Source(file, readText(file));
  const { projects } = conformed('projects', (await source.parse()).value, source);
  const fromHere = (path: string) => (isAbsolute(path) ? path : join(dirname(file), path));
  return projects.map(({ manifest, env }) => ({ paths: [manifest].flat().map(fromHere), env: fromHere(env) }));
}

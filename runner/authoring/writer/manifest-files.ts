import { existsSync, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Registry } from '../../../kinds/definition.ts';
import { loadManifest } from '../../../manifest-schema/load.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { readText, Source, textOf } from '../../../manifest-schema/source/source.ts';
import type { ManifestFile } from '../../../manifest-schema/types.ts';
import type { ManifestPart } from '../../../manifest-schema/validate.ts';
import { fieldsOf, listOf } from '../../values/values.ts';
import { blockYaml } from './render.ts';

export interface OpenFile {
  file: string;
  /** All of it, with any byte order mark; undefined if there is no such file yet. */
  content?: string;
  part: ManifestPart & { source: Source };
  /** Valid only after `part` has passed validation. */
  data: ManifestFile;
}

export const contentOf = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : undefined);

export async function partOf(file: string, text: string): Promise<OpenFile['part']> {
  const source = new Source(file, text);
  return { ...(await source.parse()), source };
}

/** Reads files and folders. A file that is absent or empty starts as a manifest of `project` with no tests. */
export async function openFiles(
  paths: string[],
  registry: Registry,
  project?: string,
  read?: (file: string) => Buffer | undefined,
): Promise<OpenFile[]> {
  const files = new Map<string, OpenFile>();
  for (const path of paths) {
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
    for (const file of isFolder ? ((await loadManifest(path, registry)).files ?? []) : [path]) {
      if (files.has(resolve(file))) continue;
      const { content, text } = read ? fromBytes(read(file), file) : fromDisk(file);
      const name = project ?? projectOf([...files.values()]);
      const part = await partOf(file, /^(\s|#.*)*$/.test(text) ? text + blankManifest(file, name, text) : text);
      files.set(resolve(file), { file, content, part, data: part.value as ManifestFile });
    }
  }
  return [...files.values()];
}

const fromDisk = (file: string) => ({
  content: statSync(file, { throwIfNoEntry: false })?.isFile() ? contentOf(file) : undefined,
  text: existsSync(file) ? readText(file) : '',
});

const fromBytes = (bytes: Buffer | undefined, file: string) => ({
  content: bytes?.toString(),
  text: bytes ? textOf(bytes, file) : '',
});

/** A file of routines or fixtures need not name it. */
export const projectOf = (files: OpenFile[]) => files.find(({ data }) => data.project)?.data.project;

/** With the file that a new test goes to first: the named one, that of its requirement, or the first with tests. */
export function homeFirst(files: OpenFile[], test: unknown, named?: string): OpenFile[] {
  const { requirement } = fieldsOf(test);
  const hasRequirement = ({ data }: OpenFile) =>
    listOf(data.tests).some((other) => (other.requirement ?? data.defaults?.requirement) === requirement);
  const home =
    files.find(({ file }) => named && resolve(file) === resolve(named)) ??
    files.findLast(hasRequirement) ??
    files.find(({ data }) => data.tests);
  return home ? [home, ...files.filter((open) => open !== home)] : files;
}

function blankManifest(file: string, project: string | undefined, comments: string): string {
  if (project === undefined) {
    throw new InvalidInput([{ file, message: 'there is no manifest here yet; give --project NAME to start one' }]);
  }
  const blank = { version: 1, project, tests: [] };
  const text = /\.json$/i.test(file) ? JSON.stringify(blank, null, 2) : blockYaml(blank);
  return `${/(^|\n)$/.test(comments) ? '' : '\n'}${text}\n`;
}

import { existsSync, readdirSync } from 'node:fs';
import type { Environment, TargetType } from '../../environments/environment.ts';
import { readEnvironment } from '../../environments/load.ts';
import { kinds } from '../../kinds/registry.ts';
import { loadManifest } from '../../manifest-schema/load.ts';
import { InvalidInput, problemsOf } from '../../manifest-schema/problems.ts';
import { stepsOf, targetNameOf } from '../../manifest-schema/steps.ts';
import type { Manifest } from '../../manifest-schema/types.ts';
import { defaultEnvironment, defaultManifest } from './flags.ts';

export interface InputFlags {
  env?: string;
  target?: string[];
}

/** A default file, under whichever ending it was saved with. */
export function findDefault(name: string): string | undefined {
  if (existsSync(name)) return name;
  const stem = name.replace(/\.yaml$/, '');
  return readdirSync('.')
    .sort()
    .find((file) => file.replace(/\.(ya?ml|json)$/i, '') === stem && file !== stem);
}

export function manifestPaths(given: string[]): string[] {
  const found = given.length > 0 ? given : [findDefault(defaultManifest) ?? []].flat();
  if (found.length === 0)
    throw new InvalidInput(`there is no ${defaultManifest} here; name a manifest, or start one with "verdict init"`);
  return found;
}

/** The environment of `--env` and `--target`. A manifest tells what type of target a bare URL is for. */
export async function environmentOf({ env, target = [] }: InputFlags, manifest?: Manifest): Promise<Environment> {
  const file = env ?? findDefault(defaultEnvironment);
  if (!file && target.length === 0) {
    throw new InvalidInput(
      `there is no ${defaultEnvironment} here; name an environment with --env FILE, or give --target NAME=URL`,
    );
  }
  const urls = target.map((flag) => {
    const [, name, url = ''] = /^([\w-]+)=(.+)$/s.exec(flag) ?? [];
    if (!name) throw new InvalidInput('--target takes NAME=URL, such as api=http://127.0.0.1:3000');
    return { name, url, type: typeFor(name, url, manifest) };
  });
  return readEnvironment(file ?? { name: 'local' }, { variables: { ...process.env }, urls });
}

function typeFor(name: string, url: string, manifest?: Manifest): TargetType {
  if (/^postgres(ql)?:/i.test(url)) return 'postgres';
  for (const test of manifest?.tests ?? []) {
    const step = stepsOf(test).find((candidate) => targetNameOf(candidate) === name);
    if (step) return kinds[step.kind].targetType;
  }
  return 'http';
}

/** The manifest and the environment, or `InvalidInput` with the problems of both. */
export async function loadInputs(
  paths: string[],
  flags: InputFlags,
): Promise<{ manifest: Manifest; environment: Environment }> {
  const manifest = await loadManifest(manifestPaths(paths)).catch(problemsOf);
  if (!Array.isArray(manifest)) return { manifest, environment: await environmentOf(flags, manifest) };
  const others = await environmentOf(flags).then(() => [], problemsOf);
  throw new InvalidInput([...manifest, ...others]);
}

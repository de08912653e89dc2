import { existsSync, readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Environment } from '../../../environments/environment.ts';
import { type Description, readDescription, resolveEnvironment } from '../../../environments/load.ts';
import type { Registry } from '../../../kinds/definition.ts';
import { withFixtures } from '../../../manifest-schema/fixtures.ts';
import { loadManifest } from '../../../manifest-schema/load.ts';
import { InvalidInput, problemsOf } from '../../../manifest-schema/problems.ts';
import { didYouMean } from '../../../manifest-schema/suggest.ts';
import type { Manifest } from '../../../manifest-schema/types.ts';
import { reachableTargets } from '../../engine/plan.ts';
import { type Selection, selectTests } from '../../engine/select.ts';
import { builtIn } from '../../registry/built-in.ts';
import { inert } from '../../reports/terminal/style.ts';
import { screen } from '../output/terminal.ts';
import { defaultEnvironment, defaultManifest } from './flags.ts';

export interface InputFlags {
  env?: string;
  target?: string[];
}

export interface Inputs {
  manifest: Manifest;
  environment: Environment;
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

async function descriptionOf({ env, target = [] }: InputFlags): Promise<Description> {
  const file = env ?? findDefault(defaultEnvironment);
  if (!file && target.length === 0) {
    throw new InvalidInput(
      `there is no ${defaultEnvironment} here; name an environment with --env FILE, or give --target NAME=URL`,
    );
  }
  return readDescription(file ?? { name: 'local' }, builtIn);
}

/** A manifest tells what type of target a bare URL is for. */
async function resolved(
  description: Description,
  { target = [] }: InputFlags,
  manifest?: Manifest,
): Promise<Environment> {
  const urls = target.map((flag) => {
    const [, name, url = ''] = /^([\w-]+)=(.+)$/s.exec(flag) ?? [];
    if (!name) throw new InvalidInput('--target takes NAME=URL, such as api=http://127.0.0.1:3000');
    return { name, url, type: typeFor(name, url, description.registry, manifest) };
  });
  return resolveEnvironment(description, { variables: { ...process.env }, urls });
}

function typeFor(name: string, url: string, { targetTypes }: Registry, manifest?: Manifest): string {
  const scheme = url.slice(0, url.indexOf(':')).toLowerCase();
  const [only, ...others] = [...targetTypes.values()].filter(({ schemes }) => schemes.includes(scheme));
  if (only && others.length === 0) return only.name;
  const step = withFixtures(manifest?.tests ?? [])
    .flatMap(({ steps }) => steps)
    .find(({ target }) => target === name);
  return step?.definition.targetTypes[0] ?? only?.name ?? 'http';
}

/** The environment of `--env` and `--target`. */
export const environmentOf = async (flags: InputFlags) => resolved(await descriptionOf(flags), flags);

/** The manifest and the environment, or `InvalidInput` with the problems of both. */
export async function loadInputs(paths: string[], flags: InputFlags, load = loadManifest): Promise<Inputs> {
  const files = manifestPaths(paths);
  // First, as its plug-ins say which kinds there are.
  const description = await descriptionOf(flags).catch(problemsOf);
  const manifest = await load(files, Array.isArray(description) ? builtIn : description.registry).catch(problemsOf);
  if (Array.isArray(description)) {
    // A kind may be unknown only because its plug-in did not load.
    const own = Array.isArray(manifest)
      ? manifest.filter(({ code, field }) => code !== 'unknown-value' || field !== 'kind')
      : [];
    throw new InvalidInput([...own, ...description]);
  }
  if (!Array.isArray(manifest)) return { manifest, environment: await resolved(description, flags, manifest) };
  throw new InvalidInput([...manifest, ...(await resolved(description, flags).then(() => [], problemsOf))]);
}

/** Names the files in a folder that were not read as manifests, so that nobody thinks that they were run. */
export function printPassedOver({ passedOver = [] }: Manifest, environment?: Environment): void {
  const files = passedOver.filter((file) => resolve(file) !== resolve(environment?.file ?? '.'));
  if (files.length > 0) screen.write(screen.style.dim(`Not manifests, and passed over: ${inert(files.join(', '))}\n`));
}

/** A URL that no test would call leaves the run green, and what is at that URL untested. */
export function refuseUnusedTargets(
  { target = [] }: InputFlags,
  manifest: Manifest,
  environment: Environment,
  selection: Selection = {},
): void {
  if (target.length === 0) return;
  const names = target.map((flag) => flag.slice(0, flag.indexOf('=')));
  const used = reachableTargets(manifest.tests, environment);
  const problems = names
    .filter((name) => !used.has(name))
    .map((name) => ({ message: `--target ${name}: no enabled test uses that target${didYouMean(name, used)}` }));
  if (problems.length > 0) throw new InvalidInput(problems);
  // A selection by key is not checked: a failure's rerun command has one key, and repeats every --target.
  if (selection.keys?.length) return;
  const { tests } = selectTests(manifest.tests, selection);
  const selected = tests === manifest.tests ? used : reachableTargets(tests, environment);
  if (!names.some((name) => selected.has(name)))
    throw new InvalidInput(`--target ${names.join(', ')}: none of the selected tests uses that target`);
}

/** Applies `--environment`. A run against a preview must not be recorded under the environment whose URL it replaced. */
export function nameEnvironment(environment: Environment, flags: { store?: string; environment?: string }): void {
  const { environment: name, store } = flags;
  if (name === '') throw new InvalidInput('--environment needs a name');
  if (name === undefined && store && environment.moved.length > 0) {
    throw new InvalidInput(
      `--target replaces the URL of ${environment.moved.join(', ')}, so this may not be "${environment.name}" any more; say with --environment NAME what to record it as`,
    );
  }
  // The description's channels are for its own environment, and not for one of another name.
  if (name !== undefined && name !== environment.name)
    Object.assign(environment, { name, alerts: { ...environment.alerts, channels: [], off: undefined } });
}

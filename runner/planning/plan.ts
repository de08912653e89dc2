import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { manifestHash } from '../../manifest-schema/hash.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { readText, Source } from '../../manifest-schema/source/source.ts';
import type { Manifest, Test } from '../../manifest-schema/types.ts';
import { assembleManifest, type ManifestPart } from '../../manifest-schema/validate.ts';
import { isObject } from '../../manifest-schema/values/values.ts';
import { Changes, UnknownHistory } from './git.ts';
import { type Change, type Selected, selectByChange } from './select.ts';

export interface Plan extends Selected {
  format: 'verdict-plan';
  version: 1;
  project: string;
  manifestHash: string;
  /** The merge base, where git could find one. */
  base?: string;
}

export interface PlanOptions {
  since: string;
  /** The environment's description and the files that it names. */
  environmentFiles: string[];
  /** Whether a file is the one that this plan is being written to. */
  isOutput(file: string): boolean;
}

export async function makePlan(manifest: Manifest, options: PlanOptions): Promise<Plan> {
  const head = {
    format: 'verdict-plan',
    version: 1,
    project: manifest.project,
    manifestHash: manifestHash(manifest),
  } as const;
  try {
    const changes = new Changes(dirname(manifest.files?.[0] ?? '.'), options.since);
    return { ...head, base: changes.base, ...selectByChange(manifest, await changeOf(manifest, changes, options)) };
  } catch (error) {
    if (!(error instanceof UnknownHistory)) throw error;
    const fullRunReasons = [`the history is unknown: ${error.message}`];
    return { ...head, ...selectByChange(manifest, { files: [], folder: '', before: manifest, fullRunReasons }) };
  }
}

async function changeOf(
  manifest: Manifest,
  changes: Changes,
  { environmentFiles, isOutput }: PlanOptions,
): Promise<Change> {
  const fromRoot = (file: string) => relative(changes.root, realpathSync(file)).replaceAll(sep, '/');
  const own = (manifest.files ?? []).map(fromRoot);
  const environment = new Set(environmentFiles.filter((file) => existsSync(file)).map(fromRoot));
  // What Verdict itself leaves in a checkout would make each plan differ from the last.
  const isOurs = (file: string) =>
    /(^|\/)\.verdict\//.test(file) || isOutput(join(changes.root, file)) || isPlan(join(changes.root, file));
  const changed = new Set(changes.files().filter((file) => own.includes(file) || !isOurs(file)));
  const isEnvironment = (file: string) => environment.has(file) || /(^|[./])env\.(ya?ml|json)$/i.test(file);
  const fullRunReasons = [...changed].filter(isEnvironment).map((file) => `the environment changed: ${file}`);

  const tracked = changes.tracked();
  for (const file of own)
    if (!tracked.has(file) && !changed.has(file))
      fullRunReasons.push(`git does not track ${file}, so its tests may have changed`);
  const parts: ManifestPart[] = [];
  let before: Change['before'] = manifest;
  try {
    if (own.some((file) => changed.has(file))) {
      for (const file of own) {
        const text = changed.has(file) ? changes.textAtBase(file) : readText(join(changes.root, file));
        if (text !== undefined) parts.push(await new Source(file, text).parse());
      }
      before = await assembleManifest(parts);
    }
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    fullRunReasons.push('the manifest was not valid at the merge base');
  }
  for (const file of own) changed.delete(file);
  const folder = (own[0] ?? '').replace(/[^/]*$/, '');
  return { files: [...changed].filter((file) => !isEnvironment(file)), folder, before, fullRunReasons };
}

function isPlan(file: string): boolean {
  try {
    return file.endsWith('.json') && statSync(file).isFile() && /^\{\s*"format": "verdict-plan"/.test(readText(file));
  } catch {
    return false;
  }
}

/** Reads a saved plan as a selection. Throws `InvalidInput` if it was made for another manifest. */
export async function loadPlan(file: string, manifest: Manifest): Promise<(test: Test) => boolean> {
  const refuse = (message: string): never => {
    throw new InvalidInput([{ file, message }]);
  };
  const { value: plan } = await new Source(file, readText(file)).parse();
  if (!isObject(plan) || !Array.isArray(plan.tests)) return refuse('this is not a plan; make one with "verdict plan"');
  if ('manifestHash' in plan && plan.manifestHash !== manifestHash(manifest))
    refuse('this plan is for another manifest, or for this one before an edit; make it again');
  const keys = new Set(plan.tests.map((entry) => entry?.key));
  const known = new Set(manifest.tests.map((test) => test.key));
  for (const key of keys) if (!known.has(key)) refuse(`the plan names "${key}", which is not a test of this manifest`);
  return (test) => keys.has(test.key);
}

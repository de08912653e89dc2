import { existsSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { manifestHash } from '../../manifest-schema/hash.ts';
import { type FileReader, readFromDisk } from '../../manifest-schema/input-files.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { Source, textOf } from '../../manifest-schema/source/source.ts';
import type { Manifest } from '../../manifest-schema/types.ts';
import { assembleManifest, type ManifestPart } from '../../manifest-schema/validate.ts';
import { withSlashes } from '../files/paths.ts';
import { claimsOf } from './claims.ts';
import { type Checkout, UnknownHistory } from './git.ts';
import { type Memory, remembered } from './memory.ts';
import { type Selected, type SourceChange, selectByChange } from './select.ts';
import { checkoutOf, folderOf, fromRoot, type IsOutput, isLeftByVerdict, type Sources, sourcesOf } from './sources.ts';

interface SelectionPlan extends Selected {
  format: 'verdict-plan';
  version: 1;
  project: string;
  manifestHash: string;
  /** The merge base, where git could find one. */
  base?: string;
  sources?: Sources;
}

interface SelectionPlanOptions {
  since: string;
  /** The environment's description and the files that it names. */
  environmentFiles: string[];
  isOutput: IsOutput;
  memory?: Memory;
}

export async function makePlan(manifest: Manifest, options: SelectionPlanOptions): Promise<SelectionPlan> {
  const { memory } = options;
  const head = {
    format: 'verdict-plan',
    version: 1,
    project: manifest.project,
    manifestHash: manifestHash(manifest),
  } as const;
  try {
    const checkout = checkoutOf(manifest);
    const base = checkout.mergeBase(options.since);
    const selected = selectByChange(manifest, await changeOf(manifest, checkout, base, options), memory?.failing);
    return { ...head, base, sources: sourcesOf(checkout, options.isOutput), ...selected };
  } catch (error) {
    if (!(error instanceof UnknownHistory)) throw error;
    const fullRunReasons = [`the history is unknown: ${error.message}`];
    return {
      ...head,
      ...selectByChange(
        manifest,
        { files: [], claims: new Map(), folder: '', before: manifest, fullRunReasons },
        memory?.failing,
      ),
    };
  }
}

async function changeOf(
  manifest: Manifest,
  checkout: Checkout,
  base: string,
  { since, environmentFiles, isOutput, memory }: SelectionPlanOptions,
): Promise<SourceChange> {
  const own = (manifest.files ?? []).map((file) => fromRoot(checkout, file));
  const inputs = new Set(Array.from(manifest.inputs.values(), ({ path }) => fromRoot(checkout, path)));
  const environment = new Set(environmentFiles.filter(existsSync).map((file) => fromRoot(checkout, file)));
  const changed = new Set(
    checkout
      .changedFiles(base)
      .filter((file) => own.includes(file) || inputs.has(file) || !isLeftByVerdict(checkout, file, isOutput)),
  );
  const isEnvironment = (file: string) => environment.has(file) || /(^|[./])env\.(ya?ml|json)$/i.test(file);
  const fullRunReasons = [...changed].filter(isEnvironment).map((file) => `the environment changed: ${file}`);
  // This happens on the main branch itself, where the change to test is already in the base.
  if (changed.size === 0) fullRunReasons.push(`nothing differs from ${since}, so what changed is unknown`);

  const tracked = checkout.tracked();
  for (const file of [...own, ...inputs])
    if (!tracked.has(file) && !changed.has(file))
      fullRunReasons.push(`git does not track ${file}, so its tests may have changed`);
  const parts: ManifestPart[] = [];
  let before: SourceChange['before'] = manifest;
  try {
    if ([...own, ...inputs].some((file) => changed.has(file))) {
      const bytesOf = (file: string) =>
        changed.has(file) ? checkout.bytesAt(base, file) : readFileSync(join(checkout.root, file));
      for (const file of own) {
        const bytes = bytesOf(file);
        const source = bytes && new Source(join(checkout.root, file), textOf(bytes, file));
        if (source) parts.push({ ...(await source.parse()), source });
      }
      const readFile: FileReader = (file, folder) => {
        const name = existsSync(file.path)
          ? fromRoot(checkout, file.path)
          : withSlashes(relative(checkout.root, file.path));
        // A file that was not there yet differs from any that is now.
        return changed.has(name) ? (bytesOf(name) ?? Buffer.alloc(0)) : readFromDisk(file, folder);
      };
      before = await assembleManifest(parts, manifest.registry, { readFile });
    }
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    fullRunReasons.push('the manifest was not valid at the merge base');
  }
  for (const file of own) changed.delete(file);
  const folder = folderOf(checkout, manifest);
  const files = [...changed].filter((file) => !isEnvironment(file));
  const broken = memory && remembered(memory.breaks, checkout, files);
  return { files, claims: await claimsOf(manifest, checkout, files), broken, inputs, folder, before, fullRunReasons };
}

/** A plan as a run uses it. */

import { manifestHash } from '../../manifest-schema/hash.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { readText, Source } from '../../manifest-schema/source/source.ts';
import { isRed } from '../../manifest-schema/summary.ts';
import type { Manifest, Results, Test } from '../../manifest-schema/types.ts';
import { shortRevision } from '../values/revision.ts';
import { isObject } from '../values/values.ts';
import { claimsOf } from './claims.ts';
import { UnknownHistory } from './git.ts';
import { filesMatching } from './globs.ts';
import type { Selected } from './select.ts';
import { checkoutOf, folderOf, type IsOutput, type Sources, sourcesOf } from './sources.ts';

export class SavedPlan {
  readonly #entries: Map<string, Selected['tests'][number]>;

  constructor(
    entries: Selected['tests'],
    readonly total: number,
    readonly fellBack: boolean,
  ) {
    this.#entries = new Map(entries.map((entry) => [entry.key, entry]));
  }

  readonly selects = ({ key }: Pick<Test, 'key'>) => this.#entries.has(key);

  /** First the tests that the change touches directly, then those that failed last. */
  rank(failed: Set<string>): (test: Test) => number {
    return ({ key }) => {
      const entry = this.#entries.get(key);
      return (entry?.direct ? 0 : 2) + (entry?.failedLast || failed.has(key) ? 0 : 1);
    };
  }

  /** What a run's document says of the plan. */
  account({ results }: Results, isShadow = false): Pick<Results, 'plan' | 'shadow'> {
    const missed = results.filter((result) => isRed(result.verdict) && !result.interrupted && !this.selects(result));
    return {
      plan: { selected: this.#entries.size, total: this.total, fellBack: this.fellBack },
      shadow: isShadow ? { missed: missed.map(({ key }) => key) } : undefined,
    };
  }
}

/** Throws `InvalidInput` if it was made for another manifest, or other sources. */
export async function loadPlan(file: string, manifest: Manifest, isOutput: IsOutput): Promise<SavedPlan> {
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
  const { sources } = plan;
  if (isObject(sources)) {
    try {
      const planned = { head: String(sources.head), edits: { ...(sources.edits as Sources['edits']) } };
      const change = await changeSince(planned, manifest, isOutput);
      if (change) refuse(`this plan is out of date: ${change}; make it again`);
    } catch (error) {
      if (!(error instanceof UnknownHistory)) throw error;
      if (keys.size < known.size) refuse(`nothing shows that this plan is for these sources: ${error.message}`);
    }
  }
  return new SavedPlan(plan.tests, known.size, [plan.fullRunReasons ?? []].flat().length > 0);
}

/** What has happened to the sources since. An ignored file counts only if a requirement claims it. */
async function changeSince(planned: Sources, manifest: Manifest, isOutput: IsOutput): Promise<string | undefined> {
  const checkout = checkoutOf(manifest);
  const now = sourcesOf(checkout, isOutput);
  if (planned.head !== now.head)
    return `it was made at the commit ${shortRevision(planned.head)}, and ${shortRevision(now.head)} is checked out`;
  const edited = Object.keys({ ...planned.edits, ...now.edits }).filter(
    (name) => planned.edits[name] !== now.edits[name],
  );
  if (edited.length === 0) return undefined;
  const ignored = new Set(filesMatching(manifest.ignoredPaths ?? [], edited, folderOf(checkout, manifest)));
  const file =
    edited.find((name) => !ignored.has(name)) ??
    [...(await claimsOf(manifest, checkout, edited)).values()].flatMap(({ files }) => files)[0]?.file;
  return file && `${file} has changed since it was made`;
}

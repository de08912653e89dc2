/** What plans learn from the tests that went red. It only ever adds tests. */
import type { Break } from '../health/breaks.ts';
import { shortRevision } from '../values/revision.ts';
import { type Checkout, ifKnown } from './git.ts';

export interface Memory {
  /** Oldest first. */
  breaks: Break[];
  /** The keys of the tests that are red now. */
  failing: Set<string>;
}

/** By key, those of some files that changed when that test went red, each with when that last was. */
export function remembered(breaks: Break[], checkout: Checkout, files: string[]): Map<string, Map<string, string>> {
  const changed = new Set(files);
  const byKey = new Map<string, Map<string, string>>();
  for (const { from, to, keys, files: listed = [], isWhole } of breaks) {
    const asked = isWhole ? undefined : ifKnown(() => checkout.diff(checkout.commitOf(from), checkout.commitOf(to)));
    const shared = (asked ?? listed).filter((file) => changed.has(file));
    for (const key of shared.length > 0 ? keys : []) {
      const ofKey = byKey.get(key) ?? new Map<string, string>();
      for (const file of shared) ofKey.set(file, `between ${shortRevision(from)} and ${shortRevision(to)}`);
      byKey.set(key, ofKey);
    }
  }
  return byKey;
}

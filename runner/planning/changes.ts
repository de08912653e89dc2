import { writtenRoutines } from '../../manifest-schema/expand/routines.ts';
import { hashOf } from '../../manifest-schema/hash.ts';
import { opensPages } from '../../manifest-schema/tests.ts';
import type { Manifest, Test } from '../../manifest-schema/types.ts';
import { stringifyJson } from '../values/json.ts';

/** Gives, for a test of a manifest, how it differs from the same test of an earlier one. */
export function changesSince(
  before: Pick<Manifest, 'tests' | 'routines'>,
  manifest: Manifest,
): (test: Test) => string[] {
  const earlierTests = new Map(before.tests.map((test) => [test.key, test]));
  // No hash covers these, as only an environment knows which of them a sign-in uses.
  const [old, fresh] = [before, manifest].map(({ routines }) => stringifyJson(writtenRoutines(routines, 'inner')));
  return (test) => {
    const earlier = earlierTests.get(test.key);
    if (!earlier) return ['the test is new'];
    if (earlier === test) return [];
    if (hashOf(earlier) !== hashOf(test)) return ['its spec changed'];
    if (old !== fresh && opensPages(test)) return ['a routine changed that a sign-in may use'];
    if (earlier.enabled === false && test.enabled !== false) return ['it was enabled'];
    return earlier.requirement === test.requirement ? [] : ['its requirement changed'];
  };
}

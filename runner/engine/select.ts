import { sha256 } from '../../manifest-schema/hash.ts';
import { InvalidInput, type Problem } from '../../manifest-schema/problems.ts';
import { didYouMean } from '../../manifest-schema/suggest.ts';
import type { Results, Test } from '../../manifest-schema/types.ts';
import { globMatches } from '../values/glob.ts';

/** A test is selected when it matches one value of every list that is given. */
export interface Selection {
  /** Globs, in which `*` is any text and `?` one character. */
  keys?: string[];
  kinds?: string[];
  requirements?: string[];
  tags?: string[];
  /** Anything else that narrows the run. */
  filter?: (test: Test) => boolean;
  /** `index` counts from 1. */
  shard?: { index: number; count: number };
}

/** The selected tests, in manifest order. Throws `InvalidInput` for a value that matches no test. */
export function selectTests(all: Test[], selection: Selection): { tests: Test[]; shard?: Results['shard'] } {
  const problems: Problem[] = [];
  let tests = all;
  const narrow = (flag: string, wanted: string[] | undefined, valuesOf: (test: Test) => string[]) => {
    if (!wanted?.length) return;
    const known = new Set(all.flatMap(valuesOf));
    const chosen = new Set<string>();
    for (const value of wanted) {
      const isGlob = flag === 'key' && /[*?]/.test(value);
      const matches = isGlob ? [...known].filter((key) => globMatches(value, key)) : known.has(value) ? [value] : [];
      if (matches.length === 0)
        problems.push({ message: `--${flag} ${value} matches no test${didYouMean(value, known)}` });
      for (const match of matches) chosen.add(match);
    }
    tests = tests.filter((test) => valuesOf(test).some((value) => chosen.has(value)));
  };
  narrow('key', selection.keys, (test) => [test.key]);
  narrow('kind', selection.kinds, (test) => [test.kind]);
  narrow('requirement', selection.requirements, (test) => [test.requirement]);
  narrow('tag', selection.tags, (test) => test.tags ?? []);
  if (problems.length > 0) throw new InvalidInput(problems);
  if (selection.filter) tests = tests.filter(selection.filter);
  return selection.shard ? shardOf(tests, selection.shard) : { tests };
}

/** Assigns tests to shards in turn, sorted by kind and key, so that the order of files does not matter. */
function shardOf(tests: Test[], { index, count }: { index: number; count: number }) {
  if (!Number.isInteger(index) || !Number.isInteger(count) || index < 1 || index > count) {
    throw new InvalidInput(`the shard ${index}/${count} does not exist; count from 1/${count}`);
  }
  const positions = tests
    .map((test, position) => ({ position, rank: `${test.enabled === false ? 1 : 0} ${test.kind} ${test.key}` }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1))
    .filter((_, dealt) => dealt % count === index - 1)
    .map(({ position }) => position)
    .sort((a, b) => a - b);
  const selectionHash = sha256(tests.map((test) => test.key).join('\n'));
  return {
    tests: positions.map((position) => tests[position] as Test),
    shard: { index, count, total: tests.length, selectionHash, positions },
  };
}

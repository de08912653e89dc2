import { equal, isObject } from '../values/values.ts';

export interface Difference {
  /** The path to the differing values, such as `.items[2].id`. */
  at: string;
  expected: unknown;
  actual: unknown;
}

/** The first few places where two values differ. Long texts are shown from just before their first difference. */
export function differences(expected: unknown, actual: unknown, most = 5, at = ''): Difference[] {
  if (equal(expected, actual)) return [];
  if (typeof expected === 'string' && typeof actual === 'string') {
    let same = 0;
    while (same < expected.length && expected[same] === actual[same]) same++;
    if (same > 40)
      return [
        {
          at: `${at} from character ${same - 19}`,
          expected: expected.slice(same - 20),
          actual: actual.slice(same - 20),
        },
      ];
  }
  const areLists = Array.isArray(expected) && Array.isArray(actual);
  if (!areLists && !(isObject(expected) && isObject(actual))) return [{ at, expected, actual }];
  const [wanted, found] = [expected, actual].map((value) => new Map(Object.entries(value as object)));
  const all: Difference[] = [];
  for (const key of new Set([...(wanted?.keys() ?? []), ...(found?.keys() ?? [])])) {
    if (all.length < most)
      all.push(
        ...differences(wanted?.get(key), found?.get(key), most - all.length, at + (areLists ? `[${key}]` : `.${key}`)),
      );
  }
  return all;
}

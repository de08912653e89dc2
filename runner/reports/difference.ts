import { equal, isObject } from '../values/values.ts';

interface Difference {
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
    const from = same - 20;
    if (same > 40)
      return [{ at: `${at} from character ${from + 1}`, expected: expected.slice(from), actual: actual.slice(from) }];
  }
  const areLists = Array.isArray(expected) && Array.isArray(actual);
  if (!areLists && !(isObject(expected) && isObject(actual))) return [{ at, expected, actual }];
  const wanted = new Map(Object.entries(expected as object));
  const found = new Map(Object.entries(actual as object));
  const all: Difference[] = [];
  for (const key of new Set([...wanted.keys(), ...found.keys()])) {
    if (all.length >= most) break;
    const path = at + (areLists ? `[${key}]` : `.${key}`);
    all.push(...differences(wanted.get(key), found.get(key), most - all.length, path));
  }
  return all;
}

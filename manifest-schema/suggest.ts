import { distance } from 'fastest-levenshtein';

export function nearest(name: string, candidates: Iterable<string>, most = 1): string[] {
  const typed = name.toLowerCase();
  const near: [number, string][] = [];
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    if (Math.abs(known.length - typed.length) > 8) continue;
    const reordered = known.length === typed.length && [...known].sort().join() === [...typed].sort().join();
    const gap = Math.min(distance(typed, known), reordered ? 1.5 : Infinity);
    const extended = Math.min(typed.length, known.length) >= 3 && (known.startsWith(typed) || typed.startsWith(known));
    if (gap <= Math.max(reordered ? 1.5 : 1, typed.length / 3) || extended) near.push([gap, candidate]);
  }
  return near
    .sort((a, b) => a[0] - b[0])
    .slice(0, most)
    .map(([, candidate]) => candidate);
}

export function didYouMean(name: string, candidates: Iterable<string>): string {
  const [best] = nearest(name, candidates);
  return best === undefined ? '' : `; did you mean "${best}"?`;
}

/** As `didYouMean`, falling back on the whole list. */
export const chooseFrom = (name: string, candidates: readonly string[]) =>
  didYouMean(name, candidates) || `; expected one of ${candidates.join(', ')}`;

const plain = (name: string) => name.toLowerCase().replace(/[-_ ]/g, '');
/** A name without the number or letter that sets it apart in a series, as in `line2` and `TOKEN_B`. */
const stemOf = (name: string) => plain(name.replace(/\d+|(?<![A-Za-z])[A-Za-z](?![A-Za-z])|(?<=[a-z])[A-Z]$/g, ''));

/**
 * The candidate that `name` is very likely a typo of: equal but for case, `-` and `_`, or one letter or one swap. This
 * decides verdicts, so it is far stricter than `nearest`: `app` is no typo of `api`, nor `line2` of `line1`.
 */
export function nearMiss(name: string, candidates: Iterable<string>): string | undefined {
  const typed = plain(name);
  for (const candidate of candidates) {
    const known = plain(candidate);
    if (candidate === name || Math.abs(known.length - typed.length) > 1) continue;
    if (known === typed) return candidate;
    const longer = Math.max(known.length, typed.length);
    const isTypo = (longer >= 4 && distance(typed, known) === 1) || (longer >= 3 && isSwap(typed, known));
    if (isTypo && stemOf(name) !== stemOf(candidate)) return candidate;
  }
  return undefined;
}

function isSwap(one: string, other: string): boolean {
  let at = 0;
  while (at < one.length && one[at] === other[at]) at++;
  return other === one.slice(0, at) + one.charAt(at + 1) + one.charAt(at) + one.slice(at + 2);
}

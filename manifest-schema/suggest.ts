import { distance } from 'fastest-levenshtein';

/** The names that a mistyped one may have meant, nearest first. */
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

/** `; did you mean "x"?`, or nothing. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const [best] = nearest(name, candidates);
  return best === undefined ? '' : `; did you mean "${best}"?`;
}

/** As `didYouMean`, falling back on the whole list. */
export const chooseFrom = (name: string, candidates: readonly string[]) =>
  didYouMean(name, candidates) || `; expected one of ${candidates.join(', ')}`;

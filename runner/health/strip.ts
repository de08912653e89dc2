/**
 * A test's recent verdicts as one text, oldest first. Every recording reads and writes all of a project's strips, and
 * lists would double its cost. Marks are of one width, and sort by time as text does.
 */
import type { Verdict } from '../../manifest-schema/types.ts';
import type { Mark } from './views.ts';

export type Strip = string;

const marksKept = 20;
const width = 9 + 1 + 5 + 4;
/** Of two at one time, the worse is the later. */
const ranked: Verdict[] = ['skipped', 'passed', 'error', 'failed'];
export const severity = (verdict: Verdict) => ranked.indexOf(verdict);

const digits = (value: number, count: number) =>
  Math.max(0, Math.min(Math.round(value), 36 ** count - 1))
    .toString(36)
    .padStart(count, '0');

export const specPrefix = (specHash: string) => specHash.slice(0, 4).padEnd(4);

export function withMark(strip: Strip, [at, verdict, durationMs, specHash]: Mark): Strip {
  const mark = digits(at, 9) + severity(verdict) + digits(durationMs, 5) + specPrefix(specHash);
  let place = strip.length;
  while (place > 0 && strip.slice(place - width, place) > mark) place -= width;
  if (strip.endsWith(mark, place)) return strip;
  return (strip.slice(0, place) + mark + strip.slice(place)).slice(-marksKept * width);
}

export function marksOf(strip: Strip): Mark[] {
  const marks: Mark[] = [];
  const number = (from: number, count: number) => Number.parseInt(strip.slice(from, from + count), 36);
  for (let at = 0; at < strip.length; at += width)
    marks.push([
      number(at, 9),
      ranked[number(at + 9, 1)] as Verdict,
      number(at + 10, 5),
      strip.slice(at + 15, at + width),
    ]);
  return marks;
}

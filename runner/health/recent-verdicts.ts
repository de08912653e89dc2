/**
 * A test's recent verdicts as one text, oldest first. Every recording reads and writes all of a project's strips, and
 * lists would double its cost. Marks are of one width, and sort by time as text does.
 */
import type { TestResult, Verdict } from '../../manifest-schema/types.ts';
import type { Mark } from './types.ts';

export type RecentVerdicts = string;

const marksKept = 20;
const width = 9 + 1 + 5 + 4;
/** Each is one digit in a strip. Stored strips depend on the order, so add only to the end. */
const outcomes: [Verdict, Mark[4]?][] = [
  ['skipped'],
  ['passed'],
  ['error'],
  ['failed'],
  ['passed', 'retried'],
  ['error', 'outage'],
  ['failed', 'outage'],
];
const digitOf = (verdict: Verdict, note?: Mark[4]) => outcomes.findIndex((it) => it[0] === verdict && it[1] === note);

/** Of two at one time, the worse is the later. */
export const severity = (verdict: Verdict) => digitOf(verdict);

const digits = (value: number, count: number) =>
  Math.max(0, Math.min(Math.round(value), 36 ** count - 1))
    .toString(36)
    .padStart(count, '0');

export const specPrefix = (specHash: string) => specHash.slice(0, 4).padEnd(4);

export function markOf({ verdict, durationMs, specHash, flaky, failure }: TestResult, at: number): Mark {
  const mark: Mark = [at, verdict, durationMs, specPrefix(specHash)];
  if (verdict === 'passed' ? flaky : failure?.classification === 'environment-failure')
    mark[4] = verdict === 'passed' ? 'retried' : 'outage';
  return mark;
}

export function withVerdict(recent: RecentVerdicts, [at, verdict, durationMs, spec, note]: Mark): RecentVerdicts {
  const mark = digits(at, 9) + digitOf(verdict, note) + digits(durationMs, 5) + spec;
  let place = recent.length;
  while (place > 0 && recent.slice(place - width, place) > mark) place -= width;
  if (recent.endsWith(mark, place)) return recent;
  return (recent.slice(0, place) + mark + recent.slice(place)).slice(-marksKept * width);
}

export function marksOf(recent: RecentVerdicts): Mark[] {
  const marks: Mark[] = [];
  const number = (from: number, count: number) => Number.parseInt(recent.slice(from, from + count), 36);
  for (let at = 0; at < recent.length; at += width) {
    const [verdict, note] = outcomes[number(at + 9, 1)] as (typeof outcomes)[number];
    const mark: Mark = [number(at, 9), verdict, number(at + 10, 5), recent.slice(at + 15, at + width)];
    if (note) mark[4] = note;
    marks.push(mark);
  }
  return marks;
}

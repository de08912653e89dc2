/**
 * A test's recent verdicts packed into one string, oldest first. Each recording rewrites these for the whole project,
 * and arrays would double its cost. Entries have a fixed width, and sort by time as strings.
 */
import type { TestResult, Verdict } from '../../manifest-schema/types.ts';
import type { PastResult } from './types.ts';

export type RecentVerdicts = string;

const entriesKept = 20;
const width = 9 + 1 + 5 + 4;
/** An outcome is stored as its index here, so add only to the end. */
const outcomes: [Verdict, PastResult[4]?][] = [
  ['skipped'],
  ['passed'],
  ['error'],
  ['failed'],
  ['passed', 'retried'],
  ['error', 'outage'],
  ['failed', 'outage'],
];
const digitOf = (verdict: Verdict, note?: PastResult[4]) =>
  outcomes.findIndex((it) => it[0] === verdict && it[1] === note);

/** Breaks ties between results with the same time: the worse verdict counts as later. */
export const severity = (verdict: Verdict) => digitOf(verdict);

const digits = (value: number, count: number) =>
  Math.max(0, Math.min(Math.round(value), 36 ** count - 1))
    .toString(36)
    .padStart(count, '0');

export const specPrefix = (specHash: string) => specHash.slice(0, 4).padEnd(4);

export function toPastResult({ verdict, durationMs, specHash, flaky, failure }: TestResult, at: number): PastResult {
  const entry: PastResult = [at, verdict, durationMs, specPrefix(specHash)];
  if (verdict === 'passed' ? flaky : failure?.classification === 'environment-failure')
    entry[4] = verdict === 'passed' ? 'retried' : 'outage';
  return entry;
}

export function withVerdict(recent: RecentVerdicts, [at, verdict, durationMs, spec, note]: PastResult): RecentVerdicts {
  const entry = digits(at, 9) + digitOf(verdict, note) + digits(durationMs, 5) + spec;
  let place = recent.length;
  while (place > 0 && recent.slice(place - width, place) > entry) place -= width;
  if (recent.endsWith(entry, place)) return recent;
  return (recent.slice(0, place) + entry + recent.slice(place)).slice(-entriesKept * width);
}

export function pastResultsOf(recent: RecentVerdicts): PastResult[] {
  const entries: PastResult[] = [];
  const number = (from: number, count: number) => Number.parseInt(recent.slice(from, from + count), 36);
  for (let at = 0; at < recent.length; at += width) {
    const [verdict, note] = outcomes[number(at + 9, 1)] as (typeof outcomes)[number];
    const entry: PastResult = [number(at, 9), verdict, number(at + 10, 5), recent.slice(at + 15, at + width)];
    if (note) entry[4] = note;
    entries.push(entry);
  }
  return entries;
}

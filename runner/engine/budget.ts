/** How much a run records. Without a bound, thousands of failures would fill the memory, and a document nobody can read. */

import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { stringifyJson } from '../values/json.ts';
import { limits } from '../values/limits.ts';

/** How much is kept of each recorded value, in characters. */
export const wholeRoom = {
  subject: limits.subjectBytes,
  passedValue: 500,
  failedValue: 8000,
  exchange: 10_000,
  pageText: 16_000,
  markup: 48_000,
};
export type Room = typeof wholeRoom;
const brief: Room = { subject: 2600, passedValue: 100, failedValue: 300, exchange: 2600, pageText: 500, markup: 200 };

const sizeOf = (value: unknown) => Buffer.byteLength(stringifyJson(value));

export class Budget {
  #spent = 0;

  /** `shares` is how many runs will be merged into one document. */
  constructor(readonly shares = 1) {}

  /** Calls `fill` with the detail that the budget still allows. Passing tests may use only half of the budget. */
  spendOn(result: TestResult, isRed: boolean, fill: (room: Room) => void): void {
    const room = this.#spent < limits.detailBytes / this.shares / (isRed ? 1 : 2) ? wholeRoom : brief;
    fill(room);
    if (!result.subject && !result.failure) return;
    if (room === wholeRoom) this.#spent += sizeOf(result);
    else result.shortened = true;
  }
}

/** Ways to shrink a result, mildest first. Each keeps what the verdict, health and the exit code depend on. */
const reductions: ((result: TestResult) => Partial<TestResult>)[] = [
  ({ failure, assertions }) => ({
    subject: undefined,
    assertions: assertions?.filter(({ passed }) => !passed),
    failure: failure && {
      classification: failure.classification,
      confidence: failure.confidence,
      rerun: failure.rerun,
    },
  }),
  ({ message }) => ({
    ...{ assertions: [], steps: undefined, file: undefined, source: undefined, row: undefined, failure: undefined },
    message: message && message.length > 100 ? `${message.slice(0, 100).toWellFormed()}… [cut]` : message,
  }),
];

/** Shrinks results, in a copy, until the document is small enough to be imported. */
export function withinLimit(document: Results, most = limits.importBytes): Results {
  const results = [...document.results];
  const sizes = results.map(sizeOf);
  // A saved document has each result on a line of its own, and an indented head.
  let excess = sizes.reduce((sum, size) => sum + size + 8, 4 * sizeOf({ ...document, results: [] })) - most;
  if (excess <= 0) return document;
  // Shrink passes first, since failures are what people read.
  const order = [...results.keys()].sort(
    (a, b) => Number(Boolean(results[a]?.failure)) - Number(Boolean(results[b]?.failure)) || b - a,
  );
  for (const strip of reductions) {
    for (const index of order) {
      if (excess <= 0) break;
      const result = results[index] as TestResult;
      results[index] = { ...result, ...strip(result), shortened: true };
      const size = sizeOf(results[index]);
      excess -= (sizes[index] as number) - size;
      sizes[index] = size;
    }
  }
  return { ...document, results };
}

import type { TestState } from './state.ts';
import { isFailing } from './thresholds.ts';

/** When a test is next run again, if it is red or its recovery is not yet confirmed. */
export function recheckAt(test: TestState, recheckMs: number): number {
  const { newest, down, skip, declined, lacksBrowser, recheckedAt = 0 } = test;
  const isSkippedHere = declined || lacksBrowser || skip?.source === 'server' || skip?.source === 'fleet';
  if (!newest || isSkippedHere || !(down || isFailing(test))) return Infinity;
  return Math.max(newest.at, recheckedAt) + recheckMs;
}

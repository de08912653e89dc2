/** Tells a flaky test from a regression, for the store, the Status page and the dashboard. */

import { isRed } from '../../manifest-schema/summary.ts';
import type { Failure, TestResult } from '../../manifest-schema/types.ts';
import { classifyByHistory } from '../engine/classify.ts';
import { knownRevision } from '../values/revision.ts';
import { pastResultsOf, specPrefix, toPastResult } from './recent-verdicts.ts';
import type { TestState } from './state.ts';
import type { PastResult, Regression, RunReference, TestStatus } from './types.ts';

/** A failure that lasts this many runs is not flakiness. */
const persistentRuns = 3;

/** `failedAt` and `passedAt` are the indexes of the first failure and of the pass before it. */
type HistoryPattern = { sort: 'flaky' } | { sort: 'regression'; failedAt: number; passedAt: number; isMended: boolean };

/**
 * Classifies a test's history, given oldest first. Entries of older specs and outages are ignored. A persistent current
 * failure is a regression. Otherwise two brief failures, or a pass on a retry, make the test flaky. Otherwise its last
 * failure after a pass is a regression, fixed or not.
 */
export function judgeHistory(entries: PastResult[]): HistoryPattern | undefined {
  const spec = entries.at(-1)?.[3];
  const streaks: { failedAt: number; passedAt: number; length: number }[] = [];
  let passedAt = -1;
  let hasRetried = false;
  for (const [index, [, verdict, , entrySpec, note]] of entries.entries()) {
    if (entrySpec !== spec || note === 'outage') continue;
    hasRetried ||= note === 'retried';
    const last = streaks.at(-1);
    if (!isRed(verdict)) passedAt = index;
    else if (last?.passedAt === passedAt) last.length++;
    else if (passedAt >= 0) streaks.push({ failedAt: index, passedAt, length: 1 });
  }
  const last = streaks.at(-1);
  const isMended = last?.passedAt !== passedAt;
  const isPersistent = last && !isMended && last.length >= persistentRuns;
  if (!isPersistent && (hasRetried || streaks.filter(({ length }) => length < persistentRuns).length >= 2))
    return { sort: 'flaky' };
  return last && { sort: 'regression', failedAt: last.failedAt, passedAt: last.passedAt, isMended };
}

const reference = ({ runId, revision, finishedAt }: RunReference): RunReference => ({ runId, revision, finishedAt });

/** Reads the test's state, since the last pass may be older than the history entries that are kept. */
function regressionOf({ lastPass, firstFailure }: Partial<TestState>, specHash: string): Regression | undefined {
  if (lastPass?.specHash !== specHash) return undefined;
  return {
    firstFailure: firstFailure && reference(firstFailure),
    lastPass: lastPass.runId ? reference(lastPass) : undefined,
  };
}

/** A test's current classification, given its history. */
export function historyOf(test: TestState, entries: PastResult[]): Pick<TestStatus, 'classification' | 'regression'> {
  const { newest } = test;
  if (!newest) return {};
  const historyFlips = judgeHistory(entries)?.sort === 'flaky';
  if (!isRed(newest.verdict)) return { classification: historyFlips ? 'likely-flaky' : undefined };
  const regression = regressionOf(test, newest.specHash);
  const { classification } = classifyByHistory(newest.classification ?? 'unknown', {
    historyFlips,
    passedBefore: Boolean(regression),
  });
  return { classification, regression: classification === 'confirmed-regression' ? regression : undefined };
}

const runText = ({ runId, revision, finishedAt }: RunReference) =>
  `the run ${runId} of ${finishedAt}${knownRevision(revision) ? `, at the revision ${revision}` : ''}`;

/** Reclassifies a new failure using the test's history, before the result is folded in. */
export function withHistory(
  failure: Failure,
  result: TestResult,
  run: RunReference,
  at: number,
  test?: TestState,
): Failure {
  const entries = pastResultsOf(test?.recent ?? '').filter(([time]) => time <= at);
  const regression = test?.lastPass && test.lastPass.at <= at ? regressionOf(test, result.specHash) : undefined;
  const diagnosis = classifyByHistory(failure.classification, {
    historyFlips: judgeHistory([...entries, toPastResult(result, at)])?.sort === 'flaky',
    passedBefore:
      Boolean(regression) ||
      entries.some(([, verdict, , spec]) => !isRed(verdict) && spec === specPrefix(result.specHash)),
  });
  const diagnosed = { ...failure, ...diagnosis };
  if (diagnosed.classification !== 'confirmed-regression' || !regression?.lastPass) return diagnosed;
  const since = [
    `it first failed in ${runText(regression.firstFailure ?? run)}`,
    `it last passed in ${runText(regression.lastPass)}`,
  ];
  return { ...diagnosed, evidence: [...(diagnosed.evidence ?? []), ...since] };
}

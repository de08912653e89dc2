/** Tells a flaky test from a regression. The store, the Status page and the dashboard all ask here. */
import { isRed } from '../../manifest-schema/summary.ts';
import type { Failure, TestResult } from '../../manifest-schema/types.ts';
import { classifyByHistory } from '../engine/classify.ts';
import { markOf, marksOf, specPrefix } from './recent-verdicts.ts';
import type { TestState } from './state.ts';
import type { Mark, Regression, RunReference, TestStatus } from './types.ts';

/** A failure that lasts for this many runs is no flake. */
const lastingRuns = 3;

/** `failedAt` and `passedAt` are the places, among the marks, of its first failure and of the pass before. */
export type Judgement =
  { sort: 'flaky' } | { sort: 'regression'; failedAt: number; passedAt: number; isMended: boolean };

/**
 * Judges a test once, by its marks, oldest first. Only those of its newest spec count, and no outage.
 *
 * A test that is in a lasting failure is a regression, whatever it did before. Otherwise one that has had two brief
 * failures, or has passed on a retry, is flaky. Otherwise its last failure after a pass is a regression, mended or not.
 */
export function judgeHistory(marks: Mark[]): Judgement | undefined {
  const spec = marks.at(-1)?.[3];
  const spells: { failedAt: number; passedAt: number; length: number }[] = [];
  let passedAt = -1;
  let hasRetried = false;
  for (const [index, [, verdict, , markSpec, note]] of marks.entries()) {
    if (markSpec !== spec || note === 'outage') continue;
    hasRetried ||= note === 'retried';
    const last = spells.at(-1);
    if (!isRed(verdict)) passedAt = index;
    else if (last?.passedAt === passedAt) last.length++;
    else if (passedAt >= 0) spells.push({ failedAt: index, passedAt, length: 1 });
  }
  const last = spells.at(-1);
  const isMended = last?.passedAt !== passedAt;
  const isLasting = last && !isMended && last.length >= lastingRuns;
  if (!isLasting && (hasRetried || spells.filter(({ length }) => length < lastingRuns).length >= 2))
    return { sort: 'flaky' };
  return last && { sort: 'regression', failedAt: last.failedAt, passedAt: last.passedAt, isMended };
}

const reference = ({ runId, revision, finishedAt }: RunReference): RunReference => ({ runId, revision, finishedAt });

/** The pass may be older than the marks that are kept. */
function regressionOf({ lastPass, firstFailure }: Partial<TestState>, specHash: string): Regression | undefined {
  if (lastPass?.specHash !== specHash) return undefined;
  return {
    firstFailure: firstFailure && reference(firstFailure),
    lastPass: lastPass.runId ? reference(lastPass) : undefined,
  };
}

/** How a test stands in the light of its history. */
export function historyOf(test: TestState, marks: Mark[]): Pick<TestStatus, 'classification' | 'regression'> {
  const { newest } = test;
  if (!newest) return {};
  const historyFlips = judgeHistory(marks)?.sort === 'flaky';
  if (!isRed(newest.verdict)) return { classification: historyFlips ? 'likely-flaky' : undefined };
  const regression = regressionOf(test, newest.specHash);
  const { classification } = classifyByHistory(newest.classification ?? 'unknown', {
    historyFlips,
    passedBefore: Boolean(regression),
  });
  return { classification, regression: classification === 'confirmed-regression' ? regression : undefined };
}

const runText = ({ runId, revision, finishedAt }: RunReference) =>
  `the run ${runId} of ${finishedAt}${revision && revision !== 'unknown' ? `, at the revision ${revision}` : ''}`;

/** A failure that is about to be folded, classified in the light of its test's past. */
export function withHistory(
  failure: Failure,
  result: TestResult,
  run: RunReference,
  at: number,
  test?: TestState,
): Failure {
  const marks = marksOf(test?.recent ?? '').filter(([time]) => time <= at);
  const regression = test?.lastPass && test.lastPass.at <= at ? regressionOf(test, result.specHash) : undefined;
  const diagnosis = classifyByHistory(failure.classification, {
    historyFlips: judgeHistory([...marks, markOf(result, at)])?.sort === 'flaky',
    passedBefore:
      Boolean(regression) ||
      marks.some(([, verdict, , spec]) => !isRed(verdict) && spec === specPrefix(result.specHash)),
  });
  const diagnosed = { ...failure, ...diagnosis };
  if (diagnosed.classification !== 'confirmed-regression' || !regression?.lastPass) return diagnosed;
  const since = [
    `it first failed in ${runText(regression.firstFailure ?? run)}`,
    `it last passed in ${runText(regression.lastPass)}`,
  ];
  return { ...diagnosed, evidence: [...(diagnosed.evidence ?? []), ...since] };
}

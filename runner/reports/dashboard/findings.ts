/** Summarises each test's failures over the dashboard's runs. */
import { isRed } from '../../../manifest-schema/summary.ts';
import type { Classification, Results } from '../../../manifest-schema/types.ts';
import { judgeHistory } from '../../health/history.ts';
import { toPastResult } from '../../health/recent-verdicts.ts';
import type { PastResult, Regression, RunReference, TestStatus } from '../../health/types.ts';
import { hasBundle, reasonOf } from '../headline.ts';

/** A test that fails now, or that failed or passed only on a retry in the runs shown. */
export interface FailureSummary {
  key: string;
  name: string;
  /** These three describe its newest failure. */
  reason?: string;
  runId?: string;
  finishedAt?: string;
  /** In how many of the runs shown. */
  count: number;
  classification: Classification;
  regression?: Regression;
  /** The test's current status, unless it has been retired. */
  now?: TestStatus;
}

interface TestHistory {
  /** Newest first, each with its run. */
  entries: [PastResult, RunReference][];
  /** The newest failure, with its recorded classification. Any other failure is preferred to an outage. */
  failure?: Omit<FailureSummary, 'count'>;
  count: number;
}

/** Takes a project's runs, newest first, and keeps only what is needed to classify their tests. */
export class TestHistories {
  readonly #byKey = new Map<string, TestHistory>();

  add({ runId, revision, finishedAt, results }: Results): void {
    const run = { runId, revision: revision ?? undefined, finishedAt };
    for (const result of results) {
      const { key, name, verdict, interrupted, failure } = result;
      if (verdict === 'skipped' || interrupted) continue;
      const history = this.#byKey.get(key) ?? { entries: [], count: 0 };
      this.#byKey.set(key, history);
      const entry = toPastResult(result, Date.parse(finishedAt));
      if (!repeatsPass(entry, history.entries.at(-1)?.[0])) history.entries.push([entry, run]);
      if (!hasBundle(result)) continue;
      history.count++;
      const classification = failure?.classification ?? 'unknown';
      if (!history.failure || (isOutage(history.failure.classification) && !isOutage(classification)))
        history.failure = { key, name, reason: reasonOf(result), classification, runId, finishedAt };
    }
  }

  /** Each test once, the most frequent failures first. */
  judge(tests: TestStatus[]): FailureSummary[] {
    const present = new Map(tests.map((test) => [test.key, test]));
    const findings: FailureSummary[] = [];
    for (const key of new Set([...this.#byKey.keys(), ...present.keys()])) {
      const history = this.#byKey.get(key) ?? { entries: [], count: 0 };
      const now = present.get(key);
      const failure = history.failure ?? (now && isRed(now.verdict) && { ...now, reason: now.message });
      if (failure) findings.push({ ...failure, ...judged(history, now), count: history.count, now });
    }
    return findings.sort((a, b) => b.count - a.count);
  }
}

const isOutage = (classification: Classification) => classification === 'environment-failure';

/** Only the newest of consecutive clean passes affects the classification, so a stable test needs one entry. */
const repeatsPass = ([, verdict, , spec, note]: PastResult, later?: PastResult) =>
  verdict === 'passed' && !note && later?.[1] === 'passed' && later[3] === spec;

function judged(
  { entries, failure }: TestHistory,
  now?: TestStatus,
): Pick<FailureSummary, 'classification' | 'regression'> {
  const recorded = failure?.classification ?? 'unknown';
  // The run directly observed a rejected login, so history does not override that.
  if (recorded === 'auth-or-test-data-failure') return { classification: recorded };
  const oldestFirst = entries.toReversed();
  const judgement = judgeHistory(oldestFirst.map(([entry]) => entry));
  if (judgement?.sort === 'flaky') return { classification: 'likely-flaky' };
  if (judgement) {
    const [firstFailure, lastPass] = [judgement.failedAt, judgement.passedAt].map((place) => oldestFirst[place]?.[1]);
    return { classification: 'confirmed-regression', regression: { firstFailure, lastPass } };
  }
  // Its last pass, if it has one, is older than the runs shown.
  if (now && isRed(now.verdict)) return { classification: now.classification ?? 'unknown', regression: now.regression };
  const isOfOtherRuns = recorded === 'likely-flaky' || recorded === 'confirmed-regression';
  return { classification: isOfOtherRuns ? 'unknown' : recorded };
}

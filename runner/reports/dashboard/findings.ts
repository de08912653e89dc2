/** What the runs shown say of each test. */
import { isRed } from '../../../manifest-schema/summary.ts';
import type { Classification, Results } from '../../../manifest-schema/types.ts';
import { judgeHistory } from '../../health/history.ts';
import { markOf } from '../../health/recent-verdicts.ts';
import type { Mark, Regression, RunReference, TestStatus } from '../../health/types.ts';
import { hasBundle, reasonOf } from '../headline.ts';

/** A test that fails now, or that failed or passed only on a retry in the runs shown. */
export interface Finding {
  key: string;
  name: string;
  /** Of its newest failure. */
  reason?: string;
  runId?: string;
  finishedAt?: string;
  /** In how many of the runs shown. */
  count: number;
  classification: Classification;
  regression?: Regression;
  /** The test as it stands, unless it has been retired. */
  now?: TestStatus;
}

interface PathSegments {
  /** Newest first, each with its run. */
  marks: [Mark, RunReference][];
  /** With the classification that it was recorded with. An outage gives way to any other failure. */
  failure?: Omit<Finding, 'count'>;
  count: number;
}

/** Takes a project's runs, newest first, and keeps only what it takes to judge their tests. */
export class Trails {
  readonly #byKey = new Map<string, PathSegments>();

  add({ runId, revision, finishedAt, results }: Results): void {
    const run = { runId, revision: revision ?? undefined, finishedAt };
    for (const result of results) {
      const { key, name, verdict, interrupted, failure } = result;
      if (verdict === 'skipped' || interrupted) continue;
      const segments = this.#byKey.get(key) ?? { marks: [], count: 0 };
      this.#byKey.set(key, segments);
      const mark = markOf(result, Date.parse(finishedAt));
      if (!repeatsPass(mark, segments.marks.at(-1)?.[0])) segments.marks.push([mark, run]);
      if (!hasBundle(result)) continue;
      segments.count++;
      const classification = failure?.classification ?? 'unknown';
      if (!segments.failure || (isOutage(segments.failure.classification) && !isOutage(classification)))
        segments.failure = { key, name, reason: reasonOf(result), classification, runId, finishedAt };
    }
  }

  /** Each test once, the most frequent failures first. */
  judge(tests: TestStatus[]): Finding[] {
    const present = new Map(tests.map((test) => [test.key, test]));
    const findings: Finding[] = [];
    for (const key of new Set([...this.#byKey.keys(), ...present.keys()])) {
      const segments = this.#byKey.get(key) ?? { marks: [], count: 0 };
      const now = present.get(key);
      const failure = segments.failure ?? (now && isRed(now.verdict) && { ...now, reason: now.message });
      if (failure) findings.push({ ...failure, ...judged(segments, now), count: segments.count, now });
    }
    return findings.sort((a, b) => b.count - a.count);
  }
}

const isOutage = (classification: Classification) => classification === 'environment-failure';

/** Of clean passes in a row only the newest bears on a judgement, so a steady test costs one mark. */
const repeatsPass = ([, verdict, , spec, note]: Mark, later?: Mark) =>
  verdict === 'passed' && !note && later?.[1] === 'passed' && later[3] === spec;

function judged({ marks, failure }: PathSegments, now?: TestStatus): Pick<Finding, 'classification' | 'regression'> {
  const recorded = failure?.classification ?? 'unknown';
  // A refused login is a cause that the run itself saw, which no history overrules.
  if (recorded === 'auth-or-test-data-failure') return { classification: recorded };
  const oldestFirst = marks.toReversed();
  const judgement = judgeHistory(oldestFirst.map(([mark]) => mark));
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

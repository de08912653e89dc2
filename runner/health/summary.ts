/** Health derived from a `HealthState` at one moment. Every command, page and metric uses this. */
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { isRed, summarize } from '../../manifest-schema/summary.ts';
import type { Results } from '../../manifest-schema/types.ts';
import { exit } from './exit-code.ts';
import { foldRun } from './fold.ts';
import { historyOf } from './history.ts';
import { pastResultsOf } from './recent-verdicts.ts';
import { emptyState, type HealthState, type TestState } from './state.ts';
import type { HealthReport, Lane, ProjectSummary, Scope, TestStatus } from './types.ts';
import { expiryOf, silenceAt, whyUnchecked, whyUnscheduled } from './unchecked.ts';

export interface HealthSummary extends Pick<ProjectSummary, 'health' | 'stale' | 'silent' | 'counts' | 'crashes'> {
  /** Keys, sorted. */
  failing: string[];
  unchecked: HealthReport['unchecked'];
  /** The next time at which this summary can change without a new run, as when a pass expires. */
  validUntil: number;
}

const verdictOf = ({ retired, newest }: TestState) => (retired || !newest ? 'skipped' : newest.verdict);
const shownTests = (state: HealthState) => [...state.tests.values()].filter((test) => test.retired !== 'gone');
const byKey = (a: { key: string }, b: { key: string }) => (a.key < b.key ? -1 : 1);

export function summaryOf(state: HealthState, now: number): HealthSummary {
  const tests = shownTests(state);
  const { health, summary } = summarize(tests.map((test) => ({ verdict: verdictOf(test) })));
  const counts = { ...summary, unchecked: 0 };
  const unchecked: HealthSummary['unchecked'] = [];
  const silent = now > silenceAt(state);
  let validUntil = Infinity;
  const changesAt = (time: number) => {
    if (time >= now && time < validUntil) validUntil = time;
  };
  for (const from of [state.watchdog?.heardAt, state.upgradedAt]) changesAt(silenceAt(state, from));
  for (const test of tests) {
    changesAt(expiryOf(test, state));
    const reason = whyUnchecked(test, state, now);
    if (reason === undefined) continue;
    unchecked.push({ key: test.key, reason });
    counts[verdictOf(test)]--;
    counts.unchecked++;
  }
  const crashes = (['local', 'fleet'] satisfies Lane[]).flatMap((lane) => {
    const crash = state.crashes[lane];
    if (!crash) return [];
    const left = tests.filter(({ leftBy }) => leftBy?.lane === lane).map(({ key }) => key);
    return {
      lane,
      at: new Date(crash.at).toISOString(),
      runId: crash.runId,
      reason: crash.reason,
      left: left.sort().slice(0, 20),
    };
  });
  // Not green while the fleet has yet to report on the first run, unless a crash already explains the gap.
  const awaitsFleet =
    crashes.length === 0 && tests.some((test) => test.byFleet && !test.retired && !test.newest && !test.skip);
  return {
    health: health === 'green' && awaitsFleet ? 'none' : health,
    stale: silent || unchecked.length > 0,
    silent,
    failing: tests.flatMap((test) => (isRed(verdictOf(test)) ? test.key : [])).sort(),
    unchecked: unchecked.sort(byKey),
    counts,
    crashes,
    validUntil,
  };
}

export function testStatuses(state: HealthState, now: number): TestStatus[] {
  return shownTests(state).map((test) => {
    const { key, requirement, name, kind, retired, newest, skip } = test;
    const recent = pastResultsOf(test.recent);
    const status: TestStatus = { key, requirement, name, kind, verdict: 'skipped', recent };
    if (retired) return { ...status, disabled: true, message: 'disabled' };
    status.unchecked = whyUnchecked(test, state, now);
    status.unscheduled = state.watchdog && whyUnscheduled(test);
    if (!newest) {
      const { message = status.unchecked ? undefined : 'not run yet', runId, finishedAt } = skip ?? {};
      return Object.assign(status, { message, runId, finishedAt });
    }
    const { verdict, message, runId, finishedAt, durationMs, flaky, screenshots } = newest;
    return Object.assign(
      status,
      { verdict, message, runId, finishedAt, durationMs, flaky, screenshots },
      historyOf(test, recent),
    );
  });
}

interface Freshness {
  /** In milliseconds since 1970. */
  now: number;
  /** A folded pass that is older than this makes the state stale. */
  maxAgeMs?: number;
}

export function healthReport({ project, environment }: Scope, state: HealthState, freshness: Freshness): HealthReport {
  let { health, stale, failing, unchecked, crashes } = summaryOf(state, freshness.now);
  const oldest = freshness.now - (freshness.maxAgeMs ?? Infinity);
  const tests: HealthReport['tests'] = [];
  for (const { key, requirement, retired, newest } of state.tests.values()) {
    if (retired || !newest) continue;
    const { verdict, runId, finishedAt, at } = newest;
    tests.push({ key, requirement, verdict, runId, finishedAt });
    stale ||= verdict === 'passed' && at < oldest;
  }
  return {
    project,
    environment,
    health,
    crashed: crashes.length > 0,
    stale,
    failing,
    unchecked,
    tests: tests.sort(byKey),
  };
}

type State = Pick<HealthReport, 'health' | 'crashed' | 'stale'>;

export const stateWord = ({ health, crashed, stale }: State) => (crashed ? 'crashed' : stale ? 'stale' : health);

export const healthExitCode = ({ health, crashed, stale }: State): number =>
  crashed || stale ? exit.incomplete : { green: exit.green, red: exit.red, none: exit.nothingRan }[health];

/** The health that some runs of one project and environment come to, as a store that imported them would give it. */
export function foldHealth(documents: Results[], options: Partial<Freshness> = {}): HealthReport {
  const { project = '', environment = '' } = documents[0] ?? {};
  if (documents.some((document) => document.project !== project || document.environment !== environment)) {
    throw new InvalidInput('these runs are of several projects or environments, and health is kept for each');
  }
  const { now = Date.now(), maxAgeMs } = options;
  const state = emptyState();
  // With no skew, their own timestamps are trusted: these documents have no arrival times.
  for (const document of documents.toSorted((a, b) => Date.parse(a.finishedAt) - Date.parse(b.finishedAt)))
    foldRun(state, document, { source: 'import', receivedAt: now, skewMs: 0 });
  return healthReport({ project, environment }, state, { now, maxAgeMs });
}

/** What a fold comes to, and which changes in that are announced. */
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { isRed, summarize } from '../../manifest-schema/summary.ts';
import type { Health, Results } from '../../manifest-schema/types.ts';
import { exit } from './exit-code.ts';
import { emptyFold, type Fold, foldRun, type TestState } from './fold.ts';
import { marksOf } from './strip.ts';
import type { AlertType, Counts, HealthReport, Lane, ProjectSummary, Scope, TestStatus } from './views.ts';

export interface Standing {
  health: Health;
  /** Keys, sorted. */
  failing: string[];
  counts: Counts;
  crashes: ProjectSummary['crashes'];
}

const verdictOf = ({ retired, newest }: TestState) => (retired || !newest ? 'skipped' : newest.verdict);
const isAwaited = ({ retired, awaited }: TestState) => awaited && !retired;
const shownTests = (fold: Fold) => [...fold.tests.values()].filter((test) => test.retired !== 'gone');

export function standingOf(fold: Fold): Standing {
  const tests = shownTests(fold).map((test) => ({ key: test.key, verdict: verdictOf(test) }));
  const { health, summary } = summarize(tests);
  const failing = tests.filter(({ verdict }) => isRed(verdict)).map(({ key }) => key);
  const crashes = (['local', 'fleet'] satisfies Lane[]).flatMap((lane) => {
    const { crash, completedAt = -Infinity } = fold.lanes[lane] ?? {};
    return crash && crash.at >= completedAt ? { ...crash, lane, at: new Date(crash.at).toISOString() } : [];
  });
  // A server's own passes are not green while the fleet has yet to give a test its first result. A crash says more.
  const isPartial = health === 'green' && crashes.length === 0 && shownTests(fold).some(isAwaited);
  return { health: isPartial ? 'none' : health, failing: failing.sort(), counts: summary, crashes };
}

/** The alerts for a change, in order. Green is not announced while a lane is crashed: it waits for the recovery. */
export function transitions(before: Standing, after: Standing): AlertType[] {
  const hasOwnCrash = (one: Standing, other: Standing) =>
    one.crashes.some(({ lane }) => !other.crashes.some((crash) => crash.lane === lane));
  const isNews = after.health !== before.health || hasOwnCrash(before, after);
  const types: AlertType[] = [];
  if (after.health === 'red' && isNews) types.push('went-red');
  else if (after.health === 'red' && JSON.stringify(after.failing) !== JSON.stringify(before.failing))
    types.push('failing-set-changed');
  else if (after.health === 'green' && isNews && after.crashes.length === 0) types.push('went-green');
  if (hasOwnCrash(after, before)) types.push('crashed');
  return types;
}

export function testStatuses(fold: Fold): TestStatus[] {
  return shownTests(fold).map(({ key, requirement, name, kind, retired, awaited, newest, recent }) => {
    const test: TestStatus = { key, requirement, name, kind, verdict: 'skipped', recent: marksOf(recent) };
    if (retired) return { ...test, disabled: true, message: 'disabled' };
    if (!newest) return { ...test, message: awaited ? 'waiting for the fleet' : 'not run yet' };
    const { verdict, message, runId, finishedAt, durationMs, classification, flaky, screenshots } = newest;
    return Object.assign(test, { verdict, message, runId, finishedAt, durationMs, classification, flaky, screenshots });
  });
}

export interface Freshness {
  /** In milliseconds since 1970. */
  now: number;
  /** A folded pass that is older than this makes the state stale. */
  maxAgeMs?: number;
}

export function healthReport({ project, environment }: Scope, fold: Fold, freshness: Freshness): HealthReport {
  const { health, failing, crashes } = standingOf(fold);
  const oldest = freshness.now - (freshness.maxAgeMs ?? Infinity);
  const tests: HealthReport['tests'] = [];
  let stale = false;
  for (const { key, requirement, retired, newest } of fold.tests.values()) {
    if (retired || !newest || newest.verdict === 'skipped') continue;
    const { verdict, runId, finishedAt, at } = newest;
    tests.push({ key, requirement, verdict, runId, finishedAt });
    stale ||= verdict === 'passed' && at < oldest;
  }
  tests.sort((a, b) => (a.key < b.key ? -1 : 1));
  return { project, environment, health, crashed: crashes.length > 0, stale, failing, tests };
}

type State = Pick<HealthReport, 'health' | 'crashed' | 'stale'>;

/** The state in one word. */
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
  const fold = emptyFold();
  for (const document of documents) foldRun(fold, document, { receivedAt: now, imported: true });
  return healthReport({ project, environment }, fold, { now, maxAgeMs });
}

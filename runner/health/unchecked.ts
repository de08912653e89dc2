/** A project is green only if every enabled test that its environment should check has a pass that is still valid. */
import { formatDuration } from '../values/duration.ts';
import type { HealthState, TestState } from './state.ts';

/** A pass expires after this many of its test's periods. */
export const periods = 3;

/** The server has no browser for this test, but a pass came from another source. */
const isCheckedElsewhere = ({ lacksBrowser, newest }: TestState) =>
  lacksBrowser && newest?.verdict === 'passed' && newest.source !== 'server';

/** Why a watchdog that is on does not run a test, if it does not. */
export function whyUnscheduled(test: TestState): string | undefined {
  if (!test.served) return "it is not in the server's manifest";
  if (test.asksAgent) return 'it asks an agent';
  return isCheckedElsewhere(test) ? 'the server has no browser' : undefined;
}

/** The time between a test's scheduled runs, if it has any. */
const periodOf = (test: TestState, { watchdog }: HealthState): number | undefined =>
  !watchdog || test.retired || whyUnscheduled(test) ? undefined : (test.everyMs ?? watchdog.everyMs);

/** When a test's pass stops counting, if it ever does. */
export function expiryOf(test: TestState, state: HealthState): number {
  const everyMs = periodOf(test, state);
  if (everyMs === undefined || test.newest?.verdict !== 'passed') return Infinity;
  return Math.max(Math.max(test.newest.at, state.upgradedAt ?? 0) + periods * everyMs, test.graceUntil ?? 0);
}

/** Moves a test to another schedule. A pass that still counts does not expire for that before the schedule can run. */
export function setPeriod(test: TestState, state: HealthState, everyMs: number | undefined, at: number): void {
  if (test.everyMs === everyMs) return;
  const expiry = expiryOf(test, state);
  test.everyMs = everyMs;
  test.graceUntil = expiry < Infinity ? Math.min(expiry, at + periods * (periodOf(test, state) ?? 0)) : undefined;
}

/** When a watchdog that records nothing more counts as silent. */
export const silenceAt = ({ watchdog }: HealthState, from = watchdog?.heardAt ?? 0) =>
  watchdog ? from + periods * watchdog.everyMs : Infinity;

/** Whether a test has no result or skip for its current spec. */
export function isUnobserved({ specHash, enabledAt = -Infinity, newest, skip }: TestState): boolean {
  return ![newest, skip].some(
    (latest) => latest && latest.at >= enabledAt && latest.specHash === (specHash ?? latest.specHash),
  );
}

/** Another runner's report does not say whether a skip was chosen, so a test that it has run must go on running. */
export const isEverySkipAGap = ({ kind, newest }: TestState) => kind === 'junit' && newest !== undefined;

/** Why a test that is not failing lacks a valid pass, or undefined if it has one or needs none. */
export function whyUnchecked(test: TestState, state: HealthState, now: number): string | undefined {
  const { retired, newest, skip, enabledAt } = test;
  if (retired || (newest && newest.verdict !== 'passed')) return undefined;
  const specHash = test.specHash ?? skip?.specHash ?? newest?.specHash;
  const skipped = skip && skip.specHash === specHash ? (skip.message ?? 'it was skipped') : undefined;
  const isGap = skip?.isGap || isEverySkipAGap(test);
  if (skipped && isGap && !(skip?.source === 'server' && isCheckedElsewhere(test))) return `it was not run: ${skipped}`;
  if (!newest) {
    if (skipped || test.declined) return undefined;
    if (enabledAt !== undefined) return 'it has not run since it was enabled again';
    return test.byFleet ? 'it is waiting for the fleet' : 'it has not run yet';
  }
  const since = skipped ? `, and it is now skipped: ${skipped}` : '';
  if (newest.specHash !== specHash) return `its spec has changed since its pass${since}`;
  if (newest.at < (enabledAt ?? -Infinity)) return `it was enabled again since its pass${since}`;
  if (now <= expiryOf(test, state)) return undefined;
  return `its pass is older than three periods of ${formatDuration(periodOf(test, state) ?? 0)}${since}`;
}

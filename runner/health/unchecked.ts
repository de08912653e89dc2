/** The one rule of green: every enabled test that this environment should check has a pass that still counts. */
import { formatDuration } from '../values/duration.ts';
import type { HealthState, TestState } from './state.ts';

/** How many of a watchdog's periods a pass counts for. */
const periods = 3;

/** A pass that did not need the server's browser. */
const isSupplied = ({ lacksBrowser, newest }: TestState) =>
  lacksBrowser && newest?.verdict === 'passed' && newest.source !== 'server';

/** Why a watchdog that is on does not run a test, if it does not. */
export function whyUnscheduled(test: TestState): string | undefined {
  if (!test.served) return "it is not in the server's manifest";
  if (test.asksAgent) return 'it asks an agent';
  return isSupplied(test) ? 'the server has no browser' : undefined;
}

/** When a test's pass stops counting, if it ever does. */
export function expiryOf(test: TestState, { watchdog, upgradedAt = 0 }: HealthState): number {
  if (!watchdog || test.retired || test.newest?.verdict !== 'passed' || whyUnscheduled(test)) return Infinity;
  return Math.max(test.newest.at, upgradedAt) + periods * watchdog.everyMs;
}

/** When a watchdog that records nothing more counts as silent. */
export const silenceAt = ({ watchdog }: HealthState, from = watchdog?.heardAt ?? 0) =>
  watchdog ? from + periods * watchdog.everyMs : Infinity;

/** Whether nothing has been observed of a test as it is now written. */
export function isUnobserved({ specHash, enabledAt = -Infinity, newest, skip }: TestState): boolean {
  return ![newest, skip].some(
    (latest) => latest && latest.at >= enabledAt && latest.specHash === (specHash ?? latest.specHash),
  );
}

/** Why a test that is not failing has no pass that counts, though it should have one. */
export function whyUnchecked(test: TestState, state: HealthState, now: number): string | undefined {
  const { retired, newest, skip, enabledAt } = test;
  if (retired || (newest && newest.verdict !== 'passed')) return undefined;
  const specHash = test.specHash ?? skip?.specHash ?? newest?.specHash;
  const skipped = skip && skip.specHash === specHash ? (skip.message ?? 'it was skipped') : undefined;
  if (skipped && skip?.isGap && !(skip.source === 'server' && isSupplied(test))) return `it was not run: ${skipped}`;
  if (!newest) {
    if (skipped || test.declined) return undefined;
    if (enabledAt !== undefined) return 'it has not run since it was enabled again';
    return test.byFleet ? 'it is waiting for the fleet' : 'it has not run yet';
  }
  const since = skipped ? `, and it is now skipped: ${skipped}` : '';
  if (newest.specHash !== specHash) return `its spec has changed since its pass${since}`;
  if (newest.at < (enabledAt ?? -Infinity)) return `it was enabled again since its pass${since}`;
  if (now <= expiryOf(test, state)) return undefined;
  return `its pass is older than three periods of ${formatDuration(state.watchdog?.everyMs ?? 0)}${since}`;
}

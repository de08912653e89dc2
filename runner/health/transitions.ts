/** Decides which changes of health raise an alert, and what each alert says. */
import type { Health } from '../../manifest-schema/types.ts';
import type { HealthState } from './state.ts';
import type { HealthSummary } from './summary.ts';
import type { Alert, AlertType, Lane } from './types.ts';
import { silenceAt } from './unchecked.ts';

/** The state that the alerts so far have reported. */
export interface Announced {
  health: Health;
  failing: string[];
  stale?: boolean;
  crashed: Lane[];
}

export const nothingAnnounced: Announced = { health: 'none', failing: [], crashed: [] };

export type AlertContent = Pick<Alert, 'type' | 'failing' | 'reasons' | 'cause' | 'unchecked'>;

const mostNamed = 20;

/** The alerts to raise for the changes since `before`, in order, and the new `Announced`. */
export function transitions(
  before: Announced,
  state: HealthState,
  summary: HealthSummary,
  now: number,
  defersStale = false,
) {
  const { health, failing, stale } = summary;
  const crashed = summary.crashes.map(({ lane }) => lane);
  const hasRecovered = before.crashed.some((lane) => !crashed.includes(lane));
  const isGreen = health === 'green' && !stale && crashed.length === 0;
  const types: AlertType[] = [];
  if (health === 'red' && (before.health !== 'red' || hasRecovered)) types.push('went-red');
  else if (health === 'red' && JSON.stringify(failing) !== JSON.stringify(before.failing))
    types.push('failing-set-changed');
  else if (isGreen && (before.health !== 'green' || before.stale || hasRecovered)) types.push('went-green');
  if (crashed.some((lane) => !before.crashed.includes(lane))) types.push('crashed');
  // A crash takes precedence. If the project is still stale once the crash has ended, that is announced then.
  else if (crashed.length === 0 && !before.stale && !defersStale && shouldAlertStale(state, summary, now))
    types.push('went-stale');

  const announced: Announced = {
    // Record green as announced only if it was, so that a green hidden by staleness or a crash is announced later.
    health: health !== 'green' || isGreen || (before.health === 'green' && !hasRecovered) ? health : 'none',
    failing,
    stale: stale && (before.stale || types.includes('went-stale')),
    crashed,
  };
  return { alerts: types.map((type) => alertFor(type, state, summary, before)), announced };
}

/** No stale alert for a project that has never run, or whose server was only stopped for an upgrade. */
function shouldAlertStale(state: HealthState, { unchecked, silent }: HealthSummary, now: number): boolean {
  if (silent && now > silenceAt(state, state.upgradedAt)) return true;
  return (
    unchecked.length > 0 && [...state.tests.values()].some(({ newest, skip, enabledAt }) => newest || skip || enabledAt)
  );
}

/** The current state as one alert, for a channel that has missed some. */
export function currentStateAlert(state: HealthState, summary: HealthSummary): AlertContent | undefined {
  const { health, stale, crashes } = summary;
  const type = crashes.length > 0 ? 'crashed' : health === 'red' ? 'went-red' : stale ? 'went-stale' : 'went-green';
  return type === 'went-green' && health === 'none' ? undefined : alertFor(type, state, summary, nothingAnnounced);
}

function alertFor(type: AlertType, state: HealthState, summary: HealthSummary, before: Announced): AlertContent {
  const { failing, unchecked, crashes } = summary;
  const reasons = failing.slice(0, mostNamed).map((key) => {
    const { requirement = '', newest } = state.tests.get(key) ?? {};
    return { key, requirement, message: newest?.message ?? newest?.verdict ?? '' };
  });
  if (type === 'crashed')
    return { type, failing, reasons, cause: crashes.find(({ lane }) => !before.crashed.includes(lane))?.reason };
  const causes = [type === 'went-stale' && whyStale(summary), ...retirements(before.failing, state)].filter(Boolean);
  const cause = causes.join('; ') || undefined;
  return {
    type,
    failing,
    reasons,
    cause,
    unchecked: type === 'went-stale' ? unchecked.slice(0, mostNamed) : undefined,
  };
}

function whyStale({ unchecked, silent }: HealthSummary): string {
  const count = unchecked.length === 1 ? '1 test is' : `${unchecked.length} tests are`;
  const causes = [
    silent && 'the watchdog has recorded nothing for three periods',
    unchecked.length > 0 && `${count} unchecked`,
  ];
  return causes.filter(Boolean).join(', and ');
}

/** Describes failing tests that were retired, so that an alert does not imply that they were fixed. */
function retirements(failing: string[], { tests }: HealthState): string[] {
  const fateOf = (key: string) => (tests.has(key) ? tests.get(key)?.retired : 'forgotten');
  const words = { disabled: 'disabled', gone: 'removed from the manifest', forgotten: 'forgotten' };
  return Object.entries(words).flatMap(([fate, word]) => {
    const keys = failing.filter((key) => fateOf(key) === fate);
    const names = keys.slice(0, 3).join(', ') + (keys.length > 3 ? ` and ${keys.length - 3} more` : '');
    return keys.length === 0 ? [] : `${names} ${keys.length === 1 ? 'was' : 'were'} ${word} while failing`;
  });
}

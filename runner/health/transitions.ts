/** Which changes of health are announced, and what is said of them. */
import type { Health } from '../../manifest-schema/types.ts';
import type { HealthState } from './state.ts';
import type { HealthSummary } from './summary.ts';
import type { Alert, AlertType, Lane } from './types.ts';
import { silenceAt } from './unchecked.ts';

/** What whoever reads the alerts now takes the state to be. */
export interface Announced {
  health: Health;
  failing: string[];
  stale?: boolean;
  crashed: Lane[];
}

export const nothingAnnounced: Announced = { health: 'none', failing: [], crashed: [] };

export type News = Pick<Alert, 'type' | 'failing' | 'reasons' | 'cause' | 'unchecked'>;

const mostNamed = 20;

/** The alerts that bring their readers up to date, in order, and what they then know. */
export function transitions(
  before: Announced,
  state: HealthState,
  summary: HealthSummary,
  now: number,
  holdsStale = false,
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
  // A crash says more, and staleness that outlasts it is announced then.
  else if (crashed.length === 0 && !before.stale && !holdsStale && isStalenessNews(state, summary, now))
    types.push('went-stale');

  const announced: Announced = {
    // A green that was held back has yet to be announced.
    health: health !== 'green' || isGreen || (before.health === 'green' && !hasRecovered) ? health : 'none',
    failing,
    stale: stale && (before.stale || types.includes('went-stale')),
    crashed,
  };
  return { news: types.map((type) => newsOf(type, state, summary, before)), announced };
}

/** A project that has yet to run at all has not gone stale, nor has one that was stopped to be upgraded. */
function isStalenessNews(state: HealthState, { unchecked, silent }: HealthSummary, now: number): boolean {
  if (silent && now > silenceAt(state, state.upgradedAt)) return true;
  return (
    unchecked.length > 0 && [...state.tests.values()].some(({ newest, skip, enabledAt }) => newest || skip || enabledAt)
  );
}

/** The whole state as one alert, for a channel that has missed some. */
export function presentNews(state: HealthState, summary: HealthSummary): News | undefined {
  const { health, stale, crashes } = summary;
  const type = crashes.length > 0 ? 'crashed' : health === 'red' ? 'went-red' : stale ? 'went-stale' : 'went-green';
  return type === 'went-green' && health === 'none' ? undefined : newsOf(type, state, summary, nothingAnnounced);
}

function newsOf(type: AlertType, state: HealthState, summary: HealthSummary, before: Announced): News {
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

/** Of tests that were failing, those that have stopped counting. They have not been mended. */
function retirements(failing: string[], { tests }: HealthState): string[] {
  const fateOf = (key: string) => (tests.has(key) ? tests.get(key)?.retired : 'forgotten');
  const words = { disabled: 'disabled', gone: 'removed from the manifest', forgotten: 'forgotten' };
  return Object.entries(words).flatMap(([fate, word]) => {
    const keys = failing.filter((key) => fateOf(key) === fate);
    const names = keys.slice(0, 3).join(', ') + (keys.length > 3 ? ` and ${keys.length - 3} more` : '');
    return keys.length === 0 ? [] : `${names} ${keys.length === 1 ? 'was' : 'were'} ${word} while failing`;
  });
}

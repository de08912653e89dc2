/** What an alert says. transitions.ts decides when there is one. */

import { without } from '../values/grouping.ts';
import { shortList } from '../values/shorten.ts';
import type { AlertContent, AlertType, Reason, Trouble } from './alert.ts';
import { type Audience, hears, hearsAll } from './audience.ts';
import type { Situation } from './situation.ts';
import type { TestState } from './state.ts';
import type { HealthSummary } from './summary.ts';
import { isFailing, streaksOf } from './thresholds.ts';
import type { Announced } from './transitions.ts';

const mostReasons = 500;
const mostUnchecked = 20;
const mostNamed = 3;

interface Change {
  before: Announced;
  announced: Announced;
  audience: Audience;
  resolves?: Trouble[];
}

export function contentOf(type: AlertType, change: Change, situation: Situation): AlertContent {
  const { before, announced, audience, resolves } = change;
  const { state, summary } = situation;
  const { failing, flapping = [] } = announced;
  // A subject line shows only the first test, so those that have begun to pass again come last.
  const red = failing.filter((key) => isFailing(state.tests.get(key) as TestState));
  const newsFirst = new Set([...without(failing, before.failing), ...red, ...failing]);
  const named = type === 'flapping' ? without(flapping, before.flapping) : [...newsFirst];
  const ended = without(before.failing, failing);
  const recovered = ended.filter((key) => !fateOf(state.tests.get(key), audience));
  const isStale = type === 'went-stale' || (type === 'reminder' && announced.stale);
  return {
    type,
    failing,
    reasons: named.slice(0, mostReasons).map((key) => reasonOf(state.tests.get(key) as TestState, type, situation)),
    recovered: recovered.length > 0 ? recovered : undefined,
    resolves: resolves?.length ? resolves : undefined,
    since: type === 'flapping' ? undefined : (announced.since ?? before.since),
    cause: causesOf(type, ended, change, situation).filter(Boolean).join('; ') || undefined,
    unchecked: isStale ? summary.unchecked.slice(0, mostUnchecked) : undefined,
    only: hearsAll(audience) ? undefined : { requirements: audience.requirements, tags: audience.tags },
  };
}

function reasonOf(test: TestState, type: AlertType, { state }: Situation): Reason {
  const { key, requirement, name, newest, down } = test;
  const latest = newest?.gist ?? newest?.message ?? newest?.verdict ?? '';
  let message = isFailing(test) ? latest : 'it has passed, but not yet often enough to count as recovered';
  if (type === 'flapping') {
    const streaks = streaksOf(test);
    const count = (some: typeof streaks) => some.reduce((sum, { length }) => sum + length, 0);
    const share = `${count(streaks.filter(({ red }) => red))} of its last ${count(streaks)} runs failed`;
    message = isFailing(test) ? `${share}, the last with: ${latest}` : share;
  }
  const title = state.titles.get(requirement) || undefined;
  return { key, requirement, message, name, title, runId: newest?.runId, ...down };
}

function causesOf(
  type: AlertType,
  ended: string[],
  change: Change,
  situation: Situation,
): (string | false | undefined)[] {
  const { before, announced, audience } = change;
  const { state, summary, troubled } = situation;
  if (type === 'flapping') return [];
  if (type === 'crashed') return [summary.crashes.find(({ lane }) => !before.crashed.includes(lane))?.reason];
  const isGoodNews = type === 'recovered' || type === 'went-green';
  const [crash] = summary.crashes;
  const unannounced = without(
    troubled.filter((test) => isFailing(test) && hears(audience, test)).map(({ key }) => key),
    announced.failing,
  );
  return [
    crash && (isGoodNews || type === 'reminder') && `a run has crashed: ${crash.reason}`,
    (type === 'went-stale' || isGoodNews || (type === 'reminder' && announced.stale)) && whyStale(summary),
    // So that an alert does not imply that these were fixed.
    ...fates.map((fate) => {
      const keys = without(ended, state.mended?.keys).filter((key) => fateOf(state.tests.get(key), audience) === fate);
      return (
        keys.length > 0 && `${shortList(keys, mostNamed)} ${keys.length === 1 ? 'was' : 'were'} ${fate} while failing`
      );
    }),
    isGoodNews &&
      unannounced.length > 0 &&
      `${shortList(unannounced, mostNamed)} ${unannounced.length === 1 ? 'is' : 'are'} failing, but silenced or under the threshold`,
  ];
}

const fates = ['disabled', 'removed from the manifest', 'forgotten', 'taken from this channel'] as const;

/** Why a test that was failing no longer counts, unless it passes. */
function fateOf(test: TestState | undefined, audience: Audience): (typeof fates)[number] | undefined {
  if (test?.retired) return test.retired === 'gone' ? 'removed from the manifest' : 'disabled';
  if (!test?.newest) return 'forgotten';
  return hears(audience, test) ? undefined : 'taken from this channel';
}

function whyStale({ unchecked, silent }: HealthSummary): string {
  const count = unchecked.length === 1 ? '1 test is' : `${unchecked.length} tests are`;
  const causes = [
    silent && 'the watchdog has recorded nothing for three periods',
    unchecked.length > 0 && `${count} unchecked`,
  ];
  return causes.filter(Boolean).join(', and ');
}

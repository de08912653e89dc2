/** Decides which alerts a reader is owed: the feed, or one channel. Each has its own tests and its own past. */

import type { Recipient } from '../../environments/environment.ts';
import type { Health } from '../../manifest-schema/types.ts';
import { without } from '../values/grouping.ts';
import type { AlertContent, AlertType, Trouble } from './alert.ts';
import { contentOf } from './alert-content.ts';
import { type Audience, hears, hearsAll } from './audience.ts';
import type { Situation } from './situation.ts';
import type { TestState } from './state.ts';
import { isFailing } from './thresholds.ts';
import type { Lane } from './types.ts';
import { silenceAt } from './unchecked.ts';

/** The state that a reader's alerts so far have reported. */
export interface Announced {
  health: Health;
  failing: string[];
  stale?: boolean;
  crashed: Lane[];
  flapping?: string[];
  /** Those of `failing` that a silence or maintenance has covered since. They are recalled when it ends. */
  held?: string[];
  /** When the present trouble began, and when the reader was last told of it. */
  since?: string;
  toldAt?: number;
}

export const nothingAnnounced: Announced = { health: 'none', failing: [], crashed: [] };

/** The alerts that are owed since `before`, in order, the new `Announced`, and when a reminder is next due. */
export function transitions(before: Announced, situation: Situation, audience: Audience) {
  const { now, inMaintenance, remindEveryMs = Infinity } = situation;
  const view = viewOf(before, situation, audience);
  const { failing, crashed, stale, flapping, held, audible, isGreen } = view;
  const hasCrashEnded = before.crashed.some((lane) => !crashed.includes(lane));
  const hasCheckingResumed = hasCrashEnded || (before.stale === true && !stale);
  const resolves = troublesOf(before).filter((trouble) => !troublesOf(view).includes(trouble));

  const types: AlertType[] = [];
  // A team hears that its own tests have recovered even while another's keep the project stale.
  const saysGreen =
    isGreen && (before.health === 'red' || (!situation.summary.stale && (!inMaintenance || hasCheckingResumed)));
  if (failing.length > 0 && (before.health !== 'red' || hasCrashEnded)) types.push('went-red');
  else if (failing.length > 0 && failing.join('\n') !== before.failing.join('\n')) types.push('failing-set-changed');
  else if (saysGreen && (before.health !== 'green' || hasCheckingResumed)) types.push('went-green');
  if (crashed.some((lane) => !before.crashed.includes(lane))) types.push('crashed');
  else if (stale && !before.stale) types.push('went-stale');

  const isWorthRecalling = audible.length > 0 || (!inMaintenance && (stale || crashed.length > 0));
  const hasHoldEnded = without(audible, before.held).length < audible.length;
  if (types.length === 0 && isWorthRecalling && (hasHoldEnded || now >= (before.toldAt ?? now) + remindEveryMs))
    types.push('reminder');
  const toldAt = types.length > 0 ? now : (before.toldAt ?? now);
  if (types.length === 0 && resolves.length > 0) types.push('recovered');
  if (without(flapping, before.flapping).length > 0) types.push('flapping');

  // Green counts as announced only if it was, so that a green that something else hid is announced later.
  const isKnownGreen = saysGreen || (before.health === 'green' && view.hasPass && !hasCheckingResumed);
  const health = failing.length > 0 ? 'red' : isKnownGreen ? 'green' : 'none';
  const isTroubled = failing.length > 0 || stale || crashed.length > 0;
  const since = isTroubled ? (before.since ?? view.since ?? new Date(now).toISOString()) : undefined;
  const announced: Announced = { health, failing, stale, crashed, flapping, held, since, toldAt };
  const alerts = types.map((type, index) =>
    contentOf(type, { before, announced, audience, resolves: index === 0 ? resolves : undefined }, situation),
  );
  return { alerts, announced, remindAt: isWorthRecalling ? toldAt + remindEveryMs : Infinity };
}

/** What a reader may be told now. A hold keeps back what is new, but never the end of what was announced. */
function viewOf(before: Announced, situation: Situation, audience: Audience) {
  const { state, summary, inMaintenance, isSilenced } = situation;
  const isHeld = (test: TestState) => inMaintenance || isSilenced(test);
  const keysOf = (tests: TestState[]) => tests.map(({ key }) => key);
  const own = situation.troubled.filter((test) => hears(audience, test));
  const told = new Set(before.failing);
  const failing = own.filter((test) =>
    told.has(test.key) ? test.down || isFailing(test) : test.down && isFailing(test) && !isHeld(test),
  );
  const wasFlapping = new Set(before.flapping);
  const unchecked = summary.unchecked.map(({ key }) => state.tests.get(key) as TestState);
  const lanes = summary.crashes.map(({ lane }) => lane);
  const isStale = summary.silent || unchecked.some((test) => !isSilenced(test));
  // A crash takes precedence. If the project is still stale once the crash has ended, that is announced then.
  const mayGoStale = () => lanes.length === 0 && !inMaintenance && !situation.defersStale && isStaleNews(situation);
  const hasPass =
    summary.health !== 'none' &&
    (hearsAll(audience) ||
      [...state.tests.values()].some((test) => test.newest && !test.retired && hears(audience, test)));
  const isChecked = lanes.length === 0 && !summary.silent && !unchecked.some((test) => hears(audience, test));
  return {
    failing: keysOf(failing),
    held: keysOf(failing.filter(isHeld)),
    audible: keysOf(failing.filter((test) => isFailing(test) && !isHeld(test))),
    flapping: keysOf(own.filter((test) => test.flapping && (wasFlapping.has(test.key) || !isHeld(test)))),
    crashed: lanes.filter((lane) => !inMaintenance || before.crashed.includes(lane)),
    stale: isStale && (before.stale || mayGoStale()),
    since: failing.flatMap(({ down }) => down?.since ?? []).sort((a, b) => Date.parse(a) - Date.parse(b))[0],
    hasPass,
    isGreen: hasPass && isChecked && !own.some(isFailing) && failing.length === 0,
  };
}

const troublesOf = ({ failing, flapping, stale, crashed }: Omit<Announced, 'health'>): Trouble[] => [
  ...(failing.length > 0 ? (['failing'] as const) : []),
  ...(flapping?.length ? (['flapping'] as const) : []),
  ...(stale || crashed.length > 0 ? (['unchecked'] as const) : []),
];

/** No stale alert for a project or a schedule that has never run, or whose server was only stopped for an upgrade. */
function isStaleNews({ state, summary: { unchecked, silent }, now }: Situation): boolean {
  if (silent && now > silenceAt(state, state.upgradedAt)) return true;
  if (unchecked.length === 0) return false;
  const observed = [...state.tests.values()].filter(({ newest, skip, enabledAt }) => newest || skip || enabledAt);
  const started = new Set(observed.map(({ schedule }) => schedule));
  return unchecked.some(({ key }) => started.has(state.tests.get(key)?.schedule));
}

/** Whether an alert is worth a reader's attention. Without a channel, the reader is the feed. */
export function concerns({ type, resolves = [], failing }: AlertContent, channel?: Recipient): boolean {
  if (type === 'went-green') return resolves.length > 0 || !channel || (hearsAll(channel) && !channel.hasIncidents);
  if (type !== 'recovered' || channel?.hasIncidents) return true;
  return channel !== undefined && failing.length === 0 && resolves.some((trouble) => trouble !== 'flapping');
}

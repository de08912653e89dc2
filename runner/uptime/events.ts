/** What runs and manifests mean for uptime. Each is read after health has folded it. */

import { isRed, isUnexpected } from '../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { type Arrival, type Ignored, skipCounts, storeTime } from '../health/fold.ts';
import { type HealthState, type LatestResult, laneOf, type TestState } from '../health/state.ts';
import { expiryOf, isEverySkipAGap, periods, whyUnscheduled } from '../health/unchecked.ts';
import { shortened } from '../values/shorten.ts';
import type { TestEvent } from './timeline.ts';

const longestReason = 300;
const shortSpec = (hash = '') => hash.slice(-12);

/** How long a pass of this moment would count. */
function holdOf(test: TestState, state: HealthState, { source, receivedAt: at }: Arrival): number | undefined {
  if (!state.watchdog) return undefined;
  const newest = { verdict: 'passed', at, source } as LatestResult;
  const expiry = expiryOf({ ...test, retired: undefined, newest }, state);
  return Number.isFinite(expiry) ? expiry - at : undefined;
}

function kindOf(result: TestResult, test: TestState, state: HealthState, { source }: Arrival, runId: string) {
  if (result.interrupted) {
    const wasToRun = source !== 'import' && !test.declined && !test.lacksBrowser;
    return wasToRun || !state.isServed || test.leftBy || test.skip?.runId === runId ? 'missed' : undefined;
  }
  if (result.verdict !== 'skipped') return isRed(result.verdict) ? 'failed' : 'passed';
  const isGap = isUnexpected(result) || (result.required && !result.disabled) || isEverySkipAGap(test);
  const isLeftToOthers = source === 'server' && test.newest && whyUnscheduled(test);
  if (isLeftToOthers || !skipCounts(test, source, isGap)) return undefined;
  return isGap ? 'missed' : 'excused';
}

export function runEvents(state: HealthState, run: Results, arrival: Arrival, ignored?: Ignored): TestEvent[] {
  const { runId, results } = run;
  if (results.length === 0 && run.status !== 'completed' && state.crashes[laneOf(arrival.source)]?.leftUnknown) {
    const at = storeTime(run.finishedAt, arrival);
    const checked = [...state.tests.values()].filter(({ retired, newest }) => newest && !retired);
    return checked.map(({ key }) => ({ key, at, kind: 'missed' }));
  }
  const ofOtherSpec = new Set(ignored?.ofOtherSpec);
  const runMs = arrival.source === 'import' ? 0 : Date.parse(run.finishedAt) - Date.parse(run.startedAt);
  const mended = state.mended?.runId === runId ? state.mended.keys : [];
  const events = mended.map((key): TestEvent => ({ key, at: storeTime(run.finishedAt, arrival), kind: 'retired' }));
  for (const result of results) {
    const { key } = result;
    const test = state.tests.get(key);
    const kind = test && kindOf(result, test, state, arrival, runId);
    if (!test || !kind) continue;
    const folded = test.newest?.runId === runId ? test.newest : undefined;
    // Health may have dated a failure later than it says.
    const at = Math.round(folded?.at ?? storeTime(result.finishedAt, arrival));
    const event: TestEvent = { key, at, kind };
    // A result that does not count now may have counted when it was made.
    const isOtherSkip = result.verdict === 'skipped' && result.specHash !== (test.specHash ?? result.specHash);
    if (test.retired || ofOtherSpec.has(key) || isOtherSkip || at < (test.enabledAt ?? at))
      event.spec = shortSpec(result.specHash);
    if (kind === 'passed' || kind === 'failed') {
      event.ms = result.durationMs;
      event.holdMs = holdOf(test, state, arrival);
    }
    if (kind === 'failed') {
      event.reason = shortened(folded?.gist ?? result.message ?? result.verdict, longestReason);
      // A run that waits for timeouts can outlast its period, and the outage goes on while the next one waits too.
      event.holdMs &&= Math.max(event.holdMs, periods * runMs);
    }
    events.push(event);
  }
  return events;
}

/** What a manifest has made of a test: retired it, excused it, or listed a spec. */
export function listingOf({ key, retired, declined, newest, specHash }: TestState, at: number): TestEvent {
  if (retired) return { key, at, kind: 'retired' };
  if (declined && !newest) return { key, at, kind: 'excused' };
  return { key, at, kind: 'listed', spec: shortSpec(specHash ?? newest?.specHash) };
}

/** Applies a change of manifest, and gives the listings that it changed. */
export function listingEvents(state: HealthState, time: number, change: () => void): TestEvent[] {
  const at = Math.round(time);
  const before = new Map([...state.tests].map(([key, test]) => [key, [listingOf(test, at), test.specHash] as const]));
  change();
  return [...state.tests.values()].flatMap((test) => {
    const listing = listingOf(test, at);
    const [earlier, specHash] = before.get(test.key) ?? [];
    if (earlier?.kind !== listing.kind || earlier.spec !== listing.spec) return listing;
    return listing.kind === 'listed' && specHash !== test.specHash ? { ...listing, kind: 'confirmed' } : [];
  });
}

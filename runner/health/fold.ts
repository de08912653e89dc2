/** Applies manifests and runs to a project's `HealthState`. summary.ts derives the health from that state. */

import { isRed, isUnexpected } from '../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { shortened } from '../values/shorten.ts';
import { gistOf } from './gist.ts';
import { severity, toPastResult, withVerdict } from './recent-verdicts.ts';
import { groupNamedBy, groupsAround } from './stand-ins.ts';
import {
  type HealthState,
  type LatestResult,
  type ListedTest,
  laneOf,
  type ResultSource,
  type TestState,
} from './state.ts';
import type { Lane } from './types.ts';
import { setPeriod } from './unchecked.ts';

interface ManifestOptions {
  /** When the manifest took effect. */
  at: number;
  byServer?: boolean;
  /** Retire every test that the manifest lacks. Without it, a server retires only tests that a server has listed. */
  prune?: boolean;
}

export function foldManifest(state: HealthState, tests: ListedTest[], { at, byServer, prune }: ManifestOptions): void {
  const listed = new Map<string, TestState>();
  for (const { enabled, declined, lacksBrowser, byFleet, asksAgent, schedule, everyMs, tags, ...names } of tests) {
    const test: TestState = Object.assign(state.tests.get(names.key) ?? { recent: '' }, names);
    if (byServer || !test.served) test.tags = tags;
    if (byServer) setPeriod(test, state, everyMs, at);
    const wasSkippedByChoice = test.declined || (byServer && !test.served && test.skip?.source);
    // A command on another machine must not overwrite what the server has said that it can run.
    if (byServer) Object.assign(test, { served: true, declined, lacksBrowser, byFleet, asksAgent, schedule });
    else if (!test.served) test.declined = declined;
    // Clear a deliberate skip once the environment no longer skips the test.
    if (wasSkippedByChoice && !test.declined && !test.skip?.isGap) test.skip = undefined;
    if (enabled && test.retired) {
      Object.assign(test, { enabledAt: at, skip: undefined, firstFailure: undefined });
      if (test.newest?.verdict !== 'passed') test.newest = undefined;
    }
    test.retired = enabled ? undefined : 'disabled';
    if (!enabled || (byServer && declined)) test.leftBy = undefined;
    listed.set(test.key, test);
  }
  for (const [key, test] of state.tests) {
    if (listed.has(key)) continue;
    // No manifest lists another runner's tests.
    const isGone = (prune && test.kind !== 'junit') || (byServer && test.served);
    listed.set(key, isGone ? { ...test, retired: 'gone', leftBy: undefined } : test);
  }
  state.tests = listed;
  state.isServed ||= byServer;
  endCrashes(state);
}

/** Deletes tests' state. A test that is listed or imported again starts afresh. */
export function forgetTests(state: HealthState, keys: string[]): void {
  for (const key of keys) state.tests.delete(key);
  endCrashes(state);
}

export interface Arrival {
  source: ResultSource;
  /** By the store's clock. */
  receivedAt: number;
  /** How far the clock that dated the run is behind the store's. Unknown for an import. */
  skewMs?: number;
  /** It is of only some tests, so it cannot end a crash whose tests are unknown. */
  isPartial?: boolean;
}

/** The keys of results that do not count. */
export interface Ignored {
  ofOtherSpec: string[];
  retired: string[];
  /** Tests that a JUnit report lacks though it has their suites. They keep their verdicts. */
  absent?: string[];
}

/** An import dated up to this long ago may have only just finished, on a machine whose clock is slow. */
const clockToleranceMs = 5 * 60_000;
const longestMessage = 500;

export const storeTime = (time: string, { receivedAt, skewMs = 0 }: Arrival) =>
  Math.min(Date.parse(time) + skewMs, receivedAt);

export function foldRun(state: HealthState, document: Results, arrival: Arrival): Ignored {
  const { source, receivedAt, skewMs } = arrival;
  const lane = laneOf(source);
  const endedAt = storeTime(document.finishedAt, arrival);
  const graceMs = skewMs === undefined && receivedAt - endedAt <= clockToleranceMs ? receivedAt - endedAt : 0;
  // An interrupted import must not mark a served project as crashed; only runs recorded directly may.
  const mayCrash = source !== 'import' || !state.isServed;
  const ignored: Ignored = { ofOtherSpec: [], retired: [] };
  let hasUnfinishedTests = false;
  for (const result of document.results) {
    const { key, requirement, name, kind } = result;
    const known = state.tests.get(key);
    const test = known ?? { key, requirement, name, kind, recent: '' };
    if (test.retired) {
      if (result.verdict !== 'skipped') ignored.retired.push(key);
    } else if (!isOfCurrentSpec(test, result, source)) {
      if (result.verdict !== 'skipped') ignored.ofOtherSpec.push(key);
    } else if (!result.interrupted) {
      state.tests.set(key, test);
      addResult(test, result, document, arrival, graceMs);
      if (test.down || isRed(result.verdict)) test.recheckedAt = Math.max(test.recheckedAt ?? 0, endedAt);
    } else if (!mayCrash) {
      if (known && !isRunByServer(test)) addSkip(test, { ...latestOf(result, document, arrival), isGap: true });
    } else if (isUnfinished(test, endedAt, source)) {
      state.tests.set(key, test);
      if (endedAt >= (test.leftBy?.at ?? -Infinity)) test.leftBy = { lane, at: endedAt };
      hasUnfinishedTests = true;
    }
  }
  const absent = foldStandIns(state, document, arrival);
  if (absent.length > 0) ignored.absent = absent;
  foldEnding(state, lane, document, {
    endedAt,
    mayCrash: mayCrash && (!arrival.isPartial || hasUnfinishedTests),
    hasUnfinishedTests,
  });
  return ignored;
}

/**
 * What a JUnit report says of tests that it lacks: a group that has run ends its error, and a skipped one skips its cases.
 * Gives the others whose suites have run.
 */
function foldStandIns(state: HealthState, document: Results, arrival: Arrival): string[] {
  const cases = document.results.filter(({ kind }) => kind === 'junit');
  if (cases.length === 0) return [];
  const ranAt = new Map<string, number>();
  const skipped = new Map<string, TestResult>();
  for (const result of cases) {
    const at = storeTime(result.finishedAt, arrival);
    if (result.verdict === 'skipped') skipped.set(groupNamedBy(result), result);
    else for (const group of groupsAround(result)) ranAt.set(group, Math.max(at, ranAt.get(group) ?? at));
  }
  const keys: string[] = [];
  const absent: string[] = [];
  const present = new Set(cases.map(({ key }) => key));
  for (const [key, test] of state.tests) {
    if (test.kind !== 'junit' || present.has(key) || !test.newest) continue;
    const skip = groupsAround(test)
      .map((group) => skipped.get(group))
      .find(Boolean);
    if (skip) addSkip(test, latestOf(skip, document, arrival));
    if (isRed(test.newest.verdict) && (ranAt.get(groupNamedBy(test)) ?? -Infinity) > test.newest.at) keys.push(key);
    else if (!skip && (ranAt.get(test.requirement) ?? -Infinity) > test.newest.at) absent.push(key);
  }
  for (const key of keys) state.tests.delete(key);
  state.mended = keys.length > 0 ? { runId: document.runId, keys } : undefined;
  return absent;
}

/** A result counts only for the current spec, except that a failure from a command or an import always counts. */
function isOfCurrentSpec(test: TestState, result: TestResult, source: ResultSource): boolean {
  if (source === 'server' || source === 'fleet') return test.specHash === result.specHash;
  return test.specHash === undefined || test.specHash === result.specHash || isRed(result.verdict);
}

const isRunByServer = ({ served, lacksBrowser, declined }: TestState) => served && !lacksBrowser && !declined;

/** Whether an interrupted test still needs a verdict. Not if it would have been skipped, or has a later one. */
const isUnfinished = (test: TestState, endedAt: number, source: ResultSource) =>
  (source !== 'server' || isRunByServer(test)) && (test.newest?.at ?? -Infinity) <= endedAt;

function addResult(test: TestState, result: TestResult, document: Results, arrival: Arrival, graceMs: number): void {
  const latest = latestOf(result, document, arrival);
  const isFailure = isRed(result.verdict);
  if (latest.at + (isFailure ? graceMs : 0) < (test.enabledAt ?? -Infinity)) return;
  if (result.verdict === 'skipped') {
    const isGap = isUnexpected(result) || (result.required && !result.disabled);
    if (skipCounts(test, arrival.source, isGap)) addSkip(test, { ...latest, isGap });
    return;
  }
  const { newest } = test;
  // A stored time in the future came from a wrong clock, and must not outrank this result.
  if (newest && newest.at > arrival.receivedAt) newest.at = latest.at - 1;
  if (isFailure && newest?.verdict === 'passed' && latest.at < newest.at && newest.at <= latest.at + graceMs)
    latest.at = newest.at;

  const { at, runId, finishedAt, specHash } = latest;
  const run = { at, runId, finishedAt, revision: document.revision ?? undefined };
  test.recent = withVerdict(test.recent, toPastResult(result, at));
  if (isFailure && at >= (test.lastPass?.at ?? -Infinity) && at < (test.firstFailure?.at ?? Infinity))
    test.firstFailure = run;
  if (!isFailure && at >= (test.lastPass?.at ?? -Infinity)) {
    test.lastPass = { ...run, specHash };
    if (test.firstFailure && test.firstFailure.at < at) test.firstFailure = undefined;
  }
  if (test.leftBy && test.leftBy.at < at) test.leftBy = undefined;
  if (newest && !outranks(latest, newest)) return;
  test.newest = latest;
  if (test.skip && test.skip.at <= at) test.skip = undefined;
  if (test.specHash === undefined)
    Object.assign(test, { requirement: result.requirement, name: result.name, kind: result.kind, tags: result.tags });
}

/** Ignore a skip from a source that was never going to run the test, or it would hide that the right one has not. */
export function skipCounts(test: TestState, source: ResultSource, isGap?: boolean): boolean {
  if (source !== 'server') return isGap || source === 'fleet' || !test.served;
  const isMissedElsewhere = test.newest && test.skip?.isGap && test.skip.source !== 'server';
  return !test.byFleet && (isRunByServer(test) || !isMissedElsewhere);
}

function addSkip(test: TestState, skip: LatestResult & { isGap?: boolean }): void {
  const { at, source, runId, finishedAt, specHash, message, isGap } = skip;
  const earlier = test.skip;
  const isLater =
    !earlier ||
    (at - earlier.at ||
      Number(isGap ?? false) - Number(earlier.isGap ?? false) ||
      (runId > (earlier.runId ?? '') ? 1 : -1)) > 0;
  if (isLater && at > (test.newest?.at ?? -Infinity))
    test.skip = { at, source, runId, finishedAt, specHash, message, isGap };
}

function latestOf(result: TestResult, { runId }: Results, arrival: Arrival): LatestResult {
  const { verdict, finishedAt, durationMs, specHash, message, flaky, failure, evidence } = result;
  const gist = gistOf(result);
  const shots = evidence?.filter(({ type, step }) => type === 'screenshot' && !step);
  return {
    at: storeTime(finishedAt, arrival),
    source: arrival.source,
    runId,
    verdict,
    finishedAt,
    durationMs,
    specHash,
    message: message && shortened(message, longestMessage),
    gist: gist && shortened(gist, longestMessage),
    classification: failure?.classification,
    flaky,
    screenshots: shots?.length ? shots.map(({ sha256 }) => sha256) : undefined,
  };
}

/** A failure wins a tie. */
function outranks(one: LatestResult, other: LatestResult): boolean {
  const lead = one.at - other.at || severity(one.verdict) - severity(other.verdict);
  return lead === 0 ? one.runId > other.runId : lead > 0;
}

/** Records or clears a crash. A run that is incomplete only because a target never became ready is not a crash. */
function foldEnding(
  state: HealthState,
  lane: Lane,
  { status, results, runId, reason = 'the run left tests without verdicts' }: Results,
  { endedAt: at, mayCrash, hasUnfinishedTests }: { endedAt: number; mayCrash: boolean; hasUnfinishedTests: boolean },
): void {
  const earlier = state.crashes[lane];
  const leftUnknown = mayCrash && status !== 'completed' && results.length === 0;
  if (hasUnfinishedTests || leftUnknown) {
    const isNewer = !earlier || at > earlier.at || (at === earlier.at && runId > earlier.runId);
    const crash = isNewer ? { at, runId, reason: shortened(reason, longestMessage) } : earlier;
    state.crashes[lane] = { ...crash, leftUnknown: leftUnknown || earlier?.leftUnknown };
  } else if (earlier && mayCrash && at > earlier.at && status === 'completed') {
    if (results.some(({ verdict }) => verdict !== 'skipped')) earlier.leftUnknown = undefined;
  }
  endCrashes(state);
}

function endCrashes(state: HealthState): void {
  const { local, fleet } = state.crashes;
  if (!local && !fleet) return;
  const waiting = new Set<Lane>();
  for (const test of state.tests.values()) if (test.leftBy) waiting.add(test.leftBy.lane);
  for (const lane of ['local', 'fleet'] as const)
    if (!waiting.has(lane) && !state.crashes[lane]?.leftUnknown) delete state.crashes[lane];
}

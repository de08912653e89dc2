/** Folds manifests and runs into a project's state. What that state comes to is in summary.ts. */
import { isRed, isUnexpected } from '../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { markOf, severity, withVerdict } from './recent-verdicts.ts';
import type { HealthState, LatestResult, ListedTest, ResultSource, TestState } from './state.ts';
import type { Lane } from './types.ts';

export interface Listing {
  /** When the manifest came into force. */
  at: number;
  byServer?: boolean;
  /** Retires every test that the manifest lacks. A server retires only those that a server has held. */
  prune?: boolean;
}

export function foldManifest(state: HealthState, tests: ListedTest[], { at, byServer, prune }: Listing): void {
  const listed = new Map<string, TestState>();
  for (const { enabled, declined, lacksBrowser, byFleet, asksAgent, ...names } of tests) {
    const test: TestState = Object.assign(state.tests.get(names.key) ?? { recent: '' }, names);
    const wasExcused = test.declined || (byServer && !test.served && test.skip?.source);
    // What a server can run is not for a command on some other machine to say.
    if (byServer) Object.assign(test, { served: true, declined, lacksBrowser, byFleet, asksAgent });
    else if (!test.served) test.declined = declined;
    // A skip by choice holds only while that is the environment's choice.
    if (wasExcused && !test.declined && !test.skip?.isGap) test.skip = undefined;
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
    listed.set(key, prune || (byServer && test.served) ? { ...test, retired: 'gone', leftBy: undefined } : test);
  }
  state.tests = listed;
  state.isServed ||= byServer;
  endCrashes(state);
}

/** Drops all that is known of some tests. One that is listed or imported again starts afresh. */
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
}

/** The keys of results that do not count. */
export interface Ignored {
  ofOtherSpec: string[];
  retired: string[];
}

/** An import that says it ended up to this long ago may have only just ended, by a slow clock. */
const doubtfulMs = 5 * 60_000;
const longestMessage = 500;

export const storeTime = (time: string, { receivedAt, skewMs = 0 }: Arrival) =>
  Math.min(Date.parse(time) + skewMs, receivedAt);

export function foldRun(state: HealthState, document: Results, arrival: Arrival): Ignored {
  const { source, receivedAt, skewMs } = arrival;
  const lane = source === 'fleet' ? 'fleet' : 'local';
  const endedAt = storeTime(document.finishedAt, arrival);
  const doubtMs = skewMs === undefined && receivedAt - endedAt <= doubtfulMs ? receivedAt - endedAt : 0;
  // A server's own state is for its own runs to crash.
  const mayCrash = source !== 'import' || !state.isServed;
  const ignored: Ignored = { ofOtherSpec: [], retired: [] };
  let hasLeftTests = false;
  for (const result of document.results) {
    const { key, requirement, name, kind } = result;
    const known = state.tests.get(key);
    const test = known ?? { key, requirement, name, kind, recent: '' };
    if (test.retired) {
      if (result.verdict !== 'skipped') ignored.retired.push(key);
    } else if (!isOfPresentSpec(test, result, source)) {
      if (result.verdict !== 'skipped') ignored.ofOtherSpec.push(key);
    } else if (!result.interrupted) {
      state.tests.set(key, test);
      addResult(test, result, document, arrival, doubtMs);
    } else if (!mayCrash) {
      if (known && !isRunByServer(test)) addSkip(test, { ...latestOf(result, document, arrival), isGap: true });
    } else if (isLeft(test, endedAt, source)) {
      state.tests.set(key, test);
      if (endedAt >= (test.leftBy?.at ?? -Infinity)) test.leftBy = { lane, at: endedAt };
      hasLeftTests = true;
    }
  }
  foldEnding(state, lane, document, { endedAt, mayCrash, hasLeftTests });
  return ignored;
}

/** A server's runs count only for the manifest in force. From elsewhere, a failure of any spec does. */
function isOfPresentSpec(test: TestState, result: TestResult, source: ResultSource): boolean {
  if (source === 'server' || source === 'fleet') return test.specHash === result.specHash;
  return test.specHash === undefined || test.specHash === result.specHash || isRed(result.verdict);
}

const isRunByServer = ({ served, lacksBrowser, declined }: TestState) => served && !lacksBrowser && !declined;

/** One that would only have been skipped has lost nothing, nor has one that has a later verdict. */
const isLeft = (test: TestState, endedAt: number, source: ResultSource) =>
  (source !== 'server' || isRunByServer(test)) && (test.newest?.at ?? -Infinity) <= endedAt;

function addResult(test: TestState, result: TestResult, document: Results, arrival: Arrival, doubtMs: number): void {
  const latest = latestOf(result, document, arrival);
  const isBad = isRed(result.verdict);
  if (latest.at + (isBad ? doubtMs : 0) < (test.enabledAt ?? -Infinity)) return;
  if (result.verdict === 'skipped') {
    const isGap = isUnexpected(result) || (result.required && !result.disabled);
    if (skipCounts(test, arrival.source, isGap)) addSkip(test, { ...latest, isGap });
    return;
  }
  const { newest } = test;
  // A time in the store's future was set by a clock that was wrong.
  if (newest && newest.at > arrival.receivedAt) newest.at = latest.at - 1;
  if (isBad && newest?.verdict === 'passed' && latest.at < newest.at && newest.at <= latest.at + doubtMs)
    latest.at = newest.at;

  const { at, runId, finishedAt, specHash } = latest;
  const run = { at, runId, finishedAt, revision: document.revision ?? undefined };
  test.recent = withVerdict(test.recent, markOf(result, at));
  if (isBad && at >= (test.lastPass?.at ?? -Infinity) && at < (test.firstFailure?.at ?? Infinity))
    test.firstFailure = run;
  if (!isBad && at >= (test.lastPass?.at ?? -Infinity)) {
    test.lastPass = { ...run, specHash };
    if (test.firstFailure && test.firstFailure.at < at) test.firstFailure = undefined;
  }
  if (test.leftBy && test.leftBy.at < at) test.leftBy = undefined;
  if (newest && !outranks(latest, newest)) return;
  test.newest = latest;
  if (test.skip && test.skip.at <= at) test.skip = undefined;
  if (test.specHash === undefined)
    Object.assign(test, { requirement: result.requirement, name: result.name, kind: result.kind });
}

/** A skip by one who was never going to run a test must not hide that whoever should have has not. */
function skipCounts(test: TestState, source: ResultSource, isGap?: boolean): boolean {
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
  return {
    at: storeTime(finishedAt, arrival),
    source: arrival.source,
    runId,
    verdict,
    finishedAt,
    durationMs,
    specHash,
    message: message && shortened(message, longestMessage),
    classification: failure?.classification,
    flaky,
    screenshots: evidence?.length ? evidence.map(({ sha256 }) => sha256) : undefined,
  };
}

export const shortened = (text: string, most: number) =>
  text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text;

/** A failure wins a tie. */
function outranks(one: LatestResult, other: LatestResult): boolean {
  const lead = one.at - other.at || severity(one.verdict) - severity(other.verdict);
  return lead === 0 ? one.runId > other.runId : lead > 0;
}

/** A run that is incomplete only because a target never became ready has its verdicts, and is no crash. */
function foldEnding(
  state: HealthState,
  lane: Lane,
  { status, results, runId, reason = 'the run left tests without verdicts' }: Results,
  { endedAt: at, mayCrash, hasLeftTests }: { endedAt: number; mayCrash: boolean; hasLeftTests: boolean },
): void {
  const earlier = state.crashes[lane];
  const leftUnknown = mayCrash && status !== 'completed' && results.length === 0;
  if (hasLeftTests || leftUnknown) {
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

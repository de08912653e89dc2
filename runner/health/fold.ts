/** Results and manifests in, each test's newest verdict out. Whatever order results arrive in, the state is the same. */
import { isRed } from '../../manifest-schema/summary.ts';
import type { Classification, Results, TestKind, TestResult, Verdict } from '../../manifest-schema/types.ts';
import { marksOf, type Strip, severity, specPrefix, withMark } from './strip.ts';
import type { Lane } from './views.ts';

/** What is kept of a result. `at` is the earlier of its own time and its receipt, so that a fast clock pins nothing. */
export interface Seen {
  at: number;
  runId: string;
  verdict: Verdict;
  finishedAt: string;
  durationMs: number;
  specHash: string;
  message?: string;
  classification?: Classification;
  flaky?: boolean;
  screenshots?: string[];
  /** It came with no manifest in hand. */
  imported?: boolean;
}

export interface TestState {
  key: string;
  requirement: string;
  name: string;
  kind: TestKind;
  /** Its spec's hash in the manifest that was last in hand. */
  specHash?: string;
  /** Out of the fold. Only a manifest in hand sets or clears this. */
  retired?: 'disabled' | 'gone';
  /** The fleet has it, and has yet to give it its first result. */
  awaited?: boolean;
  /** A skip, only for as long as there is no real verdict. */
  newest?: Seen;
  /** While `newest` is an imported pass, the newest result that is not: it counts again if that spec is edited. */
  standby?: Seen;
  /** The newest pass, where `newest` is not it. */
  lastPass?: Pick<Seen, 'at' | 'specHash'>;
  recent: Strip;
}

export interface LaneState {
  completedAt?: number;
  crash?: { at: number; runId: string; reason: string };
}

export interface Fold {
  tests: Map<string, TestState>;
  lanes: Partial<Record<Lane, LaneState>>;
}

/** What health needs of a manifest. */
export interface Catalogue {
  requirements: Results['requirements'];
  tests: (Pick<TestResult, 'key' | 'requirement' | 'name' | 'kind' | 'specHash'> & { enabled: boolean })[];
}

export interface Arrival {
  receivedAt: number;
  lane?: Lane;
  imported?: boolean;
}

const longestMessage = 500;

export const emptyFold = (): Fold => ({ tests: new Map(), lanes: {} });

/** Brings a fold in line with a manifest in hand. With `prune`, tests that the manifest lacks leave it. */
export function foldManifest(fold: Fold, catalogue: Catalogue, prune: boolean): void {
  const listed = new Map<string, TestState>();
  for (const { key, requirement, name, kind, specHash, enabled } of catalogue.tests) {
    const { awaited, newest, standby, lastPass, recent = '' } = fold.tests.get(key) ?? {};
    const isOutdated = isImportedPass(newest) && newest?.specHash !== specHash;
    const retired = enabled ? undefined : 'disabled';
    listed.set(key, {
      key,
      requirement,
      name,
      kind,
      specHash,
      retired,
      awaited,
      newest: isOutdated ? standby : newest,
      standby: isOutdated ? undefined : standby,
      lastPass,
      recent,
    });
  }
  for (const [key, test] of fold.tests)
    if (!listed.has(key)) listed.set(key, prune ? { ...test, retired: 'gone' } : test);
  fold.tests = listed;
}

/** Notes the tests that a fleet has been given. */
export function awaitFleet(fold: Fold, keys: string[]): void {
  for (const key of keys) {
    const test = fold.tests.get(key);
    if (test && !test.newest) test.awaited = true;
  }
}

/** Adds a run to a fold. */
export function foldRun(fold: Fold, document: Results, { receivedAt, lane = 'local', imported }: Arrival): void {
  for (const result of document.results) {
    if (result.interrupted) continue;
    const { key, requirement, name, kind } = result;
    const test = fold.tests.get(key) ?? { key, requirement, name, kind, recent: '' };
    fold.tests.set(key, test);
    if (result.verdict === 'passed' && test.specHash !== undefined && test.specHash !== result.specHash) continue;
    const seen = seenOf(result, document.runId, receivedAt, imported);
    if (test.awaited && (seen.verdict !== 'skipped' || lane === 'fleet')) test.awaited = undefined;
    if (seen.verdict !== 'skipped')
      test.recent = withMark(test.recent, [seen.at, seen.verdict, seen.durationMs, seen.specHash]);
    const isNewest = !test.newest || outranks(seen, test.newest);
    const displaced = isNewest ? test.newest : seen;
    if (isNewest) test.newest = seen;
    if (!isImportedPass(test.newest)) test.standby = undefined;
    else if (displaced && !isImportedPass(displaced) && (!test.standby || outranks(displaced, test.standby)))
      test.standby = displaced;
    if (isNewest && test.specHash === undefined) Object.assign(test, { requirement, name, kind });
    if (test.newest?.verdict === 'passed') test.lastPass = undefined;
    else if (displaced?.verdict === 'passed' && displaced.at >= (test.lastPass?.at ?? -Infinity))
      test.lastPass = { at: displaced.at, specHash: displaced.specHash };
  }
  fold.lanes[lane] = foldEnding(fold.lanes[lane] ?? {}, document, receivedAt);
}

const isImportedPass = (seen?: Seen) => seen?.imported && seen.verdict === 'passed';

function seenOf(result: TestResult, runId: string, receivedAt: number, imported?: boolean): Seen {
  const { verdict, finishedAt, durationMs, specHash, message, flaky, failure, evidence } = result;
  return {
    at: Math.min(Date.parse(finishedAt), receivedAt),
    runId,
    verdict,
    finishedAt,
    durationMs,
    specHash,
    message: message && shortened(message, longestMessage),
    classification: failure?.classification,
    flaky,
    screenshots: evidence?.length ? evidence.map(({ sha256 }) => sha256) : undefined,
    imported,
  };
}

export const shortened = (text: string, most: number) =>
  text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text;

function outranks(one: Seen, other: Seen): boolean {
  const isReal = ({ verdict }: Seen) => Number(verdict !== 'skipped');
  const lead = isReal(one) - isReal(other) || one.at - other.at || severity(one.verdict) - severity(other.verdict);
  return lead === 0 ? one.runId > other.runId : lead > 0;
}

/** A run that is incomplete only because a target never became ready has its verdicts: it neither crashes nor recovers. */
function foldEnding(lane: LaneState, document: Results, receivedAt: number): LaneState {
  const { status, results, runId, reason = 'the run left tests without verdicts' } = document;
  const at = Math.min(Date.parse(document.finishedAt), receivedAt);
  if (results.some((result) => result.interrupted) || (status !== 'completed' && results.length === 0)) {
    const isNewer = !lane.crash || at > lane.crash.at || (at === lane.crash.at && runId > lane.crash.runId);
    return isNewer ? { ...lane, crash: { at, runId, reason: shortened(reason, longestMessage) } } : lane;
  }
  return status === 'completed' ? { ...lane, completedAt: Math.max(at, lane.completedAt ?? at) } : lane;
}

/** What a test's past says of a failure that is about to be folded. */
export function historyOf(test: TestState | undefined, { specHash, verdict, finishedAt }: TestResult) {
  const at = Date.parse(finishedAt);
  const pass = test?.newest?.verdict === 'passed' ? test.newest : test?.lastPass;
  const earlier = marksOf(test?.recent ?? '').filter((mark) => mark[0] <= at && mark[3] === specPrefix(specHash));
  const reds = [...earlier.slice(-9).map((mark) => mark[1]), verdict].map(isRed);
  return {
    passedBefore: (pass?.specHash === specHash && pass.at <= at) || reds.slice(0, -1).includes(false),
    // Two changes are one regression and its repair.
    historyFlips: reds.filter((red, index) => index > 0 && red !== reds[index - 1]).length >= 3,
  };
}

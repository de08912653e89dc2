/** The stored state of one project in one environment. Times are by the store's clock, in epoch milliseconds. */
import type { Classification, TestResult } from '../../manifest-schema/types.ts';
import type { RecentVerdicts } from './recent-verdicts.ts';
import type { Lane, RunReference, TestNames } from './types.ts';

/** Where a run came from: `serve`, a fleet worker, a command with `--store`, or an import. */
export type ResultSource = 'server' | 'fleet' | 'command' | 'import';

export interface LatestResult
  extends Pick<TestResult, 'verdict' | 'finishedAt' | 'durationMs' | 'specHash' | 'message' | 'flaky'> {
  at: number;
  source: ResultSource;
  runId: string;
  classification?: Classification;
  screenshots?: string[];
  /** What went wrong in a few words, where `message` would not tell someone who has not read the test. */
  gist?: string;
}

interface LatestSkip
  extends Pick<LatestResult, 'at' | 'specHash' | 'message'>,
    Partial<Pick<LatestResult, 'source' | 'runId' | 'finishedAt'>> {
  /** The test should have run: the skip is unexpected, or the test is required. */
  isGap?: boolean;
}

/** What a manifest, with its environment, says of a test. */
export interface ListedTest extends TestNames {
  specHash: string;
  tags?: string[];
  enabled: boolean;
  /** The environment skips it by choice. */
  declined?: boolean;
  /** It needs a browser, and the process that listed it has none. */
  lacksBrowser?: boolean;
  /** The server sends it to fleet workers. */
  byFleet?: boolean;
  /** It calls a model, which costs money, so scheduled runs leave it out. */
  asksAgent?: boolean;
  /** Its schedule's id and period, unless that is the main one. */
  schedule?: string;
  everyMs?: number;
}

/** Whether the process that listed a test would run it. */
export const canRun = ({ enabled, declined, lacksBrowser }: ListedTest) => enabled && !declined && !lacksBrowser;

/** A test known only from imported results has just its key, requirement, name and kind from `ListedTest`. */
export interface TestState extends Omit<ListedTest, 'specHash' | 'enabled'> {
  specHash?: string;
  /** Excluded from health. Only a manifest sets or clears this. */
  retired?: 'disabled' | 'gone';
  /** When it was last enabled again after being retired. Earlier results do not count. */
  enabledAt?: number;
  /** A server's manifest has listed it, so a server may retire it. */
  served?: boolean;
  /** Its newest result that is not a skip. */
  newest?: LatestResult;
  /** Its newest skip, if that is later than `newest`. */
  skip?: LatestSkip;
  /** Set when a run crashed before giving it a verdict, until it gets one. */
  leftBy?: { lane: Lane; at: number };
  lastPass?: RunReference & { at: number; specHash: string };
  /** The first of the failures since that pass. */
  firstFailure?: RunReference & { at: number };
  recent: RecentVerdicts;
  /** Set once it has failed `failAfter` times in a row, until it has passed `recoverAfter` times. */
  down?: { since: string; revision?: string; lastPassRevision?: string };
  /** It keeps failing, but never for long enough to be `down`. */
  flapping?: boolean;
  /**
   * When its last recheck began, so that one which gives no verdict is not repeated at once. Then when that run ended,
   * so that tests which failed together are rechecked together, and announced in one message.
   */
  recheckedAt?: number;
  /** Its period has changed, and its pass counts until then at least, to give the new schedule time to run. */
  graceUntil?: number;
}

interface Crash {
  at: number;
  runId: string;
  reason: string;
  /** The unfinished tests are unknown, so the crash lasts until a run in the same lane completes. */
  leftUnknown?: boolean;
}

export interface HealthState {
  tests: Map<string, TestState>;
  /** The newest unresolved crash of each lane. */
  crashes: Partial<Record<Lane, Crash>>;
  /** The errors of whole suites that the last JUnit report ended. They have left `tests`. */
  mended?: { runId: string; keys: string[] };
  /** A server holds its manifest, or once did. */
  isServed?: boolean;
  /** Of the main schedule. `heardAt` is when a server last recorded a run, other than another schedule's or a recheck. */
  watchdog?: { everyMs: number; heardAt: number };
  /** When the store was upgraded from version 1, where passes never expired. Older passes expire from this time. */
  upgradedAt?: number;
}

export const emptyState = (): HealthState => ({ tests: new Map(), crashes: {} });

export const laneOf = (source: ResultSource): Lane => (source === 'fleet' ? 'fleet' : 'local');

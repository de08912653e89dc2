/** What is kept of one project in one environment. Times are the store's, in milliseconds since 1970. */
import type { Classification, Verdict } from '../../manifest-schema/types.ts';
import type { RecentVerdicts } from './recent-verdicts.ts';
import type { Lane, RunReference } from './types.ts';

/** Who made a run: `serve`, its workers, a command that records, or something elsewhere. */
export type ResultSource = 'server' | 'fleet' | 'command' | 'import';

export interface LatestResult {
  at: number;
  source: ResultSource;
  runId: string;
  verdict: Verdict;
  finishedAt: string;
  durationMs: number;
  specHash: string;
  message?: string;
  classification?: Classification;
  flaky?: boolean;
  screenshots?: string[];
}

export interface LatestSkip
  extends Pick<LatestResult, 'at' | 'specHash' | 'message'>,
    Partial<Pick<LatestResult, 'source' | 'runId' | 'finishedAt'>> {
  /** The test should have run: the skip is unexpected, or the test is required. */
  isGap?: boolean;
}

/** What a manifest, with its environment, says of a test. */
export interface ListedTest {
  key: string;
  requirement: string;
  name: string;
  kind: string;
  specHash: string;
  enabled: boolean;
  /** The environment skips it by choice. */
  declined?: boolean;
  /** It needs a browser, which whoever holds the manifest does not have. */
  lacksBrowser?: boolean;
  /** The server leaves it to workers. */
  byFleet?: boolean;
  /** Scheduled runs leave it out, as it costs a model run. */
  asksAgent?: boolean;
}

/** Only a test that a manifest has listed has more of `ListedTest` than its names. */
export interface TestState extends Omit<ListedTest, 'specHash' | 'enabled'> {
  specHash?: string;
  /** Out of the fold. Only a manifest sets or clears this. */
  retired?: 'disabled' | 'gone';
  /** When it came back from that. Earlier results do not count. */
  enabledAt?: number;
  /** A server's manifest has held it, so a server may retire it. */
  served?: boolean;
  /** Its newest result that is not a skip. */
  newest?: LatestResult;
  /** Its newest skip, if that is later. */
  skip?: LatestSkip;
  /** A run of this lane crashed before giving it a verdict, and it has had none since. */
  leftBy?: { lane: Lane; at: number };
  lastPass?: RunReference & { at: number; specHash: string };
  /** The first of the failures since that pass. */
  firstFailure?: RunReference & { at: number };
  recent: RecentVerdicts;
}

export interface Crash {
  at: number;
  runId: string;
  reason: string;
  /** Nobody knows which tests it left, so it lasts until a run of its lane completes. */
  leftUnknown?: boolean;
}

export interface HealthState {
  tests: Map<string, TestState>;
  /** The newest of each lane, while it lasts. */
  crashes: Partial<Record<Lane, Crash>>;
  /** A server holds its manifest, or once did. */
  isServed?: boolean;
  /** `heardAt` is when a server last recorded a run. */
  watchdog?: { everyMs: number; heardAt: number };
  /** When it came from a store whose passes never grew old. They count as no older than this. */
  upgradedAt?: number;
}

export const emptyState = (): HealthState => ({ tests: new Map(), crashes: {} });

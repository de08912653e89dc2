/** Plain data that the store and the API return. Times are ISO strings, and any text may come from users. */

import type { Classification, Health, Results, TestResult, Trigger, Verdict } from '../../manifest-schema/types.ts';
import type { Alert, Silence } from './alert.ts';

/** Health is tracked separately for each scope. */
export interface Scope {
  project: string;
  environment: string;
}

/** Where a run executes: `fleet` on workers, `local` anywhere else. Crashes are tracked separately for each. */
export type Lane = 'local' | 'fleet';

export type Counts = Results['summary'];

/** Counts of current test states. An unchecked test counts only as unchecked; one with no verdict counts as skipped. */
export type HealthCounts = Counts & { unchecked: number };

export interface ProjectSummary extends Scope {
  /** From verdicts alone. Show `crashed` and `stale` first: either one means that the project is not green. */
  health: Health;
  crashed: boolean;
  stale: boolean;
  /** The watchdog has recorded nothing for three periods, which is one cause of `stale`. */
  silent: boolean;
  /** When the state that is shown began. For an import, that is when its run was made. */
  since?: string;
  /** `left` lists up to 20 tests that need a verdict before the crash clears. */
  crashes: { lane: Lane; at: string; runId: string; reason: string; left: string[] }[];
  counts: HealthCounts;
  latestRun?: RunSummary;
  activeRuns: ActiveRun[];
  undeliveredAlerts: number;
  /** The channels that those alerts wait for, each with its last answer. */
  undelivered: { channel: string; count: number; error?: string }[];
  silences: Silence[];
  /** When the maintenance that is going on ends. */
  maintenanceUntil?: string;
  /** Why a channel that the environment has will hear nothing. */
  alertsOff?: string;
  watchdog?: { everyMs: number; nextRunAt?: string };
  /** Changes whenever the tests, runs or alerts of its `ProjectStatus` do. */
  version: number;
  /** Whether this server holds its manifest, and so can run it. */
  runnable?: boolean;
  /** The problems of a rejected edit to the manifest or environment, each as `file:line:column: message`. */
  invalidEdit?: string[];
  /** Another server on the same store has a newer manifest, which is used instead of this server's. */
  superseded?: boolean;
  /** Why this server cannot read or write its store. The project is then stale, and the rest may be out of date. */
  storeFailure?: string;
}

export interface ProjectStatus extends ProjectSummary {
  /** In manifest order, where that is known. */
  requirements: { id: string; title: string }[];
  tests: TestStatus[];
  /** The newest 20 that are not routine, newest first. */
  runs: RunSummary[];
  hasRoutineRuns: boolean;
  /** The newest 20, oldest first. */
  alerts: Alert[];
}

/** A verdict in a test's history. `at` is in milliseconds since 1970; `spec` is the start of the spec's hash. */
export type PastResult = [at: number, verdict: Verdict, durationMs: number, spec: string, note?: 'retried' | 'outage'];

export interface RunReference {
  runId: string;
  revision?: string;
  finishedAt: string;
}

/** Either run is unknown if it was recorded before the store kept them. */
export interface Regression {
  firstFailure?: RunReference;
  lastPass?: RunReference;
}

export type TestNames = Pick<TestResult, 'key' | 'requirement' | 'name' | 'kind'>;

export interface TestStatus extends TestNames {
  /** The latest that counts. `skipped` if the test is disabled, has only been skipped, or has not run (no `runId`). */
  verdict: Verdict;
  disabled?: boolean;
  /** Why it has no valid pass, though it is not failing. Show this before its verdict. */
  unchecked?: string;
  /** Why scheduled runs leave it out. Set only while the watchdog is on. */
  unscheduled?: string;
  /** This server can run it: POST /api/runs with its key. */
  runnable?: boolean;
  message?: string;
  /** With the key, this finds the whole result. */
  runId?: string;
  finishedAt?: string;
  durationMs?: number;
  /** Based on `recent`. A passing test has one only if it is flaky. */
  classification?: Classification;
  regression?: Regression;
  flaky?: boolean;
  /** The hashes of that result's screenshots. */
  screenshots?: string[];
  /** Up to 20, oldest first, without skips. */
  recent: PastResult[];
}

type RunHead = 'runId' | 'trigger' | 'revision' | 'startedAt' | 'finishedAt' | 'status' | 'reason';

export interface RunSummary extends Scope, Pick<Results, RunHead | 'health' | 'summary'> {
  /** `fleet` if workers had a part in it. */
  lane: Lane;
  imported?: boolean;
  /** A recheck, or a tick of a schedule beside the main one. There may be thousands a day. */
  routine?: boolean;
  /** It left tests without verdicts. */
  crashed?: boolean;
  /** The gate's exit code and its reason. The code can be non-zero even when `health` is green. */
  exitCode: number;
  why: string;
  /** Counts of its failures and flaky passes. */
  classifications: Partial<Record<Classification, number>>;
}

export interface ActiveRun extends Scope {
  runId: string;
  trigger: Trigger;
  status: 'queued' | 'running';
  startedAt: string;
  total: number;
  /** Counts of the tests that have finished. */
  summary: Counts;
  /** How many of its tests a fleet has yet to finish. */
  withFleet?: number;
  /** The number of workers for its environment. Set only for a fleet run that is fetched by its id. */
  workers?: number;
}

export interface HealthReport extends Scope {
  health: Health;
  crashed: boolean;
  stale: boolean;
  failing: string[];
  /** Tests that are not failing but have no valid pass, sorted by key. Any of these makes the project stale. */
  unchecked: { key: string; reason: string }[];
  alertsOff?: string;
  storeFailure?: string;
  /** The latest result that counts for each test, sorted by key. */
  tests: { key: string; requirement: string; verdict: Verdict; runId: string; finishedAt: string }[];
}

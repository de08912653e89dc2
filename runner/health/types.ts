/** Plain data that the store and the API return. Times are ISO strings, and any text may come from users. */
import type { Classification, Health, Results, TestKind, Trigger, Verdict } from '../../manifest-schema/types.ts';

/** Health is kept for each of these. */
export interface Scope {
  project: string;
  environment: string;
}

/** Where a run is worked: by a server, a command or an import, or by a fleet's workers. */
export type Lane = 'local' | 'fleet';

export type Counts = Results['summary'];

/** Of the tests as they stand. One that is unchecked counts as that alone; one with no verdict, as skipped. */
export type HealthCounts = Counts & { unchecked: number };

export interface ProjectSummary extends Scope {
  /** Of the fold alone. Show `crashed` and `stale` before it: neither is ever green. */
  health: Health;
  crashed: boolean;
  stale: boolean;
  /** The watchdog has recorded nothing for three periods, which is one cause of `stale`. */
  silent: boolean;
  /** When the state that is shown began. For an import, that is when its run was made. */
  since?: string;
  /** `left` has the first 20 keys of the tests that a crash is waiting for. */
  crashes: { lane: Lane; at: string; runId: string; reason: string; left: string[] }[];
  counts: HealthCounts;
  latestRun?: RunSummary;
  activeRuns: ActiveRun[];
  undeliveredAlerts: number;
  /** Why nobody will be alerted, though the environment has a webhook. */
  alertsOff?: string;
  watchdog?: { everyMs: number; nextRunAt?: string };
  /** Changes whenever the tests, runs or alerts of its `ProjectStatus` do. */
  version: number;
  /** Whether this server holds its manifest, and so can run it. */
  runnable?: boolean;
  /** The problems of an edit that is not in force, each as `file:line:column: message`. */
  invalidEdit?: string[];
  /** Another server on the store has a newer manifest, which is in force in place of this server's. */
  superseded?: boolean;
  /** Why this server cannot read or write its store. The project is then stale, and the rest may be out of date. */
  storeFailure?: string;
}

export interface ProjectStatus extends ProjectSummary {
  /** In manifest order, where that is known. */
  requirements: { id: string; title: string }[];
  tests: TestStatus[];
  /** The newest 20, newest first. */
  runs: RunSummary[];
  /** The newest 20, oldest first. */
  alerts: Alert[];
}

/** A verdict in a test's history. `at` is in milliseconds since 1970; `spec` is the start of the spec's hash. */
export type Mark = [at: number, verdict: Verdict, durationMs: number, spec: string, note?: 'retried' | 'outage'];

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

export interface TestStatus {
  key: string;
  requirement: string;
  name: string;
  kind: TestKind;
  /** The folded one. `skipped` when there is none: it is disabled, has only been skipped, or has not run (no `runId`). */
  verdict: Verdict;
  disabled?: boolean;
  /** Why it has no pass that counts, though it is not failing. Show this before its verdict. */
  unchecked?: string;
  /** Why the watchdog, which is on, leaves it out. */
  unscheduled?: string;
  /** This server can run it: POST /api/runs with its key. */
  runnable?: boolean;
  message?: string;
  /** With the key, this finds the whole result. */
  runId?: string;
  finishedAt?: string;
  durationMs?: number;
  /** In the light of `recent`. A test that passes now has one only if it is flaky. */
  classification?: Classification;
  regression?: Regression;
  flaky?: boolean;
  /** The hashes of that result's screenshots. */
  screenshots?: string[];
  /** Up to 20, oldest first, without skips. */
  recent: Mark[];
}

export interface RunSummary extends Scope {
  runId: string;
  trigger: Trigger;
  /** `fleet` if workers had a part in it. */
  lane: Lane;
  /** It was made elsewhere. */
  imported?: boolean;
  /** It left tests without verdicts. */
  crashed?: boolean;
  revision?: string | null;
  startedAt: string;
  finishedAt: string;
  status: Results['status'];
  reason?: string;
  health: Health;
  summary: Counts;
  /** A gate's decision on it, and the reason. Its health may be green while this is not 0. */
  exitCode: number;
  why: string;
  /** Of its failures and flaky passes. */
  classifications: Partial<Record<Classification, number>>;
}

export interface ActiveRun extends Scope {
  runId: string;
  trigger: Trigger;
  status: 'queued' | 'running';
  startedAt: string;
  /** How many tests it has. */
  total: number;
  /** Of those that have ended. */
  summary: Counts;
  /** How many of its tests a fleet has yet to finish. */
  withFleet?: number;
  /** For such a run, when it is asked for by its id: how many workers its environment has. */
  workers?: number;
}

export type AlertType = 'went-red' | 'went-green' | 'failing-set-changed' | 'crashed' | 'went-stale';

export interface Alert extends Scope {
  id: number;
  type: AlertType;
  /** Keys, sorted. */
  failing: string[];
  at: string;
  /** Of the first 20 failing tests. */
  reasons: { key: string; requirement: string; message: string }[];
  /** Why it crashed or went stale, and which failing tests have only stopped counting. */
  cause?: string;
  /** With `went-stale`, the first 20. */
  unchecked?: HealthReport['unchecked'];
  /**
   * `none`: no webhook was known. `pending` and `refused` are undelivered. `superseded`: the channel missed it, and has
   * since been told the present state.
   */
  delivery: { state: 'none' | 'pending' | 'delivered' | 'refused' | 'superseded'; attempts: number; error?: string };
}

export interface HealthReport extends Scope {
  health: Health;
  crashed: boolean;
  stale: boolean;
  failing: string[];
  /** Tests that are not failing, and have no pass that counts, by key. Any makes it stale. */
  unchecked: { key: string; reason: string }[];
  alertsOff?: string;
  storeFailure?: string;
  /** The folded results, by key. */
  tests: { key: string; requirement: string; verdict: Verdict; runId: string; finishedAt: string }[];
}

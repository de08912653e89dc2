/**
 * The store's tables. Users' text is stored only inside JSON, and rows are keyed by hashes of it: neither engine
 * accepts NUL or a lone surrogate in text, and PostgreSQL cannot index long text.
 */
import type { Generated, Kysely } from 'kysely';
import { sha256 } from '../../manifest-schema/hash.ts';
import type { Trigger } from '../../manifest-schema/types.ts';
import type { Delivery } from '../health/alert.ts';
import type { Scope } from '../health/types.ts';

/** Times are in milliseconds since 1970. */
export interface Tables {
  verdict_migrations: { version: number };
  /** `head` is a small summary and `tests` is the health state, so reading health never touches the runs. */
  verdict_scopes: { id: string; head: string; tests: string };
  /** A run that is still waiting for parts has no `summary`. */
  verdict_runs: {
    seq: Generated<number>;
    id: string;
    scope: string;
    at: number;
    summary: string | null;
    head: string;
    /** 1 if its summary is `routine`. */
    routine: Generated<number>;
  };
  verdict_results: { run: number; position: number; key: string; body: string };
  verdict_evidence: { sha256: string; bytes: Uint8Array };
  verdict_run_evidence: { run: number; sha256: string };
  /** One that is only for some channels is not in the feed. `beside` is then the feed's newest, which shows its delivery. */
  verdict_alerts: { id: Generated<number>; scope: string; at: number; body: string; beside: number | null };
  verdict_deliveries: {
    alert: number;
    scope: string;
    channel: string;
    name: string;
    state: Delivery['state'];
    attempts: number;
    error: string | null;
    /** Until then it is being sent, or the channel has asked for a pause. */
    held_until: number;
  };
  /** `terms` holds `LeaseTerms` as JSON, and is written only once. */
  verdict_active_runs: {
    id: string;
    scope: string;
    /** The watchdog's schedule that started it. */
    schedule: string | null;
    lease_until: number;
    body: string;
    terms: string | null;
  };
  /** `day` counts UTC days since 1970. `summed` is 1 once that day's summary has these events. */
  verdict_uptime_log: { seq: Generated<number>; scope: string; day: number; summed: number; events: string };
  /** `tests` has each test's turns and durations, and `positions` where every test stood after the day's last event. */
  verdict_uptime_days: { scope: string; day: number; positions: string; tests: string };
  verdict_breaks: { seq: Generated<number>; project: string; scope: string; body: string };
  verdict_servers: { id: string; seen_at: number };
  /** Sessions of the Status page that were signed out of, by a hash, until they would have ended anyway. */
  verdict_ended_sessions: { id: string; ends_at: number };
  /** A view of one row. */
  verdict_clock: { now: number };
  verdict_schedule: { scope: string; schedule: string; trigger: Trigger; due_at: number };
  verdict_open_runs: { id: string; seq: number; body: string };
  verdict_parts: { id: string; run: string; body: string };
  /** A fleet job's deadline and lease. Its id is the same in pg-boss and in `verdict_parts`. */
  verdict_jobs: {
    id: string;
    queue: string;
    scope: string;
    /** What the Status page shows of it. */
    about: string;
    booked_at: number;
    deadline: number;
    /** The watchdog's schedule that booked it. */
    schedule: string | null;
    /** How long it waits while no worker is connected. */
    patience_ms: number;
    lease_ms: number;
    worker: string | null;
    lease_until: number | null;
  };
  verdict_workers: {
    id: string;
    queue: string;
    environment: string;
    pages: number;
    /** The names of its targets that are models, as JSON. */
    models: string;
    seen_at: number;
    has_left: number;
  };
}

export type Queries = Kysely<Tables>;

export interface Database {
  engine: 'sqlite' | 'postgres';
  read: Queries;
  /** A transaction. Across all processes, one runs at a time. */
  write<T>(work: (queries: Queries) => Promise<T>): Promise<T>;
  /** Applies settings that modify the database. Called only once its version is known to be supported. */
  prepare?(): Promise<unknown>;
  close(): Promise<void>;
}

export const scopeId = ({ project, environment }: Scope) => sha256(JSON.stringify([project, environment]));
export const runKey = (runId: string) => sha256(JSON.stringify(runId));

/** The database's clock, used to order writes from machines whose clocks differ. */
export const storeNow = async (queries: Queries) =>
  Math.round((await queries.selectFrom('verdict_clock').select('now').executeTakeFirstOrThrow()).now);

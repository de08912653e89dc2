import { existsSync } from 'node:fs';
import type { Variables } from '../../environments/environment.ts';
import { Secrets } from '../../environments/secrets.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { messageOf } from '../errors/target-error.ts';
import type { Alert } from '../health/alert.ts';
import type { HealthReport, ProjectStatus, ProjectSummary, RunSummary, Scope } from '../health/types.ts';
import type { UptimeDetail, UptimeReport, UptimeWindow } from '../uptime/types.ts';
import { ActiveRuns, recordLapsed } from './active-runs.ts';
import { readFeed } from './feed.ts';
import { checkStoreLocation, isPostgres, storeName, storeSecrets } from './location.ts';
import { migrate } from './migrations.ts';
import { Outbox } from './outbox.ts';
import { readHealth, readProjects, readStatus } from './projects.ts';
import { type Recorded, type RecordOptions, recordIn } from './recording.ts';
import { deleteBefore } from './retention.ts';
import { findRun, insertEvidence, readDocument, readResult } from './runs.ts';
import { ScheduleStore } from './schedule.ts';
import { type Database, scopeId, storeNow } from './tables.ts';
import { readUptime } from './uptime.ts';

interface StoreOptions {
  /** For libpq's variables, such as PGPASSWORD. */
  variables: Variables;
  /** With false, a file that does not exist is not made, and reads as an empty store. */
  create?: boolean;
}

interface WhichRuns {
  scope?: Scope;
  /** A runId. */
  before?: string;
  /** Only routine runs, or only the others. */
  routine?: boolean;
  limit: number;
}

/** Opens a SQLite file or a PostgreSQL URL. What it throws names the store, and never its password. */
export async function openStore(location: string, { variables, create = true }: StoreOptions): Promise<Store> {
  checkStoreLocation(location, variables);
  let database: Database | undefined;
  try {
    database = isPostgres(location)
      ? await (await import('./postgres.ts')).openPostgres(location, variables)
      : (await import('./sqlite.ts')).openSqlite(create || existsSync(location) ? location : undefined);
    await migrate(database);
    return new Store(database, location);
  } catch (error) {
    await database?.read.destroy();
    if (error instanceof InvalidInput) throw error;
    throw new Error(`the store ${storeName(location)} cannot be opened: ${errorText(error, location)}`);
  }
}

const errorText = (error: unknown, location: string) => new Secrets(storeSecrets(location)).redact(messageOf(error));

export class Store {
  readonly outbox: Outbox;
  readonly schedule: ScheduleStore;
  readonly activeRuns: ActiveRuns;

  constructor(
    readonly database: Database,
    /** May hold a password. */
    readonly location: string,
  ) {
    this.outbox = new Outbox(database);
    this.schedule = new ScheduleStore(database);
    this.activeRuns = new ActiveRuns(database);
  }

  /** An error's message, with the store's password redacted. */
  errorText(error: unknown): string {
    return errorText(error, this.location);
  }

  /** Records a run wholly or not at all. Throws `RunConflict` if its id is taken by other content. */
  record(document: Results, options: RecordOptions = {}): Promise<Recorded> {
    return this.database.write(async (queries) => {
      await recordLapsed(queries, () => false, document);
      return recordIn(queries, document, options);
    });
  }

  /** False unless the bytes have that hash, and a recorded run names it. */
  addEvidence(sha256: string, bytes: Uint8Array): Promise<boolean> {
    return this.database.write((queries) => insertEvidence(queries, sha256, bytes));
  }

  /** Deletes a scope's older runs and delivered alerts, in steps, so that other writers get their turn. */
  async keepOnly(scope: Scope, keepMs: number): Promise<void> {
    const time = (await storeNow(this.database.read)) - keepMs;
    while (await this.database.write((queries) => deleteBefore(queries, scope, time)));
  }

  async scopes(): Promise<Scope[]> {
    return (await this.projects()).map(({ project, environment }) => ({ project, environment }));
  }

  health(scope: Scope, maxAgeMs?: number): Promise<HealthReport> {
    return readHealth(this, scope, maxAgeMs);
  }

  projects(): Promise<ProjectSummary[]> {
    return readProjects(this);
  }

  status(scope: Scope): Promise<ProjectStatus> {
    return readStatus(this, scope);
  }

  uptime(scope: Scope, window: UptimeWindow, detail?: UptimeDetail): Promise<UptimeReport> {
    return readUptime(this.database, scope, window, detail);
  }

  async runSummary(runId: string): Promise<RunSummary | undefined> {
    const summary = (await findRun(this.database.read, runId))?.summary;
    return summary ? JSON.parse(summary) : undefined;
  }

  /** Newest first. */
  async runs({ scope, before, routine, limit }: WhichRuns): Promise<RunSummary[]> {
    let query = this.database.read.selectFrom('verdict_runs').select('summary').where('summary', 'is not', null);
    if (scope) query = query.where('scope', '=', scopeId(scope));
    if (routine !== undefined) query = query.where('routine', '=', Number(routine));
    if (before !== undefined) {
      const edge = await findRun(this.database.read, before);
      if (!edge) return [];
      query = query.where(({ eb, refTuple, tuple }) => eb(refTuple('at', 'seq'), '<', tuple(edge.at, edge.seq)));
    }
    const rows = await query.orderBy('at', 'desc').orderBy('seq', 'desc').limit(limit).execute();
    return rows.map((row) => JSON.parse(row.summary as string));
  }

  alerts(which: Parameters<typeof readFeed>[1] = {}): Promise<Alert[]> {
    return readFeed(this.database.read, which);
  }

  document(runId: string): Promise<Results | undefined> {
    return readDocument(this.database.read, runId);
  }

  result(runId: string, key: string): Promise<TestResult | undefined> {
    return readResult(this.database.read, runId, key);
  }

  async evidence(sha256: string): Promise<Buffer | undefined> {
    const query = this.database.read.selectFrom('verdict_evidence').select('bytes').where('sha256', '=', sha256);
    const row = await query.executeTakeFirst();
    return row && Buffer.from(row.bytes);
  }

  close(): Promise<void> {
    return this.database.close();
  }
}

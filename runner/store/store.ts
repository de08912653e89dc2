import { existsSync } from 'node:fs';
import type { Variables } from '../../environments/environment.ts';
import { messageOf } from '../../environments/mishap.ts';
import { Secrets } from '../../environments/secrets.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { healthReport, testStatuses } from '../health/standing.ts';
import type { Alert, HealthReport, ProjectStatus, ProjectSummary, RunSummary, Scope } from '../health/views.ts';
import { groupBy } from '../reports/grouping.ts';
import { Agenda } from './agenda.ts';
import { checkStoreLocation, isPostgres, storeName, storeSecrets } from './location.ts';
import { migrate } from './migrations.ts';
import { alertOf, Outbox } from './outbox.ts';
import { type Recorded, type RecordOptions, recordIn } from './recording.ts';
import { deleteBefore } from './retention.ts';
import { findRun, insertEvidence, readDocument, readResult } from './runs.ts';
import { type Head, isWatchdogSilent, readHeads, readScope } from './scopes.ts';
import { type Database, scopeId } from './tables.ts';

export interface StoreOptions {
  /** For libpq's variables, such as PGPASSWORD. */
  variables: Variables;
  /** With false, a file that does not exist is not made, and reads as an empty store. */
  create?: boolean;
}

const historyShown = 20;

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
    throw new Error(`the store ${storeName(location)} cannot be opened: ${causeOf(error, location)}`);
  }
}

/** Why the store failed, in words that may be shown. */
export function causeOf(error: unknown, location: string): string {
  return new Secrets(storeSecrets(location)).redact(messageOf(error));
}

export class Store {
  readonly outbox: Outbox;
  readonly agenda: Agenda;

  constructor(
    readonly database: Database,
    /** May hold a password. */
    readonly location: string,
  ) {
    this.outbox = new Outbox(database);
    this.agenda = new Agenda(database);
  }

  /** Records a run wholly or not at all. Throws `RunConflict` if its id is taken by other content. */
  record(document: Results, options: RecordOptions = {}): Promise<Recorded> {
    return this.database.write((queries) => recordIn(queries, document, options));
  }

  /** False unless the bytes have that hash, and a recorded run names it. */
  addEvidence(sha256: string, bytes: Uint8Array): Promise<boolean> {
    return this.database.write((queries) => insertEvidence(queries, sha256, bytes));
  }

  /** Deletes a scope's older runs and delivered alerts, in steps, so that other writers get their turn. */
  async keepOnly(scope: Scope, keepMs: number): Promise<void> {
    const time = Date.now() - keepMs;
    while (await this.database.write((queries) => deleteBefore(queries, scope, time)));
  }

  async scopes(): Promise<Scope[]> {
    return (await readHeads(this.database.read)).map(({ project, environment }) => ({ project, environment }));
  }

  async health(scope: Scope, maxAgeMs?: number): Promise<HealthReport> {
    const { head, fold } = await readScope(this.database.read, scope);
    const now = Date.now();
    const report = healthReport(scope, fold, { now, maxAgeMs });
    // A run whose server died has crashed, also while no server is there to record that.
    const hasLapsed = (await this.agenda.lapsed()).some((run) => scopeId(run) === scopeId(scope));
    return { ...report, crashed: report.crashed || hasLapsed, stale: report.stale || isWatchdogSilent(head, now) };
  }

  async projects(): Promise<ProjectSummary[]> {
    const summarize = await this.#summarizer();
    return (await readHeads(this.database.read)).map(summarize);
  }

  async status(scope: Scope): Promise<ProjectStatus> {
    const summarize = await this.#summarizer();
    const { head, fold, titles } = await readScope(this.database.read, scope);
    const tests = testStatuses(fold);
    const ids = new Set([...titles.keys(), ...tests.map((test) => test.requirement)]);
    return {
      ...summarize(head),
      requirements: [...ids].map((id) => ({ id, title: titles.get(id) ?? '' })),
      tests,
      runs: await this.runs({ scope, limit: historyShown }),
      alerts: await this.alerts({ scope, limit: historyShown }),
    };
  }

  async #summarizer(): Promise<(head: Head) => ProjectSummary> {
    const active = groupBy(await this.agenda.active(), scopeId);
    const nextRuns = await this.agenda.nextRuns();
    const undelivered = await this.database.read
      .selectFrom('verdict_alerts')
      .select(({ fn }) => ['scope', fn.countAll().as('count')])
      .where('state', 'in', ['pending', 'refused'])
      .groupBy('scope')
      .execute();
    const unsent = new Map(undelivered.map((row) => [row.scope, Number(row.count)]));
    return (head) => {
      const { project, environment, health, since, crashes, counts, latestRun, version, watchdog } = head;
      const id = scopeId(head);
      const next = nextRuns.get(id);
      return {
        ...{ project, environment, health, crashed: crashes.length > 0, stale: isWatchdogSilent(head, Date.now()) },
        ...{ since, crashes, counts, latestRun, version },
        activeRuns: active.get(id) ?? [],
        undeliveredAlerts: (head.hasWebhook && unsent.get(id)) || 0,
        watchdog: watchdog && { everyMs: watchdog.everyMs, nextRunAt: next ? new Date(next).toISOString() : undefined },
      };
    };
  }

  /** Newest first. `before` is a runId. */
  async runs({ scope, before, limit }: { scope?: Scope; before?: string; limit: number }): Promise<RunSummary[]> {
    let query = this.database.read.selectFrom('verdict_runs').select('summary').where('summary', 'is not', null);
    if (scope) query = query.where('scope', '=', scopeId(scope));
    if (before !== undefined) {
      const edge = await findRun(this.database.read, before);
      if (!edge) return [];
      query = query.where(({ eb, refTuple, tuple }) => eb(refTuple('at', 'seq'), '<', tuple(edge.at, edge.seq)));
    }
    const rows = await query.orderBy('at', 'desc').orderBy('seq', 'desc').limit(limit).execute();
    return rows.map((row) => JSON.parse(row.summary as string));
  }

  /** Oldest first. With a limit, the newest so many. */
  async alerts({ scope, limit }: { scope?: Scope; limit?: number } = {}): Promise<Alert[]> {
    let query = this.database.read
      .selectFrom('verdict_alerts')
      .innerJoin('verdict_scopes', 'verdict_scopes.id', 'scope')
      .selectAll('verdict_alerts')
      .select('head');
    if (scope) query = query.where('scope', '=', scopeId(scope));
    if (limit !== undefined) query = query.limit(limit);
    return (await query.orderBy('verdict_alerts.id', 'desc').execute()).reverse().map((row) => {
      const alert = alertOf(row);
      if (!(JSON.parse(row.head) as Head).hasWebhook) alert.delivery.state = 'none';
      return alert;
    });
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

/** Runs in progress. Each holds a lease; once that expires, any process that notices records the run as crashed. */

import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { summarize } from '../../manifest-schema/summary.ts';
import type { Results, Test, TestResult } from '../../manifest-schema/types.ts';
import type { ManifestSummary } from '../health/manifest-summary.ts';
import { canRun, type ListedTest, type ResultSource } from '../health/state.ts';
import type { ActiveRun, Scope } from '../health/types.ts';
import { abandonedRun, type OpenRun, type RunPart, recordPart, sumOf } from './parts.ts';
import { type Recorded, type RecordOptions, recordIn } from './recording.ts';
import { type Database, type Queries, runKey, scopeId, storeNow } from './tables.ts';

const leaseMs = 15_000;

/** What is needed to record a run as crashed: its source, and the tests that it should give verdicts. */
export interface LeaseTerms {
  source: Extract<ResultSource, 'server' | 'command'>;
  tests: ListedTest[];
}

/** A run of some of a manifest's tests that has yet to start, with the terms of its lease. */
export function newRun(
  { project, environment, tests: listed }: ManifestSummary,
  { runId, trigger, tests }: Pick<ActiveRun, 'runId' | 'trigger'> & { tests: Test[] },
  source: LeaseTerms['source'],
): [ActiveRun, LeaseTerms] {
  const keys = new Set(tests.map(({ key }) => key));
  const status = source === 'server' ? 'queued' : 'running';
  const progress = { startedAt: new Date().toISOString(), total: tests.length, summary: summarize([]).summary };
  return [
    { runId, project, environment, trigger, status, ...progress },
    { source, tests: listed.filter(({ key }) => keys.has(key)) },
  ];
}

type Body = ActiveRun & { process?: { machine: string; pid: number } };

/** Identifies the machine and PID namespace within which a process id is meaningful. */
function thisMachine(): string {
  return process.platform === 'linux' ? `${hostname()} ${readlinkSync('/proc/self/ns/pid')}` : hostname();
}

function isKnownDead(worker: Body['process']): boolean {
  if (worker?.machine !== thisMachine()) return false;
  try {
    return !process.kill(worker.pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

const leased = (run: ActiveRun, now: number) => ({
  lease_until: now + leaseMs,
  body: JSON.stringify({ ...run, process: { machine: thisMachine(), pid: process.pid } } satisfies Body),
});

export async function beginRun(
  queries: Queries,
  run: ActiveRun,
  { source, tests }: LeaseTerms,
  schedule?: string,
): Promise<void> {
  await queries
    .insertInto('verdict_active_runs')
    .values({
      ...{ id: runKey(run.runId), scope: scopeId(run), ...leased(run, await storeNow(queries)) },
      schedule,
      terms: JSON.stringify({ source, tests: tests.filter(canRun) }),
    })
    .execute();
}

/**
 * The keys of the tests that a scope's runs have yet to record, on a server, in a command or in the fleet. With `besides`,
 * only those of the watchdog's other schedules.
 */
export async function keysInRuns(queries: Queries, scope: string, besides?: string): Promise<Set<string>> {
  const rowsOf = (table: 'verdict_active_runs' | 'verdict_jobs') => {
    const rows = queries.selectFrom(table).where('scope', '=', scope);
    return besides === undefined ? rows : rows.where('schedule', '!=', besides);
  };
  const leases = await rowsOf('verdict_active_runs').select('terms').execute();
  const jobs = rowsOf('verdict_jobs').select('id');
  const parts = await queries.selectFrom('verdict_parts').select('body').where('id', 'in', jobs).execute();
  const tests = [
    ...leases.flatMap(({ terms }) => (terms ? (JSON.parse(terms) as LeaseTerms).tests : [])),
    ...parts.flatMap(({ body }) => (JSON.parse(body) as RunPart).blanks),
  ];
  return new Set(tests.map(({ key }) => key));
}

/** A run whose process has died, with a results document that records the crash. */
export interface LapsedRun {
  document: Results;
  source: LeaseTerms['source'];
}

export async function lapsedRuns(queries: Queries, now: number, scope?: Scope): Promise<LapsedRun[]> {
  const all = queries.selectFrom('verdict_active_runs').select(['id', 'lease_until', 'body']);
  const lapsed: LapsedRun[] = [];
  for (const { id, lease_until, body } of await (scope ? all.where('scope', '=', scopeId(scope)) : all).execute()) {
    const run: Body = JSON.parse(body);
    if (lease_until >= now && !isKnownDead(run.process)) continue;
    const row = await queries.selectFrom('verdict_active_runs').select('terms').where('id', '=', id).executeTakeFirst();
    if (!row) continue;
    const { source, tests }: LeaseTerms = row.terms ? JSON.parse(row.terms) : { source: 'server', tests: [] };
    // Date the crash at the last lease renewal, converted to this process's clock like any run that it records.
    const at = Date.now() - (now - (lease_until - leaseMs));
    const blank = { verdict: 'skipped', durationMs: 0, finishedAt: new Date(at).toISOString() } as const;
    const blanks = tests.map((test): TestResult => {
      const { key, requirement, name, kind, specHash } = test;
      return { key, requirement, name, kind, specHash, ...blank };
    });
    const reason = source === 'server' ? 'the server stopped while the run was going on' : "the run's process died";
    lapsed.push({ document: abandonedRun(run, reason, blanks, at), source });
  }
  return lapsed;
}

/** Records a run, or a server's part of one that it shares with a fleet, and ends its lease. */
async function endRun(queries: Queries, document: Results, options: RecordOptions): Promise<Recorded | undefined> {
  const id = runKey(document.runId);
  await queries.deleteFrom('verdict_active_runs').where('id', '=', id).execute();
  return (await recordPart(queries, id, document, options)) ? undefined : recordIn(queries, document, options);
}

/** Records lapsed runs as crashed, but for those that the caller knows to be alive. */
export async function recordLapsed(
  queries: Queries,
  isAlive: (runId: string) => boolean,
  scope?: Scope,
): Promise<void> {
  for (const { document, source } of await lapsedRuns(queries, await storeNow(queries), scope))
    if (!isAlive(document.runId)) await endRun(queries, document, { source });
}

export class ActiveRuns {
  constructor(readonly database: Database) {}

  begin(run: ActiveRun, terms: LeaseTerms): Promise<void> {
    return this.database.write((queries) => beginRun(queries, run, terms));
  }

  renew(runs: ActiveRun[]): Promise<void> {
    return this.database.write(async (queries) => {
      const now = await storeNow(queries);
      for (const run of runs)
        await queries
          .updateTable('verdict_active_runs')
          .set(leased(run, now))
          .where('id', '=', runKey(run.runId))
          .execute();
    });
  }

  /** Throws `RunConflict` if another process has recorded the run as crashed. `isAlive` is as for `reap`. */
  end(
    document: Results,
    options: RecordOptions,
    isAlive = (runId: string) => runId === document.runId,
  ): Promise<Recorded | undefined> {
    return this.database.write(async (queries) => {
      await recordLapsed(queries, isAlive, document);
      return endRun(queries, document, options);
    });
  }

  /** For a run that never started. */
  async cancel(runId: string): Promise<void> {
    await this.database.write((queries) =>
      queries.deleteFrom('verdict_active_runs').where('id', '=', runKey(runId)).execute(),
    );
  }

  /** The runs in progress, including those that are waiting for the fleet. */
  async list(runId?: string): Promise<ActiveRun[]> {
    const bodies = async <T>(table: 'verdict_active_runs' | 'verdict_open_runs'): Promise<T[]> => {
      const query = this.database.read.selectFrom(table).select('body');
      const rows = await (runId === undefined ? query : query.where('id', '=', runKey(runId))).execute();
      return rows.map((row) => JSON.parse(row.body));
    };
    const runs = new Map((await bodies<Body>('verdict_active_runs')).map(({ process: _, ...run }) => [run.runId, run]));
    for (const { run, partsLeft } of await bodies<OpenRun>('verdict_open_runs')) {
      const own = partsLeft.local > 0 && runs.get(run.runId);
      runs.set(run.runId, own ? { ...run, summary: sumOf(run.summary, own.summary) } : run);
    }
    return [...runs.values()].sort((a, b) => a.startedAt.localeCompare(b.startedAt));
  }

  async reap(isAlive: (runId: string) => boolean): Promise<void> {
    const { read } = this.database;
    const lapsed = await lapsedRuns(read, await storeNow(read));
    if (lapsed.some(({ document }) => !isAlive(document.runId)))
      await this.database.write((queries) => recordLapsed(queries, isAlive));
  }
}

/** pg-boss, on the store's own connections, so that a job and what the store knows of it change in one transaction. */
import { CompiledQuery, sql } from 'kysely';
import PgBoss from 'pg-boss';
import { sha256 } from '../../manifest-schema/hash.ts';
import { longestTimer } from '../process/cancellation.ts';
import type { Database, Queries } from '../store/tables.ts';

/** The database's clock, in milliseconds since 1970: the fleet's machines need not agree on the time. */
export const databaseTime = sql<number>`(1000 * extract(epoch from clock_timestamp()))::float8`;

/** The queue of a question whose row holds its outcome in `about`, until its server reads it or the sweep removes it. */
export const answered = 'answered';

/** The option that puts a call of pg-boss on a connection. */
export const on = (queries: Queries): { db: PgBoss.Db } => ({
  db: { executeSql: (text, values) => queries.executeQuery(CompiledQuery.raw(text, values)) },
});

/** Moves this store's jobs, with their state and attempts, out of `pgboss`, where release 0.1.0 queued them. */
async function carryOverJobs(queries: Queries, boss: PgBoss, bossSchema: string): Promise<void> {
  const jobs = sql.id(bossSchema, 'job');
  const { rows } = await sql<{ queue: string }>`select distinct queue from verdict_jobs
    where id not in (select id::text from ${jobs})
    and exists (select from pg_tables where schemaname = 'pgboss' and tablename = 'job')`.execute(queries);
  // That schema may be an application's, which this role may not even read.
  if (rows.length === 0) return;
  for (const { queue } of rows) await boss.createQueue(queue);
  // Through JSON, as each schema has its own type for a job's state.
  await sql`with moved as (
      delete from pgboss.job where (name, id::text) in (select queue, id from verdict_jobs) returning *)
    insert into ${jobs} select job.* from moved, jsonb_populate_record(null::${jobs}, to_jsonb(moved)) job`.execute(
    queries,
  );
}

interface NewJob {
  id: string;
  text: string;
  /** What the Status page shows of it. */
  about: object;
  retryLimit: number;
}

interface Terms {
  queue: string;
  scope: string;
  /** The watchdog's. Nobody waits for such jobs, so the others go first. */
  schedule?: string;
  deadlineMs: number;
  leaseMs: number;
  /** How long they may wait while no worker is connected. */
  patienceMs: number;
}

export class Queues {
  readonly #made = new Set<string>();

  private constructor(
    readonly database: Database,
    readonly boss: PgBoss,
    /** The store's schema. */
    readonly schema: string,
  ) {}

  static open(database: Database): Promise<Queues> {
    // Under the store's lock, as pg-boss's installations race.
    return database.write(async (queries) => {
      const { schema } = await queries
        .selectNoFrom(sql<string>`current_schema()`.as('schema'))
        .executeTakeFirstOrThrow();
      // pg-boss takes only short names that need no quotes.
      const bossSchema = `verdict_queue_${/^[a-z0-9_]{1,31}$/.test(schema) ? schema : sha256(schema).slice(0, 32)}`;
      // Leases end jobs, and ended jobs are deleted, so there is nothing to supervise.
      const boss = await new PgBoss({
        ...on(database.read),
        schema: bossSchema,
        supervise: false,
        schedule: false,
      }).start();
      await carryOverJobs(queries, boss, bossSchema);
      return new Queues(database, boss, schema);
    });
  }

  /** The queue of an environment, whose name may hold any text. */
  nameOf(environment: string): string {
    return `verdict-${sha256(JSON.stringify([this.schema, environment])).slice(0, 32)}`;
  }

  async make(name: string): Promise<void> {
    if (!this.#made.has(name)) await this.database.write(() => this.boss.createQueue(name));
    this.#made.add(name);
  }

  /** Call it in a transaction, on a queue that has been made. */
  async book(queries: Queries, jobs: NewJob[], terms: Terms): Promise<void> {
    const { queue, scope, schedule, deadlineMs, leaseMs, patienceMs } = terms;
    const queued = jobs.map(({ id, text, retryLimit }) => ({
      ...{ id, name: queue, data: { text }, retryLimit, priority: schedule === undefined ? 1 : 0 },
      // Long enough that pg-boss never expires a job before its lease does.
      expireInSeconds: Math.ceil(Math.min(deadlineMs, longestTimer) / 1000) + 3600,
    }));
    await this.boss.insert(queued, on(queries));
    const { now } = await queries.selectNoFrom(databaseTime.as('now')).executeTakeFirstOrThrow();
    const times = { booked_at: now, deadline: now + deadlineMs, lease_ms: leaseMs, patience_ms: patienceMs };
    for (const { id, about } of jobs)
      await queries
        .insertInto('verdict_jobs')
        .values({ id, queue, scope, schedule, about: JSON.stringify(about), ...times })
        .execute();
  }

  /** Call it in a transaction. */
  async remove(queries: Queries, { id, queue }: { id: string; queue: string }): Promise<void> {
    await this.boss.deleteJob(queue, id, on(queries));
    await queries.deleteFrom('verdict_jobs').where('id', '=', id).execute();
  }
}

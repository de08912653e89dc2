/** pg-boss, on the store's own connections, so that a job and what the store knows of it change in one transaction. */
import { CompiledQuery, sql } from 'kysely';
import PgBoss from 'pg-boss';
import { sha256 } from '../../manifest-schema/hash.ts';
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
}

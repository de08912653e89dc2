/** pg-boss, on the store's own connections, so that a job and what the store knows of it change in one transaction. */
import { CompiledQuery, sql } from 'kysely';
import PgBoss from 'pg-boss';
import { sha256 } from '../../manifest-schema/hash.ts';
import type { Database, Queries } from '../store/tables.ts';

/** The database's clock, in milliseconds since 1970: the fleet's machines need not agree on the time. */
export const databaseTime = sql<number>`(1000 * extract(epoch from clock_timestamp()))::float8`;

/** The option that puts a call of pg-boss on a connection. */
export const on = (queries: Queries): { db: PgBoss.Db } => ({
  db: { executeSql: (text, values) => queries.executeQuery(CompiledQuery.raw(text, values)) },
});

export class Queues {
  readonly #made = new Set<string>();

  private constructor(
    readonly database: Database,
    readonly boss: PgBoss,
    /** Stores in several schemas of one database share pg-boss's. */
    readonly schema: string,
  ) {}

  static open(database: Database): Promise<Queues> {
    // Under the store's lock, as pg-boss's installations race.
    return database.write(async (queries) => {
      const { schema, installed } = await queries
        .selectNoFrom([sql<string>`current_schema()`.as('schema'), sql`to_regclass('pgboss.version')`.as('installed')])
        .executeTakeFirstOrThrow();
      // An installation may be an application's own, so it is neither migrated nor maintained. Ended jobs are deleted.
      const boss = new PgBoss({ ...on(database.read), migrate: !installed, supervise: false, schedule: false });
      return new Queues(database, await boss.start(), schema);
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

import { Kysely, PostgresDialect, sql } from 'kysely';
import pg from 'pg';
import type { Variables } from '../../environments/environment.ts';
import { Client, connect } from '../../kinds/sql/postgres/connect.ts';
import { connectionSettings, type Settings } from '../../kinds/sql/postgres/settings.ts';
import type { Database, Tables } from './tables.ts';

/** The advisory lock that serializes writers. */
const writeLock = 0x76657264;

/** Finds the connection settings that work, trying those that the URL's `sslmode` allows. */
async function postgresSettings(url: string, variables: Variables): Promise<Settings> {
  const settings = connectionSettings({ url }, { directory: '.', variables }).map((setting) => ({
    ...setting,
    connectionTimeoutMillis: setting.connectionTimeoutMillis || 10_000,
    query_timeout: 120_000,
  }));
  await (await connect(settings)).end();
  return settings[0] as Settings;
}

export async function openPostgres(url: string, variables: Variables): Promise<Database> {
  const settings = await postgresSettings(url, variables);
  // The pool's own timeout is also for the wait for a free connection.
  const connectionTimeoutMillis = Math.max(settings.connectionTimeoutMillis ?? 0, 10_000);
  const pool = new pg.Pool({ Client: Client.bind(null, settings), max: 6, connectionTimeoutMillis });
  // A lost connection fails the query in flight, which is where it is reported; the pool then makes another.
  pool.on('error', () => {});
  const read = new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });
  // Queue writers here, not on the lock, so that they do not tie up connections that readers need.
  let turn: Promise<unknown> = Promise.resolve();
  return {
    engine: 'postgres',
    read,
    write(work) {
      const written = turn.then(() =>
        read
          .transaction()
          .setIsolationLevel('read committed')
          .execute(async (queries) => {
            // A writer that hangs must not hold up the others for ever.
            await sql`set local lock_timeout = '30s'; set local idle_in_transaction_session_timeout = '60s';
              select pg_advisory_xact_lock(${sql.lit(writeLock)})`.execute(queries);
            return work(queries);
          }),
      );
      turn = written.catch(() => {});
      return written;
    },
    close: () => read.destroy(),
  };
}

import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  CompiledQuery,
  type DatabaseConnection,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  sql,
} from 'kysely';
import Libsql from 'libsql';
import { makeFolder } from '../files/folders.ts';
import type { Database, Tables } from './tables.ts';

const lockWaitMs = 30_000;
const statementsKept = 200;

class Connection implements DatabaseConnection {
  /** A statement's native memory is freed only when it is collected, so each is prepared once. */
  readonly #statements = new Map<string, Libsql.Statement>();

  constructor(readonly file: Libsql.Database) {}

  /** Retries on a lock asynchronously, because SQLite's busy timeout would block the event loop. */
  async executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    for (const end = performance.now() + lockWaitMs; ; await sleep(2 + 20 * Math.random())) {
      try {
        return { rows: this.#rows(query) as Row[] };
      } catch (error) {
        this.#statements.delete(query.sql);
        if (!/database is locked/.test(String(error)) || performance.now() > end) throw error;
      }
    }
  }

  #rows({ sql: text, parameters }: CompiledQuery): unknown[] {
    if (/^(begin|commit|rollback|pragma)/.test(text)) {
      // Some failures, such as a full disk, have rolled back already.
      if (text !== 'rollback' || this.file.inTransaction) this.file.exec(text);
      return [];
    }
    if (this.#statements.size > statementsKept) this.#statements.clear();
    const statement = this.#statements.get(text) ?? this.file.prepare(text);
    this.#statements.set(text, statement);
    if (statement.reader) return statement.all(parameters);
    statement.run(parameters);
    return [];
  }

  streamQuery(): never {
    throw new Error('the store does not stream');
  }
}

/** With no path, an empty database in memory. */
export function openSqlite(path: string | undefined): Database {
  if (path) makeFolder(dirname(path));
  // Pass an absolute path, since libsql treats some names as URLs.
  const connection = new Connection(new Libsql(path ? resolve(path) : ':memory:'));
  let turn = Promise.resolve();
  let release = () => {};
  const run = async (text: string) => void (await connection.executeQuery(CompiledQuery.raw(text)));
  const read = new Kysely<Tables>({
    dialect: {
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (queries) => new SqliteIntrospector(queries),
      createDriver: () => ({
        init: async () => {},
        // There is one connection, so callers queue for it.
        async acquireConnection() {
          const earlier = turn;
          let done = () => {};
          turn = new Promise((resolve) => {
            done = resolve;
          });
          await earlier;
          release = done;
          return connection;
        },
        releaseConnection: async () => release(),
        beginTransaction: () => run('begin immediate'),
        commitTransaction: () => run('commit'),
        rollbackTransaction: () => run('rollback'),
        destroy: async () => void connection.file.close(),
      }),
    },
  });
  return {
    engine: 'sqlite',
    read,
    write: (work) => read.transaction().execute(work),
    prepare: () => sql`pragma journal_mode = wal`.execute(read),
    async close() {
      // Flush the WAL, so that a copy of the database file alone is complete.
      await sql`pragma wal_checkpoint(passive)`.execute(read).catch(() => {});
      await read.destroy();
    },
  };
}

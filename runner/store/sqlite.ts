import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  CompiledQuery,
  type DatabaseConnection,
  Kysely,
  type QueryResult,
  SqliteDialect,
  SqliteDriver,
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
        // A statement that met a lock stays open, and holds back every later commit, until it is run again.
        if (/database is locked/.test(String(error)) && performance.now() < end) continue;
        this.#statements.delete(query.sql);
        throw error;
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

/** Kysely's driver makes callers queue for the one connection. */
class Driver extends SqliteDriver {
  constructor(readonly connection: Connection) {
    super({ database: connection.file });
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    await super.acquireConnection();
    return this.connection;
  }

  override async beginTransaction(): Promise<void> {
    await this.connection.executeQuery(CompiledQuery.raw('begin immediate'));
  }
}

/** With no path, an empty database in memory. */
export function openSqlite(path: string | undefined): Database {
  if (path) makeFolder(dirname(path));
  // Pass an absolute path, since libsql treats some names as URLs.
  const file = new Libsql(path ? resolve(path) : ':memory:');
  const dialect = new SqliteDialect({ database: file });
  dialect.createDriver = () => new Driver(new Connection(file));
  const read = new Kysely<Tables>({ dialect });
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

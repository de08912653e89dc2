import type { QueryError } from 'mysql2';
import type { Environment } from '../../../environments/environment.ts';
import { type Cancellation, TimedOut } from '../../../runner/process/cancellation.ts';
import type { QueryResult } from '../drivers.ts';
import { guardError } from '../guard-error.ts';
import { rowsOf } from '../rows.ts';
import { connectionSettings, type Settings } from './connect.ts';
import type { MysqlTarget } from './driver.ts';
import { connectError, statementError } from './errors.ts';
import { guardAgainst, passesInSomeMode } from './guard.ts';
import { type Answer, Session } from './session.ts';
import { parameterOf, readerFor } from './values.ts';

/** A connection pool for one target that runs only read-only queries. */
export class ReadOnlyPool {
  readonly #settings: Settings;
  readonly #idle: Session[] = [];
  readonly #kills: Promise<void>[] = [];

  constructor(target: MysqlTarget, { directory }: Environment) {
    this.#settings = connectionSettings(target, directory);
  }

  /** Runs one statement in a read-only transaction that is rolled back. */
  async read(query: string, params: unknown[], timeoutMs: number, cancellation: Cancellation): Promise<QueryResult> {
    const objection = guardAgainst(query);
    if (objection && !passesInSomeMode(query)) throw guardError(objection);
    const session = await this.#begin(timeoutMs, cancellation);
    const started = performance.now();
    const run = async () => {
      // The sql_mode costs a round trip, so it is asked for only where it decides.
      const upheld = objection && guardAgainst(query, await session.sqlMode());
      if (upheld) throw guardError(upheld);
      return session.run(query, params.map(parameterOf));
    };
    const outcome = await step<Answer | Error>(session, run(), cancellation).catch((error: Error) => error);
    const durationMs = Math.round(performance.now() - started);
    await this.#release(session, cancellation);
    if (cancellation.reason) throw cancellation.reason;
    // MySQL answers an interrupted SLEEP with a row, and no error.
    if (durationMs > timeoutMs) throw new TimedOut(`the query timed out after ${timeoutMs} ms`);
    if (outcome instanceof Error) throw statementError(outcome as QueryError, true, durationMs);
    const columns = outcome.fields.map((field) => field.name);
    return { rows: rowsOf(outcome.rows, columns, outcome.fields.map(readerFor)), columns, durationMs, falseValue: 0 };
  }

  async close(): Promise<void> {
    for (const session of this.#idle.splice(0)) session.close();
    await Promise.all(this.#kills);
  }

  /** A session in a new transaction. */
  async #begin(timeoutMs: number, cancellation: Cancellation): Promise<Session> {
    if (cancellation.reason) throw cancellation.reason;
    const pooled = this.#idle.pop();
    const session = pooled ?? (await this.#connect(cancellation));
    try {
      await step(session, session.begin(timeoutMs), cancellation);
      return session;
    } catch (error) {
      session.close();
      // A pooled connection may have been lost while idle.
      if (pooled) return this.#begin(timeoutMs, cancellation);
      throw cancellation.reason ?? statementError(error as QueryError, false, 0);
    }
  }

  /** Keeps a session for the next test only once it has been reset. */
  async #release(session: Session, cancellation: Cancellation): Promise<void> {
    if (cancellation.reason || session.broken.reason) return void this.#kills.push(session.kill());
    await step(session, session.reset(), cancellation).then(
      () => this.#idle.push(session),
      () => session.close(),
    );
  }

  #connect(cancellation: Cancellation): Promise<Session> {
    const { host, port } = this.#settings;
    return Session.open(this.#settings, cancellation).catch((error) => {
      throw cancellation.reason ?? connectError(error, `the database at ${host}:${port}`);
    });
  }
}

const step = <T>(session: Session, work: Promise<T>, cancellation: Cancellation) =>
  cancellation.race(session.broken.race(work));

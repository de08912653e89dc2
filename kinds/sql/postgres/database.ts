import type pg from 'pg';
import type { Environment, Target } from '../../../environments/environment.ts';
import { messageOf, TargetError } from '../../../runner/errors/target-error.ts';
import { networkError } from '../../../runner/network/errors.ts';
import type { Cancellation } from '../../../runner/process/cancellation.ts';
import { limits } from '../../../runner/values/limits.ts';
import { guardError } from '../guard-error.ts';
import { rowsOf, tooManyRows } from '../rows.ts';
import { type Batch, query, syntaxCheck } from './batch.ts';
import { Catalogue } from './catalogue.ts';
import { Connection } from './connection.ts';
import { guardAgainst } from './guard.ts';
import { connectionSettings, type Settings } from './settings.ts';
import { parameterText } from './values.ts';

/** A connection pool for one target that runs only read-only queries. */
export class ReadOnlyPool {
  readonly #settings: Settings[];
  readonly #idle: Connection[] = [];
  readonly #all: Connection[] = [];
  readonly #catalogue = new Catalogue();

  constructor(target: Target, environment: Environment) {
    this.#settings = connectionSettings(target, environment);
  }

  /** Runs one statement in a read-only transaction that is rolled back. */
  async read(text: string, params: unknown[], timeoutMs: number, cancellation: Cancellation) {
    if (text.includes('\0')) throw new Error('the query holds a NUL character');
    const objection = guardAgainst(text);
    if (objection) {
      // Parse a rejected statement without running it, so that a typo such as SELEC gets the server's syntax error.
      await this.#transact(syntaxCheck(text), timeoutMs, cancellation).catch((error) => {
        if (!(error instanceof TargetError) || error.type !== 'refusal' || error.code === '42601') throw error;
      });
      throw guardError(objection);
    }
    const values = params.map((value, index) => parameterText(value, index, text));
    const { batch, durationMs } = await this.#transact(query(text, values), timeoutMs, cancellation);
    if (batch.rows.length > limits.sqlRows) throw tooManyRows();
    const ask = async (question: string) => (await this.#transact(query(question), timeoutMs, cancellation)).batch;
    const columns = batch.fields.map((field) => field.name);
    return { rows: rowsOf(batch.rows, columns, await this.#catalogue.readersFor(batch, ask)), columns, durationMs };
  }

  async close(): Promise<void> {
    for (const connection of this.#idle.splice(0)) connection.close();
    await Promise.all(this.#all.map((connection) => connection.stopping));
  }

  async #transact(
    statement: Buffer[],
    timeoutMs: number,
    cancellation: Cancellation,
  ): Promise<{ batch: Batch; durationMs: number }> {
    if (cancellation.reason) throw cancellation.reason;
    const pooled = this.#idle.pop();
    const connection = pooled ?? (await this.#connect(cancellation));
    const { batch, durationMs, failure, isLost, byStatement } = await connection.transact(
      statement,
      timeoutMs,
      cancellation,
    );
    if (connection.isUsable) this.#idle.push(connection);
    if (connection.stopping) throw cancellation.reason ?? failure;
    if (!failure) return { batch, durationMs };
    // Retry if the pooled connection had been lost while idle.
    if (isLost && pooled && batch.completed === 0 && durationMs < 1000)
      return this.#transact(statement, timeoutMs, cancellation);
    throw explain(failure, isLost, byStatement, durationMs);
  }

  async #connect(cancellation: Cancellation): Promise<Connection> {
    try {
      const connection = await Connection.open(this.#settings, cancellation);
      this.#all.push(connection);
      return connection;
    } catch (error) {
      const where = `the database at ${this.#settings[0]?.host}:${this.#settings[0]?.port}`;
      const { code = '' } = error as { code?: string };
      if (/^28/.test(code) || /password/.test(messageOf(error)))
        throw new TargetError('login', `${where} refused the login: ${messageOf(error)}`, code);
      throw new TargetError('outage', networkError(error, where).message, code);
    }
  }
}

/** Only the database's answer to the statement itself is a refusal. An outage, a timeout or the guard is not. */
function explain(error: Error, isLost: boolean, byStatement: boolean, durationMs: number): Error {
  const { code = '', message, routine } = error as pg.DatabaseError;
  if (isLost) return new TargetError('outage', `the connection to the database was lost: ${message}`, code);
  if (code === '25006' || code === '25001' || code === '2D000' || (code === '0A000' && /data-modifying/.test(message)))
    return guardError(message);
  if (code === '42601' && routine === 'exec_parse_message') return guardError('the query holds several statements');
  if (code === '08P01') return new Error(`the query and its params do not fit: ${message}`);
  if (!byStatement || /^(53|57|58|XX|55P03|40)/.test(code))
    return new TargetError('outage', `${message} (${code})`, code);
  return new TargetError('refusal', message, code, durationMs);
}

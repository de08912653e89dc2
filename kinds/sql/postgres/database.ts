import type { Environment, Target } from '../../../environments/environment.ts';
import { messageOf, TargetError } from '../../../runner/errors/target-error.ts';
import { networkError } from '../../../runner/network/errors.ts';
import type { Cancellation } from '../../../runner/process/cancellation.ts';
import type { QueryResult, Transaction } from '../drivers.ts';
import { guardError } from '../guard-error.ts';
import { type Batch, query, syntaxCheck } from './batch.ts';
import { Catalogue } from './catalogue.ts';
import { type Answer, Connection } from './connection.ts';
import { guardAgainst } from './guard.ts';
import { connectionSettings, type Settings } from './settings.ts';
import { explain, messagesFor, resultOf } from './statement.ts';
import { prepare } from './transaction.ts';

const wasLostWhileIdle = ({ isLost, batch, durationMs }: Answer) =>
  isLost && batch.completed === 0 && durationMs < 1000;

/** A connection pool for one target. No transaction on it is ever committed. */
export class Pool {
  readonly #settings: Settings[];
  readonly #idle: Connection[] = [];
  readonly #all = new Set<Connection>();
  readonly #catalogue = new Catalogue();

  constructor(target: Target, environment: Environment) {
    this.#settings = connectionSettings(target, environment);
  }

  /** Runs one statement in a read-only transaction that is rolled back. */
  async read(text: string, params: unknown[], timeoutMs: number, cancellation: Cancellation) {
    const statement = messagesFor({ query: text, params });
    const objection = guardAgainst(text);
    if (objection) {
      // Parse a rejected statement without running it, so that a typo such as SELEC gets the server's syntax error.
      await this.#transact(syntaxCheck(text), timeoutMs, cancellation).catch((error) => {
        if (!(error instanceof TargetError) || error.type !== 'refusal' || error.code === '42601') throw error;
      });
      throw guardError(objection);
    }
    const answer = await this.#transact(statement, timeoutMs, cancellation);
    const ask = async (question: string) => (await this.#transact(query(question), timeoutMs, cancellation)).batch;
    return resultOf(answer, this.#catalogue, ask);
  }

  async write(transaction: Transaction, timeoutMs: number, cancellation: Cancellation): Promise<QueryResult> {
    const work = prepare(transaction, this.#catalogue);
    if (cancellation.reason) throw cancellation.reason;
    const pooled = this.#idle.pop();
    const connection = pooled ?? (await this.#connect(cancellation));
    const result = await connection
      .hold(transaction.mayWrite, timeoutMs, cancellation, async (opened, send) => {
        if (!opened.failure) return work(send);
        if (pooled && wasLostWhileIdle(opened)) return undefined;
        throw explain(opened.failure, opened.isLost, false, opened.durationMs);
      })
      .finally(() => this.#release(connection));
    return result ?? this.write(transaction, timeoutMs, cancellation);
  }

  async close(): Promise<void> {
    for (const connection of this.#idle.splice(0)) connection.close();
    await Promise.all([...this.#all].map((connection) => connection.stopping));
  }

  async #transact(
    statement: Buffer[],
    timeoutMs: number,
    cancellation: Cancellation,
  ): Promise<{ batch: Batch; durationMs: number }> {
    if (cancellation.reason) throw cancellation.reason;
    const pooled = this.#idle.pop();
    const connection = pooled ?? (await this.#connect(cancellation));
    const answer = await connection.transact(statement, timeoutMs, cancellation);
    const { batch, durationMs, failure, isLost, byStatement } = answer;
    this.#release(connection);
    if (connection.stopping) throw cancellation.reason ?? failure;
    if (!failure) return { batch, durationMs };
    if (pooled && wasLostWhileIdle(answer)) return this.#transact(statement, timeoutMs, cancellation);
    throw explain(failure, isLost, byStatement, durationMs);
  }

  #release(connection: Connection): void {
    if (connection.isUsable) this.#idle.push(connection);
    else if (!connection.stopping) this.#all.delete(connection);
  }

  async #connect(cancellation: Cancellation): Promise<Connection> {
    try {
      const connection = await Connection.open(this.#settings, cancellation);
      this.#all.add(connection);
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

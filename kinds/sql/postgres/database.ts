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
import { Sessions } from './sessions.ts';
import { connectionSettings, type Settings } from './settings.ts';
import { explain, messagesFor, resultOf } from './statement.ts';
import { prepare } from './transaction.ts';

const wasLostWhileIdle = ({ isLost, batch, durationMs }: Answer) =>
  isLost && batch.completed === 0 && durationMs < 1000;

/** A connection pool for one target. No transaction on it is ever committed. */
export class Pool {
  readonly #settings: Settings[];
  readonly #sessions = new Sessions((cancellation) => this.#connect(cancellation));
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
    const connection = await this.#sessions.take(cancellation);
    const { isNew } = connection;
    const result = await connection
      .hold(transaction.mayWrite, timeoutMs, cancellation, async (opened, send) => {
        if (!opened.failure) return work(send);
        if (!isNew && wasLostWhileIdle(opened)) return undefined;
        throw explain(opened.failure, opened.isLost, false, opened.durationMs);
      })
      .finally(() => this.#sessions.giveBack(connection));
    return result ?? this.write(transaction, timeoutMs, cancellation);
  }

  close = () => this.#sessions.close();

  async #transact(
    statement: Buffer[],
    timeoutMs: number,
    cancellation: Cancellation,
  ): Promise<{ batch: Batch; durationMs: number }> {
    const connection = await this.#sessions.take(cancellation);
    const { isNew } = connection;
    const answer = await connection.transact(statement, timeoutMs, cancellation);
    const { batch, durationMs, failure, isLost, byStatement } = answer;
    this.#sessions.giveBack(connection);
    if (connection.stopping) throw cancellation.reason ?? failure;
    if (!failure) return { batch, durationMs };
    if (!isNew && wasLostWhileIdle(answer)) return this.#transact(statement, timeoutMs, cancellation);
    throw explain(failure, isLost, byStatement, durationMs);
  }

  async #connect(cancellation: Cancellation): Promise<Connection> {
    try {
      return await Connection.open(this.#settings, cancellation);
    } catch (error) {
      const where = `the database at ${this.#settings[0]?.host}:${this.#settings[0]?.port}`;
      const { code = '' } = error as { code?: string };
      if (/^28/.test(code) || /password/.test(messageOf(error)))
        throw new TargetError('login', `${where} refused the login: ${messageOf(error)}`, code);
      throw new TargetError('outage', networkError(error, where).message, code);
    }
  }
}

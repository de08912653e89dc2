import type { FieldPacket, PrepareStatementInfo, QueryError } from 'mysql2';
import { Cancellation, longestTimer } from '../../../runner/process/cancellation.ts';
import { limits } from '../../../runner/values/limits.ts';
import { tooManyBytes, tooManyRows } from '../rows.ts';
import { connect, type Link, type Settings } from './connect.ts';

/** How long the server gets to stop a query, before the connection is dropped. */
const graceMs = 1000;

export interface Answer {
  fields: FieldPacket[];
  rows: unknown[][];
}

/** One session with the server. A caller races each step with `broken`, as the driver may never answer after a loss. */
export class Session {
  /** Fires when the connection is lost, or a result is too large. */
  readonly broken = new Cancellation();
  readonly #link: Link;
  readonly #settings: Settings;
  #server = '';
  #received = 0;

  private constructor(link: Link, settings: Settings) {
    this.#link = link;
    this.#settings = settings;
    link.client.on('error', (error) => this.broken.cancel(error));
    link.socket.on('close', () => this.broken.cancel(Object.assign(new Error('it was closed'), { fatal: true })));
    (link.client as unknown as { stream: Link['socket'] }).stream.on('data', (chunk: Buffer) => {
      this.#received += chunk.length;
      if (this.#received > limits.responseBytes) this.#refuseMore(tooManyBytes());
    });
  }

  static async open(settings: Settings, cancellation: Cancellation): Promise<Session> {
    const session = new Session(await connect(settings, cancellation), settings);
    try {
      const identity = session.#ask('SELECT VERSION(), @@hostname, @@port, @@server_id');
      session.#server = String(await cancellation.race(session.broken.race(identity)));
      return session;
    } catch (error) {
      session.#link.socket.destroy();
      throw error;
    }
  }

  async begin(timeoutMs: number): Promise<void> {
    this.#received = 0;
    // The server's own timeout is a little later than ours, and stops the query even if this process is killed.
    const ms = Math.min(Math.ceil(timeoutMs) + 250, longestTimer);
    const timeout = this.#server.includes('MariaDB')
      ? `max_statement_time = ${ms / 1000}`
      : `max_execution_time = ${ms}`;
    // A server's own limits would shorten a result without an error.
    const sizes = `sql_select_limit = ${limits.sqlRows + 1}, group_concat_max_len = ${limits.responseBytes}`;
    await this.#ask(`SET NAMES utf8mb4, time_zone = '+00:00', ${timeout}, ${sizes}`);
    await this.#ask('START TRANSACTION READ ONLY');
  }

  async sqlMode(): Promise<string> {
    return String(await this.#ask('SELECT @@SESSION.sql_mode'));
  }

  async run(query: string, values: unknown[]): Promise<Answer> {
    const statement = await answerTo<PrepareStatementInfo>((done) => this.#link.client.prepare(query, done));
    const wanted = (statement as unknown as { parameters: unknown[] }).parameters.length;
    if (wanted !== values.length)
      throw new Error(`the query and its params do not fit: it has ${wanted} of ?, and params has ${values.length}`);
    const answer: Answer = { fields: [], rows: [] };
    return new Promise((resolve, reject) => {
      statement
        .execute(values)
        .on('fields', (fields?: FieldPacket[]) => {
          answer.fields = fields ?? [];
        })
        .on('result', (row: unknown) => {
          if (Array.isArray(row) && answer.rows.push(row) > limits.sqlRows) this.#refuseMore(tooManyRows());
        })
        .on('error', reject)
        .on('end', () => resolve(answer));
    });
  }

  /** Rolls back, and drops user variables, named locks, prepared statements and settings. */
  reset(): Promise<unknown> {
    return answerTo((done) => this.#link.client.reset(done));
  }

  close(): void {
    if (this.broken.reason) this.#link.socket.destroy();
    else this.#link.client.end(() => {});
    this.#link.socket.unref();
  }

  /** Ends the session from a second one, since closing the socket would not stop its query. */
  async kill(): Promise<void> {
    const killing = new Cancellation().within(graceMs, async (limit) => {
      const other = await Session.open(this.#settings, limit);
      // Behind a load balancer the same id may be someone else's session on another server.
      const kill = other.#server === this.#server && other.#ask(`KILL ${this.#link.client.threadId}`);
      await limit.race(Promise.resolve(kill)).finally(() => other.close());
    });
    // Where that fails, the server's own timeout stops the query.
    await killing.catch(() => {});
    this.#link.socket.destroy();
  }

  #refuseMore(reason: Error): void {
    this.broken.cancel(reason);
    this.#link.socket.destroy();
  }

  #ask(sql: string): Promise<unknown> {
    return answerTo((done) => this.#link.client.query(sql, done));
  }
}

const answerTo = <T>(send: (done: (error: QueryError | null, result?: T) => void) => void) =>
  new Promise<T>((resolve, reject) => send((error, result) => (error ? reject(error) : resolve(result as T))));

import { connect as connectSocket, type Socket } from 'node:net';
import pg from 'pg';
import { serialize } from 'pg-protocol';
import { type Cancellation, longestTimer } from '../../../runner/process/cancellation.ts';
import { limits } from '../../../runner/values/limits.ts';
import { memoized } from '../../../runner/values/memoized.ts';
import { tooManyBytes } from '../rows.ts';
import { Batch, commands } from './batch.ts';
import { type Client, connect } from './connect.ts';
import type { Settings } from './settings.ts';
import { inOwnSession, inSharedSession, type Undo } from './undo.ts';

/** How long the server gets to cancel a query and clean up, before the connection is dropped. */
const graceMs = 1000;

export interface Answer {
  batch: Batch;
  durationMs: number;
  failure?: Error;
  isLost: boolean;
}
export type Send = (messages: Buffer[]) => Promise<Answer>;

/** One session with the server. Its queries can be cancelled, and their results are limited in size. */
export class Connection {
  /** Whether it may serve another test. */
  isUsable = true;
  /** Until it has served a test. */
  isNew = true;
  /** Settles once an abandoned query has been stopped, and the connection closed. */
  stopping?: Promise<unknown>;
  readonly #client: Client;
  readonly #undo: Undo;
  #running?: Batch;
  #cancelling?: Promise<void>;
  #received = 0;

  private constructor(client: Client, undo: Undo) {
    this.#client = client;
    this.#undo = undo;
    const { stream } = client.connection;
    stream.on('data', (chunk: Buffer) => {
      const { rows = [], fields = [] } = this.#running ?? {};
      this.#received += chunk.length;
      // The protocol adds a few bytes to each row and value.
      if (this.#received - rows.length * (7 + 4 * fields.length) <= limits.responseBytes + 4096) return;
      this.#running?.handleError(tooManyBytes());
      this.#stop();
      stream.pause();
    });
  }

  static async open(settings: Settings[], cancellation: Cancellation): Promise<Connection> {
    const client = await connect(settings, cancellation);
    try {
      const { rows } = await cancellation.race(client.query('SELECT pg_catalog.pg_backend_pid() AS pid'));
      // Detect a connection pooler: the process id that it gives at login is not the real backend's.
      return new Connection(client, rows[0]?.pid === client.processID ? inOwnSession : inSharedSession);
    } catch (error) {
      client.connection.stream.destroy();
      throw error;
    }
  }

  /** Runs a statement in a read-only transaction, and undoes what it did. That is one round trip, unless it fails. */
  async transact(statement: Buffer[], timeoutMs: number, cancellation: Cancellation) {
    const opening = this.#opening(timeoutMs);
    const unsubscribe = cancellation.listen(() => this.#stop());
    const answer = await this.#send([opening.wire, ...statement, this.#undo.after]);
    const { batch, durationMs, failure, isLost } = answer;
    const cleanUp = batch.completed < opening.count ? commands('ROLLBACK') : this.#undo.after;
    if (failure || this.stopping) await this.#finish(isLost, failure && cleanUp);
    unsubscribe();
    return { batch, durationMs, failure, isLost, byStatement: batch.completed === opening.count };
  }

  /** Keeps a transaction open for as many round trips as `work` needs, and undoes it. `work` is told how it opened. */
  async hold<T>(
    mayWrite: boolean,
    timeoutMs: number,
    cancellation: Cancellation,
    work: (opened: Answer, send: Send) => Promise<T>,
  ): Promise<T> {
    const unsubscribe = cancellation.listen(() => this.#stop());
    let last: Answer | undefined;
    let cleanUp: Buffer = commands('ROLLBACK');
    const send: Send = async (messages) => {
      if (!this.stopping) last = await this.#send(messages);
      if (this.stopping || !last) throw cancellation.reason ?? last?.failure;
      return last;
    };
    try {
      // Not READ WRITE, which would override default_transaction_read_only.
      const opening = commands(mayWrite ? 'BEGIN' : 'BEGIN READ ONLY', ...this.#settings(timeoutMs));
      const opened = await send([opening]).finally(() => {
        if (last && !last.failure) cleanUp = (mayWrite && this.#undo.afterWrites) || this.#undo.after;
      });
      return await work(opened, send);
    } finally {
      await this.#finish(last?.isLost ?? false, cleanUp);
      unsubscribe();
      if (mayWrite && !this.#undo.afterWrites && this.isUsable) this.close();
    }
  }

  close(): void {
    this.isUsable = false;
    this.#client.connection.end();
    (this.#client.connection.stream as Socket).unref();
  }

  readonly #opening = memoized((timeoutMs: number) => {
    const texts = ['BEGIN READ ONLY', ...this.#settings(timeoutMs)];
    return { wire: commands(...texts), count: texts.length };
  });

  #settings(timeoutMs: number): string[] {
    return [
      // The server's own timeout is a little later than ours, and stops the query even if this process is killed.
      `SET LOCAL statement_timeout = ${Math.min(timeoutMs + 250, longestTimer)}`,
      ...(this.#client.reported.get('DateStyle')?.startsWith('ISO') ? [] : ['SET LOCAL DateStyle = ISO']),
      ...this.#undo.before,
    ];
  }

  async #send(messages: Buffer[]): Promise<Answer> {
    const batch = new Batch(messages);
    const started = performance.now();
    const failure = await this.#run(batch);
    const durationMs = Math.round(performance.now() - started);
    const isAnswer = failure instanceof pg.DatabaseError && !/^(08(?!P01)|57P)/.test(failure.code ?? '');
    return { batch, durationMs, failure, isLost: failure !== undefined && !isAnswer };
  }

  async #finish(isLost: boolean, cleanUp?: Buffer): Promise<void> {
    // Wait for a cancel request in flight, which could otherwise cancel the clean-up.
    if (this.#cancelling) await this.#cancelling;
    if (isLost || (cleanUp && (await this.#run(new Batch([cleanUp]))))) this.#destroy();
    else if (this.stopping) this.#client.connection.end();
  }

  /** Gives the error that ended the batch, if one did. */
  #run(batch: Batch): Promise<Error | undefined> {
    this.#running = batch;
    this.#received = 0;
    return this.#client.query(batch).done.then(
      () => undefined,
      (error) => error,
    );
  }

  #destroy(): void {
    this.isUsable = false;
    this.#client.connection.stream.destroy();
  }

  /**
   * Sends a cancel request, since closing the socket would not stop the query. The socket stays open meanwhile: a
   * pooler drops cancel requests for a departed client, and ends the session of one that leaves in a transaction.
   */
  #stop(): void {
    if (this.stopping) return;
    this.isUsable = false;
    const { host, port, processID, secretKey, connection } = this.#client;
    const stream = connection.stream as Socket;
    const socket = host.startsWith('/')
      ? connectSocket(`${host}/.s.PGSQL.${port}`)
      : connectSocket(port, stream.remoteAddress ?? host);
    socket
      .on('error', () => {})
      .resume()
      .write(serialize.cancel(processID, secretKey));
    const timer = setTimeout(() => {
      socket.destroy();
      stream.destroy();
    }, graceMs);
    this.#cancelling = closing(socket);
    this.stopping = Promise.all([this.#cancelling, closing(stream)]).then(() => clearTimeout(timer));
  }
}

const closing = (socket: Socket) =>
  new Promise<void>((resolve) => (socket.closed ? resolve() : socket.once('close', () => resolve())));

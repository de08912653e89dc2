import { connect as connectSocket } from 'node:net';
import pg from 'pg';
import type { Cancellation } from '../../environments/cancellation.ts';
import type { Environment, Target } from '../../environments/environment.ts';
import { Mishap, messageOf } from '../../environments/mishap.ts';
import { networkMishap } from '../../environments/network-errors.ts';
import { limits, mebibytes } from '../../manifest-schema/limits.ts';
import { type Fields, setField } from '../../manifest-schema/values/values.ts';
import { Batch, type Statement } from './batch.ts';
import { connect, connectionSettings } from './connect.ts';
import { guardAgainst, guardError } from './guard.ts';
import { isOwnType, parameterText, readerFor, splitArray } from './values.ts';

/** Advisory locks and some settings outlive a rollback. */
const cleanUp = [{ text: 'ROLLBACK' }, { text: 'DISCARD ALL' }];

/** The pooled connections to one target, through which only reads pass. */
export class Database {
  readonly #settings: pg.ClientConfig[];
  readonly #idle: pg.Client[] = [];
  readonly #cancelling: Promise<void>[] = [];

  constructor(target: Target, environment: Environment) {
    this.#settings = connectionSettings(target, environment);
  }

  /** Runs one statement in a read-only transaction that is rolled back. */
  async read(text: string, params: unknown[], timeoutMs: number, cancellation: Cancellation) {
    if (text.includes('\0')) throw new Error('the query holds a NUL character');
    const objection = guardAgainst(text);
    const values = params.map((value, index) => parameterText(value, index, text));
    // What is not a query is only parsed, so that a slip such as SELEC gets the server's own syntax error.
    const { batch, durationMs } = await this.#transact(
      { text, values, isQuery: !objection, parseOnly: !!objection },
      timeoutMs,
      cancellation,
    ).catch((error) => {
      throw objection && error instanceof Mishap && error.type === 'refusal' && error.code !== '42601'
        ? guardError(objection)
        : error;
    });
    if (objection) throw guardError(objection);
    if (batch.rows.length > limits.sqlRows) throw new Error(`the result is past the limit of ${limits.sqlRows} rows`);
    const hasOwnTypes = batch.fields.some(
      ({ dataTypeID }, column) => isOwnType(dataTypeID) && batch.rows.some((row) => row[column]?.startsWith('{')),
    );
    return {
      rows: rowsOf(batch, hasOwnTypes ? await this.#arrayTypes(batch, timeoutMs, cancellation) : []),
      durationMs,
    };
  }

  async close(): Promise<void> {
    for (const { connection } of this.#idle.splice(0)) {
      connection.end();
      (connection.stream as { unref?(): void }).unref?.();
    }
    await Promise.all(this.#cancelling);
  }

  async #arrayTypes({ fields }: Batch, timeoutMs: number, cancellation: Cancellation): Promise<number[]> {
    const text = `SELECT oid FROM pg_catalog.pg_type WHERE typcategory = 'A' AND oid IN (${fields.map((field) => field.dataTypeID).filter(isOwnType)})`;
    return (await this.#transact({ text, isQuery: true }, timeoutMs, cancellation)).batch.rows.map(Number);
  }

  async #transact(
    statement: Statement,
    timeoutMs: number,
    cancellation: Cancellation,
  ): Promise<{ batch: Batch; durationMs: number }> {
    const pooled = this.#idle.pop();
    const client = pooled ?? (await this.#connect(cancellation));
    // The server's own timeout is a little later than ours, and stops the query even if this process is killed.
    const opening = [
      { text: 'BEGIN READ ONLY' },
      { text: `SET LOCAL statement_timeout = ${Math.min(timeoutMs + 250, 2 ** 31 - 1)}` },
      { text: 'SET LOCAL DateStyle = ISO' },
    ];
    const batch = new Batch([...opening, statement, ...cleanUp]);
    const { stream } = client.connection;
    let abandoned: Error | undefined;
    const abandon = (reason: Error) => {
      abandoned ??= reason;
      this.#cancel(client);
    };
    let received = 0;
    const count = (chunk: Buffer) => {
      received += chunk.length;
      // The protocol adds a few bytes to each row and value.
      if (received - batch.rows.length * (7 + 4 * batch.fields.length) > limits.responseBytes + 4096) {
        abandon(new Error(`the result is past the limit of ${mebibytes(limits.responseBytes)}`));
      }
    };
    stream.on('data', count);
    const withdraw = cancellation.listen(abandon);
    const started = performance.now();
    const failure = await client.query(batch).done.catch((error: Error) => error);
    const durationMs = Math.round(performance.now() - started);
    stream.off('data', count);
    withdraw();
    if (abandoned) throw abandoned;
    if (!failure) {
      this.#idle.push(client);
      return { batch, durationMs };
    }

    const isLost = !(failure instanceof pg.DatabaseError) || /^(08|57P)/.test(failure.code ?? '');
    const isClean =
      !isLost &&
      (await cancellation.race(client.query(new Batch(cleanUp)).done).then(
        () => true,
        () => false,
      ));
    if (isClean) this.#idle.push(client);
    else stream.destroy();
    // A connection that was lost while it lay idle is no fault of this test's.
    if (isLost && pooled && batch.completed === 0 && durationMs < 1000)
      return this.#transact(statement, timeoutMs, cancellation);
    throw explain(failure, isLost, batch.completed === opening.length, durationMs);
  }

  async #connect(cancellation: Cancellation): Promise<pg.Client> {
    let withdraw = () => {};
    try {
      return await connect(this.#settings, (client) => {
        withdraw = cancellation.listen(() => client.connection.stream.destroy());
      });
    } catch (error) {
      const where = `the database at ${this.#settings[0]?.host}:${this.#settings[0]?.port}`;
      const { code = '' } = error as { code?: string };
      if (/^28/.test(code) || /password/.test(messageOf(error)))
        throw new Mishap('login', `${where} refused the login: ${messageOf(error)}`, code);
      throw new Mishap('outage', networkMishap(error, where).message, code);
    } finally {
      withdraw();
    }
  }

  /** Drops a connection and has the server stop its query, which closing the socket alone would not. */
  #cancel(client: pg.Client): void {
    if (client.connection.stream.destroyed) return;
    client.connection.stream.destroy();
    const { host, port, processID, secretKey } = client as pg.Client & { processID: number; secretKey: number };
    const request = Buffer.alloc(16);
    for (const [index, word] of [16, 80_877_102, processID, secretKey].entries()) request.writeInt32BE(word, index * 4);
    const socket = host.startsWith('/') ? connectSocket(`${host}/.s.PGSQL.${port}`) : connectSocket(port, host);
    socket
      .setTimeout(1000, () => socket.destroy())
      .on('error', () => {})
      .resume()
      .write(request);
    this.#cancelling.push(new Promise((resolve) => socket.on('close', () => resolve())));
  }
}

/** Only the database's answer to the statement itself is a refusal. An outage, a timeout or the guard is not. */
function explain(error: Error, isLost: boolean, byStatement: boolean, durationMs: number): Error {
  const { code = '', message, routine } = error as pg.DatabaseError;
  if (isLost) return new Mishap('outage', `the connection to the database was lost: ${message}`, code);
  if (code === '25006' || code === '25001' || code === '2D000') return guardError(message);
  if (code === '42601' && routine === 'exec_parse_message') return guardError('the query holds several statements');
  if (!byStatement || /^(53|57|58|XX|55P03|40)/.test(code)) return new Mishap('outage', `${message} (${code})`, code);
  return new Mishap('refusal', message, code, durationMs);
}

function rowsOf({ fields, rows }: Batch, ownArrays: number[]): Fields[] {
  const names = fields.map((field) => field.name);
  const repeated = names.find((name, column) => names.indexOf(name) !== column);
  if (repeated !== undefined) throw new Error(`two columns are named "${repeated}"; give each its own name with AS`);
  const readers = fields.map(({ dataTypeID }) => (ownArrays.includes(dataTypeID) ? splitArray : readerFor(dataTypeID)));
  return rows.map((texts) => {
    const row: Fields = {};
    readers.forEach((read, column) => {
      const text = texts[column] ?? null;
      setField(row, names[column] as string, text === null ? null : read(text));
    });
    return row;
  });
}

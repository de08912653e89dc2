import { connect as connectSocket } from 'node:net';
import type pg from 'pg';
import { serialize } from 'pg-protocol';
import type { Cancellation } from '../../environments/cancellation.ts';
import { limits, mebibytes } from '../../manifest-schema/limits.ts';
import type { Batch } from './batch.ts';
import { connect } from './connect.ts';

/** One session with the server, whose work can be stopped and is held to the limit on a result's size. */
export class Connection {
  /** Whether dates come as ISO text without being asked. */
  readonly hasIsoDates: boolean;
  /** Settles once the server has been told to stop an abandoned query. */
  cancelling?: Promise<void>;
  readonly #client: pg.Client;
  #running?: Batch;
  #received = 0;

  private constructor(client: pg.Client, dateStyle: string) {
    this.#client = client;
    this.hasIsoDates = dateStyle.startsWith('ISO');
    client.connection.stream.on('data', (chunk: Buffer) => {
      const { rows = [], fields = [] } = this.#running ?? {};
      this.#received += chunk.length;
      // The protocol adds a few bytes to each row and value.
      if (this.#received - rows.length * (7 + 4 * fields.length) > limits.responseBytes + 4096) {
        this.#abandon(new Error(`the result is past the limit of ${mebibytes(limits.responseBytes)}`));
      }
    });
  }

  static async open(settings: pg.ClientConfig[], cancellation: Cancellation): Promise<Connection> {
    let dateStyle = '';
    let withdraw = () => {};
    const client = await connect(settings, ({ connection }) => {
      withdraw = cancellation.listen(() => connection.stream.destroy());
      connection.on('parameterStatus', ({ parameterName, parameterValue }) => {
        if (parameterName === 'DateStyle') dateStyle = parameterValue;
      });
    }).finally(() => withdraw());
    return new Connection(client, dateStyle);
  }

  /** Gives the error that ended the batch, if one did. */
  async run(batch: Batch, cancellation: Cancellation): Promise<Error | undefined> {
    this.#running = batch;
    this.#received = 0;
    const withdraw = cancellation.listen((reason) => this.#abandon(reason));
    try {
      await this.#client.query(batch).done;
      return undefined;
    } catch (error) {
      return error as Error;
    } finally {
      withdraw();
    }
  }

  close(): void {
    this.#client.connection.end();
    (this.#client.connection.stream as { unref?(): void }).unref?.();
  }

  destroy(): void {
    this.#client.connection.stream.destroy();
  }

  /** Drops the connection and has the server stop its query, which closing the socket alone would not. */
  #abandon(reason: Error): void {
    if (this.cancelling) return;
    this.#running?.handleError(reason);
    this.destroy();
    const { host, port, processID, secretKey } = this.#client as pg.Client & { processID: number; secretKey: number };
    const socket = host.startsWith('/') ? connectSocket(`${host}/.s.PGSQL.${port}`) : connectSocket(port, host);
    socket
      .setTimeout(1000, () => socket.destroy())
      .on('error', () => {})
      .resume()
      .write(serialize.cancel(processID, secretKey));
    this.cancelling = new Promise((resolve) => socket.on('close', () => resolve()));
  }
}

import pg from 'pg';
import { dial } from '../../../runner/network/dial.ts';
import { Cancellation, longestTimer } from '../../../runner/process/cancellation.ts';
import { checkSession, guardLogin } from './demands.ts';
import type { Settings } from './settings.ts';

/** pg's client, extended to enforce `channel_binding`, `require_auth` and `target_session_attrs`. */
export class Client extends pg.Client {
  /** The session parameters that the server has reported, such as DateStyle. */
  readonly reported = new Map<string, string>();
  /** These identify the session in a cancel request. The driver sets both at login. */
  declare readonly processID: number;
  declare readonly secretKey: number;
  readonly #settings: Settings;

  constructor(settings: Settings) {
    super({ ...settings, connectionTimeoutMillis: 0 });
    this.#settings = settings;
    // A lost connection also fails the query in flight, which is where it is reported.
    this.on('error', () => {});
    this.connection.on('parameterStatus', (status) => this.reported.set(status.parameterName, status.parameterValue));
    guardLogin(this.connection, settings);
  }

  async open(cancellation = new Cancellation()): Promise<this> {
    const timeoutMs = this.#settings.connectionTimeoutMillis || longestTimer;
    try {
      await cancellation.within(timeoutMs, (limit) => limit.race(this.#logIn(limit)), 'connecting');
      return this;
    } catch (error) {
      this.connection.stream.destroy();
      throw error;
    }
  }

  /** The driver's pool calls this, with a callback. */
  override connect(callback?: (error: never, client: never) => void): Promise<pg.Client> {
    const opened = this.open();
    const done = callback as ((error?: Error) => void) | undefined;
    if (done) opened.then(() => done(), done);
    return opened;
  }

  async #logIn(limit: Cancellation): Promise<void> {
    if (!this.host.startsWith('/')) {
      const socket = await dial(this.host, this.port, limit);
      // The driver calls connect() on its socket, so give the already connected socket a stub.
      const connect = () => process.nextTick(() => socket.emit('connect'));
      Object.assign(this.connection, { stream: Object.assign(socket, { connect }) });
    }
    await super.connect();
    await checkSession(this, this.#settings);
  }
}

/** Connects by the first settings that work, and moves them to the front for the next time. */
export async function connect(settings: Settings[], cancellation?: Cancellation): Promise<Client> {
  let failure: unknown;
  for (const setting of [...settings]) {
    try {
      const client = await new Client(setting).open(cancellation);
      settings.sort((a, b) => Number(b === setting) - Number(a === setting));
      return client;
    } catch (error) {
      const { code = '', message } = error as Error & { code?: string };
      if (!/does not support SSL/.test(message) || !failure) failure = error;
      if (!/SSL|TLS|certificate/i.test(code + message) && code !== '28000') break;
    }
  }
  throw failure;
}

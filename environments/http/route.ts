import type { Dispatcher } from 'undici';
// undici's entry point is slow to load (see docs/performance.md), and installs a dispatcher for the whole process.
import Client from 'undici/lib/dispatcher/client.js';
import { networkError } from '../../runner/network/errors.ts';
import { Cancellation } from '../../runner/process/cancellation.ts';
import { isSafeMethod } from '../addresses.ts';
import type { Target } from '../environment.ts';
import { type Connector, type Handshake, type HttpVersion, type Opened, WrongVersion } from './connector.ts';
import type { Http2Connection } from './http2.ts';
import { type CarriedResponse, MOST_HEADER_BYTES, type RawRequest, Reply } from './reply.ts';

export interface RouteSettings {
  tls: Target['tls'];
  version?: HttpVersion;
}

/** An HTTP/1.1 connection. It carries one exchange at a time, so that ending one disturbs no other. */
interface Connection {
  dispatcher: Dispatcher;
  /** Whether the present socket has carried an exchange before. */
  reused: boolean;
  tls?: Handshake;
  ended: Cancellation;
}

// The engine's timeout is the only one.
export const clientOptions = { headersTimeout: 0, bodyTimeout: 0, maxHeaderSize: MOST_HEADER_BYTES };
const closed = new Error('the connection was closed');
const mostResends = 3;

export const clientOver = (origin: string, open: () => Promise<Opened>) =>
  new Client(origin, {
    ...clientOptions,
    connect: (_options, callback) =>
      void open()
        .then(({ socket }) => callback(null, socket))
        .catch((error) => callback(error, null)),
  });

/** The connections to one origin. */
export class Route {
  readonly #idle: Connection[] = [];
  readonly #http2 = new Set<Http2Connection>();
  /** What ends each connection. */
  readonly #open = new Set<Cancellation>();
  readonly #version?: HttpVersion;
  #isClosed = false;

  /** `dispatcher` is for a proxy that undici must speak to itself. */
  constructor(
    readonly origin: string,
    readonly where: string,
    private readonly connector: Connector,
    version?: HttpVersion,
    private readonly dispatcher?: (ended: Cancellation) => Dispatcher,
  ) {
    this.#version = version ?? (origin.startsWith('http:') ? '1.1' : undefined);
  }

  /**
   * A server may close a kept-alive socket just as a request sets out, and nobody can tell whether it arrived.
   * So a safe request is sent again on a new connection, and any other has a new one from the start.
   */
  exchange(
    request: RawRequest,
    cancellation: Cancellation,
    resends = 0,
    version = this.#version,
  ): Promise<CarriedResponse> {
    if (cancellation.reason || this.#isClosed) return Promise.reject(cancellation.reason ?? closed);
    const resend = (needsHttp1?: boolean) =>
      this.exchange(request, cancellation, resends + 1, version ?? (needsHttp1 ? '1.1' : undefined));
    const again = resends < mostResends ? resend : undefined;
    if (resends === 0 && isSafeMethod(request.method)) {
      const idle = this.#idle.pop();
      if (idle) return this.#overHttp1(idle, request, cancellation, again);
      for (const shared of this.#http2) if (shared.hasRoom) return shared.exchange(request, cancellation, again);
    }
    const ended = new Cancellation();
    this.#open.add(ended);
    ended.listen(() => this.#open.delete(ended));
    if (version === '1.1') return this.#overHttp1(this.#connect(ended), request, cancellation, again);
    return this.#negotiate(ended, cancellation).then((connection) =>
      'dispatcher' in connection
        ? this.#overHttp1(connection, request, cancellation, again)
        : connection.exchange(request, cancellation, again),
    );
  }

  close(): void {
    this.#isClosed = true;
    for (const ended of this.#open) ended.cancel(closed);
  }

  async #negotiate(ended: Cancellation, cancellation: Cancellation): Promise<Connection | Http2Connection> {
    const withdraw = cancellation.listen((reason) => ended.cancel(reason));
    try {
      const opened = await this.connector(ended, this.#version);
      if (opened.version === '1.1') return this.#connect(ended, opened);
      const { Http2Connection } = await import('./http2.ts');
      // A server may turn a client's certificate down after the handshake.
      if (opened.socket.destroyed) throw opened.socket.errored ?? closed;
      const connection = new Http2Connection(this.origin, this.where, opened, ended);
      await connection.ready;
      this.#http2.add(connection);
      ended.listen(() => this.#http2.delete(connection));
      return connection;
    } catch (error) {
      ended.cancel(closed);
      throw cancellation.reason ?? this.#explained(error);
    } finally {
      withdraw();
    }
  }

  /** undici opens the socket when it needs one, unless that is `opened` already, and again if it closes while idle. */
  #connect(ended: Cancellation, opened?: Opened): Connection {
    const open = async () => {
      connection.reused = false;
      const next = opened ?? (await this.connector(ended, '1.1'));
      opened = undefined;
      connection.tls = next.tls;
      return next;
    };
    const dispatcher = this.dispatcher?.(ended) ?? clientOver(this.origin, open);
    ended.listen(() => dispatcher.destroy(null, () => {}));
    const connection: Connection = { dispatcher, reused: false, tls: undefined, ended };
    return connection;
  }

  #overHttp1(
    connection: Connection,
    request: RawRequest,
    cancellation: Cancellation,
    again?: () => Promise<CarriedResponse>,
  ): Promise<CarriedResponse> {
    return new Promise((resolve, reject) => {
      if (cancellation.reason) return reject(cancellation.reason);
      let isSettled = false;
      const settle = (keep: boolean) => {
        if (isSettled) return false;
        isSettled = true;
        withdraw();
        if (keep) this.#idle.push(connection);
        else connection.ended.cancel(closed);
        return true;
      };
      const fail = (error: Error) => settle(false) && reject(error);
      const withdraw = cancellation.listen(fail);
      const reply = new Reply(request);
      const finish = (keep: boolean) => {
        if (reply.stopped instanceof Error) reject(reply.stopped);
        else resolve(reply.response('1.1', connection.tls));
        if (keep) settle(true);
        // A connection cannot be ended from within its parser's own callback.
        else queueMicrotask(() => settle(false));
      };
      let started = false;
      const { method, path, headers, body } = request;
      connection.dispatcher.dispatch(
        { origin: this.origin, method, path, headers, body, blocking: false },
        {
          onConnect() {},
          onResponseStarted() {
            started = true;
          },
          onHeaders(code, raw) {
            // An interim response, such as 100 Continue, comes before the real one.
            if (code >= 200) reply.begin(code, raw);
            return true;
          },
          onData(chunk) {
            if (reply.stopped) return true;
            reply.add(chunk);
            if (reply.stopped) finish(false);
            return true;
          },
          onComplete() {
            connection.reused = true;
            if (!reply.stopped) finish(isSafeMethod(method));
          },
          onError: (error) => {
            if (!settle(false)) return;
            if (again && connection.reused && !started && reply.status === 0) resolve(again());
            else reject(this.#explained(error, reply.progress));
          },
        },
      );
    });
  }

  #explained(error: unknown, progress?: string): Error {
    if (error instanceof WrongVersion) return error;
    const { code = '', message } = error as NodeJS.ErrnoException;
    return /INVALID_ARG|NOT_SUPPORTED|REQ_CONTENT/.test(code)
      ? new Error(`the request cannot be sent: ${message}`)
      : networkError(error, this.where, progress);
  }
}

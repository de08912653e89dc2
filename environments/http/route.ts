import type { Dispatcher } from 'undici';
// undici's entry point is slow to load (see docs/performance.md), and installs a dispatcher for the whole process.
import Client from 'undici/lib/dispatcher/client.js';
import { networkError } from '../../runner/network/errors.ts';
import { Cancellation } from '../../runner/process/cancellation.ts';
import { isSafeMethod } from '../addresses.ts';
import type { Target } from '../environment.ts';
import { type Connector, type Handshake, type HttpVersion, type Opened, WrongVersion } from './connector.ts';
import type { Http2Connection, Resend } from './http2.ts';
import { IdleLimit, type KeptConnection } from './idle-limit.ts';
import { type CarriedResponse, MOST_HEADER_BYTES, type RawRequest, Reply } from './reply.ts';

export interface RouteSettings {
  tls: Target['tls'];
  version?: HttpVersion;
}

/** An HTTP/1.1 connection. It carries one exchange at a time, so that ending one disturbs no other. */
interface Connection extends KeptConnection {
  dispatcher: Dispatcher;
  /** Whether the present socket has carried an exchange before. */
  reused: boolean;
  isIdle: boolean;
  tls?: Handshake;
}

// The engine's timeout is the only one.
export const clientOptions = { headersTimeout: 0, bodyTimeout: 0, maxHeaderSize: MOST_HEADER_BYTES };
const closed = new Error('the connection was closed');
const mostResends = 3;
/** A pause uses up some of a request's time, so one that has less than this opens a connection instead. */
const leastTimeoutToPauseMs = 10_000;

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
  readonly #limit = new IdleLimit();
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

  /** What a request should wait for before it sets out, if anything. */
  pauseBefore(method: string, timeoutMs = Infinity): Promise<void> | undefined {
    return isSafeMethod(method) || timeoutMs < leastTimeoutToPauseMs ? undefined : this.#limit.awaited;
  }

  /** A safe request is sent again if the server had closed its connection. Any other is sent once. */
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
    const kept = resends === 0 && this.#take(isSafeMethod(request.method));
    if (kept) return this.#over(kept, request, cancellation, again);
    const ended = new Cancellation();
    this.#open.add(ended);
    ended.listen(() => this.#open.delete(ended));
    if (version === '1.1') return this.#overHttp1(this.#connect(ended), request, cancellation, again);
    return this.#negotiate(ended, cancellation).then((made) => this.#over(made, request, cancellation, again));
  }

  #take(isSafe: boolean): Connection | Http2Connection | undefined {
    const idle = this.#idle.pop();
    if (idle) {
      if (isSafe || this.#limit.allows(idle)) return idle;
      this.#limit.retire(idle);
    }
    for (const shared of this.#http2) {
      if (shared.hasRoom && (isSafe || this.#limit.allows(shared))) return shared;
      if (shared.isIdle && this.#http2.delete(shared)) this.#limit.retire(shared);
    }
  }

  #over(connection: Connection | Http2Connection, request: RawRequest, cancellation: Cancellation, again?: Resend) {
    return 'dispatcher' in connection
      ? this.#overHttp1(connection, request, cancellation, again)
      : connection.exchange(request, cancellation, again);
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
      const connection = new Http2Connection(this.origin, this.where, opened, ended, this.#limit);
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
      const hungUp = () => connection.isIdle && this.#limit.closed(connection);
      connection.socket = next.socket
        .once('end', hungUp)
        .on('error', ({ code }: NodeJS.ErrnoException) => code === 'ECONNRESET' && hungUp());
      return next;
    };
    const dispatcher = this.dispatcher?.(ended) ?? clientOver(this.origin, open);
    ended.listen(() => {
      // undici would destroy it with an error, whose stack Node then spends a millisecond on.
      connection.socket?.destroy();
      dispatcher.destroy(null, () => {});
    });
    const close = () => ended.cancel(closed);
    const connection: Connection = { dispatcher, reused: false, isIdle: false, sentAt: 0, status: 0, close };
    return connection;
  }

  #overHttp1(
    connection: Connection,
    request: RawRequest,
    cancellation: Cancellation,
    again?: Resend,
  ): Promise<CarriedResponse> {
    return new Promise((resolve, reject) => {
      if (cancellation.reason) return reject(cancellation.reason);
      connection.isIdle = false;
      let isSettled = false;
      const settle = (keep: boolean) => {
        if (isSettled) return false;
        isSettled = true;
        withdraw();
        connection.isIdle = keep;
        if (keep) this.#idle.push(connection);
        else connection.close();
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
          onConnect() {
            connection.sentAt = performance.now();
          },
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
            connection.status = reply.status;
            if (!reply.stopped) finish(true);
          },
          onError: (error) => {
            if (!settle(false)) return;
            const isStale = connection.reused && !started && reply.status === 0;
            if (isStale) this.#limit.closed(connection);
            if (isStale && again && isSafeMethod(method)) resolve(again());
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

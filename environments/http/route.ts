import type { buildConnector, Dispatcher } from 'undici';
// undici's entry point is slow to load (see docs/performance.md), and installs a dispatcher for the whole process.
import Client from 'undici/lib/dispatcher/client.js';
import { networkError } from '../../runner/network/errors.ts';
import { Cancellation } from '../../runner/process/cancellation.ts';
import { limits, mebibytes } from '../../runner/values/limits.ts';
import { setField } from '../../runner/values/values.ts';
import { isSafeMethod } from '../addresses.ts';
import type { Target } from '../environment.ts';
import { connectorWith } from './connector.ts';

export type ResponseHeaders = Record<string, string | string[] | undefined>;

export interface RawResponse {
  status: number;
  /** With names in lower case. Repeats are joined, but for `set-cookie`, which is always a list. */
  headers: ResponseHeaders;
  body: Buffer;
}

export interface RawRequest {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: string | Buffer;
}

interface Connection {
  dispatcher: Dispatcher;
  /** Whether the present socket has carried an exchange before. */
  reused: boolean;
  destroy(): void;
}

// The engine's timeout is the only one.
const clientOptions = { headersTimeout: 0, bodyTimeout: 0, maxHeaderSize: 256 * 1024 };
const closed = new Error('the connection was closed');

/** The connections to one origin. Each carries one exchange at a time, so that ending one disturbs no other. */
export class Route {
  readonly #idle: Connection[] = [];
  readonly #busy = new Set<Connection>();

  private constructor(
    readonly origin: string,
    readonly where: string,
    private readonly connect: () => Connection,
  ) {}

  static direct(origin: string, tls: Target['tls']): Route {
    const connector = connectorWith(tls);
    return new Route(origin, origin, () => {
      const ended = new Cancellation();
      const connect: buildConnector.connector = (options, callback) => {
        connection.reused = false;
        connector(ended)(options, callback);
      };
      const dispatcher = new Client(origin, { ...clientOptions, connect });
      const destroy = () => {
        dispatcher.destroy(null, () => {});
        ended.cancel(closed);
      };
      const connection = { dispatcher, reused: false, destroy };
      return connection;
    });
  }

  static async proxied(origin: string, tls: Target['tls'], proxy: URL): Promise<Route> {
    const { default: ProxyAgent } = await import('undici/lib/dispatcher/proxy-agent.js');
    const { default: connect } = await import('undici/lib/api/api-connect.js');
    const connector = connectorWith({ ca: tls?.ca });
    const isTunnelled = !(origin.startsWith('http:') && proxy.protocol === 'http:');
    return new Route(origin, `${origin} through the proxy ${proxy.host}`, () => {
      const stop = new AbortController();
      const ended = new Cancellation();
      const toProxy = (address: string | URL) => new Client(address, { ...clientOptions, connect: connector(ended) });
      const socketOptions = { timeout: 0, signal: stop.signal };
      const dispatcher = new ProxyAgent({
        ...clientOptions,
        uri: proxy.href,
        proxyTunnel: false,
        // The package's entry point would add this method, but also install a dispatcher for the whole process.
        clientFactory: (address) => Object.assign(toProxy(address), { connect }),
        factory: isTunnelled ? undefined : toProxy,
        proxyTls: { ...socketOptions, ca: tls?.ca },
        requestTls: { ...socketOptions, ...tls },
      });
      const destroy = () => {
        dispatcher.destroy(null, () => {});
        stop.abort();
        ended.cancel(closed);
      };
      return { dispatcher, reused: false, destroy };
    });
  }

  /**
   * A server may close a kept-alive socket just as a request sets out, and nobody can tell whether it arrived.
   * So a safe request is sent again on a new connection, and any other has a new one from the start.
   */
  exchange(
    request: RawRequest,
    cancellation: Cancellation,
    fresh = !isSafeMethod(request.method),
  ): Promise<RawResponse> {
    return new Promise((resolve, reject) => {
      if (cancellation.reason) return reject(cancellation.reason);
      const connection = (fresh ? undefined : this.#idle.pop()) ?? this.connect();
      this.#busy.add(connection);
      const settle = (keep: boolean) => {
        withdraw();
        if (!this.#busy.delete(connection)) return false;
        if (keep) this.#idle.push(connection);
        else connection.destroy();
        return true;
      };
      const fail = (error: Error) => settle(false) && reject(error);
      const withdraw = cancellation.listen(fail);
      const chunks: Buffer[] = [];
      let size = 0;
      let started = false;
      let status = 0;
      let headers: ResponseHeaders = {};
      const { method, path, body } = request;
      connection.dispatcher.dispatch(
        { origin: this.origin, method, path, headers: request.headers, body, blocking: false },
        {
          onConnect() {},
          onResponseStarted() {
            started = true;
          },
          onHeaders(code, raw) {
            // An interim response, such as 100 Continue, comes before the real one.
            if (code < 200) return true;
            status = code;
            headers = readHeaders(raw);
            return true;
          },
          onData(chunk) {
            size += chunk.length;
            if (size <= limits.responseBytes) chunks.push(chunk);
            else queueMicrotask(() => fail(responseTooLarge()));
            return true;
          },
          onComplete: () => {
            if (size > limits.responseBytes) return;
            connection.reused = true;
            resolve({ status, headers, body: chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks) });
            if (isSafeMethod(method)) settle(true);
            // A connection cannot be ended from within its parser's own callback.
            else queueMicrotask(() => settle(false));
          },
          onError: (error) => {
            if (!settle(false)) return;
            if (connection.reused && !started && status === 0) resolve(this.exchange(request, cancellation, true));
            else if (/INVALID_ARG|NOT_SUPPORTED|REQ_CONTENT/.test((error as { code?: string }).code ?? '')) {
              reject(new Error(`the request cannot be sent: ${error.message}`));
            } else
              reject(
                networkError(error, this.where, status ? ` after ${size} bytes of the body, which is cut short` : ''),
              );
          },
        },
      );
    });
  }

  close(): void {
    for (const connection of [...this.#idle.splice(0), ...this.#busy]) connection.destroy();
  }
}

export const responseTooLarge = () => new Error(`the response is past the limit of ${mebibytes(limits.responseBytes)}`);

function readHeaders(raw: Buffer[]): ResponseHeaders {
  const headers: ResponseHeaders = {};
  for (let index = 0; index < raw.length; index += 2) {
    const name = (raw[index] as Buffer).toString().toLowerCase();
    const value = (raw[index + 1] as Buffer).toString();
    const earlier = Object.hasOwn(headers, name) ? headers[name] : undefined;
    if (name === 'set-cookie') headers[name] = [...(earlier ?? []), value];
    else setField(headers, name, earlier === undefined ? value : `${earlier}, ${value}`);
  }
  return headers;
}

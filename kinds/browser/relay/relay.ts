import { randomUUID, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { createSecureContext, type SecureContext, TLSSocket } from 'node:tls';
import { isSafeMethod } from '../../../environments/addresses.ts';
import type { Variables } from '../../../environments/environment.ts';
import { MOST_HEADER_BYTES } from '../../../environments/http/reply.ts';
import { TargetError } from '../../../runner/errors/target-error.ts';
import { networkError } from '../../../runner/network/errors.ts';
import { Cancellation } from '../../../runner/process/cancellation.ts';
import { relayIdentity } from './identity.ts';
import { type Outgoing, Upstream } from './upstream.ts';

/** Answered by the relay itself. It is named like a picture, which the explorer's guard lets through. */
export const GREETING_URL = 'http://relay.invalid/greeting.png';

const CHALLENGE = 'Basic realm="verdict"';
const TLS_HANDSHAKE = 0x16;
const ofOneHop = /^(connection|keep-alive|proxy-(connection|authorization|authenticate))$/i;
let secureContext: SecureContext | undefined;

/** Names and values in turn, as Node gives and takes them. */
const pairsOf = (raw: string[]) => raw.flatMap((name, at) => (at % 2 ? [] : [[name, raw[at + 1] as string] as const]));

function join(one: Duplex, other: Duplex): void {
  pipeline(one, other, () => {});
  pipeline(other, one, () => {});
}

/**
 * The proxy of one browser context. Every window, worker and WebSocket goes through it, and each hop of a redirect is
 * a request of its own. It serves only who knows its password, since any local process can reach its port.
 */
export class Relay {
  readonly login = { username: 'verdict', password: randomUUID() };
  /** Why requests failed, by URL, or by origin for a tunnel. Chromium only learns that the connection closed. */
  readonly failures = new Map<string, string>();
  /** Gives a request its final headers and its TLS settings. */
  prepare = async (_url: URL, headers: IncomingHttpHeaders): Promise<Pick<Outgoing, 'headers' | 'tls'>> => ({
    headers,
    tls: undefined,
  });
  readonly #ended = new Cancellation();
  readonly #upstream: Upstream;
  /** The origin that each tunnel leads to. A tunnel has given the password already. */
  readonly #tunnels = new WeakMap<Duplex, string>();
  readonly #server = createServer({ maxHeaderSize: MOST_HEADER_BYTES, requestTimeout: 0, keepAliveTimeout: 0 });

  constructor(
    variables: Variables,
    /** Whether Node makes the TLS connections to an origin. Those to others pass through unread. */
    readonly decrypts: (origin: string) => boolean,
  ) {
    this.#upstream = new Upstream(variables, this.#ended);
    const withErrorsHandled = (handle: (request: IncomingMessage, socket: Duplex) => Promise<void>) => {
      return (request: IncomingMessage, socket: Duplex, head: Buffer) => {
        socket.on('error', () => {}).unshift(head);
        handle.call(this, request, socket).catch(() => socket.destroy());
      };
    };
    this.#server
      .on('connection', (socket) =>
        socket.once(
          'close',
          this.#ended.listen(() => socket.destroy()),
        ),
      )
      .on('request', (request, response) => this.#serve(request, response).catch(() => response.destroy()))
      .on('connect', withErrorsHandled(this.#openTunnel))
      .on('upgrade', withErrorsHandled(this.#upgrade));
  }

  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1').unref(), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.#server.close();
    this.#ended.cancel(new Error('the page was closed'));
  }

  #hasPassword({ headers }: IncomingMessage): boolean {
    const given = Buffer.from(headers['proxy-authorization'] ?? '');
    const expected = Buffer.from(`Basic ${btoa(`${this.login.username}:${this.login.password}`)}`);
    return given.length === expected.length && timingSafeEqual(given, expected);
  }

  async #openTunnel(request: IncomingMessage, socket: Duplex): Promise<void> {
    if (!this.#hasPassword(request))
      return void socket.end(`HTTP/1.1 407 Password needed\r\nProxy-Authenticate: ${CHALLENGE}\r\n\r\n`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    // A plain WebSocket asks for a tunnel too, and only its first byte tells it apart.
    await once(socket, 'readable');
    const first: Buffer = socket.read();
    socket.unshift(first);
    const isSecure = first[0] === TLS_HANDSHAKE;
    const url = new URL(`${isSecure ? 'https' : 'http'}://${request.url}`);
    if (isSecure && !this.decrypts(url.origin))
      return join(socket, await this.#noting(url.origin, () => this.#upstream.tunnel(url)));
    secureContext ??= createSecureContext(relayIdentity());
    const inner = isSecure ? new TLSSocket(socket, { isServer: true, secureContext }) : socket;
    this.#tunnels.set(inner, url.origin);
    this.#server.emit('connection', inner);
    inner.resume();
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!this.#tunnels.has(request.socket) && !this.#hasPassword(request))
      return void response.writeHead(407, { 'proxy-authenticate': CHALLENGE }).end();
    if (request.url === GREETING_URL) return void response.writeHead(204).end();
    const answer = await this.#send(request, response);
    const headers = pairsOf(answer.rawHeaders).filter(([name]) => !ofOneHop.test(name));
    response.sendDate = false;
    // An event stream may send nothing after its headers for a long time. `flushHeaders` would re-encode them.
    response.writeHead(answer.statusCode as number, answer.statusMessage, headers.flat()).write('', 'latin1');
    pipeline(answer, response, () => {});
  }

  async #upgrade(request: IncomingMessage, socket: Duplex): Promise<void> {
    if (!this.#tunnels.has(socket)) return void socket.destroy();
    const answer = await this.#send(request, socket);
    const lines = pairsOf(answer.rawHeaders).map(([name, value]) => `${name}: ${value}\r\n`);
    socket.write(`HTTP/1.1 ${answer.statusCode} ${answer.statusMessage}\r\n${lines.join('')}\r\n`, 'latin1');
    if (answer.statusCode === 101) join(socket, answer.socket);
    else socket.end();
  }

  /** Sends a request on, and gives up on it when the browser's side closes. */
  #send(request: IncomingMessage, browserSide: ServerResponse | Duplex): Promise<IncomingMessage> {
    const { method = 'GET', url: written = '' } = request;
    const origin = this.#tunnels.get(request.socket) ?? new URL(written).origin;
    const path = written.replace(/^http:\/\/[^/]*/, '');
    const url = new URL(origin + path);
    const own = Object.fromEntries(Object.entries(request.headers).filter(([name]) => !ofOneHop.test(name)));
    if (own.upgrade) own.connection = 'Upgrade';
    // As in the HTTP client, only what is safe to send twice goes on a connection that may just have been closed.
    const isRepeatable = isSafeMethod(method) && !own.upgrade && !own['content-length'] && !own['transfer-encoding'];
    const attempt = (outgoing: Outgoing, reusesConnection: boolean) =>
      new Promise<IncomingMessage>((resolve, reject) => {
        const sent = this.#upstream.request(outgoing, reusesConnection);
        browserSide.once('close', () => sent.destroy());
        sent.on('response', resolve).on('upgrade', (answer, socket, head) => {
          socket.unshift(head);
          resolve(answer);
        });
        sent.on('error', (error) => {
          if (sent.reusedSocket && !('res' in sent && sent.res) && !browserSide.destroyed)
            resolve(attempt(outgoing, false));
          else reject(error);
        });
        if (isRepeatable || own.upgrade) sent.end();
        else request.pipe(sent);
      });
    const exchange = async () => {
      const answer = await attempt({ url, path, method, ...(await this.prepare(url, own)) }, isRepeatable);
      // Chromium would take it for this relay's, and forget the password.
      if (answer.statusCode === 407) throw new Error('a proxy answered 407, and wants another password');
      return answer;
    };
    return this.#noting(url.href, exchange, browserSide);
  }

  async #noting<T>(address: string, work: () => Promise<T>, browserSide?: { destroyed: boolean }): Promise<T> {
    try {
      const result = await work();
      this.failures.delete(address);
      return result;
    } catch (error) {
      const { message } = error instanceof TargetError ? error : networkError(error, new URL(address).origin);
      if (!browserSide?.destroyed) this.failures.set(address, message);
      throw error;
    }
  }
}

import { Agent, type ClientRequest, type OutgoingHttpHeaders, request } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { unescape as decoded } from 'node:querystring';
import { connect } from 'node:tls';
import type { Target, Variables } from '../../../environments/environment.ts';
import { proxyFor } from '../../../environments/http/proxy.ts';
import { dial } from '../../../runner/network/dial.ts';
import type { Cancellation } from '../../../runner/process/cancellation.ts';
import { portOf } from '../proxy.ts';

type Tls = Target['tls'];

export const MOST_HEADER_BYTES = 256 * 1024;

export interface Outgoing {
  url: URL;
  /** As the browser wrote it. */
  path: string;
  method: string;
  headers: OutgoingHttpHeaders;
  tls: Tls;
}

const hostOf = (url: URL) => url.hostname.replace(/^\[|\]$/g, '');

const loginAt = ({ username, password }: URL) =>
  username
    ? { 'proxy-authorization': `Basic ${Buffer.from(decoded(`${username}:${password}`)).toString('base64')}` }
    : {};

/** A relay's connections to servers, direct or through the user's proxy. They last until `ended`. */
export class Upstream {
  readonly #agents = new Map<Tls, Map<string, Agent>>();

  constructor(
    readonly variables: Variables,
    readonly ended: Cancellation,
  ) {}

  request({ url, path, method, headers, tls }: Outgoing, reusesConnection: boolean): ClientRequest {
    const proxy = url.protocol === 'http:' && !headers.upgrade ? proxyFor(url, this.variables) : undefined;
    const open = async () => (proxy ? this.#toProxy(proxy, tls) : this.#secured(await this.tunnel(url, tls), url, tls));
    const createConnection = (_: unknown, done: (error: Error | null, socket: Socket) => void) =>
      void open().then((socket) => done(null, socket), done as (error: Error) => void);
    const agents = this.#agents.get(tls) ?? new Map<string, Agent>();
    const agent = agents.get(url.origin) ?? Object.assign(new Agent({ keepAlive: true }), { createConnection });
    if (reusesConnection) this.#agents.set(tls, agents.set(url.origin, agent));
    return request({
      ...(reusesConnection ? { agent } : { createConnection }),
      method,
      path: proxy ? url.origin + path : path,
      headers: { ...headers, ...(proxy && loginAt(proxy)) },
      maxHeaderSize: MOST_HEADER_BYTES,
    });
  }

  /** A bare connection to a URL's host. */
  async tunnel(url: URL, tls?: Tls): Promise<Socket> {
    const proxy = proxyFor(url, this.variables);
    if (!proxy) return this.#dial(url);
    const socket = await this.#toProxy(proxy, tls);
    const host = `${url.hostname}:${portOf(url)}`;
    return new Promise((resolve, reject) => {
      request({ createConnection: () => socket, method: 'CONNECT', path: host, headers: { host, ...loginAt(proxy) } })
        .on('connect', ({ statusCode }) => {
          if (statusCode === 200) return resolve(socket);
          socket.destroy();
          reject(new Error(`the proxy ${proxy.host} answered ${statusCode}`));
        })
        .on('error', reject)
        .end();
    });
  }

  #toProxy = async (proxy: URL, tls: Tls) => this.#secured(await this.#dial(proxy), proxy, { ca: tls?.ca });

  async #dial(url: URL): Promise<Socket> {
    const socket = await dial(hostOf(url), portOf(url), this.ended);
    return socket.once(
      'close',
      this.ended.listen(() => socket.destroy()),
    );
  }

  async #secured(socket: Socket, url: URL, tls: Tls): Promise<Socket> {
    if (url.protocol !== 'https:') return socket;
    const host = hostOf(url);
    return new Promise((resolve, reject) => {
      const secure = connect({ ...tls, socket, host, servername: isIP(host) ? undefined : host }, () =>
        resolve(secure),
      );
      secure.on('error', reject);
    });
  }
}

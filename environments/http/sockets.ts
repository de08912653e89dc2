import { request } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { unescape as decoded } from 'node:querystring';
import { connect } from 'node:tls';
import { dial } from '../../runner/network/dial.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import type { Target, Variables } from '../environment.ts';
import { proxyFor } from './proxy.ts';

type Tls = Target['tls'];

export const MOST_HEADER_BYTES = 256 * 1024;

const hostOf = (url: URL) => url.hostname.replace(/^\[|\]$/g, '');

export const portOf = (url: URL) => Number(url.port) || (url.protocol === 'https:' ? 443 : 80);

export const loginAt = ({ username, password }: URL) =>
  username
    ? { 'proxy-authorization': `Basic ${Buffer.from(decoded(`${username}:${password}`)).toString('base64')}` }
    : {};

/** Connections to servers, direct or through the user's proxy. They last until `ended`. */
export class Sockets {
  constructor(
    readonly variables: Variables,
    readonly ended: Cancellation,
  ) {}

  /** A connection to a URL's host, with TLS if the URL asks for it. */
  async open(url: URL, tls: Tls): Promise<Socket> {
    return this.#secured(await this.tunnel(url, tls), url, tls);
  }

  /** A bare connection to a URL's host. */
  async tunnel(url: URL, tls?: Tls): Promise<Socket> {
    const proxy = proxyFor(url, this.variables);
    if (!proxy) return this.#dial(url);
    const socket = await this.toProxy(proxy, tls);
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

  toProxy = async (proxy: URL, tls: Tls) => this.#secured(await this.#dial(proxy), proxy, { ca: tls?.ca });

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

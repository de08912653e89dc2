import { once } from 'node:events';
import { request } from 'node:http';
import type { Socket } from 'node:net';
import { unescape as decoded } from 'node:querystring';
import { withoutBrackets } from '../../runner/network/address.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import type { Target, Variables } from '../environment.ts';
import { connectorTo, dialUntil, portOf } from './connector.ts';
import { basicCredentials } from './oauth.ts';
import { isSocks, proxyFor } from './proxy.ts';

type Tls = Target['tls'];

export const loginAt = ({ username, password }: URL) =>
  username ? { 'proxy-authorization': `Basic ${basicCredentials(decoded(username), decoded(password))}` } : {};

async function socksTunnel(socket: Socket, { username, password }: URL, url: URL): Promise<Socket> {
  const { Socks5Client } = await import('undici/lib/core/socks5-client.js');
  const client = new Socks5Client(socket, { username: decoded(username), password: decoded(password) });
  client.on('error', () => {}).on('close', () => client.emit('error', new Error('the SOCKS proxy hung up')));
  client.handshake();
  await once(client, 'authenticated');
  client.connect(withoutBrackets(url.hostname), portOf(url));
  await once(client, 'connected');
  return socket;
}

/** Turns a connection to a proxy into one to a URL's host. */
export function tunnelOver(socket: Socket, proxy: URL, url: URL): Promise<Socket> {
  if (isSocks(proxy)) return socksTunnel(socket, proxy, url);
  const host = `${url.hostname}:${portOf(url)}`;
  return new Promise((resolve, reject) => {
    request({ createConnection: () => socket, method: 'CONNECT', path: host, headers: { host, ...loginAt(proxy) } })
      .on('connect', ({ statusCode }) => {
        if (statusCode === 200) return resolve(socket.on('error', () => {}));
        socket.destroy();
        reject(
          Object.assign(new Error(`the proxy answered ${statusCode} when asked for a tunnel`), { code: 'EPROXY' }),
        );
      })
      .on('error', reject)
      .end();
  });
}

/** Connections to servers, direct or through the user's proxy. They last until `ended`. */
export class Sockets {
  constructor(
    readonly variables: Variables,
    readonly ended: Cancellation,
  ) {}

  /** A connection to a URL's host for HTTP/1.1, with TLS if the URL asks for it. */
  async open(url: URL, tls: Tls): Promise<Socket> {
    return (await connectorTo(url, tls, { tunnel: () => this.tunnel(url, tls) })(this.ended, '1.1')).socket;
  }

  /** A bare connection to a URL's host. */
  async tunnel(url: URL, tls?: Tls): Promise<Socket> {
    const proxy = proxyFor(url, this.variables);
    return proxy ? tunnelOver(await this.toProxy(proxy, tls), proxy, url) : dialUntil(url, this.ended);
  }

  async toProxy(proxy: URL, tls: Tls): Promise<Socket> {
    return (await connectorTo(proxy, { ca: tls?.ca })(this.ended, '1.1')).socket;
  }
}

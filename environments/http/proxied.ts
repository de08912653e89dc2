import type { Socket } from 'node:net';
import connect from 'undici/lib/api/api-connect.js';
import ProxyAgent from 'undici/lib/dispatcher/proxy-agent.js';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import { type Connector, connectorTo, portOf } from './connector.ts';
import { basicCredentials } from './oauth.ts';
import { clientOptions, clientOver, Route, type RouteSettings } from './route.ts';

/** The route to an origin through a proxy. */
export function proxiedRoute(url: URL, { tls, version }: RouteSettings, proxy: URL): Route {
  const where = `${url.origin} through the proxy ${proxy.host}`;
  const toProxy = connectorTo(proxy, { ca: tls?.ca });
  const connector = connectorTo(url, tls, { tunnel: (ended) => tunnel(url, proxy, toProxy, ended) });
  const isSocks = proxy.protocol.startsWith('socks');
  if (isSocks && version === '2') throw new Error('HTTP/2 cannot go through a SOCKS proxy');
  const isForwarded = url.protocol === 'http:' && proxy.protocol === 'http:' && version !== '2';
  if (!isSocks && !isForwarded) return new Route(url.origin, where, connector, version);
  return new Route(url.origin, where, connector, '1.1', (ended) => {
    const stop = new AbortController();
    ended.listen(() => stop.abort());
    const socketOptions = { timeout: 0, signal: stop.signal };
    return new ProxyAgent({
      ...clientOptions,
      uri: proxy.href,
      proxyTunnel: false,
      factory: isSocks ? undefined : () => clientOver(proxy.origin, () => toProxy(ended, '1.1')),
      proxyTls: { ...socketOptions, ca: tls?.ca },
      requestTls: { ...socketOptions, ...tls },
    });
  });
}

async function tunnel(url: URL, proxy: URL, toProxy: Connector, ended: Cancellation): Promise<Socket> {
  const client = clientOver(proxy.origin, () => toProxy(ended, '1.1'));
  const headers: Record<string, string> = { host: url.host };
  if (proxy.username && proxy.password) {
    const login = basicCredentials(decodeURIComponent(proxy.username), decodeURIComponent(proxy.password));
    headers['proxy-authorization'] = `Basic ${login}`;
  }
  // The package's entry point would add this method, but also install a dispatcher for the whole process.
  const asked = Object.assign(client, { connect }).connect({
    path: `${url.hostname}:${portOf(url)}`,
    headers,
  } as never);
  const { socket, statusCode } = await ended.race(asked).finally(() => client.destroy(null, () => {}));
  socket.on('error', () => {});
  if (statusCode === 200) return socket as Socket;
  throw Object.assign(new Error(`the proxy answered ${statusCode} when asked for a tunnel`), { code: 'EPROXY' });
}

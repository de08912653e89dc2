import ProxyAgent from 'undici/lib/dispatcher/proxy-agent.js';
import { connectorTo } from './connector.ts';
import { clientOptions, clientOver, Route, type RouteSettings } from './route.ts';
import { tunnelOver } from './sockets.ts';

/** The route to an origin through a proxy. */
export function proxiedRoute(url: URL, { tls, version }: RouteSettings, proxy: URL): Route {
  const where = `${url.origin} through the proxy ${proxy.host}`;
  const toProxy = connectorTo(proxy, { ca: tls?.ca });
  const connector = connectorTo(url, tls, {
    tunnel: async (ended) => tunnelOver((await toProxy(ended, '1.1')).socket, proxy, url),
  });
  const isForwarded = url.protocol === 'http:' && proxy.protocol === 'http:' && version !== '2';
  if (!isForwarded) return new Route(url.origin, where, connector, version);
  return new Route(url.origin, where, connector, '1.1', (ended) => {
    const factory = () => clientOver(proxy.origin, () => toProxy(ended, '1.1'));
    return new ProxyAgent({ ...clientOptions, uri: proxy.href, proxyTunnel: false, factory });
  });
}

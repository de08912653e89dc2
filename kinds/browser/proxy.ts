import type { Variables } from '../../environments/environment.ts';
import { proxyFor } from '../../environments/http/proxy.ts';

/** The proxy of each scheme, for a host that no exception names. */
export function proxiesOf(variables: Variables): [scheme: string, proxy: URL][] {
  return ['http', 'https'].flatMap((scheme) => {
    const proxy = proxyFor(new URL(`${scheme}://any.invalid`), variables);
    return proxy ? [[scheme, proxy]] : [];
  });
}

/** Left to itself, Chromium would follow the desktop's settings. It never sends loopback to a proxy. */
export function proxySwitches(variables: Variables): string[] {
  const servers = proxiesOf(variables).map(([scheme, proxy]) => `${scheme}=${proxy.protocol}//${proxy.host}`);
  if (servers.length === 0) return ['--no-proxy-server'];
  const exceptions = (variables.no_proxy || variables.NO_PROXY || '')
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((entry) => entry.replace(/^\*?\./, ''))
    .flatMap((host) => [host, `*.${host}`]);
  return [`--proxy-server=${servers.join(';')}`, `--proxy-bypass-list=${exceptions.join(';')}`];
}

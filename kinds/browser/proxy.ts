import type { Variables } from '../../environments/environment.ts';
import { proxyFor } from '../../environments/http/proxy.ts';

export function proxiesOf(variables: Variables): [scheme: string, proxy: URL][] {
  return ['http', 'https'].flatMap((scheme) => {
    const proxy = proxyFor(new URL(`${scheme}://any.invalid`), variables);
    return proxy ? [[scheme, proxy]] : [];
  });
}

/** Always sets the proxy, or Chromium would use the desktop's settings. Chromium never proxies loopback. */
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

import { BlockList, isIP } from 'node:net';
import { withoutBrackets } from '../../runner/network/address.ts';
import type { Variables } from '../environment.ts';
import { portOf } from './connector.ts';

export const proxyVariables = ['http_proxy', 'https_proxy', 'all_proxy'].flatMap((name) => [name, name.toUpperCase()]);

/** The proxy that `http_proxy` and the like name for a URL. Loopback is never proxied: the proxy would reach itself. */
export function proxyFor(url: URL, variables: Variables): URL | undefined {
  const read = (name: string) => variables[name] || variables[name.toUpperCase()];
  const proxy = read(url.protocol === 'https:' ? 'https_proxy' : 'http_proxy') ?? read('all_proxy');
  const host = withoutBrackets(url.hostname);
  if (!proxy || /^(.*\.)?localhost$|^127\.[\d.]+$|^::1$/.test(host)) return undefined;
  const port = String(portOf(url));
  const exceptions =
    read('no_proxy')
      ?.toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  if (exceptions.some((exception) => covers(exception, host, port))) return undefined;
  const address = URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`);
  if (!address) throw new Error(`the proxy variable for ${url.protocol}// is not a URL`);
  if (isSocks(address)) address.port ||= '1080';
  return address;
}

export const isSocks = (proxy: URL) => proxy.protocol.startsWith('socks');

function covers(exception: string, host: string, port: string): boolean {
  if (exception === '*' || exception === host) return true;
  const [network = '', bits] = exception.split('/');
  if (bits && isIP(network)) {
    const family = isIP(network) === 4 ? 'ipv4' : 'ipv6';
    const range = new BlockList();
    range.addSubnet(network, Number(bits), family);
    return range.check(host, family);
  }
  const [, name, onlyPort = port] = /^(?:\*?\.)?\[?(.*?)\]?(?::(\d+))?$/.exec(exception) ?? [];
  return onlyPort === port && (host === name || host.endsWith(`.${name}`));
}

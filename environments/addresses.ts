import type { Environment, Target } from './environment.ts';

/** The URL of a path on a target, keeping the target's own prefix and query. */
export function urlOn(target: Target, path = ''): URL {
  const at = target.url.indexOf('?');
  const base = at < 0 ? target.url : target.url.slice(0, at);
  const url = new URL(path === '' || path[0] === '/' || path[0] === '?' ? base + path : `${base}/${path}`);
  if (at >= 0) url.search = target.url.slice(at) + url.search.replace('?', '&');
  return url;
}

export const isHttp = (address: string) => /^https?:\/\//i.test(address);

export const isOn = (target: Target, url: URL) => isHttp(target.url) && new URL(target.url).origin === url.origin;

/** The targets whose credentials a request to this URL might get. More than one means that it is ambiguous. */
export const targetsFor = (environment: Pick<Environment, 'targets'>, url: URL, named?: Target): Target[] =>
  named && isOn(named, url) ? [named] : [...environment.targets.values()].filter((target) => isOn(target, url));

/** The target on a URL's origin: the preferred one if it is there, or else the one whose URL is the longest prefix. */
export function targetAt(environment: Pick<Environment, 'targets'>, url: URL, preferred?: Target): Target | undefined {
  if (preferred && isOn(preferred, url)) return preferred;
  const fit = (target: Target) => (url.href.startsWith(target.url) ? target.url.length : 0);
  return [...environment.targets.values()].filter((target) => isOn(target, url)).sort((a, b) => fit(b) - fit(a))[0];
}

/** Whether an HTTP method only reads. */
export const isSafeMethod = (method = 'GET') => /^(GET|HEAD|OPTIONS)$/i.test(method);

import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { listen } from '../../support/servers.ts';

export const reply =
  (status, body = '', headers = {}) =>
  (_, response) =>
    response.writeHead(status, { 'content-type': 'text/html; charset=utf-8', ...headers }).end(body);

export const redirect = (location, headers = {}) => reply(302, '', { location, ...headers });

export const after = (ms, handler) => (request, response) => setTimeout(handler, ms, request, response);

/** Serves pages by path: markup, or a handler. It keeps every request, and more routes may be added later. */
export async function serve(routes, { host = '127.0.0.1', tls } = {}) {
  const requests = [];
  const handle = (request, response) => {
    const path = new URL(request.url, 'http://site').pathname;
    requests.push({ path, url: request.url, method: request.method, headers: request.headers });
    const route = routes[path] ?? reply(404, 'No such page');
    (typeof route === 'string' ? reply(200, `<!doctype html>${route}`) : route)(request, response);
  };
  const server = tls ? createSecureServer(tls, handle) : createServer(handle);
  return {
    url: `${tls ? 'https' : 'http'}://${host}:${await listen(server)}`,
    routes,
    requests,
    to: (path) => requests.filter((request) => request.path === path),
  };
}

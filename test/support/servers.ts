import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll } from 'vitest';

export { closedPort, eventually } from './starting.ts';

const open = [];
afterAll(() => {
  for (const close of open.splice(0)) close();
});

/** Puts a server on a free loopback port until the file's tests end, and gives the port. */
export async function listen(server, host = '127.0.0.1') {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, host), 'listening');
  open.push(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/**
 * An HTTP server: `{url, requests}`. The handler gets `{method, url, path, headers, body, bytes}` and the response;
 * what it returns, if anything, is sent as JSON.
 */
export async function serve(handler) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const bytes = Buffer.concat(await request.toArray().catch(() => []));
    const { method, url, headers } = request;
    const seen = { method, url, path: url.split('?')[0], headers, body: bytes.toString() };
    requests.push(seen);
    const reply = await handler(Object.defineProperty(seen, 'bytes', { value: bytes }), response, request);
    if (reply !== undefined && reply !== response)
      response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
  });
  return { url: `http://127.0.0.1:${await listen(server)}`, requests };
}

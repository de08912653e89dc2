import { once } from 'node:events';
import { createServer } from 'node:http';
import { createSecureServer } from 'node:http2';
import { connect } from 'node:net';
import { describe, expect, test, vi } from 'vitest';
import { Route } from '../../environments/http/route.ts';
import { Cancellation } from '../../runner/process/cancellation.ts';
import { certificates } from '../support/certificates.ts';
import { is } from '../support/expectations.ts';
import { relayTo } from '../support/relay.ts';
import { listen, serve } from '../support/servers.ts';
import { runTests, testOf } from '../support/verdict.ts';

const { ca, server: certificate } = certificates();
const count = 160;
const posts = (length) =>
  Array.from({ length }, (_, index) =>
    testOf(`t${index}`, 'http', {
      target: 'api',
      method: 'POST',
      path: `/${index}`,
      body: {},
      assertions: [is('status', 200)],
    }),
  );

/** Posts to a server that is 20 ms away. `idleMs` gives the time after which it closes an idle connection, unannounced. */
async function post(httpVersion, idleMs?) {
  const received = [];
  const sockets = [];
  const handle = (request, response) => {
    const socket = sockets.find(({ port }) => port === request.socket.remotePort);
    clearTimeout(socket.timer);
    socket.busy++;
    received.push(request.url);
    response.end('{}').on('close', () => {
      if (--socket.busy === 0 && idleMs) socket.timer = setTimeout(() => socket.destroy(), idleMs(received.length));
    });
  };
  const server = httpVersion === '2' ? createSecureServer(certificate, handle) : createServer(handle);
  server.on('connection', (socket) => sockets.push(Object.assign(socket, { port: socket.remotePort, busy: 0 })));
  const port = await listen(relayTo(await listen(server), 20));
  const tests = posts(count);
  const run = await runTests(tests, {
    api: {
      type: 'http',
      url: `${httpVersion === '2' ? 'https' : 'http'}://127.0.0.1:${port}`,
      httpVersion,
      tls: { ca },
      concurrency: 8,
    },
  });
  expect(run.document.results.filter(({ verdict }) => verdict !== 'passed')).toEqual([]);
  expect(received.toSorted()).toEqual(tests.map(({ spec }) => spec.path).toSorted());
  return sockets.length;
}

describe.each(['1.1', '2'])('over HTTP/%s, requests that are sent only once', (version) => {
  test('share connections', async () => {
    expect(await post(version)).toBeLessThan(count);
  });

  // A machine that stalls makes this server's timers late, and so another server than the one described.
  test.each([
    ['at once', () => 0],
    ['as the next request would arrive', () => 20],
    ['after a time that varies', (index) => (index * 7) % 45],
  ])('all pass where idle connections are closed %s', { retry: 2 }, async (_, idleMs) => {
    expect(await post(version, idleMs)).toBeGreaterThan(8);
  });
});

test('a server that closes all idle connections at short intervals causes no red', { retry: 2 }, async () => {
  const server = createServer((_, response) => response.end('{}'));
  const sweeping = setInterval(() => server.closeIdleConnections(), 40);
  const run = await runTests(posts(400), { api: { type: 'http', url: `http://127.0.0.1:${await listen(server)}` } });
  clearInterval(sweeping);
  expect(run.document.summary.passed).toBe(400);
});

test('a short run of writes needs few connections too', { retry: 2 }, async () => {
  const ports = new Set();
  const { url } = await serve((_, __, { socket }) => ({ connections: ports.add(socket.remotePort).size }));
  expect((await runTests(posts(30), { api: { type: 'http', url, concurrency: 1 } })).code).toBe(0);
  expect(ports.size).toBeLessThan(15);
});

test('a write with a short timeout does not spend it on waiting for a connection', async () => {
  const url = new URL((await serve(() => ({}))).url);
  const route = new Route(url.origin, 'api', async () => {
    const socket = connect(Number(url.port), url.hostname);
    await once(socket, 'connect');
    return { socket, version: '1.1' };
  });
  // With its timer stopped, the trial of the first connections never ends.
  vi.useFakeTimers({ toFake: ['setInterval'] });
  try {
    for (const path of ['/1', '/2', '/3'])
      await route.exchange({ method: 'POST', path, headers: {} }, new Cancellation());
    expect(route.pauseBefore('POST', 30_000)).toBeInstanceOf(Promise);
    expect(route.pauseBefore('POST', 100)).toBeUndefined();
  } finally {
    vi.useRealTimers();
    route.close();
  }
});

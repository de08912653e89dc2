import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createSecureServer } from 'node:http2';
import { connect, createServer } from 'node:net';
import { expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { certificates } from '../support/certificates.ts';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { listen } from '../support/servers.ts';
import { runTests, testOf } from '../support/verdict.ts';

/** A SOCKS5 proxy that knows only the given hosts, each as a port on loopback. */
const socksProxy = (ports) =>
  createServer(async (socket) => {
    const next = () =>
      once(socket, 'data').then(
        ([bytes]) => bytes,
        () => Buffer.alloc(0),
      );
    socket.on('error', () => {});
    await next();
    socket.write(Buffer.from([5, 0]));
    const port = ports[(await next()).subarray(5, -2).toString()];
    socket.write(Buffer.from([5, port ? 0 : 4, 0, 1, 0, 0, 0, 0, 0, 0]));
    if (port) socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);
    else socket.end();
  });

test('every kind of connection goes through a SOCKS proxy', async () => {
  const { ca, server } = certificates();
  const handle = ({ headers }, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end(`Team ${headers['x-team']}`);
  const plain = createHttpServer(handle);
  new WebSocketServer({ server: plain }).on('connection', (socket) => socket.send('hello'));
  const ports = { 'plain.test': await listen(plain), 'secure.test': await listen(createSecureServer(server, handle)) };
  const proxy = `socks5://127.0.0.1:${await listen(socksProxy(ports))}`;
  const steps = [{ action: 'open' }, { action: 'expectText', text: 'Team blue' }];
  const run = await runTests(
    [
      testOf('passed.plain', 'http', { target: 'app', path: '/', assertions: [is('text', 'Team blue')] }),
      testOf('passed.secure', 'http', {
        ...{ target: 'secure', path: '/' },
        assertions: [is('httpVersion', '2'), is('tls.subject', 'CN=server')],
      }),
      testOf('passed.socket', 'websocket', { target: 'app', assertions: [is('messages[0]', 'hello')] }),
      testOf('passed.page', 'browser', { steps }),
      testOf('error.unknown', 'http', { target: 'unknown', path: '/' }),
    ],
    {
      app: { type: 'http', url: 'http://plain.test', headers: { 'x-team': 'blue' } },
      secure: { type: 'http', url: 'https://secure.test', tls: { ca } },
      unknown: { type: 'http', url: 'http://unknown.test' },
    },
    { env: { http_proxy: proxy, https_proxy: proxy, NO_PROXY: '', no_proxy: '' } },
  );
  expectVerdictsByKey(run);
  expect(run.results['error.unknown'].message).toMatch(/through the proxy.*unreachable/i);
});

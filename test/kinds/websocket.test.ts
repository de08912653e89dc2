import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { certificates } from '../support/certificates.ts';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { closedPort, listen } from '../support/servers.ts';
import { runTests, testOf } from '../support/verdict.ts';

const session = 'session-51c0de77aa';
const behaviours = {
  '/echo': (socket) => socket.on('message', (data) => socket.send(String(data))),
  '/headers': (socket, { headers }) => socket.send(JSON.stringify({ ...headers, seen: Object.values(headers).join() })),
  '/exact': (socket) => socket.send('{"id":9007199254740993}'),
  '/bytes': (socket) => socket.send(Buffer.from([255, 0])),
  '/one': (socket) => socket.send('one'),
  '/leaves': (socket) => socket.send('one', () => socket.close(4001, 'bye')),
  '/policy': (socket) => socket.close(1008),
  '/crashes': (socket) => socket.on('message', () => socket.terminate()),
  '/huge': (socket) => socket.send(Buffer.alloc(33 * 2 ** 20)),
  '/many': (socket) => [1, 2].map(() => socket.send(Buffer.alloc(17 * 2 ** 20))),
};

async function serveSockets(server = createServer()) {
  const sockets = new WebSocketServer({ noServer: true, perMessageDeflate: true });
  const paths = [];
  server.on('request', (_, response) => response.setHeader('set-cookie', `sid=${session}`).end());
  server.on('upgrade', (request, socket, head) => {
    const [path] = request.url.split('?');
    paths.push(request.url);
    if (path === '/stalls') return;
    if (!behaviours[path]) return socket.end(`HTTP/1.1 ${path.slice(1)} No\r\nContent-Length: 0\r\n\r\n`);
    sockets.handleUpgrade(request, socket, head, (client) =>
      behaviours[path](
        client.on('error', () => {}),
        request,
      ),
    );
  });
  const port = await listen(server);
  return { port, url: `http://127.0.0.1:${port}`, paths };
}

const spec = (path, more?, ...assertions) => ({ target: 'api', path, ...more, assertions });
const socketTest = (key, path, more?, ...assertions) => testOf(key, 'websocket', spec(path, more, ...assertions));
const absent = (path) => ({ path, op: 'missing' });
const resultOf = ({ document }, key) => document.results.find((result) => result.key === key);

test('messages, refusals, closes and limits give the right verdicts', async () => {
  const { url } = await serveSockets();
  const steps = [
    { kind: 'websocket', spec: spec('/exact'), capture: { id: 'messages[0].id' } },
    {
      kind: 'websocket',
      spec: spec('/echo', { send: ['is ${captured.id}'] }, is('messages', ['is 9007199254740993'])),
    },
  ];
  const send = ['hi', { a: [1] }, null, ''];
  const run = await runTests(
    [
      socketTest('passed.echo', '/echo', { send, receive: 4 }, is('messages', send)),
      socketTest('passed.first', '/echo', { send, receive: 1 }, is('messages', ['hi'])),
      socketTest('passed.opens', '/echo', { protocols: ['v1'] }, is('status', 101), is('protocol', 'v1')),
      socketTest('passed.bytes', '/bytes', {}, is('messages[0].size', 2)),
      socketTest('passed.refused', '/401', { receive: 1 }, is('status', 401)),
      socketTest('passed.closed', '/policy', {}, is('closeCode', 1008)),
      testOf('passed.flow', 'flow', { steps }),
      socketTest('failed.rounded', '/exact', {}, is('messages[0].id', 9007199254740992)),
      socketTest('failed.short', '/leaves', { receive: 2 }, is('messages[0]', 'one'), is('closeCode', 4001)),
      socketTest('failed.refused', '/403', {}, { path: 'status', op: 'notEquals', value: 500 }),
      socketTest('failed.page', '/200'),
      socketTest('failed.policy', '/policy', {}, is('status', 101)),
      socketTest('failed.crash', '/crashes', { send: ['x'] }),
      socketTest('error.silent', '/one', { receive: 2, timeoutMs: 4000 }),
      socketTest('error.stalls', '/stalls', { timeoutMs: 500 }),
      socketTest('error.open', '/one', { timeoutMs: 500 }, absent('closeCode')),
      socketTest('error.nothing', '/one', { receive: 0 }, is('messages', [])),
      socketTest('error.huge', '/huge', { receive: 1 }),
      socketTest('error.many', '/many', { receive: 2 }),
      socketTest('error.down', '/', { target: 'down' }),
    ],
    { api: { type: 'http', url }, down: { type: 'http', url: `http://127.0.0.1:${await closedPort()}` } },
  );
  expectVerdictsByKey(run);
  for (const [key, message] of Object.entries({
    'failed.short': '1 of 2 messages came before the connection closed with the code 4001 (bye)',
    'failed.refused': 'refused with the status 403',
    'error.silent': '1 of 2 messages came',
    'error.huge': 'past the limit',
    'error.many': 'past the limit',
    'error.down': 'connection refused',
  }))
    expect(resultOf(run, key).message).toContain(message);
});

test("the upgrade has the target's credentials and a flow's cookies, and no output has them", async () => {
  const { url } = await serveSockets();
  const token = 'tok-4f9a1c77e2b0';
  const cookie = { path: 'messages[0].cookie', op: 'matches', value: '^sid=session-\\w+$' };
  const flow = (key, more, assertion) =>
    testOf(key, 'flow', {
      steps: [
        { kind: 'http', spec: { target: 'api', path: '/' } },
        { kind: 'websocket', spec: spec('/headers', more, assertion) },
      ],
    });
  const own = { target: 'site', headers: { Authorization: 'none' } };
  const run = await runTests(
    [
      socketTest(
        'passed.bearer',
        '/headers',
        {},
        { path: 'messages[0].authorization', op: 'contains', value: 'Bearer tok' },
      ),
      socketTest('passed.anonymous', '/headers', { anonymous: true }, absent('messages[0].authorization')),
      socketTest('passed.login', '/headers', { target: 'site' }, cookie),
      socketTest('passed.own', '/headers', own, absent('messages[0].cookie'), is('messages[0].authorization', 'none')),
      flow('passed.cookies', {}, cookie),
      flow('passed.stranger', { anonymous: true }, absent('messages[0].cookie')),
      flow('failed.flow', {}, is('messages[0].seen', '')),
      socketTest('failed.login', '/headers', { target: 'site' }, is('messages[0].seen', '')),
      socketTest(
        'failed.named',
        '/echo?token=abcdef123456',
        { send: [{ password: 'hunter2hunter2' }] },
        is('messages', []),
      ),
    ],
    {
      api: { type: 'http', url, auth: { type: 'bearer', token } },
      site: { type: 'http', url, auth: { type: 'login', request: { path: '/login' } } },
    },
    { args: ['--verbose'] },
  );
  expectVerdictsByKey(run);
  expect(JSON.stringify(run)).not.toMatch(new RegExp(`${token}|${session}|hunter2|abcdef123456`));
});

test("it goes through the proxy with the target's TLS, and is retried only if that is harmless", async () => {
  const { ca, server, client } = certificates();
  const { port, paths } = await serveSockets(createSecureServer({ ...server, ca, requestCert: true }));
  const tunnels = new Set();
  const proxy = createServer().on('connect', (request, socket) => {
    tunnels.add(request.url);
    const onward = connect(port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n')).on('error', () => {});
    socket.pipe(onward).pipe(socket);
  });
  const url = 'https://secure.test';
  const run = await runTests(
    [
      socketTest('passed.secure', '/one', {}, is('messages', ['one'])),
      socketTest('error.untrusted', '/one', { target: 'bare' }),
      socketTest('failed.listens', '/500?listens'),
      socketTest('failed.sends', '/500?sends', { send: ['x'] }),
      socketTest('failed.says', '/500?says', { send: ['x'], repeatable: true }),
    ],
    { api: { type: 'http', url, tls: { ca, ...client } }, bare: { type: 'http', url } },
    { args: ['--retries', '1'], env: { https_proxy: `http://127.0.0.1:${await listen(proxy)}`, no_proxy: '' } },
  );
  expectVerdictsByKey(run);
  expect([...tunnels]).toEqual(['secure.test:443']);
  const tries = (name) => paths.filter((path) => path.endsWith(name)).length;
  expect(['listens', 'sends', 'says'].map(tries)).toEqual([2, 1, 2]);
});

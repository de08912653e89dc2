import { createServer as createHttpServer, request as httpRequest } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer } from 'node:net';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { proxyFor } from '../../environments/http/proxy.ts';
import { certificates } from '../support/certificates.ts';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { closedPort, listen, serve } from '../support/servers.ts';
import { runTests, testOf } from '../support/verdict.ts';

const http = (key, path, spec = {}) => testOf(key, 'http', { target: 'api', path, ...spec });
const reads = (key, path, ...assertions) => http(key, path, { assertions });
const at = (url, fields = {}) => ({ api: { type: 'http', url, ...fields } });
const json = { 'content-type': 'application/json' };

/** A server with a fixed answer for each path: status, headers and body. */
const canned = (answers) =>
  serve(({ path }, response) => {
    const [status, headers, body] = answers[path];
    response.writeHead(status, headers).end(body);
  });

test('the spaces after the value of a header are not part of it', async () => {
  const reply = 'HTTP/1.1 200 OK\r\nX-Token: Bearer \t\r\nContent-Length: 0\r\n\r\n';
  const port = await listen(createServer((socket) => socket.once('data', () => socket.end(reply))));
  const tests = [reads('passed.trimmed', '/', is('headers.x-token', 'Bearer'))];
  expectVerdictsByKey(await runTests(tests, at(`http://127.0.0.1:${port}`)));
});

test('bodies are decompressed, decoded and parsed', async () => {
  const packed = (encoding, pack, status = 200) => [
    status,
    { ...json, 'content-encoding': encoding },
    pack('{"a":"é"}'),
  ];
  const { url } = await canned({
    '/gzip': packed('gzip', gzipSync, 404),
    '/deflate': packed('deflate', deflateSync),
    '/raw': packed('deflate', deflateRawSync),
    '/br': packed('br', brotliCompressSync, 500),
    '/twice': packed('gzip, br', (text) => brotliCompressSync(gzipSync(text))),
    '/torn': packed('gzip', (text) => gzipSync(text).subarray(0, 15)),
    '/bomb': packed('gzip', () => gzipSync(Buffer.alloc(33 * 2 ** 20))),
    '/large': [200, {}, Buffer.alloc(33 * 2 ** 20)],
    '/deep': [200, json, '['.repeat(101) + ']'.repeat(101)],
    '/windows': [200, { 'content-type': 'text/plain; charset="Windows-1252"' }, Buffer.from([0xe9, 0x80])],
    '/bom': [200, { 'content-type': 'application/problem+json' }, '\uFEFF{"id":9007199254740993}'],
    '/broken': [200, json, '{"a":'],
    '/text': [200, { 'content-type': 'text/plain' }, '{"a":1}'],
    '/none': [204, { ...json, 'content-encoding': 'gzip' }],
    '/repeats': [200, ['X-Dup', 'a', 'x-dup', 'b', 'Set-Cookie', 'a=1']],
  });
  const run = await runTests(
    [
      reads('passed.gzip', '/gzip', is('status', 404), is('body.a', 'é'), is('size', 10)),
      reads('passed.br', '/br', is('status', 500), is('body.a', 'é')),
      ...['deflate', 'raw', 'twice'].map((name) => reads(`passed.${name}`, name, is('body.a', 'é'))),
      ...['torn', 'bomb', 'large', 'deep'].map((name) => http(`error.${name}`, name)),
      reads('passed.charset', '/windows', is('body', 'é€')),
      reads('failed.bom', '/bom', is('body.id', 1)),
      reads('failed.broken', '/broken', { path: 'body.a', op: 'missing' }),
      reads('passed.broken-is-absent', '/broken', { path: 'body', op: 'missing' }),
      reads('passed.text', '/text', is('body', '{"a":1}')),
      reads('passed.204', '/none', is('text', '')),
      http('passed.head', '/deflate', { method: 'head', assertions: [is('size', 0)] }),
      reads('passed.repeats', '/repeats', is('headers.X-Dup', 'a, b'), is('headers.set-cookie', ['a=1'])),
    ],
    at(`${url}/`),
  );
  expectVerdictsByKey(run);
  expect(run.stdout).toContain('"actual":9007199254740993');
  expect(run.results['failed.broken'].message).toMatch(/does not parse/);
  for (const key of ['error.bomb', 'error.large']) expect(run.results[key].message).toMatch(/32 MiB/);
});

test('a status outside 2xx must be expected', async () => {
  const { url } = await canned({ '/404': [404, {}, 'gone'], '/503': [503, {}, 'down'] });
  expectVerdictsByKey(
    await runTests(
      [
        reads('failed.unread', '/404', is('text', 'gone')),
        reads('passed.read', '/404', is('ok', false)),
        reads('failed.5xx-by-ok', '/503', is('ok', false)),
        reads('failed.5xx-by-range', '/503', { path: 'status', op: 'atLeast', value: 400 }),
        reads('passed.5xx-named', '/503', { path: '$.status', op: 'oneOf', value: [502, 503] }),
      ],
      at(url),
    ),
  );
});

test('requests are sent as written', async () => {
  const { url, requests } = await serve(() => ({}));
  const run = await runTests(
    [
      http('passed.path', '/a/${api.ODD}', {
        query: { q: ['a b', 1], r: '${api.NUMBER}' },
        headers: { 'x-TENANT': 'own' },
      }),
      http('passed.whole', '${api.PATH}'),
      http('passed.json', '/json', { method: 'POST', body: { n: '${api.NUMBER}', s: '$${a.b} ${api.TRAP}' } }),
      http('passed.text', '/text', { method: 'PUT', body: '{ a' }),
      http('passed.form', '/form', { method: 'POST', form: { a: ['1+1', 'é'] } }),
      http('passed.parts', '/parts', {
        method: 'POST',
        multipart: { 'a"': 'x', file: { filename: 'f.txt', content: 'é' } },
      }),
      http('passed.anonymous', '/anonymous', { anonymous: true }),
      http('error.header', '/never', { headers: { a: '${api.LINES}' } }),
    ],
    at(`${url}/v1`, {
      headers: { 'X-Tenant': 'acme', 'X-Extra': '${api.KEY}' },
      secrets: { KEY: 'a-long-enough-key' },
      auth: { type: 'basic', username: 'demo', password: 'open-sesame' },
      vars: { ODD: 'x/y z?#%', NUMBER: 7, PATH: '/b?c=%20', TRAP: '$${api.KEY}', LINES: 'a\r\nb: c' },
    }),
  );
  expectVerdictsByKey(run);
  const sent = Object.fromEntries(requests.map((request) => [request.url, request]));
  expect(sent['/v1/a/x/y%20z%3F%23%25?q=a%20b&q=1&r=7'].headers).toMatchObject({
    'x-tenant': 'own',
    authorization: `Basic ${btoa('demo:open-sesame')}`,
  });
  expect(Object.keys(sent)).toContain('/v1/b?c=%20');
  expect(sent['/v1/json']).toMatchObject({ body: '{"n":7,"s":"${a.b} ${api.KEY}"}', headers: json });
  expect(sent['/v1/text'].headers['content-type']).toMatch(/^text\/plain/);
  expect(sent['/v1/form'].body).toBe('a=1%2B1&a=%C3%A9');
  const parts = await new Response(sent['/v1/parts'].body, { headers: sent['/v1/parts'].headers }).formData();
  expect([parts.get('a"'), await parts.get('file').text()]).toEqual(['x', 'é']);
  expect(Object.keys(sent['/v1/anonymous'].headers).filter((name) => /^x-|^auth/.test(name))).toEqual(['x-tenant']);
});

test('redirects behave as in a browser, and take no credential to another origin', async () => {
  const other = await serve(() => ({}));
  const { url } = await serve(({ path, method, body, headers }, response) => {
    const [, status, to] = path.split('/');
    if (status === 'end') return { method, body, cookie: headers.cookie };
    response
      .writeHead(Number(status), {
        location: { away: other.url, loop: path }[to] ?? '/end',
        'set-cookie': 'hop=1; Path=/',
      })
      .end();
  });
  const post = (status, ...assertions) =>
    http(`passed.${status}`, `/${status}`, { method: 'POST', body: 'x', assertions });
  const run = await runTests(
    [
      ...[301, 302, 303].map((status) => post(status, is('body', { method: 'GET', body: '', cookie: 'hop=1' }))),
      ...[307, 308].map((status) => post(status, is('body.method', 'POST'), is('body.body', 'x'))),
      http('passed.away', '/302/away', { headers: { 'X-Mine': 'k=${api.KEY}', 'X-Plain': 'yes', Cookie: 'a=b' } }),
      http('error.secret-body', '/307/away', { method: 'POST', body: { key: '${api.KEY}' } }),
      http('error.loop', '/302/loop', { allowError: true, assertions: [{ path: 'error', op: 'exists' }] }),
      testOf('skipped.origin', 'http', { url: `${other.url}/direct` }),
      testOf('passed.absolute', 'http', { url: `${url}/end` }),
    ],
    at(url, {
      headers: { 'X-Tenant': 'acme' },
      auth: { type: 'bearer', token: 'a-bearer-token' },
      secrets: { KEY: 'a-long-enough-key' },
    }),
  );
  expectVerdictsByKey(run);
  expect(run.results['skipped.origin'].message).toContain(other.url);
  expect(
    other.requests.map(({ headers }) => Object.keys(headers).filter((name) => /^(x-|auth|cookie)/.test(name))),
  ).toEqual([['x-plain']]);
});

test('a broken or stalled connection is an error that says what happened and where', async () => {
  const endings = {
    '/length': 'content-length: 99\r\n\r\nshort',
    '/closing': 'connection: close\r\ncontent-length: 99\r\n\r\nshort',
    '/chunked': 'connection: close\r\ntransfer-encoding: chunked\r\n\r\n5\r\nshort\r\n',
  };
  const port = await listen(
    createServer((socket) =>
      socket.once('data', (data) => {
        const path = String(data).split(' ')[1];
        if (endings[path]) socket.end(`HTTP/1.1 200 OK\r\n${endings[path]}`);
        if (path !== '/drip') return;
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        const timer = setInterval(() => socket.write('.'), 20);
        socket.on('close', () => clearInterval(timer));
      }),
    ),
  );
  const dead = await closedPort();
  const refused = (key, ...assertions) => http(key, '/', { target: 'dead', allowError: true, assertions });
  const run = await runTests(
    [
      ...Object.keys(endings).map((path) => http(`error.${path}`, path)),
      http('error.drip', '/drip', { timeoutMs: 300, allowError: true, assertions: [{ path: 'error', op: 'exists' }] }),
      http('error.handshake', '/', { target: 'stalled', timeoutMs: 300 }),
      refused('error.outage', is('ok', false)),
      refused('passed.read', is('error.code', 'ECONNREFUSED')),
    ],
    {
      ...at(`http://127.0.0.1:${port}`),
      stalled: { type: 'http', url: `https://127.0.0.1:${port}` },
      dead: { type: 'http', url: `http://localhost:${dead}` },
    },
  );
  expectVerdictsByKey(run);
  expect(run.results['error./length'].message).toMatch(/cut short/);
  expect(run.results['error.outage']).toMatchObject({
    message: expect.stringContaining(`localhost:${dead}: connection refused`),
    failure: { classification: 'environment-failure' },
  });
});

test('a kept-alive socket that the server closes causes no red, and nothing unsafe is sent twice', async () => {
  const used = new WeakSet();
  const { url, requests } = await serve(({ path }, _, { socket }) => {
    if (used.has(socket) || path === '/always') return void socket.destroy();
    used.add(socket);
    return {};
  });
  const tests = ['GET', 'GET', 'POST', 'GET', 'DELETE'].map((method, index) =>
    http(`passed.${index}`, '/', { method }),
  );
  expectVerdictsByKey(
    await runTests([...tests, http('error.post', '/always', { method: 'POST' })], at(url, { concurrency: 1 })),
  );
  expect(requests.map(({ method }) => method).filter((method) => method !== 'GET')).toEqual(['POST', 'DELETE', 'POST']);
});

test('a private authority and client certificates work directly and through a proxy', async () => {
  const { ca, server, client } = certificates();
  const port = await listen(
    createHttpsServer({ ...server, ca, requestCert: true }, (request, response) =>
      response.end(request.socket.getPeerCertificate().subject.CN),
    ),
  );
  const plain = await serve(() => ({}));
  const seen = [];
  const proxy = createHttpServer((request, response) => {
    seen.push(request.url);
    request.pipe(httpRequest(plain.url, (answer) => answer.pipe(response)));
  }).on('connect', (request, socket) => {
    seen.push(`${request.url} ${request.headers['proxy-authorization']}`);
    const upstream = connect(port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n')).on('error', () => {});
    socket.pipe(upstream).pipe(socket);
  });
  const address = `http://me:proxy-password@127.0.0.1:${await listen(proxy)}`;
  const tls = { ca: 'ca.pem', cert: 'client.pem', key: 'client.key' };
  const targets = {
    'passed-direct': { url: `https://127.0.0.1:${port}`, tls },
    'passed-tunnel': { url: 'https://secure.test', tls },
    'passed-plain': { url: 'http://plain.test' },
    'error-untrusted': { url: `https://127.0.0.1:${port}` },
    'error-no-certificate': { url: `https://127.0.0.1:${port}`, tls: { ca: 'ca.pem' } },
    'error-wrong-name': { url: 'https://other.test', tls },
  };
  const run = await runTests(
    Object.keys(targets).map((target) => http(target.replace('-', '.'), '/', { target })),
    Object.fromEntries(Object.entries(targets).map(([name, target]) => [name, { type: 'http', ...target }])),
    {
      files: { 'ca.pem': ca, 'client.pem': client.cert, 'client.key': client.key },
      env: { HTTPS_PROXY: address, http_proxy: address },
    },
  );
  expectVerdictsByKey(run);
  const login = `Basic ${btoa('me:proxy-password')}`;
  expect(seen.sort()).toEqual(['http://plain.test/', `other.test:443 ${login}`, `secure.test:443 ${login}`]);
});

test.each([
  ['http://api.test', '', true],
  ['http://api.test', 'other, .TEST', false],
  ['http://notapi.test', 'api.test', true],
  ['http://api.test:81', 'api.test:80', true],
  ['http://api.test', '*', false],
  ['http://192.0.2.7', '192.0.2.0/24', false],
  ['http://[2001:db8::1]', '2001:db8::1', false],
  ['http://localhost:3000', '', false],
])('%s with NO_PROXY=%s goes by the proxy: %s', (url, NO_PROXY, isProxied) => {
  expect(Boolean(proxyFor(new URL(url), { HTTP_PROXY: 'proxy.test:3128', NO_PROXY }))).toBe(isProxied);
});

test('IPv6', async () => {
  const port = await listen(
    createHttpServer((_, response) => response.end('six')),
    '::1',
  );
  expectVerdictsByKey(await runTests([reads('passed.six', '/', is('text', 'six'))], at(`http://[::1]:${port}`)));
});

test('an OAuth token is fetched once, renewed when it expires, and never shown', async () => {
  const issued = { lasting: 0, brief: 0, wrong: 0 };
  const { url } = await serve(({ path, headers }, response) => {
    const [, route, name] = path.split('/');
    if (route !== 'token') return { generation: headers.authorization.at(-1), echo: headers.authorization };
    issued[name]++;
    if (name === 'wrong') response.statusCode = 403;
    return { access_token: `minted-${name}-${issued[name]}`, expires_in: name === 'brief' ? 0.05 : 3600 };
  });
  const target = (name) => [
    name,
    {
      type: 'http',
      url,
      auth: { type: 'oauth2', tokenUrl: `${url}/token/${name}`, clientId: 'id', clientSecret: 'client-secret' },
    },
  ];
  const run = await runTests(
    [
      ...Array.from({ length: 40 }, (_, index) => http(`passed.${index}`, '/', { target: 'lasting' })),
      http('passed.renewed', '/', {
        target: 'brief',
        poll: { forMs: 20_000, everyMs: 100 },
        assertions: [is('body.generation', '2')],
      }),
      http('error.login', '/', { target: 'wrong', allowError: true, assertions: [{ path: 'error', op: 'exists' }] }),
    ],
    Object.fromEntries(Object.keys(issued).map(target)),
    { args: ['--verbose'] },
  );
  expectVerdictsByKey(run);
  expect(issued).toEqual({ lasting: 1, brief: 2, wrong: 1 });
  expect(run.stdout).not.toContain('minted-');
});

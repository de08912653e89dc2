import { createServer } from 'node:http';
import { constants, createServer as createCleartextServer, createSecureServer } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { isQuery } from '../../kinds/http/graphql.ts';
import { certificates } from '../support/certificates.ts';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { listen, serve } from '../support/servers.ts';
import { projectWith, runTests, testOf, verdict } from '../support/verdict.ts';

const testsOf = (cases) =>
  Object.entries(cases).map(([key, spec]: [string, object]) =>
    testOf(key, 'http', { target: 'api', path: '/', assertions: [is('status', 200)], ...spec }),
  );

test('HTTP/2 and the certificate, directly and through a proxy', async () => {
  const { ca, server } = certificates();
  const seen = [];
  const handle = async (request, response) => {
    const { url, stream } = request;
    const count = seen.filter((earlier) => earlier === url).length;
    seen.push(url);
    stream?.on('error', () => {});
    if (url === '/hang') return;
    if (url === '/refuse' && count === 0) return stream.close(constants.NGHTTP2_REFUSED_STREAM);
    if (url === '/old' && stream) return stream.close(constants.NGHTTP2_HTTP_1_1_REQUIRED);
    if (url === '/drop') return stream.session.destroy();
    if (url === '/cut') return response.write('half', () => setTimeout(() => stream.destroy(), 20));
    if (url === '/goaway') stream.session.goaway(0, stream.id);
    if (url === '/slow') await new Promise((resolve) => setTimeout(resolve, 900));
    if (url === '/events') return response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: 1\n\n');
    response.setHeader('x-note', request.headers['x-note'] ?? 'none');
    response.setHeader('set-cookie', ['a=1', 'b=2']);
    response.end(`${request.headers[':authority']} ${Buffer.concat(await request.toArray())}`);
  };
  const at = async (made, scheme = 'https') => `${scheme}://127.0.0.1:${await listen(made)}`;
  const only2 = await at(createSecureServer({ ...server, settings: { maxConcurrentStreams: 3 } }, handle));
  // Dropping a connection ends every request on it, so no other test may share that server.
  const dropping = await at(createSecureServer(server, handle));
  const only1 = await at(createHttpsServer({ ...server, maxVersion: 'TLSv1.2' }, handle));
  const both = await at(createSecureServer({ ...server, allowHTTP1: true }, handle));
  const cleartext = await at(createCleartextServer(handle), 'http');
  const plain = await at(createServer(handle), 'http');
  const proxy = createServer().on('connect', (_request, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(Number(new URL(only2).port), '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  const target = (url, httpVersion?) => ({ type: 'http', url, httpVersion, tls: { ca }, concurrency: 4 });
  const speaks = (target, version) => ({ target, assertions: [is('httpVersion', version)] });
  const certified = [is('tls.daysLeft', 1), is('tls.issuer', 'CN=authority'), is('tls.subject', 'CN=server')];
  const many = Array.from({ length: 24 }, (_, index) => [
    `passed.tls${index}`,
    { target: index % 2 ? 'api' : 'old', method: index % 3 ? 'GET' : 'POST', assertions: certified },
  ]);
  const run = await runTests(
    testsOf({
      ...Object.fromEntries(many),
      'error.hang': { path: '/hang', timeoutMs: 400 },
      'passed.beside': { path: '/slow' },
      'passed.goaway': { path: '/goaway' },
      'passed.refused': { path: '/refuse', method: 'POST', body: 'x' },
      'error.dropped': { target: 'dropping', path: '/drop', method: 'POST' },
      'error.cut': { path: '/cut' },
      'passed.head': { method: 'HEAD' },
      'passed.events': { path: '/events', stream: { events: 1 }, assertions: [is('events[0].data', 1)] },
      'passed.headers': {
        ...{ method: 'PUT', body: 'é', headers: { Host: 'secure.test', Connection: 'close' } },
        assertions: [is('text', 'secure.test é'), is('cookies.b.value', '2')],
      },
      'passed.padded': { headers: { 'x-note': ' a ' }, assertions: [is('headers.x-note', 'a')] },
      'error.control': { headers: { 'x-note': 'a\u0001b' } },
      'passed.default': speaks('api', '2'),
      'passed.required': { ...speaks('both', '1.1'), path: '/old', method: 'POST' },
      'error.required': { target: 'cleartext', path: '/old' },
      'passed.both': speaks('both', '2'),
      'passed.connection': { target: 'both', assertions: [is('headers.connection', 'keep-alive')] },
      'passed.insists': speaks('insists', '1.1'),
      'passed.cleartext': speaks('cleartext', '2'),
      'passed.proxied': { target: 'proxied', assertions: [is('httpVersion', '2'), ...certified] },
      'error.not1': { target: 'not1' },
      'error.not2': { target: 'not2' },
      'error.plain2': { target: 'plain2' },
      'failed.plain': { target: 'plain', assertions: certified },
    }),
    {
      ...{ api: target(only2), old: target(only1), both: target(both), insists: target(both, 1.1) },
      ...{ cleartext: target(cleartext, 2), proxied: target('https://secure.test'), plain: target(plain) },
      ...{ not1: target(only2, '1.1'), not2: target(only1, '2'), plain2: target(plain, '2') },
      dropping: target(dropping),
    },
    { env: { HTTPS_PROXY: await at(proxy, 'http'), https_proxy: '', NO_PROXY: '', no_proxy: '' } },
  );
  expectVerdictsByKey(run);
  expect(seen.filter((url) => url === '/drop')).toHaveLength(1);
  for (const key of ['not1', 'not2', 'plain2']) expect(run.results[`error.${key}`].message).toMatch(/does not speak/);
  expect(run.results['failed.plain'].message).toContain('plain HTTP');
});

test('GraphQL replies and event streams are green only when they are what was asked for', async () => {
  const { url, requests } = await serve(({ path, body }, response) => {
    if (path === '/errors') return { data: { a: 1 }, errors: [{ message: 'no b' }] };
    if (path === '/other') return { hello: 1 };
    if (path === '/') return { data: { sent: body && JSON.parse(body) } };
    response.setHeader('content-type', 'text/event-stream');
    response.setHeader('content-encoding', 'none');
    if (path === '/complete') return void response.end('event: complete\ndata:\n\n');
    if (path === '/late') return void response.end('data: {"data":{}}\n\ndata: {"errors":[{"message":"late"}]}\n\n');
    response.write(
      ': hi\r\nevent: a\r\nid: 7\r\ndata: {"token": "tok-8f3a9c1d77e2"}\r\n\r\ndata: é\rdata: b\r\rdata: cut',
    );
    if (path === '/ends') response.end();
  });
  const graphql = { query: 'query A($n: Int) { a(n: $n) }', variables: { n: 1 }, operationName: 'A' };
  const second = is('events[1]', { event: 'message', data: 'é\nb' });
  const late = (path, op) => ({ graphql, path: '/late', stream: { events: 2 }, assertions: [{ path, op }] });
  const cases = testsOf({
    'failed.late': late('events[0].data.errors', 'missing'),
    'passed.late': late('events[1].data.errors', 'exists'),
    'failed.complete': { graphql, path: '/complete', stream: { events: 1 } },
    'passed.query': { graphql, assertions: [is('body.data.sent', graphql)] },
    'passed.get': { graphql, method: 'GET' },
    'failed.errors': { graphql, path: '/errors', assertions: [is('body.data.a', 1)] },
    'passed.errors': { graphql, path: '/errors', assertions: [is('body.errors[0].message', 'no b')] },
    'failed.other': { graphql, path: '/other' },
    'passed.events': { path: '/open', stream: { events: 2 }, assertions: [is('events[0].id', '7'), second] },
    'failed.fewer': { path: '/ends', stream: { events: 3 } },
    'error.waits': { path: '/open', stream: { events: 3 }, timeoutMs: 1000 },
    'failed.type': { path: '/other', stream: { events: 1 } },
  });
  const targets = { api: { type: 'http', url } };
  const run = await runTests(cases, targets);
  expectVerdictsByKey(run);
  expect(run.results['failed.errors'].message).toContain('no b');
  expect(run.results['failed.fewer'].message).toContain('2 of 3 events came');
  expect(run.results['error.waits'].message).toContain('2 of 3 events came');
  expect(requests.some(({ url }) => url.includes('variables=%7B%22n%22%3A1%7D'))).toBe(true);
  const answered = cases.filter(({ key }) => key !== 'error.waits');
  const shown = await verdict(['run', '--show-http'], { cwd: projectWith(answered, targets) });
  expect(shown.stdout + shown.stderr).toContain('event: a');
  expect(run.stdout + shown.stdout + shown.stderr).not.toContain('8f3a9c1d77e2');

  const spliced = testsOf({
    a: { graphql: { query: '{ a(n: "${uuid}") }' } },
    b: { assertions: ['httpVersion equals 2'] },
  });
  const refused = await verdict(['run'], { cwd: projectWith(spliced, targets) });
  expect(refused.stdout + refused.stderr).toContain('pass its value in');
  expect(refused.stdout + refused.stderr).toContain('httpVersion is text; quote');
});

test.each([
  ['{ mutation }', undefined, true],
  ['# mutation {\nquery ($a: In = {b: "} mutation {"}) { a } fragment F on T { b }', undefined, true],
  ['# query\nmutation { a }', undefined, false],
  ['query A { a(b: """ " } """) } mutation B { b }', 'A', true],
  ['query A { a } mutation B { b }', 'B', false],
  ['query A { a } mutation B { b }', '${name}', false],
  ['query A { a', undefined, false],
])('%j with the operation %s is repeatable: %s', (query, operationName, expected) => {
  expect(isQuery({ query, operationName })).toBe(expected);
});

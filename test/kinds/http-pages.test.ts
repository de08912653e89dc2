import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { listen, serve } from '../support/servers.ts';
import { runTests, testOf } from '../support/verdict.ts';

const http = (key, path, spec = {}) => testOf(key, 'http', { target: 'api', path, ...spec });
const at = (url) => ({ api: { type: 'http', url } });
const bytes = (text) => Buffer.from(text, 'latin1');

test('a body is read in the charset that it declares, and has no text if it is not valid in that', async () => {
  const bodies = {
    'passed.meta': ['text/html', bytes('<!doctype html><meta charset=iso-8859-1>\xe9')],
    'passed.pragma': [
      'text/html',
      bytes('<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=macintosh">\x8e'),
    ],
    'passed.comment': ['text/html', '<!-- <meta charset=latin1> -->é'],
    'passed.header-wins': ['text/html; charset=utf-8', '<meta charset=latin1>é'],
    'passed.unknown-label': ['text/html; charset=none', bytes('<meta charset=latin1>\xe9')],
    'passed.xml': ['application/rss+xml', bytes('<?xml version="1.0" encoding="ISO-8859-1"?><a>\xe9</a>')],
    'passed.meta-in-xml': ['text/xml', '<?xml version="1.0"?><meta charset="latin1"/>é'],
    'passed.meta-in-text': ['text/plain', '<meta charset=latin1>é'],
    'passed.mark': ['text/plain', Buffer.from('\uFEFFé', 'utf16le')],
    'passed.mark-wins': ['text/plain; charset=latin1', '\uFEFFé'],
    'failed.binary': ['image/png', bytes('\x89PNG\xc3\xa9')],
    'failed.json': ['application/json', bytes('"\xc3\xa9\xff"')],
    'failed.declared': ['text/html', bytes('<meta charset=shift_jis>\x81')],
  };
  const { url } = await serve(({ path }, response) => {
    const [type, body] = bodies[path.split('/').at(-1)];
    response.setHeader('content-type', type).end(body);
  });
  const readsAll = ['text', 'body'].map((path) => ({ path, op: 'contains', value: 'é' }));
  const run = await runTests(
    [
      ...Object.keys(bodies).map((key) => http(key, key, { assertions: readsAll })),
      http('passed.size', 'failed.binary', { assertions: [is('size', 6), { path: 'text', op: 'missing' }] }),
      testOf('failed.payload', 'endpoint', {
        endpoint: 'failed.binary',
        assertions: [{ path: 'payload', op: 'notContains', value: 'x' }],
      }),
    ],
    { ...at(url), endpoints: { type: 'endpoints', url } },
  );
  expectVerdictsByKey(run);
  for (const key of ['binary', 'json', 'payload'])
    expect(run.results[`failed.${key}`].message).toMatch(/not valid UTF-8/);
  expect(run.results['failed.declared'].message).toMatch(/not valid SHIFT_JIS/);
});

test('a redirect to a login page fails, unless an assertion looks at where it ended', async () => {
  const pages = {
    login: '<form><input type="password"></form>',
    shouted: "<INPUT data-rule='a > b'\nTYPE = Password>",
    latin: bytes('\xe9<input type=password>'),
    mention: '<!-- <input type=password> --><script>"<input type=password>"</script><input data-type=password>',
  };
  const { url } = await serve(({ path }, response) => {
    const [, first, second] = path.split('/');
    if (second) response.writeHead(302, { location: `/${second}?state=unnamed` }).end();
    else response.setHeader('content-type', 'text/html').end(pages[first]);
  });
  const ok = (key, path, ...more) => http(key, path, { assertions: [is('status', 200), ...more] });
  const run = await runTests(
    [
      ...['login', 'shouted', 'latin'].map((page) => ok(`failed.${page}`, `/to/${page}`)),
      http('failed.unasserted', '/to/login'),
      ...['url', 'text', 'body'].map((path) => ok(`passed.${path}`, '/to/login', { path, op: 'exists' })),
      ok('passed.direct', '/login'),
      ok('passed.mention', '/to/mention'),
    ],
    at(url),
  );
  expectVerdictsByKey(run);
  expect(run.results['failed.login'].message).toContain(`${url}/login, a page with a password field`);
});

test("an anonymous step neither sends nor changes a flow's cookies", async () => {
  const { url, requests } = await serve(({ path }, response) => {
    if (path === '/') return {};
    response.writeHead(302, { location: '/', 'set-cookie': `sid=${path.slice(1)}` }).end();
  });
  const step = (path, anonymous = false) => ({ kind: 'http', spec: { target: 'api', path, anonymous } });
  const steps = [step('/member'), step('/guest', true), step('/'), step('/', true)];
  expectVerdictsByKey(await runTests([testOf('passed.flow', 'flow', { steps })], at(url)));
  expect(requests.map(({ headers }) => headers.cookie)).toEqual([
    ...[undefined, 'sid=member'],
    ...[undefined, 'sid=guest'],
    ...['sid=member', undefined],
  ]);
});

test('interim responses are read past, directly and through a proxy', async () => {
  const interim = ['100 Continue', '103 Early Hints\r\nlink: </a>', '100 Continue', '102 Processing'];
  const port = await listen(
    createServer((socket) =>
      socket.on('data', (data) => {
        if (!/^[A-Z]+ /.test(String(data))) return;
        for (const line of interim) socket.write(`HTTP/1.1 ${line}\r\n\r\n`);
        if (String(data).includes('/alone')) socket.end();
        else socket.write(`HTTP/1.1 201 Created\r\ncontent-length: 2\r\n\r\n${/^HEAD/.test(String(data)) ? '' : 'ok'}`);
      }),
    ),
  );
  const url = `http://127.0.0.1:${port}`;
  const assertions = [is('status', 201), { path: 'headers.link', op: 'missing' }];
  expectVerdictsByKey(
    await runTests(
      [
        ...['GET', 'HEAD', 'POST', 'GET'].map((method, index) => http(`passed.${index}`, '/', { method, assertions })),
        http('passed.proxied', '/', { target: 'far', assertions }),
        http('error.alone', '/alone'),
      ],
      { api: { type: 'http', url, concurrency: 1 }, far: { type: 'http', url: 'http://far.test' } },
      { env: { http_proxy: url } },
    ),
  );
});

import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { certificates } from '../../support/certificates.ts';
import { browserTest, open, runTests, sees } from './run.ts';
import { redirect, reply, serve } from './site.ts';

const outcomes = ({ results }) => Object.values(results).map(({ verdict, message }) => message ?? verdict);

test("a target's headers reach its origin and no other", async () => {
  const [app, neighbour, stranger] = [await serve({}), await serve({}), await serve({}, { host: 'localhost' })];
  for (const other of [neighbour, stranger]) {
    Object.assign(other.routes, {
      '/frame': `<iframe src=${app.url}/nested></iframe>`,
      '/back': redirect(`${app.url}/end`),
    });
  }
  Object.assign(app.routes, {
    '/': `<iframe src=${stranger.url}/frame></iframe><img src=${neighbour.url}/image><img src=/image-away>
      <script>fetch('/fetch-away', { mode: 'no-cors' }); fetch('/own', { headers: { authorization: 'Bearer own' } })</script>`,
    '/away': redirect(`${neighbour.url}/back`),
    '/image-away': redirect(`${stranger.url}/image`),
    '/fetch-away': redirect(`${neighbour.url}/fetch`),
    '/end': 'The end',
    '/public': 'Public',
    '/cookie': redirect(`${neighbour.url}/frame`),
  });
  const run = await runTests(
    [
      browserTest('headers', [open('/', { waitUntil: 'networkidle' }), open('/away'), sees('The end')]),
      browserTest('anonymous', [open('/public')], { anonymous: true }),
      browserTest('cookie', [open('/cookie')], { target: 'gated' }),
    ],
    {
      app: {
        url: app.url,
        secrets: { KEY: 'key-8c1f4e7a' },
        headers: { 'X-Key': '${app.KEY}', 'X-Tenant': 'acme' },
        auth: { type: 'bearer', token: 'token-2d9b6a3c' },
      },
      neighbour: { url: neighbour.url, headers: { 'X-Key': 'never opened' } },
      gated: { url: app.url, headers: { Cookie: 'gate=open-5e1d' } },
    },
  );
  expect(outcomes(run)).toEqual(['passed', 'passed', 'passed']);

  const lent = ({ headers }) =>
    [headers['x-key'], headers['x-tenant'], headers.authorization, headers.cookie].filter(Boolean);
  for (const path of ['/', '/image-away', '/away', '/end']) {
    expect(app.to(path).map(lent), path).toEqual([['key-8c1f4e7a', 'acme', 'Bearer token-2d9b6a3c']]);
  }
  expect(app.to('/nested').flatMap(lent)).toContain('key-8c1f4e7a');
  expect(app.to('/own')[0].headers.authorization).toBe('Bearer own');
  expect(app.to('/public').map(lent)).toEqual([['acme']]);
  expect(app.to('/cookie').map(lent)).toEqual([['gate=open-5e1d']]);
  const abroad = [...neighbour.requests, ...stranger.requests];
  expect(abroad.map(({ path }) => path)).toEqual(expect.arrayContaining(['/frame', '/image', '/fetch', '/back']));
  expect(abroad.flatMap(lent)).toEqual([]);
});

test('a private authority and a client certificate apply, with every check on', async () => {
  const { ca, server, client, expired } = certificates();
  const routes = {
    '/': '<form method=post action=/save><input name=title value=é><button>Save</button></form>',
    '/save': async (request, response) =>
      redirect(`/saved?${await text(request)}`, { 'set-cookie': ['a=1', 'b=2'] })(request, response),
    '/saved': (request, response) =>
      reply(200, gzipSync(`${request.url} ${request.headers.cookie}`), { 'content-encoding': 'gzip' })(
        request,
        response,
      ),
  };
  const mutual = await serve(routes, { tls: { ...server, ca, requestCert: true } });
  const [unknown, wrongName] = [
    await serve(routes, { tls: server }),
    await serve(routes, { tls: server, host: 'localhost' }),
  ];
  const steps = [open('/'), { action: 'click', element: 'button' }, sees('/saved?title=%C3%A9 a=1; b=2')];
  const targets = {
    trusted: { url: mutual.url, tls: { ca, ...client } },
    nameless: { url: mutual.url, tls: { ca } },
    unknown: { url: unknown.url },
    misnamed: { url: wrongName.url, tls: { ca } },
    expired: { url: (await serve(routes, { tls: expired() })).url, tls: { ca } },
  };
  const run = await runTests(
    Object.keys(targets).map((target) => browserTest(target, steps, { target })),
    targets,
  );
  expect(outcomes(run)).toEqual([
    'passed',
    expect.stringContaining('could not be loaded'),
    expect.stringContaining('ERR_CERT_AUTHORITY_INVALID'),
    expect.stringContaining('ERR_TLS_CERT_ALTNAME_INVALID'),
    expect.stringContaining('CERT_HAS_EXPIRED'),
  ]);
});

test('a proxy carries all but loopback, and only it is given its password', async () => {
  const login = `Basic ${btoa('demo:p@ss-7c2e91')}`;
  const guarded = (handler) => (request, response) =>
    (request.headers['proxy-authorization'] === login
      ? handler
      : reply(407, '', { 'proxy-authenticate': 'Basic realm="p"' }))(request, response);
  const proxy = await serve({ '/': guarded(reply(200, 'Through the proxy')) });
  const local = await serve({ '/': 'Direct', '/asks': reply(401, 'Who?', { 'www-authenticate': 'Basic realm="a"' }) });
  const run = await runTests(
    [
      browserTest('far', [open('/'), sees('Through the proxy')]),
      browserTest('near', [open('/'), sees('Direct'), open('/asks', { status: 401 })], { target: 'local' }),
    ],
    { app: { url: 'http://shop.test' }, local: { url: local.url } },
    { env: { http_proxy: proxy.url.replace('//', '//demo:p%40ss-7c2e91@'), no_proxy: 'other.test' } },
  );
  expect(outcomes(run)).toEqual(['passed', 'passed']);
  expect(
    local.requests.flatMap(({ headers }) => headers.authorization ?? headers['proxy-authorization'] ?? []),
  ).toEqual([]);
});

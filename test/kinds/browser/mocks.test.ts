import { expect, test } from 'vitest';
import { matchesPath } from '../../../kinds/browser/path-glob.ts';
import { browserTest, flowTest, open, runTests, sees } from './run.ts';
import { reply, serve } from './site.ts';

test.each([
  ['/api/*', '/api/a?x=1', true],
  ['/api/*', '/api/a/b', false],
  ['/api/**', '/shop/api/a/b', true],
  ['/ping/api', '/shopping/api', false],
  ['/a?x=*', '/a?x=1/2', true],
  ['/a?x=1', '/a?x=2', false],
  ['/é', '/é', true],
  ['https://*.test:443/a', '/a', true],
  ['https://other.test/**', '/a', false],
  [`${'**a'.repeat(50)}b`, `/${'a'.repeat(2000)}`, false],
])('glob %# matches as it should', (glob, path, expected) => {
  expect(matchesPath(glob, new URL(path, 'https://app.test'), '/shop')).toBe(expected);
});

test('mocks and emulation, in tests and in flows', async () => {
  const other = await serve({ '/api/items': reply(200, 'real abroad', { 'access-control-allow-origin': '*' }) });
  const asking = (
    url,
  ) => `<body><script>fetch('${url}').then(async (r) => r.status + ' ' + await r.text(), () => 'broken')
    .then((text) => document.body.append(text))</script>`;
  const app = await serve({
    '/': asking('/api/items'),
    '/abroad': asking(`${other.url}/api/items`),
    '/api/items': reply(200, 'real'),
    '/who': `<body><script>document.body.append([navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone,
      matchMedia('(prefers-color-scheme: dark)').matches, /Pixel 7/.test(navigator.userAgent), screen.width].join(' '))</script>`,
  });
  const mocked = (key, page, text, mock) =>
    browserTest(key, [open(page), sees(text)], { consoleErrors: 'fail', mocks: [{ path: '/api/*', ...mock }] });
  const step = (spec, ...steps) => ({ kind: 'browser', spec: { ...spec, steps } });
  const emulation = { device: 'Pixel 7', locale: 'de-DE', timeZone: 'Asia/Tokyo', colorScheme: 'dark' };
  const emulated = [open('/who'), sees('de-DE Asia/Tokyo true true 412')];
  const { results } = await runTests(
    [
      mocked('json', '/', '200 {"shop":"acme"}', { body: { shop: '${app.SHOP}' } }),
      mocked('outage', '/', '503 down', { method: 'get', status: 503, body: 'down' }),
      mocked('abort', '/', 'broken', { abort: true }),
      mocked('abroad', '/abroad', '200 fake', { path: `${other.url}/**`, body: 'fake' }),
      mocked('own-only', '/abroad', 'real abroad', {}),
      mocked('unasked', '/', '200 real', { method: 'POST' }),
      flowTest('ends', [
        step({ mocks: [{ path: '/api/items', body: 'fake' }] }, open('/'), sees('200 fake')),
        step({}, open('/'), sees('200 real')),
      ]),
      flowTest('kept', [step(emulation, ...emulated), step({ locale: 'de-DE' }, ...emulated)]),
      flowTest('changed', [step({}, open('/who')), step({ locale: 'fr' }, open('/who'))]),
      browserTest('device', [open('/who')], { device: 'Pixle 7' }),
    ],
    { app: { url: app.url, vars: { SHOP: 'acme' }, headers: { 'X-Tenant': 'acme' } } },
  );
  expect(
    Object.fromEntries(Object.entries(results).map(([key, { verdict, message }]) => [key, message ?? verdict])),
  ).toEqual({
    ...{ json: 'passed', outage: 'passed', abort: 'passed', abroad: 'passed', ends: 'passed', kept: 'passed' },
    'own-only': expect.stringContaining('nothing asked for mock 1, /api/*'),
    unasked: expect.stringContaining(`mock 1, POST /api/* (the nearest requests: GET ${app.url}/api/items`),
    changed: expect.stringContaining('locale cannot become "fr"'),
    device: expect.stringContaining('did you mean "Pixel 7"?'),
  });
  expect(results.unasked.verdict).toBe('failed');
});

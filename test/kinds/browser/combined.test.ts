import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { browserTest, flowTest, open, runTests, sees } from './run.ts';
import { reply, serve } from './site.ts';

const click = (element, more = {}) => ({ action: 'click', element, ...more });
const headers = { 'X-Tenant': 'acme' };

test('a secret stays hidden when the page sends each keystroke, or names a download after it', async () => {
  const secrets = { LONG: 'Zq7x/Wv9 Kd2&Lm4-Np6RtYb8Hc3Jf5Gs1Qw0Ue', PIN: '8642' };
  const app = await serve({
    '/': `<input oninput="fetch('/suggest?q=' + encodeURIComponent(value)); console.error('no match for ' + value + '!')">
      <a href=/ target=_blank>Search</a>`,
    '/files': '<a href=/file>File</a>',
    '/file': reply(200, 'Text', { 'content-disposition': `attachment; filename="${secrets.LONG}.txt"` }),
    '/suggest': reply(404),
  });
  const steps = (text) => [
    open('/'),
    click('a', { popup: true }),
    { action: 'type', element: 'input', text },
    sees('Found', { timeoutMs: 300 }),
  ];
  const mocks = [{ path: '/suggestions' }];
  const run = await runTests(
    [
      browserTest('long', steps('find ${app.LONG}'), { mocks }),
      browserTest('pin', steps('${app.PIN}')),
      browserTest('file', [
        open('/files'),
        { action: 'download', element: 'a', as: 'file' },
        sees('Found', { timeoutMs: 100 }),
      ]),
    ],
    { app: { url: app.url, headers, secrets } },
    { args: ['--trace'] },
  );
  expect(run.verdicts).toEqual({ long: 'failed', pin: 'failed', file: 'failed' });
  const traces = Object.values(run.results).flatMap(({ evidence }) => {
    const entries = unzipSync(readFileSync(join(run.cwd, evidence.find(({ type }) => type === 'trace').path)));
    return [entries['trace.trace'], entries['trace.network']].map((bytes) => Buffer.from(bytes).toString());
  });
  const all = [run.output, JSON.stringify(run.results), ...traces].join('\n').replace(/base64,[^"]*/g, '');
  expect(all).toContain('/suggest?q=[redacted]');
  expect(all.match(/Zq7x|Wv9|Lm4|Gs1Q|(q=|for )86/g)).toBeNull();
});

test('an expected error excuses no later one', async () => {
  const app = await serve({
    '/': `<button id=save onclick="fetch('/api', { method: 'POST' })">Save</button>
      <button id=load onclick="fetch('/api')">Load</button><a href=/other target=_blank>Other</a>`,
    '/other': `<script>fetch('/api', { method: 'POST' })</script>`,
    '/api': reply(409),
  });
  const expected = { action: 'expectResponse', method: 'POST', path: '/api', status: 409 };
  const mocks = [{ path: '/api', method: 'POST', status: 409 }];
  const consoleErrors = 'fail';
  const cases = {
    mocked: [[click('#save'), expected], { mocks }],
    twice: [[click('#save'), expected, expected]],
    elsewhere: [[click('a'), expected]],
    'mocked-elsewhere': [[click('a'), expected], { mocks }],
  };
  const run = await runTests(
    [
      ...Object.entries(cases).map(([key, [steps, spec]]) =>
        browserTest(key, [open('/'), ...steps, click('#load')], { ...spec, consoleErrors }),
      ),
      flowTest('flow', [
        { kind: 'browser', spec: { steps: [open('/'), click('#save')] } },
        { kind: 'browser', spec: { steps: [expected, click('#load')], consoleErrors } },
      ]),
    ],
    { app: { url: app.url } },
  );
  expect(Object.values(run.results).map(({ key, message = 'passed' }) => `${key}: ${message}`)).toEqual(
    [...Object.keys(cases), 'flow'].map((key) =>
      expect.stringMatching(`^${key}: .*#load.*the console has an error.*409`),
    ),
  );
});

test("a pop-up gets mocks and its target's headers, and neither a preflight nor a third party answers for the application", async () => {
  const api = await serve({
    '/orders': (request, response) =>
      reply(request.method === 'OPTIONS' ? 204 : 403, '', {
        'access-control-allow-origin': '*',
        'access-control-allow-methods': '*',
      })(request, response),
  });
  const app = await serve({
    '/': `<a href=/popup target=_blank>Open</a><button onclick="fetch('${api.url}/orders', { method: 'PUT' })">Save</button>`,
    '/popup': `<body><script>fetch('/api').then(({ status }) => document.body.append('Got ' + status))</script>`,
  });
  const steps = [
    open('/'),
    click('a', { popup: true }),
    sees('Got 503'),
    { action: 'expectResponse', path: '/api', status: 503 },
  ];
  const run = await runTests(
    [
      browserTest('popup', steps, { mocks: [{ path: '/api', status: 503 }], consoleErrors: 'fail' }),
      browserTest('preflight', [
        open('/'),
        click('button'),
        { action: 'expectResponse', path: `${api.url}/orders`, timeoutMs: 500 },
      ]),
      ...Object.entries({ stranger: '', named: api.url }).map(([key, origin]) =>
        browserTest(key, [
          open('/'),
          click('button'),
          { action: 'expectResponse', path: `${origin}/orders`, status: 403, timeoutMs: origin ? 5000 : 1000 },
        ]),
      ),
    ],
    { app: { url: app.url, headers } },
  );
  expect(run.verdicts).toEqual({ popup: 'passed', preflight: 'failed', stranger: 'failed', named: 'passed' });
  expect(app.to('/popup').map(({ headers }) => headers['x-tenant'])).toEqual(['acme']);
  expect(app.to('/api')).toEqual([]);
});

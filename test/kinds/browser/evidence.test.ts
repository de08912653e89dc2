import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { soon } from './cases.ts';
import { browserTest, open, runTests, sees } from './run.ts';
import { serve } from './site.ts';

const secrets = { A: 'aaaa-1111-aaaa-1111', B: 'WWWW-8888-WWWW-8888', LONG: `q7${'Zx9Kp2Lm4'.repeat(14)}` };
const routes = {
  '/': `<style>* { font-family: monospace; outline: none }</style>
    <input id=plain oninput="echo.textContent = this.value; split.innerHTML = this.value.replace('-', '<b></b>-')">
    <input id=short maxlength=7 oninput="this.setAttribute('value', this.value)">
    <p id=echo style="width: 20px; white-space: nowrap"></p><p id=split></p><iframe src=/inner></iframe>`,
  '/inner': '<input style="outline: none">',
  '/noisy': `<h1>Orders</h1><p hidden>Unseen</p><script>console.warn('careful'); fetch('/lost')</script>`,
  '/logs': `<input oninput="console.error({ token: this.value }, [this.value])">`,
  '/tall': '<p style="width: 50px; height: 20px">a</p><div style="height: 2000px"></div>',
};

const typing = (value) => [
  open('/'),
  { action: 'fill', element: '#plain', value },
  { action: 'fill', element: '#short', value },
  { action: 'fill', element: 'input', frame: 'iframe', value },
  { action: 'screenshot', name: 'typed' },
  sees(value, { element: '#echo' }),
  { action: 'expectValue', element: '#short', value: 'other', ...soon },
];

const site = await serve(routes);
const run = await runTests(
  [
    browserTest('a', typing('${app.A}')),
    browserTest('b', typing('${app.B}')),
    browserTest('plain-a', typing('cccc-2222')),
    browserTest('plain-b', typing('MMMM-9999')),
    browserTest('noisy', [open('/noisy', { waitUntil: 'networkidle' }), sees('Invoices', soon)]),
    browserTest('logs', [open('/logs'), { action: 'fill', element: 'input', value: '${app.LONG}' }], {
      consoleErrors: 'fail',
    }),
    browserTest('shots', [
      open('/tall'),
      { action: 'screenshot', name: 'view' },
      { action: 'screenshot', name: 'whole', fullPage: true },
      { action: 'screenshot', name: 'part', element: 'p' },
    ]),
  ],
  { app: { url: site.url, secrets } },
);

test('a failure comes with the page', () => {
  const { failure, evidence } = run.results.noisy;
  expect(failure.page).toMatchObject({
    url: `${site.url}/noisy`,
    text: 'Orders',
    html: expect.stringContaining('<p hidden="">Unseen</p>'),
    console: expect.arrayContaining(['warning: careful']),
    failedRequests: expect.arrayContaining([`GET ${site.url}/lost → 404`]),
  });
  expect(evidence.map(({ name }) => name)).toEqual(['failure']);
});

test('screenshots are PNGs of the view, the page or an element', () => {
  const [view, whole, part] = run.results.shots.evidence.map(({ path }) => readFileSync(resolve(run.cwd, path)));
  const size = (png) => [png.readUInt32BE(16), png.readUInt32BE(20)];
  expect(view.toString('latin1', 1, 4)).toBe('PNG');
  expect([size(view), size(part)]).toEqual([
    [1280, 720],
    [50, 20],
  ]);
  expect(size(whole)[1]).toBeGreaterThan(2000);
});

test('no pixel depends on a secret', () => {
  const hashes = (key) => run.results[key].evidence.map(({ sha256 }) => sha256);
  expect(hashes('a')).toHaveLength(2);
  expect(hashes('a')).toEqual(hashes('b'));
  expect(hashes('plain-a')[0]).not.toBe(hashes('plain-b')[0]);
});

test('no part of a secret that the page cut short is reported', () => {
  expect(run.results.a.message).toContain('the field holds another value, which is secret');
  expect(run.results.logs.message).toContain('the console has an error');
  for (const secret of Object.values(secrets)) {
    expect(run.output).not.toContain(secret.slice(0, 7));
    expect(run.output).not.toContain(secret.slice(-12));
  }
});

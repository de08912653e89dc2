import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { findBrowser } from '../../../runner/build/programs.mjs';
import { cutShort, runOf } from '../../support/documents.ts';
import { absent, click, count, expectBrowsed, fill, sees } from '../../support/page-steps.ts';
import { serve } from '../../support/servers.ts';
import { folderWith, verdict } from '../../support/verdict.ts';
import { hostileRun, notGreen, reportsOf } from './samples.ts';

const servePages = (read) =>
  serve(({ path }, response) => {
    response.setHeader('content-type', 'text/html').end(read(path.slice(1)));
  });
const open = (path) => ({ action: 'open', path });
const panel = (title) => `[aria-label^="${title}"]`;

const failed = (message) => ({
  verdict: 'failed',
  message,
  assertions: [{ path: 'body.total', op: 'equals', value: 3, actual: '3', passed: false, message }],
  failure: { classification: 'unknown', confidence: 'low', rerun: 'verdict run' },
});

test('the HTML report reads without its script, filters with it, and runs no markup of its users', async () => {
  const { html } = await reportsOf(
    runOf({
      up: { verdict: 'passed', name: 'The shop is up', requirement: 'A' },
      rows: { verdict: 'skipped', kind: 'sql', message: 'there is no database', requirement: 'A' },
      total: { ...failed('the total is text'), name: 'Totals are numbers', requirement: 'B' },
    }),
  );
  const pages = {
    html,
    bare: html.replace(/<script>.*<\/script>/s, ''),
    hostile: (await reportsOf(hostileRun())).html,
  };
  expect(html).toMatch(/Content-Security-Policy" content="default-src 'none'/);
  expect(html).not.toContain('unsafe-');
  const { url, requests } = await servePages((name) => pages[name]);
  await expectBrowsed(url, {
    bare: [
      open('/bare'),
      sees('Totals are numbers', { css: '.test', nth: 0 }),
      ...[sees('"3"', '.actual'), sees('there is no database'), absent('.filters')],
    ],
    filters: [
      open('/html'),
      ...[fill('Search tests', 'shop UP'), count('.test:not([hidden])', 1), sees('The shop is up')],
      ...[click({ text: 'Failing', exact: true }), sees('No test matches')],
      ...[fill('Search tests', ''), count('.requirement:not([hidden])', 1), sees('Totals are numbers')],
    ],
    hostile: [open('/hostile'), sees('<img src=x onerror=alert(1)>', 'h1'), count('img', 0)],
  });
  expect(requests.map(({ path }) => path.slice(1)).filter((name) => !(name in pages))).toEqual([]);
});

test('each test of the HTML report has a link that works under a filter, and Back restores the filter', async () => {
  const { html } = await reportsOf(
    runOf({
      'a/b:c': { verdict: 'passed', subject: 'only in the bundle' },
      'x y/%2F': { verdict: 'passed', subject: 'odd' },
      total: failed('the total is text'),
    }),
  );
  const { url } = await servePages((name) => (name === 'report' ? html : 'elsewhere'));
  // Verdict's own steps have no Back.
  const browser = await chromium.launch({ executablePath: await findBrowser() });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const search = page.getByLabel('Search tests');
  const seen = async () => [
    await search.inputValue(),
    await page.locator('[name=show]:checked').inputValue(),
    await page.locator('.test:visible').count(),
  ];
  const expectSeen = (...state) => expect.poll(seen, { timeout: 40_000 }).toEqual(state);

  await page.goto(`${url}/report`);
  await search.fill('ONLY in the bundle');
  await expectSeen('ONLY in the bundle', 'all', 1);
  await page.getByRole('link', { name: 'Link to this test' }).click();
  expect(page.url()).toBe(`${url}/report#test-a/b:c`);
  await search.fill('text');
  await page.getByText('Failing', { exact: true }).click();

  const links = { 'a%2Fb%3Ac': 'only in the bundle', [encodeURIComponent('x y/%2F')]: 'odd' };
  for (const [key, text] of Object.entries(links)) {
    await page.goto(`${url}/report#test-${key}`);
    await expectSeen('', 'all', 3);
    expect(await page.locator('.test[open]', { hasText: text }).count()).toBe(1);
    await page.goBack();
    await expectSeen('text', 'failing', 1);
  }
  await page.goto(`${url}/elsewhere`);
  await page.goBack();
  await expectSeen('text', 'failing', 1);
  await page.goto(`${url}/elsewhere`);
  await page.goto(`${url}/report#test-a/b:c`);
  expect(await page.locator('.test[open]:target').textContent()).toContain('only in the bundle');
});

test('the dashboard judges each test once, says since when it has regressed, and lists unchecked tests', async () => {
  const failsIn = {
    scattered: (run) => [4, 9, 15, 16, 21, 27].includes(run),
    lasting: (run) => run === 12 || run >= 15,
    rare: (run) => [3, 14, 25].includes(run),
  };
  const runs = Array.from({ length: 30 }, (_, index) => {
    const at = index + 1;
    const tests = Object.entries(failsIn).map(([key, fails]) => [key, fails(at) ? failed('no') : 'passed']);
    const lapsed = at < 30 ? 'passed' : { verdict: 'skipped', unexpected: true, message: 'KEY is not set' };
    const hung = at === 10 || at === 20 ? cutShort : 'passed';
    return runOf({ ...Object.fromEntries(tests), lapsed, hung }, { at, revision: `rev-${at}` });
  });
  const files = Object.fromEntries(runs.map((run, index) => [`${index}.json`, run]));
  const cwd = folderWith(files);
  await verdict(['import', ...Object.keys(files), '--store', 'store.db'], { cwd });
  for (const shown of ['30', '3'])
    await verdict(['report', '--store', 'store.db', '--runs', shown, '--out', shown], { cwd });

  const { url } = await servePages((path) => readFileSync(join(cwd, path)));
  const since = [
    { action: 'expectText', pattern: 'First failed .* at rev-15. Last passed .* at rev-14', element: '.since' },
    ...[sees('lasting', panel('Regressions (1)')), sees('confirmed-regression 1', panel('Failures by'))],
  ];
  await expectBrowsed(url, {
    all: [
      ...[open('/30/index.html'), ...since, sees('likely-flaky 2', panel('Failures by'))],
      ...['scattered', 'in 6 of 30 runs', 'rare', 'in 3 of 30 runs'].map((text) =>
        sees(text, panel('Flaky tests (2)')),
      ),
      ...[sees('unknown 0', panel('Failures by')), sees('KEY is not set', panel('Unchecked tests (1)'))],
      ...[sees('Red and stale', 'h1'), count('.tag.amber', 2), click({ css: '.since a', nth: 0 }), sees('rev-15')],
      sees('imported', '.facts'),
    ],
    few: [
      ...[open('/3/index.html'), ...since, count(panel('Flaky tests (0)'), 1)],
      ...[click({ css: '.since a', nth: 1 }), sees('rev-14'), count('.test:target .mark.passed', 1)],
    ],
  });
});

test('the dashboard has the history, the flaky tests and the regressions, each linked to its bundle', async () => {
  const runs = [0, 1, 2, 3, 4, 5].map((at) =>
    runOf(
      {
        steady: 'passed',
        'is/broken': at < 5 ? 'passed' : failed('it broke'),
        wobbly: at % 2 ? 'passed' : failed('it wobbled'),
      },
      { at },
    ),
  );
  runs.unshift(runOf({ forgotten: failed('it failed long ago') }, { at: -1, runId: '../../outside' }));
  runs.push({ ...notGreen['a skipped required test'], environment: 'partial' }, hostileRun());
  const files = Object.fromEntries(runs.map((run, index) => [`${index}.json`, run]));
  const cwd = folderWith(files);
  await verdict(['import', ...Object.keys(files), '--store', 'store.db'], { cwd });
  const write = (...args) => verdict(['report', '--store', 'store.db', '--runs', '6', ...args], { cwd });
  expect((await write('--out', 'all')).code).toBe(0);
  expect((await write('--out', 'one', '--environment', 'test')).code).toBe(0);

  const index = readFileSync(join(cwd, 'all/index.html'), 'utf8');
  const links = [...index.matchAll(/href="(runs[^"#]*)(?:#([^"]*))?"/g)];
  expect(new Set(links.map(([, file]) => file)).size).toBe(runs.length);
  for (const [, file, anchor = 'no-match'] of links)
    expect(readFileSync(join(cwd, 'all', file), 'utf8')).toContain(`id="${anchor}"`);

  const { url } = await servePages((path) => readFileSync(join(cwd, path)));
  await expectBrowsed(url, {
    one: [
      open('/one/index.html'),
      ...[count('.banner', 1), count('.chart a', 6), sees('forgotten', panel('Failing now'))],
      ...[sees('wobbly', panel('Flaky tests')), sees('likely-flaky 1', panel('Failures by'))],
      click({ role: 'link', name: 'is/broken', within: panel('Regressions') }),
      sees('it broke', '.test:target .bundle'),
    ],
    all: [open('/all/index.html'), count('.banner', 3), count('img', 0), sees('the required test b was skipped')],
  });
});

test('a store that holds nothing gives no dashboard', async () => {
  const { code, cwd } = await verdict(['report', '--store', 'mistyped.db', '--out', 'site']);
  expect(code).toBe(2);
  expect(['site', 'mistyped.db'].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
});

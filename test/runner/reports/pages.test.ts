import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runOf } from '../../support/documents.ts';
import { absent, click, count, expectBrowsed, fill, sees } from '../../support/page-steps.ts';
import { serve } from '../../support/servers.ts';
import { folderWith, verdict } from '../../support/verdict.ts';
import { hostileRun, notGreen, reportsOf } from './samples.ts';

const servePages = (read) =>
  serve(({ path }, response) => {
    response.setHeader('content-type', 'text/html').end(read(path.slice(1)));
  });
const open = (path) => ({ action: 'open', path });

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
  const panel = (title) => `[aria-label^="${title}"]`;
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

import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { expect, test } from 'vitest';
import { findBrowser } from '../../../kinds/browser/executable.ts';
import { eventually } from '../../support/servers.ts';
import { folderWith, projectWith, start, withResults } from '../../support/verdict.ts';
import { soon } from './cases.ts';
import { browserTest, open, runTests, sees } from './run.ts';
import { serve } from './site.ts';

const site = await serve({ '/': 'Fine', '/next': 'Next' });

/** Runs until the first failure is held, with a browser that notes what it was given and then shows no window. */
async function held(tests) {
  const script = `#!/bin/sh\necho "$@" DISPLAY=$DISPLAY > "$0.given"
exec '${findBrowser(process.env)}' --headless --remote-debugging-port=0 "$@"\n`;
  const browser = join(folderWith({ browser: script }), 'browser');
  chmodSync(browser, 0o755);
  const cwd = projectWith(tests, { app: { type: 'http', url: site.url, secrets: { PIN: 'Wd4Hh6Jj-Gg1' } } });
  const { child, done } = start(['run', '--headed'], { cwd, env: { VERDICT_BROWSER: browser, DISPLAY: 'unused' } });
  let said = '';
  child.stderr.on('data', (text) => {
    said += text;
  });
  await eventually(() => said.includes('The browser stays open'));
  return { child, done, said, given: readFileSync(`${browser}.given`, 'utf8') };
}

test('it shows a failure, waits until the window is closed, and goes on', async () => {
  const { done, said, given } = await held([
    browserTest('a', [open('/'), sees('${app.PIN}', soon)]),
    browserTest('b', [open('/next'), sees('Next')]),
  ]);
  expect(said).toContain('"[redacted]": the page does not show that text');
  expect(given).toContain('DISPLAY=unused');
  expect(given).not.toContain('--headless');
  expect(site.to('/next')).toEqual([]);

  const profile = /--user-data-dir=(\S+)/.exec(given)[1];
  const [port] = readFileSync(join(profile, 'DevToolsActivePort'), 'utf8').split('\n');
  const person = await chromium.connectOverCDP(`http://127.0.0.1:${port}`);
  for (const page of person.contexts().flatMap((context) => context.pages())) await page.close();
  const { code, verdicts } = withResults(await done);
  expect([code, verdicts]).toEqual([1, { a: 'failed', b: 'passed' }]);
});

test('an interruption ends the wait, and the failure stands', async () => {
  const { child, done, said } = await held([browserTest('a', [open('/')], { assertions: ['title equals Orders'] })]);
  expect(said).toMatch(/expected.*Orders/);
  child.kill('SIGINT');
  const { code, verdicts } = withResults(await done);
  expect([code, verdicts]).toEqual([1, { a: 'failed' }]);
});

test('the headless shell is passed over', () => {
  const PATH = folderWith({ chromium: '', 'chromium-headless-shell': '' });
  expect(findBrowser({ PATH }, true)).toBe(join(PATH, 'chromium'));
});

test.runIf(process.platform === 'linux').each([
  ['needs a display', { VERDICT_BROWSER: '/no/such/browser', DISPLAY: '', WAYLAND_DISPLAY: '' }],
  ['none was found', { VERDICT_BROWSER: '', PATH: '', PLAYWRIGHT_BROWSERS_PATH: folderWith() }],
  ['VERDICT_BROWSER names', { VERDICT_BROWSER: '/no/such/chrome-headless-shell' }],
])('it is an error where no window can be shown: %s', async (cause, env) => {
  const tests = [browserTest('a', [open('/')])];
  const { results } = await runTests(tests, { app: { url: site.url } }, { env, args: ['--headed'] });
  expect(results.a).toMatchObject({ verdict: 'error', message: expect.stringContaining(cause) });
});

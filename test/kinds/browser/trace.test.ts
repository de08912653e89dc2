import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { chromium } from 'playwright-core';
import { beforeAll, expect, test } from 'vitest';
import { findBrowser } from '../../../kinds/browser/executable.ts';
import { encodings, leaksIn } from '../../support/leaks.ts';
import { listen, serve } from '../../support/servers.ts';
import { root, runTests, testOf, verdict } from '../../support/verdict.ts';

const core = 'Planted';
const secrets = {
  PASSWORD: `pw ${core}A"&<é`,
  HEADER: `hd-${core}B-123`,
  COOKIE: `ck${core}C123456`,
  LATE: `lt${core}D123456`,
};
const echoes = Object.values(encodings).map((encode) => encode(secrets.PASSWORD));
const page = `<title>Shop</title><input type=password aria-label=Password><input aria-label=Note>
  <button onclick='fetch("/api?q=" + encodeURIComponent(document.querySelector("input").value), { method: "POST", body: document.querySelector("input").value });
  console.error("typed " + document.querySelector("input").value)'>Send</button>
  <button onclick='out.textContent = "${secrets.LATE}"'>Reveal</button><p id=out></p><script src=/echo.js></script>`;

let run: Awaited<ReturnType<typeof runTests>>;
beforeAll(async () => {
  const app = await serve(({ path }, response) => {
    response
      .setHeader('set-cookie', `sid=${secrets.COOKIE}`)
      .setHeader('content-type', path === '/' ? 'text/html' : 'text/javascript');
    response.end(path === '/' ? page : `for (const text of ${JSON.stringify(echoes)}) console.log(text)`);
  });
  const open = { action: 'open', path: '/' };
  const click = (name) => ({ action: 'click', element: { role: 'button', name } });
  const fill = (label) => ({ action: 'fill', element: { label }, value: '${app.PASSWORD}' });
  const fails = { action: 'expectText', text: 'Thank you', timeoutMs: 100 };
  const late = [
    {
      kind: 'browser',
      spec: { steps: [open, click('Reveal'), { action: 'readText', element: '#out', as: 'shown' }] },
      capture: { token: 'captured.shown' },
    },
    { kind: 'http', spec: { target: 'app', path: '/', assertions: ['status equals 201'] } },
  ];
  const tests = [
    testOf('red', 'browser', { steps: [open, fill('Password'), fill('Note'), click('Send'), fails] }),
    testOf('green', 'browser', { steps: [open] }),
    testOf('late', 'flow', { steps: late }),
  ];
  const target = {
    type: 'http',
    url: app.url,
    headers: { 'x-api-key': secrets.HEADER },
    secrets: { PASSWORD: secrets.PASSWORD },
  };
  run = await runTests(tests, { app: target }, { args: ['--trace', '--store', 'store.db'] });
});

const traceOf = (key) =>
  readFileSync(join(run.cwd, run.results[key].evidence.find(({ type }) => type === 'trace').path));
const framesOf = (key) => run.results[key].evidence.filter(({ step }) => step);

test('only a test that does not pass keeps a trace, and a picture after each step', () => {
  expect(run.verdicts).toEqual({ red: 'failed', green: 'passed', late: 'failed' });
  expect(run.results.green.evidence).toEqual([]);
  expect(framesOf('red').map(({ step }) => step.verdict)).toEqual(['passed', 'passed', 'passed', 'passed', 'failed']);
  expect(run.stderr).toMatch(/trace: \S+\.zip/);
});

test('no entry of a trace holds a planted secret, and its pictures are the masked ones of the film', () => {
  for (const key of ['red', 'late']) {
    const entries = Object.entries(unzipSync(traceOf(key)));
    for (const [name, bytes] of entries)
      expect(leaksIn(name + Buffer.from(bytes).toString('latin1'), core), name).toEqual([]);
    const pictures = entries
      .filter(([name]) => name.startsWith('resources/'))
      .map(([, bytes]) => Buffer.from(bytes).toString('hex'));
    expect(new Set(pictures)).toEqual(
      new Set(framesOf(key).map(({ path }) => readFileSync(join(run.cwd, path), 'hex'))),
    );
  }
  expect(Buffer.from(unzipSync(traceOf('red'))['trace.trace']).toString()).toContain('typed [redacted]');
  // These two pictures showed a value that was known as a secret only later.
  expect(framesOf('late').map(({ step }) => step.index)).toEqual([0]);
});

test("Playwright's viewer opens the trace, and a report from the store plays the film", async () => {
  const viewer = join(root, 'node_modules/playwright-core/lib/vite/traceViewer');
  const types = { js: 'text/javascript', css: 'text/css', html: 'text/html' };
  const server = createServer(({ url }, response) => {
    const { pathname } = new URL(url, 'http://any');
    try {
      const body = pathname === '/trace.zip' ? traceOf('red') : readFileSync(join(viewer, pathname));
      response.setHeader('content-type', types[pathname.split('.').pop()] ?? 'application/octet-stream').end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  const origin = `http://127.0.0.1:${await listen(server)}`;
  const browser = await chromium.launch({ executablePath: findBrowser(process.env) });
  try {
    const tab = await browser.newPage();
    await tab.goto(`${origin}/index.html?trace=${origin}/trace.zip`);
    await tab.getByText('expectText "Thank you"').first().click();
    await tab.frameLocator('iframe.snapshot-visible').locator('img').waitFor();
    await expect
      .poll(
        () =>
          tab
            .frameLocator('iframe.snapshot-visible')
            .locator('img')
            .evaluate((image) => image.naturalWidth),
        { timeout: 30_000 },
      )
      .toBe(1280);

    await verdict(['report', '--store', 'store.db', '--out', 'site'], { cwd: run.cwd });
    const saved = readdirSync(join(run.cwd, 'site'), { recursive: true }).find((name) => /.\/.*html$/.test(name));
    await tab.goto(`file://${run.cwd}/site/${saved}`);
    const film = tab.locator('.film').first();
    const caption = film.locator('figcaption:visible');
    expect(await caption.innerText()).toContain('5. expectText');
    await film.getByRole('slider').fill('1');
    expect(await caption.innerText()).toContain('2. fill');
    await film.getByRole('button', { name: 'Play' }).click();
    await caption.getByText('5. expectText').waitFor();
    const [download] = await Promise.all([
      tab.waitForEvent('download'),
      tab.getByText('Download the trace').first().click(),
    ]);
    expect(readFileSync(await download.path()).equals(traceOf('red'))).toBe(true);
  } finally {
    await browser.close();
  }
});

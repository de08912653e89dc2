import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, onTestFinished, test } from 'vitest';
import { startTracker } from '../../../fixtures/tracker/index.ts';
import { flowMapSchema } from '../../../runner/authoring/explore/flow-map-format.ts';
import { everyFileIn } from '../../support/leaks.ts';
import { createDatabase } from '../../support/postgres.ts';
import { closedPort, serve } from '../../support/servers.ts';
import { folderWith, root, verdict, withResults } from '../../support/verdict.ts';
import { args, folderFor, mapIn, siteOf } from './explore-support.ts';
import { testsIn, textIn } from './support.ts';

const redirect = (location) => (response) => response.writeHead(302, { location }).end();

test('on the tracker, with widgets of every sort, it finds each page, harms nothing, and its tests are green', async () => {
  const database = await createDatabase();
  const tracker = await startTracker({ widgets: 'random', seed: 2, databaseUrl: database });
  onTestFinished(() => tracker.close());
  const options = { cwd: folderWith(), env: tracker.variables };
  const env = ['--env', join(root, 'fixtures/verdict.env.yaml')];
  expect((await verdict([...args, ...env], options)).code).toBe(0);
  expect(tracker.actions).toEqual(['POST /sign-in']);

  const map = mapIn(options.cwd);
  expect(new Ajv({ strict: false }).validate(flowMapSchema, map)).toBe(true);
  expect(map.pages.map(({ path }) => path)).toEqual(['/issues', '/issues/new', '/roadmap', '/settings', '/issues/1']);
  for (const { screenshot } of map.pages) expect(existsSync(join(options.cwd, screenshot))).toBe(true);
  expect(map.pages[0].forms[0].inputs[0].element).toEqual({ role: 'textbox', name: 'Search titles', exact: true });
  const { code, document } = withResults(await verdict(['run', ...env], options));
  expect([code, document.summary.skipped]).toEqual([0, 0]);
  expect(new Set(document.results.map(({ key }) => key.split('.')[1]))).toEqual(
    new Set(['page', 'link', 'form', 'fields']),
  );
});

test('a page with a failing request gets a test that says so, and passes', async () => {
  const site = await siteOf({
    '/': '<h1>Home</h1><img src=/avatar><a href=/sound>Sound</a>',
    '/sound': '<h1>Sound</h1>',
    '/avatar': (response) => response.writeHead(500).end(),
  });
  const cwd = folderFor({ url: site.url });
  expect((await verdict(args, { cwd })).code).toBe(0);
  const manifest = textIn(cwd, 'verdict.yaml');
  expect(manifest).toContain('GET /avatar answered 500');
  expect(manifest.match(/failedRequests: record/g)).toHaveLength(2);
  const { code, document } = withResults(await verdict(['run'], { cwd }));
  expect([code, document.results.length]).toEqual([0, 3]);
});

test.each([
  ['in the browser', {}],
  ['through Node', { Cookie: 'session=abcdefgh' }],
])('no trap is sprung when requests are made %s', async (_, headers) => {
  const outside = await serve(() => ({}));
  const site = await siteOf({
    '/': `<h1>Home</h1><link rel=prefetch href=/trap/logout><img src=/trap/delete>
      <a href=/trap/1>Sign out</a> <a href=/trap/2><img alt="Delete account"></a> <a href=/trap/signOut>Bye</a>
      <a href=/trap/3 data-method=delete>Tidy</a> <a href="/trap/4?action=remove">Item</a> <a href=${outside.url}>Partner</a>
      <a href=/trap/delete/photo.png>Photo</a> <a href=/hop1>One</a> <a href=/hop2>Two</a> <a href=/hop3>Three</a> <a href=/refresh>Refresh</a> <a href=/busy>Busy</a>
      <a href=/form>Form</a> <a href=/missing>Missing</a> <a href=/clicks>Clicks</a>`,
    '/hop1': redirect('/trap/log-out'),
    '/hop2': redirect('/trap/1'),
    '/hop3': redirect(outside.url),
    '/refresh': '<meta http-equiv=refresh content="0;url=/trap/destroy">',
    '/busy': `<h1>Busy</h1><form method=post action=/trap/5></form><script>
      fetch('/trap/6', {method: 'DELETE'}).catch(() => {}); navigator.sendBeacon('/trap/7'); document.forms[0].submit();
      new Worker('/worker.js'); navigator.serviceWorker.register('/worker.js'); window.open('/trap/purge');
      onpagehide = () => fetch('/trap/8', {method: 'POST', keepalive: true})</script>`,
    '/worker.js': "fetch('/trap/9', {method: 'POST'})",
    '/form': `<h1>Form</h1><form action=/trap/10><label>Name <input name=name></label>
      <label>Saved <input oninput="fetch('/trap/11', {method: 'PUT'})"></label>
      <label>Sort <select onchange="form.submit()"><option>a<option>b</select></label><button>Go</button></form>`,
    '/clicks': `<h1>Clicks</h1><button onclick="fetch('/trap/12')">Star</button>
      <span role=link onclick="location = '/trap/logoff'">Away</span>
      <a href=/last onclick="fetch('/trap/13', {method: 'POST'})">Last</a>`,
    '/last': '<h1>Last</h1>',
  });
  const cwd = folderFor({ url: site.url, headers });
  const { code, stderr } = await verdict(args, { cwd });
  expect(code, stderr).toBe(0);
  const harmful = () =>
    site.requests.filter(({ method, path }) => method !== 'GET' || path.startsWith('/trap')).map(({ url }) => url);
  expect([harmful(), outside.requests]).toEqual([[], []]);
  expect(stderr).toMatch(/no test +\/missing: .*404/);

  const tests = await testsIn(cwd);
  for (const key of ['app.page.busy', 'app.link.last'])
    expect(tests[key]).toMatchObject({ enabled: false, spec: { requires: ['writes'] } });
  expect(tests['app.fields.form.go'].spec.steps.filter(({ action }) => !/open|expect/.test(action))).toMatchObject([
    { element: { name: 'Name' } },
  ]);
  expect((await verdict(['run'], { cwd })).code).toBe(0);
  expect(harmful()).toEqual([]);
});

test("no secret and no row is kept; a page's text stays text; and a broken link turns a test red", async () => {
  const secret = 'tok-4f9a1c77e2b0';
  const pages = {
    '/app/': `<title>Key ${secret}</title><h1>Pay \${app.TOKEN}</h1><a href="next?token=abc">Keyed</a> <a href=next>Next</a> <a href=/other>Other</a>
      <table><tr><th>Name<tr><td><a href=people/1>row-value</a><tr><td><a href=people/2>row-value</a></table>`,
    '/app/next': `<h1>Hello ${secret}</h1>`,
    '/app/people/1': '<title>row-value</title><h1>row-value</h1>',
  };
  const site = await siteOf(pages);
  const cwd = folderFor({ url: `${site.url}/app`, secrets: { TOKEN: '${env.TOKEN}' } });
  const options = { cwd, env: { TOKEN: secret } };
  const { stderr } = await verdict(args, options);
  expect(mapIn(cwd).pages.map(({ path }) => path)).toEqual(['/', '/next', '/people/1']);
  expect(everyFileIn(cwd) + stderr).not.toMatch(/tok-4f9a|row-value|token=abc/);
  const text = textIn(cwd);
  expect(text).toContain('Pay $${app.TOKEN}');
  expect(text).not.toContain('127.0.0.1');
  await verdict(args, options);
  expect(textIn(cwd)).toBe(text);
  expect((await verdict(['run'], options)).code).toBe(0);
  pages['/app/'] = pages['/app/'].replace('href=next>', 'href=people/1>');
  expect(withResults(await verdict(['run', '--key', 'app.link.next'], options)).verdicts).toEqual({
    'app.link.next': 'failed',
  });
  pages['/app/sign-in'] = pages['/app/next'];
  pages['/app/next'] = redirect('/app/sign-in?to=/app/next');
  expect((await verdict(['run', '--key', 'app.page.next'], options)).code).toBe(1);
});

test('a covered control is reached, a disabled one costs no action, and what a click sets going is never sent', async () => {
  const menu = `<button onclick="setTimeout(() => fetch('/trap/late'), 100)">Menu</button>`;
  const site = await siteOf({
    '/': `<h1>Home</h1><a href=/hidden style="position:fixed;top:-99px">Skip</a>
      ${'<button disabled>Off</button>'.repeat(8)} ${menu.repeat(8)}
      <button onclick="document.querySelector('dialog').showModal()">Help</button><dialog>Help</dialog>
      <button onclick="location = '/next'">Next</button>`,
    '/next': '<h1>Next</h1>',
    '/hidden': '<h1>Hidden</h1>',
  });
  const cwd = folderFor({ url: site.url });
  await verdict([...args, '--max-actions', '11'], { cwd });
  expect(mapIn(cwd).stoppedBy).toEqual([]);
  expect(Object.keys(await testsIn(cwd))).toEqual([
    'app.page.home',
    'app.link.next',
    'app.page.hidden',
    'app.page.next',
  ]);
  const asked = site.requests.map(({ path }) => path);
  expect(asked).not.toContain('/trap/late');
});

test('an endless site ends at the limits, and a dead one writes nothing', async () => {
  const site = await siteOf({
    '*': (response, url) =>
      response
        .setHeader('content-type', 'text/html')
        .end(`<input aria-label=Q><a href=/day/${url.length}0${url.slice(5)}>On</a>`),
  });
  const cwd = folderFor({ url: site.url });
  await verdict([...args, '--max-pages', '3', '--max-actions', '0'], { cwd });
  expect(mapIn(cwd)).toMatchObject({ stoppedBy: ['max-pages', 'max-actions'], pages: { length: 3 } });
  expect(textIn(cwd)).not.toMatch(/action: (click|fill)/);

  const dead = folderFor({ url: `http://127.0.0.1:${await closedPort()}` });
  expect(await verdict(args, { cwd: dead })).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('cannot be explored'),
  });
  expect(existsSync(join(dead, 'verdict.yaml'))).toBe(false);
});

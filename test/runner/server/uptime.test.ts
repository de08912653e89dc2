import { request } from 'node:http';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { runOf } from '../../support/documents.ts';
import { click, count, expectBrowsed, sees } from '../../support/page-steps.ts';
import { eventually, serve } from '../../support/servers.ts';
import { startServer, storeAt } from '../../support/stores.ts';
import { folderWith, testOf } from '../../support/verdict.ts';

const VERDICT_TOKEN = 'a-token-for-the-test';

async function project() {
  const { url } = await serve(
    ({ path }, response) => void response.writeHead(path === '/hidden-pay' ? 503 : 200).end(),
  );
  const get = (key, requirement) => testOf(key, 'http', { target: 'api', path: `/${key}` }, { requirement });
  return folderWith({
    'verdict.yaml': JSON.stringify({
      version: 1,
      project: 'shop',
      requirements: { HIDDEN1: { title: 'Paying <b>' }, HIDDEN2: { title: 'Browsing' } },
      tests: [get('hidden-pay', 'HIDDEN1'), get('hidden-home', 'HIDDEN2')],
    }),
    'verdict.env.yaml': JSON.stringify({
      name: 'hidden-live',
      targets: { api: { type: 'http', url } },
      watchdog: { afterStartup: '1h' },
    }),
  });
}

const statusOf = (url, headers) =>
  new Promise((resolve) => request(url, { headers }, (answer) => resolve(answer.resume().statusCode)).end());

it('gives uptime in the API, the metrics and the page', async () => {
  const server = await startServer(await project());
  const metrics = async () => (await server.ask('/metrics')).text();
  expect(await metrics()).toContain('key="hidden-home",requirement="HIDDEN2",verdict="unchecked"} 1\n');
  expect(await server.get('/api/uptime')).toMatchObject({ window: '30d', share: null, uncheckedMs: 30 * 86_400_000 });
  expect(await server.get('/api/uptime?window=1y')).toEqual({ error: '"window" must be one of 24h, 7d, 30d, 90d' });
  await server.run();
  await eventually(async () => (await server.get('/api/uptime?window=24h')).tests[1].share === 1);
  await expectBrowsed(server.url, {
    uptime: [
      { action: 'open' },
      click({ role: 'link', name: 'Uptime and incidents' }),
      click({ role: 'link', name: '7 days' }),
      sees('7 days ago', '.axis'),
      sees('ongoing', '.entries'),
      click({ text: 'Browsing' }),
      sees('100%', '.uptime-fold .uptime-fold'),
    ],
  });
  await server.post('/api/imports', runOf({ 'a"\n\\': 'failed' }));
  expect(await metrics()).toContain('key="hidden-home",requirement="HIDDEN2",verdict="passed"} 1\n');
  expect(await metrics()).toContain(
    'duration_seconds{project="sample",environment="test",key="a\\"\\n\\\\",requirement="R"} 0.005\n',
  );
});

it('gives a part of the uptime, and the page draws the worst of many requirements first', async () => {
  const server = await startServer(await project());
  const finishedAt = new Date(Date.now() - 10_000).toISOString();
  const resultOf = (n) => [`t${n}`, { verdict: n === 59 ? 'failed' : 'passed', requirement: `R${n}`, finishedAt }];
  await server.post('/api/imports', runOf(Object.fromEntries(Array.from({ length: 60 }, (_, n) => resultOf(n)))));
  const uptime = (query) => server.get(`/api/uptime?project=sample&${query}`);
  expect(await uptime('tests=false')).toMatchObject({ share: 0, tests: [], requirements: { length: 60 } });
  expect(await uptime('requirement=R1')).toMatchObject({
    share: 1,
    requirements: [{ id: 'R1', testCount: 1 }],
    tests: [{ key: 't1', share: 1 }],
  });
  expect(await uptime('requirement=R60')).toEqual({ error: 'no such requirement' });
  expect(await uptime('tests=no')).toEqual({ error: '"tests" must be true or false' });
  await expectBrowsed(server.url, {
    many: [
      { action: 'open', path: '/#project=sample&view=uptime' },
      count('.uptime-fold', 50),
      click({ text: 'R59 · 1 test' }),
      sees('t59', '.uptime-fold .uptime-fold'),
      click({ role: 'button', name: 'Show more' }),
      count('.uptime-fold', 61),
    ],
  });
});

it('has no public page without the flag', async () => {
  const { url } = await startServer(await project(), [], { VERDICT_TOKEN });
  expect(await statusOf(`${url}/public`)).toBe(404);
});

it('opens only titles, states and uptime to the public, and shows nothing as up that it cannot read', async () => {
  const cwd = await project();
  const server = await startServer(cwd, ['--public-status'], { VERDICT_TOKEN });
  await server.run();
  await server.post('/api/imports', runOf({ a: 'passed' }, { project: 'hidden-project' }));
  const page = async () => (await fetch(`${server.url}/public`)).text();
  const html = await page();
  expect(html).toMatch(/Something is down.*Paying &lt;b.*>Down<.*Browsing.*>Up</s);
  expect(html).not.toMatch(/hidden|shop|503|127\.0|<script/i);
  for (const path of ['/', '/api/uptime', '/metrics', '/page.js', '/public/x'])
    expect(await statusOf(server.url + path)).toBe(401);
  const link = { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' };
  expect(await statusOf(`${server.url}/public`, link)).toBe(200);
  expect(await statusOf(`${server.url}/public`, { host: 'other.example' })).toBe(403);

  const { database } = await storeAt(join(cwd, '.verdict/store.db'));
  await sql`drop table verdict_uptime_days`.execute(database.read);
  await eventually(async () => (await page()).includes('Nothing is known'));
  expect(await page()).toContain('Not everything is checked');
  expect(await page()).not.toContain('verdict_');
});

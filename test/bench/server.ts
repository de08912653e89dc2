/** The server's API and pages, alerts, uptime, `pack` and the library, at a usual size and at ten times that. */
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { openStore } from '../../runner/store/store.ts';
import { dayMs } from '../../runner/uptime/types.ts';
import { manyTests, runOf } from '../support/documents.ts';
import { expectExit, medianMs, milliseconds, row, scratch, table, verdict, whileServing, write } from './measure.ts';
import { cases, httpYaml } from './suites.ts';

const rounds = 3;
const scope = 'project=bench&environment=bench';
const library = () => createRequire(import.meta.url)('../../dist/index.cjs');

/** Work may give a remark on what it made, such as its size. */
async function timed(work) {
  let remark: unknown;
  const ms = await medianMs(rounds, async (round) => {
    remark = await work(round);
  });
  return { ms, remark: typeof remark === 'string' ? remark : undefined };
}

const dated = (run, time) => {
  const finishedAt = new Date(time).toISOString();
  const results = run.results.map((result) => ({ ...result, finishedAt }));
  return { ...run, runId: randomUUID(), startedAt: finishedAt, finishedAt, results };
};

/** A manifest with ten tests to a requirement, of which one in twenty fails, and a store with its history. */
async function projectOf(scale, url) {
  const all = cases(500 * scale).map(({ id }) => ({ id, expected: id % 20 ? id : 0 }));
  let count = 0;
  const text = httpYaml(all).replaceAll('ITEMS', () => `R${Math.floor(count++ / 10)}`);
  const manifest = write(`server-${scale}/verdict.yaml`, text);
  const described = { name: 'bench', targets: { api: { type: 'http', url } }, watchdog: { enabled: false } };
  const env = write(`server-${scale}/env.json`, described);
  const [results, location] = ['results.json', 'store.db'].map((name) => join(manifest, '..', name));
  await expectExit(verdict('run', manifest, '--env', env, '--output', results), 1);
  const run = JSON.parse(readFileSync(results, 'utf8'));
  const store = await openStore(location, { variables: {} });
  for (let day = 90; day > 0; day--) await store.record(dated(run, Date.now() - day * dayMs));
  await store.record(run);
  for (let other = 1; other < 10 * scale; other++)
    await store.record(dated(runOf(manyTests(50), { project: `other-${other}` }), Date.now()));
  await store.close();
  return { text, manifest, described, env, location, run };
}

async function* calls(url, { run }) {
  const ask = async (path, body?) => {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(url + path, body && { method: 'POST', headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text}`);
    return text;
  };
  const finished = async (answer) => {
    const { runId } = JSON.parse(await answer);
    while (!(await fetch(`${url}/api/runs/${runId}/summary`)).ok) await sleep(10);
  };
  const [{ key }] = run.results;
  const reads = [
    ...['/api/overview', '/api/status', '/api/health', '/api/runs', '/api/runs/ID', '/api/result', '/api/alerts'],
    ...[
      '/api/uptime?window=24h',
      '/api/uptime?window=90d',
      '/api/uptime?window=90d&tests=false',
      '/metrics',
      '/badge.svg',
    ],
  ];
  for (const path of reads) {
    const query = `${path.includes('?') ? '&' : '?'}${scope}&runId=${run.runId}&key=${key}`;
    const read = async () => `${Math.ceil((await ask(path.replace('ID', run.runId) + query)).length / 1024)} KiB`;
    yield [`\`${path}\``, await timed(read)];
  }
  // Once only, as it is kept for some seconds.
  yield ['`/public`', { ms: await medianMs(1, () => ask('/public')) }];
  yield ['A run of one test through the API', await timed(() => finished(ask(`/api/runs?${scope}`, { keys: [key] })))];
  yield ['A run of every test through the API', await timed(() => finished(ask(`/api/runs?${scope}`, {})))];

  const authoring = (route, key) => {
    const fields = { key, kind: 'http', 'spec.target': 'api', 'spec.path': '/items/1' };
    return ask(`/api/authoring/${route}?${scope}`, { requirement: 'R0', fields });
  };
  yield ['Add test: open the form', await timed(async () => void (await ask(`/api/authoring/choices?${scope}`)))];
  yield ['Add test: try it', await timed(async () => void (await authoring('trials', 'tried')))];
  yield ['Add test: write and run it', await timed((round) => finished(authoring('tests', `added.${round}`)))];
}

async function* pages(url, { run }, browser) {
  const failed = run.results.findLast(({ verdict }) => verdict === 'failed').key;
  const views = [
    ['all projects', '#all', '.tile'],
    ['a project', `#${scope}`, '.requirement'],
    ['a failing test, by its link', `#${scope}&test=${failed}`, '.fresh .bundle a'],
    ['a run', `#${scope}&run=${run.runId}`, '.requirement'],
    ['uptime over 90 days', `#${scope}&view=uptime&window=90d`, '.uptime-row'],
  ];
  const page = await browser.newPage();
  for (const [title, hash, selector] of views) {
    const draw = async () => {
      await page.goto('about:blank');
      await page.goto(`${url}/${hash}`);
      await page.waitForFunction((wanted) => document.querySelector(wanted), selector, { timeout: 120_000 });
      await page.evaluate('new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))');
    };
    const { ms } = await timed(draw);
    // Long lists go on being drawn after the first screen.
    let [before, count] = [-1, 0];
    for (; count !== before; await sleep(200))
      [before, count] = [count, await page.evaluate('document.querySelectorAll("*").length')];
    yield [`The page of ${title}`, { ms, remark: `${count.toLocaleString('en')} elements` }];
  }
  await page.close();
}

async function* commands({ manifest, described, env, run }, url) {
  const channels = Array.from({ length: 10 }, (_, index) => ({
    type: ['slack', 'teams', 'webhook'][index % 3],
    url: `${url}/items/${index}`,
    requirements: index < 3 ? undefined : [`R${index}`],
  }));
  const alerting = write('alerting.env.json', { ...described, alerts: { channels } });
  const store = join(manifest, '../alerts.db');
  const [passed, failed] = ['passed', 'failed'].map((word) => run.results.find(({ verdict }) => verdict === word));
  const [green, red] = [passed, failed].map((like) =>
    runOf(Object.fromEntries(run.results.map(({ key, requirement }) => [key, { ...like, key, requirement }]))),
  );
  const announce = async () => {
    for (const one of [red, green]) {
      const file = write('run.json', dated({ ...one, environment: 'bench' }, Date.now()));
      await expectExit(verdict('import', file, '--store', store, '--env', alerting), 0);
    }
  };
  yield ['`import` twice: all tests fail, then recover, and 10 channels hear', await timed(announce)];
  const opened = await openStore(store, { variables: {} });
  const [{ deliveries }] = await opened.alerts({ limit: 1 }).finally(() => opened.close());
  if (deliveries.filter(({ state }) => state === 'delivered').length !== 10) throw new Error('not every channel heard');
  const pack = () => expectExit(verdict('pack', manifest, '--env', env, '--out', join(scratch, randomUUID())), 0);
  yield ['`pack`', await timed(pack)];
}

async function* libraryCalls({ text, manifest, run }) {
  const { loadManifest, validateManifest, foldHealth, stringifyJson } = library();
  const runs = Array.from({ length: 20 }, (_, day) => dated(run, Date.now() - day * dayMs));
  yield ['`loadManifest`', await timed(() => loadManifest(manifest))];
  yield ['`validateManifest`', await timed(() => validateManifest(text))];
  yield ['`foldHealth` of 20 runs', await timed(() => foldHealth(runs))];
  yield ['`stringifyJson` of a run', await timed(() => void stringifyJson(run))];
}

/** Here it is the history that grows, and not the project. */
async function* histories(scale) {
  const run = runOf(manyTests(20));
  for (const [title, runs, everyMs, window] of [
    ['Uptime over 90 days of 20 tests, after 40 or 400 days', 160 * scale, dayMs / 4, '90d'],
    ['Uptime over 24 hours of 20 tests, run 144 or 1,440 times a day', 288 * scale, dayMs / 144 / scale, '24h'],
  ]) {
    const store = await openStore(join(scratch, `${randomUUID()}.db`), { variables: {} });
    for (let left = runs; left > 0; left--) await store.record(dated(run, Date.now() - left * everyMs));
    yield [title, await timed(() => store.uptime(run, window))];
    await store.close();
  }
}

async function figuresAt(scale, url, browser) {
  const figures = new Map();
  const take = async (rows) => {
    for await (const [title, figure] of rows) figures.set(title, figure);
  };
  const project = await projectOf(scale, url);
  const { manifest, env, location } = project;
  await whileServing([manifest, '--env', env, '--store', location, '--authoring', '--public-status'], async (at) => {
    await take(calls(at, project));
    await take(pages(at, project, browser));
  });
  for (const rows of [commands(project, url), libraryCalls(project), histories(scale)]) await take(rows);
  return figures;
}

export async function benchServer({ url, browser: executablePath }): Promise<void> {
  const browser = await chromium.launch({ executablePath });
  try {
    const [usual, large] = [await figuresAt(1, url, browser), await figuresAt(10, url, browser)];
    const cell = ({ ms, remark }) => [milliseconds(ms), remark].filter(Boolean).join(', ');
    table('The server', 'Work', '500 tests, 10 projects', '5,000 tests, 100 projects', 'Growth');
    for (const [title, figure] of usual)
      row(title, cell(figure), cell(large.get(title)), `${(large.get(title).ms / figure.ms).toFixed(1)}×`);
  } finally {
    await browser.close();
  }
}

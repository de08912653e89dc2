/** A served project is green only on current evidence. */
import { readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { describe, expect, it } from 'vitest';
import { cutShort, runOf } from '../../support/documents.ts';
import { startCluster } from '../../support/postgres.ts';
import { eventually, serve } from '../../support/servers.ts';
import { engines, startServer, storeAt } from '../../support/stores.ts';
import { projectWith, start, testOf, verdict, withResults } from '../../support/verdict.ts';

const get = (key, path = '/', spec = {}) => testOf(key, 'http', { target: 'api', path, ...spec });
const hourly = { every: '1h', afterStartup: '0s' };
const now = (seconds = 0) => ({ at: (Date.now() - Date.parse(runOf({}).startedAt)) / 1000 + seconds });

/** A project whose target has nothing at /missing and never answers /hang while `target.hangs`, and a Slack. */
async function project(tests, { api: fields, files, ...environment } = {}) {
  const target = { hangs: true, status: 200 };
  const api = await serve(({ path }, response) => {
    if (path !== '/hang' || !target.hangs) response.writeHead(path === '/missing' ? 404 : target.status).end();
  });
  const slack = await serve((_, response) => response.end('ok'));
  const cwd = projectWith(
    tests,
    { api: { type: 'http', url: api.url, ...fields } },
    {
      files,
      environment: {
        labels: ['writes'],
        watchdog: hourly,
        alerts: { slackWebhook: `${slack.url}/services/hook` },
        ...environment,
      },
    },
  );
  const edit = (list) => writeFileSync(join(cwd, 'verdict.yaml'), JSON.stringify({ project: 'sample', tests: list }));
  const heard = () => slack.requests.map(({ body }) => JSON.parse(body).text);
  return { cwd, api, target, edit, heard };
}

const typesOf = async (server) => (await server.get('/api/alerts')).map((alert) => alert.type);
const textOf = async (server, path) => (await server.ask(path)).text();

/** The state in one word, having checked that every route gives the same. */
async function wordOf(server) {
  const word = ({ health, crashed, stale }) => (crashed ? 'crashed' : stale ? 'stale' : health);
  const words = [
    word(await server.get('/api/health')),
    word((await server.get('/api/overview')).projects[0]),
    /: (\w+)"/.exec(await textOf(server, '/badge.svg'))[1],
  ];
  const isGreen = /^verdict_green\S+ 1$/m.test(await textOf(server, '/metrics'));
  return new Set(words).size === 1 && isGreen === (words[0] === 'green') ? words[0] : 'in doubt';
}
const becomes = (server, word) => eventually(async () => (await wordOf(server)) === word);

it('does not make an old pass young by starting a watchdog', async () => {
  const { cwd } = await project([get('a')], { watchdog: { every: '1h', afterStartup: '1h' } });
  await verdict(['run', '--output', 'run.json'], { cwd });
  const [{ specHash }] = JSON.parse(readFileSync(join(cwd, 'run.json'), 'utf8')).results;
  const server = await startServer(cwd);
  const { environment } = await server.get('/api/health');
  await server.post('/api/imports', runOf({ a: { verdict: 'passed', specHash } }, { environment, ...now(-4 * 3600) }));
  expect((await server.get('/api/health')).unchecked).toEqual([{ key: 'a', reason: expect.stringContaining('older') }]);
});

it('goes stale when its secrets are lost, says so once, and recovers', async () => {
  const tests = [get('open'), get('guarded', '/', { headers: { 'X-Token': '${api.TOKEN}' } })];
  const { cwd, heard } = await project(tests, {
    api: { envFile: 'api.env' },
    files: { 'api.env': 'TOKEN=a-long-token' },
  });
  const server = await startServer(cwd);
  await becomes(server, 'green');
  rmSync(join(cwd, 'api.env'));
  for (const _ of [1, 2]) await server.run();
  expect(await wordOf(server)).toBe('stale');
  const { code, stdout } = await verdict(['health', '--json'], { cwd });
  expect([code, JSON.parse(stdout).unchecked]).toEqual([
    4,
    [{ key: 'guarded', reason: expect.stringContaining('api.env does not exist') }],
  ]);
  writeFileSync(join(cwd, 'api.env'), 'TOKEN=a-long-token');
  await server.run();
  await eventually(() => heard().length === 3);
  expect(heard()).toEqual([
    expect.stringContaining('went green'),
    expect.stringMatching(/went stale.*\n• guarded: .*api.env/),
    expect.stringContaining('went green'),
  ]);
});

it('runs new and edited tests at once, but for those that write', async () => {
  const { cwd, edit, api } = await project([get('a'), get('broken', '/missing')]);
  const server = await startServer(cwd);
  await becomes(server, 'red');
  edit([get('a'), get('renamed', '/missing')]);
  await eventually(async () => (await server.get('/api/health')).failing[0] === 'renamed');
  expect(await typesOf(server)).not.toContain('went-green');

  edit([get('a'), get('renamed', '/mended'), get('writes', '/writes', { requires: ['writes'] })]);
  await eventually(async () => (await server.get('/api/health')).failing.length === 0);
  expect(await server.get('/api/health')).toMatchObject({ stale: true, unchecked: [{ key: 'writes' }] });
  expect(api.requests.map(({ path }) => path)).not.toContain('/writes');
  expect((await server.get('/api/status')).tests.at(-1)).toMatchObject({
    runnable: true,
    unchecked: 'it has not run yet',
  });
  await server.finished((await server.post('/api/runs', { keys: ['writes'] })).runId);
  expect(await wordOf(server)).toBe('green');
});

it('announces a pass that has grown old while scheduled runs go on', async () => {
  const watchdog = { every: '1s', afterStartup: '0s' };
  const { cwd, api } = await project([get('a'), get('b', '/', { requires: ['writes'] })], { watchdog });
  const server = await startServer(cwd);
  await becomes(server, 'green');
  writeFileSync(
    join(cwd, 'verdict.env.yaml'),
    JSON.stringify({ name: 'test', watchdog, targets: { api: { type: 'http', url: api.url } } }),
  );
  const isAnnounced = ({ unchecked }) =>
    unchecked?.some(({ key, reason }) => key === 'b' && /older than three periods/.test(reason));
  await eventually(async () => (await server.get('/api/alerts')).some(isAnnounced));
  await verdict(['forget', '--project', 'sample', '--environment', 'test', '--key', 'b'], { cwd });
  await becomes(server, 'green');
});

it('keeps a failing test that only imports bring, until it is forgotten', async () => {
  const { cwd } = await project([get('a')]);
  const server = await startServer(cwd);
  await becomes(server, 'green');
  await server.post('/api/imports', runOf({ a: cutShort }, now()));
  expect(await wordOf(server)).toBe('green');
  writeFileSync(join(cwd, 'ci.json'), JSON.stringify(runOf({ ci: 'failed', a: 'passed' }, now())));
  const { stderr } = await verdict(['import', 'ci.json', '--server', server.url], { cwd });
  expect(stderr).toMatch(/does not count 1 result, as the current manifest has a different version.*: a\n/);
  await server.run();
  expect(await wordOf(server)).toBe('red');
  expect((await server.get('/api/status')).tests.at(-1)).toMatchObject({ key: 'ci', unscheduled: expect.any(String) });

  const forget = (...args) => verdict(['forget', '--project', 'sample', ...args], { cwd });
  expect([
    (await forget('--environment', 'test', '--key', 'cj')).code,
    (await forget('--environment', 'other')).code,
  ]).toEqual([2, 2]);
  expect((await forget('--environment', 'test', '--key', 'ci')).code).toBe(0);
  expect((await server.get('/api/alerts')).at(-1)).toMatchObject({
    type: 'went-green',
    cause: 'ci was forgotten while failing',
  });

  await server.post('/api/imports', runOf({ a: 'failed' }, { environment: 'preview' }));
  await forget('--environment', 'preview');
  expect((await verdict(['health'], { cwd })).code).toBe(0);
});

it('says everywhere that nobody will be alerted, and keeps --target in the rerun command', async () => {
  const { cwd, api } = await project([get('a', '/missing')], { alerts: { slackWebhook: '${env.NO_SUCH_HOOK}' } });
  const server = await startServer(cwd, ['--target', `api=${api.url}`]);
  expect((await server.run()).results[0].failure.rerun).toBe(
    `verdict run verdict.yaml --env verdict.env.yaml --target api=${api.url} --key a`,
  );
  const printed = async (...args) => (await verdict(args, { cwd })).stdout;
  const said = [
    await printed('validate'),
    await printed('health'),
    server.output.stderr,
    (await server.get('/api/status')).alertsOff,
  ];
  for (const text of said) expect(text).toMatch(/nobody will be alerted.*NO_SUCH_HOOK/);
  expect(await textOf(server, '/metrics')).toMatch(/^verdict_alerts_off\S+ 1$/m);
});

it('does not log a run with an unexpected skip as green', async () => {
  const tests = [get('a'), get('b', '/${api.KEY}')];
  const server = await startServer((await project(tests, { api: { secrets: { KEY: '${env.NO_SUCH_KEY}' } } })).cwd);
  await eventually(() => server.output.stderr.includes('startup run'));
  expect(server.output.stderr).toContain('startup run not green: 1 passed, 1 skipped');
});

describe.each(engines)('on %s', (_, newLocation) => {
  const healthIn = async (store, ...args) =>
    JSON.parse((await verdict(['health', '--json', '--store', store, ...args])).stdout);

  it('has a crash last until the tests that it left have verdicts', async () => {
    const store = await newLocation();
    const { cwd, api, target } = await project([
      get('home'),
      get('pay', '/hang'),
      get('elsewhere', '/', { target: 'other' }),
    ]);
    const run = (...args) => verdict(['run', '--store', store, ...args], { cwd });
    const killed = start(['run', '--store', store], { cwd });
    await eventually(() => api.requests.some(({ path }) => path === '/hang'));
    killed.child.kill('SIGKILL');
    await killed.done;
    expect((await healthIn(store)).crashed).toBe(true);
    for (const key of ['home', 'elsewhere']) {
      await run('--key', key);
      expect((await healthIn(store)).crashed).toBe(true);
    }
    expect((await verdict(['health', '--store', store])).stdout).toMatch(/process died\n.*without a verdict: pay\n/);
    target.hangs = false;
    await run('--key', 'pay');
    expect(await healthIn(store)).toMatchObject({ health: 'green', crashed: false, stale: false });
  });

  it('records a preview only under a name that is given', async () => {
    const store = await newLocation();
    const { cwd, api, heard } = await project([get('a')]);
    const preview = await serve(() => ({}));
    const run = (url, ...args) => verdict(['run', '--store', store, '--target', `api=${url}`, ...args], { cwd });
    expect(await run(preview.url)).toMatchObject({ code: 2, stderr: expect.stringContaining('--environment NAME') });
    expect(withResults(await run(preview.url, '--environment', 'preview')).document.environment).toBe('preview');
    expect([(await healthIn(store)).environment, heard()]).toEqual(['preview', []]);
    expect((await run(api.url)).code).toBe(0);
  });

  it.each([3600, -3600])("orders runs by its own clock, when a writer's is off by %i s", async (seconds) => {
    const store = await newLocation();
    const clock = `const Real = Date, off = ${seconds * 1000};
      globalThis.Date = class extends Real {
        constructor(...given) { given.length ? super(...given) : super(Real.now() + off); }
        static now() { return Real.now() + off; }
      };`;
    const { cwd, target } = await project([get('a')], { files: { 'clock.cjs': clock } });
    const healths = [];
    for (const [status, isOff] of [
      [200, true],
      [404, false],
      [200, true],
      [200, false],
      [404, true],
    ]) {
      target.status = status;
      await verdict(['run', '--store', store], { cwd, nodeArgs: isOff ? ['--require', './clock.cjs'] : [] });
      healths.push((await healthIn(store)).health);
    }
    expect(healths).toEqual(['green', 'red', 'green', 'green', 'red']);
  });

  it.each(['old', 'new'])('has the newer of two manifests in force, when the %s one starts first', async (first) => {
    const store = ['--store', await newLocation()];
    const watchdog = { every: '1s', afterStartup: '0s' };
    const projects = {
      old: await project([get('a', '/missing'), get('dropped', '/missing')], { watchdog }),
      new: await project([get('a')], { watchdog }),
    };
    utimesSync(join(projects.old.cwd, 'verdict.yaml'), 1e9, 1e9);
    const servers = {};
    for (const name of new Set([first, 'old', 'new'])) servers[name] = await startServer(projects[name].cwd, store);
    await eventually(async () => (await servers.old.get('/api/status')).superseded);
    await becomes(servers.old, 'green');
    const { length } = await typesOf(servers.new);
    for (const name of ['old', 'new', 'old']) await servers[name].run();
    expect((await typesOf(servers.new)).slice(length)).not.toContain('went-red');
    expect((await servers.old.get('/api/health')).failing).toEqual([]);

    // A rollback.
    servers.new.child.kill();
    await eventually(async () => (await servers.old.get('/api/health')).failing.length === 2);

    // Or only a restart.
    await startServer(projects.new.cwd, store);
    await eventually(async () => (await servers.old.get('/api/status')).superseded);
    await becomes(servers.old, 'green');
  });
});

describe('a store that fails', () => {
  async function expectOneMessage(location, fail, mend, after = 'green') {
    const { cwd, target, heard } = await project([get('a')]);
    const server = await startServer(cwd, ['--store', location]);
    // An alert whose delivery the store has not recorded is rightly sent again.
    await eventually(async () => (await server.get('/api/alerts'))[0]?.delivery.state === 'delivered');
    await fail();
    if (after === 'red') target.status = 404;
    await server.post('/api/runs');
    await eventually(() => heard().length === 2);
    expect(await wordOf(server)).toBe('stale');
    expect((await server.get('/api/health')).storeFailure).toEqual(expect.any(String));
    await mend();
    await becomes(server, after);
    await eventually(() => heard().length >= 3);
    // By the end of these, any repeat has been filed.
    for (const _ of [1, 2, 3]) await server.run();
    expect(await typesOf(server)).toEqual(['went-green', `went-${after}`]);
    expect(heard().map((text) => /went (green|red)|the store has failed/.exec(text)[0])).toEqual([
      'went green',
      'the store has failed',
      `went ${after}`,
    ]);
  }

  it('by being down is announced directly', async () => {
    const cluster = await startCluster();
    const { read } = (await storeAt(cluster.url)).database;
    await sql`create database down`.execute(read);
    const allow = (isAllowed) => sql.raw(`alter database down allow_connections ${isAllowed}`).execute(read);
    const fail = async () => {
      await allow(false);
      await sql`select pg_terminate_backend(pid) from pg_stat_activity where datname = 'down'`.execute(read);
    };
    await expectOneMessage(new URL('down', cluster.url).href, fail, () => allow(true)).finally(cluster.stop);
  });

  it.each(['green', 'red'])('only when it records is announced too, and then %s once', async (after) => {
    const location = await engines[0][1]();
    const { read } = (await storeAt(location)).database;
    const fail = async () => {
      await sql`create trigger no_room before insert on verdict_results begin select raise(abort, 'disk is full'); end`.execute(
        read,
      );
    };
    await expectOneMessage(location, fail, () => sql`drop trigger no_room`.execute(read), after);
  });
});

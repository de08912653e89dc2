import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { eventually, serve } from '../../support/servers.ts';
import { engines, startServer } from '../../support/stores.ts';
import { projectWith, testOf, verdict } from '../../support/verdict.ts';

const get = (key, spec = {}) => testOf(key, 'http', { target: 'api', path: `/${key}`, ...spec }, { tags: [key] });
const writing = { requires: ['writes'] };
const hook = 'ping/0b7c1d52-secret';

/** Each test asks for its own key. The target holds the requests of the keys in `holds`, and fails those in `fails`. */
async function project(tests, watchdog, environment = {}) {
  const [holds, fails, held] = [new Set(), new Set(), []];
  const api = await serve(({ path }, response) => {
    if (holds.has(path.slice(1))) return void held.push(response);
    return response.writeHead(fails.has(path.slice(1)) ? 503 : 200).end();
  });
  const described = { labels: ['writes'], watchdog, ...environment };
  const cwd = projectWith(tests, { api: { type: 'http', url: api.url } }, { environment: described });
  const count = (key) => api.requests.filter(({ path }) => path === `/${key}`).length;
  return {
    ...{ cwd, holds, fails, held, count, api, env: { HEARTBEAT: `${api.url.replace('//', '//me:p%40ss@')}/${hook}` } },
    /** Waits until a key has been asked for so many more times. */
    more(key, times) {
      const wanted = count(key) + times;
      return eventually(() => count(key) >= wanted);
    },
    release() {
      holds.clear();
      for (const response of held.splice(0)) response.end();
    },
  };
}

const healthy = (server) =>
  eventually(() => server.get('/api/health').then(({ health, stale }) => health === 'green' && !stale));

describe.each(engines)('on %s', (_, newLocation) => {
  it('lets no slow run delay another schedule, and never has a test that writes in two runs', async () => {
    const schedules = [
      { keys: ['ping', 'ord*'], every: '1h' },
      { tags: ['ping', 'pong'], every: '100ms' },
      { tags: ['order'], every: '100ms' },
      { requirements: ['NONE'], every: '1s' },
    ];
    const watchdog = { every: '100ms', afterStartup: '0s', afterDeploy: '0s', schedules };
    const app = await project([get('slow'), get('ping'), get('order', writing)], watchdog);
    app.holds.add('slow').add('order');
    const args = ['--store', await newLocation(), '--parallel-runs', '1'];
    const [server] = await Promise.all([startServer(app.cwd, args), startServer(app.cwd, args)]);
    await eventually(() => app.held.length === 2);
    await server.post('/api/deploys');
    await app.more('ping', 4);
    expect([app.count('slow'), app.count('order')]).toEqual([1, 1]);
    const runs = await server.get('/api/runs');
    expect(runs.filter(({ summary }) => summary.total !== 1)).toEqual([]);
    expect(runs.slice(1).filter((run, index) => run.finishedAt > runs[index].startedAt)).toEqual([]);
    await eventually(async () => (await server.get('/api/status')).silent);
    expect(server.output.stderr.match(/watchdog.schedules\[\d\](:| never).*/g)).toEqual([
      expect.stringContaining('[1]: the tag pong matches no test'),
      expect.stringContaining('[3]: the requirement NONE matches no test'),
      'watchdog.schedules[3] never runs, as it selects no test',
      expect.stringContaining('[0] never runs, as its tests'),
    ]);

    app.release();
    await eventually(
      async () => (await server.get('/api/runs')).filter((run) => run.trigger === 'deploy').length === 3,
    );
  });

  it('rechecks only what is unsettled and repeatable, also after a restart', async () => {
    const tests = [get('fine'), get('broken'), get('order', writing)];
    const watchdog = { every: '1h', afterStartup: '1h', recheck: '100ms', heartbeatUrl: '${env.HEARTBEAT}' };
    const app = await project(tests, watchdog, { alerts: { failAfter: 3, recoverAfter: 2 } });
    app.fails.add('broken').add('order');
    const args = ['--store', await newLocation()];
    const first = await startServer(app.cwd, args, app.env);
    await first.run();
    const alert = await eventually(async () =>
      (await first.get('/api/alerts')).find(({ type }) => type === 'went-red'),
    );
    expect(alert.failing).toEqual(['broken']);
    first.child.kill();
    await first.done;

    app.fails.delete('broken');
    const before = app.count('broken');
    const server = await startServer(app.cwd, args, app.env);
    await app.more('broken', before + 2 - app.count('broken'));
    // Another test's rechecks show that there was time for a third.
    app.fails.add('fine');
    await server.post('/api/runs', { keys: ['fine'] });
    await app.more('fine', 3);
    expect([app.count('broken') - before, app.count('order'), app.count(hook)]).toEqual([2, 1, 0]);
  });
});

it('leaves out a test that writes while a manual run has it', async () => {
  const schedules = [{ tags: ['ping', 'order'], every: '100ms' }];
  const app = await project([get('ping'), get('order', writing), get('slow')], { afterStartup: '1h', schedules });
  app.holds.add('slow');
  const server = await startServer(app.cwd);
  await server.post('/api/runs');
  await eventually(() => app.held.length === 1);
  await app.more('ping', 2);
  const orders = app.count('order');
  await app.more('ping', 2);
  expect(app.count('order')).toBe(orders);
  app.release();
  await app.more('order', 1);
});

it('has a manual run wait for a test that writes in another schedule, and lists routine runs apart', async () => {
  const schedules = [
    { tags: ['order'], every: '100ms' },
    { tags: ['ping'], every: '100ms' },
  ];
  const app = await project([get('ping'), get('order', writing), get('main')], { afterStartup: '1h', schedules });
  app.holds.add('order');
  const server = await startServer(app.cwd);
  await eventually(() => app.held.length === 1);
  await server.post('/api/runs');
  await app.more('ping', 3);
  expect([app.count('order'), app.count('main')]).toEqual([1, 0]);
  app.release();
  const status = await eventually(() => server.get('/api/status').then((it) => it.runs.length > 0 && it));
  expect(status).toMatchObject({ runs: [{ trigger: 'manual', exitCode: 0 }], hasRoutineRuns: true });
  expect(await server.get('/api/runs?routine=false')).toEqual(status.runs);
  expect(await server.get('/api/runs?routine=true&limit=1')).toMatchObject([{ trigger: 'schedule', routine: true }]);
  expect(await server.get('/api/runs?routine=no')).toEqual({ error: '"routine" must be true or false' });
  await app.more('ping', 2);
  await verdict(['report', '--out', 'dashboard', '--runs', '1'], { cwd: app.cwd });
  expect(readdirSync(join(app.cwd, 'dashboard/runs'))).toHaveLength(2);
});

it("does not take a quick schedule's run for the project's, nor call a project stale that has only begun", async () => {
  const schedules = [{ tags: ['ping'], every: '1h' }];
  const app = await project([get('ping'), get('main')], { afterStartup: '0s', schedules });
  app.holds.add('main');
  const server = await startServer(app.cwd);
  await eventually(async () => app.held.length === 1 && (await server.get('/api/runs')).length === 1);
  expect(await server.get('/api/status')).not.toHaveProperty('latestRun');
  app.release();
  await healthy(server);
  expect((await server.get('/api/alerts')).map(({ type }) => type)).toEqual(['went-green']);
});

it('sends heartbeats only while the main schedule lives, and never shows their address', async () => {
  const schedules = [{ tags: ['ping'], every: '100ms' }];
  const watchdog = { every: '300ms', afterStartup: '1h', schedules, heartbeatUrl: '${env.HEARTBEAT}' };
  const app = await project([get('main'), get('ping')], watchdog);
  app.fails.add('main').add(hook);
  const server = await startServer(app.cwd, [], app.env);
  await app.more(hook, 3);
  expect(server.output.stderr.match(/the heartbeat.*/g)).toEqual(['the heartbeat answered 503']);
  expect(app.api.requests.find(({ path }) => path === `/${hook}`).headers.authorization).toBe(
    `Basic ${btoa('me:p@ss')}`,
  );

  const beatsDuringPings = async () => {
    await app.more('ping', 2);
    const before = app.count(hook);
    await app.more('ping', 2);
    return app.count(hook) - before;
  };
  app.holds.add('main');
  await eventually(async () => app.held.length === 1 && (await server.get('/api/status')).silent);
  expect(await beatsDuringPings()).toBe(0);

  // The oldest of the server's processes is the main schedule's.
  process.kill(Number(execFileSync('pgrep', ['-o', '-P', String(server.child.pid)])), 'SIGKILL');
  await eventually(async () => (await server.get('/api/health')).crashed);
  expect(await beatsDuringPings()).toBe(0);
  expect((await server.get('/api/health')).crashed).toBe(true);

  app.release();
  app.holds.add(hook);
  await app.more(hook, 3);
  expect(server.output.stderr + JSON.stringify(await server.get('/api/status'))).not.toContain(hook);
});

it('needs no main schedule, and warns of a heartbeat without a value', async () => {
  const schedules = [{ requirements: ['R'], every: '2s' }];
  const watchdog = { every: '10ms', afterStartup: '0s', schedules, heartbeatUrl: '${env.HEARTBEAT}' };
  const server = await startServer((await project([get('ping')], watchdog)).cwd);
  await healthy(server);
  expect((await server.get('/api/runs')).filter(({ summary }) => summary.total === 0)).toEqual([]);
  expect(server.output.stderr).toContain('its heartbeat has no URL: the variable HEARTBEAT is not set');
  expect(await server.get('/api/status')).toMatchObject({
    alertsOff: expect.stringContaining('HEARTBEAT'),
    watchdog: { everyMs: 2000 },
  });
});

it('refuses bad settings, each with its place', async () => {
  const watchdog = { schedules: [{ every: '1s' }, { tags: ['a'], every: '0s' }], recheck: 'soon', heartbeatUrl: hook };
  const { code, stderr } = await verdict(['serve'], { cwd: (await project([get('a')], watchdog)).cwd });
  expect(code).toBe(2);
  for (const message of ['a schedule needs', '"every" must be', '"recheck" is not', '"heartbeatUrl" must start'])
    expect(stderr).toMatch(new RegExp(`^verdict.env.yaml:\\d+:\\d+: .*${message}`, 'm'));
});

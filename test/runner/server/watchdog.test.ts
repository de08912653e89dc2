import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { startCluster } from '../../support/postgres.ts';
import { eventually, serve } from '../../support/servers.ts';
import { engines, startServer } from '../../support/stores.ts';
import { folderWith, projectWith, testOf, verdict } from '../../support/verdict.ts';

const get = (key, path = '/') => testOf(key, 'http', { target: 'api', path });
const off = { enabled: false };
const typesOf = async (server) => (await server.get('/api/alerts')).map((alert) => alert.type);

/** A project whose target holds requests while `target.holds`, and has nothing at /missing. */
async function project(tests, watchdog, environment = {}) {
  const target = { holds: false, held: [] };
  const api = await serve(({ path }, response) => {
    if (target.holds) return void target.held.push(response);
    return path === '/missing' ? response.writeHead(404).end() : { answer: 'yes' };
  });
  const targets = { api: { type: 'http', url: api.url }, agents: { type: 'agent', url: api.url } };
  return { cwd: projectWith(tests, targets, { environment: { watchdog, ...environment } }), target };
}

it('runs after start-up, on schedule and after a deploy, and asks agents only when it should', async () => {
  const tests = [get('a'), testOf('asks', 'agent', { agent: 'helper', question: 'Well?' })];
  const { cwd } = await project(tests, { every: '1s', afterStartup: '0s', afterDeploy: '100ms' });
  const server = await startServer(cwd);
  await server.post('/api/deploys');
  await server.run();
  const totals = await eventually(async () => {
    const found = Object.fromEntries((await server.get('/api/runs')).map((run) => [run.trigger, run.summary.passed]));
    return Object.keys(found).length === 4 && found;
  });
  expect(totals).toEqual({ startup: 1, schedule: 1, deploy: 2, manual: 2 });
  // The agent's test is unchecked until a run that asks it has ended.
  expect((await typesOf(server)).filter((type) => type !== 'went-stale')).toContain('went-green');
  expect(await typesOf(server)).not.toContain('went-red');

  server.child.kill();
  expect((await server.done).code).toBe(0);
  const health = await eventually(() =>
    verdict(['health', '--json'], { cwd }).then((shown) => shown.code === 4 && shown),
  );
  expect(JSON.parse(health.stdout)).toMatchObject({ health: 'green', stale: true });
});

it('picks up an edit, and keeps the last good manifest through an invalid one', async () => {
  const { cwd } = await project([get('a'), get('broken', '/missing')], off);
  const edit = (content) => writeFileSync(join(cwd, 'verdict.yaml'), JSON.stringify(content));
  const server = await startServer(cwd);
  expect((await server.run()).results[1].source).toMatchObject({ file: 'verdict.yaml' });
  expect(await server.post('/api/deploys')).toEqual({ scheduled: [] });

  edit({ project: 'sample', tests: [{ ...get('a'), typo: 1 }] });
  const { invalidEdit } = await eventually(() =>
    server.get('/api/status').then((status) => status.invalidEdit && status),
  );
  expect(invalidEdit).toEqual([expect.stringMatching(/^verdict.yaml:1:\d+: .*typo/)]);
  expect((await server.run()).summary).toMatchObject({ passed: 1, failed: 1 });

  edit({ project: 'sample', tests: [get('a')] });
  await eventually(async () => (await server.get('/api/health')).health === 'green');
  expect(await server.get('/api/status')).not.toHaveProperty('invalidEdit');
  expect(await typesOf(server)).toEqual(['went-red', 'went-green']);
});

it("tells Slack once of a suite's process that dies, and of the recovery", async () => {
  const slack = await serve((_, response) => response.writeHead(slack.requests.length === 1 ? 503 : 200).end());
  const { cwd, target } = await project([get('a')], off, { alerts: { slackWebhook: `${slack.url}/services/hook` } });
  const server = await startServer(cwd);
  target.holds = true;
  for (const count of [1, 2]) {
    const { runId } = await server.post('/api/runs');
    await eventually(() => target.held.length === count);
    process.kill(Number(execFileSync('pgrep', ['-P', String(server.child.pid)])), 'SIGKILL');
    expect(await server.finished(runId)).toMatchObject({ status: 'incomplete', results: [{ interrupted: true }] });
  }
  expect((await server.get('/api/health')).crashed).toBe(true);
  target.holds = false;
  await server.run();
  await eventually(() => slack.requests.length === 3);
  expect(slack.requests.slice(1).map(({ body }) => JSON.parse(body).text)).toEqual([
    "test: sample crashed 💥 the run's process died (SIGKILL)",
    'test: sample went green ✅',
  ]);
});

describe.each(engines)('on %s', (_, newLocation) => {
  it('crashes the run of a server that was killed', async () => {
    const location = await newLocation();
    const { cwd, target } = await project([get('a')], off);
    const killed = await startServer(cwd, ['--store', location]);
    target.holds = true;
    const { runId } = await killed.post('/api/runs');
    await eventually(() => target.held.length === 1);
    killed.child.kill('SIGKILL');
    await eventually(() => target.held[0].closed);
    await killed.done;
    expect((await verdict(['health', '--store', location])).code).toBe(4);
    const server = await startServer(cwd, ['--store', location]);
    expect(await server.finished(runId)).toMatchObject({
      status: 'incomplete',
      reason: expect.stringMatching(/server stopped/),
    });
    expect(await typesOf(server)).toEqual(['crashed']);
  });

  it('never overlaps the scheduled runs of two servers', async () => {
    const store = ['--store', await newLocation()];
    const { cwd } = await project([get('a')], { every: '50ms', afterStartup: '1h' });
    const [server] = await Promise.all([startServer(cwd, store), startServer(cwd, store)]);
    const runs = await eventually(() => server.get('/api/runs').then((all) => all.length >= 5 && all));
    expect(runs.slice(1).filter((run, index) => run.finishedAt > runs[index].startedAt)).toEqual([]);
  });
});

it('outlives a restart of its database', async () => {
  const cluster = await startCluster();
  try {
    const { cwd, target } = await project([get('a')], off);
    const server = await startServer(cwd, ['--store', cluster.url]);
    target.holds = true;
    const { runId } = await server.post('/api/runs');
    await eventually(() => target.held.length === 1);
    const restarted = cluster.restart();
    target.held[0].end();
    await restarted;
    expect(await server.finished(runId)).toMatchObject({ status: 'completed', health: 'green' });
  } finally {
    await cluster.stop();
  }
});

it('serves several projects from a list', async () => {
  const pairs = [await project([get('a')], off), await project([get('a', '/missing')], off, { name: 'other' })];
  const projects = pairs.map(({ cwd }) => ({
    manifest: join(cwd, 'verdict.yaml'),
    env: join(cwd, 'verdict.env.yaml'),
  }));
  const cwd = folderWith({
    list: { projects },
    twice: { projects: [projects[0], projects[0]] },
    bad: 'projects:\n  - manifests: a\n',
  });
  const { url } = await startServer(cwd, ['--projects', 'list']);
  const gate = async (...args) => (await verdict(['gate', '--server', url, ...args])).code;
  expect([await gate('--environment', 'test'), await gate('--environment', 'other'), await gate()]).toEqual([0, 1, 2]);
  expect(await verdict(['serve', '--projects', 'twice'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('twice'),
  });
  expect((await verdict(['serve', '--projects', 'bad'], { cwd })).stderr).toMatch(
    /^bad:2:5: error: unknown key "manifests"/,
  );
});

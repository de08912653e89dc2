import { expect, it, onTestFinished } from 'vitest';
import { pageTest, sqlTest, startFleet, verdictsOf } from '../../support/fleet.ts';
import { startCluster } from '../../support/postgres.ts';
import { eventually } from '../../support/servers.ts';
import { startServer } from '../../support/stores.ts';

const shortLease = { args: ['--lease', '4s'] };

it("has a silent worker's job finished by another, and counts it once though the first comes back", async () => {
  const fleet = await startFleet([pageTest('held')], shortLease);
  const first = await fleet.worker();
  const runId = await fleet.begin();
  await eventually(() => fleet.site.visits('held') === 1);
  expect((await fleet.view()).workers).toMatchObject([{ busy: true }]);
  first.child.kill('SIGSTOP');
  await fleet.worker();
  await eventually(() => fleet.site.visits('held') === 2);
  fleet.site.release();
  first.child.kill('SIGCONT');
  expect(await fleet.finished(runId)).toMatchObject({ status: 'completed', summary: { total: 1, passed: 1 } });
  await eventually(() => first.output.stderr.includes('its results are dropped'));
  expect((await fleet.get('/api/status')).tests[0].recent).toHaveLength(1);
  expect(await fleet.alerts()).toEqual(['went-green']);
});

it("repeats a killed worker's job, but reports one that writes as crashed, until a whole run completes", async () => {
  const tests = [pageTest('held-reads'), pageTest('held-writes', { requires: ['writes'] }), sqlTest];
  const fleet = await startFleet(tests, shortLease);
  const labels = ['writes'];
  const doomed = await Promise.all([fleet.worker({ labels }), fleet.worker({ labels })]);
  const runId = await fleet.begin();
  await eventually(() => fleet.site.visits('held-reads') && fleet.site.visits('held-writes'));
  for (const { child } of doomed) child.kill('SIGKILL');
  await fleet.worker({ labels });
  await eventually(async () => (await fleet.get('/api/health')).crashed);
  fleet.site.release();

  const run = await fleet.finished(runId);
  expect(verdictsOf(run)).toEqual({ 'held-reads': 'passed', 'held-writes': 'error', sql: 'passed' });
  expect(run).toMatchObject({ status: 'incomplete', reason: expect.stringContaining('not repeated') });
  expect([fleet.site.visits('held-reads'), fleet.site.visits('held-writes')]).toEqual([2, 1]);
  await fleet.finished(await fleet.begin({ keys: ['sql'] }));
  expect(await fleet.alerts()).toEqual(['crashed']);
  await fleet.run();
  expect(await fleet.alerts()).toEqual(['crashed', 'went-green']);
});

it('books no more scheduled jobs while workers are away, and announces one crash', async () => {
  const watchdog = { every: '500ms', afterStartup: '100ms' };
  const fleet = await startFleet([pageTest('page'), sqlTest], { ...shortLease, environment: { watchdog } });
  const crashedRuns = async () => (await fleet.get('/api/runs')).filter((run) => run.exitCode === 4);
  await eventually(async () => {
    expect((await fleet.view()).waitingJobs.length).toBeLessThanOrEqual(1);
    return (await crashedRuns()).length >= 2;
  });
  expect((await crashedRuns())[0].reason).toContain('no worker');
  expect([(await fleet.get('/api/health')).crashed, await fleet.alerts()]).toEqual([true, ['crashed']]);
  await fleet.worker();
  await eventually(async () => (await fleet.alerts()).length > 1);
  expect(await fleet.alerts()).toEqual(['crashed', 'went-green']);
});

it("books a schedule's jobs while another's are not done", async () => {
  const watchdog = { every: '1h', afterStartup: '0s', schedules: [{ keys: ['quick'], every: '200ms' }] };
  const fleet = await startFleet([pageTest('page'), pageTest('quick')], { environment: { watchdog } });
  await eventually(async () => (await fleet.get('/api/runs')).length >= 2);
  expect((await fleet.view()).waitingJobs).toMatchObject([{ tests: 1 }, { tests: 1 }]);
});

it("gives up on a gate's jobs soon after the gate has, if no worker comes", async () => {
  const fleet = await startFleet([pageTest('page'), sqlTest], { args: ['--lease', '3s'] });
  expect((await fleet.gate('--deadline', '2s')).code).toBe(4);
  await eventually(async () => (await fleet.alerts()).length > 0);
  expect([await fleet.alerts(), (await fleet.view()).waitingJobs]).toEqual([['crashed'], []]);
});

it("gives up on a job at its run's deadline, whether it waits or is being worked", async () => {
  const fleet = await startFleet([pageTest('held-a'), pageTest('held-b')], { args: ['--deadline', '2s'] });
  await fleet.worker();
  expect(await fleet.gate()).toMatchObject({ code: 4, stderr: expect.stringContaining('deadline') });
  expect([await fleet.alerts(), (await fleet.view()).waitingJobs]).toEqual([['crashed'], []]);
});

it('keeps a job past its lease, through SIGTERM and a restart of the database and the server', async () => {
  const cluster = await startCluster();
  onTestFinished(() => cluster.stop());
  const fleet = await startFleet([pageTest('held', { requires: ['writes'] })], { ...shortLease, store: cluster.url });
  const busy = await fleet.worker({ labels: ['writes'] });
  const runId = await fleet.begin();
  await eventually(() => fleet.site.visits('held'));
  const idle = await fleet.worker({ labels: ['writes'] });
  fleet.child.kill('SIGTERM');
  await fleet.done;
  busy.child.kill('SIGTERM');
  await cluster.restart();
  const server = await startServer(fleet.cwd, ['--fleet', '--store', cluster.url]);
  // Long enough for a lease that was not renewed to be judged.
  await new Promise((resolve) => setTimeout(resolve, 6000));
  fleet.site.release();
  expect(await server.finished(runId)).toMatchObject({ status: 'completed', health: 'green' });
  expect((await busy.done).code).toBe(0);
  expect(await server.run()).toMatchObject({ status: 'completed', health: 'green' });
  expect(fleet.site.visits('held')).toBe(2);
  expect((await server.get('/api/overview')).fleet.workers).toHaveLength(1);
  expect(idle.output.stderr).not.toContain(new URL(cluster.url).password);
});

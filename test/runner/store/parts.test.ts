import { expect, it } from 'vitest';
import { defaultPolicy } from '../../../runner/health/situation.ts';
import { openRun, recordPart } from '../../../runner/store/parts.ts';
import { runKey } from '../../../runner/store/tables.ts';
import { runOf } from '../../support/documents.ts';
import { createDatabase } from '../../support/postgres.ts';
import { storeAt } from '../../support/stores.ts';

const keys = ['own', 'a', 'b', 'c'];

/** Opens a run with a part for each key. Gives a function that records a verdict, and gives the alerts that came of it. */
async function sharedRun(store, runId) {
  const { results, ...run } = runOf(Object.fromEntries(keys.map((key) => [key, 'skipped'])), { runId });
  const idOf = (key) => (key === 'own' ? runKey(runId) : `${runId} ${key}`);
  const parts = results.map((blank, position) => ({
    ...{ id: idOf(blank.key), lane: position === 0 ? 'local' : 'fleet' },
    ...{ blanks: [blank], positions: [position] },
  }));
  const manifest = {
    ...run,
    hash: runId,
    alerts: defaultPolicy,
    tests: results.map((result) => ({ ...result, enabled: true })),
  };
  const held = { manifest, holder: { serverId: 'one', place: 'here', modifiedAt: 0 } };
  await store.activeRuns.begin(run, { source: 'server', tests: [] });
  await store.database.write((queries) => openRun(queries, run, parts, held));
  return async (key, verdict) => {
    const before = (await store.alerts()).length;
    const part = runOf({ [key]: verdict }, { runId });
    for (const timed of [part, ...part.results]) timed.finishedAt = new Date().toISOString();
    if (key === 'own') await store.activeRuns.end(part, held);
    else await store.database.write((queries) => recordPart(queries, idOf(key), part));
    return (await store.alerts()).slice(before).map((alert) => alert.type);
  };
}

it('announces red at once, and all else when the run is whole', async () => {
  const store = await storeAt(await createDatabase());
  const alertsOf = async (runId, verdicts) => {
    const record = await sharedRun(store, runId);
    const alerts = [];
    for (const [key, verdict] of Object.entries(verdicts)) alerts.push(String(await record(key, verdict)));
    return alerts;
  };
  expect(await alertsOf('1', { own: 'passed', a: 'failed', b: 'failed', c: 'passed' })).toEqual([
    '',
    'went-red',
    '',
    'failing-set-changed',
  ]);
  // For a moment no test is failing.
  expect(await alertsOf('2', { b: 'passed', a: 'passed', c: 'failed', own: 'passed' })).toEqual([
    '',
    '',
    '',
    'failing-set-changed',
  ]);
  expect(await alertsOf('3', { c: 'passed', own: 'passed', a: 'passed', b: 'passed' })).toEqual([
    '',
    '',
    '',
    'went-green',
  ]);
  expect((await store.document('2')).results.map((result) => result.key)).toEqual(keys);
});

it("does not take a server's other runs for crashed when an outage has let their leases lapse", async () => {
  const store = await storeAt(await createDatabase());
  const runs = ['a', 'b'].map((key) => runOf({ [key]: 'passed' }));
  for (const run of runs) await store.activeRuns.begin(run, { source: 'server', tests: [] });
  await store.database.read.updateTable('verdict_active_runs').set({ lease_until: 0 }).execute();
  for (const run of runs) await store.activeRuns.end(run, {}, () => true);
  expect((await store.runs({ limit: 9 })).map(({ status }) => status)).toEqual(['completed', 'completed']);
  expect((await store.alerts()).map(({ type }) => type)).toEqual(['went-green']);
});

it('keeps a run that awaits parts, and closes it as incomplete if its server died', async () => {
  const store = await storeAt(await createDatabase());
  const record = await sharedRun(store, 'run');
  const [scope] = await store.scopes();
  await store.keepOnly(scope, -1000);
  await store.database.read.updateTable('verdict_active_runs').set({ lease_until: 0 }).execute();
  await store.activeRuns.reap(() => false);
  await expect(record('own', 'passed')).rejects.toThrow('already holds');
  expect([await store.document('run'), await store.runs({ limit: 9 })]).toEqual([undefined, []]);
  for (const key of ['a', 'b', 'c']) await record(key, 'passed');
  expect(await store.runs({ limit: 9 })).toMatchObject([{ exitCode: 4, summary: { passed: 3, error: 1 } }]);
  expect([(await store.health(scope)).crashed, await store.activeRuns.list()]).toEqual([true, []]);
});

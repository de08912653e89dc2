import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadManifest } from '../../../manifest-schema/load.ts';
import { runManifest } from '../../../runner/engine/run.ts';
import { summarizeManifest } from '../../../runner/health/manifest-summary.ts';
import { timetableOf } from '../../../runner/health/schedules.ts';
import { builtIn } from '../../../runner/registry/built-in.ts';
import { newRun } from '../../../runner/store/active-runs.ts';
import { readEnvironment } from '../../support/inputs.ts';
import { serve } from '../../support/servers.ts';
import { clockOf, engines, storeAt } from '../../support/stores.ts';
import { projectWith, testOf } from '../../support/verdict.ts';

const minute = 60_000;
const start = Date.UTC(2027, 0, 1);
const scope = { project: 'sample', environment: 'test' };

async function served(schedules) {
  const { url } = await serve(() => ({}));
  const tests = ['main', 'quick', 'rare'].map((key) => testOf(key, 'http', { target: 'api', path: '/' }));
  const watchdog = {
    every: '10m',
    schedules: Object.entries(schedules).map(([key, every]) => ({ keys: [key], every })),
  };
  const cwd = projectWith(tests, { api: { type: 'http', url } }, { environment: { watchdog } });
  const manifest = await loadManifest([join(cwd, 'verdict.yaml')], builtIn);
  const environment = await readEnvironment(join(cwd, 'verdict.env.yaml'), { variables: {} });
  const summary = summarizeManifest(manifest, environment);
  const held = { manifest: summary, holder: { serverId: 'one', place: 'here', modifiedAt: 0 } };
  const timetable = timetableOf(manifest.tests, environment.watchdog);
  const describeRun = (trigger, tests) => newRun(summary, { runId: crypto.randomUUID(), trigger, tests }, 'server');
  return {
    adopt: (store) => store.schedule.adopt(held, timetable),
    claim: (store) => store.schedule.claim(scope, timetable, () => true, describeRun),
    pass: async (store) => store.record(await runManifest(manifest, environment, {}), held),
  };
}

const keysOf = (claimed) => claimed.flat().map(({ run, schedule }) => `${run.trigger} ${schedule.tests[0].key}`);

describe.each(engines)('on %s', (_, newLocation) => {
  it('gives each due run to one server, none while it goes on, and keeps its time through a restart', async () => {
    const location = await newLocation();
    const [one, other] = [await storeAt(location), await storeAt(location)];
    const setClock = await clockOf(one);
    const { adopt, claim } = await served({ quick: '1m', rare: '1h' });
    await setClock(start);
    await adopt(one);
    await setClock(start + minute);
    const quick = (await Promise.all([one, other, one, other].map(claim))).flat();
    expect(keysOf(quick)).toEqual(['schedule quick']);

    await setClock(start + 59 * minute);
    await adopt(other);
    expect(keysOf(await Promise.all([one, other, one].map(claim)))).toEqual(['schedule main']);
    await setClock(start + 60 * minute);
    expect(keysOf(await claim(other))).toEqual(['schedule rare']);

    await one.schedule.enqueue(scope, 'deploy', 0);
    expect(await claim(other)).toEqual([]);
    await one.activeRuns.cancel(quick[0].run.runId);
    expect(keysOf(await claim(other))).toEqual(['deploy quick']);
  });

  it('expires a pass after three of its own periods, and not because its period is shortened', async () => {
    const store = await storeAt(await newLocation());
    const setClock = await clockOf(store);
    const uncheckedAt = async (minutes) => {
      await setClock(start + minutes * minute);
      return (await store.health(scope)).unchecked.map(({ key, reason }) => `${key} ${reason.split(' of ')[1]}`);
    };
    const { adopt, pass } = await served({ quick: '1m', rare: '1h' });
    await setClock(start);
    await adopt(store);
    await pass(store);
    expect(await uncheckedAt(3)).toEqual([]);
    expect(await uncheckedAt(4)).toEqual(['quick 60 s']);
    expect(await uncheckedAt(100)).toHaveLength(2);
    await (await served({ rare: '1m' })).adopt(store);
    expect(await uncheckedAt(103)).toHaveLength(2);
    expect(await uncheckedAt(104)).toHaveLength(3);
  });
});

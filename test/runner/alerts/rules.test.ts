import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { policyOf } from '../../../runner/health/manifest-summary.ts';
import { recheckAt } from '../../../runner/health/rechecks.ts';
import { readScope, reviewScopes } from '../../../runner/store/scopes.ts';
import { addSilence, liftSilence } from '../../../runner/store/silences.ts';
import { cutShort, manifestOf, runOf, scope } from '../../support/documents.ts';
import { readEnvironment } from '../../support/inputs.ts';
import { clockOf, engines, storeAt } from '../../support/stores.ts';

const start = Date.parse('2024-01-01T00:00:00Z');
const hour = 3600;
const slack = (name, filter) => ({ type: 'slack', url: `http://127.0.0.1:9/services/${name}`, ...filter });
const environmentOf = (alerts) => readEnvironment({ name: 'test', alerts }, { variables: {} });

/** A store with a clock. `run` takes verdicts by key, `p` or `f`; a key's first letter is its requirement. */
async function setUp(alerts, newLocation = engines[0][1]) {
  const store = await storeAt(await newLocation());
  const setClock = await clockOf(store);
  let policy = policyOf(await environmentOf({ channels: [slack('everyone')], ...alerts }));
  let at = 0;
  const wait = async (seconds) => {
    at += seconds;
    await setClock(start + 1000 * at);
  };
  const verdicts = { p: 'passed', f: 'failed' };
  return {
    store,
    async run(tests, fields) {
      await wait(60);
      const results = Object.entries(tests).map(([key, given]) => [
        key,
        { requirement: key[0].toUpperCase(), ...(verdicts[given] ? { verdict: verdicts[given] } : given) },
      ]);
      await store.record(runOf(Object.fromEntries(results), { at, ...fields }), { policy });
    },
    /** As a server does when time alone has passed. */
    async pass(seconds) {
      await wait(seconds);
      await reviewScopes(store.database);
    },
    async edit(alerts) {
      policy = policyOf(await environmentOf(alerts));
    },
    /** Takes a channel's waiting messages. */
    async messages(index = 0) {
      const { id } = policy.channels[index];
      const taken = [];
      for (;;) {
        const next = await store.outbox.claim(scope, id, 1000);
        if (!next) return taken;
        taken.push(next);
        await store.outbox.settle(next, id, { state: 'delivered' });
      }
    },
    async heard(index) {
      return (await this.messages(index)).map(({ type, failing }) => [type, ...failing].join(' '));
    },
    silence: (request) => addSilence(store.database, scope, { reason: 'known', forMs: 2000 * hour, ...request }),
  };
}

describe.each(engines)('on %s', (_, newLocation) => {
  it('holds back a blip, and tells health at once', async () => {
    const world = await setUp({ failAfter: 2, recoverAfter: 2 }, newLocation);
    await world.run({ a: 'p' }, { revision: 'good' });
    await world.run({ a: 'f' });
    expect((await world.store.health(scope)).health).toBe('red');
    await world.run({ a: 'p' }, { revision: 'good' });
    expect(await world.heard()).toEqual(['went-green']);
    await world.run({ a: 'f' }, { revision: 'bad' });
    await world.run({ a: 'f' }, { revision: 'worse' });
    const since = '2024-01-01T00:04:00.000Z';
    expect(await world.messages()).toMatchObject([
      { type: 'went-red', since, reasons: [{ key: 'a', since, revision: 'bad', lastPassRevision: 'good' }] },
    ]);
    for (const a of 'pfp') await world.run({ a });
    expect((await world.store.health(scope)).health).toBe('green');
    expect(await world.heard()).toEqual([]);
    await world.run({ a: 'p' });
    expect(await world.messages()).toMatchObject([
      { type: 'went-green', recovered: ['a'], resolves: ['failing'], since },
    ]);
    expect((await world.store.alerts()).map(({ type }) => type)).toEqual(['went-green', 'went-red', 'went-green']);
  });

  it('tells each channel of its own tests, and all of them of a crash', async () => {
    const channels = [slack('everyone'), slack('team-a', { requirements: ['A'] }), slack('tagged', { tags: ['t'] })];
    const world = await setUp({ channels }, newLocation);
    const b = (verdict) => ({ verdict, tags: ['t'] });
    await world.run({ a1: 'p', a2: 'p', b: b('passed') });
    await world.run({ b: b('failed') });
    await world.run({ a1: 'f' });
    await world.run({ a2: 'f' });
    await world.run({ a1: 'p', a2: 'p' });
    await world.run({ a1: cutShort });
    expect(await world.heard(1)).toEqual(['went-red a1', 'failing-set-changed a1 a2', 'went-green', 'crashed']);
    expect(await world.heard(2)).toEqual(['went-red b', 'crashed b']);
    const feed = await world.store.alerts();
    expect(feed.map(({ delivery }) => delivery.state)).toEqual(Array(6).fill('pending'));
    expect((await world.messages(0)).map(({ id }) => id)).toEqual(feed.map(({ id }) => id));
    expect((await world.store.alerts()).map(({ deliveries }) => deliveries.length)).toEqual([1, 2, 2, 2, 2, 3]);
  });
});

it('announces a flapping test once', async () => {
  const world = await setUp({ failAfter: 2 });
  for (const a of `${'pf'.repeat(30)}${'p'.repeat(25)}f`) await world.run({ a });
  expect(await world.messages()).toMatchObject([
    { type: 'went-green' },
    {
      type: 'flapping',
      failing: [],
      reasons: [{ key: 'a', message: expect.stringContaining('5 of its last 10 runs') }],
    },
  ]);
});

it('reminds of what is still wrong, but piles no reminders up for a channel that is down', async () => {
  const world = await setUp({ remindEvery: '1h' });
  await world.run({ a: 'f' });
  await world.pass(hour - 1);
  expect(await world.heard()).toEqual(['went-red a']);
  for (const _ of [1, 2, 3]) await world.pass(hour);
  expect(await world.heard()).toEqual(['reminder a']);
  await world.run({ a: 'p' });
  await world.pass(2 * hour);
  expect(await world.heard()).toEqual(['went-green']);
});

it('announces at the end of maintenance what is still wrong, and only that', async () => {
  // In January, 02:00 in Berlin is 01:00 UTC.
  const world = await setUp({ maintenance: [{ cron: '0 2 * * MON', for: '1h', timeZone: 'Europe/Berlin' }] });
  await world.run({ a: 'p', b: 'p' });
  await world.pass(hour);
  await world.run({ a: 'f', b: cutShort });
  await world.run({ a: 'f', b: 'p' });
  expect(await world.store.status(scope)).toMatchObject({
    health: 'red',
    maintenanceUntil: '2024-01-01T02:00:00.000Z',
  });
  expect(await world.heard()).toEqual(['went-green']);
  await world.pass(hour);
  expect(await world.heard()).toEqual(['went-red a']);
});

it('never says green while a silenced test is red', async () => {
  const world = await setUp({ remindEvery: '1h' });
  await world.run({ a: 'p', b: 'p' });
  await world.silence({ keys: ['a*'] });
  await world.run({ a: 'f' });
  await world.run({ b: 'f' });
  await world.run({ b: 'p' });
  expect(await world.messages()).toMatchObject([
    { type: 'went-green' },
    { type: 'went-red', failing: ['b'] },
    { type: 'recovered', recovered: ['b'], cause: expect.stringContaining('a is failing, but silenced') },
  ]);
  await world.pass(2 * hour);
  expect(await world.heard()).toEqual(['went-red a']);
  const { id } = await world.silence({ requirements: ['A'] });
  await world.pass(1.5 * hour);
  expect(await world.heard()).toEqual([]);
  await liftSilence(world.store.database, id);
  await world.silence({ requirements: ['A'] });
  await world.run({ a: 'p' });
  expect(await world.heard()).toEqual(['reminder a', 'went-green']);
});

it("tells a team of its recovery while another's test is unchecked", async () => {
  const alerts = { channels: [slack('everyone'), slack('team-a', { requirements: ['A'] })] };
  const world = await setUp(alerts);
  const manifest = { ...manifestOf({ a: true, b: true }), alerts: policyOf(await environmentOf(alerts)) };
  manifest.tests[0].requirement = 'A';
  await world.store.record(runOf({ a: 'failed' }), { manifest });
  await world.run({ a: 'p' });
  expect(await world.heard(0)).toEqual(['went-red a', 'went-stale a', 'recovered']);
  expect(await world.heard(1)).toEqual(['went-red a', 'went-stale a', 'went-green']);
});

it('tells a channel that is written twice once, and each of those that share a URL', async () => {
  const hook = (headers) => ({ type: 'webhook', url: 'http://127.0.0.1:9/hook', headers });
  const idsOf = async (alerts) => (await environmentOf(alerts)).alerts.channels.map(({ id }) => id);
  expect(await idsOf({ slackWebhook: slack('one').url, channels: [slack('one'), slack('one')] })).toEqual(['slack']);
  const byToken = ['a', 'b', 'c'].map((team) => hook({ Authorization: `Bearer token-of-${team}` }));
  expect(new Set(await idsOf({ channels: byToken })).size).toBe(3);
  const byName = ['a', 'b'].map((team) => hook({ 'X-Team': team }));
  expect(await idsOf({ channels: byName.toReversed() })).toEqual((await idsOf({ channels: byName })).reverse());
});

it('names a test that is red before one that is on the mend', async () => {
  const world = await setUp({ recoverAfter: 2, remindEvery: '1m' });
  await world.run({ a: 'f', b: 'f' });
  await world.messages();
  await world.run({ a: 'p', b: 'f' });
  expect(await world.messages()).toMatchObject([{ type: 'reminder', reasons: [{ key: 'b' }, { key: 'a' }] }]);
});

it('rechecks together the tests that failed in one run, so that one message names them', async () => {
  const world = await setUp({ failAfter: 2 });
  await world.run({ a: { verdict: 'failed', finishedAt: new Date(start + 50_000).toISOString() }, b: 'f' });
  const { tests } = await readScope(world.store.database.read, scope);
  expect([...tests.values()].map((test) => recheckAt(test, 30_000) - start)).toEqual([90_000, 90_000]);
});

it("keeps a channel's past when the list is reordered or its tests change", async () => {
  const world = await setUp({
    channels: [slack('team-a', { requirements: ['A'] }), slack('team-b', { requirements: ['B'] })],
  });
  await world.run({ a: 'f', b: 'f' });
  expect([await world.heard(0), await world.heard(1)]).toEqual([['went-red a'], ['went-red b']]);
  await world.edit({ channels: [slack('team-b', { requirements: ['B'] }), slack('team-a', { requirements: ['C'] })] });
  await world.run({ a: 'f', b: 'f' });
  expect(await world.heard(0)).toEqual([]);
  expect(await world.messages(1)).toMatchObject([
    { type: 'recovered', cause: 'a was taken from this channel while failing' },
  ]);
});

it('ends with every channel knowing its failing tests, and never says green over a red one', async () => {
  const verdict = fc.constantFrom('p', 'f');
  const step = fc.oneof(
    { weight: 5, arbitrary: fc.record({ a1: verdict, a2: verdict, b: verdict }, { requiredKeys: ['b'] }) },
    fc.constantFrom('a1', 'b', '*'),
  );
  const threshold = fc.integer({ min: 1, max: 3 });
  const property = fc.asyncProperty(
    threshold,
    threshold,
    fc.array(step, { maxLength: 12 }),
    async (failAfter, recoverAfter, steps) => {
      const world = await setUp({ failAfter, recoverAfter, channels: [slack('team-a', { requirements: ['A'] })] });
      const now = { a1: 'p', a2: 'p', b: 'p' };
      const red = () => ['a1', 'a2'].filter((key) => now[key] === 'f');
      let known = [];
      const listen = async () => {
        for (const { type, failing } of await world.messages()) {
          if (type === 'went-green') expect(red()).toEqual([]);
          known = failing;
        }
      };
      await world.run(now);
      for (const next of steps) {
        if (typeof next === 'string') await world.silence({ keys: [next], forMs: 200_000 });
        else {
          Object.assign(now, next);
          await world.run(next);
        }
        await listen();
      }
      for (const _ of [1, 2, 3, 4]) {
        await world.run(now);
        await listen();
      }
      expect(known).toEqual(red());
    },
  );
  await fc.assert(property, { seed: 17, numRuns: 30 });
});

it.each([
  [{ maintenance: [{ from: '2027-03-01 22:00', for: '1h' }] }, /any time zone/],
  [{ maintenance: [{ from: '2027-02-30T22:00:00Z', for: '1h' }] }, /not a time such as/],
  [{ maintenance: [{ cron: '0 25 * * *', for: '1h' }] }, /"cron" is not valid/],
  [{ maintenance: [{ cron: '0 2 30 2 *', for: '1h' }] }, /no time that recurs/],
  [{ maintenance: [{ cron: '0 2 * * *', for: '1h', timeZone: 'Berlin' }] }, /not a time zone/],
  [{ maintenance: [{ for: '1h' }] }, /either "from" or "cron"/],
  [{ maintenance: [{ cron: '0 2 * * *', for: '0s' }] }, /longer than zero/],
  [{ remindEvery: 'hourly' }, /not a duration/],
  [{ failAfter: 0 }, /failAfter/],
])('refuses %j', (alerts, message) => expect(environmentOf(alerts)).rejects.toThrow(message));

it('reads a window in its time zone', async () => {
  const maintenance = [{ from: '2027-07-01 22:00', timeZone: 'Europe/Berlin', for: '2h' }];
  expect((await environmentOf({ maintenance })).alerts.maintenance).toEqual([
    { from: Date.parse('2027-07-01T20:00:00Z'), forMs: 7_200_000 },
  ]);
});

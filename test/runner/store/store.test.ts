import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { describe, expect, it } from 'vitest';
import { sha256 } from '../../../manifest-schema/hash.ts';
import { defaultPolicy } from '../../../runner/health/situation.ts';
import { openStore } from '../../../runner/store/store.ts';
import { parseJson, stringifyJson } from '../../../runner/values/json.ts';
import { cutShort, manifestOf, manyTests, runOf, scope } from '../../support/documents.ts';
import { engines, storeAt } from '../../support/stores.ts';

const picture = (text) => {
  const bytes = Buffer.from(`\0${text}`);
  return { bytes, hash: sha256(bytes), evidence: [{ type: 'screenshot', name: text, sha256: sha256(bytes) }] };
};

describe.each(engines)('a store on %s', (_, newLocation) => {
  const newStore = async () => storeAt(await newLocation());

  it('gives back any text, and exact numbers', async () => {
    const store = await newStore();
    const odd = `\0 \ud800 '; -- ${randomBytes(20_000).toString('hex')}`;
    const subject = parseJson('{"id": 9007199254740993}');
    const names = { project: odd, environment: odd };
    const run = runOf(
      { [odd]: { verdict: 'failed', message: odd, subject }, __proto__x: 'passed' },
      { ...names, runId: odd },
    );
    await store.record(run);
    expect(stringifyJson(await store.document(odd))).toContain('{"id":9007199254740993}');
    expect(await store.document(odd)).toEqual(run);
    expect((await store.result(odd, odd)).message).toBe(odd);
    expect(await store.health(names)).toMatchObject({ health: 'red', failing: [odd] });
    expect(await store.alerts()).toMatchObject([{ ...names, type: 'went-red', failing: [odd] }]);
  });

  it('takes a run once, and refuses other content under its id', async () => {
    const store = await newStore();
    const run = runOf(manyTests(600, 'failed'));
    expect((await store.record(run)).isNew).toBe(true);
    const before = await store.status(scope);
    expect((await store.record(run)).isNew).toBe(false);
    await expect(store.record(runOf(manyTests(600), { runId: run.runId }))).rejects.toThrow(/other content/);
    expect(await store.status(scope)).toEqual(before);
    const refile = async () => (await store.record({ ...run, environment: 'other' })).isNew;
    expect([await refile(), await refile()]).toEqual([true, false]);
  });

  it('records nothing of a run when its last step fails', async () => {
    const store = await newStore();
    const evidence = () => {
      throw new Error('unreadable');
    };
    const run = runOf({ a: { verdict: 'failed', evidence: picture('a').evidence } });
    await expect(store.record(run, { evidence })).rejects.toThrow('unreadable');
    expect([await store.projects(), await store.alerts(), await store.runs({ limit: 9 })]).toEqual([[], [], []]);
  });

  it('classifies by history, and knows the run again in either form', async () => {
    const store = await newStore();
    await store.record(runOf({ a: 'passed' }));
    const failure = { classification: 'unknown', confidence: 'low', rerun: 'verdict run' };
    const run = runOf({ a: { verdict: 'failed', failure } }, { at: 1 });
    const { document } = await store.record(run);
    expect(document.results[0].failure.classification).toBe('confirmed-regression');
    expect((await store.status(scope)).latestRun.classifications).toEqual({ 'confirmed-regression': 1 });
    for (const form of [run, document]) expect((await store.record(form)).isNew).toBe(false);
  });

  it('keeps evidence only under its own hash, and only for a run', async () => {
    const store = await newStore();
    const { bytes, hash, evidence } = picture('a');
    expect(await store.addEvidence(hash, bytes)).toBe(false);
    const recorded = await store.record(runOf({ a: { verdict: 'passed', evidence } }), {
      evidence: () => Buffer.from('x'),
    });
    expect(recorded.missingEvidence).toEqual([hash]);
    expect(await store.addEvidence(hash, bytes)).toBe(true);
    expect(await store.evidence(hash)).toEqual(bytes);
  });

  it('shows tests with no verdict, bounds their history, and pages through runs', async () => {
    const store = await newStore();
    const manifest = manifestOf({ a: true, skips: true, off: false, fresh: true });
    for (let at = 0; at < 25; at++)
      await store.record(runOf({ a: 'passed', skips: 'skipped' }, { at, runId: `r${at}` }), { manifest });
    const status = await store.status(scope);
    expect(status.tests.map(({ key, verdict, recent }) => `${key} ${verdict} ${recent.length}`)).toEqual([
      ...['a passed 20', 'skips skipped 0', 'off skipped 0', 'fresh skipped 0'],
    ]);
    expect(status).toMatchObject({ requirements: [{ id: 'R', title: 'A requirement' }], runs: { length: 20 } });
    expect((await store.runs({ scope, before: 'r3', limit: 2 })).map((run) => run.runId)).toEqual(['r2', 'r1']);
  });

  it('deletes old runs, but no folded result, its evidence or an undelivered alert', async () => {
    const store = await newStore();
    const [kept, dropped] = [picture('kept'), picture('dropped')];
    const evidence = (hash) => [kept, dropped].find((item) => item.hash === hash).bytes;
    const both = [...kept.evidence, ...dropped.evidence];
    await store.record(runOf({ a: { verdict: 'failed', evidence: both } }, { runId: 'old' }), {
      evidence,
      policy: { ...defaultPolicy, channels: [{ id: 'slack', name: 'Slack' }] },
    });
    await store.record(runOf({ b: { verdict: 'passed', evidence: kept.evidence } }, { runId: 'folded', at: 1 }));
    await store.record(runOf({ a: 'passed' }, { runId: 'new', at: 2 }));
    await store.outbox.settle(await store.outbox.claim(scope, 'slack', 1000), 'slack', { state: 'delivered' });
    await store.keepOnly(scope, -1000);
    expect((await store.runs({ limit: 9 })).map((run) => run.runId)).toEqual(['new', 'folded']);
    expect([await store.evidence(kept.hash), await store.evidence(dropped.hash)]).toEqual([kept.bytes, undefined]);
    expect((await store.alerts()).map((alert) => alert.type)).toEqual(['went-green']);
  });

  it('does not let an older run end a crash', async () => {
    const store = await newStore();
    await store.record(runOf({ a: cutShort }, { at: 5 }));
    await store.record(runOf({ a: 'passed' }, { at: 1 }));
    expect(await store.health(scope)).toMatchObject({ health: 'green', crashed: true });
  });

  it('refuses a store from a newer release', async () => {
    const location = await newLocation();
    await sql`insert into verdict_migrations values (999)`.execute((await storeAt(location)).database.read);
    await expect(openStore(location, { variables: {} })).rejects.toThrow(/newer release.*999/);
  });
});

it('commits a SQLite statement that had to wait for the lock', async () => {
  const location = await engines[0][1]();
  const [one, other] = [await storeAt(location), await storeAt(location)];
  const insert = () => sql`insert into verdict_migrations values (999)`.execute(other.database.read);
  const { waiting } = await one.database.write(() => sleep(50, { waiting: insert() }));
  await waiting;
  await expect(openStore(location, { variables: {} })).rejects.toThrow(/newer release.*999/);
});

import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { forget } from '../../../runner/store/forget.ts';
import { cutShort, manifestOf, runOf, scope } from '../../support/documents.ts';
import { clockOf, engines, storeAt } from '../../support/stores.ts';

const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];
const epoch = Date.parse('2024-01-01T00:00:00Z');
const runAt = (ms, tests, fields = {}) => runOf(tests, { at: ms / 1000, ...fields });
const timesOf = ({ upMs, downMs, uncheckedMs }) => ({ upMs, downMs, uncheckedMs });
const rank = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];

/** A test's state in an hour, straight from the rule in docs/status-page.md. Results are `[hour, verdict]`, in order. */
function stateAt(results, time) {
  const last = results.findLastIndex(([at]) => at <= time);
  if (last < 0) return 'absent';
  const [at, verdict] = results[last];
  if (verdict === 'crashed') return 'unchecked';
  const times = results.slice(0, last + 2).flatMap(([at, verdict]) => (verdict === 'crashed' ? [] : at));
  const gaps = times.map((at, index) => at - times[index - 1]).filter((gap) => gap <= 48);
  const end = at + 3 * (rank(gaps.slice(-7), 0.5) ?? 1 / 60);
  return time >= end ? 'unchecked' : verdict === 'passed' ? 'up' : 'down';
}

function naiveSum(tests, from, to) {
  const times = { upMs: 0, downMs: 0, uncheckedMs: 0 };
  for (let at = from; at < to; at++)
    for (const [offset, ms] of [
      [0.01, 3 * minute],
      [0.5, 57 * minute],
    ]) {
      const states = tests.map((results) => stateAt(results, at + offset));
      const isUp = states.includes('up') && !states.includes('unchecked');
      times[states.includes('down') ? 'downMs' : isUp ? 'upMs' : 'uncheckedMs'] += ms;
    }
  return times;
}

describe.each(engines)('uptime on %s', (_, newLocation) => {
  async function opened(now) {
    const store = await storeAt(await newLocation());
    const setClock = await clockOf(store);
    await setClock(epoch + now);
    return { store, goTo: (ms) => setClock(epoch + ms) };
  }

  it('equals a naive sum, in whatever order runs are imported and read', async () => {
    const now = 300;
    const { store } = await opened(now * hour);
    const verdict = fc.constantFrom('passed', 'passed', 'passed', 'failed', 'error', 'crashed', undefined);
    const run = fc.record({
      at: fc.integer({ min: 0, max: now - 1 }),
      verdicts: fc.record({ a: verdict, b: verdict, c: verdict }),
      durationMs: fc.integer({ min: 0, max: 5000 }),
      next: fc.constantFrom('', '', '', 'read', 'repeat'),
    });
    const histories = fc.uniqueArray(run, { selector: ({ at }) => at, minLength: 3, maxLength: 45, size: 'max' });
    for (const [index, given] of fc.sample(histories, { seed: 17, numRuns: 10 }).entries()) {
      const where = { ...scope, environment: `case-${index}` };
      const sorted = given.toSorted((a, b) => a.at - b.at);
      for (const { at, verdicts, durationMs, next } of index % 3 ? given : sorted) {
        const results = Object.entries(verdicts).flatMap(([key, verdict]) => {
          const fields = { verdict, durationMs, requirement: key === 'c' ? 'S' : 'R' };
          return verdict ? [[key, verdict === 'crashed' ? { ...fields, ...cutShort } : fields]] : [];
        });
        const document = runAt(at * hour, Object.fromEntries(results), where);
        await store.record(document);
        if (next === 'repeat') await store.record(document);
        if (next === 'read') await store.uptime(where, '7d');
      }
      const resultsOf = (key) =>
        sorted.flatMap((run) => (run.verdicts[key] ? [[run.at, run.verdicts[key], run.durationMs]] : []));
      for (const [window, hours] of [
        ['24h', 24],
        ['7d', 168],
        ['30d', 720],
      ]) {
        const report = await store.uptime(where, window);
        const parts = [
          [report, ['a', 'b', 'c']],
          ...report.requirements.map((it) => [it, it.id === 'S' ? ['c'] : ['a', 'b']]),
          ...report.tests.map((it) => [it, [it.key]]),
        ];
        for (const [uptime, keys] of parts) {
          expect(timesOf(uptime)).toEqual(naiveSum(keys.map(resultsOf), now - hours, now));
          expect(uptime.days.reduce((sum, { downMs }) => sum + downMs, 0)).toBe(uptime.downMs);
          const durations = keys
            .flatMap(resultsOf)
            .flatMap(([at, verdict, ms]) => (at >= now - hours && verdict !== 'crashed' ? ms : []));
          for (const [found, exact] of [
            [uptime.medianMs, rank(durations, 0.5)],
            [uptime.p95Ms, rank(durations, 0.95)],
          ])
            expect(exact === undefined ? found === null : found >= exact && found <= 1.02 * exact).toBe(true);
        }
      }
    }
  });

  it('holds a result for three periods of a watchdog, and follows the manifest', async () => {
    const { store, goTo } = await opened(0);
    const holder = { serverId: 'server', place: 'here', modifiedAt: 0 };
    const adopt = (tests) =>
      store.schedule.adopt({ manifest: manifestOf(tests), holder }, { schedules: [{ id: 'main', everyMs: hour }] });
    const record = (at, tests) => store.record(runAt(at, tests), { source: 'server' });
    const steps = [
      [0, () => adopt({ a: true, b: true })],
      [1, (at) => record(at, { a: 'passed', b: 'passed' })],
      [2, (at) => record(at, { a: { verdict: 'failed', message: 'HTTP 503' }, b: 'passed' })],
      [10, (at) => record(at, { a: 'passed', b: 'passed' })],
      [11, () => adopt({ a: true, b: 'edited' })],
      [12, (at) => record(at, { a: 'passed', b: 'passed' })],
      [13, () => adopt({ a: true, b: false })],
      [14, (at) => record(at, { a: cutShort })],
      [23, (at) => record(at, { a: 'failed' })],
    ];
    for (const [at, step] of steps) {
      await goTo(at * hour);
      await step(at * hour);
    }
    await goTo(24 * hour);
    const report = await store.uptime(scope, '24h');
    expect(timesOf(report)).toEqual({ upMs: 3 * hour, downMs: 4 * hour, uncheckedMs: 17 * hour });
    expect(report.tests[1]).toMatchObject({ retired: true, upMs: 5 * hour, downMs: 0, medianMs: 5, p95Ms: 5 });
    expect(report.incidents).toMatchObject([
      { start: '2024-01-01T23:00:00.000Z', end: null },
      { start: '2024-01-01T02:00:00.000Z', end: '2024-01-01T05:00:00.000Z', tests: ['a'], reason: 'HTTP 503' },
    ]);
  });

  it('keeps an outage whole while timeouts make its runs outlast their period, but prolongs no pass', async () => {
    const { store, goTo } = await opened(0);
    const held = {
      manifest: manifestOf({ a: true, b: true }),
      holder: { serverId: 'server', place: '', modifiedAt: 0 },
    };
    await store.schedule.adopt(held, { schedules: [{ id: 'main', everyMs: minute, tests: [] }] });
    for (const at of [5, 10, 15]) {
      await goTo(at * minute);
      const startedAt = new Date(epoch + (at - 5) * minute).toISOString();
      await store.record(runAt(at * minute, { a: 'error', b: 'passed' }, { startedAt }), { source: 'server' });
    }
    await goTo(19 * minute);
    expect((await store.uptime(scope, '24h')).tests).toMatchObject([
      { downMs: 14 * minute, incidentCount: 1 },
      { upMs: 9 * minute },
    ]);
  });

  it('counts neither a skip nor the pass of another spec as up', async () => {
    const { store, goTo } = await opened(0);
    await store.record(runAt(0, { a: 'passed', b: 'passed', elsewhere: 'skipped' }));
    await goTo(hour);
    await store.record(runAt(hour, { a: 'passed', b: 'passed' }), { manifest: manifestOf({ a: true, b: true }) });
    await goTo(2 * hour);
    await store.record(runAt(2 * hour, { a: { verdict: 'passed', specHash: 'other' }, b: 'skipped' }));
    await goTo(10 * hour);
    const { upMs, tests } = await store.uptime(scope, '24h');
    expect([upMs, ...tests.map((test) => test.upMs)]).toEqual([2 * hour, 4 * hour, 2 * hour, 0]);
  });

  it('outlives the runs, stays bounded, and goes with what is forgotten', async () => {
    const { store, goTo } = await opened(130 * day);
    await store.record(runAt(0, { once: 'passed' }));
    for (let at = 1; at < 130; at++)
      await store.record(runAt(at * day, { a: 'passed', b: at === 100 ? 'failed' : 'passed' }));
    await store.keepOnly(scope, day);
    expect(timesOf(await store.uptime(scope, '90d'))).toEqual({ upMs: 0, downMs: day, uncheckedMs: 89 * day });
    const rows = (table) => store.database.read.selectFrom(table).select('day').execute();
    expect(await rows('verdict_uptime_days')).toHaveLength(111);

    await store.database.write((queries) => forget(queries, scope, ['once', 'b']));
    await store.record(runAt(100.5 * day, { a: 'passed' }));
    await store.record(runAt(129 * day, { b: 'passed' }));
    await goTo(129 * day + minute);
    expect(await store.uptime(scope, '90d')).toMatchObject({ share: 1, upMs: 90 * day, incidents: [] });

    await store.database.write((queries) => forget(queries, scope));
    expect([await rows('verdict_uptime_days'), await rows('verdict_uptime_log')]).toEqual([[], []]);
  });
});

import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { foldManifest, foldRun, forgetTests } from '../../../runner/health/fold.ts';
import { judgeHistory, withHistory } from '../../../runner/health/history.ts';
import { situationOf } from '../../../runner/health/situation.ts';
import { emptyState } from '../../../runner/health/state.ts';
import { foldHealth, healthReport, stateWord, summaryOf, testStatuses } from '../../../runner/health/summary.ts';
import { nothingAnnounced, transitions } from '../../../runner/health/transitions.ts';
import { cutShort, manifestOf, runOf } from '../../support/documents.ts';

const later = Date.parse('2025-01-01T00:00:00Z');
const outcome = fc.constantFrom('passed', 'failed', 'error', 'skipped', cutShort);
const run = fc
  .tuple(fc.dictionary(fc.constantFrom('a', 'b', 'c'), outcome), fc.nat(6), fc.uuid())
  .map(([tests, at, runId]) => runOf(tests, { at, runId }));
const runs = fc.array(run, { minLength: 1, maxLength: 40 });
const check = (property) => fc.assert(property, { seed: 4, numRuns: 200 });

const imported = { source: 'import', receivedAt: later };
const timeOf = (at) => Date.parse(runOf({}, { at }).finishedAt);

function stateOf(documents) {
  const state = emptyState();
  for (const document of documents) foldRun(state, document, imported);
  const { crashes, ...summary } = summaryOf(state, later);
  const tests = testStatuses(state, later).map(({ regression: _, ...test }) => [test.key, test]);
  // A test that has only been cut short is unchecked, and a crash waits for it.
  return { ...summary, left: crashes.flatMap(({ left }) => left), tests: Object.fromEntries(tests) };
}

describe('the fold', () => {
  it('does not depend on the order of arrival', () => {
    const orders = runs.chain((all) => fc.tuple(fc.constant(all), fc.shuffledSubarray(all, { minLength: all.length })));
    check(fc.property(orders, ([one, other]) => void expect(stateOf(one)).toEqual(stateOf(other))));
  });

  it('is not changed by a repeated run', () => {
    check(fc.property(runs, (all) => void expect(stateOf([...all, ...all])).toEqual(stateOf(all))));
  });

  it('never lets a skip or an interruption outrank a verdict', () => {
    const last = runOf({ a: 'skipped', b: 'skipped', c: cutShort }, { at: 99 });
    check(fc.property(runs, (all) => void expect(foldHealth([...all, last]).tests).toEqual(foldHealth(all).tests)));
  });

  it('leaves other tests alone in a partial run', () => {
    const others = (documents) => ({ ...stateOf(documents).tests, a: undefined });
    check(
      fc.property(
        runs,
        outcome,
        (all, a) => void expect(others([...all, runOf({ a }, { at: 99 })])).toEqual(others(all)),
      ),
    );
  });

  it('is green only if a test passed, and every failure has a later pass', () => {
    check(
      fc.property(runs, (all) => {
        const real = all
          .flatMap((document) => document.results)
          .filter((r) => !r.interrupted && r.verdict !== 'skipped');
        const isMended = (red) =>
          real.some((r) => r.key === red.key && r.verdict === 'passed' && r.finishedAt > red.finishedAt);
        const isRed = real.some((result) => result.verdict !== 'passed' && !isMended(result));
        expect(foldHealth(all).health).toBe(isRed ? 'red' : real.length > 0 ? 'green' : 'none');
      }),
    );
  });

  it('does not let a clock in the future pin a pass', () => {
    for (const receivedAt of [timeOf(1), timeOf(3600)]) {
      const state = emptyState();
      foldRun(state, runOf({ a: 'passed' }, { at: 1e9 }), { source: 'import', receivedAt });
      foldRun(state, runOf({ a: 'failed' }, { at: 2 }), { source: 'import', receivedAt: timeOf(3) });
      expect(summaryOf(state, later).health).toBe('red');
    }
  });

  it.each([
    ['a failure by a clock two minutes slow', 'passed', 'failed', 120, 'red'],
    ['a failure of an hour ago', 'passed', 'failed', 3600, 'green'],
    ['a pass by a clock two minutes slow', 'failed', 'passed', 120, 'red'],
  ])('gives doubt to the failure: %s', (_, first, second, secondsBehind, health) => {
    const state = emptyState();
    foldRun(state, runOf({ a: first }), { source: 'command', receivedAt: timeOf(0), skewMs: 0 });
    foldRun(state, runOf({ a: second }, { at: 1 - secondsBehind }), { source: 'import', receivedAt: timeOf(1) });
    expect(summaryOf(state, later).health).toBe(health);
  });

  it('is stale when a pass is too old, and refuses runs of several projects', () => {
    const now = Date.parse('2024-01-01T00:01:00Z');
    expect(foldHealth([runOf({ a: 'passed' })], { now, maxAgeMs: 59_000 }).stale).toBe(true);
    expect(foldHealth([runOf({ a: 'passed' })], { now, maxAgeMs: 61_000 }).stale).toBe(false);
    expect(() => foldHealth([runOf({}), runOf({}, { project: 'other' })])).toThrow(/several projects/);
  });
});

describe('green', () => {
  const keys = ['a', 'b', 'c'];
  const key = fc.constantFrom(...keys);
  const spec = fc.constantFrom('one', 'two');
  const sort = fc.constantFrom('passed', 'passed', 'passed', 'passed', 'failed', 'chosen', 'unexpected', 'cut');
  const event = fc.oneof(
    { weight: 4, arbitrary: fc.record({ run: fc.dictionary(key, sort, { minKeys: 1 }) }) },
    fc.record({ run: fc.dictionary(key, sort), importedSpec: spec }),
    fc.record({ edit: key, to: fc.oneof(spec, fc.constant(false)) }),
    fc.record({ waitS: fc.constant(200) }),
  );
  const results = {
    chosen: { verdict: 'skipped' },
    unexpected: { verdict: 'skipped', unexpected: true },
    cut: cutShort,
  };
  const everyS = 100;

  it('needs a current pass of the present spec of every test that should be checked', () => {
    let greens = 0;
    const property = fc.property(fc.array(event, { maxLength: 40, size: 'max' }), (events) => {
      const specs = { a: 'one', b: 'one', c: 'one' };
      /** What has really happened to each test since it was last enabled, oldest first. */
      const log = { a: [], b: [], c: [] };
      const state = emptyState();
      let at = 0;
      const list = () => foldManifest(state, manifestOf(specs).tests, { at: timeOf(at), byServer: true });
      list();
      state.watchdog = { everyMs: 1000 * everyS, heardAt: Infinity };
      for (const { run, importedSpec, edit, to, waitS = 1 } of events) {
        at += waitS;
        if (edit) {
          if (!specs[edit]) log[edit] = [];
          specs[edit] = to;
          list();
        }
        if (run) {
          const ran = Object.entries(run).filter(([name]) => importedSpec || specs[name]);
          const specOf = (name) => importedSpec ?? specs[name];
          const tests = ran.map(([name, it]) => [
            name,
            { ...(results[it] ?? { verdict: it }), specHash: specOf(name) },
          ]);
          const source = importedSpec ? 'import' : 'server';
          foldRun(state, runOf(Object.fromEntries(tests), { at }), { source, receivedAt: timeOf(at) });
          for (const [name, it] of ran)
            if ((specOf(name) === specs[name] || it === 'failed') && !(importedSpec && ['cut', 'chosen'].includes(it)))
              log[name].push({ it, at, spec: specOf(name) });
        }
        if (stateWord(healthReport({}, state, { now: timeOf(at) })) !== 'green') continue;
        greens++;
        for (const name of keys.filter((name) => specs[name])) {
          const last = log[name].findLast(({ it }) => it !== 'chosen' && it !== 'unexpected');
          const latest = log[name].at(-1);
          // One that has only ever been skipped by choice is not this environment's to check.
          if (!last) expect(latest).toMatchObject({ it: 'chosen', spec: specs[name] });
          else expect(last).toMatchObject({ it: 'passed', spec: specs[name] });
          if (last) expect(at - last.at).toBeLessThanOrEqual(3 * everyS);
          if (latest.spec === specs[name]) expect(latest.it).not.toBe('unexpected');
        }
      }
    });
    fc.assert(property, { seed: 12, numRuns: 1500 });
    expect(greens).toBeGreaterThan(500);
  });
});

/** Applies steps in turn, and gives each one's alerts. A step is a run's tests with its source, a manifest, or keys to forget. */
function newsOf(...steps) {
  const state = emptyState();
  let before = nothingAnnounced;
  return steps.map(({ manifest, prune, byServer, forget, source = 'import', ...tests }, at) => {
    const now = timeOf(at);
    if (manifest) foldManifest(state, manifestOf(manifest).tests, { at: now, prune, byServer });
    else if (forget) forgetTests(state, forget);
    else foldRun(state, runOf(tests, { at }), { source, receivedAt: now });
    const { alerts, announced } = transitions(
      before,
      situationOf({ state: { ...state, titles: new Map() }, summary: summaryOf(state, now), now: now }),
      {},
    );
    before = announced;
    return alerts;
  });
}
const alertsOf = (...steps) => newsOf(...steps).map((news) => news.map(({ type }) => type).join(' '));
const served = (manifest) => ({ manifest, byServer: true });
const lost = { verdict: 'skipped', unexpected: true, message: 'the variable is not set' };

describe('transitions', () => {
  it('announces only changes', () => {
    const steps = [
      { a: 'skipped' },
      { a: 'passed' },
      { a: 'passed' },
      { a: 'failed' },
      { a: 'error' },
      { b: 'failed' },
    ];
    expect(alertsOf(...steps, { a: 'passed', b: 'passed' })).toEqual([
      ...['', 'went-green', '', 'went-red', '', 'failing-set-changed', 'went-green'],
    ]);
  });

  it('announces a crash once, and the state again when the tests that it left have verdicts', () => {
    expect(
      alertsOf(
        { a: 'passed', b: 'passed' },
        { a: cutShort },
        { a: cutShort },
        { b: 'passed' },
        { a: 'skipped' },
        {},
        { a: 'passed' },
      ),
    ).toEqual(['went-green', 'crashed', '', '', '', '', 'went-green']);
    expect(alertsOf({ a: 'failed' }, { a: cutShort }, { a: 'failed' })).toEqual(['went-red', 'crashed', 'went-red']);
  });

  it('does not announce green for the part of a run that came before its crash', () => {
    expect(alertsOf({ a: 'passed', b: cutShort })).toEqual(['crashed']);
  });

  it("lets no import crash a server's state, but does not go on trusting a test that only imports bring", () => {
    const own = { a: 'passed', source: 'server' };
    expect(alertsOf(served({ a: true }), own, { ci: 'passed' }, { a: cutShort }, { ci: cutShort })).toEqual([
      ...['', 'went-green', '', '', 'went-stale'],
    ]);
  });

  it('announces staleness once, with its causes, and green when nothing is unchecked', () => {
    const news = newsOf({ a: 'passed', b: 'passed' }, { a: lost }, { b: lost }, { a: 'passed' }, { b: 'passed' });
    expect(news.map((list) => list.map(({ type }) => type).join())).toEqual([
      'went-green',
      'went-stale',
      '',
      '',
      'went-green',
    ]);
    expect(news[1][0].unchecked).toEqual([{ key: 'a', reason: 'it was not run: the variable is not set' }]);
    expect(alertsOf({ a: 'passed' }, { a: { verdict: 'skipped', required: true } })).toEqual([
      'went-green',
      'went-stale',
    ]);
  });

  it('announces no recovery for a failing test that is renamed', () => {
    const start = [served({ a: true, b: true }), { a: 'passed', b: 'failed' }];
    expect(alertsOf(...start, served({ a: true, c: true }), { c: 'failed' })).toEqual([
      '',
      'went-red',
      'went-stale',
      'went-red',
    ]);
  });

  it('says when a failing test has only stopped counting, and forgets its failure when it is back', () => {
    const red = { a: 'passed', b: 'failed' };
    const news = newsOf(red, { manifest: { b: false } }, red, { manifest: { b: true } }, red, { forget: ['b'] });
    expect(news.map(([alert]) => alert && `${alert.type}: ${alert.cause}`)).toEqual([
      ...[
        'went-red: undefined',
        'went-green: b was disabled while failing',
        undefined,
        'went-stale: 1 test is unchecked',
      ],
      ...['went-red: undefined', 'went-green: b was forgotten while failing'],
    ]);
  });

  it('retires a test only by a manifest, and by a server only if a server has held it', () => {
    const red = { a: 'passed', b: 'failed' };
    const disabledElsewhere = { b: { verdict: 'skipped', disabled: true } };
    expect(alertsOf(red, disabledElsewhere, { manifest: { a: true } }, served({ a: true }))).toEqual([
      'went-red',
      '',
      '',
      '',
    ]);
    expect(alertsOf(red, { manifest: { a: true }, prune: true }, red)).toEqual(['went-red', 'went-green', '']);
    expect(alertsOf(red, served({ a: true, b: true }), served({ a: true }))).toEqual(['went-red', '', 'went-green']);
  });

  it('folds no imported pass of an edited spec', () => {
    const current = { a: { verdict: 'passed', specHash: 'edited' } };
    expect(alertsOf({ manifest: { a: 'edited' } }, { a: 'failed' }, { a: 'passed' }, current)).toEqual([
      ...['', 'went-red', '', 'went-green'],
    ]);
    expect(alertsOf({ a: 'passed' }, { manifest: { a: 'edited' } }, current)).toEqual([
      'went-green',
      'went-stale',
      'went-green',
    ]);
  });
});

it("holds a server's lack of a browser against its own pass, and not against one that is supplied", () => {
  const uncheckedAfter = (source) => {
    const state = emptyState();
    const tests = manifestOf({ page: true }).tests.map((test) => ({ ...test, lacksBrowser: true }));
    foldManifest(state, tests, { at: timeOf(0), byServer: true });
    state.watchdog = { everyMs: 1000, heardAt: Infinity };
    foldRun(state, runOf({ page: 'passed' }), { source, receivedAt: timeOf(0) });
    foldRun(state, runOf({ page: lost }, { at: 1 }), { source: 'server', receivedAt: timeOf(1) });
    return summaryOf(state, later).unchecked.length;
  };
  expect(['server', 'import', 'fleet'].map(uncheckedAfter)).toEqual([1, 0, 0]);
});

describe('a skip by one who was not going to run the test', () => {
  /** A step is how a server lists the one test, or a source and its result. */
  function isUncheckedAfter(...steps) {
    const state = emptyState();
    for (const [at, step] of steps.entries()) {
      if (Array.isArray(step))
        foldRun(state, runOf({ a: step[1] }, { at }), { source: step[0], receivedAt: timeOf(at) });
      else foldManifest(state, [{ ...manifestOf({ a: true }).tests[0], ...step }], { at: timeOf(at), byServer: true });
    }
    return summaryOf(state, later).unchecked.length === 1;
  }

  it.each([
    ['that the server has yet to run it', [{}, ['import', 'skipped']]],
    ['that a new server has yet to run it', [['command', 'skipped'], {}]],
    ['that the server can now run it', [{ declined: true }, ['server', 'skipped'], {}]],
    ["the server's lost secret", [{}, ['server', 'passed'], ['server', lost], ['import', 'skipped']]],
    ["CI's lost secret", [{ declined: true }, ['import', 'passed'], ['import', lost], ['server', 'skipped']]],
    ["CI's lost browser", [{ lacksBrowser: true }, ['import', 'passed'], ['import', lost], ['server', lost]]],
  ])('does not hide %s', (_, steps) => {
    expect([isUncheckedAfter(...steps), isUncheckedAfter(...steps, ['import', 'passed'])]).toEqual([true, false]);
  });
});

describe('history', () => {
  const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
  const marksOf = (failing, note) =>
    range(1, 30).map((run) => (failing.includes(run) ? [run, 'failed', 0, 'spec', note] : [run, 'passed', 0, 'spec']));

  it.each([
    [[4, 9, 15, 16, 21, 27], { sort: 'flaky' }],
    [[12, ...range(15, 30)], { sort: 'regression', failedAt: 14, passedAt: 13, isMended: false }],
    [[3, 14, 25], { sort: 'flaky' }],
    [range(5, 9), { sort: 'regression', failedAt: 4, passedAt: 3, isMended: true }],
    [range(1, 30), undefined],
    [[], undefined],
  ])('judges failures in the runs %j', (failing, judgement) => {
    expect(judgeHistory(marksOf(failing))).toEqual(judgement);
  });

  it('holds no outage against a test', () => {
    expect(judgeHistory(marksOf([3, 14, 25], 'outage'))).toBeUndefined();
  });

  it.each([
    ['', 'unknown'],
    ['p', 'confirmed-regression'],
    [`p${'f'.repeat(30)}`, 'confirmed-regression'],
    ['fp', 'confirmed-regression'],
    ['pfp', 'likely-flaky'],
    ['pfpff', 'confirmed-regression'],
    ['PFP', 'unknown'],
  ])('classifies a failure after "%s"', (past, classification) => {
    const state = emptyState();
    for (const [at, letter] of [...past].entries()) {
      const a = { verdict: /p/i.test(letter) ? 'passed' : 'failed', specHash: /[PF]/.test(letter) ? 'other' : 'spec' };
      foldRun(state, runOf({ a }, { at, runId: `r${at}`, revision: `v${at}` }), imported);
    }
    const document = runOf({ a: 'failed' }, { at: 99, runId: 'new' });
    const failure = withHistory(
      { classification: 'unknown' },
      document.results[0],
      document,
      timeOf(99),
      state.tests.get('a'),
    );
    foldRun(state, document, imported);
    expect([failure.classification, testStatuses(state, later)[0].classification]).toEqual([
      classification,
      classification,
    ]);
    if (past === 'pfpff')
      expect(failure.evidence.join()).toMatch(/first failed in the run r3 .*v3.*last passed in the run r2 /);
  });
});

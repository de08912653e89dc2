import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { emptyFold, foldManifest, foldRun, historyOf } from '../../../runner/health/fold.ts';
import { foldHealth, standingOf, testStatuses, transitions } from '../../../runner/health/summary.ts';
import { cutShort, manifestOf, runOf } from '../../support/documents.ts';

const later = Date.parse('2025-01-01T00:00:00Z');
const outcome = fc.constantFrom('passed', 'failed', 'error', 'skipped', cutShort);
const run = fc
  .tuple(fc.dictionary(fc.constantFrom('a', 'b', 'c'), outcome), fc.nat(6), fc.uuid())
  .map(([tests, at, runId]) => runOf(tests, { at, runId }));
const runs = fc.array(run, { minLength: 1, maxLength: 40 });
const check = (property) => fc.assert(property, { seed: 4, numRuns: 200 });

function stateOf(documents) {
  const fold = emptyFold();
  for (const document of documents) foldRun(fold, document, { receivedAt: later });
  return { ...standingOf(fold), tests: Object.fromEntries(testStatuses(fold).map((test) => [test.key, test])) };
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

  it('has a failure count again when the spec of the imported pass that hid it is edited', () => {
    const fold = emptyFold();
    foldRun(fold, runOf({ a: 'failed', b: 'passed' }), { receivedAt: later });
    foldRun(fold, runOf({ a: 'passed' }, { at: 1 }), { receivedAt: later, imported: true });
    expect(standingOf(fold).health).toBe('green');
    foldManifest(fold, { tests: [{ key: 'a', specHash: 'edited', enabled: true }] }, false);
    expect(standingOf(fold)).toMatchObject({ health: 'red', failing: ['a'] });
  });

  it('does not let a clock in the future pin a pass', () => {
    const fold = emptyFold();
    foldRun(fold, runOf({ a: 'passed' }, { at: 1e9 }), { receivedAt: Date.parse('2024-01-01T00:00:01Z') });
    foldRun(fold, runOf({ a: 'failed' }, { at: 2 }), { receivedAt: later });
    expect(standingOf(fold).health).toBe('red');
  });

  it('is stale when a pass is too old, and refuses runs of several projects', () => {
    const now = Date.parse('2024-01-01T00:01:00Z');
    expect(foldHealth([runOf({ a: 'passed' })], { now, maxAgeMs: 59_000 }).stale).toBe(true);
    expect(foldHealth([runOf({ a: 'passed' })], { now, maxAgeMs: 61_000 }).stale).toBe(false);
    expect(() => foldHealth([runOf({}), runOf({}, { project: 'other' })])).toThrow(/several projects/);
  });
});

/** Applies steps in turn, and gives each one's alerts. A step is a run's tests, with its lane, or a manifest. */
function alertsOf(...steps) {
  const fold = emptyFold();
  return steps.map(({ manifest, prune, lane, ...tests }, at) => {
    const before = standingOf(fold);
    if (manifest) foldManifest(fold, manifestOf(manifest), prune);
    else foldRun(fold, runOf(tests, { at }), { receivedAt: later, lane, imported: true });
    return transitions(before, standingOf(fold)).join(' ');
  });
}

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

  it('announces a crash once, and the state again when its own lane recovers', () => {
    const fleet = (a) => ({ a, lane: 'fleet' });
    expect(alertsOf({ a: 'passed' }, fleet(cutShort), fleet(cutShort), { a: 'passed' }, fleet('passed'))).toEqual([
      ...['went-green', 'crashed', '', '', 'went-green'],
    ]);
    expect(alertsOf({ a: 'failed' }, { a: cutShort }, { a: 'failed' })).toEqual(['went-red', 'crashed', 'went-red']);
  });

  it('does not announce green for the part of a run that came before its crash', () => {
    expect(alertsOf({ a: 'passed', b: cutShort })).toEqual(['crashed']);
  });

  it('retires a test only by a manifest, and no import brings it back', () => {
    const red = { a: 'passed', b: 'failed' };
    const disabledElsewhere = { b: { verdict: 'skipped', disabled: true } };
    expect(alertsOf(red, disabledElsewhere, { manifest: { a: true } })).toEqual(['went-red', '', '']);
    expect(alertsOf(red, { manifest: { a: true }, prune: true }, red)).toEqual(['went-red', 'went-green', '']);
    expect(alertsOf(red, { manifest: { b: false } }, red, { manifest: { b: true } })).toEqual([
      ...['went-red', 'went-green', '', 'went-red'],
    ]);
  });

  it('folds no imported pass of an edited spec', () => {
    const current = { a: { verdict: 'passed', specHash: 'edited' } };
    expect(alertsOf({ manifest: { a: 'edited' } }, { a: 'failed' }, { a: 'passed' }, current)).toEqual([
      ...['', 'went-red', '', 'went-green'],
    ]);
    expect(alertsOf({ a: 'passed' }, { manifest: { a: 'edited' } }, current)).toEqual(['went-green', '', 'went-green']);
  });
});

it.each([
  ['', false, false],
  ['p', true, false],
  [`p${'f'.repeat(30)}`, true, false],
  ['fp', true, false],
  ['pfp', true, true],
  ['PFP', false, false],
])('reads the history "%s" before a failure', (past, passedBefore, historyFlips) => {
  const fold = emptyFold();
  for (const [at, letter] of [...past].entries()) {
    const a = { verdict: /p/i.test(letter) ? 'passed' : 'failed', specHash: /[PF]/.test(letter) ? 'other' : 'spec' };
    foldRun(fold, runOf({ a }, { at }), { receivedAt: later });
  }
  const [failure] = runOf({ a: 'failed' }, { at: 99 }).results;
  expect(historyOf(fold.tests.get('a'), failure)).toEqual({ passedBefore, historyFlips });
});

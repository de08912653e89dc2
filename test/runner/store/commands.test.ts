import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { sha256 } from '../../../manifest-schema/hash.ts';
import { cutShort, manyTests, runOf, scope } from '../../support/documents.ts';
import { closedPort, serve } from '../../support/servers.ts';
import { engines, storeAt } from '../../support/stores.ts';
import { folderWith, projectWith, start, testOf, verdict, withResults } from '../../support/verdict.ts';

describe.each(engines)('on %s', (_, newLocation) => {
  it('loses nothing when many processes write to a new store at once', async () => {
    const store = await newLocation();
    const keys = ['a', 'b', 'c', 'd', 'e', 'f'];
    const cwd = folderWith(Object.fromEntries(keys.map((key) => [key, runOf({ [key]: 'passed' })])));
    const imports = await Promise.all([...keys, 'a'].map((key) => verdict(['import', key, '--store', store], { cwd })));
    expect(imports.filter(({ code }) => code !== 0)).toEqual([]);
    const health = await verdict(['health', '--store', store, '--json']);
    expect(JSON.parse(health.stdout).tests.map((test) => test.key)).toEqual(keys);
    expect(JSON.parse((await verdict(['alerts', '--store', store, '--json'])).stdout)).toMatchObject([
      { ...scope, id: 1, type: 'went-green', failing: [] },
    ]);
  });

  it('has a run wholly or not at all after kill -9', async () => {
    const location = await newLocation();
    const store = await storeAt(location);
    const runs = [0, 1, 2, 3, 4].map((index) => runOf(manyTests(3000), { project: `p${index}` }));
    const cwd = folderWith({ ...runs });
    const started = performance.now();
    await verdict(['import', '0', '--store', location], { cwd });
    const wholeMs = performance.now() - started;
    for (const index of [1, 2, 3, 4]) {
      const { child, done } = start(['import', String(index), '--store', location], { cwd });
      await sleep(wholeMs * (0.5 + index / 10));
      child.kill('SIGKILL');
      await done;
    }
    // A write waits for the last one's transaction to end.
    await store.record(runOf({}));
    for (const run of runs) {
      const stored = (await store.document(run.runId))?.results.length ?? 0;
      const parts = [stored, (await store.health(run)).tests.length, (await store.alerts({ scope: run })).length];
      expect(parts).toEqual(stored > 0 ? [3000, 3000, 1] : [0, 0, 0]);
    }
  });
});

describe('import', () => {
  it('changes nothing if any file is malformed or in conflict', async () => {
    const good = runOf({ a: 'passed' });
    const cwd = folderWith({ good, bad: runOf({ a: 'fine' }), twin: { ...good, trigger: 'push' } });
    const malformed = await verdict(['import', 'good', 'bad'], { cwd });
    expect(malformed).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^bad: .*results\/0\/verdict must be one of/),
    });
    const conflict = await verdict(['import', 'good', 'twin'], { cwd });
    expect(conflict).toMatchObject({ code: 2, stderr: expect.stringMatching(/^twin: .*other content/) });
    expect((await verdict(['health'], { cwd })).code).toBe(3);
  });

  it('takes evidence from beside the file, only with the right hash, and files under another name', async () => {
    const item = (path, content) => ({ type: 'screenshot', name: path, path, sha256: sha256(content) });
    const run = runOf({ a: { verdict: 'passed', evidence: [item('a.png', 'picture'), item('b.png', 'expected')] } });
    const cwd = folderWith({ 'out/run.json': run, 'out/a.png': 'picture', 'out/b.png': 'something else' });
    const imported = await verdict(['import', 'out/run.json', '--environment', 'site'], { cwd });
    expect(imported).toMatchObject({ code: 0, stderr: expect.stringContaining('for 1 screenshot') });
    const store = await storeAt(join(cwd, '.verdict/store.db'));
    expect(String(await store.evidence(sha256('picture')))).toBe('picture');
    expect(await store.evidence(sha256('expected'))).toBeUndefined();
    expect(await store.scopes()).toEqual([{ project: 'sample', environment: 'site' }]);
  });
});

describe('health', () => {
  it('exits by the state', async () => {
    const states = { green: 'passed', red: 'failed', none: 'skipped', crashed: cutShort };
    const runs = Object.entries(states).map(([environment, a]) => [environment, runOf({ a }, { environment })]);
    const cwd = folderWith(Object.fromEntries(runs));
    await verdict(['import', ...Object.keys(states)], { cwd });
    const code = async (...args) => (await verdict(['health', ...args], { cwd })).code;
    const codes = await Promise.all([...Object.keys(states), 'unknown'].map((name) => code('--environment', name)));
    expect(codes).toEqual([0, 1, 3, 4, 3]);
    expect([await code('--environment', 'green', '--max-age', '1h'), await code(), await code('--json')]).toEqual([
      4, 4, 2,
    ]);
  });

  it('is not green without a store, and makes none', async () => {
    const { code, cwd, stderr } = await verdict(['health', '--store', 'typo.db']);
    expect([code, existsSync(join(cwd, 'typo.db')), stderr]).toEqual([
      3,
      false,
      'warning: there is no store at typo.db\n',
    ]);
  });

  it('leaves a file that is no store as it is', async () => {
    const { code, cwd } = await verdict(['health', '--store', 'notes'], { cwd: folderWith({ notes: 'some notes' }) });
    expect([code, readFileSync(join(cwd, 'notes'), 'utf8')]).toEqual([4, 'some notes']);
  });

  it("never shows a store's password", async () => {
    const at = `127.0.0.1:${await closedPort()}`;
    const locations = [
      `postgres://u:hunter-two@${at}/d`,
      `postgres://u:hunter/two@${at}/d`,
      `postgres://${at}/d?password=hunter-two`,
      `mysql://u:hunter-two@${at}`,
    ];
    for (const { code, stderr } of await Promise.all(locations.map((store) => verdict(['health', '--store', store])))) {
      expect([2, 4]).toContain(code);
      expect(stderr).not.toContain('hunter');
    }
  });
});

describe('run --store', () => {
  it('records, calls a regression one, and still prints a run that it cannot record', async () => {
    let status = 200;
    const api = await serve((_, response) => response.writeHead(status).end());
    const cwd = projectWith([testOf('a', 'http', { target: 'api', path: '/' })], {
      api: { type: 'http', url: api.url },
    });
    const run = async (store) => withResults(await verdict(['run', '--store', store], { cwd }));
    expect((await run('store.db')).code).toBe(0);
    expect(await run('verdict.yaml/store.db')).toMatchObject({ code: 4, verdicts: { a: 'passed' } });
    status = 404;
    expect((await run('store.db')).results.a.failure.classification).toBe('confirmed-regression');
    expect((await verdict(['health', '--store', 'store.db'], { cwd })).stdout).toMatch(/^RED .*\n {2}✗ a {2}R .*404/);
  });
});

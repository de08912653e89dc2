import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { selectTests } from '../../../runner/engine/select.ts';
import { mergeShards } from '../../../runner/shards/merge.ts';
import { runOf } from '../../support/documents.ts';
import { serve } from '../../support/servers.ts';
import { projectWith, testOf, verdict, withResults } from '../../support/verdict.ts';

test('each test is in exactly one shard, balanced by kind, whatever the order of the manifest', () => {
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom('http', 'sql', 'browser'), { maxLength: 60 }),
      fc.integer({ min: 1, max: 9 }),
      (kinds, count) => {
        const tests = kinds.map((kind, index) => testOf(`t${index}`, kind, {}));
        const split = (all) =>
          Array.from({ length: count }, (_, index) => selectTests(all, { shard: { index: index + 1, count } }).tests);
        const shards = split(tests);
        expect(new Set(shards.flat())).toEqual(new Set(tests));
        expect(shards.flat()).toHaveLength(tests.length);
        expect(split(tests.toReversed()).map((shard) => shard.toReversed())).toEqual(shards);
        for (const kind of kinds) {
          const sizes = shards.map((shard) => shard.filter((one) => one.kind === kind).length);
          expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
        }
      },
    ),
    { seed: 20_270_102 },
  );
});

test('merged shards are the run that was not sharded, and anything less is incomplete', async () => {
  const { url } = await serve(() => ({}));
  const get = (key, target = 'api', fields = {}) => testOf(key, 'http', { target, path: '/' }, fields);
  const tests = [get('d'), get('a'), get('c', 'absent', { required: true }), get('b')];
  const cwd = projectWith(
    tests,
    { api: { type: 'http', url } },
    { files: { 'other.yaml': { project: 'sample', tests: tests.slice(1) } } },
  );
  const run = (...args) => verdict(args, { cwd });
  await Promise.all([1, 2, 3].map((index) => run('run', '--shard', `${index}/3`, '--output', `${index}.json`)));
  await run('run', 'other.yaml', '--shard', '3/3', '--output', 'other.json');
  writeFileSync(join(cwd, 'empty.json'), '');

  const timeless = ({ code, stdout }) => [
    code,
    JSON.parse(stdout, (name, value) => (/^(runId|startedAt|finishedAt|durationMs)$/.test(name) ? undefined : value)),
  ];
  const merged = await run('merge', '3.json', '1.json', '2.json');
  expect(timeless(merged)).toEqual(timeless(await run('run')));
  expect(merged.code).toBe(3);

  for (const [last, reason] of [
    [[], /3\/3 is missing/],
    [['empty.json'], /empty/],
    [['3.json', '2.json'], /repeated/],
    [['other.json'], /another manifest/],
  ]) {
    const { code, document } = withResults(await run('merge', '1.json', '2.json', ...last));
    expect([code, document.status, document.reason]).toEqual([4, 'incomplete', expect.stringMatching(reason)]);
  }
});

test('a shard that is left from an earlier run does not merge', async () => {
  const { url } = await serve(() => ({}));
  const tests = ['a', 'b'].map((key) => testOf(key, 'http', { target: 'api', path: '/' }));
  const cwd = projectWith(tests, { api: { type: 'http', url } });
  const shard = (index, env, ...args) =>
    verdict(['run', '--shard', `${index}/2`, '--output', `${index}.json`, ...args], { cwd, env });
  const merge = async (...args) => withResults(await verdict(['merge', '1.json', '2.json', ...args], { cwd }));
  const backdate = (file) => {
    const saved = JSON.parse(readFileSync(join(cwd, file), 'utf8'));
    writeFileSync(join(cwd, file), JSON.stringify({ ...saved, startedAt: new Date(Date.now() - 7e6).toISOString() }));
  };

  await Promise.all([shard(1), shard(2)]);
  backdate('1.json');
  expect(await merge()).toMatchObject({
    code: 4,
    document: { reason: expect.stringMatching(/1.json started over an hour/) },
  });

  await Promise.all([shard(1, { GITHUB_RUN_ID: '7' }), shard(2, { GITHUB_RUN_ID: '8' })]);
  expect(await merge()).toMatchObject({ code: 4, document: { reason: expect.stringContaining('another batch') } });
  await shard(2, { GITHUB_RUN_ID: '8' }, '--batch', '7');
  backdate('1.json');
  expect([(await merge()).code, (await merge('--batch', '8')).code]).toEqual([0, 4]);

  expect((await shard(2, {}, '--key', 'absent')).code).toBe(2);
  expect(existsSync(join(cwd, '2.json'))).toBe(false);
});

test('shards of two revisions are no run, also when the first does not know its own', () => {
  const merge = (...revisions) =>
    mergeShards(
      revisions.map((revision, at) => {
        const shard = { index: at + 1, count: 3, selectionHash: '', positions: [at] };
        return { file: `${at + 1}.json`, document: runOf({ [`t${at}`]: 'passed' }, { revision, shard }) };
      }),
    );
  expect(merge('unknown', 'new', 'old').reason).toContain('3.json is from another revision than 2.json');
  expect(merge('unknown', 'new', 'new')).toMatchObject({ status: 'completed', revision: 'new' });
});

import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repositoryWith } from '../../support/repositories.ts';
import { serve } from '../../support/servers.ts';
import { engines } from '../../support/stores.ts';
import { folderWith, testOf, verdict, withResults } from '../../support/verdict.ts';

/** Requirements A to D, each with a folder and a test. A test fails while its key is in `broken`. */
async function shop() {
  const broken = new Set();
  const { url, requests } = await serve(({ path }) => ({ ok: !broken.has(path.slice(1)) }));
  const ids = [...'ABCD'];
  const spec = (id) => ({ target: 'api', path: `/${id}`, assertions: ['body.ok equals true'] });
  const repository = repositoryWith({
    '.gitignore': '.verdict\n',
    'verdict.yaml': {
      project: 'shop',
      requirements: Object.fromEntries(ids.map((id) => [id, { title: id, paths: [id] }])),
      tests: ids.map((id) => testOf(id, 'http', spec(id), { requirement: id })),
    },
    'verdict.env.yaml': {
      name: 'ci',
      targets: { api: { type: 'http', url, secrets: { KEY: 'a-secret-of-the-shop' } } },
    },
    ...Object.fromEntries(ids.map((id) => [`${id}/main.js`, ''])),
    'B/main.js': "import '../D/main.js';",
  });
  const command = (...args) => verdict(args, { cwd: repository.cwd });
  const run = async (...args) => withResults(await command('run', ...args));
  const plan = async (since, ...args) => {
    await command('plan', '--since', since, '--output', '.verdict/plan.json', ...args);
    return JSON.parse(readFileSync(join(repository.cwd, '.verdict/plan.json'), 'utf8')).tests;
  };
  return { ...repository, url, broken, requests, command, run, plan };
}
const planned = ['--plan', '.verdict/plan.json'];

test.each(engines)('a failure lists what changed, and later plans remember it, in %s', async (_, locate) => {
  const store = ['--store', await locate()];
  const { first, commit, write, broken, run, plan } = await shop();
  await run(...store);
  commit({ 'A/rates.txt': '1' }, 'Change rates with a-secret-of-the-shop');
  const to = commit({ 'D/main.js': '// round' }, 'Round');
  broken.add('B');
  const { results, stderr } = await run(...store);
  const { changes } = results.B.failure;
  expect(changes).toMatchObject({ from: first, to, files: ['D/main.js', 'A/rates.txt'], claimed: 1 });
  expect(changes.commits.map(({ subject }) => subject)).toEqual(['Round', 'Change rates with [redacted]']);
  expect(stderr).toContain('D/main.js (its requirement claims this)');
  commit({ 'C/main.js': '// later' });
  expect((await run(...store)).results.B.failure.changes).toEqual(changes);

  broken.clear();
  await run(...store, '--keep', '1ms');
  write({ 'A/rates.txt': '2' });
  expect((await plan('HEAD')).map(({ key }) => key)).toEqual(['A']);
  const [, remembered, ...others] = await plan('HEAD', ...store);
  expect(remembered).toEqual({ key: 'B', reasons: [expect.stringMatching(/^A.rates.txt changed, as it did when/)] });
  expect(others).toEqual([]);
});

test('an imported failure lists what changed too', async () => {
  const { commit, write, broken, command, run, plan } = await shop();
  const importRun = async () => {
    await run('--output', '.verdict/results.json').catch(() => {});
    for (const _ of ['once', 'again']) expect((await command('import', '.verdict/results.json')).code).toBe(0);
  };
  await importRun();
  commit({ 'A/main.js': '// one' }, 'The guilty commit');
  broken.add('C');
  await importRun();
  write({ 'A/main.js': '// two' });
  expect(await plan('HEAD', '--store', '.verdict/store.db')).toMatchObject([
    { key: 'A' },
    { key: 'C', failedLast: true },
  ]);
});

test('an archive, which has no parser, lists what changed and plans a full run', async () => {
  const { cwd, write, commit, broken, command, url } = await shop();
  commit({ 'verdict.env.yaml': { name: 'ci', targets: { api: { type: 'http', url } } } });
  const archive = folderWith();
  expect((await command('pack', '--out', archive)).code).toBe(0);
  const packed = (...args) =>
    new Promise<string>((resolve) =>
      execFile(
        process.execPath,
        [join(archive, 'runner/bin/verdict.js'), ...args],
        { cwd, env: { PATH: process.env.PATH } },
        (_, stdout, stderr) => resolve(stdout || stderr),
      ),
    );
  const run = () => packed('run', '--store', '.verdict/store.db');
  await run();
  commit({ 'A/main.js': '// one', 'C/main.js': '// two' });
  broken.add('C');
  expect(JSON.parse(await run()).results[2].failure.changes).toMatchObject({
    files: ['C/main.js', 'A/main.js'],
    claimed: 1,
  });
  write({ 'D/main.js': '// edit' });
  expect(JSON.parse(await packed('plan', '--since', 'HEAD')).fullRunReasons).toEqual([
    expect.stringContaining('imports cannot be followed'),
  ]);
});

test('a shadow run gates on every test, and records what the plan missed', async () => {
  const { cwd, write, broken, command, run, plan } = await shop();
  const store = ['--store', '.verdict/store.db'];
  write({ 'A/main.js': '// edit' });
  await plan('HEAD');
  broken.add('C');
  expect((await run(...planned, ...store)).code).toBe(0);
  const shadow = await run(...planned, '--shadow', ...store);
  expect(shadow).toMatchObject({ code: 1, document: { shadow: { missed: ['C'] }, summary: { total: 4 } } });
  expect(shadow.stderr).toContain('The plan selected 1 of 4 tests, and would have missed 1 failure: C.');
  for (const index of [1, 2])
    await command(
      'run',
      ...planned,
      '--shadow',
      '--shard',
      `${index}/2`,
      '--batch',
      'one',
      ...store,
      '-o',
      `.verdict/${index}.json`,
    );
  expect(withResults(await command('merge', '.verdict/2.json', '.verdict/1.json')).document.shadow).toEqual({
    missed: ['C'],
  });

  write({ unclaimed: '' });
  await plan('HEAD');
  expect((await run(...planned, '--shadow', ...store)).document.shadow).toEqual({ missed: [] });
  await command('report', ...store, '--out', '.verdict/site');
  const text = readFileSync(join(cwd, '.verdict/site/index.html'), 'utf8').replace(/<[^>]*>/g, '');
  expect(text).toContain('Fell back to a full run 1 of 4 plans');
  expect(text).toContain('Missed a failure 2 of 3 shadow runs');
  expect(await command('run', '--shadow')).toMatchObject({ code: 2, stderr: expect.stringContaining('needs --plan') });
});

test('with a plan, directly touched tests start first, and then those that failed last', async () => {
  const { write, broken, requests, run, plan } = await shop();
  broken.add('C');
  await run();
  write({ 'D/main.js': '// edit', unclaimed: '' });
  await plan('HEAD');
  requests.length = 0;
  const { results } = await run(...planned, '--concurrency', '1');
  expect(requests.map(({ path }) => path).join('')).toBe('/D/C/A/B');
  expect(Object.keys(results).join('')).toBe('ABCD');
});

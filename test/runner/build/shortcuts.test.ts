/** The shortcuts that docs/performance.md measures still avoid the work that they are there to avoid. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findRevision } from '../../../runner/engine/revision.ts';
import { sourcesOfCommand } from '../../support/bundles.ts';
import { createDatabase } from '../../support/postgres.ts';
import { serve } from '../../support/servers.ts';
import { folderWith, root, runTests, testOf } from '../../support/verdict.ts';

test("an HTTP and SQL run loads neither Node's fetch, nor HTTP/2, nor child processes", async () => {
  const { url } = await serve((_, response) => response.end());
  const probe = "process.on('exit', () => require('fs').writeFileSync('loaded', process.moduleLoadList.join('\\n')));";
  const { code, cwd } = await runTests(
    [testOf('http', 'http', { target: 'app', path: '/' }), testOf('sql', 'sql', { query: 'SELECT 1' })],
    { app: { type: 'http', url }, database: { type: 'postgres', url: await createDatabase() } },
    { files: { 'probe.cjs': probe }, nodeArgs: ['-r', './probe.cjs'] },
  );
  expect(code).toBe(0);
  const loaded = readFileSync(join(cwd, 'loaded'), 'utf8').split('\n');
  expect(loaded).toContain('NativeModule net');
  expect(loaded.filter((name) => /^NativeModule (.*undici|http2|child_process)$/.test(name))).toEqual([]);
});

test("an HTTP run reads no part of the command but the first, and loads neither Node's http nor assert", async () => {
  const { url } = await serve((_, response) => response.end());
  const probe = `const [fs, files] = [require('fs'), []];
    const read = fs.readFileSync;
    fs.readFileSync = (file, ...rest) => (files.push(file), read(file, ...rest));
    process.on('exit', () => fs.writeFileSync('loaded', [...files, ...process.moduleLoadList].join('\\n')));`;
  const { code, cwd } = await runTests(
    [testOf('http', 'http', { target: 'app', path: '/' })],
    { app: { type: 'http', url } },
    { files: { 'probe.cjs': probe }, nodeArgs: ['-r', './probe.cjs'] },
  );
  expect(code).toBe(0);
  const loaded = readFileSync(join(cwd, 'loaded'), 'utf8').split('\n');
  expect(loaded.filter((name) => /dist.cli\.cjs$/.test(name))).toHaveLength(1);
  expect(loaded.filter((name) => /dist.parts|^NativeModule (http|assert)$/.test(name))).toEqual([]);
});

test('each module is in one file of the command, so that no class exists twice', () => {
  const sources = sourcesOfCommand(join(root, 'dist')).filter((source) => /\.tsx?$/.test(source));
  expect(sources).toContain('runner/server/runs.ts');
  expect(sources.filter((source, index) => sources.indexOf(source) !== index)).toEqual([]);
});

test("undici's entry point, which loads all of it, is not bundled", () => {
  const sources = sourcesOfCommand(join(root, 'dist'));
  expect(sources).toContain('node_modules/undici/lib/dispatcher/client.js');
  expect(sources).not.toContain('node_modules/undici/index.js');
});

test("js-yaml's parser and constructor each start their state with a field", () => {
  expect(readFileSync(join(root, 'dist/cli.cjs'), 'utf8').match(/\{\s*isState:/g)).toHaveLength(2);
});

test("the revision that is read from a checkout is git's own answer", () => {
  const main = folderWith({ 'deep/file': '' });
  const linked = join(folderWith(), 'linked');
  const env = { PATH: process.env.PATH, HOME: main };
  const git = (cwd, words) => execFileSync('git', words.split(' '), { cwd, env, stdio: 'pipe' }).toString().trim();
  const commit = '-c user.name=A -c user.email=a@example.com commit --allow-empty -m change';
  git(main, 'init');
  expect(findRevision(main, {})).toBe('unknown');
  for (const [cwd, words, folder = cwd] of [
    [main, commit, join(main, 'deep')],
    [main, 'pack-refs --all'],
    [main, commit],
    [main, `worktree add -b other ${linked} HEAD~`, linked],
    [linked, 'pack-refs --all'],
    [main, 'checkout --detach HEAD~'],
  ]) {
    git(cwd, words);
    expect(findRevision(folder, {}), words).toBe(git(folder, 'rev-parse HEAD'));
  }
  expect(findRevision(main, { GITHUB_SHA: 'named' })).toBe('named');
});

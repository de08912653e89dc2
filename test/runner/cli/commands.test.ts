import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { serve } from '../../support/servers.ts';
import { folderWith, projectWith, root, testOf, verdict } from '../../support/verdict.ts';

test('init writes starters that run and that their schemas accept, and overwrites nothing', async () => {
  const cwd = folderWith();
  const read = (name) => readFileSync(join(cwd, name), 'utf8');
  await verdict(['init'], { cwd });
  expect((await verdict(['run'], { cwd, env: { APP_URL: (await serve(() => ({}))).url } })).code).toBe(0);
  for (const name of ['verdict.yaml', 'verdict.env.yaml']) {
    const schema = JSON.parse(read(/\$schema=(\S+)/.exec(read(name))[1]));
    expect(new Ajv({ allowUnionTypes: true, strictTypes: false }).validate(schema, parse(read(name)))).toBe(true);
  }
  writeFileSync(join(cwd, 'verdict.yaml'), 'mine');
  expect((await verdict(['init'], { cwd })).stdout).toContain('kept');
  expect((await verdict(['init', '.'], { cwd })).stdout).toContain('run it:\n  APP_URL=');
  expect((await verdict(['init', 'my checks'], { cwd })).stdout).toMatch(/run it:\n {2}cd .my checks.\n {2}APP_URL=/);
  expect(read('verdict.yaml')).toBe('mine');
});

test('the published manifest schema takes the sample manifest, and refuses an unknown key in a spec', async () => {
  const validate = new Ajv({ strict: false }).compile(JSON.parse((await verdict(['schema', 'manifest'])).stdout));
  const manifest = parse(readFileSync(join(root, 'fixtures/verdict.yaml'), 'utf8'), { merge: true });
  expect(validate(manifest) || validate.errors).toBe(true);
  manifest.tests[0].spec.unknown = 1;
  expect(validate(manifest)).toBe(false);
});

test('validate says what an environment would skip, and calls nothing', async () => {
  const { url, requests } = await serve(() => ({}));
  const tests = [testOf('a', 'http', { target: 'api', path: '/' }), testOf('b', 'sql', { query: 'SELECT 1' })];
  const { code, stdout } = await verdict(['validate'], {
    cwd: projectWith(tests, { api: { type: 'http', url, healthCheck: '/' } }),
  });
  expect([code, stdout, requests]).toEqual([0, expect.stringMatching(/1 skipped: .*"database"\n {2}b/), []]);
});

test.each([
  ['UTF-16', Buffer.from('\uFEFFproject: p\ntests: []', 'utf16le')],
  ['Latin-1', Buffer.from('project: café\ntests: []', 'latin1')],
])('a file in %s is refused with the cause', async (_, bytes) => {
  expect(await verdict(['validate'], { cwd: folderWith({ 'verdict.yaml': bytes }) })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not UTF-8'),
  });
});

test('every command has help with examples', async () => {
  const names = [...(await verdict(['--help'])).stdout.matchAll(/^ {2}([a-z]+) {2,}[a-z]/gm)]
    .map(([, name]) => name)
    .filter((name) => name !== 'help');
  expect(names).toEqual(expect.arrayContaining(['run', 'serve', 'mcp']));
  for (const name of names)
    expect(await verdict([name, '--help'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`Examples:\n  `),
    });
});

test('colour follows NO_COLOR, and logs are quiet unless asked for', async () => {
  const cwd = projectWith([], {});
  const stderrOf = async (env, ...args) => (await verdict(['run', ...args], { cwd, env })).stderr;
  expect(await stderrOf({ FORCE_COLOR: '1' })).toContain('\u001b[');
  expect(await stderrOf({ FORCE_COLOR: '1', NO_COLOR: '1' })).not.toMatch(/\[\d+m|"level"/);
  expect(await stderrOf({}, '--log-level', 'info')).toMatch(/^\{"level":30,.*"run started"\}$/m);
});

test('an HTTP run loads no package from disk', async () => {
  const spy =
    "process.on('exit', () => console.error(Object.keys(require.cache).filter((file) => file.includes('node_modules')).length, 'loaded'))";
  const { url } = await serve(() => ({}));
  const cwd = projectWith(
    [testOf('a', 'http', { target: 'api', path: '/' })],
    { api: { type: 'http', url } },
    { files: { 'spy.cjs': spy } },
  );
  expect(await verdict(['run'], { cwd, nodeArgs: ['--require', './spy.cjs'] })).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/^0 loaded$/m),
  });
});

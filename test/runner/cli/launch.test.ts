import {
  chmodSync,
  chownSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { eventually, serve } from '../../support/servers.ts';
import { startServer } from '../../support/stores.ts';
import { folderWith, projectWith, root, runTests, testOf, verdict } from '../../support/verdict.ts';

function withCacheFolder() {
  const env = { XDG_CACHE_HOME: folderWith() };
  const all = join(env.XDG_CACHE_HOME, 'verdict');
  const help = async () => (await verdict(['--help'], { env })).stdout;
  return { all, help, cacheFile: () => join(all, readdirSync(all)[0], 'help-cli') };
}

test('a cache folder that others can write to is not used, and old builds are dropped from one that is', async () => {
  const { all, help } = withCacheFolder();
  mkdirSync(all);
  chmodSync(all, 0o777);
  expect(await help()).toContain('Usage');
  expect(readdirSync(all)).toEqual([]);
  chmodSync(all, 0o700);
  for (let build = 10; build < 25; build++) mkdirSync(join(all, `0000000000${build}-v20.0.0-x64`));
  await help();
  expect(readdirSync(all)).toHaveLength(10);
  expect(readdirSync(all).filter((name) => !name.startsWith('0000000000'))).toHaveLength(1);
});

test.each([
  ['overwritten in the middle', (bytes) => bytes.fill(0xff, 1000, bytes.length - 1000)],
  ['off by one bit', (bytes) => bytes.fill(bytes[5000] ^ 1, 5000, 5001)],
  ['cut short', (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ['empty', () => Buffer.alloc(0)],
])('a code cache that is %s is replaced, and a sound one is kept', async (_, damage) => {
  const { help, cacheFile } = withCacheFolder();
  const expected = await help();
  const cache = cacheFile();
  const damaged = damage(readFileSync(cache));
  writeFileSync(cache, damaged);

  expect(await help()).toBe(expected);
  expect(readFileSync(cache).equals(damaged)).toBe(false);
  const { ino } = statSync(cache);
  expect(await help()).toBe(expected);
  expect(statSync(cache).ino).toBe(ino);
});

test("a cache that cannot be written leaves no file behind, and only its user can enter a build's folder", async () => {
  const { help, cacheFile } = withCacheFolder();
  const expected = await help();
  const cache = cacheFile();
  const before = readdirSync(dirname(cache));
  rmSync(cache);
  mkdirSync(cache);
  expect(await help()).toBe(expected);
  expect(readdirSync(dirname(cache))).toEqual(before);
  if (process.platform !== 'win32') expect(statSync(dirname(cache)).mode & 0o777).toBe(0o700);
});

test.runIf(process.getuid)("nothing is made in another user's home, as under sudo", async () => {
  const home = folderWith();
  if (process.getuid() === 0) chownSync(home, 1234, 1234);
  const nodeArgs = ['--import', 'data:text/javascript,process.getuid = () => 0'];
  const { stdout } = await verdict(['--help'], { env: { HOME: home, XDG_CACHE_HOME: '' }, nodeArgs });
  expect(stdout).toContain('Usage');
  expect(readdirSync(home)).toEqual([]);
});

test('a second installation of a build does not run code that names the paths of the first', async () => {
  const copy = folderWith({
    'fault.cjs': `const { write } = process.stdout;
      process.stdout.write = () => write.call(process.stdout, new Error().stack);`,
  });
  for (const name of ['bin', 'dist', 'package.json'])
    cpSync(join(root, name), join(copy, name), { recursive: true, filter: (path) => !/(types|\.map)$/.test(path) });
  const options = { env: { XDG_CACHE_HOME: folderWith() }, cwd: copy };
  const stackIn = async (folder) =>
    (await execa(process.execPath, ['-r', './fault.cjs', join(folder, 'bin/verdict.js'), '--help'], options)).stdout;
  expect(await stackIn(root)).toContain(join(root, 'dist', 'cli.cjs'));
  expect(await stackIn(copy)).toContain(join(copy, 'dist', 'cli.cjs'));
});

/** The source line that a stack trace names in a file. */
function lineNamed(stack, file) {
  expect(stack).toContain(`${file}:`);
  const line = Number.parseInt(stack.split(`${file}:`)[1], 10);
  return readFileSync(join(root, file), 'utf8').split('\n')[line - 1];
}

const debug = { VERDICT_DEBUG: '1' };

test('under VERDICT_DEBUG, and only then, an unexpected error names source files and lines', async () => {
  const cwd = folderWith({ 'fault.cjs': 'process.stdout.write = () => { throw new Error("planted"); };' });
  const stderrOf = async (env) =>
    (await verdict(['schema', 'manifest'], { cwd, env, nodeArgs: ['-r', './fault.cjs'] })).stderr;
  expect(lineNamed(await stderrOf(debug), 'runner/cli/output/terminal.ts')).toContain('process.stdout.write(');
  expect(await stderrOf({ VERDICT_DEBUG: '' })).toMatch(/^[^\n]*planted\s*$/);
});

test("a server logs the stack of its run's process, without secrets", async () => {
  const secret = 'not-for-any-stack-trace';
  const { url } = await serve((_, response) => response.end());
  const cwd = projectWith(
    [testOf('a', 'http', { target: 'app', path: '/' })],
    { app: { type: 'http', url, secrets: { TOKEN: secret } } },
    { files: { 'fault.cjs': `if (process.send) AbortSignal.any = () => { throw new Error('${secret}'); };` } },
  );
  const server = await startServer(cwd, [], { ...debug, NODE_OPTIONS: '-r ./fault.cjs' });
  await server.run();
  await eventually(() => server.output.stderr.includes('run incomplete'));
  expect(lineNamed(server.output.stderr, 'runner/server/suite-process.ts')).toContain('AbortSignal.any(');
  expect(server.output.stderr).not.toContain(secret);
});

test("a stack in an endpoint's process names source files too", async () => {
  const { stdout } = await runTests(
    [testOf('a', 'endpoint', { endpoint: 'stack' })],
    { endpoints: { type: 'endpoints', module: 'stack.mjs' } },
    { args: ['--verbose'], env: debug, files: { 'stack.mjs': 'export const stack = () => new Error().stack;' } },
  );
  expect(lineNamed(stdout, 'kinds/endpoint/host.ts')).toContain('handler(argument)');
});

test('the cache of a run that has tuned V8 serves the next run', async () => {
  const { url } = await serve(() => ({}));
  const env = { XDG_CACHE_HOME: folderWith() };
  const tests = Array.from({ length: 60 }, (_, index) => testOf(`t${index}`, 'http', { target: 'api', path: '/' }));
  const cacheAfterRun = async () => {
    expect((await runTests(tests, { api: { type: 'http', url } }, { env, args: ['--verbose'] })).code).toBe(0);
    const [build] = readdirSync(join(env.XDG_CACHE_HOME, 'verdict'));
    return statSync(join(env.XDG_CACHE_HOME, 'verdict', build, 'run-cli')).ino;
  };
  expect(await cacheAfterRun()).toBe(await cacheAfterRun());
});

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isRunning } from '../support/expectations.ts';
import { closedPort, eventually, serve } from '../support/servers.ts';
import { projectWith, runTests, start, testOf, verdict } from '../support/verdict.ts';

const get = (path, target = 'app') => testOf(`${target}${path}`, 'http', { target, path });
const node = JSON.stringify(process.execPath);
const files = {
  'server.cjs': `
    const { appendFileSync } = require('node:fs');
    process.on('SIGTERM', () => {});
    const helper = require('node:child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
    appendFileSync('pids', process.pid + ' ' + helper.pid);
    require('node:http').createServer((request, response) => {
      if (request.url === '/hang') appendFileSync('log', 'hanging ');
      else response.end();
    }).listen(process.argv[2], '127.0.0.1');`,
};

async function managed(fields = {}) {
  const port = await closedPort();
  const commands = {
    setup: 'printf "setup " >> log',
    start: `${node} server.cjs ${port}; true`,
    teardown: 'printf teardown >> log',
  };
  return { app: { type: 'http', url: `http://127.0.0.1:${port}`, healthCheck: '/health', ...commands, ...fields } };
}
const read = (cwd, name) => (existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), 'utf8') : '');

test('with --allow-commands a target is set up, started, stopped with all its processes, and torn down', async () => {
  const { code, cwd } = await runTests([get('/')], await managed(), { files, args: ['--allow-commands'] });
  expect([code, read(cwd, 'log'), read(cwd, 'pids').split(' ').map(isRunning)]).toEqual([
    0,
    'setup teardown',
    [false, false],
  ]);
});

test('and so it is after a signal', async () => {
  const cwd = projectWith([get('/hang')], await managed(), { files });
  const { child, done } = start(['run', '--allow-commands'], { cwd });
  await eventually(() => read(cwd, 'log').includes('hanging'));
  child.kill('SIGTERM');
  expect([(await done).code, read(cwd, 'log'), read(cwd, 'pids').split(' ').map(isRunning)]).toEqual([
    4,
    'setup hanging teardown',
    [false, false],
  ]);
});

test('without the flag nothing runs: a target that is up is used, and one that is not asks for it', async () => {
  const { url } = await serve(() => ({}));
  const run = await runTests(
    [get('/'), get('/', 'up')],
    { ...(await managed()), up: (await managed({ url })).app },
    { files },
  );
  expect([run.code, run.document.status, read(run.cwd, 'log')]).toEqual([4, 'incomplete', '']);
  expect(run.document.results).toMatchObject([
    { verdict: 'error', message: expect.stringContaining('--allow-commands') },
    { verdict: 'passed' },
  ]);
});

test('a command that dies is reported with the end of its output, without secrets', async () => {
  const dying = {
    start: 'echo "no such table, key $KEY" >&2; exit 3',
    secrets: { KEY: '${env.KEY}' },
    readyTimeoutMs: 600_000,
  };
  const targets = {
    ...(await managed(dying)),
    unseeded: (await managed({ setup: 'echo seeding; false', teardown: 'exit 9' })).app,
  };
  const run = await runTests([get('/'), get('/', 'unseeded')], targets, {
    args: ['--allow-commands'],
    env: { KEY: 'a-long-enough-key' },
  });
  expect([run.code, read(run.cwd, 'log')]).toEqual([4, 'setup teardown']);
  expect(run.document.results).toMatchObject([
    {
      message: expect.stringMatching(/code 3.*\nno such table, key \[redacted\]/),
      failure: { classification: 'environment-failure' },
    },
    { message: expect.stringContaining('seeding'), failure: { classification: 'auth-or-test-data-failure' } },
  ]);
  expect(run.stderr).toMatch(/warning.*teardown command exited with code 9/);
});

test('a health check is polled until it answers below 500, or its time is up', async () => {
  const { url, requests } = await serve(({ path }, response) => {
    const tries = requests.filter((request) => request.path === path).length;
    response.writeHead(path === '/never' || (path === '/soon' && tries < 3) ? 503 : path === '/' ? 200 : 404).end();
  });
  const targets = {
    app: { type: 'http', url, healthCheck: '/soon' },
    never: { type: 'http', url, healthCheck: `${url}/never`, readyTimeoutMs: 1500 },
  };
  const run = await runTests([get('/'), get('/', 'never')], targets);
  expect([run.code, ...Object.values(run.verdicts)]).toEqual([4, 'passed', 'error']);
});

test('`targets` shows each state and runs nothing', async () => {
  const { url } = await serve(() => ({}));
  const targets = {
    up: { type: 'http', url },
    ...(await managed()),
    unset: { type: 'postgres', url: '${env.NO_SUCH_URL}' },
    down: { type: 'postgres', url: `postgres://me:a-long-password@127.0.0.1:${await closedPort()}/none` },
  };
  const cwd = projectWith([], targets, { files });
  const states = async (...args) =>
    JSON.parse((await verdict(['targets', '--json', ...args], { cwd })).stdout).map(({ state }) => state);
  expect(await states()).toEqual(['ready', 'needs-approval', 'missing-url', 'unresolved']);
  expect(await states('--allow-commands')).toContain('needs-command');
  expect((await verdict(['targets'], { cwd })).stdout).toMatch(/unset .* lacks its URL variable .*NO_SUCH_URL/);
  expect(read(cwd, 'log')).toBe('');
});

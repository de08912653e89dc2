import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { is } from '../../support/expectations.ts';
import { everyFileIn } from '../../support/leaks.ts';
import { closedPort, eventually, serve } from '../../support/servers.ts';
import { folderWith, projectWith, testOf, verdict } from '../../support/verdict.ts';

test('an archive holds no secret, runs wherever it is moved, serves its page, and its results import', async () => {
  const secrets = { API_TOKEN: 'token-from-the-process', FILED: 'token-from-the-env-file' };
  const { url } = await serve(({ headers }) => ({
    ok: headers.authorization === `Bearer ${secrets.API_TOKEN}` && headers['x-filed'] === secrets.FILED,
  }));
  const service = folderWith({ 'service.env': `FILED=${secrets.FILED}` });
  const source = projectWith(
    [
      testOf('http', 'http', {
        target: 'api',
        path: '/',
        headers: { 'x-filed': '${api.FILED}' },
        assertions: [is('body.ok', true)],
      }),
      testOf('endpoint', 'endpoint', { endpoint: 'sum', assertions: [is('payload', 6)] }),
      testOf('browser', 'browser', {
        target: 'api',
        steps: [{ action: 'open' }, { action: 'screenshot', name: 'home' }],
      }),
    ],
    {
      api: {
        type: 'http',
        url: '${env.API_URL}',
        auth: { type: 'bearer', token: '${env.API_TOKEN}' },
        envFile: join(service, 'service.env'),
      },
      endpoints: { type: 'endpoints', module: 'checks/main.js' },
    },
    {
      files: {
        'package.json': { type: 'module' },
        'checks/main.js':
          "import { one } from '../lib/one.js'; import two from 'two'; export const sum = () => one + two;",
        'lib/one.js': 'export const one = 1;',
        'node_modules/two/package.json': { dependencies: { three: '*' } },
        'node_modules/two/index.js': "module.exports = 2 + require('three');",
        'node_modules/three/package.json': {},
        'node_modules/three/index.js': 'module.exports = 3;',
      },
    },
  );
  expect(await verdict(['pack', '--out', 'packed'], { cwd: source, env: { API_URL: url, ...secrets } })).toMatchObject({
    code: 0,
  });
  const archive = join(folderWith(), 'moved é');
  renameSync(join(source, 'packed'), archive);
  rmSync(source, { recursive: true });

  const env = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    HOME: process.env.HOME,
    API_TOKEN: secrets.API_TOKEN,
    VERDICT_BROWSER: process.env.VERDICT_BROWSER,
  };
  const child = spawn(join(archive, 'run-tests'), ['--fail-on-skip'], {
    cwd: service,
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const [stdout, [code]] = await Promise.all([child.stdout.toArray(), once(child, 'exit')]);
  expect([code, JSON.parse(Buffer.concat(stdout)).summary.passed]).toEqual([0, 3]);
  expect(Object.values(secrets).filter((secret) => everyFileIn(archive).includes(secret))).toEqual([]);
  expect(parse(readFileSync(join(archive, 'compose.yaml'), 'utf8'), { merge: true }).services.tests).toMatchObject({
    volumes: ['results:/verdict/results'],
    environment: expect.arrayContaining(['API_TOKEN']),
  });

  expect(readFileSync(join(archive, 'run-tests.cmd'), 'utf8')).toBe(
    '@node "%~dp0run-tests" %*\r\n@exit /b %errorlevel%\r\n',
  );

  const port = await closedPort();
  const server = spawn(join(archive, 'serve-status'), ['--port', String(port)], { cwd: service, env, stdio: 'ignore' });
  try {
    const answer = await eventually(() => fetch(`http://127.0.0.1:${port}/api/health`).catch(() => undefined));
    expect(await answer.json()).toMatchObject({ health: 'green' });
  } finally {
    server.kill();
    await once(server, 'exit');
  }

  const kept = readdirSync(join(archive, 'results')).filter((name) => name.endsWith('.json'));
  const cwd = folderWith();
  expect(await verdict(['import', join(archive, 'results', kept[0])], { cwd })).toMatchObject({
    code: 0,
    stderr: expect.not.stringContaining('warning'),
  });
  expect((await verdict(['health'], { cwd })).code).toBe(0);
});

test.each([
  { secrets: { KEY: 'Zq7Kx9' } },
  { secrets: { KEY: '${env.KEY:-Zq7Kx9}' } },
  { auth: { type: 'basic', username: '${env.WHO}', password: 'Zq7Kx9' } },
  { secrets: { KEY: 'Zq7Kx9Zq7${env.REST}' } },
  { start: 'PGPASSWORD=Zq7Kx9 ./serve' },
  { healthCheck: '/health?token=Zq7Kx9' },
  { headers: { Authorization: 'Bearer Zq7Kx9' } },
  { url: 'http://me:Zq7Kx9@${env.HOST}/' },
  { url: '${env.API_URL}/?api_key=Zq7Kx9' },
  { signIn: [{ action: 'fill', element: '#password', value: 'Zq7Kx9' }] },
])('a literal secret is refused: %j', async (fields) => {
  const cwd = projectWith([], { api: { type: 'http', url: 'http://127.0.0.1', ...fields } });
  const { code, stderr } = await verdict(['pack', '--out', 'packed'], { cwd });
  expect([code, stderr, existsSync(join(cwd, 'packed'))]).toEqual([
    2,
    expect.stringContaining('literal secret'),
    false,
  ]);
  expect(stderr).not.toContain('Zq7Kx9');
});

test('files of credentials are left out and named, and neither a secret nor a label is baked', async () => {
  const planted = 'Zq7Kx9';
  const data = {
    'credentials.json': { blob: planted },
    'settings.json': { db: { host: 'db', pwd: planted } },
    'app.ini': `url = postgres://app:${planted}@db/app`,
    '.netrc': `machine db login app password ${planted}`,
  };
  const names = [...Object.keys(data), 'prices.json', 'token.js'].map((name) => `./${name}`);
  const cwd = projectWith(
    [],
    {
      api: {
        type: 'http',
        url: '${env.API_URL}',
        vars: { A: '${env.STRIPE_KEY}', SIGNING_KEY: '${env.B}', HOOK: '${env.HOOK}', SORT_KEY: '${env.SORT_KEY}' },
      },
      function: { type: 'http', url: '${env.UNSET}/run?code=${env.C}' },
      endpoints: { type: 'endpoints', module: 'main.js' },
    },
    {
      environment: { labels: ['${env.LABEL}', 'smoke'] },
      files: {
        ...data,
        'main.js': `require('sdk'); exports.files = ${JSON.stringify(names)};`,
        'prices.json': { key: 'apple', max_tokens: 3 },
        'token.js': "exports.tokenHeader = 'x-auth'; exports.token = process.env.TOKEN;",
        'node_modules/sdk/package.json': {},
        'node_modules/sdk/credentials.json': { client_secret: planted },
      },
    },
  );
  const env = {
    ...{ API_URL: `http://a.test/?access_key=${planted}a`, HOOK: `http://a.test/hooks/${planted.repeat(3)}` },
    ...{ STRIPE_KEY: `${planted}s`, B: `${planted}b`, C: `${planted}c`, SORT_KEY: 'price', LABEL: 'writes' },
  };
  const { code, stderr } = await verdict(['pack', '--out', 'packed'], { cwd, env });
  expect(code).toBe(0);
  for (const name of Object.keys(data)) expect(stderr).toContain(`${name} seems to hold credentials, and is left out`);
  expect(readdirSync(join(cwd, 'packed/targets/endpoints'))).toEqual(
    expect.arrayContaining(['prices.json', 'token.js']),
  );
  const baked = readFileSync(join(cwd, 'packed/verdict.env.yaml'), 'utf8');
  expect(stderr + baked + everyFileIn(join(cwd, 'packed/targets'))).not.toContain(planted);
  expect(parse(baked)).toMatchObject({
    labels: ['${env.LABEL}', 'smoke'],
    targets: { api: { vars: { SORT_KEY: '${env.SORT_KEY:-price}' } } },
  });
});

test.each(["exports.config = { password: 'Zq7Kx9' };", "connect('postgres://app:Zq7Kx9@db/app');"])(
  'a module whose code holds a credential is refused: %s',
  async (line) => {
    const cwd = projectWith(
      [],
      { endpoints: { type: 'endpoints', module: 'main.js' } },
      { files: { 'main.js': `\n${line}` } },
    );
    const { code, stderr } = await verdict(['pack', '--out', 'packed'], { cwd });
    expect([code, stderr]).toEqual([2, expect.stringContaining('line 2 holds a literal credential')]);
    expect(stderr).not.toContain('Zq7Kx9');
  },
);

test('a folder that holds anything is left alone', async () => {
  const cwd = projectWith([], {}, { files: { 'packed/results/run.json': '{}' } });
  expect((await verdict(['pack', '--out', 'packed'], { cwd })).code).toBe(2);
  expect(readdirSync(join(cwd, 'packed'))).toEqual(['results']);
});

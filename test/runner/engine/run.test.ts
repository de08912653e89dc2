import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { beforeAll, describe, expect, test } from 'vitest';
import { expectVerdictsByKey, is, isRunning } from '../../support/expectations.ts';
import { eventually, serve } from '../../support/servers.ts';
import { launcher, projectWith, runTests, start, testOf, verdict, withResults } from '../../support/verdict.ts';

const get = (key, path, fields = {}, spec = {}) => testOf(key, 'http', { target: 'api', path, ...spec }, fields);
const elsewhere = (key, fields) => get(key, '/', fields, { target: 'apo' });
let targets = {};
let requests = [];
beforeAll(async () => {
  const server = await serve(({ path, url, headers, body }, response) => {
    if (path === '/hang') return;
    const isFirst = server.requests.filter((request) => request.url === url).length === 1;
    if (path === '/bad' || (path === '/flaky' && isFirst)) response.statusCode = 500;
    if (path === '/denied') response.statusCode = 401;
    return { filler: path === '/large' ? 'é"'.repeat(200_000) : '', echo: headers['x-mine'], body };
  });
  requests = server.requests;
  targets = { api: { type: 'http', url: server.url, secrets: { TOKEN: 'a token & more' } } };
});

test.each([
  ['all pass', 0, [get('a', '/'), elsewhere('b')], []],
  ['one fails', 1, [get('a', '/bad'), elsewhere('b', { required: true })], []],
  ['no tests', 3, [], []],
  ['all skipped', 3, [elsewhere('a')], []],
  ['a required test is skipped', 3, [get('a', '/'), elsewhere('b', { required: true })], []],
  ['--fail-on-skip', 3, [get('a', '/'), elsewhere('b')], ['--fail-on-skip']],
  ['--fail-on-skip with a disabled test', 0, [get('a', '/'), get('b', '/', { enabled: false })], ['--fail-on-skip']],
  ['the deadline', 4, [get('a', '/bad'), get('b', '/hang')], ['--deadline', '1s']],
  ['a flaky test', 0, [get('a', '/flaky?1')], ['--retries', '1']],
  ['--fail-on-flaky', 1, [get('a', '/flaky?2')], ['--retries', '1', '--fail-on-flaky']],
  ['an empty shard', 0, [get('a', '/bad')], ['--shard', '2/2']],
  ['an output that cannot be written', 4, [get('a', '/')], ['--output', 'verdict.yaml/out.json']],
  ['no tests in any shard', 3, [], ['--shard', '1/2']],
  ['an output under /proc', 4, [get('a', '/')], ['--output', '/proc/none/out.json']],
  ['a key that matches nothing', 2, [get('a', '/')], ['--key', 'a', '--key', 'b*']],
  ['a bad duration', 2, [get('a', '/')], ['--deadline', '30']],
  ['an unknown flag', 2, [get('a', '/')], ['--nope']],
  ['a target of the wrong type', 2, [testOf('a', 'sql', { target: 'api', query: 'SELECT 1' })], []],
])('%s: exit %d', async (_, code, tests, args) => {
  const finished = await verdict(['run', ...args], { cwd: projectWith(tests, targets) });
  expect(finished.code).toBe(code);
  expect(finished.stderr).not.toMatch(/^\s+at /m);
});

test('the document is valid under its published schema, in manifest order, with subjects cut to size', async () => {
  const run = await runTests(
    [get('failed.large', '/large', {}, { assertions: [is('body', 1)] }), get('passed.a', '/'), elsewhere('skipped.b')],
    targets,
    { args: ['--trigger', 'deploy', '--revision', 'abc'] },
  );
  const validate = new Ajv({ strict: false }).compile(JSON.parse((await verdict(['schema', 'results'])).stdout));
  expect(validate(run.document) || validate.errors).toBe(true);
  expect(run.document).toMatchObject({
    trigger: 'deploy',
    revision: 'abc',
    health: 'red',
    summary: { total: 3, passed: 1, failed: 1, error: 0, skipped: 1 },
  });
  expect(Object.keys(run.results)).toEqual(['failed.large', 'passed.a', 'skipped.b']);
  const subject = JSON.stringify(run.results['failed.large'].subject);
  expect(Buffer.byteLength(subject)).toBeLessThanOrEqual(65_536);
  expect(subject).toMatch(/"status":200.*\[cut: /);
  expect(run.results['passed.a']).not.toHaveProperty('subject');
});

test('a skip names what is lacking', async () => {
  const uses = (key, target, spec) => get(key, '/', {}, { target, ...spec });
  const { url } = targets.api;
  const run = await runTests(
    [
      elsewhere('skipped.target'),
      uses('skipped.label', 'api', { requires: ['writes'] }),
      uses('skipped.url', 'unset'),
      uses('skipped.auth', 'locked'),
      uses('passed.anonymous', 'locked', { anonymous: true }),
      uses('skipped.secret', 'api', { assertions: [is('text', '${locked.EMPTY}')] }),
      uses('passed.env-file', 'api', {
        headers: { 'x-mine': '${locked.A}${locked.B}' },
        assertions: [is('body.echo', 'one twothree#3')],
      }),
      testOf('skipped.browser', 'browser', { target: 'api', steps: [{ action: 'open' }] }),
    ],
    {
      ...targets,
      unset: { type: 'http', url: '${env.NO_URL}' },
      locked: {
        type: 'http',
        url: `\${env.NO_URL:-${url}}`,
        auth: { type: 'bearer', token: '${env.NO_TOKEN}' },
        secrets: { EMPTY: '${env.EMPTY}' },
        envFile: 'my.env',
      },
    },
    {
      args: ['--no-browser'],
      env: { EMPTY: '' },
      files: { 'my.env': '\uFEFFexport A="one two"\r\n# note\r\nB=\'three#3\'\r\n' },
    },
  );
  expectVerdictsByKey(run);
  const reasons = run.document.results.flatMap(({ message }) => message ?? []);
  expect(reasons).toEqual(
    [/"apo"; did you mean "api"/, /"writes"/, /NO_URL/, /NO_TOKEN/, /locked\.EMPTY/, /--no-browser/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
});

test('selections narrow one another', async () => {
  const tests = [
    get('a.x', '/', { tags: ['smoke'] }),
    get('a/y', '/', { tags: ['smoke'], requirement: 'S' }),
    get('b.x', '/'),
  ];
  const keys = async (...args) => Object.keys((await runTests(tests, targets, { args })).results);
  expect(await keys('--key', 'a*')).toEqual(['a.x', 'a/y']);
  expect(await keys('--key', '?.x', '--tag', 'smoke', '--kind', 'http')).toEqual(['a.x']);
  expect(await keys('--requirement', 'S')).toEqual(['a/y']);
});

test('--target alone is an environment', async () => {
  const cwd = projectWith([get('a', '/')], {});
  execFileSync('rm', [join(cwd, 'verdict.env.yaml')]);
  expect((await verdict(['run', '--target', `api=${targets.api.url}`], { cwd })).code).toBe(0);
});

test('failures are classified, and a test that writes is never retried', async () => {
  const generated = { by: 'openapi', hash: 'x' };
  const { results } = await runTests(
    [
      get('flaky', '/flaky?3'),
      get('steady', '/bad'),
      get('denied', '/denied'),
      get('writes', '/bad?writes', { generated }, { requires: ['writes'] }),
    ],
    targets,
    { args: ['--retries', '2'], environment: { labels: ['writes'] } },
  );
  expect(Object.values(results).map(({ failure }) => failure.classification)).toEqual([
    'likely-flaky',
    'confirmed-regression',
    'auth-or-test-data-failure',
    'unknown',
  ]);
  expect(results.flaky).toMatchObject({ verdict: 'passed', flaky: true, attempts: 2 });
  expect(requests.filter(({ url }) => url === '/bad?writes')).toHaveLength(1);
});

test("a failure's curl command makes the same request, given its secrets", async () => {
  const spec = { method: 'PUT', headers: { 'X-Mine': "it's ${api.TOKEN}" }, body: { a: "$(true) `true` '" } };
  const { results } = await runTests([get('a', '/bad?curl[1]', {}, spec)], targets);
  expect(results.a.failure.curl).toContain('"${API_TOKEN}"');
  await once(
    spawn('sh', ['-c', results.a.failure.curl], {
      env: { PATH: process.env.PATH, API_TOKEN: 'a token & more' },
      stdio: 'ignore',
    }),
    'exit',
  );
  const [ours, curls] = requests
    .filter(({ url }) => url === '/bad?curl[1]')
    .map(({ method, body, headers }) => [method, body, headers['x-mine'], headers['content-type']]);
  expect(curls).toEqual(ours);
});

test("tests run at once up to their target's bound, and one that hangs holds up no other", async () => {
  const held = [];
  let most = 0;
  // Answers only once three wait, so the run ends only if three do run at once.
  const { url } = await serve((_, response) => {
    most = Math.max(most, held.push(response));
    if (held.length === 3) setTimeout(() => held.splice(0).map((waiting) => waiting.end()), 50);
  });
  const tests = Array.from({ length: 9 }, (_, index) => get(`passed.${index}`, '/', {}, { target: 'bounded' }));
  const run = await runTests([get('error.hang', '/hang', {}, { timeoutMs: 1000 }), ...tests], {
    ...targets,
    bounded: { type: 'http', url, concurrency: 3 },
  });
  expectVerdictsByKey(run);
  expect(most).toBe(3);
});

test.each(['SIGINT', 'SIGTERM'])('%s ends with a document, exit 4 and no process left', async (signal) => {
  const files = {
    'spin.mjs':
      "import { writeFileSync } from 'node:fs'; export function spin() { writeFileSync('pid', String(process.pid)); for (;;); }",
  };
  const tests = [
    testOf('running', 'endpoint', { endpoint: 'spin' }),
    testOf('waiting', 'endpoint', { endpoint: 'spin' }),
  ];
  const cwd = projectWith(
    tests,
    { endpoints: { type: 'endpoints', module: 'spin.mjs', concurrency: 1 } },
    { files: { ...files, pid: '' } },
  );
  const { child, done } = start(['run'], { cwd });
  const pid = await eventually(() => readFileSync(join(cwd, 'pid'), 'utf8'));
  child.kill(signal);
  const { code, document } = withResults(await done);
  expect([code, document.status, isRunning(pid)]).toEqual([4, 'incomplete', false]);
  expect(document.results).toMatchObject([
    { verdict: 'error', interrupted: true },
    { verdict: 'error', interrupted: true },
  ]);
});

describe('pipes', () => {
  const many = () =>
    projectWith(
      Array.from({ length: 3000 }, (_, index) => get(`t${index}`, '/')),
      targets,
    );
  const shell = async (script) => {
    const child = spawn('bash', ['-c', `set -o pipefail; ${script}`, process.execPath, launcher], { cwd: many() });
    const [stdout, stderr, [code]] = await Promise.all([
      child.stdout.toArray(),
      child.stderr.toArray(),
      once(child, 'close'),
    ]);
    return { code, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() };
  };

  test('a closed one is quiet, and leaves the exit code alone', async () => {
    expect(await shell('"$0" "$1" run | true')).toMatchObject({
      code: 0,
      stderr: expect.not.stringMatching(/EPIPE|error/),
    });
  });

  test('a slow one gets the whole document', async () => {
    expect(JSON.parse((await shell('"$0" "$1" run | (sleep 2; cat)')).stdout).summary.passed).toBe(3000);
  });
});

test('a variable is its spelling in text, and its value elsewhere', async () => {
  const spec = { method: 'POST', query: { zip: '${api.ZIP}' }, body: ['${api.ZIP}', 'v${api.ZIP}'] };
  const files = {
    'typed.yaml': `name: a\ntargets:\n  api: { type: http, url: "${targets.api.url}", vars: { ZIP: 01234 } }`,
  };
  await runTests([get('a', '/typed', {}, spec)], {}, { files, args: ['--env', 'typed.yaml'] });
  expect(requests.at(-1)).toMatchObject({ url: '/typed?zip=01234', body: '[1234,"v01234"]' });
});

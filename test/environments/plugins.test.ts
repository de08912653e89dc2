import { execFile } from 'node:child_process';
import { existsSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { loadEnvironment, loadManifest, run, validateManifest } from '../../runner/index.ts';
import { is } from '../support/expectations.ts';
import { pageTest, startFleet, verdictsOf } from '../support/fleet.ts';
import { everyFileIn } from '../support/leaks.ts';
import { closedPort, listen } from '../support/servers.ts';
import { startServer } from '../support/stores.ts';
import { folderWith, projectWith, root, runTests, testOf, verdict, withResults } from '../support/verdict.ts';

const example = join(root, 'docs/examples/tcp.mjs');
const withExample = { environment: { plugins: ['./tcp.mjs'] }, files: { 'tcp.mjs': readFileSync(example, 'utf8') } };
const tcp = (key, spec, fields?) => testOf(key, 'tcp', { target: 'echo', ...spec }, fields);
const ping = tcp('ping', { send: 'ping\n', assertions: [is('text', 'ping\n')] });

/** Answers each chunk with itself, but closes at `bye`. */
async function echo() {
  const received = [];
  const server = createServer((socket) =>
    socket
      .on('error', () => {})
      .on('data', (data) => {
        received.push(String(data));
        if (String(data) === 'bye') socket.end('b');
        else socket.write(data);
      }),
  );
  return { received, echo: { type: 'tcp', url: `tcp://127.0.0.1:${await listen(server)}` } };
}

/** Runs one test of a kind `own`, whose definition has these fields besides the least. */
const runOwn = (fields, spec = {}, target = {}) =>
  verdict(['run'], {
    cwd: projectWith(
      [testOf('own', 'own', { target: 'api', ...spec })],
      { api: { type: 'http', url: 'http://127.0.0.1:9', ...target } },
      {
        environment: { plugins: ['./own.mjs'] },
        files: {
          'own.mjs': `const observing = (observe) => () => ({ open: () => ({ observe }) });
          export const kinds = [{ name: 'own', spec: { properties: {} }, subject: ['value'], targetTypes: ['http'], load: observing(() => ({ subject: {} })), ${fields} }];`,
        },
      },
    ),
  });

test("a plug-in's tests get placeholders, flows, skips, timeouts, classes and redaction", async () => {
  const { echo: target } = await echo();
  const secret = 'a-secret-of-the-plug-in';
  const steps = [
    { kind: 'tcp', spec: { target: 'echo', send: 'one\n' }, capture: { said: 'text' } },
    { kind: 'tcp', spec: { target: 'echo', send: '${captured.said}', assertions: [is('text', 'one\n')] } },
  ];
  const tests = [
    ping,
    testOf('flow', 'flow', { steps }),
    tcp('wrong', { send: '${echo.KEY}\n', assertions: [is('text', 'other')] }),
    tcp('slow', { send: 'no end', timeoutMs: 200 }),
    tcp('cut', { send: 'bye' }),
    tcp('down', { target: 'closed' }),
    tcp('allowed', { target: 'closed', allowError: true, assertions: [is('error.code', 'ECONNREFUSED')] }),
    tcp('absent', { target: 'elsewhere' }),
  ];
  const targets = {
    echo: { ...target, secrets: { KEY: '${env.KEY}' } },
    closed: { type: 'tcp', url: `tcp://127.0.0.1:${await closedPort()}` },
  };
  const { verdicts, results, stdout, stderr } = await runTests(tests, targets, {
    ...withExample,
    env: { KEY: secret },
  });
  expect(verdicts).toEqual({
    ...{ ping: 'passed', flow: 'passed', wrong: 'failed', slow: 'error' },
    ...{ cut: 'error', down: 'error', allowed: 'passed', absent: 'skipped' },
  });
  expect(results.slow.message).toBe('timed out after 200 ms');
  expect(results.down.failure).toMatchObject({
    classification: 'environment-failure',
    fault: { code: 'ECONNREFUSED' },
  });
  expect(results.wrong).toMatchObject({ kind: 'tcp', source: { file: 'verdict.yaml' } });
  expect(stdout + stderr).not.toContain(secret);
});

test('a test that does not say that it may be repeated is not retried', async () => {
  const { received, ...targets } = await echo();
  await runTests([tcp('wrong', { send: 'a\n', assertions: [is('text', 'b')] })], targets, {
    ...withExample,
    args: ['--retries', '2'],
  });
  expect(received).toEqual(['a\n']);
});

test('its specs and targets are validated with positions, and only an environment loads it', async () => {
  const manifest = `project: p
tests:
  - { key: a, requirement: R, name: a, kind: tcp, spec: { target: echo, sned: x } }
  - { key: b, requirement: R, name: b, kind: tcp, spec: { target: echo, assertions: [{ path: txet, op: exists }] } }
`;
  const files = {
    'tcp.mjs': `${withExample.files['tcp.mjs']}\n(await import('node:fs')).writeFileSync('loaded', '');`,
  };
  const cwd = projectWith(manifest, { echo: { type: 'tcp', url: 'http://127.0.0.1:1' } }, { ...withExample, files });
  const alone = await verdict(['validate', 'verdict.yaml'], { cwd });
  expect([alone.code, existsSync(join(cwd, 'loaded'))]).toEqual([2, false]);
  expect(alone.stderr).toContain('unknown kind "tcp"');

  const { code, stderr } = await verdict(['validate'], { cwd });
  expect(code).toBe(2);
  for (const part of [
    'verdict.yaml:3:73',
    'did you mean "send"',
    'did you mean "text"',
    'must start with a scheme: tcp://',
  ])
    expect(stderr).toContain(part);
});

describe('a plug-in that is wrong', () => {
  test.each([
    ["name: 'http'", 'there is a kind "http" already'],
    ['subject: undefined', 'needs "subject"'],
    ["targetTypes: ['ftp']", 'needs "targetTypes"'],
    ["spec: { properties: { a: { type: 'strng' } } }", 'has an invalid "spec"'],
    ['spec: { properties: { a: { minLenght: 1 } } }', 'minLenght'],
    ['spec: { properties: {}, oneOf: [] }', 'cannot have "oneOf"'],
    ['spec: { properties: { assertions: {} } }', 'cannot have a field "assertions"'],
    ['alowError: () => true', 'did you mean "allowError"'],
    ['allowError: async () => false', 'needs "allowError" to be a function that is not async'],
    ['oops oops', 'the plug-in ./own.mjs cannot be used'],
  ])('with %s is refused where it is listed', async (fields, message) => {
    const { code, stderr } = await runOwn(fields);
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect(stderr).toContain('verdict.env.yaml:');
    expect(stderr).not.toContain('unknown kind');
  });

  test.each([
    'load: observing(() => {})',
    'load: observing(async () => ({ value: 1 }))',
    "load: observing(() => ({ subject: { value: new Map([['a', 1]]) } }))",
    "load: observing(() => ({ subject: {}, fault: { verdict: 'passed', message: 'no' } }))",
    'load: observing(() => new Promise(() => {}))',
    'load: () => ({})',
    "load: observing(() => ({ subject: { value: Object.assign(new Error('down'), { b: 1 }) } }))",
    "load: observing(() => ({ subject: { value: new Headers({ a: '1' }) } }))",
    'load: observing(() => ({ subject: { value: { b: NaN } } }))',
    "load: observing(() => ({ subject: { value: { b: JSON.parse('9007199254740993') } } }))",
    'timeoutMs: 300, load: () => ({ open: () => new Promise(() => {}) })',
  ])('with %s is never a pass', async (fields) => {
    const finished = await runOwn(fields, { timeoutMs: 300, assertions: [{ path: 'value.a', op: 'missing' }] });
    expect(withResults(finished)).toMatchObject({ code: 1, verdicts: { own: 'error' } });
  });

  test('cannot end the command with exit code 0', async () => {
    expect(await runOwn('load: observing(() => process.exit(0))')).toMatchObject({ code: 4 });
  });

  test('does not hold up the run by never closing', async () => {
    const kind = '{ observe: () => ({ subject: {} }), close: () => new Promise(() => {}) }';
    expect(await runOwn(`load: () => ({ open: () => (${kind}) })`)).toMatchObject({ code: 0 });
  });

  const secret = 'a-secret-of-the-plug-in';
  const withSecret = (body) =>
    runOwn(`load: observing((_, context) => { const said = '${secret}'; context.secrets.add(said); ${body} })`, {
      timeoutMs: 300,
      assertions: [is('value', 1)],
    });
  const never = 'return new Promise(() => {})';

  test.each([
    `setImmediate(() => { throw new Error('late ' + said); }); ${never}`,
    `Promise.reject(new Error('late ' + said)); ${never}`,
  ])('leaks no secret through %s', async (body) => {
    expect(await withSecret(body)).toMatchObject({ code: 4, stderr: expect.stringContaining('late [redacted]') });
  });

  test('prints to standard error, redacted', async () => {
    const finished = await withSecret("console.log('sending', said); return { subject: { value: 1 } };");
    expect(finished.stderr).toContain('sending [redacted]');
    expect(withResults(finished).verdicts).toEqual({ own: 'passed' });
  });

  test.each([
    "context.request = 'AUTH ' + said; return { subject: { value: 2, durationMs: 'long' }, outcome: 200 };",
    `context.request = { body: Buffer.from('AUTH ' + said) }; ${never}`,
  ])('has its request recorded as redacted text with %s', async (body) => {
    const { own } = withResults(await withSecret(body)).results;
    expect(own).toMatchObject({ durationMs: expect.any(Number), failure: { request: { body: 'AUTH [redacted]' } } });
  });
});

test('a BigInt in a subject keeps every digit', async () => {
  const { code, stdout } = await runOwn('load: observing(() => ({ subject: { value: 9007199254740993n } }))', {
    assertions: [{ path: 'value', op: 'greaterThan', value: 2 ** 53 }],
  });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/"actual": ?9007199254740993/)]);
});

test('an edited CommonJS plug-in is read again, and its target types are guarded', async () => {
  const cwd = folderWith();
  const file = join(cwd, 'own.cjs');
  let edits = 0;
  const load = (fields, target = {}) => {
    writeFileSync(file, `module.exports = { targetTypes: [{ name: 'own', schemes: [], ${fields} }] };`);
    utimesSync(file, ++edits, edits);
    const description = { name: 'e', plugins: [file], targets: { own: { type: 'own', ...target } } };
    writeFileSync(join(cwd, 'verdict.env.yaml'), JSON.stringify(description));
    return loadEnvironment(join(cwd, 'verdict.env.yaml'));
  };
  const named = await load("fields: { properties: { password: { type: 'string' } } }", { password: 'open-sesame' });
  expect([...named.secrets]).toContain('open-sesame');
  await expect(load("fields: { properties: { pin: { type: 'integer' } } }, secretFields: ['pin']")).rejects.toThrow(
    'of the type string',
  );
  await load('fields: { properties: {} }, probe: async () => false');
  const { stdout, stderr } = await verdict(['targets'], { cwd });
  expect(stdout + stderr).toContain('its probe gave false');
});

test("the docs' HTTP example sends the target's credentials, and fetch's errors are the network's", async () => {
  const [, open] = /```js\n(.*?)```/s.exec(readFileSync(join(root, 'docs/plugins.md'), 'utf8'));
  const server = createHttpServer(({ headers }, response) => response.end(String(headers.authorization?.length)));
  const target = { url: `http://127.0.0.1:${await listen(server)}`, auth: { type: 'bearer', token: 'letmein' } };
  const fields = `subject: ['text'], load() { ${open} return { open }; }`;
  expect(await runOwn(fields, { assertions: [is('text', '14')] }, target)).toMatchObject({ code: 0 });

  const down = await runOwn(`load: observing(() => fetch('http://127.0.0.1:${await closedPort()}'))`);
  expect(withResults(down).results.own.failure.classification).toBe('environment-failure');
});

test('a package is found from the environment, and an archive carries it, and no secret field', async () => {
  const { echo: target } = await echo();
  const password = 'the-password-of-the-vault';
  const vault = `export default {
    targetTypes: [{ name: 'vault', schemes: [], fields: { properties: { key: { type: 'string' } } }, secretFields: ['key'] }],
    kinds: [{ name: 'vault', targetTypes: ['vault'], spec: { properties: {} }, subject: ['key'],
      load: () => ({ open: () => ({ observe: (_, { target }) => ({ subject: { said: 'it is ' + target.key } }) }) }) }],
  };`;
  const files = {
    ...withExample.files,
    'node_modules/@shop/vault/package.json': { type: 'module', exports: { import: './main.js' } },
    'node_modules/@shop/vault/main.js': vault,
  };
  const project = (key) =>
    projectWith(
      [ping, testOf('vault', 'vault', { target: 'vault' })],
      { echo: target, vault: { type: 'vault', key } },
      {
        environment: { plugins: ['./tcp.mjs', '@shop/vault'] },
        files,
      },
    );
  const literal = await verdict(['pack', '--out', 'packed'], { cwd: project(password) });
  expect([literal.code, literal.stderr]).toEqual([2, expect.stringContaining('literal secret')]);

  const cwd = project('${env.UNLOCK}');
  const env = { UNLOCK: password };
  expect(await verdict(['pack', '--out', 'packed'], { cwd, env })).toMatchObject({ code: 0 });
  const archive = join(folderWith(), 'moved');
  renameSync(join(cwd, 'packed'), archive);
  rmSync(cwd, { recursive: true });
  const finished = await promisify(execFile)(join(archive, 'run-tests'), ['--verbose'], {
    env: { ...process.env, ...env },
  });
  expect(withResults(finished).results).toMatchObject({
    ping: { verdict: 'passed' },
    vault: { subject: { said: 'it is [redacted]' } },
  });
  expect(everyFileIn(archive)).not.toContain(password);
});

test('the library, --target and add know its kinds', async () => {
  const { echo: target } = await echo();
  const cwd = projectWith([ping], { echo: target }, withExample);
  const environment = await loadEnvironment(join(cwd, 'verdict.env.yaml'));
  const manifest = await loadManifest(join(cwd, 'verdict.yaml'), environment);
  expect((await run(manifest, environment)).summary).toMatchObject({ total: 1, passed: 1 });
  expect(await validateManifest(manifest)).toMatchObject([{ code: 'unknown-value', field: 'kind' }]);

  const add = [
    'add',
    '--key',
    'more',
    '--requirement',
    'R',
    '--kind',
    'tcp',
    '--target',
    'other',
    '--spec',
    'send: "a\\n"',
  ];
  expect(await verdict(add, { cwd })).toMatchObject({ code: 0 });
  const { verdicts } = withResults(await verdict(['run', '--target', `other=${target.url}`], { cwd }));
  expect(verdicts).toEqual({ ping: 'passed', more: 'passed' });
  expect(withResults(await verdict(['run', '--kind', 'tcp'], { cwd })).verdicts.more).toBe('skipped');
});

test('a server folds its tests into health, and offers its kind on the page', async () => {
  const { echo: target } = await echo();
  const server = await startServer(projectWith([ping], { echo: target }, withExample), ['--authoring']);
  await server.run();
  expect(await server.get('/api/health')).toMatchObject({
    health: 'green',
    tests: [{ key: 'ping', verdict: 'passed' }],
  });
  const { kinds } = await server.get('/api/authoring/choices');
  expect(kinds).toContainEqual(expect.objectContaining({ name: 'tcp', targets: ['echo'] }));
});

test('a worker runs its steps in a flow', async () => {
  const { echo: target } = await echo();
  const steps = [
    { kind: 'browser', spec: pageTest('page').spec },
    { kind: 'tcp', spec: ping.spec },
  ];
  const plugins = [example];
  const fleet = await startFleet([testOf('flow', 'flow', { steps })], { environment: { plugins } });
  await fleet.worker({ plugins, others: { echo: target } });
  const { code, stdout } = await fleet.gate();
  expect([code, verdictsOf(JSON.parse(stdout))]).toEqual([0, { flow: 'passed' }]);
});

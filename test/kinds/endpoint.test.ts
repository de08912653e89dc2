import { expect, test } from 'vitest';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { serve } from '../support/servers.ts';
import { runTests, testOf } from '../support/verdict.ts';

const call = (key, endpoint, spec = {}) => testOf(key, 'endpoint', { endpoint, ...spec });
const hopesForRefusal = { allowError: true, assertions: [is('ok', false)] };

const module = `
import { writeSync } from 'node:fs';
let count = 0;
export const echo = async (input) => input;
export const next = () => ++count;
export const big = () => ({ id: 9007199254740993n, nan: NaN });
export const refuse = () => { throw Object.assign(new Error('not yours'), { code: 'FORBIDDEN' }); };
export const offline = () => { throw Object.assign(new Error('connect failed'), { code: 'ECONNREFUSED' }); };
export const print = () => { console.log('noise'); writeSync(1, 'noise'); return 1; };
export const spin = () => { for (;;); };
export const quit = () => process.exit(0);
export const stray = () => new Promise(() => setTimeout(() => { throw new Error('stray'); }));
export const circle = () => { const a = {}; a.a = a; return a; };
export const nothing = () => {};
`;

test("a module's exports are called apart from the runner and from each other", async () => {
  const counts = (value) => ({
    kind: 'endpoint',
    spec: { endpoint: 'next', assertions: [{ path: 'payload', op: 'greaterThan', value }] },
    capture: { n: 'payload' },
  });
  const run = await runTests(
    [
      call('error.spin', 'spin', { ...hopesForRefusal, timeoutMs: 3000 }),
      ...['quit', 'stray', 'circle', 'offline', 'ecko', 'toString'].map((name) =>
        call(`error.${name}`, name, hopesForRefusal),
      ),
      call('passed.print', 'print'),
      call('passed.echo', 'echo', { input: { a: [null] }, assertions: [is('payload', { a: [null] })] }),
      call('failed.big', 'big', { assertions: [is('payload.id', 1)] }),
      call('failed.nan-is-not-null', 'big', { assertions: [is('payload.nan', null)] }),
      call('failed.nothing-is-not-null', 'nothing', { assertions: [is('payload', null)] }),
      call('error.refusal', 'refuse'),
      call('passed.refusal', 'refuse', {
        allowError: true,
        assertions: [is('error', { message: 'not yours', code: 'FORBIDDEN' })],
      }),
      testOf('passed.state', 'flow', { steps: [counts(0), counts('${captured.n}')] }),
      ...['absent', 'broken'].map((target) => call(`error.${target}`, 'echo', { ...hopesForRefusal, target })),
      call('passed.commonjs', 'one', { target: 'commonjs', assertions: [is('payload', 1)] }),
    ],
    Object.fromEntries(
      Object.entries({
        endpoints: './my endpoints.mjs',
        absent: './absent.mjs',
        broken: './broken.mjs',
        commonjs: './old.cjs',
      }).map(([name, file]) => [name, { type: 'endpoints', module: file }]),
    ),
    {
      files: {
        'my endpoints.mjs': module,
        'broken.mjs': 'throw new Error("no")',
        'old.cjs': 'module.exports = Object.assign({}, { one: () => 1 })',
      },
    },
  );
  expectVerdictsByKey(run);
  expect(run.stdout + run.stderr).not.toContain('noise');
  expect(run.stdout).toContain('"actual":9007199254740993');
  expect(run.results['error.ecko'].message).toContain('did you mean "echo"');
});

test('by URL, a refusal is told from an outage', async () => {
  const { url } = await serve(({ path, body }, response) => {
    const [, , status, plain] = path.split('/');
    response.statusCode = Number(status);
    if (plain) return void response.end(status === '404' ? decodeURIComponent(plain) : 'plain words');
    return status === '200' ? JSON.parse(body) : { error: { code: 'NO', message: 'refused' } };
  });
  const refusal = { allowError: true, assertions: [is('error', { code: 'NO', message: 'refused' })] };
  expectVerdictsByKey(
    await runTests(
      [
        call('passed.200', '200', { input: [1], assertions: [is('payload', [1])] }),
        ...[400, 403, 404, 422, 500].map((status) => call(`passed.${status}`, String(status), refusal)),
        ...['Not Found', '<html>', '{"detail":"Not Found"}', '{"error":{"code":"UNKNOWN_ENDPOINT"}}'].map(
          (body, index) => call(`error.404-${index}`, `404/${body}`, hopesForRefusal),
        ),
        call('passed.404-own', '404/{"error":"order not found"}', hopesForRefusal),
        call('passed.plain', '400/plain', { allowError: true, assertions: [is('error.message', 'plain words')] }),
        ...[302, 401, 429, 502, 503].map((status) => call(`error.${status}`, String(status), hopesForRefusal)),
      ],
      { endpoints: { type: 'endpoints', url: `${url}/rpc` } },
    ),
  );
});

test('what an endpoint does after it has returned is no fault of the next', async () => {
  const late = `
    export const quit = () => void setTimeout(() => process.exit(1), 30);
    export const spin = () => void setTimeout(() => { for (;;); }, 30);
    export const reject = () => void Promise.reject(new Error('stray'));
    export const slow = () => new Promise((resolve) => setTimeout(resolve, 150));`;
  const tests = ['quit', 'spin', 'reject'].flatMap((name) => [
    call(`passed.${name}`, name),
    call(`passed.after-${name}`, 'slow'),
  ]);
  expectVerdictsByKey(
    await runTests(
      tests,
      { endpoints: { type: 'endpoints', module: 'late.mjs', concurrency: 1 } },
      { files: { 'late.mjs': late } },
    ),
  );
});

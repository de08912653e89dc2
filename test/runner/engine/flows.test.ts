import { expect, test } from 'vitest';
import { expectVerdictsByKey, is } from '../../support/expectations.ts';
import { eventually, serve } from '../../support/servers.ts';
import { projectWith, runTests, start, testOf } from '../../support/verdict.ts';

const step = (path, spec = {}, fields = {}) => ({ kind: 'http', spec: { target: 'api', path, ...spec }, ...fields });
const flow = (key, steps, spec = {}) => testOf(key, 'flow', { steps, ...spec });
const cleanUp = (path) => step(path, {}, { always: true });

async function server() {
  let looks = 0;
  const { url, requests } = await serve(async ({ path, body, headers }, response) => {
    if (path === '/slow') await new Promise((resolve) => setTimeout(resolve, 800));
    if (path === '/hang') return;
    if (path === '/bad') response.statusCode = 500;
    if (path === '/login') response.setHeader('set-cookie', 'session=1');
    response.setHeader('content-type', 'application/json');
    response.end(
      `{"id":9007199254740993,"zero":0,"none":null,"empty":"","looks":${path === '/poll' ? ++looks : 0},"jar":"${headers.cookie ?? ''}","sent":${body || null}}`,
    );
  });
  return { targets: { api: { type: 'http', url } }, paths: () => requests.map(({ path }) => path) };
}

test('steps share captures and cookies, and tests share neither', async () => {
  const { targets, paths } = await server();
  const capture = (path) => step('/', {}, { capture: { value: path } });
  const run = await runTests(
    [
      flow(
        'passed.exact',
        [
          step('/login', {}, { capture: { id: 'body.id', zero: 'body.zero' } }),
          step('/orders/${captured.id}', {
            method: 'POST',
            body: { id: '${captured.id}' },
            assertions: [is('body.sent.id', '${captured.id}'), is('body.jar', 'session=1')],
          }),
        ],
        { assertions: [is('captured.zero', 0)] },
      ),
      flow('passed.own-jar', [step('/', { assertions: [is('body.jar', '')] })]),
      flow('failed.own-assertion', [capture('body.zero')], { assertions: [is('captured.value', 1)] }),
      ...['none', 'empty', 'absent', 'absent[*]'].map((name, index) =>
        flow(`failed.capture-${index}`, [capture(`body.${name}`), step('/never')]),
      ),
      flow('error.wrong-type', [capture('body'), step('/never', { headers: { a: '${captured.value}' } })]),
      flow('skipped.whole', [step('/never'), { kind: 'sql', spec: { query: 'SELECT 1' } }]),
      flow('skipped.label', [step('/never'), step('/never', { requires: ['writes'] })]),
    ],
    targets,
    { args: ['--concurrency', '1'] },
  );
  expectVerdictsByKey(run);
  expect(paths()).toContain('/orders/9007199254740993');
  expect(paths()).not.toContain('/never');
});

test('clean-up runs after a failure and after a timeout, and the first failure gives the verdict', async () => {
  const { targets, paths } = await server();
  const run = await runTests(
    [
      flow('failed.first', [
        step('/bad'),
        step('/never', {}, { capture: { id: 'body.id' } }),
        cleanUp('/never/${captured.id}'),
        cleanUp('/after-failure'),
      ]),
      flow('error.timeout', [step('/hang'), cleanUp('/after-timeout')], { timeoutMs: 300 }),
      flow('error.slow-clean-up', [step('/'), cleanUp('/slow')], { timeoutMs: 400 }),
      flow('failed.clean-up', [step('/'), cleanUp('/bad')]),
    ],
    targets,
  );
  expectVerdictsByKey(run);
  expect(
    paths()
      .filter((path) => /after|never/.test(path))
      .sort(),
  ).toEqual(['/after-failure', '/after-timeout']);
  expect(run.results['failed.first'].steps.map(({ verdict }) => verdict)).toEqual([
    'failed',
    'skipped',
    'skipped',
    'passed',
  ]);
  expect(run.results['failed.first'].failure).toMatchObject({ step: { index: 0 }, neighbours: [{ index: 1 }] });
});

test('clean-up runs after the deadline too', async () => {
  const { targets, paths } = await server();
  const run = await runTests([flow('error.cut', [step('/hang'), cleanUp('/after')])], targets, {
    args: ['--deadline', '1s'],
  });
  expect([run.code, run.results['error.cut'].interrupted, paths().at(-1)]).toEqual([4, true, '/after']);
});

test('polling looks again until the assertions hold, or time is up', async () => {
  const { targets, paths } = await server();
  const poll = (key, path, forMs, spec) =>
    testOf(key, 'http', {
      target: 'api',
      path,
      poll: { forMs, everyMs: 10 },
      assertions: [is('body.looks', 3)],
      ...spec,
    });
  expectVerdictsByKey(
    await runTests(
      [
        poll('passed.third', '/poll', 20_000),
        poll('failed.never', '/', 200),
        poll('error.timeout', '/', 60_000, { timeoutMs: 300 }),
      ],
      targets,
    ),
  );
  expect(paths().filter((path) => path === '/poll')).toHaveLength(3);
});

test("a step's delay counts towards the flow's timeout, and not towards its own or a duration", async () => {
  const { targets, paths } = await server();
  const quick = [{ path: 'durationMs', op: 'lessThan', value: 1500 }];
  const run = await runTests(
    [
      flow('passed.waits', [step('/late', { delayMs: 1600, timeoutMs: 1500, assertions: quick })], {
        assertions: quick,
      }),
      flow('error.outlasts', [step('/never', { delayMs: 600_000 })], { timeoutMs: 50 }),
    ],
    targets,
  );
  expectVerdictsByKey(run);
  expect(paths()).toEqual(['/late']);
});

test('an interruption ends a delay, and then only the clean-up is sent', async () => {
  const { targets, paths } = await server();
  const wait = { method: 'POST', delayMs: 600_000 };
  const tests = [flow('a', [step('/first'), step('/never', wait), step('/clean', wait, { always: true })])];
  const { child, done } = start(['run'], { cwd: projectWith(tests, targets) });
  await eventually(() => paths().length > 0);
  child.kill('SIGINT');
  expect((await done).code).toBe(4);
  expect(paths()).toEqual(['/first', '/clean']);
});

import { describe, expect, test } from 'vitest';
import { closedPort, eventually, serve } from '../../support/servers.ts';
import { folderWith, start, testOf, verdict, withResults } from '../../support/verdict.ts';

const token = 'Zk81mQp0aa71LLxw';
const call = (method, path, fields = {}, spec = {}) => ({ kind: 'http', spec: { method, path, ...spec }, ...fields });
const reading = (key, path, fields = {}) => testOf(key, 'http', { path }, fields);
const making = (name, fields = {}) => ({
  steps: [call('POST', `/${name}`, { capture: { id: 'body.id' } })],
  cleanup: [call('DELETE', `/${name}/\${captured.id}`)],
  ...fields,
});

/** A request to a path with `held` in it is answered once `release` is called, and one with `never` is not. */
async function shop() {
  let release: () => void;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const server = await serve(async ({ path, headers }, response) => {
    if (path === '/release') release();
    if (path.includes('held')) await released;
    if (path.includes('never')) return response;
    if (path.includes('broken')) response.statusCode = 500;
    return { id: 7, value: token, pin: '4711', seen: headers['x-proof'] };
  });
  const calls = () => server.requests.map(({ method, path }) => `${method} ${path}`);
  return { ...server, calls, release };
}

const project = (url, fixtures, tests, api = {}, others = {}) =>
  folderWith({
    'verdict.yaml': { project: 'shop', defaults: { target: 'api' }, fixtures, tests },
    'verdict.env.yaml': { name: 'test', targets: { api: { type: 'http', url, ...api }, ...others } },
  });
const run = async (cwd, ...args) => withResults(await verdict(['run', ...args], { cwd }));

describe('a fixture', () => {
  test('runs once and only when needed, after those that it reads, and is cleaned up in reverse', async () => {
    const api = await shop();
    const fixtures = {
      repo: making('org/${fixture.org.id}/repo'),
      org: making('org'),
      idle: making('idle'),
      quiet: making('quiet'),
    };
    const tests = [
      reading('a', '/a/${fixture.repo.id}'),
      reading('b', '/b/${fixture.repo.id}'),
      reading('c', '/c', { uses: ['quiet'] }),
      reading('off', '/${fixture.idle.id}', { enabled: false }),
    ];
    const cwd = project(api.url, fixtures, tests, { concurrency: 1 });
    expect((await run(cwd, '--key', 'a,b,off')).code).toBe(0);
    expect(api.calls()).toEqual([
      'POST /org',
      'POST /org/7/repo',
      'GET /a/7',
      'GET /b/7',
      'DELETE /org/7/repo/7',
      'DELETE /org/7',
    ]);
    api.requests.length = 0;
    await run(cwd, '--key', 'c');
    expect(api.calls()).toEqual(['POST /quiet', 'GET /c', 'DELETE /quiet/7']);
  });

  test('holds up no other test, however many wait for it', async () => {
    const api = await shop();
    const waiting = Array.from({ length: 40 }, (_, index) => reading(`w${index}`, '/${fixture.slow.id}'));
    const { code } = await run(project(api.url, { slow: making('held') }, [...waiting, reading('free', '/release')]));
    expect(code).toBe(0);
  });

  test('that fails makes errors of its tests, is shown once, and cleans up what it made', async () => {
    const api = await shop();
    const half = {
      steps: [
        call('POST', '/first', { capture: { id: 'body.id' } }),
        call('POST', '/broken', { capture: { other: 'body.none' } }),
      ],
      cleanup: [call('DELETE', '/second/${captured.other}'), call('DELETE', '/first/${captured.id}')],
    };
    const tests = [reading('a', '/${fixture.half.id}'), reading('b', '/b', { uses: ['later'] }), reading('c', '/c')];
    const { code, verdicts, results, stderr } = await run(
      project(api.url, { half, later: making('later', { uses: ['half'] }) }, tests),
      '--retries',
      '2',
    );
    expect([code, verdicts]).toEqual([1, { a: 'error', b: 'error', c: 'passed' }]);
    expect(results.b.message).toMatch(/^the fixture "half" failed: step 2 \(POST api \/broken\): the status is 500/);
    expect(results.b.failure).toMatchObject({ fault: { code: 'fixture-failed' }, rerun: 'verdict run --key b' });
    expect(stderr.match(/the fixture "half" failed/g)).toHaveLength(1);
    expect(api.calls().filter((one) => one !== 'GET /c')).toEqual(['POST /first', 'POST /broken', 'DELETE /first/7']);
  });

  test('that would be skipped skips its tests, by choice or not', async () => {
    const api = await shop();
    const fixtures = {
      writer: making('a', { requires: ['writes'] }),
      keyed: making('b', { cleanup: [call('DELETE', '/${api.KEY}')] }),
    };
    const tests = [reading('a', '/${fixture.writer.id}'), reading('b', '/${fixture.keyed.id}'), reading('c', '/c')];
    const { code, results } = await run(project(api.url, fixtures, tests, { secrets: { KEY: '${env.NOT_SET}' } }));
    expect(results.a).toMatchObject({ verdict: 'skipped', message: expect.stringMatching(/"writes".*"writer"/) });
    expect([code, results.a.unexpected, results.b.unexpected]).toEqual([3, undefined, true]);
    expect(api.calls()).toEqual(['GET /c']);
  });

  test('whose clean-up fails goes on cleaning, says so, and exits 4', async () => {
    const api = await shop();
    const fixtures = { repo: making('repo', { cleanup: [call('DELETE', '/broken'), call('DELETE', '/rest')] }) };
    const { code, verdicts, stderr } = await run(project(api.url, fixtures, [reading('a', '/${fixture.repo.id}')]));
    expect([code, verdicts, api.calls().at(-1)]).toEqual([4, { a: 'passed' }, 'DELETE /rest']);
    expect(stderr).toMatch(
      /the clean-up of the fixture "repo" failed at step 1 \(DELETE api \/broken\): the status is 500/,
    );
  });

  test('that cannot connect is one outage with the other tests, and has nothing to clean up', async () => {
    const fixtures = { repo: making('repo', { cleanup: [call('DELETE', '/repo')] }) };
    const tests = [reading('a', '/${fixture.repo.id}'), reading('b', '/b')];
    const { code, stderr } = await run(project(`http://127.0.0.1:${await closedPort()}`, fixtures, tests));
    expect([code, stderr.match(/connection refused/g).length]).toEqual([1, 1]);
  });

  test('is cleaned up after the deadline, and after a signal that comes while it writes', async () => {
    const api = await shop();
    const late = await run(
      project(api.url, { repo: making('repo') }, [reading('a', '/never/${fixture.repo.id}')]),
      '--deadline',
      '2s',
    );
    expect([late.code, api.calls().at(-1)]).toEqual([4, 'DELETE /repo/7']);

    const twoSteps = making('held', { steps: [...making('held').steps, call('POST', '/more')] });
    const cwd = project(api.url, { repo: twoSteps }, [reading('a', '/${fixture.repo.id}'), reading('b', '/never')]);
    api.requests.length = 0;
    const running = start(['run', '--log-level', 'debug'], { cwd });
    await eventually(() => api.calls().includes('POST /held'));
    running.child.kill('SIGINT');
    // The other test ends when the signal has been heard.
    await eventually(() => running.output.stderr.includes('"key":"b"'));
    api.release();
    expect((await running.done).code).toBe(4);
    expect(api.calls().filter((one) => !one.includes('never'))).toEqual(['POST /held', 'DELETE /held/7']);
  });

  test('that is stopped before its first request has nothing to clean up', async () => {
    const api = await shop();
    const repo = { steps: [call('POST', '/repo', {}, { delayMs: 60_000 })], cleanup: [call('DELETE', '/repo')] };
    const late = await run(project(api.url, { repo }, [reading('a', '/a', { uses: ['repo'] })]), '--deadline', '500ms');
    expect([late.code, api.calls()]).toEqual([4, []]);
  });

  test('that mints a token keeps it from every output, whatever it is called', async () => {
    const api = await shop();
    const fixtures = {
      minted: { steps: [call('POST', '/mint', { capture: { proof: 'body.value', pin: 'body.pin' } })] },
    };
    const fails = ['status equals 201'];
    const tests = [
      testOf('early', 'http', { path: '/early', assertions: fails }),
      testOf('uses', 'http', {
        path: '/${fixture.minted.pin}',
        headers: { 'x-proof': '${fixture.minted.proof}' },
        assertions: fails,
      }),
    ];
    const { verdicts, stdout, stderr } = await run(project(api.url, fixtures, tests), '--show-http');
    expect(verdicts).toEqual({ early: 'failed', uses: 'failed' });
    expect(api.requests.find(({ path }) => path === '/4711').headers['x-proof']).toBe(token);
    expect(stdout + stderr).not.toMatch(new RegExp(`${token}|/4711\\b`));
  });

  test('has one uuid with its clean-up, and each test has another', async () => {
    const api = await shop();
    const fixtures = { repo: { steps: [call('PUT', '/${uuid}')], cleanup: [call('DELETE', '/${uuid}')] } };
    const tests = ['a', 'b'].map((key) => reading(key, '/${uuid}', { uses: ['repo'] }));
    await run(project(api.url, fixtures, tests));
    const paths = api.requests.map(({ path }) => path);
    expect([new Set(paths).size, paths[0] === paths[3]]).toEqual([3, true]);
  });

  test("reads the env file that its target's setup writes", async () => {
    const api = await shop();
    const managed = { envFile: 'made.env', setup: 'echo NAME=written-later > made.env' };
    const cwd = project(api.url, { repo: making('${api.NAME}') }, [reading('a', '/${fixture.repo.id}')], managed);
    expect((await run(cwd, '--allow-commands')).code).toBe(0);
    expect(api.calls()).toEqual(['POST /written-later', 'GET /7', 'DELETE /written-later/7']);
  });
});

test('the terminal shows the start of a body, a clean-up step that failed too, and one outage once', async () => {
  const api = await serve(({ path }, response) => {
    response.statusCode = path === '/down' ? 503 : 409;
    return { reason: `refused at ${path}` };
  });
  const flow = testOf('flow', 'flow', { steps: [call('POST', '/make'), call('DELETE', '/remove', { always: true })] });
  const queries = [1, 2, 3].map((n) => testOf(`sql${n}`, 'sql', { query: `SELECT ${n}` }));
  const database = { type: 'postgres', url: `postgres://nobody@127.0.0.1:${await closedPort()}/none` };
  const { stderr } = await run(
    project(api.url, {}, [flow, reading('a', '/down'), reading('b', '/down'), ...queries], {}, { database }),
  );
  expect(stderr).toContain('body: {"reason":"refused at /make"}');
  expect(stderr).toMatch(/clean-up failed too: step 2 \(DELETE api \/remove\): the status is 409/);
  expect([stderr.match(/the status is 503/g).length, stderr.match(/connection refused/g).length]).toEqual([1, 1]);
});

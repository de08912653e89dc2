import { expect, it } from 'vitest';
import { runOf } from '../../support/documents.ts';
import { closedPort, eventually, serve } from '../../support/servers.ts';
import { startServer } from '../../support/stores.ts';
import { projectWith, start, testOf, verdict, withResults } from '../../support/verdict.ts';

async function project(extra = []) {
  const api = await serve(({ path }, response) => {
    if (path !== '/hangs') return response.writeHead(path === '/fails' ? 404 : 200).end('x'.repeat(60_000));
  });
  const tests = ['passes', 'fails', 'hangs', ...extra].map((key) =>
    testOf(key, 'http', { target: 'api', path: `/${key}` }),
  );
  tests.push(testOf('skips', 'http', { target: 'api', path: '/', requires: ['absent'] }));
  return projectWith(tests, { api: { type: 'http', url: api.url } }, { environment: { watchdog: { enabled: false } } });
}

it('judges its own fresh run, and not the folded health', async () => {
  const { url } = await startServer(await project());
  const gate = (...args) => verdict(['gate', '--server', url, ...args]);
  expect(withResults(await gate('--key', 'fails'))).toMatchObject({ code: 1, verdicts: { fails: 'failed' } });
  expect(withResults(await gate('--key', 'passes', '--revision', 'abc'))).toMatchObject({
    code: 0,
    document: { trigger: 'push', revision: 'abc' },
  });
  const others = [
    ['--key', 'skips'],
    ['--key', 'passes,skips', '--fail-on-skip'],
    ['--key', 'typo'],
    ['--allow-commands'],
    ['--deadline', '1s'],
  ];
  expect((await Promise.all(others.map((args) => gate(...args)))).map(({ code }) => code)).toEqual([3, 3, 2, 2, 4]);
});

it('waits for a server that is starting, but not past its deadline', async () => {
  const port = String(await closedPort());
  const args = ['gate', '--server', `http://127.0.0.1:${port}`, '--key', 'passes'];
  expect(await verdict([...args, '--deadline', '500ms'])).toMatchObject({ code: 4, stdout: '' });
  const gate = start(args);
  await eventually(() => gate.output.stderr.includes('waiting for the server'));
  await startServer(await project(), ['--port', port]);
  expect((await gate.done).code).toBe(0);
});

it('is exit 4 for a run that the server cuts short, and for something that is no server', async () => {
  const { url } = await startServer(await project(), ['--deadline', '300ms']);
  expect(withResults(await verdict(['gate', '--server', url]))).toMatchObject({
    code: 4,
    results: { hangs: { interrupted: true } },
  });
  const otherRun = await serve(({ method }) => (method === 'POST' ? { runId: 'fresh' } : runOf({ a: 'passed' })));
  const page = await serve((_, response) => response.end('<html>'));
  for (const other of [otherRun, page]) expect((await verdict(['gate', '--server', other.url])).code).toBe(4);
});

it('fetches a large run in pages', async () => {
  const cwd = await project(Array.from({ length: 300 }, (_, index) => `large.${index}`));
  const server = await startServer(cwd, ['--verbose']);
  const { code, document } = withResults(await verdict(['gate', '--server', server.url, '--key', 'large.*']));
  expect([code, document.results.length]).toEqual([0, 300]);
  expect((await server.get(`/api/runs/${document.runId}?from=0`)).results.length).toBeLessThan(300);
});

it('runs a manifest itself when there is no server', async () => {
  const gated = withResults(await verdict(['gate', 'verdict.yaml', '--key', 'fails'], { cwd: await project() }));
  expect(gated).toMatchObject({ code: 1, document: { trigger: 'push' } });
});

import pg from 'pg';
import { expect, test } from 'vitest';
import { startFleet } from '../../support/fleet.ts';
import { absent, expectBrowsed, sees } from '../../support/page-steps.ts';
import { eventually, serve } from '../../support/servers.ts';
import { scriptedModel, testsIn } from '../authoring/support.ts';

const manifest = `project: p
requirements: { R: { title: Greets } }
tests:
  - { key: up, requirement: R, name: Up, kind: sql, spec: { query: select 1, assertions: [rowCount equals 1] } }
`;
const llm = {
  type: 'agent',
  protocol: 'openai',
  url: '${env.UNSET_URL}',
  auth: { type: 'bearer', token: '${env.UNSET}' },
};
const app = { type: 'http', url: '${env.UNSET_APP}' };
const start = (targets) => startFleet(manifest, { args: ['--authoring', '--lease', '3s'], targets });

test('a worker writes and reviews tests for a server that names no model, and the page approves both', async () => {
  const { url, worker, cwd } = await start({ app });
  const steps = [{ action: 'open' }, { action: 'expectText', text: 'Bye', timeoutMs: 200 }];
  const model = await scriptedModel(
    { tests: [{ key: 'bye', name: 'Bye', kind: 'browser', spec: { target: 'app', steps } }] },
    { reviews: [{ key: 'bye', decision: 'disable', reason: 'says model-key-4711' }] },
  );
  await worker({ others: { llm: { ...llm, url: model.target.url } }, env: { UNSET: 'model-key-4711' } });
  const press = (name) => ({ action: 'click', element: { role: 'button', name, exact: true } });
  const awaits = (text) => ({ ...sees(text), timeoutMs: 60_000 });
  await expectBrowsed(url, {
    writes: [
      ...[{ action: 'open' }, press('Write tests for R'), press('Ask the model'), awaits('key: bye'), press('Approve')],
      ...[awaits('bye: disable: says [redacted]'), press('Approve'), absent('dialog')],
    ],
  });
  expect((await testsIn(cwd)).bye).toMatchObject({ enabled: false, generated: { reviews: 1 } });
  expect(model.prompts).toHaveLength(2);
});

test('no worker, a model error, a cancel, a deadline and a dead worker each end with their reason', async () => {
  const { ask, worker, view, store } = await start({ app, llm });
  const write = async (signal) => {
    const body = JSON.stringify({ requirement: 'R', model: 'llm' });
    return (await (await ask('/api/authoring/proposals', { method: 'POST', body, signal })).json()).error;
  };
  expect(await write()).toContain('no worker of test is connected');
  const { url, requests } = await serve(({ headers }, response) => {
    if (requests.length > 1) return new Promise(() => {});
    response.statusCode = 401;
    return { error: { message: `bad ${headers.authorization}` } };
  });
  const { child, output } = await worker({ others: { llm: { ...llm, url } }, env: { UNSET: 'model-key-4711' } });
  expect(await write()).toMatch(/could not ask the model: .*401: bad .*\[redacted\]/);

  const cancel = new AbortController();
  write(cancel.signal).catch(() => {});
  await eventually(() => requests.length === 2);
  cancel.abort();
  await eventually(() => output.stderr.includes('was cancelled'));

  const late = write();
  await eventually(() => requests.length === 3);
  const client = new pg.Client(store);
  await client.connect();
  await client.query('update verdict_jobs set deadline = 0').finally(() => client.end());
  expect(await late).toContain("no worker gave the model's answer in time");

  const lost = write();
  await eventually(() => requests.length === 4);
  child.kill('SIGKILL');
  expect(await lost).toContain('was lost while it asked the model');
  expect((await view()).waitingJobs).toEqual([]);
});

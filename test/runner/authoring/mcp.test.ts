import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { createDatabase } from '../../support/postgres.ts';
import { eventually, serve } from '../../support/servers.ts';
import { launcher, projectWith, testOf, verdict } from '../../support/verdict.ts';
import { status, testsIn } from './support.ts';

const secret = 'tok-4f9a1c77e2b0';
const get = (key, path, more) => testOf(key, 'http', { target: 'api', path, assertions: [status()], ...more });

async function connect(cwd, ...args) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [launcher, 'mcp', ...args], cwd, stderr: 'ignore' }),
  );
  onTestFinished(() => client.close());
  const heard = [];
  const call = async (name, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    heard.push(content[0].text);
    return isError ? { error: content[0].text } : JSON.parse(content[0].text);
  };
  return { client, call, heard };
}

test('an agent lists, validates, adds, runs, reads a failure, reruns and reads health', async () => {
  let isBroken = true;
  const api = await serve(({ path, headers }, response) => {
    response.statusCode = path === '/broken' && isBroken ? 500 : 200;
    return { echo: headers.authorization };
  });
  const cwd = projectWith(
    [get('fine', '/')],
    { api: { type: 'http', url: api.url, auth: { type: 'bearer', token: secret } } },
    { environment: { labels: ['writes'] } },
  );
  const { client, call, heard } = await connect(cwd, '--store', 'store.db');
  expect((await client.listTools()).tools).toHaveLength(8);
  expect((await call('get_schema')).title).toBe('Verdict manifest');
  expect(await call('validate')).toMatchObject({ valid: true, tests: 1 });
  expect(await call('validate', { manifest: 'project: p\ntest: []' })).toMatchObject({
    valid: false,
    problems: [{ line: 2 }],
  });

  expect(await call('add_test', { test: get('broken', '/broken') })).toMatchObject({ added: 'broken', enabled: true });
  expect(await call('add_test', { test: JSON.stringify(get('post', '/', { method: 'POST' })) })).toMatchObject({
    enabled: false,
  });
  expect((await call('add_test', { test: get('leak', `/${secret}`) })).error).toMatch(/secret of the environment/);
  expect((await call('add_test', { test: get('fine', '/') })).error).toMatch(/duplicate key/);
  expect(Object.keys(await testsIn(cwd))).toEqual(['fine', 'broken', 'post']);
  expect((await call('list_tests', { keys: ['b*'] })).tests).toMatchObject([{ key: 'broken', generatedBy: 'model' }]);

  expect(await call('run_tests')).toMatchObject({ exitCode: 1, summary: { passed: 1, failed: 1, skipped: 1 } });
  expect((await call('get_failure', { key: 'broken' })).failure).toMatchObject({ expected: 200, actual: 500 });
  expect(await call('get_health')).toMatchObject({ health: 'red', failing: ['broken'] });
  const later = await connect(cwd, '--store', 'store.db');
  expect((await later.call('get_failure', { key: 'broken' })).failure).toMatchObject({ expected: 200, actual: 500 });
  expect((await later.call('get_failure', { key: 'post' })).error).toMatch(/no result yet/);
  isBroken = false;
  expect(await call('rerun_tests')).toMatchObject({ exitCode: 0, results: [{ key: 'broken', verdict: 'passed' }] });
  expect(await call('get_health')).toMatchObject({ health: 'green' });
  expect((await call('run_tests', { keys: ['nothing'] })).error).toMatch(/matches no test/);
  expect(api.requests.map(({ method }) => method)).not.toContain('POST');
  expect(heard.join()).not.toContain(secret);
});

test("no call can change the environment or run a target's commands, unless the server was started so", async () => {
  const api = await serve(() => ({}));
  const cwd = projectWith([get('fine', '/')], { api: { type: 'http', url: api.url, setup: 'touch ran' } });
  const { call } = await connect(cwd);
  for (const input of [{ allowCommands: true }, { env: 'other.yaml' }])
    expect((await call('run_tests', input)).error).toBeDefined();
  await call('run_tests');
  expect(existsSync(join(cwd, 'ran'))).toBe(false);
  expect(await call('get_health')).toMatchObject({ health: 'none' });
  await (await connect(cwd, '--allow-commands')).call('run_tests');
  expect(existsSync(join(cwd, 'ran'))).toBe(true);
});

test("an agent is not shown a table's rows", async () => {
  const database = await createDatabase();
  const query = "SELECT reverse('eulav-wor') AS name";
  const wrong = { query, assertions: [{ path: 'rows', op: 'length', value: 0 }] };
  const later = { kind: 'sql', spec: { query: 'SELECT $1::int', params: ['${captured.name}'] } };
  const flow = { steps: [{ kind: 'sql', spec: { query }, capture: { name: 'rows[0].name' } }, later] };
  const cwd = projectWith([testOf('rows', 'sql', wrong), testOf('flow', 'flow', flow)], {
    database: { type: 'postgres', url: database },
  });
  const { call, heard } = await connect(cwd, '--store', 'store.db');
  expect((await call('run_tests')).summary).toMatchObject({ failed: 1, error: 1 });
  expect((await call('get_failure', { key: 'rows' })).assertions).toMatchObject([{ actual: [{ name: '<string>' }] }]);
  await call('get_failure', { key: 'flow' });
  const next = await connect(cwd, '--store', 'store.db');
  for (const key of ['rows', 'flow']) expect((await next.call('get_failure', { key })).failure).toBeDefined();
  expect([heard, next.heard].join()).not.toContain('row-value');
});

test('progress keeps a call alive past its timeout while one test is silent', async () => {
  const heard = [];
  const api = await serve(async ({ path }) => {
    if (path === '/slow') await eventually(() => heard.length >= 7);
    return {};
  });
  const { client } = await connect(
    projectWith([get('quick', '/'), get('slow', '/slow')], { api: { type: 'http', url: api.url } }),
  );
  const options = { timeout: 6000, resetTimeoutOnProgress: true, onprogress: (update) => heard.push(update) };
  const { content } = await client.callTool({ name: 'run_tests', arguments: {} }, undefined, options);
  expect(JSON.parse(content[0].text)).toMatchObject({ exitCode: 0, summary: { passed: 2 } });
  expect(heard.map(({ progress }) => progress)).toEqual(heard.map((_, index) => index + 1));
  expect(heard[6].message).toBe('1 of 2 tests done');
});

test('the server ends when its input does', async () => {
  expect(await verdict(['mcp'], { cwd: projectWith([], {}) })).toMatchObject({ code: 0, stdout: '' });
});

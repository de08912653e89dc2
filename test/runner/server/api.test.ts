import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import fc from 'fast-check';
import { sql } from 'kysely';
import { describe, expect, it } from 'vitest';
import { sha256 } from '../../../manifest-schema/hash.ts';
import { runOf } from '../../support/documents.ts';
import { encodings, leaksIn } from '../../support/leaks.ts';
import { eventually, serve } from '../../support/servers.ts';
import { engines, startServer, storeAt } from '../../support/stores.ts';
import { folderWith, projectWith, testOf, verdict } from '../../support/verdict.ts';

const VERDICT_TOKEN = 'a-made-up-token-for-tests';
const project = () =>
  projectWith(
    [testOf('a', 'http', { target: 'api', path: '/' })],
    {},
    { environment: { watchdog: { enabled: false } } },
  );

/** Unlike fetch, this sends the headers that a browser would set. */
async function statusOf(url, headers, method = 'GET') {
  const [response] = await once(request(url, { method, headers }).end(), 'response');
  return response.resume().statusCode;
}

describe('the guard', () => {
  it('refuses another address without a token', async () => {
    expect(await verdict(['serve', '--host', '0.0.0.0'], { cwd: project() })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('VERDICT_TOKEN'),
    });
  });

  it.each([{}, { VERDICT_TOKEN }])('lets no other site read or start anything, with %o', async (env) => {
    const { url, get } = await startServer(project(), ['--allow-host', 'status.example.com'], env);
    const status = (path, headers, method) =>
      statusOf(url + path, { authorization: `Bearer ${VERDICT_TOKEN}`, ...headers }, method);
    const foreign = [
      { origin: 'https://other.example.com' },
      { origin: 'http://127.0.0.1:1' },
      { origin: 'null' },
      { host: 'other.example.com' },
      { host: '127.0.0.1.example.com' },
      { 'sec-fetch-site': 'cross-site' },
    ];
    for (const headers of foreign)
      expect([await status('/api/health', headers), await status('/api/runs', headers, 'POST')]).toEqual([403, 403]);
    expect((await get('/api/status')).activeRuns).toEqual([]);
    expect(await status('/', { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' })).toBe(200);
    expect(await status('/api/health', { origin: url })).toBe(200);
    expect(await status('/api/health', { host: 'status.example.com', origin: 'https://status.example.com' })).toBe(200);
  });

  it('needs the token or a session for everything', async () => {
    const { url } = await startServer(project(), [], { VERDICT_TOKEN });
    for (const path of ['/', '/page.js', '/api/health', '/api/overview', '/api/runs/x', '/metrics', '/badge.svg'])
      for (const headers of [{}, { authorization: 'Bearer wrong' }])
        expect(await statusOf(url + path, headers)).toBe(401);
    for (const path of ['runs', 'imports', 'deploys'])
      expect(await statusOf(`${url}/api/${path}`, {}, 'POST')).toBe(401);
    expect(await verdict(['gate', '--server', url])).toMatchObject({
      code: 4,
      stderr: expect.stringContaining('set VERDICT_TOKEN'),
    });

    const signIn = (token) =>
      fetch(`${url}/sign-in`, { method: 'POST', body: new URLSearchParams({ token }), redirect: 'manual' });
    expect((await signIn('wrong')).status).toBe(401);
    const setCookie = (await signIn(VERDICT_TOKEN)).headers.get('set-cookie');
    expect(setCookie).toMatch(/HttpOnly/);
    expect(setCookie).not.toContain(VERDICT_TOKEN);
    const [cookie] = setCookie.split(';');
    expect((await fetch(url, { headers: { cookie } })).headers.get('content-security-policy')).toMatch(
      /^default-src 'none'/,
    );
    expect(await statusOf(`${url}/api/health`, { cookie })).toBe(200);
    expect(await statusOf(`${url}/api/health`, { cookie: cookie.replace('=', '=9') })).toBe(401);
  });
});

it('imports with evidence, and never opens a path itself', async () => {
  const { url, ask, post } = await startServer(project(), [], { VERDICT_TOKEN });
  const cwd = folderWith({ 'shot.png': 'picture' });
  const evidence = [{ type: 'screenshot', name: 'shot', path: join(cwd, 'shot.png'), sha256: sha256('picture') }];
  const run = runOf({ a: { verdict: 'failed', evidence } });
  const shot = `/api/evidence/${sha256('picture')}`;
  expect(await post('/api/imports', run)).toMatchObject({ recorded: true, missingEvidence: [sha256('picture')] });
  expect([(await ask(shot)).status, (await ask(shot, { method: 'PUT', body: 'other' })).status]).toEqual([404, 400]);

  const files = folderWith({ run, twin: { ...run, trigger: 'push' } });
  const importFile = async (file) =>
    (await verdict(['import', file, '--server', url], { cwd: files, env: { VERDICT_TOKEN } })).code;
  expect([await importFile('run'), await importFile('twin')]).toEqual([0, 2]);
  const elsewhere = ['import', 'run', '--server', url, '--environment', 'other'];
  expect(await verdict(elsewhere, { cwd: files, env: { VERDICT_TOKEN } })).toMatchObject({ code: 0 });
  const served = await ask(shot);
  expect([served.headers.get('content-type'), await served.text()]).toEqual(['image/png', 'picture']);
  expect(await post('/api/imports', { ...run, trigger: 'whim' })).toEqual({
    error: expect.stringMatching(/^trigger must be/),
  });
  expect(await post('/api/runs', { allowCommands: true })).toEqual({ error: expect.stringMatching(/^unknown field/) });
});

it('keeps imported names text in metrics and the badge', async () => {
  const { ask, post, url } = await startServer(project(), ['--public-badge'], { VERDICT_TOKEN });
  await post('/api/imports', runOf({ a: 'passed' }, { project: 'odd', environment: '<b>"\n\\' }));
  expect(await (await ask('/metrics')).text()).toContain(
    'verdict_green{project="odd",environment="<b>\\"\\n\\\\"} 1\n',
  );
  const badge = await (await fetch(`${url}/badge.svg?project=odd`)).text();
  expect(badge).toMatch(/&lt;b&gt;.*green/);
  expect(badge).not.toContain('<b>');
});

describe.each(engines)('on %s', (_, newLocation) => {
  it('lets no secret into the store, Slack, the API or the log', async () => {
    const location = await newLocation();
    const trimmings = fc.sample(fc.string({ unit: fc.constantFrom(...'"\'<>&/\\ +%é'), minLength: 1 }), {
      seed: 4,
      numRuns: 8,
    });
    const values = trimmings.map((trimming, index) => `Zq${index}corePart${trimming}tail`);
    const hook = '/services/corePartOfTheHook';
    const own = [hook, 'corePartOfTheToken', URL.parse(location)?.password ?? ''];
    const api = await serve(({ path }, response) => {
      const texts = Object.values(encodings).map((encode) => encode(values[path.slice(1)]));
      return response.end([...own, ...texts].join(' '));
    });
    const slack = await serve((_, response) => response.writeHead(slack.requests.length === 1 ? 500 : 200).end(hook));
    const assertions = [{ path: 'text', op: 'equals', value: '' }];
    const tests = values.map((value, index) =>
      testOf(`t${index}`, 'http', { target: 'api', path: `/${index}`, assertions }, { name: value }),
    );
    const targets = {
      api: {
        type: 'http',
        url: api.url,
        secrets: Object.fromEntries(values.map((value, index) => [`S${index}`, value])),
      },
    };
    const environment = { alerts: { slackWebhook: slack.url + hook }, watchdog: { enabled: false } };
    const env = { VERDICT_TOKEN: own[1] };
    const server = await startServer(projectWith(tests, targets, { environment }), ['--store', location], env);
    const gate = await verdict(['gate', '--server', server.url], { env });
    expect(gate.code).toBe(1);
    await eventually(() => slack.requests.length === 2);

    const routes = ['/api/status', '/api/overview', '/api/alerts', '/api/health', '/api/runs', '/metrics'];
    const { read } = (await storeAt(location)).database;
    const tables = await Promise.all(
      (await read.introspection.getTables()).map(({ name }) => sql`select * from ${sql.id(name)}`.execute(read)),
    );
    const answers = await Promise.all(routes.map(async (route) => (await server.ask(route)).text()));
    const everything = JSON.stringify([gate, server.output, slack.requests.map(({ body }) => body), answers, tables]);
    expect(JSON.stringify(tables)).toContain('[redacted]');
    for (const core of ['corePart', 'cluster-password']) expect(leaksIn(everything, core)).toEqual([]);
  });
});

it('runs the files as they are at that moment, whichever of them has changed', async () => {
  const api = await serve((_, response) => void response.end());
  const manifest = (key, spec = {}) =>
    JSON.stringify({ project: 'shop', tests: [testOf(key, 'http', { target: 'api', path: `/${key}`, ...spec })] });
  const posting = (key) => manifest(key, { method: 'POST', bodyFile: 'body.txt' });
  const cwd = folderWith({
    'qa/a.json': posting('a'),
    'qa/body.txt': 'one',
    'qa/other.json': '{"name": "No manifest"}',
    'verdict.env.yaml': {
      ...{ name: 'test', labels: ['writes'], watchdog: { enabled: false } },
      targets: { api: { type: 'http', url: api.url } },
    },
  });
  mkdirSync(join(cwd, 'qa/empty'));
  const server = await startServer(cwd, ['qa']);
  const keysAfter = async (file, text) => {
    writeFileSync(join(cwd, 'qa', file), text);
    return (await server.run()).results.map(({ key }) => key).join('');
  };
  expect(await keysAfter('body.txt', 'two')).toBe('a');
  expect(api.requests.map(({ body }) => body)).toEqual(['two']);
  expect(await keysAfter('a.json', posting('b'))).toBe('b');
  expect(await keysAfter('empty/c.json', manifest('c'))).toBe('bc');
  expect(await keysAfter('other.json', manifest('d'))).toBe('bcd');
});

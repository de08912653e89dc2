import { appendFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { Pending, pendingLimits } from '../../../runner/server/authoring/pending.ts';
import { leaksIn } from '../../support/leaks.ts';
import { eventually } from '../../support/servers.ts';
import { testsIn, textIn } from '../authoring/support.ts';
import { manifest, modelTest, secret, startShop } from './authoring-support.ts';

const formWith = (fields = {}) => ({
  requirement: 'REQ-1',
  fields: { key: 'orders', kind: 'http', 'spec.target': 'api', 'spec.path': '/orders', ...fields },
});
const row = (index, path, op, value) =>
  Object.fromEntries(
    Object.entries({ path, op, value }).map(([part, text]) => [`spec.assertions[${index}].${part}`, text]),
  );
const asking = { requirement: 'REQ-1', model: 'llm' };
const routes = ['yaml', 'trials', 'tests', 'proposals', 'proposals/1/approval'].map((name) => `/api/authoring/${name}`);

test('without --authoring the routes do not exist, and with it they need the token and the origin', async () => {
  const plain = await startShop({ args: [] });
  const guarded = await startShop({ env: { VERDICT_TOKEN: 'the-token' } });
  const post = { method: 'POST', body: JSON.stringify(formWith()) };
  const foreign = { authorization: 'Bearer the-token', origin: 'http://127.0.0.1:1' };
  for (const route of routes) {
    expect((await plain.ask(route, post)).status).toBe(404);
    expect((await guarded.ask(route, { ...post, headers: {} })).status).toBe(401);
    expect((await guarded.ask(route, { ...post, headers: foreign })).status).toBe(403);
  }
  expect((await plain.ask('/api/authoring/choices')).status).toBe(404);
  expect([textIn(plain.cwd), textIn(guarded.cwd)]).toEqual([manifest, manifest]);
});

test('each problem names its field, holds no secret, and leaves the folder as it was', async () => {
  const shop = await startShop();
  const files = readdirSync(shop.cwd);
  const cases = [
    [{ key: '' }, 'key', 'needs "key"'],
    [{ key: 'home' }, 'key', 'verdict.yaml:8'],
    [{ kind: 'constructor' }, 'kind', 'unknown kind'],
    [{ 'spec.path': '' }, 'spec.path', 'needed'],
    [{ 'spec.target': 'database' }, 'spec.target', 'postgres'],
    [{ 'spec.headers': 'Accept' }, 'spec.headers', 'Name: value'],
    [{ 'spec.headers': 'A: 1\nA: 2' }, 'spec.headers', 'twice'],
    [{ 'spec.body': `{"a":"${secret}"}`, 'spec.method': 'POST' }, 'spec.body.a', 'a secret'],
    [{ 'spec.body': '['.repeat(200) + ']'.repeat(200) }, 'spec.body', 'limit'],
    [row(0, secret, 'exists'), 'spec.assertions[0].path', ''],
    [row(0, 'status', 'equals', ''), 'spec.assertions[0].value', 'needs'],
    [{ kind: 'browser', 'spec.steps': '- { action: open' }, 'spec.steps', 'line 1'],
    [{ kind: 'browser', 'spec.steps': '- { action: opn }' }, 'spec.steps[0].action', 'open'],
    [{ kind: 'browser', 'spec.steps[0].action': 'constructor' }, 'spec.steps[0].action', 'constructor'],
    [{ kind: 'browser', 'spec.steps[0].action': 'sleep', 'spec.steps[0].ms': 'long' }, 'spec.steps[0].ms', 'number'],
    [{ kind: 'sql', 'spec.target': 'database', 'spec.query': 'SELECT 1; SELECT 2' }, 'spec.query', 'several'],
    [{ kind: 'sql', 'spec.target': 'elsewhere', 'spec.query': 'DROP TABLE t' }, 'spec.query', 'not a query'],
    [{ kind: 'flow', 'spec.steps': '- { kind: sql, spec: { query: COMMIT } }' }, 'spec.steps[0].spec.query', 'COMMIT'],
    [
      { kind: 'endpoint', 'spec.target': 'f', 'spec.endpoint': 'a', 'spec.input': `a: 1 # ${secret}` },
      'spec.input.a',
      'comment',
    ],
  ];
  for (const [fields, path, message] of cases) {
    const refusal = await shop.post('/api/authoring/tests', formWith(fields));
    expect(refusal.problems, refusal.error).toContainEqual({ path, message: expect.stringContaining(message) });
    expect(leaksIn(JSON.stringify(refusal), 'zebracrossing')).toEqual([]);
  }
  for (const body of [{ ...formWith(), file: 'other.yaml' }, { requirement: 'REQ-1', fields: { key: 1 } }, []])
    expect((await shop.post('/api/authoring/tests', body)).error).toMatch(/the body must be/);
  expect((await shop.post('/api/authoring/proposals', { ...asking, file: 'other.yaml' })).error).toMatch(/must be/);
  expect((await shop.post('/api/authoring/tests', { ...formWith(), requirement: 'X' })).error).toMatch(/not listed/);
  expect([textIn(shop.cwd), readdirSync(shop.cwd)]).toEqual([manifest, files]);

  writeFileSync(join(shop.cwd, 'verdict.env.yaml'), 'name: [');
  expect((await shop.post('/api/authoring/tests', formWith())).error).toMatch(/an edit is invalid/);
  expect(textIn(shop.cwd)).toBe(manifest);
});

test('a trial is exact, redacted and unrecorded, and the form and its YAML add the same test', async () => {
  const shop = await startShop();
  const form = formWith({
    'spec.headers': 'Authorization: Bearer ${api.TOKEN}\nX-Version: 1.10',
    ...row(0, 'body.total', 'equals', '9007199254740992'),
    ...row(1, 'body.heard', 'matches', '4711'),
  });
  const trial = await (await shop.ask('/api/authoring/trials', { method: 'POST', body: JSON.stringify(form) })).text();
  expect(JSON.parse(trial).result.assertions.map(({ passed }) => passed)).toEqual([false, true]);
  expect(trial).toContain('"actual":9007199254740993');
  expect(leaksIn(trial, 'zebracrossing')).toEqual([]);
  expect(shop.api.requests[0].headers).toMatchObject({ authorization: `Bearer ${secret}`, 'x-version': '1.10' });
  const { result } = await shop.post('/api/authoring/trials', formWith({ 'spec.method': 'DELETE' }));
  expect(result).toMatchObject({ verdict: 'skipped', message: expect.stringContaining('writes') });
  expect([shop.api.requests.length, await shop.get('/api/runs'), textIn(shop.cwd)]).toEqual([1, [], manifest]);

  const { yaml } = await shop.post('/api/authoring/yaml', form);
  const { runId } = await shop.post('/api/authoring/tests', form);
  expect((await shop.finished(runId)).results).toMatchObject([{ key: 'orders', verdict: 'failed' }]);
  const writing = await shop.post('/api/authoring/tests', formWith({ key: 'wipe', 'spec.method': 'DELETE' }));
  expect(writing).toEqual({ keys: ['wipe'], files: ['verdict.yaml'], notes: [expect.stringContaining('"writes"')] });
  await shop.post('/api/authoring/tests', { requirement: 'REQ-1', yaml: yaml.replace('key: orders', 'key: 007') });
  const tests = await testsIn(shop.cwd);
  expect(tests['007']).toEqual({ ...tests.orders, key: '007' });
  expect(textIn(shop.cwd).startsWith(manifest)).toBe(true);
});

test("each kind's fields become its spec", async () => {
  const shop = await startShop();
  const call = { kind: 'http', spec: { target: 'api', path: '/' } };
  const cases = {
    sql: [{ target: 'database', query: 'SELECT $1' }, { params: '[1.5]' }, { params: [1.5] }],
    endpoint: [{ target: 'functions', endpoint: '001' }, { input: '  a: 1\n  b: two' }, { input: { a: 1, b: 'two' } }],
    agent: [{ target: 'support', agent: 'helper', question: '{ why: not }' }],
    flow: [{}, { steps: JSON.stringify([call]) }, { steps: [call] }],
  };
  for (const [kind, [texts, typed, read]] of Object.entries(cases)) {
    const spec = Object.entries({ ...texts, ...typed }).map(([name, text]) => [`spec.${name}`, text]);
    const fields = { key: kind, kind, 'spec.requires': 'one, two', ...row(0, 'durationMs', 'exists') };
    const written = await shop.post('/api/authoring/tests', formWith({ ...fields, ...Object.fromEntries(spec) }));
    expect(written.error).toBeUndefined();
    const common = { requires: ['one', 'two'], assertions: [{ path: 'durationMs', op: 'exists' }] };
    expect((await testsIn(shop.cwd))[kind].spec).toEqual({ ...common, ...texts, ...read });
  }
});

test('comments in a field carry over to the YAML, and a JSON manifest refuses to lose them', async () => {
  const shop = await startShop({
    text: JSON.stringify({ project: 'shop', tests: [{ requirement: 'REQ-1', ...modelTest('home') }] }),
  });
  const form = formWith({
    kind: 'flow',
    'spec.steps': '# first\n- kind: http # a call\n  spec: { target: api, path: / }',
  });
  expect((await shop.post('/api/authoring/yaml', form)).yaml).toContain('    # first\n    - kind: http # a call\n');
  expect((await shop.post('/api/authoring/trials', form)).result.verdict).toBe('passed');
  expect((await shop.post('/api/authoring/tests', form)).error).toMatch(/comments would be lost/);
  expect(Object.keys(await testsIn(shop.cwd))).toEqual(['home']);
});

test('only so many trials go on at once, and each ends with its request', async () => {
  const shop = await startShop();
  const leaving = new AbortController();
  const body = JSON.stringify(formWith({ 'spec.path': '/never' }));
  const hanging = [1, 2, 3, 4].map(() =>
    shop.ask('/api/authoring/trials', { method: 'POST', body, signal: leaving.signal }).catch(() => {}),
  );
  await eventually(() => shop.api.requests.length === 4);
  expect((await shop.ask('/api/authoring/trials', { method: 'POST', body })).status).toBe(429);
  leaving.abort();
  await Promise.all(hanging);
  const { result } = await eventually(
    () => shop.post('/api/authoring/trials', formWith()).then((trial) => trial.result && trial),
    25_000,
  );
  expect(result.verdict).toBe('passed');
});

test('the server stops during a trial', async () => {
  const shop = await startShop();
  const trial = shop.post('/api/authoring/trials', formWith({ 'spec.path': '/never' })).catch(() => 'cut off');
  await eventually(() => shop.api.requests.length === 1);
  shop.child.kill('SIGTERM');
  expect([(await shop.done).code, await trial]).toEqual([0, 'cut off']);
});

test('an approval writes what was shown, once, on top of later edits, and runs the enabled tests', async () => {
  const tests = [modelTest('list'), modelTest('wipe', { method: 'DELETE' }), modelTest('home')];
  const text = `${manifest}    # was ${secret}\n`;
  const shop = await startShop({ answers: [{ tests }], text });
  const discarded = await shop.post('/api/authoring/proposals', asking);
  await shop.ask(`/api/authoring/proposals/${discarded.id}`, { method: 'DELETE' });
  expect((await shop.post(`/api/authoring/proposals/${discarded.id}/approval`)).error).toMatch(/no longer wait/);

  const offer = await shop.post('/api/authoring/proposals', asking);
  expect(offer).toMatchObject({
    diff: expect.stringContaining('+  - key: list'),
    notes: [expect.stringMatching(/^home/)],
  });
  expect(leaksIn(JSON.stringify([offer, shop.model.prompts]), 'zebracrossing')).toEqual([]);
  expect([textIn(shop.cwd), shop.api.requests]).toEqual([text, []]);

  // The model's "home" was not in the diff, so it is not written even though its key is now free.
  writeFileSync(join(shop.cwd, 'verdict.yaml'), manifest.replace('key: home', 'key: front'));
  appendFileSync(join(shop.cwd, 'verdict.yaml'), '# meanwhile\n');
  const { keys, runId } = await shop.post(`/api/authoring/proposals/${offer.id}/approval`);
  expect(keys).toEqual(['list', 'wipe']);
  expect(Object.keys(await testsIn(shop.cwd))).toEqual(['front', 'list', 'wipe']);
  expect(textIn(shop.cwd)).toContain('# meanwhile');
  expect(await shop.finished(runId)).toMatchObject({
    trigger: 'generation',
    results: [{ key: 'list', verdict: 'passed' }],
  });
  expect(shop.api.requests.map(({ method }) => method)).toEqual(['GET']);
  expect((await shop.post(`/api/authoring/proposals/${offer.id}/approval`)).error).toMatch(/no longer wait/);
  expect((await shop.post('/api/authoring/proposals', { ...asking, model: 'support' })).error).toMatch(/not a model/);
});

test('what waits for approval is bounded in number and in age', () => {
  vi.useFakeTimers();
  const pending = new Pending();
  const ids = Array.from({ length: pendingLimits.count + 1 }, (_, index) => pending.keep(index));
  vi.advanceTimersByTime(pendingLimits.ageMs - 1);
  const before = ids.slice(0, 2).map((id) => pending.get(id));
  vi.advanceTimersByTime(1);
  vi.useRealTimers();
  expect(before).toEqual([undefined, 1]);
  expect(ids.filter((id) => pending.get(id) !== undefined)).toEqual([]);
});

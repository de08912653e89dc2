import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { expect, test } from 'vitest';
import { createDatabase } from '../../support/postgres.ts';
import { closedPort, serve } from '../../support/servers.ts';
import { projectWith, verdict } from '../../support/verdict.ts';
import { scriptedModel, status, testsIn, textIn } from './support.ts';

const secret = 'tok-4f9a1c77e2b0';
const manifest =
  '# Mine\nproject: p\nrequirements:\n  R:\n    title: Orders\n    useCases: [A customer lists orders]\ntests: []\n';
const proposed = (key, kind, spec, fields) => ({ key, name: key, kind, spec, ...fields });
const get = (key, path, more) => proposed(key, 'http', { target: 'api', path, assertions: [status()], ...more });

async function project(answers, { targets = {}, files = {}, protocol = 'openai' } = {}) {
  const api = await serve(({ path }, response) => {
    response.statusCode = { '/orders': 200, '/crash': 500 }[path] ?? 404;
    return { echo: secret, items: [{ customer: 'row-value' }] };
  });
  const model = await scriptedModel(...answers);
  const own = {
    api: { type: 'http', url: api.url, secrets: { TOKEN: secret } },
    llm: { ...model.target, protocol, secrets: { KEY: 'model-key-123456' } },
  };
  const cwd = projectWith(manifest, { ...own, ...targets }, { files, environment: { labels: ['writes'] } });
  const generate = (...more) =>
    verdict(['generate', 'requirement', 'R', 'verdict.yaml', '--model', 'llm', ...more], { cwd });
  return {
    cwd,
    api,
    prompts: model.prompts,
    generate,
    review: (...more) => verdict(['review', '--model', 'llm', ...more], { cwd }),
  };
}

test('the model is told what there is to test, but no secret and no row', async () => {
  const database = await createDatabase();
  const client = new pg.Client(database);
  await client.connect();
  await client.query("CREATE TABLE orders (id int, customer text); INSERT INTO orders VALUES (1, 'row-value')");
  await client.end();
  const sql = (key, query) =>
    proposed(key, 'sql', { query, assertions: [{ path: 'rows[0].customer', op: 'equals', value: 'other' }] });
  const tests = [
    sql('value', 'SELECT customer FROM orders'),
    sql('cast', 'SELECT customer::int FROM orders'),
    get('gone', '/gone'),
  ];
  const { generate, prompts } = await project([{ tests }, { reviews: [] }], {
    protocol: 'anthropic',
    targets: {
      database: { type: 'postgres', url: database },
      endpoints: { type: 'endpoints', module: './endpoints.mjs' },
    },
    files: {
      'endpoints.mjs': 'console.log("loaded"); setInterval(() => {}, 1000); export const countOrders = () => 1;',
      'openapi.json': {
        openapi: '3.0.0',
        paths: { '/orders': { get: { summary: `List with ${secret}`, responses: {} } } },
      },
      'pages.flow-map.json': {
        format: 'verdict-flow-map',
        target: 'app',
        pages: [{ path: '/basket', title: 'Basket' }],
      },
    },
  });
  expect((await generate()).code).toBe(1);
  for (const told of [
    'A customer lists orders',
    'public.orders(id int4, customer text)',
    'countOrders',
    'GET /orders',
    '/basket',
    '${api.TOKEN}',
  ])
    expect(prompts[0]).toContain(told);
  expect(prompts[1]).toMatch(/rows\[0\]\.customer[\s\S]*22P02[\s\S]*404/);
  expect(prompts.join()).not.toMatch(/row-value|tok-4f9a|model-key|127\.0\.0\.1/);
});

test('tests that only read are run with the trigger generation; the others are disabled, whatever the model says', async () => {
  const enabled = { enabled: true, required: true, generated: { by: 'curl', hash: 'x', reviews: 9 } };
  const risky = [
    { ...get('post', '/orders', { method: 'post' }), ...enabled },
    get('override', '/orders', { headers: { 'X-HTTP-Method-Override': 'DELETE' } }),
    get('link', '/orders/1/delete'),
    proposed('click', 'browser', { target: 'api', steps: [{ action: 'open' }, { action: 'click', element: 'a' }] }),
    proposed('flow', 'flow', { steps: [{ kind: 'http', spec: { target: 'api', path: '/orders', method: 'PUT' } }] }),
  ];
  const answer = `Here you are:\n\`\`\`json\n${JSON.stringify({ tests: [{ ...get('list', '/orders'), requirement: 'ELSE' }, ...risky] })}\n\`\`\``;
  const { generate, cwd, api } = await project([answer]);
  expect((await generate('--output', 'results.json', '--store', 'store.db')).code).toBe(0);
  const tests = await testsIn(cwd);
  for (const { key } of risky)
    expect(tests[key]).toMatchObject({ enabled: false, spec: { requires: ['writes'] }, generated: { by: 'model' } });
  expect([tests.post.required, tests.post.generated.reviews, tests.list.requirement]).toEqual([
    undefined,
    undefined,
    'R',
  ]);
  expect(api.requests).toMatchObject([{ method: 'GET', path: '/orders' }]);
  expect(JSON.parse(textIn(cwd, 'results.json'))).toMatchObject({
    trigger: 'generation',
    summary: { passed: 1, total: 1 },
  });
  expect((await verdict(['health', '--store', 'store.db'], { cwd })).code).toBe(0);
});

test("an invalid answer goes back once, with the validator's errors", async () => {
  const { generate, prompts, cwd } = await project([
    [get('list', '/orders', { metod: 'GET' })],
    [get('list', '/orders')],
  ]);
  expect((await generate()).code).toBe(0);
  expect(prompts).toHaveLength(2);
  expect(prompts[1]).toContain('tests[0].spec.metod: unknown key "metod"');
  expect(Object.keys(await testsIn(cwd))).toEqual(['list']);
});

test.each([
  ['prose', 'I cannot do that.', /not JSON/],
  ['a host', [proposed('a', 'http', { url: 'http://elsewhere.example/' })], /names a host/],
  ['an unknown target', [get('a', '/', { target: 'nowhere' })], /no target "nowhere"/],
  ['a secret', [get('a', `/x/${secret}`)], /secret of the environment/],
  ['a password', [get('a', '/', { body: { password: 'hunter2' } })], /literal credential/],
  ["another target's secret", [get('a', '/', { query: { q: '${llm.KEY}' } })], /secret of another target/],
])('after two answers with %s, the file is untouched', async (_, answer, message) => {
  const { generate, prompts, cwd } = await project([answer]);
  const { code, stderr } = await generate();
  expect([code, prompts.length, textIn(cwd)]).toEqual([4, 2, manifest]);
  expect(stderr).toMatch(message);
  expect(stderr + prompts.join()).not.toContain(secret);
});

test('an update is shown as a diff, written only with --apply, and then run', async () => {
  const update = { decision: 'update', reason: 'a typo', spec: get('list', '/orders').spec };
  const { generate, review, cwd, prompts } = await project([[get('list', '/order')], update]);
  const first = await generate();
  expect(first.code).toBe(1);
  expect(first.stdout).toContain('-      path: /order\n+      path: /orders\n');
  expect(prompts[1]).toMatch(/A customer lists orders[\s\S]*"\/order"[\s\S]*404/);
  const written = textIn(cwd);
  expect([(await review()).code, textIn(cwd)]).toEqual([1, written]);
  expect((await review('--apply')).code).toBe(0);
  expect((await testsIn(cwd)).list).toMatchObject({ spec: { path: '/orders' }, generated: { reviews: 1 } });
});

test("a review does not write the file's defaults into a test", async () => {
  const update = { decision: 'update', reason: 'a typo', spec: get('list', '/orders').spec };
  const { generate, review, cwd } = await project([[get('list', '/order')], update]);
  await generate();
  writeFileSync(join(cwd, 'verdict.yaml'), textIn(cwd).replace(/^tests:/m, 'defaults: { tags: [shared] }\ntests:'));
  expect((await review('--apply')).code).toBe(0);
  expect([textIn(cwd).includes('/orders'), textIn(cwd).match(/shared/g)]).toEqual([true, ['shared']]);
});

test('a requirement gets one question; weakening is refused; and after two reviews a test stays red', async () => {
  const update = (key, spec) => ({ key, decision: 'update', reason: '', spec });
  const reviews = [
    update('weaker', get('', '/a', { assertions: [status(404)] }).spec),
    update('crash', get('', '/orders').spec),
    update('skip', get('', '/b', { requires: ['never'] }).spec),
    { key: 'right', decision: 'keep', reason: 'the page is missing' },
    { key: 'idle', decision: 'disable', reason: 'not asked for\ntests: []' },
  ];
  const tests = [
    get('weaker', '/a'),
    get('crash', '/crash'),
    get('skip', '/b'),
    get('right', '/c'),
    get('idle', '/d'),
    get('mine', '/e'),
  ];
  const { generate, review, cwd, prompts } = await project([tests, { reviews }]);
  await generate();
  writeFileSync(join(cwd, 'verdict.yaml'), textIn(cwd).replace('path: /e', 'path: /edited'));
  const { stderr } = await review('--apply');
  expect(stderr).toMatch(/refused +weaker: .*weakens the assertion "status equals"/);
  expect(stderr).toMatch(/refused +crash: .*the server failed/);
  expect(stderr).toMatch(/refused +skip: .*"requires"/);
  expect(stderr).toMatch(/no review mine: a person has edited it/);
  await review('--apply');
  const [text, asked] = [textIn(cwd), prompts.length];
  const last = await review('--apply');
  expect([asked, prompts.length, last.code, textIn(cwd)]).toEqual([4, 4, 1, text]);
  const after = await testsIn(cwd);
  for (const { key, spec } of tests.slice(0, 4)) expect(after[key]).toMatchObject({ spec, generated: { reviews: 2 } });
  expect(after.idle.enabled).toBe(false);
});

test('generating again does not weaken a test, and an outage is not reviewed', async () => {
  const down = { type: 'http', url: `http://127.0.0.1:${await closedPort()}` };
  const answers = [[get('a', '/', { target: 'down' })], [get('a', '/', { target: 'down', assertions: [] })]];
  const { generate, cwd, prompts } = await project(answers, { targets: { down } });
  expect((await generate()).stderr).toContain('its target is not working');
  const text = textIn(cwd);
  expect((await generate()).stderr).toMatch(/kept +a:/);
  expect([textIn(cwd), prompts.length]).toEqual([text, 2]);
});

test('the reviewer of a browser test sees the step that failed and the text on the page', async () => {
  const site = await serve((_, response) =>
    response.setHeader('content-type', 'text/html').end(`<h1>Your basket</h1>${secret}`),
  );
  const steps = [{ action: 'open' }, { action: 'expectText', text: 'Orders', timeoutMs: 300 }];
  const { generate, prompts } = await project(
    [[proposed('page', 'browser', { steps })], { decision: 'keep', reason: 'x' }],
    { targets: { app: { type: 'http', url: site.url } } },
  );
  expect((await generate()).stderr).toMatch(/keep +page: x/);
  expect(prompts[1]).toMatch(/"failedStep": \{\s*"number": 2[\s\S]*Your basket/);
  expect(prompts[1]).not.toContain(secret);
});

test('a target that is no model, or a requirement that is not listed, is invalid usage', async () => {
  const { cwd, prompts } = await project(['']);
  for (const [id, model] of [
    ['R', 'api'],
    ['R', 'nowhere'],
    ['X', 'llm'],
  ])
    expect((await verdict(['generate', 'requirement', id, '--model', model], { cwd })).code).toBe(2);
  expect(prompts).toEqual([]);
});

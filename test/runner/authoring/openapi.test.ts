import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compileSchema, schemaViolation } from '../../../manifest-schema/user-schemas.ts';
import { loadManifest } from '../../../runner/index.ts';
import { apiDocumentOf } from '../../support/api-documents.ts';
import { serve } from '../../support/servers.ts';
import { folderWith, verdict, withResults } from '../../support/verdict.ts';
import { status, testsIn, textIn } from './support.ts';

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const ok = (schema) => ({ 200: { description: '', content: { 'application/json': { schema } } } });
const args = ['generate', 'openapi', 'api.yaml', '--project', 'p', '--target', 'api', '--out', 'verdict.yaml'];

const schemasIn = async (cwd) => (await loadManifest(join(cwd, 'verdict.yaml'))).schemas ?? {};

async function generate(document) {
  const cwd = folderWith({ 'api.yaml': document });
  const finished = await verdict(args, { cwd });
  return { ...finished, tests: finished.code === 0 ? await testsIn(cwd) : undefined };
}

/** Whether each value is valid under the generated schema of a response. */
async function judge(schema, schemas, values, openapi = '3.0.3') {
  const { tests, stderr, cwd } = await generate({
    openapi,
    paths: { '/': { get: { responses: ok(schema) } } },
    components: { schemas },
  });
  expect(tests, stderr).toBeDefined();
  const { value } = tests['api.get.root'].spec.assertions[1];
  const shared = new Map(Object.entries(await schemasIn(cwd)));
  return Promise.all(values.map(async (one) => (await schemaViolation(value, one, shared)) === undefined));
}

test('the tests are green on a server that keeps to its document, and red on one that does not', async () => {
  let id = 7;
  const server = await serve(({ path }) => (path === '/v1/pets' ? [{ id }] : { id }));
  const pet = { type: 'object', required: ['id'], properties: { id: { type: 'integer' } } };
  const byId = (more) => [{ name: 'id', in: 'path', required: true, schema: { type: 'string' }, ...more }];
  const { cwd, tests } = await generate({
    openapi: '3.0.0',
    servers: [{ url: `${server.url}/v1` }],
    tags: [{ name: 'pets', description: 'Pets are listed. And more.' }],
    paths: {
      '/pets': {
        get: { operationId: 'list', tags: ['pets'], responses: ok({ type: 'array', items: ref('Pet') }) },
        post: {
          operationId: 'add',
          requestBody: { content: { 'application/json': { schema: ref('Pet') } } },
          responses: { 201: {} },
        },
      },
      '/pets/{id}': { parameters: byId({ example: 'a b/c' }), get: { operationId: 'one', responses: ok(ref('Pet')) } },
      '/owners/{id}': { parameters: byId(), get: { operationId: 'owner', responses: ok(ref('Pet')) } },
      '/user/logout': { get: { operationId: 'logout', responses: { default: {} } } },
    },
    components: { schemas: { Pet: pet } },
  });
  expect(server.requests).toEqual([]);
  expect(textIn(cwd)).not.toContain('127.0.0.1');
  expect(textIn(cwd)).toContain('pets: { title: Pets are listed }');
  expect(textIn(cwd)).toMatch(/enabled: false # the document gives no example of \{id\}/);
  for (const key of ['api.add', 'api.logout'])
    expect(tests[key]).toMatchObject({ enabled: false, spec: { requires: ['writes'] } });

  const run = async () => withResults(await verdict(['run', '--target', `api=${server.url}/v1`], { cwd })).verdicts;
  expect(await run()).toMatchObject({ 'api.list': 'passed', 'api.one': 'passed', 'api.owner': 'skipped' });
  expect(server.requests.map(({ url }) => url).sort()).toEqual(['/v1/pets', '/v1/pets/a%20b%2Fc']);
  id = '7';
  expect(await run()).toMatchObject({ 'api.list': 'failed', 'api.one': 'failed' });
});

test('nullable, boolean bounds, readOnly and writeOnly mean in a response what the document means', async () => {
  const user = {
    allOf: [ref('Login'), { required: ['id', 'password'] }],
    properties: {
      id: { type: 'integer', readOnly: true, minimum: 0, exclusiveMinimum: true },
      role: { type: 'string', enum: ['a'], nullable: true },
      boss: { ...ref('User'), nullable: true },
      nullable: { type: 'boolean' },
    },
  };
  const schemas = {
    User: user,
    Login: { type: 'object', properties: { password: { type: 'string', writeOnly: true } } },
  };
  const good = [{ id: 1 }, { id: 1, role: null, boss: null }, { id: 1, boss: { id: 2, boss: { id: 3 } } }];
  const bad = [{}, { id: 0 }, { id: 1, role: 'b' }, { id: 1, boss: { id: 2, boss: {} } }, { id: 1, nullable: 1 }, null];
  expect(await judge(ref('User'), schemas, [...good, ...bad])).toEqual([
    ...good.map(() => true),
    ...bad.map(() => false),
  ]);
});

test('a parent and its children may refer to each other, and 3.1 keeps what stands beside a reference', async () => {
  const child = (field) => ({ allOf: [ref('Pet'), { required: [field] }] });
  const Pet = { required: ['kind'], oneOf: [ref('Cat'), ref('Dog')], discriminator: { propertyName: 'kind' } };
  const pets = [[{ kind: 'Cat', purrs: 1, barks: 1 }], [{ kind: 'Cat' }], [{ purrs: 1 }]];
  expect(await judge({ items: ref('Pet') }, { Pet, Cat: child('purrs'), Dog: child('barks') }, pets)).toEqual([
    true,
    false,
    false,
  ]);
  expect(
    await judge({ ...ref('A'), maxLength: 1 }, { A: { type: ['string', 'null'] } }, ['a', null, 'ab', 1], '3.1.0'),
  ).toEqual([true, true, false, false]);
  expect(await judge(ref('A'), { A: ref('B'), B: ref('A') }, [1])).toEqual([true]);
});

test('Swagger 2.0: parameters go as their format says, and foreign text reads no secret', async () => {
  const { tests, cwd } = await generate(`swagger: 2.0
basePath: /api
paths:
  /v/{version}:
    get:
      operationId: find
      parameters:
        - { name: version, in: path, required: true, type: string, x-example: 1.10 }
        - { name: tags, in: query, required: true, type: array, collectionFormat: pipes, default: [a, b] }
        - { name: big, in: query, required: true, type: integer, default: 9007199254740993 }
        - { name: q, in: query, required: true, type: string, default: "\${api.TOKEN}" }
        - { name: optional, in: query, type: string }
        - { name: X-Api-Key, in: header, required: true, type: string, default: abc123 }
      responses: { 200: { schema: { type: string, x-nullable: true, pattern: "(?i)a" } }, 404: {} }
    post:
      parameters: [{ name: file, in: formData, type: file, required: true }]
      responses: { 200: {}, 201: {} }
`);
  expect(tests['api.find'].spec).toEqual({
    target: 'api',
    path: '/v/1.10',
    query: { tags: 'a|b', big: '9007199254740993', q: '$${api.TOKEN}' },
    headers: { 'X-Api-Key': '${api.X_API_KEY}' },
    assertions: [status(), { path: 'body', op: 'schema', value: { type: ['string', 'null'] } }],
  });
  expect(textIn(cwd)).toContain('a "pattern" in the response\'s schema cannot be used');
  expect(tests['api.post.v-version'].spec).toMatchObject({
    multipart: { file: { filename: 'sample.txt' } },
    assertions: [{ op: 'oneOf', value: [200, 201] }],
  });
});

test('nothing is fetched: an operation with an outside reference is disabled, and a broken one is located', async () => {
  const server = await serve(() => ({}));
  const withRef = ($ref) => ({
    openapi: '3.1.0',
    paths: { '/': { get: { responses: ok({ properties: { a: { $ref } } }) } } },
  });
  const outside = await generate(withRef(`${server.url}/pet.json`));
  expect(outside.tests['api.get.root'].enabled).toBe(false);
  expect(server.requests).toEqual([]);
  for (const [document, message] of [
    [withRef('#/nowhere'), /api\.yaml:\d+:\d+: error: the \$ref "#\/nowhere" points at nothing/],
    [{ openapi: '4.0.0' }, /not a Swagger 2.0/],
    ['[1, 2]', /not a Swagger 2.0/],
    [{ openapi: '3.0.0', paths: {} }, /no operations/],
  ]) {
    const { code, stderr, cwd } = await generate(document);
    expect([code, existsSync(join(cwd, 'verdict.yaml'))]).toEqual([2, false]);
    expect(stderr).toMatch(message);
  }
});

test('the same input gives the same bytes, and a changed one updates all but what was edited', async () => {
  const document = apiDocumentOf(50);
  const [first, second] = await Promise.all([generate(document), generate(document)]);
  const { cwd } = first;
  expect(textIn(cwd)).toBe(textIn(second.cwd));
  for (const { spec } of Object.values(first.tests)) compileSchema(spec.assertions[1]?.value ?? true);
  expect((await verdict(args, { cwd })).stderr).toContain('50 tests unchanged; nothing was written');

  writeFileSync(join(cwd, 'verdict.yaml'), textIn(cwd).replace('name: GET /things0\n', 'name: Mine # edited\n'));
  document.components.schemas.Owner.required = ['id', 'fresh'];
  delete document.paths['/things9'].post;
  writeFileSync(join(cwd, 'api.yaml'), JSON.stringify(document));
  const { stderr } = await verdict(args, { cwd });
  const tests = await testsIn(cwd);
  expect(tests['api.get.things0']).toEqual({ ...first.tests['api.get.things0'], name: 'Mine' });
  expect(textIn(cwd).match(/fresh/g)).toHaveLength(1);
  expect(stderr).toMatch(/kept +api\.get\.things0[\s\S]*stale +api\.post\.things9/);
});

test('where everything refers to everything, a value is checked to its end', async () => {
  const names = Array.from({ length: 300 }, (_, index) => `S${index}`);
  const schemaAt = (index) => ({
    type: 'object',
    required: [`own${index}`],
    properties: { next: { anyOf: [ref(names[(index + 1) % 300]), ref(names[(index + 2) % 300])] } },
  });
  const schemas = Object.fromEntries(names.map((name, index) => [name, schemaAt(index)]));
  const chain = names
    .slice(0, 30)
    .reduceRight((next, _, index) => ({ [`own${index}`]: 1, ...(next && { next }) }), undefined);
  const broken = JSON.parse(JSON.stringify(chain).replace('own29', 'other'));
  expect(await judge(ref('S0'), schemas, [chain, broken])).toEqual([true, false]);
});

test('a sample that is cut off at depth leaves no hole', async () => {
  const list = (items) => ({ type: 'array', items });
  const Tree = { type: 'object', properties: { rows: list(list(list({ type: 'string' }))), kids: list(ref('Tree')) } };
  const post = { requestBody: { content: { 'application/json': { schema: ref('Tree') } } }, responses: { 201: {} } };
  const { code, tests } = await generate({
    openapi: '3.0.0',
    paths: { '/': { post } },
    components: { schemas: { Tree } },
  });
  expect([code, JSON.stringify(tests)]).toEqual([0, expect.not.stringContaining('undefined')]);
});

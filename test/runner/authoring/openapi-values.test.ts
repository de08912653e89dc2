import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serve } from '../../support/servers.ts';
import { folderWith, verdict, withResults } from '../../support/verdict.ts';
import { testsIn, textIn } from './support.ts';

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const answering = (type, media = {}) => ({ 200: { content: { [type]: media } } });
const ok = (schema) => answering('application/json', { schema });
const get = (operationId, responses = ok({}), more = {}) => ({ get: { operationId, responses, ...more } });
const query = (name, schema = { type: 'string' }, required = true) => ({ name, in: 'query', required, schema });
const generate = (cwd, ...args) =>
  verdict(['generate', 'openapi', 'api/api.yaml', '--project', 'p', '--out', 'verdict.yaml', ...args], { cwd });
const enabledIn = async (cwd) =>
  Object.values(await testsIn(cwd)).flatMap(({ key, enabled }) => (enabled === false ? [] : key.slice(4)));

test('ids come from --param and from lists; an empty list skips, and a broken one does not', async () => {
  const withId = { type: 'object', required: ['id'], properties: { id: { type: 'integer' } } };
  const document = {
    openapi: '3.0.3',
    servers: [{ url: '/v1' }],
    security: [{ key: [] }],
    paths: {
      '/{owner}/pets': get('pets', ok({ properties: { data: { items: ref('Pet') } } }), {
        parameters: [query('limit', {}, false)],
      }),
      '/{owner}/pets/{petId}': { ...get('pet', ok(ref('Pet'))), delete: { operationId: 'sell', responses: ok({}) } },
      '/{owner}/pets/{id}/tags': get('tags', ok({ items: { type: 'string' } }), {
        parameters: [{ name: 'id', in: 'path', required: true, schema: { type: 'integer', example: 123 } }],
      }),
      '/{owner}/pets/{id}/tags/{tag}': get('tag'),
      '/{owner}/toys/{id}': get('toy'),
      '/{owner}': { put: { operationId: 'put', responses: ok({}) } },
      '/search': get('search', ok({}), { parameters: [query('owner', {}, false)] }),
    },
    components: { schemas: { Pet: withId }, securitySchemes: { key: { type: 'http', scheme: 'bearer' } } },
  };
  const cwd = folderWith({ 'api/api.yaml': document });
  const params = ['--param', 'owner=a ${b}=', '--param', 'limit=01', '--param', 'typo=1'];
  const { stderr } = await generate(cwd, ...params);
  for (const part of ['6 of 8 operations (75%)', '--param typo is not used', '${env.API_URL}/v1', 'type: bearer'])
    expect(stderr).toContain(part);
  expect(await enabledIn(cwd)).toEqual(['pets', 'pet', 'tags', 'tag', 'search']);

  let [status, data] = [200, [{ id: 7 }]];
  const server = await serve(({ path }, response) => {
    if (!path.endsWith('/pets')) return path.endsWith('/tags') ? ['x y/z'] : { id: 7 };
    response.statusCode = status;
    return { data };
  });
  const run = async () => withResults(await verdict(['run', '--target', `api=${server.url}`], { cwd })).verdicts;
  expect(await run()).toMatchObject({ 'api.pet': 'passed', 'api.tag': 'passed' });
  const pets = '/a%20%24%7Bb%7D%3D/pets';
  expect(new Set(server.requests.map(({ url }) => url))).toEqual(
    new Set([`${pets}?limit=01`, `${pets}/7`, `${pets}/7/tags`, `${pets}/7/tags/x%20y%2Fz`, '/search']),
  );
  expect(server.requests.every(({ headers }) => headers.accept === 'application/json')).toBe(true);
  data = [];
  expect(await run()).toMatchObject({ 'api.pets': 'passed', 'api.pet': 'skipped', 'api.tag': 'skipped' });
  status = 500;
  expect(await run()).toMatchObject({ 'api.pets': 'failed', 'api.pet': 'error', 'api.tag': 'error' });

  const edited = textIn(cwd).replace('required: [id]', 'required: [id, mine]').replace('data[0]', 'data[-1]');
  writeFileSync(join(cwd, 'verdict.yaml'), edited);
  expect((await generate(cwd, ...params)).stderr).toMatch(/kept +fixtures\.[\s\S]*kept +schemas\.api\.Pet/);
  expect(textIn(cwd)).toBe(edited);

  await generate(cwd, ...params, '--enable');
  expect(await enabledIn(cwd)).toEqual(['pets', 'pet', 'tags', 'tag', 'put', 'search']);
  expect((await testsIn(cwd))['api.put'].spec.requires).toEqual(['writes']);
  expect((await generate(cwd, '--param', 'owner')).code).toBe(2);
});

test('references lead to files beside the document, and no further', async () => {
  const from = ($ref) => ({ get: { $ref } });
  const cwd = folderWith({
    'outside.yaml': { responses: { 200: {} } },
    'api/.hidden.yaml': { responses: { 200: {} } },
    'api/api.yaml': {
      openapi: '3.0.3',
      paths: {
        '/pets': { $ref: 'paths/my%20pets.yaml' },
        ...{ '/up': from('../outside.yaml'), '/link': from('link.yaml') },
        ...{ '/hidden': from('.hidden.yaml'), '/absent': from('absent.yaml') },
      },
      components: { schemas: { $ref: 'schemas.json' } },
    },
    'api/paths/my pets.yaml': { ...from('#/x-list'), 'x-list': get('pets', ok({ $ref: '../schemas.json#/Pet' })).get },
    'api/schemas.json': {
      Pet: { properties: { id: { $ref: 'api.yaml#/components/schemas/Id' }, mother: { $ref: '#/Pet' } } },
      Id: { type: 'integer' },
    },
  });
  symlinkSync('../outside.yaml', join(cwd, 'api/link.yaml'));
  await generate(cwd);
  expect(await enabledIn(cwd)).toEqual(['pets']);
  expect(textIn(cwd).match(/outside the document's folder|it is hidden|no such file/g)).toHaveLength(4);
  const { url } = await serve(() => ({ mother: { id: 'x' } }));
  const { stdout, stderr } = await verdict(['run', '--target', `api=${url}`], { cwd });
  expect(stdout + stderr).toContain('/mother/id must be integer');

  writeFileSync(join(cwd, 'api/schemas.json'), '{}');
  expect((await generate(cwd)).stderr).toMatch(
    /my pets\.yaml:\d+:\d+: error: .*schemas\.json#\/Pet" points at nothing/,
  );
});

test('OpenAPI 3.2, invented queries, streams and sockets', async () => {
  const asking = (name, ...parameters) => get(name, ok({}), { parameters });
  const form = { 'application/x-www-form-urlencoded': { examples: { one: { dataValue: { a: 1, b: ['x', 'y'] } } } } };
  const paths = {
    '/invented': asking('invented', query('startDate')),
    '/listed': asking('listed', query('kinds', { type: 'array', items: { enum: ['a'] } }), query('api_key')),
    '/whole': asking('whole', { name: 'q', in: 'querystring', required: true, content: form }),
    '/csv': get('csv', answering('text/csv')),
    '/shared': get('shared', answering('application/vnd.a+json', { $ref: '#/components/mediaTypes/A' })),
    '/events': get('events', answering('text/event-stream')),
    '/lines': get('lines', answering('application/jsonl', { itemSchema: {} })),
    '/chat': get('chat', { 101: {}, 200: {} }),
    '/more': { query: { responses: ok({}) }, additionalOperations: { COPY: { responses: ok({}) } } },
  };
  const schema = { oneOf: [{ pattern: '(?i)a' }, { pattern: '\\Ab' }], not: { pattern: '(?i)c' } };
  const cwd = folderWith({
    'api/api.yaml': { openapi: '3.2.0', paths, components: { mediaTypes: { A: { schema } } } },
  });
  expect((await generate(cwd)).stderr).toContain('API_KEY: ${env.API_API_KEY}');
  expect(await enabledIn(cwd)).toEqual(['listed', 'whole', 'csv', 'shared']);
  expect(textIn(cwd)).toMatch(/--param startDate=[\s\S]*it is a stream[\s\S]*it is a stream[\s\S]*it is a WebSocket/);
  const tests = await testsIn(cwd);
  expect(tests).toMatchObject({
    'api.whole': { spec: { query: { a: '1', b: ['x', 'y'] } } },
    'api.csv': { spec: { headers: { Accept: 'text/csv' } } },
    'api.query.more': { spec: { method: 'QUERY' } },
    'api.copy.more': { spec: { method: 'COPY' } },
  });
  expect(tests['api.shared'].spec.assertions[1].value).toEqual({ anyOf: [{}, { pattern: '^b' }] });
});

test("another server disables a test, a GET's required body is sent, and responses need not be listed", async () => {
  const body = (media) => ({ requestBody: { required: true, content: { 'application/json': media } } });
  const paths = {
    '/files': { servers: [{ url: 'https://files.example.com' }], ...get('files') },
    '/same': get('same', ok({}), { servers: [{ url: '/other' }, { url: '/v1/' }] }),
    '/find': get('find', ok({}), body({ example: { q: 'a' } })),
    '/guess': get('guess', ok({}), body({ schema: { required: ['q'], properties: { q: { type: 'string' } } } })),
    '/bare': { get: { operationId: 'bare' } },
    '/gone': get('gone', { 410: {} }),
  };
  const cwd = folderWith({ 'api/api.yaml': { openapi: '3.1.0', servers: [{ url: '/v1' }], paths } });
  expect((await generate(cwd)).stderr).toContain('api.files: the document puts it on a server of its own');
  expect(await enabledIn(cwd)).toEqual(['same', 'find', 'bare']);
  expect((await testsIn(cwd))['api.find'].spec.body).toEqual({ q: 'a' });
});

test('the environment that the command prints sends every key that goes together, and hides them', async () => {
  const key = (name, place) => ({ type: 'apiKey', name, in: place });
  const securitySchemes = { a: key('app', 'query'), b: key('X-Id', 'header'), c: key('sid', 'cookie') };
  const cwd = folderWith({
    'api/api.yaml': {
      ...{ openapi: '3.0.3', security: [{ a: [], b: [], c: [] }], components: { securitySchemes } },
      paths: { '/pets': get('pets', ok({ type: 'array' })) },
    },
  });
  const [, targets] = (await generate(cwd)).stderr.split('under "targets":');
  writeFileSync(join(cwd, 'verdict.env.yaml'), `name: e\ntargets:${targets}`);
  const { url, requests } = await serve(() => ({}));
  const env = { API_URL: url, API_APP: 'hunter2-a', API_X_ID: 'hunter2-b', API_SID: 'hunter2-c' };
  const ran = await verdict(['run'], { cwd, env });
  expect(ran.code).toBe(1);
  expect(ran.stdout + ran.stderr).not.toContain('hunter2');
  expect(String(requests[0].url)).toContain('/pets?app=hunter2-a');
  expect(requests[0].headers).toMatchObject({ 'x-id': 'hunter2-b', cookie: 'sid=hunter2-c' });
});

test('a secret of the environment is refused as a --param', async () => {
  const cwd = folderWith({
    'api/api.yaml': { openapi: '3.0.3', paths: { '/hooks/{id}': get('hook') } },
    'e.yaml': { name: 'e', targets: { api: { type: 'http', url: 'http://127.0.0.1', secrets: { A: 'hunter2-a' } } } },
  });
  const { code, stderr } = await generate(cwd, '--env', 'e.yaml', '--param', 'id=hunter2-a');
  expect([code, stderr]).toEqual([2, expect.not.stringContaining('hunter2')]);
});

test("the sampler's own warnings are not printed", async () => {
  const schema = { allOf: [{ type: 'string', format: 'date-time', maxLength: 5 }, { type: 'integer' }] };
  const requestBody = { content: { 'application/json': { schema } } };
  const paths = { '/a': { post: { responses: ok({}), requestBody } } };
  const { code, stderr } = await generate(folderWith({ 'api/api.yaml': { openapi: '3.0.3', paths } }));
  expect([code, stderr]).toEqual([0, expect.not.stringMatching(/allOf|maxLength/)]);
});

import { describe, expect, test } from 'vitest';
import { Secrets } from '../../../environments/secrets.ts';
import { specHash } from '../../../manifest-schema/hash.ts';
import { Redactor } from '../../../runner/engine/redactor.ts';
import { jobText, parseJob as parseJobWith } from '../../../runner/fleet/job.ts';
import { builtIn } from '../../../runner/registry/built-in.ts';
import { stringifyJson } from '../../../runner/values/json.ts';
import { expectVerdictsByKey, is } from '../../support/expectations.ts';
import { expandedManifest, writtenTests } from '../../support/inputs.ts';
import { serve } from '../../support/servers.ts';
import { folderWith, projectWith, runTests, testOf, verdict } from '../../support/verdict.ts';

const parseJob = (text) => parseJobWith(text, builtIn);

let looks = 0;
const { url, requests } = await serve(({ path }, response) => {
  if (path.startsWith('/down')) response.statusCode = 503;
  if (path.startsWith('/gone')) response.statusCode = 404;
  return {
    total: path === '/later' ? 5 : 4,
    next: `${url}/next`,
    items: [{ id: 3 }],
    looks: path === '/count' && ++looks,
  };
});
const api = { type: 'http', url, vars: { NAME: 'n' } };
const step = (spec, capture) => ({ kind: 'http', spec: { target: 'api', ...spec }, capture });
const flow = (key, ...steps) => testOf(key, 'flow', { steps });
const sentTo = (path) => requests.filter((request) => request.path === path);

test('a capture is used only for what it is', async () => {
  const poll = { forMs: 200, everyMs: 10 };
  const first = step(
    { path: '/' },
    { total: 'body.total', next: 'body.next', ids: 'body.items[*].id', one: 'body.items[0]' },
  );
  const gone = (spec) => step({ ...spec, assertions: [is('status', 404)] });
  expectVerdictsByKey(
    await runTests(
      [
        flow(
          'failed.polled',
          first,
          step({ path: '/later', poll, assertions: [is('body.total', '${captured.total}')] }, { total: 'body.total' }),
        ),
        testOf('passed.last-look', 'flow', {
          steps: [
            step(
              { path: '/count', poll: { forMs: 30_000, everyMs: 1 }, assertions: [is('body.looks', 3)] },
              { n: 'body.looks' },
            ),
          ],
          assertions: [is('captured.n', 3)],
        }),
        flow('passed.whole-url', first, step({ path: '${captured.next}', assertions: [is('url', `${url}/next`)] })),
        flow('error.list', first, gone({ path: '/gone/${captured.ids}' })),
        flow('error.object', first, gone({ url: `${url}/gone/\${captured.one}` })),
        flow(
          'error.in-absent-text',
          first,
          step({ path: '/', assertions: [{ path: 'text', op: 'notContains', value: 'Order ${captured.ids}' }] }),
        ),
        flow(
          'passed.as-a-value',
          first,
          step({ path: '/', assertions: [{ path: 'body', op: 'notEquals', value: '${captured.one}' }] }),
        ),
        flow(
          'error.in-assertion',
          first,
          step({ path: '/', assertions: [{ path: "body['${captured.ids}']", op: 'missing' }] }),
        ),
      ],
      { api },
    ),
  );
  expect(requests.filter(({ path }) => path.startsWith('/gone'))).toEqual([]);
});

describe('a request that may change something', () => {
  const post = (path, spec) => ({ target: 'api', method: 'POST', path, ...spec });

  test('is retried only if its spec says that it is repeatable', async () => {
    const tests = [
      testOf('once', 'http', post('/down/once')),
      flow('flow', step(post('/made')), step({ path: '/down/read' })),
      testOf('again', 'http', post('/down/again', { repeatable: true })),
    ];
    await runTests(tests, { api }, { args: ['--retries', '2'] });
    expect(['/down/once', '/made', '/down/again'].map((path) => sentTo(path).length)).toEqual([1, 1, 3]);
  });

  test.each([
    [2, 'http', post('/', { requires: ['writes'], poll: { forMs: 1 } })],
    [2, 'flow', { requires: ['writes'], steps: [step(post('/', { poll: { forMs: 1 } }))] }],
    [2, 'endpoint', { endpoint: 'pay', requires: ['writes'], poll: { forMs: 1 } }],
    [0, 'http', post('/', { requires: ['writes'], poll: { forMs: 1 }, repeatable: true })],
    [0, 'flow', { requires: ['writes'], steps: [step(post('/')), step({ path: '/', poll: { forMs: 1 } })] }],
  ])('and is polled validates with exit %i (%s)', async (code, kind, spec) => {
    const cwd = projectWith([testOf('polled', kind, spec)], {});
    expect((await verdict(['validate', 'verdict.yaml'], { cwd })).code).toBe(code);
  });
});

describe('what is written', () => {
  const specs = [
    '{"target": "api", "method": "POST", "path": "/json", "body": {"z": 45.00, "20": [1e3, 1.10], "3": "${api.NAME}"}}',
    '{"target": "api", "method": "POST", "path": "/form", "form": {"z": "a", "20": "b", "3": 1.50}, "query": {"z": "${api.NAME}", "2": 1, "1": 2}}',
  ];
  const tests = specs.map(
    (spec, at) => `{"key": "t${at}", "requirement": "R", "name": "t", "kind": "http", "spec": ${spec}}`,
  );
  const json = `{"project": "sample", "tests": [${tests}]}`;
  const yaml = `project: sample\ntests:\n${tests.map((one) => `  - ${one.replaceAll('"20"', '20')}\n`).join('')}`;

  test.each([json, yaml])('is sent as it is written', async (manifest) => {
    await runTests(manifest, { api });
    expect(sentTo('/json').at(-1).body).toBe('{"z":45.00,"20":[1e3,1.10],"3":"n"}');
    expect(sentTo('/form').at(-1)).toMatchObject({ url: '/form?z=n&2=1&1=2', body: 'z=a&20=b&3=1.50' });
  });

  test('has the hash of its values, and reaches a worker as it is', async () => {
    const manifest = await expandedManifest(yaml);
    const [written] = writtenTests(manifest);
    expect(specHash(written)).toBe(specHash({ kind: 'http', spec: JSON.parse(specs[0]) }));
    const job = await parseJob(jobText(manifest, manifest.tests, {}, new Redactor(new Secrets())));
    expect(stringifyJson(writtenTests(job.manifest))).toBe(stringifyJson(writtenTests(manifest)));
  });
});

describe('the wrong thing is not tested', () => {
  const get = (key, target, fields) => testOf(key, 'http', { target, path: '/' }, fields);

  test.each([
    [2, ['--target', `app=${url}`]],
    [2, ['--target', `api=${url}`, '--target', `off=${url}`]],
    [2, ['--target', `api=${url}`, '--tag', 'other']],
    [0, ['--target', `api=${url}`, '--key', 'b']],
    [0, ['--target', `api=${url}`]],
  ])('exit %i for %j', async (code, args) => {
    const tests = [get('a', 'api'), get('b', 'other', { tags: ['other'] }), get('c', 'off', { enabled: false })];
    expect((await verdict(['run', ...args], { cwd: projectWith(tests, { api, other: api, app: api }) })).code).toBe(
      code,
    );
  });

  test('a URL on the origin of several targets needs to name one', async () => {
    const targets = { admin: { ...api, headers: { 'X-Role': 'admin' } }, viewer: api };
    const refused = await verdict(['run'], { cwd: projectWith([testOf('a', 'http', { url: `${url}/` })], targets) });
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('"admin", "viewer" share the origin') });
    const later = { kind: 'http', spec: { url: '${captured.next}' } };
    expectVerdictsByKey(
      await runTests(
        [
          testOf('passed.named', 'http', { target: 'viewer', url: `${url}/` }),
          flow('error.captured', step({ target: 'viewer', path: '/' }, { next: 'body.next' }), later),
        ],
        targets,
      ),
    );
  });

  const manifest = { project: 'sample', tests: [get('a', 'api')] };
  test.each([
    ['an empty folder', { 'more/README.md': '' }],
    ['a folder of other files', { 'more/package.json': { name: 'x' } }],
    ['a bare test', { 'more/a.yaml': { ...manifest, tests: [] }, 'more/b.yaml': get('b', 'api') }],
    ['test:', { 'more/a.yaml': { ...manifest, tests: [] }, 'more/b.yaml': { name: 'x', test: [get('b', 'api')] } }],
    [
      'Tests:',
      { 'more/a.yaml': { ...manifest, tests: [] }, 'more/b.yaml': { $schema: 'x', Tests: [get('b', 'api')] } },
    ],
  ])('%s is refused', async (_, files) => {
    const cwd = folderWith({ 'a.yaml': manifest, ...files });
    expect(await verdict(['validate', 'a.yaml', 'more'], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('more'),
    });
  });

  test('files that are passed over are named', async () => {
    const cwd = projectWith(
      manifest.tests,
      { api },
      { files: { 'openapi.yaml': 'openapi: 3.0.0', 'more.yaml.txt': '' } },
    );
    await verdict(['run', '.', '-o', 'results.json'], { cwd });
    const { code, stderr } = await verdict(['run', '.'], { cwd });
    expect([code, stderr]).toEqual([
      0,
      expect.stringContaining('passed over: more.yaml.txt, openapi.yaml, results.json\n'),
    ]);
  });
});

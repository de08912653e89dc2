import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { hashOf, specHash } from '../../manifest-schema/hash.ts';
import { loadManifest } from '../../manifest-schema/load.ts';
import { problemsOf } from '../../manifest-schema/problems.ts';
import { parseYaml } from '../../manifest-schema/source/yaml.ts';
import { builtIn } from '../../runner/registry/built-in.ts';
import { folderWith, testOf, verdict } from '../support/verdict.ts';

const load = (files, path = '.') => loadManifest(join(folderWith(files), path), builtIn);
const told = (loading) =>
  loading.then(
    () => [],
    (error) => problemsOf(error).map(({ file, line, message }) => `${file?.split('/').at(-1)}:${line} ${message}`),
  );
const problemsIn = (text, files = {}) => told(load({ 'm.yaml': text, ...files }));
const head = 'project: p\ndefaults: { requirement: R, target: api }\n';
const get = (path, spec = {}) => ({ kind: 'http', spec: { target: 'api', path, ...spec } });
const post = (bodyFile) => get('/', { method: 'POST', bodyFile });
const flow = (key, steps, fields = {}) => testOf(key, 'flow', { steps }, fields);
const manifest = (tests, rest = {}) => ({ project: 'p', ...rest, tests });
const numbered = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`n${n}`, make(n)]));

const example = `project: shop
defaults: { requirement: REPOS, target: api }
routines:
  createRepo:
    params: [name]
    steps:
      - kind: http
        spec: { method: POST, path: /repos, body: { name: "\${with.name}" } }
        capture: { id: body.id }
fixtures:
  repo:
    requires: [writes]
    steps: [{ use: createRepo, with: { name: "seed-\${uuid}" } }]
    cleanup: [{ kind: http, spec: { method: DELETE, path: "/repos/\${captured.id}" } }]
tests:
  - key: repo.access.\${case.role}
    name: \${case.role} gets \${case.status}
    kind: http
    cases: [{ role: admin, status: 200 }, { role: guest, status: 404 }]
    spec:
      target: \${case.role}
      path: /repos/\${fixture.repo.id}
      assertions:
        - status equals \${case.status}
`;

describe('defaults', () => {
  it('fill what a test leaves out, add to its lists, and stay in their file', async () => {
    const defaults = { requirement: 'D', target: 'web', tags: ['a'], requires: ['writes'], timeoutMs: 500 };
    const bare = { key: 'bare', name: 'n', kind: 'http', spec: { path: '/' } };
    const own = testOf('own', 'http', get('/', { timeoutMs: 9 }).spec, { tags: ['b'] });
    const { tests } = await load({
      'a.json': manifest([bare, own], { defaults }),
      'b.json': manifest([testOf('other', 'http', get('/').spec)]),
    });
    expect(tests.map((t) => [t.requirement, t.tags, t.requires, t.steps[0].target, t.steps[0].spec.timeoutMs])).toEqual(
      [
        ['D', ['a'], ['writes'], 'web', 500],
        ['R', ['a', 'b'], ['writes'], 'api', 9],
        ['R', undefined, [], 'api', undefined],
      ],
    );
  });

  it("leave a flow the time of its steps' delays", async () => {
    const waiting = testOf('waits', 'flow', { steps: [get('/', { delayMs: 6000 })] });
    const { tests } = await load({ 'a.json': manifest([waiting], { defaults: { timeoutMs: 500 } }) });
    expect(tests[0].timeoutMs).toBe(6500);
  });
});

describe('cases', () => {
  const table = (cases, key = 't.${case.id}') =>
    `${head}tests:\n  - key: ${key}\n    name: n\n    kind: http\n    cases: ${cases}\n    spec:\n      path: /x\n      assertions:\n        - body.v equals \${case.v}\n`;

  it('become tests, and a value keeps its type and is never read as syntax', async () => {
    const rows = '- { id: 007, v: 200 }\n- { id: 1.10, v: "200" }\n- { id: c, v: [1] }\n- { id: d, v: "a | b" }\n';
    const { tests } = await load({ 'm.yaml': table('{ file: data/rows.yaml }'), 'data/rows.yaml': rows });
    expect(tests.map(({ key, written }) => [key, written.spec.assertions[0].value])).toEqual([
      ['t.007', 200],
      ['t.1.10', '200'],
      ['t.c', [1]],
      ['t.d', 'a | b'],
    ]);
  });

  it.each([
    ['[]', {}, /m.yaml:7 .*must not be empty/],
    ['', {}, /m.yaml:7 .*has no value/],
    ['[3]', {}, /m.yaml:7 a case must be a map/],
    ['[{ id: a, v: 1 }, { id: a, v: 2 }]', {}, /duplicate key: "t.a"/],
    ['{ file: r.yaml }', { 'r.yaml': '- { id: a, v: 1 }\n- { id: b }\n' }, /m.yaml:11 .*no "v".*r.yaml:2/],
    ['{ file: r.yaml }', { 'r.yaml': '[]' }, /r.yaml:1 .*at least one row/],
    ['{ file: r.yaml }', { 'r.yaml': '- { id: a, v: 1 }\n---\n- { id: b, v: 1 }\n' }, /r.yaml:\d .*document/],
    ['{ file: r.csv }', { 'r.csv': 'id,v\na,1\n' }, /r.csv:1 .*YAML or JSON/],
    ['{ file: r.yaml }', {}, /m.yaml:7 .*no such file/],
  ])('refuses cases: %s', async (cases, files, message) => {
    expect(await problemsIn(table(cases), files)).toEqual([expect.stringMatching(message)]);
  });

  it('does not quote a secret from a file that is no table', async () => {
    const files = { 'm.yaml': table('{ file: e.yaml }'), 'e.yaml': 'password: hunter2hunter2\n' };
    expect(JSON.stringify(await load(files, 'm.yaml').catch(problemsOf))).not.toContain('hunter2');
  });
});

describe('routines', () => {
  const routines = {
    inner: { params: ['id'], steps: [get('/items/${with.id}')] },
    outer: { params: ['id'], steps: [{ use: 'inner', with: { id: '${with.id}' } }, get('/after')] },
    visit: { params: ['to'], steps: [{ action: 'open', path: '${with.to}' }] },
  };

  it('nest, serve browsers, and may have a file of their own', async () => {
    const page = testOf('page', 'browser', { target: 'web', steps: [{ use: 'visit', with: { to: '/a' } }] });
    const steps = [get('/first'), { use: 'outer', with: { id: 7 }, always: true }];
    const { tests } = await load({ 'a.json': { routines }, 'b.json': manifest([flow('f', steps), page]) });
    expect(tests[0].steps.map(({ spec, always }) => [spec.path, always])).toEqual([
      ['/first', undefined],
      ['/items/7', true],
      ['/after', true],
    ]);
    expect(tests[1].written.spec.steps).toEqual([{ action: 'open', path: '/a' }]);
  });

  it.each([
    [{ use: 'iner' }, {}, /no routine "iner".*inner/],
    [{ use: 'inner' }, {}, /needs the parameter "id"/],
    [{ use: 'inner', with: { id: 1, x: 1 } }, {}, /no parameter "x"/],
    [{ use: 'visit', with: { to: '/' } }, {}, /a browser's steps/],
    [{ use: 'a' }, { a: { steps: [{ use: 'b' }] }, b: { steps: [{ use: 'a' }] } }, /cycle: a → b → a/],
    [{ use: 'a' }, { a: { steps: [get('/${case.x}')] } }, /case\.x/],
    [{ use: 'a' }, { a: { steps: [] } }, /must not be empty/],
    [get('/${with.id}'), {}, /with\.id/],
    [get('/'), { unused: { steps: [get('/', { mehtod: 'GET' })] } }, /unknown key "mehtod"/],
  ])('refuses %j', async (step, more, message) => {
    const problems = await problemsIn(manifest([flow('f', [step])], { routines: { ...routines, ...more } }));
    expect(problems).toEqual([expect.stringMatching(message)]);
    expect(problems[0]).toMatch(/^m.yaml:\d+ /);
  });
});

describe('fixtures', () => {
  const one = { steps: [{ ...get('/'), capture: { id: 'body.id' } }] };
  it.each([
    [get('/${fixture.on.id}'), { one }, /no fixture "on"/],
    [get('/${fixture.one.di}'), { one }, /not captured.*"id"/],
    [get('/', { uses: ['two'] }), { one }, /no fixture "two"/],
    [get('/'), { a: { ...one, uses: ['b'] }, b: { ...one, uses: ['a'] } }, /cycle: a → b → a/],
    [get('/${fixture.a.id}'), { a: { ...one, clenup: [] } }, /unknown key "clenup"/],
    [get('/'), { a: { ...one, cleanup: [get('/${captured.other}')] } }, /other/],
    [get('/'), numbered(150, (n) => ({ ...one, uses: n > 0 ? [`n${n - 1}`] : [] })), /limit of 100 levels/],
    [get('/'), numbered(150, (n) => ({ ...one, uses: n < 149 ? [`n${n + 1}`] : [] })), /limit of 100 levels/],
  ])('refuses %j (%#)', async (step, fixtures, message) => {
    expect(await problemsIn(manifest([flow('f', [step])], { fixtures }))).toEqual([expect.stringMatching(message)]);
  });
});

describe('limits', () => {
  const chain = (count, next) => ({
    ...numbered(count, (n) => ({ params: ['x'], steps: next(`n${n + 1}`) })),
    [`n${count}`]: { params: ['x'], steps: [get('/', { body: '${with.x}' })] },
  });
  const use = (name, x: unknown = '${with.x}') => ({ use: name, with: { x } });
  it.each([
    ['many steps', chain(14, (name) => [use(name), use(name)]), /limit of 10000 steps/],
    ['steps that double', chain(40, (name) => [use(name), use(name)]), /past the limit of \d+ MiB/],
    ['a text that doubles', chain(60, (name) => [use(name, '${with.x}${with.x}')]), /past the limit of \d+ MiB/],
    ['a list that doubles', chain(60, (name) => [use(name, ['${with.x}', '${with.x}'])]), /past the limit of \d+ MiB/],
    [
      'filters',
      chain(9, (name) => [use(name, `\${with.x | replace("a", "${'a'.repeat(1000)}")}`)]),
      /past the limit of \d+ MiB/,
    ],
    ['deep nesting', chain(150, (name) => [use(name)]), /limit of 100 levels/],
  ])('refuses %s, with the place', async (_, routines, message) => {
    const [first] = await problemsIn(manifest([flow('f', [use('n0', 'a')])], { routines }));
    expect(first).toMatch(message);
    expect(first).toMatch(/^m.yaml:\d+ /);
  });

  it('refuses many tests that each fit, before it expands any', async () => {
    const routines = chain(13, (name) => [use(name), use(name)]);
    const tests = Array.from({ length: 500 }, (_, n) => flow(`t${n}`, [use('n0', 'a'), { use: 'unreached' }]));
    expect(await problemsIn(manifest(tests, { routines }))).toEqual([expect.stringMatching(/limit of 128 MiB/)]);
  });

  it('refuses a table that multiplies a large test', async () => {
    const cases = Array.from({ length: 2000 }, (_, n) => ({ n }));
    const test = testOf('t${case.n}', 'http', get('/', { body: 'x'.repeat(100_000) }).spec, { cases });
    expect(await problemsIn(manifest([test]))).toEqual([expect.stringMatching(/^m.yaml:\d+ .*limit of 128 MiB/)]);
  });
});

describe('the files that a manifest names', () => {
  const naming = (name) => manifest([flow('f', [post(name)])]);
  it.each([
    ['../data/ok.txt', true, undefined],
    ['../data/ok.txt', false, /outside the manifest's folder/],
    ['../../outside.txt', true, /outside the manifest's repository/],
    ['to-outside', true, /outside the manifest's repository/],
    ['to-hidden', true, /hidden/],
    ['../.git/config', true, /hidden/],
    ['.env', true, /hidden/],
    ['../data', true, /not a regular file/],
    ['${run.id}', true, /can hold no placeholder/],
    ['/ok.txt', true, /relative/],
  ])('%s, in a repository: %s', async (name, isRepository, message) => {
    const files = { 'outside.txt': 'x', 'r/data/ok.txt': 'x', 'r/t/.env': 'x', 'r/t/m.json': naming(name) };
    const folder = folderWith({ ...files, ...(isRepository && { 'r/.git/config': '' }) });
    symlinkSync('../../outside.txt', join(folder, 'r/t/to-outside'));
    symlinkSync('.env', join(folder, 'r/t/to-hidden'));
    const problems = await told(loadManifest(join(folder, 'r/t/m.json'), builtIn));
    expect(problems).toEqual(message ? [expect.stringMatching(message)] : []);
  });

  it('are not read as manifests in a folder, though a broken manifest is', async () => {
    const data = { 'list.json': [1], 'bad.json': '{', 'odd.json': { project: 'x', id: 1 }, 'spare.json': [2] };
    const tests = [flow('f', ['list.json', 'bad.json', 'odd.json'].map(post))];
    const files = { ...data, 'm.json': manifest(tests, { routines: { unused: { steps: [post('spare.json')] } } }) };
    expect((await load(files)).files).toHaveLength(1);
    expect(await told(load({ ...files, 'broken.yaml': 'tests: [' }))).toEqual([expect.stringMatching(/^broken.yaml/)]);
  });

  it('are not blamed for a mistake in the test that names them', async () => {
    const files = { 'body.json': [1], 'm.json': manifest([flow('f', [{ use: 'none' }, post('body.json')])]) };
    expect(await told(load(files))).toEqual([expect.stringMatching(/no routine "none"/)]);
  });
});

describe('hashes', () => {
  const hashes = async ({ path = '/r', seed = '/s', end = '/e', body = 'b', row = 1 } = {}) => {
    const tests = [
      flow('routine', [{ use: 'r' }]),
      flow('fixture', [get('/')], { uses: ['outer'] }),
      flow('file', [post('b.txt')]),
      flow('row', [get('/${case.n}')], { cases: { file: 'rows.json' } }),
    ];
    const fixtures = { outer: { uses: ['f'], steps: [get('/')] }, f: { steps: [get(seed)], cleanup: [get(end)] } };
    const all = manifest(tests, { routines: { r: { steps: [get(path)] } }, fixtures });
    return (await load({ 'm.json': all, 'b.txt': body, 'rows.json': [{ n: row }] })).tests.map(hashOf);
  };

  it.each([
    [{ path: '/x' }, 0],
    [{ seed: '/x' }, 1],
    [{ end: '/x' }, 1],
    [{ body: 'x' }, 2],
    [{ row: 2 }, 3],
  ])('change with %j, and only for its test', async (change, changed) => {
    const [before, after] = [await hashes(), await hashes(change)];
    expect(after.flatMap((hash, index) => (hash === before[index] ? [] : index))).toEqual([changed]);
  });

  it('are those of the same test written out', async () => {
    expect((await hashes())[0]).toBe(specHash(flow('routine', [get('/r')])));
  });
});

it('publishes a schema that accepts a manifest as it is typed', async () => {
  const validate = new Ajv({ strict: false }).compile(JSON.parse((await verdict(['schema', 'manifest'])).stdout));
  const accepts = (text) => validate(parseYaml(text).documents[0]);
  expect(await problemsIn(example)).toEqual([]);
  expect(accepts(example), JSON.stringify(validate.errors)).toBe(true);
  expect(accepts(example.replace(/cases: .*/, 'cases: { file: cases.yaml }'))).toBe(true);
  expect(accepts('routines: { a: { steps: [{ action: open, path: / }, { use: b }] } }')).toBe(true);
  expect(accepts(example.replace('cleanup:', 'clean:'))).toBe(false);
  expect(accepts(example.replace('method: POST', 'mehtod: POST'))).toBe(false);
});

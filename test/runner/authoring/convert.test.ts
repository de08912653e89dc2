import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { convertSuite } from '../../../runner/authoring/convert/convert.ts';
import { expression, reference } from '../../../runner/authoring/convert/references.ts';
import { describeNeeds } from '../../../runner/authoring/needs.ts';
import { commit } from '../../../runner/authoring/writer/commit.ts';
import { folderWith } from '../../support/verdict.ts';

const base = reference('base');
const signedIn = [['Authorization', `Bearer ${reference('token')}`]];
const ok = [[{ path: 'status', op: 'equals', value: 200 }]];

/** `line` is a group, a method and a path. */
function call(line, { headers = [], body, ...fields } = {}) {
  const [group, method, path] = line.split(' ');
  const request = { method, address: /^(http|\0)/.test(path) ? path : base + path, headers, body };
  return {
    scope: '',
    group,
    name: `${method} ${path.replace(/\0\w+\0/g, 'x')}`,
    request,
    checks: ok,
    lost: [],
    gaps: [],
    ...fields,
  };
}

async function convert(calls, { values = {}, folder = folderWith(), enable = true } = {}) {
  const suite = { calls, values: new Map(Object.entries(values).map(([name, value]) => [name, { value }])) };
  const made = await convertSuite(suite, { target: 'api', folder, enable });
  const file = join(folder, 'verdict.yaml');
  const proposal = await commit({ ...made, paths: [file], project: 'shop', by: 'postman', mayReplace: () => true });
  const shapes = made.drafts.map(
    ({ test }) =>
      `${test.enabled === false ? 'off ' : ''}${(test.spec.steps ?? [test]).map(({ name }) => name).join(', ')}`,
  );
  return { ...made, ...proposal, shapes, folder, text: readFileSync(file, 'utf8') };
}

const shop = (extra = {}) => [
  call('Auth POST /login', {
    body: `{"password":"${reference('password')}","fee":1.50}`,
    captures: { token: 'body.token' },
    ...extra,
  }),
  call('Me GET /me', { headers: signedIn }),
  call('Orders POST /orders', { headers: signedIn, captures: { id: 'body.id', unused: 'body.x' } }),
  call(`Orders GET /orders/${reference('id')}`, { headers: signedIn }),
  call('Orders GET /health'),
  call(`Reports GET /orders?user=${reference('user name')}`),
];

it('makes a fixture of a login, a flow of what belongs together, and tests of the rest', async () => {
  const values = { base: 'https://shop.example.com/v1/', password: 'hunter2-hunter2', 'user name': 'ada' };
  const made = await convert(shop(), { values });
  expect(made.shapes).toEqual(['GET /me', 'POST /orders, GET /orders/x, Reports: GET /orders?user=x', 'GET /health']);
  expect(made.text).toContain('Bearer ${fixture.api-post-login.token}');
  expect(made.text).not.toMatch(/unused|hunter2|example\.com/);
  expect([made.requests, made.checks]).toEqual([
    { carried: 6, total: 6 },
    { carried: 6, total: 6 },
  ]);
  expect(
    describeNeeds(made.needs)
      .slice(1)
      .map((line) => line.trim()),
  ).toEqual([
    ...['api:', 'type: http', 'url: https://shop.example.com/v1'],
    ...['vars:', 'user_name: ada', 'secrets:', 'password: ${env.API_PASSWORD}'],
  ]);
  expect((await convert(shop(), { enable: false })).shapes.map((shape) => shape.startsWith('off'))).toEqual([
    true,
    true,
    false,
  ]);
});

it('lists only the folders that have a test', async () => {
  expect(Object.keys((await convert(shop())).requirements)).toEqual(['Me', 'Orders']);
});

it('sends no read after a login without its cookies', async () => {
  const { drafts } = await convert([...shop().slice(0, 2), call('Tags GET /tags')], { enable: false });
  expect(drafts.at(-1)).toMatchObject({ test: { enabled: false, uses: ['api-post-login'] } });
});

it('writes a fixture again when its source changes, and otherwise nothing', async () => {
  const { folder } = await convert(shop());
  expect((await convert(shop(), { folder })).files).toEqual([]);
  const { text } = await convert(shop({ captures: { token: 'body.jwt' } }), { folder });
  expect(text).toContain('body.jwt');
});

it('disables what lacks a check or a value, and no more than that', async () => {
  const made = await convert([
    call('A POST /a', { captures: { id: 'body.id' } }),
    call(`A GET /a/${reference('id')}`, { lost: ['a loop'] }),
    call('A GET /a', { checks: [...ok, [{ path: 'body', op: 'matches', value: '(' }]] }),
    call('B GET /b', { spoils: ['sum'] }),
    call(`C GET /c/${reference('sum')}`),
  ]);
  expect(made.shapes).toEqual([
    'POST /a',
    'off POST /a, GET /a/x (lacks a check), GET /a (lacks a check)',
    'GET /b',
    'off GET /c/x',
  ]);
  expect(made.text).toMatch(/a loop.*needs "sum"/s);
  expect([made.requests, made.checks]).toEqual([
    { carried: 2, total: 5 },
    { carried: 2, total: 7 },
  ]);
});

it('keeps together what shares a cookie, a random value or a token that is revoked', async () => {
  const shapesOf = async (...calls) => (await convert(calls)).shapes;
  expect(await shapesOf(call('A GET /a'), call('A POST /login'), call('B GET /b'))).toEqual([
    'GET /a',
    'POST /login, B: GET /b',
  ]);
  const name = reference('name');
  expect(
    await shapesOf(call(`A GET /a/${name}`, { sets: [['name', expression('uuid')]] }), call(`B GET /b/${name}`)),
  ).toHaveLength(1);
  expect(await shapesOf(...shop().slice(0, 4), call('Z POST /logout', { headers: signedIn }))).toHaveLength(1);
});

it('gives each host a target, and each credential a key', async () => {
  const bearer = (token) => ({ headers: [['Authorization', `Bearer ${token}`]] });
  const { text, needs } = await convert([
    call('A GET https://one.example.com/a?q=${env.HOME}', {
      ...bearer('4f9a1c77aa'),
      captures: { next: 'links.next' },
    }),
    call('A GET https://one.example.com/b', bearer('77aa4f9a1c')),
    call(`A GET ${reference('next')}`),
    call('A GET https://two.example.com/c'),
  ]);
  expect(needs).toMatchObject([
    { target: 'api', url: 'https://one.example.com', secrets: ['TOKEN', 'TOKEN_2'] },
    { target: 'api-2', url: 'https://two.example.com', secrets: [] },
  ]);
  expect(text).toMatch(/q=\$\$\{env\.HOME\}.*path: "?\$\{captured\.next\}/s);
});

it('takes out of a flow only what depends on a gap, and still runs a fixture that no enabled test needs', async () => {
  const lost = ['a loop'];
  const flow = [call('A POST /a'), call('A POST /b', { gaps: lost }), call('A GET /b'), call('B GET /a')];
  expect((await convert(flow)).shapes).toEqual(['POST /a, B: GET /a', 'off POST /b, GET /b']);
  expect((await convert([...flow, call('A DELETE /b')])).shapes).toHaveLength(2);
  expect((await convert([...flow, call('A DELETE /a')])).shapes[1]).toBe('off POST /b, GET /b, DELETE /a');
  const unused = await convert([shop()[0], call('Me GET /me', { headers: signedIn, lost })]);
  expect(unused.shapes).toEqual(['POST /login', 'off GET /me']);
});

it('keeps a clean-up with what it deletes, and says which clean-up is lost', async () => {
  const gaps = ['a file'];
  const make = (name) => call('A POST /a', { name: `make ${name}`, captures: { [name]: 'body.id' } });
  const drop = (name, fields) => call(`A DELETE /a/${reference(name)}`, { name: `drop ${name}`, ...fields });
  const upload = call(`A PUT /a/${reference('x')}`, { gaps });
  expect((await convert([make('x'), upload, drop('x')])).shapes).toEqual(['make x, drop x', 'off make x, PUT /a/x']);
  const { shapes, text, unsent } = await convert([make('x'), make('y'), drop('y', { gaps }), drop('x')]);
  expect([shapes, unsent]).toEqual([['make x, make y, drop x', 'off make y, drop y'], 1]);
  expect(text).toContain('what "drop y" deletes stays on the server');
});

it('deletes nothing that only a disabled request would have made', async () => {
  const gaps = ['a file'];
  const id = reference('id');
  const found = call('A GET /a', { captures: { id: 'body[0].id' } });
  const { shapes } = await convert([found, call(`A PUT /a/${id}`, { gaps }), call(`A DELETE /a/${id}`)]);
  expect(shapes).toEqual(['GET /a', 'off GET /a, PUT /a/x, DELETE /a/x']);
  const made = call('A POST /b', { captures: { id: 'body.id' }, gaps });
  expect((await convert([call('A POST /a'), made, call(`A DELETE /b/${id}`)])).unsent).toBe(0);
});

it('loses only the check or the request that is nested too deep for a manifest', async () => {
  const deep = JSON.parse(`${'['.repeat(150)}${']'.repeat(150)}`);
  const { shapes, text } = await convert([
    call('A GET /a', { checks: [[{ path: 'body', op: 'equals', value: deep }]] }),
    call('B POST /b', { headers: [['Content-Type', 'application/json']], body: JSON.stringify(deep) }),
    call('C GET /c'),
  ]);
  expect(shapes).toEqual(['off GET /a', 'off POST /b', 'GET /c']);
  expect(text).toMatch(/it is nested too deep.*the body's nesting/s);
});

it('writes a valid manifest for any order of logins, writes, reads and gaps', async () => {
  const lines = [
    'POST /login',
    'POST /a',
    'GET /a',
    'GET /b',
    `GET /c/${reference('id')}`,
    'DELETE /a',
    'POST /logout',
  ];
  const captures = [{ token: 'body.token' }, { id: 'body.id' }];
  const calls = fc
    .tuple(fc.constantFrom('A', 'B', 'C', 'D'), fc.nat(11), fc.boolean(), fc.nat(7))
    .map(([group, n, isSignedIn, luck]) =>
      call(`${group} ${lines[n % 7]}`, {
        ...{ captures: captures[n % 7], headers: isSignedIn ? signedIn : [] },
        lost: luck === 7 ? ['a loop'] : [],
      }),
    );
  await fc.assert(
    fc.asyncProperty(fc.array(calls, { minLength: 3, maxLength: 12 }), async (all) => {
      const { requests } = await convert(all);
      expect(requests.carried === requests.total).toBe(all.every(({ lost }) => lost.length === 0));
    }),
    { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 40) },
  );
});

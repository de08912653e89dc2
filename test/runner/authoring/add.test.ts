import { expect, test } from 'vitest';
import { serve } from '../../support/servers.ts';
import { folderWith, projectWith, testOf, verdict, withResults } from '../../support/verdict.ts';
import { status, testsIn, textIn } from './support.ts';

const empty = '# Mine\nproject: p\ntests: []\n';

async function add(args, { cwd = folderWith({ 'verdict.yaml': empty }), ...options } = {}) {
  const finished = await verdict(['add', ...args], { cwd, ...options });
  return { ...finished, text: textIn(cwd), added: Object.values(await testsIn(cwd)).at(-1) };
}
const addCurl = (line, options) => add(['--requirement', 'R', '--curl', line], options);

test('from flags', async () => {
  const http = [
    '--key',
    'a',
    '--requirement',
    'R',
    '--target',
    'api',
    '--path',
    '/x',
    '--method',
    'post',
    '--body',
    '{"n":1}',
  ];
  const { added, text } = await add([
    ...http,
    '--assert',
    'status equals 201',
    '--assert',
    "body['a b'] contains two words",
    '--assert',
    'body type null',
  ]);
  expect(text).toMatch(/^# Mine\nproject: p\ntests:\n {2}- key: a\n/);
  expect(added).toEqual(
    testOf('a', 'http', {
      ...{ requires: ['writes'], target: 'api', method: 'POST', path: '/x', body: { n: 1 } },
      assertions: [
        status(201),
        { path: "body['a b']", op: 'contains', value: 'two words' },
        { path: 'body', op: 'type', value: 'null' },
      ],
    }),
  );
  const sql = await add(['--key', 'q', '--requirement', 'R', '--query', 'SELECT $1', '--spec', '{params: [1]}']);
  expect(sql.added).toEqual(testOf('q', 'sql', { query: 'SELECT $1', params: [1] }));
});

test('from standard input, as typed; a dry run shows a diff', async () => {
  const input =
    '- key: 001\n  requirement: 1.10\n  name: n\n  kind: http\n  spec: { target: api, path: /, body: 9007199254740993 }';
  const { added, text } = await add([], { input });
  expect(added).toMatchObject({ key: '001', requirement: '1.10' });
  expect(text).toContain('body: 9007199254740993');
  const dry = await add(['--dry-run'], { input });
  expect(dry.text).toBe(empty);
  expect(dry.stdout).toMatch(/^--- verdict.yaml\n\+\+\+ verdict.yaml\n@@[\s\S]*\n\+ {2}- key: "001"/);
});

test.each([
  [[], '', /the file is empty/],
  [[], '{key: a, requirement: R, name: a, kind: http, spec: {target: api, pth: /}}', /did you mean "path"/],
  [['--key', 'a', '--path', '/'], '', /needs "requirement"/],
  [['--requirement', 'R'], 'curl -T file http://a.example/', /-T has no counterpart/],
  [['--requirement', 'R'], 'curl http://a.example/?a=1&b=2', /unquoted &/],
  [['--requirement', 'R'], 'curl "http://a.example/$(id)"', /\$\( \)/],
  [
    ['--requirement', 'R'],
    "curl a.example -H 'Content-Type: text/xml' -d '<password>hunter2</password>'",
    /seems to hold a credential/,
  ],
])('bad input is exit 2, and changes nothing: %j %s', async (args, input, message) => {
  const { code, stderr, text } = await add(args, { input });
  expect([code, text]).toEqual([2, empty]);
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain('hunter2');
});

test('from curl: the host becomes a target, and no credential is written or shown', async () => {
  const { added, text, stderr } =
    await addCurl(`curl -sSL -XPOST 'https://shop.example.com/orders?api_key=s3cretA&tag=a&tag=b' \\
    -H 'Authorization: Bearer s3cretB' -H "X-Tenant: $TENANT" -b 'sid=s3cretC' -H 'Origin: https://shop.example.com' \\
    --json $'{"note":"it\\'s \${x}","user":{"password":"s3cretD"}}' | jq .`);
  expect(added).toMatchObject({ key: 'shop.post.orders', enabled: false, generated: { by: 'curl' } });
  expect(added.spec).toEqual({
    ...{ requires: ['writes'], target: 'shop', method: 'POST', path: '/orders' },
    query: { api_key: '${shop.API_KEY}', tag: ['a', 'b'] },
    headers: {
      Authorization: 'Bearer ${shop.TOKEN}',
      'X-Tenant': '${shop.TENANT}',
      Cookie: '${shop.COOKIE}',
      Origin: '${shop.origin}',
      Accept: 'application/json',
    },
    body: { note: "it's $${x}", user: { password: '${shop.PASSWORD}' } },
    assertions: [{ path: 'ok', op: 'equals', value: true }, expect.objectContaining({ op: 'maxLength', value: 0 })],
  });
  expect(text).not.toContain('example.com');
  expect(text + stderr).not.toContain('s3cret');
  expect(stderr).toMatch(/url: https:\/\/shop.example.com[\s\S]*TOKEN: \$\{env.SHOP_TOKEN\}/);
  for (const line of ['curl -u demo:s3cret http://127.0.0.1:9/', 'curl http://demo:s3cret@localhost:9/'])
    expect((await addCurl(line)).added.spec).toMatchObject({
      target: 'api',
      headers: { Authorization: 'Basic ${api.BASIC_AUTH}' },
    });
});

const rawMultipart = (...parts) =>
  `${parts.map(([head, value]) => `--B\r\nContent-Disposition: form-data; ${head}\r\n\r\n${value}\r\n`).join('')}--B--\r\n`;
const typed = (type) => ['-H', `Content-Type: ${type}`, '--data-raw'];

test.each([
  [['-F', 'user=al', '-F', 'pwd=hunter2'], { multipart: { user: 'al', pwd: '${api.PWD}' } }],
  [['-F', 'meta={"password":"hunter2"}'], { multipart: { meta: '{"password":"${api.PASSWORD}"}' } }],
  [
    [
      ...typed('multipart/form-data; boundary=B'),
      rawMultipart(['name="password"', 'hunter2'], ['name="f"; filename="a.ini"', 'secret = hunter2b']),
    ],
    { multipart: { password: '${api.PASSWORD}', f: { filename: 'a.ini', content: 'secret = ${api.SECRET}' } } },
  ],
  [['-d', 'user[password]=hunter2&sort_key=a'], { body: 'user[password]=${api.USER_PASSWORD | urlEncode}&sort_key=a' }],
  [['-d', 'user%5Bpassword%5D=hunter2'], { form: { 'user[password]': '${api.USER_PASSWORD}' } }],
  [
    ['--json', '{"credentials":{"username":"al","db":"hunter2"},"pin":4711,"env":[{"name":"JWT","value":"hunter2b"}]}'],
    {
      body: '{"credentials":{"username":"al","db":"${api.DB}"},"pin":${api.PIN},"env":[{"name":"JWT","value":"${api.JWT}"}]}',
    },
  ],
  [['-G', '-d', 'code=hunter2hunter2', '-d', 'page=2'], { query: { code: '${api.CODE}', page: '2' } }],
])('from curl, a credential in any form of body becomes a placeholder: %j', async (args, spec) => {
  const { added, text, stderr } = await add(['--requirement', 'R', '--', 'curl', 'http://localhost/in', ...args]);
  expect(added.spec).toMatchObject(spec);
  expect(text + stderr).not.toContain('hunter2');
});

const flags = ['--key', 'a', '--requirement', 'R', '--target', 'api', '--path', '/in', '--method', 'POST'];
const curl = ['--requirement', 'R', '--', 'curl', 'http://localhost/in'];
const testWith = (kind, spec) => JSON.stringify(testOf('a', kind, spec));

test.each([
  [[...flags, '--body', '{"user":{"pwd":"hunter2"}}']],
  [[...flags, '--body', '<login user="${api.USER}" password="hunter2"/>']],
  [[...flags, '--body', rawMultipart(['name="password"', 'hunter2'])]],
  [[...flags, '--spec', '{multipart: {password: hunter2}}']],
  [[...curl, ...typed('multipart/mixed'), rawMultipart(['name="password"', 'hunter2'])]],
  [[...curl, ...typed('text/xml'), '<w:Password Type="text">hunter2</w:Password>']],
  [[], testWith('http', { target: 'api', path: '/in', method: 'POST', form: { password: 'hunter2' } })],
  [[], testWith('http', { target: 'api', path: '/in?access_key=hunter2' })],
  [[], testWith('endpoint', { endpoint: 'signIn', input: { password: 'hunter2' } })],
])('a credential that is written out is refused: %j %s', async (args, input) => {
  const { code, stderr, text } = await add(args, { input });
  expect([code, text, stderr]).toEqual([2, empty, expect.stringContaining('credential')]);
  expect(stderr).not.toContain('hunter2');
});

test('placeholders, wrong passwords and ordinary fields are written', async () => {
  const body = { password: '${api.PASSWORD}', old_password: 'wrong', key: 'SHOP-1', max_tokens: 5, a: 'pwd=${api.P}' };
  expect((await add([...flags, '--body', JSON.stringify(body)])).added.spec.body).toEqual(body);
});

test("from curl: the environment's own target and secret are used, and the test sends the same request", async () => {
  const server = await serve(() => ({}));
  const cwd = projectWith(
    empty,
    { orders: { type: 'http', url: `${server.url}/v1`, secrets: { KEY: 'abcd-1234-efgh' } } },
    { environment: { labels: ['writes'] } },
  );
  const curl = [
    'curl',
    `${server.url}/v1/a%20b?x=1`,
    '-H',
    'X-Custom: abcd-1234-efgh',
    '-d',
    'a=1',
    '--data-urlencode',
    'b=c d',
  ];
  const { added } = await add(['--requirement', 'R', '--enable', '--', ...curl], { cwd });
  expect(added.spec).toMatchObject({
    target: 'orders',
    requires: ['writes'],
    headers: { 'X-Custom': '${orders.KEY}' },
  });
  expect(withResults(await verdict(['run'], { cwd })).code).toBe(0);
  expect(server.requests).toMatchObject([
    { method: 'POST', url: '/v1/a%20b?x=1', body: 'a=1&b=c+d', headers: { 'x-custom': 'abcd-1234-efgh' } },
  ]);
  const again = await add(['--requirement', 'R', '--', ...curl], { cwd });
  expect([again.code, again.stderr]).toEqual([2, expect.stringContaining('duplicate key')]);
});

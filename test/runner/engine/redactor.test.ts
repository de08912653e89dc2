import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Secrets } from '../../../environments/secrets.ts';
import { secretsIn } from '../../../manifest-schema/in-text/secrets-in.ts';
import { Redactor } from '../../../runner/engine/redactor.ts';
import { parseJson } from '../../../runner/values/json.ts';
import { is } from '../../support/expectations.ts';
import { serve } from '../../support/servers.ts';
import { runTests, testOf } from '../../support/verdict.ts';

const core = 'Zq7Kx9';
const redact = (text, room) => new Redactor(new Secrets()).text(text, room);
const jwt = `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOi${core}.${core.repeat(5)}`;

/** Each secret stands between « and ». */
const texts = [
  `{"jwt":"«${core}»","pwd": "«a\\"${core}»","n":1}`,
  `{"session_id":«4711»,"tokens":12,"session":{"id":"«${core}»","user":"al"},"id":"7"}`,
  `{"credentials":«{"a":["]${core}"]}»,"next":1}`,
  `[{"name":"DB_PASSWORD","value":"«${core}»"},{"name":"PORT","value":"80"}]`,
  `{'access_key': '«${core}»', "API key" => "«${core}»"}`,
  `{"set-cookie":["sid=«${core}»; Path=/; HttpOnly"]}`,
  `db:\n  password: «two ${core} words»\n  host: a`,
  `private_key: |\n  «${core}\n  ${core}»\nnext: 1`,
  `[db]\npassword = «a&b ${core}»\nuser = al`,
  `export STRIPE_KEY=«${core}»\nPORT=80`,
  `pwd=«${core}»&user=al`,
  `Server=db;Pwd=«${core}»;Database=a`,
  `level=info msg=in session_id=«${core}» user=al`,
  `GET /a?user%5Bpassword%5D=«${core}»&code=«${core}${core}»&page=2#access_token=«${core}»`,
  `/in?next=%2Fa%3Fjwt%3D«${core}»%26b%3D1`,
  `> Authorization: Bearer «${core}»\r\n> Cookie: a=«${core}»; b=«${core}»\r\n> Accept: */*`,
  `sent x-api-key: «${core}», and failed`,
  `no entry for {password: «swordfish», user: al}`,
  `<name>db.password</name>\n<value>«${core}»</value>`,
  `Your API key: «${core}»`,
  `mysqld --password «${core}» --port 80`,
  `<user><name>al</name><password>«${core}»</password></user>`,
  `<w:Password Type="text">«<![CDATA[a<${core}]]>»</w:Password>`,
  `<login user="al" password="«${core}»"/><add value="«${core}»" key="ApiKey"/>`,
  `<input value="«${core}»" type="password"><input type=hidden name=_csrf value=«${core}»><input name="q" value="a">`,
  `<meta name="csrf-token" content="«${core}»">`,
  `&lt;password&gt;«${core}»&lt;/password&gt; {&quot;pwd&quot;:&quot;«${core}»&quot;}`,
  `\\u003cpassword\\u003e«${core}»\\u003c/password\\u003e`,
  `--B\r\nContent-Disposition: form-data; name="pwd"\r\n\r\n«${core}»\r\n--B--`,
  `got «${jwt}» and «ghp_${core.repeat(6)}», or a%20«ghp_${core}${core}»…`,
  'the shortest are «hvs.Zq8x2Lm4», Bearer «Zq8~x2+Lm/4.» and db://a:«b»@c',
  `cannot reach postgres://app:«p@${core}»@db/app`,
  `-----BEGIN RSA PRIVATE KEY-----«\n${core}\n»-----END RSA PRIVATE KEY----- and more`,
];
const bare = (marked) => marked.replace(/[«»]/g, '');

test.each(texts)('only the secret is hidden, and hiding it again changes nothing: %j', (marked) => {
  const shown = marked.replace(/«[^»]*»/g, '[redacted]');
  expect(redact(bare(marked))).toBe(shown);
  expect(redact(shown)).toBe(shown);
});

test('so it is inside JSON, at any depth and wherever the text is cut', () => {
  fc.assert(
    fc.property(fc.constantFrom(...texts), fc.nat(2), fc.nat(150), (marked, depth, room) => {
      let text = bare(marked);
      for (let level = 0; level < depth; level++) text = JSON.stringify({ log: `\n${text}` });
      expect(redact(text) + redact(text, room)).not.toContain(core.slice(0, 3));
    }),
    { seed: 20_270_102, numRuns: 2000 },
  );
});

test.each([
  '{"key":"SHOP-1","error":{"code":"E_LIMIT"},"author":"al","max_tokens":5,"sort_key":"a","has_password":true,"token":null}',
  '{"label":"Password: ","next":"a","credentials":{},"token_type":"bearer"}',
  'TOKEN_URL=https://auth:8080/token?code=US&key=SHOP-1\nPASSWORD=\nUSER=al',
  '<a href="/in?token=">Sign in</a><label for="password">Password</label><input type="hidden" name="next" value="/home">',
  'invalid token: the signature does not match; send Bearer <token> in a header, or use --token to give one',
  'getaddrinfo ENOTFOUND token-service:8080; bad token: signature is invalid',
  'if (token === other) return npm_package_version; access-control-allow-credentials: true',
])('ordinary text is left alone: %j', (text) => {
  expect(redact(text)).toBe(text);
});

test.each([
  ...['eyJ-', 'a://a:', 'token=', 'token:"', '\\', 'token:[', '<a b="', '<secrets><', '<token>', 'A', ' ', '?code=a'],
  ...['secrets:\n', 'cookie: a=', '--token ', 'form-data; name=a', '%3A%2F%2Fa%3A', 'Bearer ', '-----BEGIN '],
])('a megabyte of %j is searched to its end', (piece) => {
  const text = `${piece.repeat(1_000_000 / piece.length)} ${jwt}`;
  expect(secretsIn(text).some(([, end]) => end === text.length)).toBe(true);
});

test('what is recorded or known as a secret keeps no body alive', () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const heap = () => {
    collect();
    return process.memoryUsage().heapUsed;
  };
  const secrets = new Secrets();
  const redactor = new Redactor(secrets);
  const before = heap();
  const kept = Array.from({ length: 100 }, (_, index) => {
    const body = `["page ${index} ${'x '.repeat(250_000)}", 12345678901234567890123]`;
    secrets.add(body.slice(2, 30));
    const part = body.slice(100, 150);
    return [redactor.text(body, 500), redactor.written(part), redactor.value([part, parseJson(body)[1]], 500)];
  });
  expect(heap() - before).toBeLessThan(10_000_000);
  expect(kept[0][1]).toHaveLength(50);
});

test('a secret that is named in one place is hidden in the others', () => {
  const redactor = new Redactor(new Secrets());
  redactor.learnFrom([
    { body: `Or enter the secret: ${core}AB` },
    { sha1: `abc${core}CD`, token_last_eight: `${core}CD` },
  ]);
  expect(redactor.text(`<img alt="${core}AB"> abc${core}CD`)).toBe('<img alt="[redacted]"> [redacted]');
});

const http = (key, spec) => testOf(key, 'http', { target: 'api', path: '/', ...spec });

test('a failed cookie check shows names and flags, and no value', async () => {
  const cookie = `sid=${core}${core}; Path=/; Secure; SameSite=Lax; Max-Age=3600`;
  const { url } = await serve((_, response) => response.setHeader('set-cookie', [cookie, 'b=Zq7']).end());
  const check = (op, value) => ({ path: 'headers.set-cookie[0]', op, value });
  const assertions = [
    ...['HttpOnly', 'sid', 'SameSite=Strict', 'Kx9', `sid=${core}; HttpOnly`].map((value) => check('contains', value)),
    check('matches', '^sid=\\d+'),
  ];
  const captures = { kind: 'http', spec: { target: 'api', path: '/' }, capture: { cookie: 'headers.set-cookie[0]' } };
  const { results, stdout, stderr } = await runTests(
    [
      http('a', { headers: { cookie: `mine=${core}` }, assertions }),
      testOf('b', 'flow', { steps: [captures, captures] }),
    ],
    { api: { type: 'http', url } },
  );
  const shown = 'sid=[redacted]; Path=/; Secure; SameSite=Lax; Max-Age=3600';
  expect(results.a.assertions.map(({ value }) => value)).toEqual([
    ...['HttpOnly', 'sid', 'SameSite=Strict', '[redacted]', 'sid=[redacted]; HttpOnly', '^sid=\\d+'],
  ]);
  expect(results.a.message).toContain(`should contain "HttpOnly", but is "${shown}"`);
  expect(results.a.failure).toMatchObject({
    request: { headers: { cookie: 'mine=[redacted]' } },
    response: { headers: { 'set-cookie': [shown, 'b=[redacted]'] } },
  });
  expect(stdout + stderr).not.toContain('Zq7');
});

test('curl names the variable that the request read, of several with one value', async () => {
  const { url } = await serve(() => ({}));
  const secrets = { FIRST: core.repeat(2), SECOND: core.repeat(2) };
  const fails = { assertions: [is('status', 1)] };
  const { results } = await runTests(
    [
      http('own', fails),
      http('read', { ...fails, query: { a: '${api.SECOND}' }, headers: { 'X-Token': '${other.SECOND}' } }),
      http('none', { ...fails, target: 'bare' }),
      http('later', { ...fails, target: 'late' }),
    ],
    {
      other: { type: 'http', url, secrets },
      api: { type: 'http', url, secrets, auth: { type: 'bearer', token: '${api.FIRST}' } },
      late: {
        ...{ type: 'http', url, secrets: { ...secrets, THIRD: secrets.FIRST } },
        ...{ auth: { type: 'bearer', token: '${late.SECOND}' }, headers: { 'X-Api-Key': '${late.THIRD}' } },
      },
      bare: { type: 'http', url, auth: { type: 'bearer', token: secrets.FIRST } },
    },
  );
  const variables = (key) => results[key].failure.curl.match(/(?<=\$\{)\w+/g);
  expect(['own', 'read', 'none'].map(variables)).toEqual([
    ['API_FIRST'],
    ['OTHER_SECOND', 'API_FIRST', 'API_SECOND'],
    ['AUTHORIZATION'],
  ]);
  expect(variables('later').sort()).toEqual(['LATE_SECOND', 'LATE_THIRD']);
});

test("a target's query, a request's fields and a command's output are hidden wherever they come back", async () => {
  const { url } = await serve(({ url, body }) => ({ echo: `${url.replace(/[?&]\w+=/g, ' ')} ${body.slice(8, -2)}` }));
  const { stdout, stderr, results } = await runTests(
    [
      http('a', { method: 'POST', body: { pwd: `body${core}` }, assertions: [is('body', 1)] }),
      http('b', { target: 'managed' }),
    ],
    {
      api: { type: 'http', url: `${url}?access_key=\${env.A}&code=\${env.B}&region=\${env.C}` },
      managed: { type: 'http', url, setup: 'cat output.txt; exit 3' },
    },
    {
      args: ['--allow-commands'],
      env: { A: `a${core}`, B: `b${core}`, C: 'europe-west' },
      files: { 'output.txt': `password: ${`${core} `.repeat(400)}\ndone` },
    },
  );
  expect(results.a.subject.body.echo).toBe('/ [redacted] [redacted] europe-west [redacted]');
  expect(results.b.message).toContain('password: [redacted]\ndone');
  expect(stdout + stderr).not.toContain(core);
});

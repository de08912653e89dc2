import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Secrets } from '../../environments/secrets.ts';
import { Redactor } from '../../runner/engine/redactor.ts';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { encodings, everyFileIn, leaksIn } from '../support/leaks.ts';
import { createDatabase } from '../support/postgres.ts';
import { serve } from '../support/servers.ts';
import { folderWith, projectWith, runTests, testOf, verdict, withResults } from '../support/verdict.ts';

const seed = 20_270_102;
const core = 'Zq7Kx9';
const signs = fc.string({
  unit: fc.constantFrom(...'\\"\'<>&%+/= ?#$.*([^|{~é😀\tnu041', '%41', '\\n', '&amp;'),
  minLength: 1,
  maxLength: 40,
});
const awkwardSecret = fc.tuple(signs, signs).map(([head, tail]) => `${head}${core}${tail}`);

test('a secret of any shape is found in every encoding, wherever the text is cut', () => {
  fc.assert(
    fc.property(
      awkwardSecret,
      fc.constantFrom(...Object.keys(encodings)),
      signs,
      fc.nat(200),
      (secret, encoding, around, room) => {
        const text = `${around} ${encodings[encoding](secret)} ${around}`;
        const redactor = new Redactor(new Secrets([secret]));
        expect(leaksIn(redactor.text(text), core)).toEqual([]);
        expect(redactor.text(text, room)).not.toContain(core.slice(0, 3));
      },
    ),
    { seed, numRuns: 1500 },
  );
});

test('a short secret is hidden only as a whole token', () => {
  expect(new Secrets(['abc12']).redact('abc12 xabc12 abc123 a=abc12& %20abc12 YWJjMTI=')).toBe(
    '[redacted] xabc12 abc123 a=[redacted]& %20[redacted] [redacted]',
  );
});

test('planted secrets reach no output and no file, at the loudest level', async () => {
  const database = await createDatabase();
  for (const secret of fc.sample(awkwardSecret, { seed, numRuns: 4 }).map((sample) => sample.trim())) {
    const minted = `minted${core}/+=`;
    const { url } = await serve(({ path, headers, body }, response) => {
      const echo = Object.values(encodings).map((encode) => encode(secret));
      if (path === '/mint') return { value: minted };
      if (path === '/page')
        return void response
          .setHeader('content-type', 'text/html; charset=utf-8')
          .end(
            `<title>${encodings.html(secret)}</title><input id=a><p>${encodings.html(echo.join(' '))}<script>console.error(document.title)</script>`,
          );
      response.writeHead(path === '/agent' ? 502 : 200, {
        'content-type': 'application/json',
        'x-echo': encodeURIComponent(secret),
      });
      const long = path === '/long' ? `${secret} `.repeat(9000) : '';
      response.end(
        JSON.stringify({
          echo,
          [secret]: 1,
          body,
          mine: headers['x-mine'],
          long,
          inner: JSON.stringify({ password: `unplanted ${core}` }),
        }),
      );
    });
    const http = (path, spec) => ({ target: 'api', path, ...spec });
    const mint = { kind: 'http', spec: http('/mint'), capture: { value: 'body.value' } };
    const tests = [
      testOf(
        'failed.echo',
        'http',
        http('/a/${api.S}', {
          method: 'POST',
          query: { q: '${api.S}' },
          form: { f: '${api.S}' },
          assertions: [is('body', '${api.S}'), is('body.absent', 1), is('text', '')],
        }),
      ),
      testOf('passed.real-value', 'http', http('/', { assertions: [is('body.echo[0]', '${api.S}')] })),
      testOf('failed.long', 'http', http('/long', { assertions: [is('body.long', '')] })),
      testOf('passed.saw-token-first', 'http', http('/mint')),
      testOf('failed.minted', 'flow', {
        steps: [
          mint,
          {
            kind: 'http',
            spec: http('/', { headers: { 'x-mine': '${captured.value}' }, assertions: [is('body.mine', '')] }),
          },
        ],
      }),
      testOf('error.sql', 'sql', { query: 'SELECT $1::int', params: ['${api.S}'] }),
      testOf('error.endpoint', 'endpoint', { endpoint: 'fail', input: '${api.S}' }),
      testOf('error.agent', 'agent', { agent: 'a', question: '${api.S}' }),
      testOf('failed.page', 'browser', {
        target: 'api',
        steps: [
          { action: 'open', path: '/page' },
          { action: 'fill', element: '#a', value: '${api.S}' },
          { action: 'expectValue', element: '#a', value: 'other', timeoutMs: 200 },
        ],
      }),
    ];
    const targets = {
      api: { type: 'http', url, secrets: { S: '${env.PLANTED}' }, concurrency: 1 },
      database: { type: 'postgres', url: database },
      endpoints: { type: 'endpoints', module: 'fail.mjs' },
      agents: { type: 'agent', url: `${url}/agent` },
    };
    const cwd = projectWith(tests, targets, {
      files: { 'fail.mjs': 'export const fail = (input) => { console.error(input); throw new Error(input); };' },
    });
    const reports = ['junit', 'sarif', 'markdown', 'github', 'html'].flatMap((format) => [
      '--report',
      `${format}=out/${format}`,
    ]);
    const run = withResults(
      await verdict(['run', '--verbose', '--log-level', 'trace', '--store', 'out/store.db', ...reports], {
        cwd,
        env: { PLANTED: secret },
      }),
    );
    expectVerdictsByKey(run);
    expect(leaksIn(run.stdout + run.stderr + everyFileIn(cwd), core)).toEqual([]);
    expect(run.stdout).not.toContain(new URL(database).password);
  }
});

test('fields whose names say so are hidden, in the body and in its text', async () => {
  const { url } = await serve((_, response) => {
    response.setHeader('set-cookie', 'id=cookie-value; Path=/');
    return { accessToken: 'p"1', user: { password: 4711 }, usage: { total_tokens: 12 }, link: '/a?api_key=k2&b=1' };
  });
  const run = await runTests(
    [testOf('a', 'http', { target: 'api', path: '/', assertions: [is('body.accessToken', 'x')] })],
    { api: { type: 'http', url } },
  );
  expect(run.results.a.subject.text).toBe(
    '{"accessToken":"[redacted]","user":{"password":[redacted]},"usage":{"total_tokens":12},"link":"/a?api_key=[redacted]&b=1"}',
  );
  expect(run.results.a.subject.body).toMatchObject({
    accessToken: '[redacted]',
    user: { password: '[redacted]' },
    usage: { total_tokens: 12 },
  });
  expect(run.results.a.assertions[0].actual).toBe('[redacted]');
  expect(run.stdout + run.stderr).not.toContain('cookie-value');
});

test('a one-letter secret garbles nothing', async () => {
  const { url } = await serve(() => ({ name: 'a banana', n: 1 }));
  const tests = [
    testOf(
      'a',
      'http',
      { target: 'api', path: '/', assertions: [is('body.n', 2), is('status', 200)] },
      { name: 'Makes a call' },
    ),
  ];
  const run = await runTests(
    tests,
    { api: { type: 'http', url, secrets: { A: 'a', E: 'e', ZERO: '0' } } },
    { environment: { name: 'e' } },
  );
  expect(run.document).toMatchObject({
    environment: 'e',
    results: [{ key: 'a', name: 'Makes a call', message: 'body.n should equal 2, but is 1' }],
  });
  expect(run.results.a.subject).toMatchObject({ status: 200, url: `${url}/`, body: { name: '[redacted] banana' } });
});

test.each([
  'name: a\ntargets:\n  api: { type: http, url: "http://a.test", secrets: { K: Zq7Kx9-value }, oops: 1 }',
  'name: a\ntargets:\n  api:\n    type: http\n    url: me:Zq7Kx9@a.test',
  'name: a\ntargets:\n  api:\n    auth:\n\t      pasword: "Zq7Kx9: x"',
  'name: a\ntargets:\n  api:\n    secrets:\n      K: @Zq7Kx9',
  'name: a\ntargets:\n  api:\n    secrets:\n      K: *Zq7Kx9',
  'name: a\ntargets:\n  api:\n    secrets:\n      K: !Zq7Kx9 a',
  'name: a\ntargets:\n  api:\n    type: http\n    url: http://a.test\n    secrets: { K: "a${Zq7Kx9" }',
  ...[
    'secrets: {TOKEN:Zq7Kx9}',
    'headers: {Authorization:Bearer Zq7Kx9}',
    'auth: {type: basic, username: u, password: a,Zq7Kx9}',
    'auth: {type: Bearer Zq7Kx9}',
    'tls: {key: Zq7Kx9}',
  ].map((line) => `name: a\ntargets:\n  api:\n    type: http\n    url: http://a.test\n    ${line}`),
  'name: a\nalerts: { slackWebhook: hooks.test/Zq7Kx9 }',
])('a message about a broken environment shows no secret: %j', async (text) => {
  const { code, stderr } = await verdict(['targets'], { cwd: folderWith({ 'verdict.env.yaml': text }) });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/verdict\.env\.yaml:\d+:\d+/)]);
  expect(stderr).not.toContain(core);
});

test('an environment that is taken for a manifest is quoted with the same care', async () => {
  const { code, stderr } = await verdict(['validate', '.'], {
    cwd: folderWith({ 'staging.yaml': `name: a\nsecrets:\n\tTOKEN: ${core}` }),
  });
  expect([code, stderr]).toEqual([2, expect.not.stringContaining(core)]);
});

test('lists of matches, multipart fields, a rerun command and an earlier cut hold no secret', async () => {
  const minted = `minted${core}${'y'.repeat(9)}`;
  const { url } = await serve(({ path }) =>
    path === '/named' ? { token: `named-${core}` } : { a: 'x'.repeat(484) + minted, minted },
  );
  const http = (path, spec) => ({ target: 'api', path, ...spec });
  const steps = [
    { kind: 'http', spec: http('/'), capture: { value: 'body.minted' } },
    { kind: 'http', spec: http('/', { headers: { a: '${captured.value}' } }) },
  ];
  const tests = [
    testOf('passed.matches', 'http', http('/named', { assertions: [{ path: 'body.*', op: 'minLength', value: 1 }] })),
    testOf(
      'failed.multipart',
      'http',
      http('/named', { method: 'POST', multipart: { password: `p${core}` }, assertions: [is('status', 1)] }),
    ),
    testOf('passed.cut', 'http', http('/', { assertions: [{ path: 'body.a', op: 'exists' }] })),
    testOf('passed.mints', 'flow', { steps }),
  ];
  const run = await runTests(
    tests,
    {},
    { args: ['--concurrency', '1', '--target', `api=${url.replace('//', `//me:it's${core}@`)}`] },
  );
  expectVerdictsByKey(run);
  expect(leaksIn(run.stdout + run.stderr, core)).toEqual([]);
});

test('a long run of backslashes is searched to its end', () => {
  const secrets = new Secrets(['/abcDEF123456xyz', '!@#$%^&*()']);
  expect(secrets.redact(`${'\\'.repeat(500_000)} /abcDEF123456xyz`).slice(-11)).toBe(' [redacted]');
});

test('a short secret stays hidden where a wildcard lists values without their names', async () => {
  const { url } = await serve(() => ({ user: { name: 'ann', password: 'k9!x', pin: 7391 } }));
  const assertions = [
    { path: 'body.user.*', op: 'length', value: 3 },
    { path: 'body..*', op: 'type', value: 'object', each: true },
    { path: 'body.user[*]', op: 'notMatches', value: '!', each: true },
  ];
  const tests = assertions.map((one, key) =>
    testOf(`t${key}`, 'http', { target: 'api', path: '/', assertions: [one] }),
  );
  const { results, stderr } = await runTests(tests, { api: { type: 'http', url } });
  expect(results.t0.assertions[0].actual).toEqual(['ann', '[redacted]', '[redacted]']);
  const shown = Object.values(results).map(({ assertions, message, failure }) => [
    assertions,
    message,
    failure?.actual,
  ]);
  expect(JSON.stringify(shown) + stderr).not.toMatch(/k9!x|7391/);
});

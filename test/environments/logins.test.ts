import { describe, expect, test } from 'vitest';
import { everyFileIn, leaksIn } from '../support/leaks.ts';
import { closedPort, serve } from '../support/servers.ts';
import { projectWith, runTests, testOf, verdict } from '../support/verdict.ts';

const env = { PASSWORD: 'Quokka horse&42', WRONG: 'Quokka-wrong-17' };
const password = '${env.PASSWORD}';
const form = '<form><input type=password></form>';

/** Logins of several sorts. Every other path tells who is asking. */
const application = () =>
  serve(({ path, url, headers, body }, response) => {
    const fields = body.startsWith('{') ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
    const query = new URL(url, 'http://site').searchParams;
    const isRight = fields.password === env.PASSWORD;
    const token = `Quokka-${fields.user}-7f3a9c`;
    const html = (text, more = {}) => response.writeHead(200, { 'content-type': 'text/html', ...more }).end(text);
    const go = (location, more = {}, status = 302) => response.writeHead(status, { location, ...more }).end();
    if (path === '/token') {
      response.statusCode = isRight ? 200 : 401;
      return isRight ? { data: token } : { message: `${fields.password} is wrong` };
    }
    if (path === '/session') {
      const cookie = { 'set-cookie': `sid=${token}; HttpOnly${fields.attributes ?? ''}` };
      return isRight ? go(fields.next ?? '/home', cookie) : html(form, cookie);
    }
    if (path === '/callback') return go('/home', { 'set-cookie': 'sid=Quokka-guest-7f3a9c' });
    if (path === '/go') return go(query.get('to'), {}, 307);
    if (path === '/loop') return go('/loop', {}, 307);
    if (path === '/out') return go('/me', { 'set-cookie': 'sid=; Max-Age=0' });
    if (path === '/sticky') response.setHeader('set-cookie', 'sid=Quokka-sticky-7f3a9c');
    if (path === '/signin')
      return html(
        `<input type=password><button onclick="document.cookie = 'sid=Quokka-' + (document.querySelector('input').value.length === ${env.PASSWORD.length} ? 'typed' : 'wrong') + '-7f3a9c'; document.body.append('Welcome')">Go</button>`,
      );
    const sent = [headers.authorization, headers['x-who'], headers.cookie].filter(Boolean).join(' + ');
    const who = sent.replace(/Quokka-(\w+)-7f3a9c/g, '$1').replaceAll('=', ' is ') || 'nobody';
    return path === '/page' ? html(`<p>[${who}]</p>`) : { who, echo: sent };
  });

const login = (url, request, more = {}) => ({ type: 'http', url, auth: { type: 'login', request, ...more } });
const byToken = (url, user, more = {}, fields = {}) =>
  login(url, { path: '/token', body: { user, password, ...fields } }, { token: 'body.data', ...more });
const byCookie = (url, user, fields = {}) => login(url, { path: '/session', form: { user, password, ...fields } });

const asks = (target, who, more = {}) => ({ target, path: '/me', assertions: [`body.who equals ${who}`], ...more });
const step = (spec) => ({ kind: 'http', spec });
const httpTests = (specs) =>
  Object.entries(specs).map(([key, spec]) =>
    Array.isArray(spec) ? testOf(key, 'flow', { steps: spec.map(step) }) : testOf(key, 'http', spec),
  );
const notPassed = ({ document }) =>
  document.results.filter(({ verdict }) => verdict !== 'passed').map(({ key, message }) => `${key}: ${message}`);
const leaksOf = ({ stdout, stderr, cwd }) => leaksIn(stdout + stderr + everyFileIn(cwd), 'Quokka');
const args = ['--verbose', '--show-http'];

describe('a login', () => {
  test('is made once, and gives each target its own token or cookies', async () => {
    const [{ url, requests }, other] = await Promise.all([application(), application()]);
    const elsewhere = { path: '/go', query: { to: `${other.url}/me` } };
    const targets = {
      ann: byToken(url, 'ann'),
      bob: byToken(url, 'bob', { prefix: 'Token' }, { otp: '' }),
      cy: byToken(url, 'cy', { header: 'X-Who' }),
      dee: byCookie(url, 'dee'),
      eve: byCookie(url, 'eve'),
      fay: login(url, { path: '/session', form: { user: 'fay', password } }, { token: '$.cookies.sid.value' }),
      guest: login(url, { url: `${other.url}/session`, form: { user: 'idp', password, next: `${url}/callback` } }),
      hal: { ...login(`${url}/v1`, { url: `${url}/token`, body: { user: 'hal', password } }, { token: 'body.data' }) },
    };
    for (const name of ['guest', 'hal']) targets[name].headers = { 'x-tenant': name };
    const run = await runTests(
      httpTests({
        bearer: asks('ann', 'Bearer ann'),
        prefix: asks('bob', 'Token bob'),
        header: asks('cy', 'cy'),
        cookies: asks('dee', 'sid is dee'),
        fromCookie: asks('fay', 'Bearer fay'),
        throughAnotherPort: asks('guest', 'sid is guest'),
        outsidePrefix: asks('hal', 'Bearer hal'),
        anonymous: ['ann', 'cy', 'dee'].flatMap((name) => [
          { target: name, path: '/me' },
          asks(name, 'nobody', { anonymous: true }),
        ]),
        ownHeader: asks('cy', 'other', { headers: { 'X-Who': 'other' } }),
        furtherCookie: asks('dee', 'lang is de; sid is dee', { headers: { Cookie: 'lang=de' } }),
        ownSession: asks('dee', 'sid is x', { headers: { Cookie: 'sid=x' } }),
        twoSessions: [asks('dee', 'nobody', { path: '/out' }), asks('eve', 'sid is eve'), asks('dee', 'nobody')],
        twoTokens: [{ target: 'ann', path: '/sticky' }, asks('bob', 'Token bob')],
        redirected: ['ann', 'cy', 'dee'].map((name) => asks(name, 'nobody', elsewhere)),
        afterSignOut: asks('dee', 'sid is dee'),
      }),
      targets,
      { env, args: [...args, '--concurrency', '4'] },
    );
    expect(notPassed(run)).toEqual([]);
    const logins = requests.filter(({ method }) => method === 'POST');
    expect(logins).toHaveLength(7);
    expect(logins.find(({ body }) => body.includes('hal')).headers['x-tenant']).toBe('hal');
    expect(other.requests.filter(({ headers }) => headers['x-tenant'])).toEqual([]);
    expect(leaksOf(run)).toEqual([]);
  });

  test("does not keep a fixture's cookies from the tests that share them", async () => {
    const { url } = await application();
    const uses = ['sticky'];
    const steps = ['ann', 'dee'].map((target) => step({ target, path: '/sticky' }));
    const tests = httpTests({
      token: asks('ann', 'Bearer ann + sid is sticky', { uses }),
      signsOut: asks('dee', 'nobody', { uses, path: '/out' }),
      cookie: asks('dee', 'sid is sticky', { uses }),
      otherLogin: asks('eve', 'sid is eve', { uses }),
      anonymous: asks('dee', 'nobody', { uses, anonymous: true }),
      withoutFixture: asks('dee', 'sid is dee'),
    });
    const run = await runTests(
      JSON.stringify({ project: 'sample', fixtures: { sticky: { steps, sharesCookies: true } }, tests }),
      { ann: byToken(url, 'ann'), dee: byCookie(url, 'dee'), eve: byCookie(url, 'eve') },
      { env, args: [...args, '--concurrency', '1'] },
    );
    expect(notPassed(run)).toEqual([]);
    expect(leaksOf(run)).toEqual([]);
  });

  test('that fails makes its tests errors, and is not sent again', async () => {
    const [{ url, requests }, other] = await Promise.all([application(), application()]);
    const wrong = { password: '${env.WRONG}' };
    const post = (address) => login(url, { url: address, body: { password } }, { token: 'cookies.sid.value' });
    const causes = {
      refused: [byToken(url, 'a', {}, wrong), 'POST /token answered 401 ([redacted] is wrong)'],
      form: [byCookie(url, 'b', wrong), 'a page that asks for a password'],
      formCookie: [
        login(url, { path: '/session', form: { user: 'c', ...wrong } }, { token: 'cookies.sid.value' }),
        'a page that asks for a password',
      ],
      noToken: [byToken(url, 'd', { token: 'body.jwt' }), 'answered 200 with no token at body.jwt'],
      noCookie: [login(url, { path: '/token', body: { user: 'e', password } }), 'set no cookie;'],
      otherHost: [
        login(url.replace('127.0.0.1', 'localhost'), { url: `${url}/session`, form: { user: 'f', password } }),
        'set no cookie that may be sent to',
      ],
      away: [post(`${url}/go?to=${other.url}/token`), 'to another origin'],
      down: [post(`http://127.0.0.1:${await closedPort()}/token`), 'refused'],
    };
    const tests = Object.keys(causes).flatMap((target) =>
      httpTests({
        [`${target}.1`]: { target, path: '/me', allowError: true, assertions: ['error exists'] },
        [`${target}.2`]: { target, path: '/me' },
      }),
    );
    const targets = Object.fromEntries(Object.entries(causes).map(([name, [target]]) => [name, target]));
    const run = await runTests(tests, targets, { env, args: [...args, '--concurrency', '1', '--retries', '1'] });
    for (const { key, verdict, message } of run.document.results)
      expect([key, verdict, message]).toEqual([key, 'error', expect.stringContaining(causes[key.split('.')[0]][1])]);
    expect(requests.filter(({ method }) => method === 'POST')).toHaveLength(7);
    expect(requests.filter(({ path }) => path === '/me')).toEqual([]);
    expect(other.requests).toEqual([]);
    expect(leaksOf(run)).toEqual([]);
  });

  test("is in a failure's curl command as a variable", async () => {
    const { url } = await application();
    const tests = httpTests({ ann: asks('ann', 'x'), dee: asks('dee', 'x') });
    const run = await runTests(tests, { ann: byToken(url, 'ann'), dee: byCookie(url, 'dee') }, { env });
    expect(run.results.ann.failure.curl).toMatch(/authorization: Bearer '"\$\{\w+\}"/);
    expect(run.results.dee.failure.curl).toMatch(/cookie: sid='"\$\{\w+\}"/);
    expect(leaksOf(run)).toEqual([]);
  });

  test('serves browser tests, as does a routine in signIn', async () => {
    const { url } = await application();
    const sees = (target, who, more = {}) => ({
      kind: 'browser',
      spec: {
        ...{ target, ...more },
        steps: [
          { action: 'open', path: '/page' },
          { action: 'expectText', text: `[${who}]` },
        ],
      },
    });
    const steps = [
      sees('ann', 'Bearer ann'),
      sees('dee', 'sid is dee'),
      sees('eve', 'sid is eve'),
      sees('dee', 'nobody', { anonymous: true }),
      sees('typed', 'sid is typed'),
    ];
    const enter = [
      { action: 'open', path: '/signin' },
      { action: 'fill', element: 'input', value: '${with.word}' },
      { action: 'click', element: 'button' },
      { action: 'expectText', text: 'Welcome' },
    ];
    const routines = { enter: { params: ['word'], steps: enter } };
    const run = await runTests(
      JSON.stringify({ project: 'sample', routines, tests: [testOf('roles', 'flow', { steps })] }),
      {
        ...{ ann: byToken(url, 'ann'), dee: byCookie(url, 'dee'), eve: byCookie(url, 'eve') },
        typed: { type: 'http', url, signIn: [{ use: 'enter', with: { word: password } }] },
      },
      { env, args },
    );
    expect(notPassed(run)).toEqual([]);
    expect(leaksOf(run)).toEqual([]);
  });

  test('is not packed with a literal password', async () => {
    const url = 'http://127.0.0.1:1';
    const requests = {
      body: { body: { user: { password: 'hunter2' } } },
      form: { form: { pass: 'open sesame' } },
      text: { body: 'user=ann&password=swordfish1' },
      header: { headers: { Authorization: 'Basic YW5uOmxldG1laW4=' } },
      fallback: { form: { password: '${env.UNSET:-letmein99}' } },
      fine: { form: { user: 'ann', password, country_code: 'NZ', subject_token_type: 'urn:x', grant: 'password' } },
    };
    const lines = Object.entries(requests).map(
      ([name, request]) => `  ${name}: ${JSON.stringify(login(url, { path: '/token', ...request }))}`,
    );
    const files = { 'verdict.env.yaml': ['name: test', 'targets:', ...lines].join('\n') };
    const cwd = projectWith(httpTests({ one: { target: 'fine', path: '/' } }), {}, { files });
    const { code, stderr } = await verdict(['pack', '--out', 'suite.tar.gz'], { cwd, env });
    const refused = Array.from(
      stderr.matchAll(/env\.yaml:(\d+):\d+: error: this is a literal secret/g),
      ([, at]) => +at,
    );
    expect([code, refused], stderr).toEqual([2, [3, 4, 5, 6, 7]]);
    expect(stderr).not.toMatch(/hunter2|sesame|swordfish|YW5u|letmein/);
  });
});

test("oauth2 sends its params, and an error has the server's description", async () => {
  const { url } = await serve(({ path, body, headers }, response) => {
    if (path !== '/token') return { who: headers.authorization === 'Bearer Quokka-7f3a9c' };
    const fields = new URLSearchParams(body);
    if (fields.get('audience') === 'shop' && fields.getAll('resource').join() === 'a,b')
      return { access_token: 'Quokka-7f3a9c' };
    response.statusCode = 403;
    return { error: 'access_denied', error_description: `no such audience for ${env.PASSWORD}` };
  });
  const auth = { type: 'oauth2', tokenUrl: `${url}/token`, clientId: 'id', clientSecret: password };
  const target = (audience) => ({ type: 'http', url, auth: { ...auth, params: { audience, resource: ['a', 'b'] } } });
  const tests = httpTests({ good: asks('good', 'true'), bad: asks('bad', 'true') });
  const run = await runTests(tests, { good: target('shop'), bad: target('other') }, { env, args });
  expect(notPassed(run)).toEqual([expect.stringContaining('403 (access_denied: no such audience for [redacted])')]);
  expect(leaksOf(run)).toEqual([]);
});

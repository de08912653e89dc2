import { createServer } from 'node:net';
import { TLSSocket } from 'node:tls';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { databaseUrlProblem } from '../../kinds/sql/postgres/url.ts';
import { certificates } from '../support/certificates.ts';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { type Cluster, createDatabase, startCluster } from '../support/postgres.ts';
import { listen } from '../support/servers.ts';
import { runTests, testOf, verdict } from '../support/verdict.ts';

const { ca, server } = certificates();
let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster(server);
});
afterAll(() => cluster.stop());

/** Runs a test on each URL. Each case is a key, a URL, and what the session must be like. */
async function connectTo(cases, options = {}) {
  const query = `SELECT version AS tls, current_setting('application_name') AS name, current_setting('search_path') AS path
    FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;
  const run = await runTests(
    cases.map(([key, , ...assertions], index) => testOf(key, 'sql', { target: `db${index}`, query, assertions })),
    Object.fromEntries(cases.map(([, url], index) => [`db${index}`, { type: 'postgres', url }])),
    { files: { 'ca.pem': ca }, ...options },
  );
  expectVerdictsByKey(run);
  return run;
}

test.each([
  ['?sslMode=require', /"sslMode".*did you mean "sslmode"/],
  ['?password=hunter&sslMode=require', /"sslMode"/],
  ['?sslmode=hunter', /"sslmode".*must be one of/],
  ['?sslmode=', /"sslmode"/],
  ['?channel_binding=required', /"channel_binding"/],
  ['?target_session_attrs=master', /"target_session_attrs"/],
  ['?require_auth=md5,!password', /"require_auth"/],
  ['?gssencmode=require', /"gssencmode"/],
  ['?sslcrl=revoked.pem', /"sslcrl".*not supported/],
  ['?passfile=passwords', /"passfile".*not supported/],
  ['?connect_timeout=soon', /"connect_timeout"/],
  ['?port=70000', /"port"/],
  ['?host=a,b', /"host"/],
  ['?schema=shop', /"schema".*search_path/],
  ['?sslmode=require&sslrootcert=system', /sslrootcert=system/],
  ['?sslmode=disable&channel_binding=require', /contradicts its channel_binding/],
  ['?password=one&hunter=two', /percent-encode/],
  ['postgres://u:hunter@a:1,b:2/d', /several hosts/],
  ['postgres://u:12?hunter=x@db.test/d', /malformed/],
  ['postgres://u:12?hunter@db.test', /malformed/],
])('%s is refused, and no secret is quoted', (text, expected) => {
  const problem = databaseUrlProblem(text.startsWith('?') ? `postgres://u:hunter@db.test/d${text}` : text);
  expect(problem).toMatch(expected);
  expect(problem).not.toContain('hunter');
});

test.each([
  'postgresql://u:p@db.test/d?sslmode=require&channel_binding=require&options=endpoint%3Dep-1',
  'postgres://u.ref:p@db.test:6543/d?sslmode=require&supa=base-pooler.x&pgbouncer=true&connection_limit=1',
  'postgres://u:p@db.test/d?schema=public&connect_timeout=15&pool_timeout=15',
  'postgres://u:p@db.test/d?sslmode=verify-full&sslrootcert=system&sslnegotiation=direct',
  'postgres://db.test/d?user=me@server&password=a@b/c&ssl=true&sslrootcert=/certs/me@server/ca.pem',
  'postgres://u@/d?host=/var/run/postgresql',
  'postgres://u:a,b@[::1]:5432',
  'postgres://',
])('%s is accepted', (url) => expect(databaseUrlProblem(url)).toBeUndefined());

test('a variable is held to the same rules, unless the URL has its own say', () => {
  expect(databaseUrlProblem('postgres://db.test', { PGGSSENCMODE: 'require' })).toMatch(/PGGSSENCMODE/);
  expect(databaseUrlProblem('postgres://db.test?gssencmode=disable', { PGGSSENCMODE: 'require' })).toBeUndefined();
});

test('parameters are honoured on a real server', async () => {
  const at = (query) => `${cluster.url}?${query}`;
  const readOnly = 'options=-cdefault_transaction_read_only%3Don';
  const { results } = await connectTo([
    ['passed.bound', at('channel_binding=require'), is('rows[0].tls', 'TLSv1.3')],
    ['error.no-tls', `${await createDatabase()}?channel_binding=require`],
    ['passed.verified', at('sslmode=verify-full&sslrootcert=ca.pem&require_auth=scram-sha-256')],
    ['error.unverified', at('sslrootcert=system')],
    ['passed.not-plain', at('require_auth=!password,!md5')],
    ['error.method', at('require_auth=md5')],
    ['passed.version', at('ssl_max_protocol_version=TLSv1.2'), is('rows[0].tls', 'TLSv1.2')],
    ['passed.plain', at('ssl=false'), is('rows[0].tls', null)],
    [
      'passed.session',
      at('application_name=a+b&options=-csearch_path%3Dshop'),
      is('rows[0].name', 'a+b'),
      is('rows[0].path', 'shop'),
    ],
    ['passed.writable', at('target_session_attrs=read-write')],
    ['passed.read-only', at(`target_session_attrs=read-only&${readOnly}`)],
    ['error.writable', at(`target_session_attrs=read-write&${readOnly}`)],
    ['error.standby', at('target_session_attrs=standby')],
    ['error.silent', `postgres://127.0.0.1:${await listen(createServer())}/d?connect_timeout=1`],
  ]);
  expect(results['error.method'].message).toContain('require_auth');
  expect(results['error.standby'].message).toContain('target_session_attrs');
  expect(results['error.silent'].message).toContain('connecting timed out');
});

/** A server that takes TLS, answers a login with the given messages, and keeps whatever it is sent after that. */
async function impostor(...messages: Buffer[]) {
  const heard: string[] = [];
  const port = await listen(
    createServer((socket) =>
      socket.once('data', () => {
        socket.write('S');
        const secure = new TLSSocket(socket, { isServer: true, ...server }).on('error', () => {});
        secure.once('data', () => secure.on('data', (data) => heard.push(String(data))).write(Buffer.concat(messages)));
      }),
    ),
  );
  return { url: `postgres://u:hunter-two@127.0.0.1:${port}/d`, heard };
}
const asks = (code, rest = '') => Buffer.from([82, 0, 0, 0, 8 + rest.length, 0, 0, 0, code, ...Buffer.from(rest)]);
const welcome = [asks(0), Buffer.from('Z\0\0\0\x05I')];

test.each([
  ['a plain password', [asks(3)]],
  ['MD5', [asks(5, 'salt')]],
  ['SCRAM without binding', [asks(10, 'SCRAM-SHA-256\0\0')]],
  ['nothing', welcome],
  ['binding, and then gives no proof', [asks(10, 'SCRAM-SHA-256-PLUS\0\0'), ...welcome]],
])('with channel binding required, a server that asks for %s gets no password and no query', async (_, messages) => {
  const { url, heard } = await impostor(...messages);
  const runs = await Promise.all([
    connectTo([['error.url', `${url}?channel_binding=require`]]),
    connectTo([['error.variable', url]], { env: { PGCHANNELBINDING: 'require' } }),
    verdict(['health', '--store', `${url}?channel_binding=require`]),
  ]);
  for (const { stdout, stderr } of runs) expect(stdout + stderr).toMatch(/channel_binding is required|without proving/);
  // Only the opening of a bound exchange, which is made without the password.
  expect(heard.filter((message) => !message.includes('p=tls-server-end-point'))).toEqual([]);
});

test("a store's URL is honoured or refused too", async () => {
  const health = (query) => verdict(['health', '--store', `${cluster.url}?${query}`]);
  expect(await health('sslMode=require')).toMatchObject({ code: 2, stderr: expect.stringContaining('"sslMode"') });
  expect(await health('target_session_attrs=standby')).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('target_session_attrs'),
  });
  const store = `${cluster.url}?channel_binding=require&target_session_attrs=read-write`;
  expect((await connectTo([['passed.recorded', cluster.url]], { args: ['--store', store] })).code).toBe(0);
});

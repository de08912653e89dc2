import { type Connection, createConnection } from 'mysql2/promise';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { certificates } from '../support/certificates.ts';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { type Mariadb, startMariadb } from '../support/mariadb.ts';
import { closedPort, eventually } from '../support/servers.ts';
import { projectWith, runTests, testOf, verdict } from '../support/verdict.ts';

let server: Mariadb;
let plain: Mariadb;
let admin: Connection;
let ca: string;
beforeAll(async () => {
  const made = certificates();
  ca = made.ca;
  [server, plain] = await Promise.all([startMariadb(made.server), startMariadb()]);
  admin = await createConnection({ uri: server.url, multipleStatements: true, rowsAsArray: true });
  await admin.query(`
    CREATE TABLE orders (id bigint, at timestamp(6), doc json, share float, bits bit(9));
    SET time_zone = '+02:00';
    INSERT INTO orders VALUES (9007199254740993, '2024-01-01 00:00:00.12', '{"id": 9007199254740993}', 0.1, 257);
    CREATE TABLE log (id int) ENGINE = MyISAM; CREATE SEQUENCE tickets;
    CREATE FUNCTION note() RETURNS int BEGIN INSERT INTO log VALUES (1); RETURN 1; END;
    CREATE FUNCTION reopen() RETURNS int BEGIN SET tx_read_only = 0; DELETE FROM orders; RETURN 1; END;
    SET GLOBAL time_zone = '+05:45', GLOBAL sql_select_limit = 1`);
}, 120_000);
afterAll(async () => {
  await admin?.end();
  await Promise.all([server?.stop(), plain?.stop()]);
});

const sql = (key, query, spec = {}) => testOf(key, 'sql', { query, ...spec });
const gives = (key, query, rows, spec = {}) => sql(key, query, { assertions: [is('rows', rows)], ...spec });
const hopesForRefusal = { allowError: true, assertions: [is('ok', false)] };
const database = (fields = {}) => ({ database: { type: 'mysql', url: server.url, ...fields } });
const ask = async (query) => (await admin.query(query))[0];
const running = (text) => ask(`SELECT id FROM information_schema.processlist WHERE info LIKE 'SELECT ${text}%'`);

test('values come back exact, and the same in any time zone', async () => {
  const columns = `orders.*, 0.1000000000000000000001 AS exact, 2.50 AS price, DATE '2024-02-29' AS day,
    TIMESTAMP '2024-01-01 00:00:10.000' AS plain, NULL AS nothing, x'00ff' AS bytes, 'é😀' AS word, 1 AS __proto__`;
  const text = "'; DELETE FROM orders; -- \\";
  const run = await runTests(
    [
      sql('passed.types', `SELECT ${columns} FROM orders`),
      gives(
        'passed.params',
        "SELECT ? a, ? b, JSON_EXTRACT(?, '$.k') c, ? d, ? + 0.2 e, '?' f LIMIT ?",
        [{ a: text, b: 1, c: [1], d: null, e: 0.3, f: '?' }],
        { params: [text, true, { k: [1] }, null, 0.1, 1] },
      ),
      gives('passed.unshortened', 'SELECT 1 AS a UNION SELECT 2', [{ a: 1 }, { a: 2 }]),
      gives('passed.collated', "SELECT 'é' COLLATE utf8mb4_bin AS a", [{ a: 'é' }]),
      gives('passed.show', "SHOW VARIABLES LIKE 'time_zone'", [{ Variable_name: 'time_zone', Value: '+00:00' }]),
      sql('passed.true', 'SELECT 1 = 1'),
      sql('failed.false', 'SELECT 1 = 2'),
      sql('passed.refusal', 'SELECT * FROM nowhere', { allowError: true, assertions: [is('error.code', 1146)] }),
      sql('error.few-params', 'SELECT ?', hopesForRefusal),
      sql('error.same-name', 'SELECT 1 AS a, 2 AS a', hopesForRefusal),
      sql('error.rows', 'SELECT seq FROM seq_1_to_9000000 LIMIT 9000000', hopesForRefusal),
      sql('error.bytes', "SELECT REPEAT('x', 1000000) FROM seq_1_to_40", hopesForRefusal),
    ],
    database(),
    { args: ['--verbose'], env: { TZ: 'America/Lima' } },
  );
  expectVerdictsByKey(run);
  expect(run.stdout).toContain(
    '{"id":9007199254740993,"at":"2023-12-31T22:00:00.12Z","doc":{"id":9007199254740993},"share":0.1,"bits":257,' +
      '"exact":0.1000000000000000000001,"price":2.5,"day":"2024-02-29","plain":"2024-01-01T00:00:10","nothing":null,' +
      '"bytes":"0x00ff","word":"é😀","__proto__":1}',
  );
  expect(run.stdout.match(/past the limit of \d+ (rows|MiB)/g)?.length).toBeGreaterThan(1);
});

test('a number in params is compared exactly', async () => {
  const query = 'SELECT id = ? a, id = ? b, id = ? c FROM orders';
  const tests = [gives('passed.exact', query, [{ a: 1, b: 0, c: 0 }], { params: 'IDS' })];
  // As text, since JavaScript would round them.
  const ids = '[9007199254740993, 9007199254740992, 9007199254740993.1]';
  expectVerdictsByKey(await runTests(JSON.stringify({ project: 'sample', tests }).replace('"IDS"', ids), database()));
});

test('only queries run, and a stopped write is never a refusal', async () => {
  // Relative paths are in the server's own data folder.
  const writes = [
    'DELETE FROM orders',
    'TRUNCATE log',
    'CREATE TABLE made (id int)',
    'COMMIT',
    'SELECT 1; DROP TABLE log',
    "SELECT 1 INTO OUTFILE 'out'",
    "SELECT 1e0INTO DUMPFILE 'out'",
    "SELECT 1--1 INTO OUTFILE 'out'",
    "SELECT 1 /*! INTO OUTFILE 'out' */",
    "SELECT 1 /*M! INTO OUTFILE 'out' */",
    "SELECT 1 # '\nINTO OUTFILE 'out' # '",
    'ANALYZE DELETE FROM orders',
    'EXPLAIN ANALYZE DELETE FROM orders',
    'SET STATEMENT tx_read_only = 0 FOR DELETE FROM orders',
    "LOAD DATA LOCAL INFILE 'none' INTO TABLE log",
    'SELECT /*+ MAX_EXECUTION_TIME(1) */ SLEEP(1)',
    'SELECT note()',
    'SELECT reopen()',
    'SELECT NEXTVAL(tickets)',
  ];
  const reads = [
    "# into\n(SELECT REPLACE('into; it\\'s', 'a', 'b') AS `delete`); -- update",
    'WITH a AS (SELECT 1) SELECT * FROM a',
    'SHOW CREATE TABLE orders',
    'DESCRIBE orders',
    'EXPLAIN SELECT 1',
    'VALUES (1)',
    "SELECT 'it\\'s an update; isn\\'t it'",
    'SELECT "say \\"delete\\" now"',
  ];
  const run = await runTests(
    [
      ...writes.map((query, n) => sql(`error.${n}`, query, hopesForRefusal)),
      ...reads.map((query, n) => sql(`passed.${n}`, query)),
    ],
    database(),
  );
  expectVerdictsByKey(run);
  for (const { verdict, message } of run.document.results)
    if (verdict === 'error') expect(message).toContain('is read-only');
  expect(await ask('SELECT (SELECT count(*) FROM orders), (SELECT count(*) FROM log)')).toEqual([[1, 0]]);
});

test.each([
  ['', 'passed', 'passed', 'error'],
  ['ANSI', 'passed', 'error', 'error'],
  ['NO_BACKSLASH_ESCAPES', 'error', 'error', 'passed'],
])('a quote ends where the sql_mode [%s] ends it', async (mode, ...verdicts) => {
  const queries = [
    `SELECT 1 AS '\\' INTO OUTFILE "out" -- '`,
    `SELECT 1 AS "\\" INTO OUTFILE 'out' -- "`,
    `SELECT '\\', ' INTO OUTFILE "out" -- '`,
  ];
  await ask(`SET GLOBAL sql_mode = '${mode}'`);
  const tests = queries.map((query, n) => sql(`${verdicts[n]}.${n}`, query));
  const run = await runTests(tests, database()).finally(() => ask('SET GLOBAL sql_mode = DEFAULT'));
  expectVerdictsByKey(run);
  for (const { verdict, message } of run.document.results)
    if (verdict === 'error') expect(message).toContain('INTO writes');
});

test('rollback and role are errors, and nothing is written', async () => {
  const run = await runTests(
    [
      sql('error.rollback', 'INSERT INTO log VALUES (1)', { requires: ['writes'], rollback: true, ...hopesForRefusal }),
      sql('error.role', 'SELECT 1', { role: 'clerk', ...hopesForRefusal }),
    ],
    database(),
    { environment: { labels: ['writes'] } },
  );
  expectVerdictsByKey(run);
  for (const { message } of run.document.results) expect(message).toContain('needs a postgres target');
  expect(await ask('SELECT count(*) FROM log')).toEqual([[0]]);
});

test("a session's state does not reach the next test on it", async () => {
  const query = "SELECT @seen a, IS_FREE_LOCK('door') b, @seen := 1 c, GET_LOCK('door', 0) d, CONNECTION_ID() id";
  const assertions = [is('rows[0].a', null), is('rows[0].b', 1), is('rows[0].d', 1)];
  const tests = [1, 2, 3].map((n) => sql(`passed.${n}`, query, { assertions }));
  const run = await runTests(tests, database({ concurrency: 1 }), { args: ['--verbose'] });
  expectVerdictsByKey(run);
  expect(new Set(run.stdout.match(/"id":\d+/g)).size).toBe(1);
});

test('a query that times out or is killed stops, and is neither a result nor a refusal', async () => {
  const kills = async () => Number((await ask("SHOW GLOBAL STATUS LIKE 'Com_kill'"))[0][1]);
  const before = await kills();
  const run = runTests(
    [
      sql('error.sleep', 'SELECT SLEEP(100)', { timeoutMs: 500 }),
      sql('error.busy', 'SELECT BENCHMARK(1e11, MD5(1))', { timeoutMs: 500, ...hopesForRefusal }),
      sql('error.killed', 'SELECT SLEEP(201)'),
      sql('error.interrupted', 'SELECT SLEEP(202)', hopesForRefusal),
      sql('error.lost', 'SELECT SLEEP(203)', hopesForRefusal),
    ],
    database(),
  );
  for (const [seconds, what] of [
    [201, 'QUERY'],
    [202, 'QUERY'],
    [203, 'CONNECTION'],
  ]) {
    await eventually(async () => (await running(`SLEEP(${seconds})`)).length > 0);
    await ask(`KILL ${what} ${await running(`SLEEP(${seconds})`)}`);
  }
  expectVerdictsByKey(await run);
  // Three are this test's, and the two timeouts add one each.
  expect((await kills()) - before).toBeGreaterThanOrEqual(5);
  await eventually(async () => (await running('SLEEP')).length + (await running('BENCHMARK')).length === 0);
});

test('TLS is as the URL asks, and a failed connection is no refusal and shows no password', async () => {
  const { password, port } = new URL(server.url);
  const targets = {
    'passed.preferred': { url: server.url },
    'passed.verified': { url: server.url, tls: { ca } },
    'passed.chain': { url: `${server.url.replace('127.0.0.1', 'localhost')}?ssl-mode=VERIFY_CA&ssl-ca=ca.pem` },
    'passed.off': { url: `${server.url}?sslMode=disabled` },
    'passed.off-unoffered': { url: plain.url },
    'error.unoffered': { url: `${plain.url}?ssl-mode=REQUIRED` },
    'error.untrusted': { url: `${server.url}?ssl=true` },
    'error.name': { url: server.url.replace('127.0.0.1', 'localhost'), tls: { ca } },
    'error.login': { url: server.url.replace(password, 'wrong-password') },
    'error.closed': { url: server.url.replace(`:${port}/`, `:${await closedPort()}/`) },
  };
  const query =
    "SELECT variable_value <> '' tls, ? word FROM information_schema.session_status WHERE variable_name = 'ssl_cipher'";
  const nameOf = (key) => key.replace('.', '-');
  const run = await runTests(
    Object.keys(targets).map((key) =>
      sql(key, query, {
        target: nameOf(key),
        params: [password],
        allowError: true,
        assertions: [is('rows[0].tls', key.includes('.off') ? 0 : 1)],
      }),
    ),
    Object.fromEntries(Object.entries(targets).map(([key, fields]) => [nameOf(key), { type: 'mysql', ...fields }])),
    { args: ['--verbose'], files: { 'ca.pem': ca } },
  );
  expectVerdictsByKey(run);
  expect(run.stdout).toContain('refused the login');
  expect(run.stdout + run.stderr + JSON.stringify(run.document)).not.toContain(password);
});

test.each(['multipleStatements=true', 'ssl-mode=maybe', 'ssl=true&ssl-mode=DISABLED'])(
  '?%s is refused',
  async (query) => {
    const run = await verdict(['run'], {
      cwd: projectWith([sql('a', 'SELECT 1')], database({ url: '${env.DATABASE_URL}' })),
      env: { DATABASE_URL: `${server.url}?${query}` },
    });
    expect(run.code).toBe(2);
    expect(run.stderr).toMatch(/"(multipleStatements|ssl-mode)" in the database URL/);
    expect(run.stderr).not.toContain(new URL(server.url).password);
  },
);

import { connect, createServer } from 'node:net';
import pg from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { createDatabase } from '../support/postgres.ts';
import { closedPort, eventually, listen } from '../support/servers.ts';
import { runTests, testOf } from '../support/verdict.ts';

let url: string;
let admin: pg.Client;
beforeAll(async () => {
  url = await createDatabase();
  admin = new pg.Client(url);
  await admin.connect();
  await admin.query(`
    CREATE TABLE orders (id serial PRIMARY KEY); INSERT INTO orders DEFAULT VALUES;
    CREATE TYPE mood AS ENUM ('calm', 'busy');
    CREATE DOMAIN amount AS int8; CREATE DOMAIN stock AS amount; CREATE DOMAIN flag AS boolean;
    CREATE DOMAIN pair AS int[]; CREATE DOMAIN stocks AS stock[]; CREATE DOMAIN doc AS jsonb; CREATE DOMAIN word AS text;
    CREATE FUNCTION purge() RETURNS void LANGUAGE sql AS 'DELETE FROM orders';
    ALTER DATABASE "${new URL(url).pathname.slice(1)}" SET DateStyle = 'SQL, DMY';
    ALTER DATABASE "${new URL(url).pathname.slice(1)}" SET TimeZone = 'Asia/Kathmandu'`);
});
afterAll(() => admin.end());

const sql = (key, query, spec = {}) => testOf(key, 'sql', { query, ...spec });
const reads = (key, query, ...assertions) => sql(key, query, { assertions });
const hopesForRefusal = { allowError: true, assertions: [is('ok', false)] };
const database = (fields = {}) => ({ database: { type: 'postgres', url, ...fields } });

test('values come back exact, and the same in any time zone', async () => {
  const columns = `9007199254740993::int8 AS id, 0.1000000000000000000001::numeric AS long, 2.50::numeric AS price, 'NaN'::float8 AS nan,
    '{"id": 9007199254740993}'::jsonb AS doc, date '2024-02-29' AS day, timestamp '2024-01-01 00:00:00.5' AS plain,
    timestamptz '2024-01-01 00:00:00.123456+02' AS moment, NULL AS nothing, true AS yes, ARRAY[[1, NULL]]::int8[] AS grid,
    ARRAY['calm']::mood[] AS moods, ARRAY['a,b', 'NULL'] AS texts, '{not a list}' AS braces, 1 AS __proto__`;
  const run = await runTests(
    [
      reads('passed.types', `SELECT ${columns}`),
      sql(
        'passed.params',
        "SELECT $1::text AS a, 2 = ANY($2) AS b, $3::jsonb -> 'k' AS c, $4::int AS d, $5::jsonb AS e",
        {
          params: ["'; DELETE FROM orders; --", [1, 2], { k: 1 }, null, [1]],
          assertions: [is('rows', [{ a: "'; DELETE FROM orders; --", b: true, c: 1, d: null, e: [1] }])],
        },
      ),
      reads('error.same-name', 'SELECT 1 AS a, 2 AS a'),
    ],
    database(),
    { args: ['--verbose'], env: { TZ: 'America/Lima' } },
  );
  expectVerdictsByKey(run);
  expect(run.stdout).toContain(
    '{"id":9007199254740993,"long":0.1000000000000000000001,"price":2.5,"nan":"NaN","doc":{"id":9007199254740993},"day":"2024-02-29",' +
      '"plain":"2024-01-01T00:00:00.5","moment":"2023-12-31T22:00:00.123456Z","nothing":null,"yes":true,"grid":[[1,null]],' +
      '"moods":["calm"],"texts":["a,b","NULL"],"braces":"{not a list}","__proto__":1}',
  );
});

test('a domain reads as its base type, at any depth of arrays', async () => {
  const values = {
    '7::stock': 7,
    'ARRAY[[1, NULL]]::amount[]': [[1, null]],
    "'[0:1]={1,2}'::stock[]": [1, 2],
    "'{3}'::stocks": [3],
    "'{1,2}'::pair": [1, 2],
    "ARRAY['{1,2}'::pair, '{3}'::pair]": [[1, 2], [3]],
    'ARRAY[false]::flag[]': [false],
    "ARRAY[jsonb_build_object('a', 1)]::doc[]": [{ a: 1 }],
    "ARRAY['1', '{2}']::word[]": ['1', '{2}'],
    "'{1}'::word": '{1}',
    'ARRAY[5]::information_schema.cardinal_number[]': [5],
    "ARRAY[date '2024-02-29']": ['2024-02-29'],
    'ARRAY[int4range(1, 3)]': ['[1,3)'],
    'int4multirange(int4range(1, 3))': '{[1,3)}',
    "ARRAY[box '(1,1),(0,0)']": '{(1,1),(0,0)}',
  };
  const tests = Object.entries(values).map(([text, value], index) =>
    reads(`passed.${index}`, `SELECT ${text} AS v`, is('rows[0].v', value)),
  );
  expectVerdictsByKey(await runTests(tests, database()));
});

test("a query that answers no does not pass on the subject's own fields", async () => {
  const run = await runTests(
    [
      reads('failed.false', 'SELECT false AS ok', is('ok', true)),
      reads('failed.null', 'SELECT NULL AS ok', { path: '$.ok', op: 'truthy' }),
      reads('failed.second', 'SELECT * FROM (VALUES (true), (false)) checks (ok)', is('ok', true)),
      reads('failed.no-rows', 'SELECT true AS ok WHERE false', is('ok', true)),
      reads('failed.count', 'SELECT 0 AS rowCount', is('rowCount', 1)),
      reads('failed.rows', 'SELECT 0 AS rows', { path: 'rows', op: 'truthy' }),
      reads('failed.error', "SELECT 'disk full' AS error", { path: 'error', op: 'missing' }),
      reads('failed.bare', 'SELECT 1 = 2'),
      reads('passed.true', 'SELECT true AS ok', is('ok', true)),
      reads('passed.ping', 'SELECT 1 AS ok', is('ok', true)),
      reads(
        'passed.column',
        'SELECT false AS ok, 3 AS rows',
        is('rows[0].ok', false),
        is('rows', [{ ok: false, rows: 3 }]),
      ),
      reads('passed.expected', 'SELECT false AS done', is('rows[0].done', false)),
      reads('passed.bare', 'SELECT 1 = 1'),
      reads('passed.record', 'SELECT 1 AS id, false AS done'),
    ],
    database(),
  );
  expectVerdictsByKey(run);
  expect(run.results['failed.false'].message).toContain('rows[0].ok');
  expect(run.results['failed.second'].message).toContain('rows[1].ok');
  expect(run.results['failed.count'].message).toContain('rows[0].rowcount');
});

test('nothing can write, and the guard never passes for a refusal', async () => {
  const attempts = [
    'DELETE FROM orders',
    'DELETE FROM no_such_table',
    'COMMIT; DELETE FROM orders',
    'SELECT 1; DELETE FROM orders',
    'COMMIT',
    '; DELETE FROM orders',
    '/* /* */ SELECT */ DELETE FROM orders',
    '-- SELECT\rDELETE FROM orders',
    'WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone',
    'WITH x AS (SELECT 1) DELETE FROM orders',
    'DO $$ BEGIN DELETE FROM orders; END $$',
    'SELECT purge()',
    "SELECT nextval('orders_id_seq')",
    "SELECT setval('orders_id_seq', 50)",
    'SELECT * INTO copied FROM orders',
    'SELECT * FROM orders FOR UPDATE',
    'COPY orders TO STDOUT',
    'COPY orders FROM STDIN',
    'EXPLAIN ANALYZE DELETE FROM orders',
    'EXPLAIN ANALYZE CREATE TABLE copied AS SELECT 1',
    'SET TRANSACTION READ WRITE',
    "SELECT set_config('transaction_read_only', 'off', true), purge()",
    'LOCK orders',
    '-- only a comment',
  ];
  expectVerdictsByKey(
    await runTests(
      attempts.map((query, index) => sql(`error.${index}`, query, hopesForRefusal)),
      database(),
    ),
  );
  const { rows } = await admin.query(
    "SELECT count(*)::int AS orders, (SELECT last_value::int FROM orders_id_seq), to_regclass('copied') AS copied FROM orders",
  );
  expect(rows).toEqual([{ orders: 1, last_value: 1, copied: null }]);
});

test('what only reads is fine, and leaves nothing for the next test', async () => {
  expectVerdictsByKey(
    await runTests(
      [
        reads('passed.comments', "-- first\n/* a /* nested */ one */ (select ';' AS a); -- last", is('rows[0].a', ';')),
        reads('passed.dollars', 'SELECT $${"a":1}$$::jsonb AS doc', is('rows[0].doc', { a: '${database.ONE}' })),
        sql('error.params', 'SELECT $1::int', hopesForRefusal),
        reads('passed.show', 'SHOW transaction_read_only', is('rows[0].transaction_read_only', 'on')),
        reads('passed.explain', 'EXPLAIN SELECT * FROM orders', { path: 'rowCount', op: 'atLeast', value: 1 }),
        reads('passed.leave', "SELECT pg_advisory_lock(7), set_config('application_name', 'left', false)"),
        reads('error.leave', 'SELECT pg_advisory_lock(8), 1 / (n - 2) FROM generate_series(1, 2) n'),
        reads(
          'passed.clean',
          "SELECT current_setting('application_name') AS name, count(*) AS locks FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()",
          is('rows[0]', { name: 'verdict', locks: 0 }),
        ),
        sql('passed.refusal', 'SELECT * FROM nowhere', { allowError: true, assertions: [is('error.code', '42P01')] }),
        sql('passed.syntax', 'SELEC 1', { allowError: true, assertions: [is('error.code', '42601')] }),
        sql('failed.no-refusal', 'SELECT 1', hopesForRefusal),
      ],
      database({ concurrency: 1, vars: { ONE: 1 } }),
    ),
  );
});

test('an outage, a wrong login, a timeout and a lost connection stay errors, each of its own test', async () => {
  const wrong = Object.assign(new URL(url), { password: 'not-the-password' }).href;
  const run = await runTests(
    [
      sql('error.timeout', 'SELECT pg_sleep(600) AS abandoned', { ...hopesForRefusal, timeoutMs: 500 }),
      sql('error.lost', 'SELECT pg_terminate_backend(pg_backend_pid())', hopesForRefusal),
      sql('passed.after', 'SELECT 1'),
      sql('error.rows', 'SELECT generate_series(1, 1000000000)', hopesForRefusal),
      sql('error.bytes', "SELECT repeat('x', 40000000)", hopesForRefusal),
      reads('passed.at-limit', 'SELECT generate_series(1, 100000)', is('rowCount', 100_000)),
      ...['down', 'wrong', 'tls'].map((target) => sql(`error.${target}`, 'SELECT 1', { ...hopesForRefusal, target })),
      sql('passed.prefer', 'SELECT 1', { target: 'prefer' }),
    ],
    {
      ...database({ concurrency: 1 }),
      down: { type: 'postgres', url: `postgres://127.0.0.1:${await closedPort()}/none` },
      wrong: { type: 'postgres', url: wrong },
      tls: { type: 'postgres', url: `${url}?sslmode=require` },
      prefer: { type: 'postgres', url: `${url}?sslmode=prefer` },
    },
  );
  expectVerdictsByKey(run);
  expect(run.results['error.rows'].message).toMatch(/100000 rows/);
  expect(run.results['error.bytes'].message).toMatch(/32 MiB/);
  expect(run.results['error.wrong'].failure.classification).toBe('auth-or-test-data-failure');
});

test('a query that the deadline cuts short is cancelled on the server', async () => {
  const run = await runTests(
    [sql('error.slow', 'SELECT pg_sleep(600) AS deserted', { timeoutMs: 600_000 })],
    database(),
    { args: ['--deadline', '2s'] },
  );
  expect(run.code).toBe(4);
  await eventually(
    async () =>
      (await admin.query("SELECT FROM pg_stat_activity WHERE query LIKE 'SELECT pg_sleep(600)%'")).rowCount === 0,
  );
});

test('queries that keep their sessions busy get all eight, and quick ones share what there is', async () => {
  await admin.query('SELECT pg_advisory_lock(8)');
  const blocked = Array.from({ length: 8 }, (_, index) =>
    sql(`passed.blocked-${index}`, 'SELECT pg_advisory_xact_lock_shared(8)'),
  );
  const quick = Array.from({ length: 200 }, (_, index) =>
    reads(`passed.quick-${index}`, `SELECT ${index} AS n, pg_backend_pid() AS pid`, is('rows[0].n', index)),
  );
  const running = runTests([...blocked, ...quick], database(), { args: ['--verbose'] });
  await eventually(
    async () => (await admin.query('SELECT FROM pg_locks WHERE objid = 8 AND NOT granted')).rowCount === 8,
  );
  await admin.query('SELECT pg_advisory_unlock(8)');
  const run = await running;
  expectVerdictsByKey(run);
  expect(new Set(quick.map(({ key }) => run.results[key].subject.rows[0].pid)).size).toBeLessThanOrEqual(8);
});

test('tests do not wait for sessions that never open', async () => {
  const real = new URL(url);
  let count = 0;
  const relay = createServer((near) => {
    if (++count > 3) near.pipe(connect(Number(real.port), real.hostname).on('error', () => {})).pipe(near);
  });
  const stalling = Object.assign(new URL(url), { port: await listen(relay) }).href;
  // The later ones would run out of time before the first three gave up.
  const tests = [
    ...[1, 2, 3].map((index) => sql(`error.stalled-${index}`, 'SELECT 1', { timeoutMs: 4000 })),
    ...[1, 2, 3].map((index) => sql(`passed.later-${index}`, 'SELECT 1', { timeoutMs: 3900 })),
  ];
  expectVerdictsByKey(await runTests(tests, database({ url: stalling })));
});

import pg from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { sqlKind } from '../../kinds/sql/definition.ts';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { createDatabase, startPooler } from '../support/postgres.ts';
import { projectWith, runTests, testOf, verdict } from '../support/verdict.ts';

let url: string;
let admin: pg.Client;
const clerk = `Clerk "${process.pid}"; --`;
beforeAll(async () => {
  url = await createDatabase();
  admin = new pg.Client(url);
  await admin.connect();
  const role = pg.escapeIdentifier(clerk);
  await admin.query(`
    CREATE TABLE customers (id int PRIMARY KEY); INSERT INTO customers VALUES (1), (2);
    CREATE TABLE orders (id serial, customer int REFERENCES customers INITIALLY DEFERRED, total int CHECK (total >= 0));
    CREATE ROLE ${role}; GRANT ALL ON orders, orders_id_seq TO ${role};
    ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON orders USING (customer::text = current_setting('app.customer', true));
    CREATE PROCEDURE commits() LANGUAGE plpgsql AS 'BEGIN COMMIT; END'`);
});
afterAll(() => admin.end());

const read = (key, query, spec = {}) => testOf(key, 'sql', { query, ...spec });
const write = (key, query, spec = {}) => read(key, query, { requires: ['writes'], rollback: true, ...spec });
const has = (path, value) => ({ assertions: [is(path, value)] });
const raises = (code) => ({ allowError: true, ...has('error.code', code) });
const anyRefusal = { allowError: true, ...has('ok', false) };
const order = (customer, total = 1) => `INSERT INTO orders (customer, total) VALUES (${customer}, ${total})`;
const environment = { labels: ['writes'] };

async function check(tests, fields = {}) {
  const run = await runTests(
    tests,
    { database: { type: 'postgres', url, vars: { WORD: "it's" }, ...fields } },
    { environment },
  );
  expectVerdictsByKey(run);
  expect((await admin.query('TABLE orders')).rows).toEqual([]);
  return run.results;
}

test('a write is judged, and rolled back', async () => {
  const asFirst = { before: [order(1), order(2), "SET LOCAL app.customer = '1'"], role: clerk };
  const results = await check([
    write('passed.check', order(1, -1), raises('23514')),
    write('failed.accepted', order(1), raises('23514')),
    write('passed.count', 'UPDATE orders SET total = 2', { before: [order(1), order(2)], ...has('rowCount', 2) }),
    write('passed.returning', `${order(1, 7)} RETURNING total`, has('rows', [{ total: 7 }])),
    write('passed.visible', 'SELECT customer FROM orders', { ...asFirst, ...has('rows', [{ customer: 1 }]) }),
    write('passed.policy', order(2), { ...asFirst, ...raises('42501') }),
    read('passed.role', 'SELECT current_user AS name', { role: clerk, ...has('rows[0].name', clerk) }),
    read('error.role-writes', `WITH w AS (${order(1)}) SELECT 1`, { role: clerk, ...anyRefusal }),
    read('error.no-role', 'SELECT 1', { role: 'nobody here', ...anyRefusal }),
    read('error.none', 'SELECT 1', { role: 'none' }),
    write('error.before', order(1, -1), { before: ['SELECT 1', order(1, -1)], ...raises('23514') }),
    write('error.deferred', order(9)),
    write('passed.deferred', order(9), raises('23503')),
    write('error.deferred-before', order(1), { before: [order(9)], ...raises('23503') }),
    write('passed.still-deferred', `DO 'BEGIN ${order(8)}; INSERT INTO customers VALUES (8); END'`, {
      before: [order(1)],
    }),
    write('passed.types', 'SELECT ARRAY[7]::amount[] AS v', {
      before: ['CREATE DOMAIN amount AS int8'],
      ...has('rows[0].v', [7]),
    }),
    write('passed.texts', 'TABLE t', {
      before: [
        'CREATE TEMP TABLE t AS SELECT $${"a": 1}$$::jsonb AS doc, NULL AS word',
        { query: 'UPDATE t SET word = $1', params: ['${database.WORD}'] },
      ],
      ...has('rows', [{ doc: { a: 1 }, word: "it's" }]),
    }),
    write('passed.dollars', 'SELECT 1', { before: ['SELECT $${"a": 1}$$::jsonb'] }),
  ]);
  expect(results['error.before'].message).toMatch(/before\[1\] failed: .*23514/);
  // An outage's message is shown to a model, and this one may quote rows.
  expect(results['error.before'].failure.classification).not.toMatch(/environment|auth/);
  expect(results['error.no-role'].message).toContain('taking the role "nobody here"');
});

test('no statement ends the transaction', async () => {
  const statements = [
    ...['COMMIT', 'end', 'ABORT', 'ROLLBACK', 'COMMIT AND CHAIN', ';COMMIT', '/* a /* b */ */ -- c\nCOMMIT'],
    ...["PREPARE /**/ TRANSACTION 'a'", 'SELECT 1; COMMIT', "DO 'BEGIN COMMIT; END'", 'CALL commits()'],
    ...[
      'RELEASE verdict_open',
      'COPY orders FROM STDIN',
      'COPY orders TO STDOUT',
      'CREATE INDEX CONCURRENTLY ON orders (id)',
    ],
  ];
  await check(
    statements.flatMap((text, index) => [
      write(`error.query-${index}`, text, { before: [order(1)], ...anyRefusal }),
      write(`error.before-${index}`, order(1), { before: [order(1), text], ...anyRefusal }),
    ]),
  );
});

test('a "not ok" line is red unless the test expects it', async () => {
  const line = "SELECT 'not ok 1 - totals' AS line";
  const contains = (value) => ({ assertions: [{ path: 'rows[0].line', op: 'contains', value }] });
  await check([
    write('passed.ok', "SELECT 'ok 1' AS line"),
    write('passed.todo', "SELECT 'not ok 1 # TODO later' AS line"),
    write('passed.expected', line, contains('not ok')),
    write('failed.bare', line),
    write('failed.count', line, has('rowCount', 1)),
    write('failed.loose', line, contains('ok')),
    write('failed.second', `${line} UNION ALL SELECT 'not ok 2'`, contains('not ok')),
    write('error.before', 'SELECT 1', { before: [line] }),
  ]);
});

test('a deadlock is an error', async () => {
  const lock = (id) => `SELECT FROM customers WHERE id = ${id} FOR UPDATE`;
  const bothLocked = `DO $$ BEGIN PERFORM nextval('met'); WHILE (SELECT last_value FROM met) < 2 LOOP PERFORM pg_sleep(0.01); END LOOP; END $$`;
  await admin.query('CREATE SEQUENCE met');
  const tests = [1, 2].map((id) =>
    write(`lock.${id}`, lock(3 - id), { before: [lock(id), bothLocked], ...anyRefusal }),
  );
  const { document } = await runTests(tests, { database: { type: 'postgres', url } }, { environment });
  expect(document.results.map(({ verdict }) => verdict).sort()).toEqual(['error', 'failed']);
});

test.each(['direct', 'pooled'])('nothing reaches the next test on a %s connection', async (way) => {
  const pooler = way === 'pooled' ? await startPooler(url, 'SELECT 1') : undefined;
  const before = [
    order(1),
    'PREPARE p AS SELECT 1',
    'SELECT pg_advisory_lock(1)',
    'CREATE TEMP TABLE t ()',
    "SET app.customer = '1'",
  ];
  const state = `SELECT current_user = session_user AS own, to_regclass('t') AS t, current_setting('app.customer', true) AS setting,
    (SELECT count(*) FROM pg_prepared_statements) AS prepared, pg_advisory_unlock(1) AS locked`;
  const clean = [{ own: true, t: null, setting: pooler ? '' : null, prepared: 0, locked: false }];
  const tests = [
    write('passed.litter', 'SELECT 1', { before, role: clerk }),
    write('error.fails', 'SELECT 1 / 0', { before, role: clerk }),
    write('error.timeout', 'SELECT pg_sleep(600)', { before, timeoutMs: 1000, ...anyRefusal }),
  ].flatMap((each, index) => [
    each,
    read(`passed.clean-${index}`, state, has('rows', clean)),
    read(`passed.sequence-${index}`, 'SELECT lastval()', raises('55000')),
  ]);
  await check(tests, { url: pooler?.url ?? url, concurrency: 1 }).finally(() => pooler?.stop());
  const sleeping = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
  expect((await admin.query(sleeping)).rowCount).toBe(0);
});

test('mistakes are refused before the run', async () => {
  const tests = [
    read('a', 'SELECT 1', { rollback: true }),
    read('b', 'SELECT 1', { before: ['SELECT 1'] }),
    write('c', 'SELECT 1', { before: ['SELECT ${uuid}', { query: 'SELECT ${uuid}' }] }),
  ];
  const { stderr } = await verdict(['run'], { cwd: projectWith(tests, { database: { type: 'postgres', url } }) });
  expect(stderr).toContain('"rollback" needs "requires: [writes]"');
  expect(stderr).toContain('"before" needs "rollback: true"');
  expect(stderr.match(/cannot hold a placeholder/g)).toHaveLength(2);
});

test('a model may not write or change such a test unread', () => {
  const { couldChangeData, weakening } = sqlKind.authoring;
  const query = 'SELECT 1';
  expect([{}, { rollback: true }, { role: 'a' }].map((spec) => couldChangeData({ query, ...spec }))).toEqual([
    false,
    true,
    true,
  ]);
  expect(weakening.reason({ query, rollback: true }, { query: 'DROP TABLE orders', rollback: true })).toContain(
    'may write',
  );
});

test('the label may come from the defaults, a flow or a fixture', async () => {
  const step = { kind: 'sql', spec: { query: order(1), rollback: true } };
  const requires = ['writes'];
  const flow = (spec) => testOf('passed.flow', 'flow', { steps: [step], ...spec });
  const manifests = (labels) =>
    [
      { defaults: labels, tests: [testOf('passed.own', 'sql', step.spec), flow({})] },
      { tests: [flow(labels)] },
      {
        fixtures: { f: { ...labels, steps: [step], cleanup: [step] } },
        tests: [read('passed.uses', 'SELECT 1', { uses: ['f'] })],
      },
    ].map((manifest) => JSON.stringify({ project: 'sample', ...manifest }));
  for (const manifest of manifests({ requires })) await check(manifest);
  for (const manifest of manifests({})) await expect(check(manifest)).rejects.toThrow('"rollback" needs');
});

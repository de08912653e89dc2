import fc from 'fast-check';
import pg from 'pg';
import { expect, test } from 'vitest';
import { mysql } from '../../kinds/sql/mysql/driver.ts';
import { postgres } from '../../kinds/sql/postgres/driver.ts';
import { createDatabase } from '../support/postgres.ts';
import { runTests, testOf } from '../support/verdict.ts';

const refused = [
  'DELETE FROM t',
  'SELECT 1; SELECT 2',
  "SELECT '\\'; SELECT 2",
  'WITH d AS (DELETE FROM t RETURNING id) SELECT * FROM d',
  'with d as materialized (update public.t x set id = 2 returning id) table d',
  'WITH a AS (SELECT 1) INSERT INTO t TABLE a',
  'WITH a AS (SELECT 1) DELETE FROM t',
  'SELECT * INTO copy FROM t',
  'SELECT * FROM t FOR UPDATE',
  '/* SELECT */ COMMIT',
];
const run = [
  'SELECT 1; -- the end; really',
  'SELECT 1;;',
  `SELECT '; DELETE' AS d, E'\\'; x', 1 AS "a; into b", $a$ ; $$ into $a$ AS c /* /* ; */ into x */`,
  'SELECT 1 AS into, t.update, (delete) delete FROM t',
  'WITH a AS (SELECT 1) SELECT (1) delete FROM a',
  "SELECT substring('abc' FOR share) FROM t",
  'EXPLAIN INSERT INTO t VALUES (1)',
  'SHOW search_path',
];

test('what is foreseen to be refused is what PostgreSQL and the guard refuse', async () => {
  const url = await createDatabase();
  const admin = new pg.Client(url);
  await admin.connect();
  await admin.query('CREATE TABLE t (id int, update int, delete int, share int)').finally(() => admin.end());
  const queries = [...refused, ...run];
  const tests = queries.map((query, index) => testOf(`q${index}`, 'sql', { query }));
  const { document } = await runTests(tests, { database: { type: 'postgres', url } });
  expect(queries.filter((_, index) => /an SQL test is read-only/.test(document.results[index].message))).toEqual(
    refused,
  );
  expect(queries.filter((_, index) => document.results[index].verdict === 'passed')).toEqual(run);
  expect(queries.filter((query) => postgres.refusalOf(query, false))).toEqual(refused);
});

test('with rollback a write may run, and on MySQL whatever some sql_mode allows', () => {
  const rule = 'CREATE RULE r AS ON INSERT TO t DO (NOTIFY a; NOTIFY b)';
  const statements = ['DELETE FROM t', rule, 'COMMIT', 'DELETE FROM t; COMMIT'];
  expect(statements.filter((query) => postgres.refusalOf(query, true))).toEqual(statements.slice(2));
  const queries = ['DESCRIBE t', "SELECT 'a\\'; b'", 'SELECT 1; SELECT 2', 'SELECT 1 INTO @a'];
  expect(queries.filter((query) => mysql.refusalOf(query, false))).toEqual(queries.slice(2));
  expect(mysql.refusalOf('SELECT 1', true).message).toContain('postgres');
});

test('any text is read to its end', () => {
  const piece = fc.constantFrom(...`' " E' \\ $$ $a$ $1 /* */ -- \n ; ( ) x`.split(' '), ' ');
  const reads = (pieces) => void postgres.refusalOf(`SELECT ${pieces.join('')}`, false);
  expect(fc.check(fc.property(fc.array(piece), reads), { seed: 1, numRuns: 2000 }).failed).toBe(false);
});

import pg from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { createDatabase, startPooler } from '../support/postgres.ts';
import { runTests, testOf } from '../support/verdict.ts';

let url: string;
let pooler: Awaited<ReturnType<typeof startPooler>>;
let application: pg.Client;
beforeAll(async () => {
  url = await createDatabase();
  pooler = await startPooler(url, 'SET search_path = shop, public; SET statement_timeout = 77000');
  application = new pg.Client(pooler.url);
  await application.connect();
  await application.query(`CREATE FUNCTION public.litter() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
    PERFORM pg_advisory_lock(20), pg_advisory_lock(20), pg_advisory_lock_shared(-1, 2), set_config('search_path', 'public', false);
    EXECUTE 'PREPARE litter AS SELECT 1';
  END $$`);
});
afterAll(async () => {
  await application.end();
  await pooler.stop();
});

const sql = (key, query, spec = {}) => testOf(key, 'sql', { query, ...spec });
const untidy = [
  sql('passed.function', 'SELECT litter()'),
  sql('passed.again', 'SELECT litter()'),
  sql('error.fails', 'SELECT pg_advisory_lock(21), 1 / (n - 2) FROM generate_series(1, 2) n'),
  sql('error.timeout', 'SELECT pg_advisory_lock(22), pg_sleep(600)', { timeoutMs: 1500 }),
  sql('error.rows', 'SELECT pg_advisory_lock_shared(23), generate_series(1, 200000)'),
  sql('error.syntax', 'SELEC 1'),
  sql('passed.same-key', 'SELECT pg_advisory_lock(-5000000000)'),
  sql('passed.unlock', 'SELECT pg_advisory_unlock_all()'),
];
const session = `SELECT pg_backend_pid() AS pid, current_setting('search_path') AS path,
  current_setting('statement_timeout') AS timeout, ARRAY(SELECT name FROM pg_prepared_statements) AS prepared,
  ARRAY(SELECT concat_ws(' ', classid, objid, mode) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid() ORDER BY 1) AS locks`;

test("behind a pooler, a test's locks and settings go and everyone else's stay", async () => {
  await application.query(`PREPARE theirs AS SELECT 1;
    SELECT pg_advisory_lock(-5000000000), pg_advisory_lock(-5000000000), pg_advisory_lock_shared(-3, 4)`);
  const [before] = (await application.query(session)).rows;
  expect(before).toMatchObject({ path: 'shop, public', timeout: '77s', prepared: ['theirs'], locks: { length: 2 } });

  const seesPath = sql('passed.path', 'SHOW search_path', { assertions: [is('rows[0].search_path', 'shop, public')] });
  expectVerdictsByKey(
    await runTests([...untidy, seesPath], { database: { type: 'postgres', url: pooler.url, concurrency: 1 } }),
  );
  expect((await application.query(session)).rows).toEqual([before]);
  const { rows } = await application.query('SELECT pg_advisory_unlock(-5000000000) AS held FROM generate_series(1, 3)');
  expect(rows.map(({ held }) => held)).toEqual([true, true, false]);
});

test('on a connection of its own, a test leaves nothing for the next', async () => {
  const clean = sql('passed.clean', session, { assertions: [is('rows[0].locks', []), is('rows[0].prepared', [])] });
  const tests = untidy.flatMap((each, index) => [each, { ...clean, key: `passed.clean-${index}` }]);
  expectVerdictsByKey(await runTests(tests, { database: { type: 'postgres', url, concurrency: 1 } }));
});

import { sql } from 'kysely';
import PgBoss from 'pg-boss';
import { expect, it } from 'vitest';
import { on, Queues } from '../../../runner/fleet/queue.ts';
import { pageTest, startFleet } from '../../support/fleet.ts';
import { createDatabase } from '../../support/postgres.ts';
import { eventually } from '../../support/servers.ts';
import { startServer, storeAt } from '../../support/stores.ts';

const rowsOf = async ({ database }, text) => (await sql.raw(text).execute(database.read)).rows;
const inSchema = (url, schema) => `${url}?options=${encodeURIComponent(`-c search_path="${schema}"`)}`;

it('keeps the queues of stores in one database apart, whatever their schemas are called', async () => {
  const url = await createDatabase();
  const admin = await storeAt(url);
  const all = [];
  for (const schema of ['one', 'One', 'é'.repeat(30)]) {
    await rowsOf(admin, `create schema "${schema}"`);
    all.push(await Queues.open((await storeAt(inSchema(url, schema))).database));
  }
  await all[0].make('same');
  await all[0].boss.send('same', {});
  expect(await Promise.all(all.map(({ boss }) => boss.getQueueSize('same')))).toEqual([1, 0, 0]);
  const schemas = await rowsOf(admin, "select schemaname from pg_tables where tablename = 'job'");
  expect(schemas).toHaveLength(3);
  expect(schemas).toContainEqual({ schemaname: 'verdict_queue_one' });
});

it("opens beside an application's pg-boss that its role may not read", async () => {
  const url = new URL(await createDatabase());
  const admin = await storeAt(url.href);
  await new PgBoss({ ...on(admin.database.read), supervise: false, schedule: false }).start();
  const role = url.pathname.slice(1);
  await rowsOf(
    admin,
    `create role ${role} login password '${url.password}'; grant create on database ${role} to ${role};
    create schema own authorization ${role}`,
  );
  url.username = role;
  expect(await Queues.open((await storeAt(inSchema(url.href, 'own'))).database)).toMatchObject({ schema: 'own' });
});

it('carries over the waiting and the taken jobs of release 0.1.0, and no others', async () => {
  const fleet = await startFleet([pageTest('held-a'), pageTest('held-b')], { args: ['--lease', '4s'] });
  const worker = await fleet.worker();
  const runId = await fleet.begin();
  await eventually(() => fleet.site.visits('held-a') + fleet.site.visits('held-b'));
  await eventually(() => fleet.output.stderr.includes('to the fleet'));
  for (const { child } of [worker, fleet]) child.kill('SIGKILL');
  await Promise.all([worker.done, fleet.done]);

  // That release had the same tables, in the schema that other stores and applications share.
  const store = await storeAt(fleet.store);
  const queues = await Queues.open(store.database);
  await queues.make('other');
  await queues.boss.send('other', {});
  await rowsOf(store, 'alter schema verdict_queue_public rename to pgboss');
  const jobsIn = (schema) => rowsOf(store, `select * from ${schema}.job where name <> 'other' order by state`);
  const before = await jobsIn('pgboss');
  expect(before.map(({ state }) => state)).toEqual(['created', 'active']);

  await Promise.all([store, await storeAt(fleet.store)].map(({ database }) => Queues.open(database)));
  expect(await jobsIn('verdict_queue_public')).toEqual(before);
  expect(await rowsOf(store, 'select name from pgboss.job')).toEqual([{ name: 'other' }]);
  fleet.site.release();
  const server = await startServer(fleet.cwd, ['--fleet', '--store', fleet.store]);
  await fleet.worker();
  expect(await server.finished(runId)).toMatchObject({ status: 'completed', summary: { total: 2, passed: 2 } });
});

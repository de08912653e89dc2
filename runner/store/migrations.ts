import { sql } from 'kysely';
import type { Database, Queries } from './tables.ts';
import { upgradeChannels, upgradeScopes } from './upgrade-scopes.ts';
import { upgradeUptime } from './upgrade-uptime.ts';

const dialects = {
  sqlite: {
    serial: 'integer primary key autoincrement',
    bytes: 'blob',
    now: "(julianday('now') - 2440587.5) * 86400000",
  },
  postgres: {
    serial: 'serial primary key',
    bytes: 'bytea',
    now: '(1000 * extract(epoch from clock_timestamp()))::float8',
  },
};

/** A store's version is the number of these that have been applied. Append only; never edit a released one. */
const migrations: ((dialect: (typeof dialects)['sqlite']) => (string | ((queries: Queries) => Promise<void>))[])[] = [
  ({ serial, bytes }) => [
    'create table verdict_migrations (version integer primary key)',
    'create table verdict_scopes (id text primary key, head text not null, tests text not null)',
    `create table verdict_runs (seq ${serial}, id text not null unique, scope text not null,
       at double precision not null, summary text, head text not null)`,
    'create index verdict_runs_of_scope on verdict_runs (scope, at, seq)',
    `create table verdict_results (run integer not null, position integer not null, key text not null,
       body text not null, primary key (run, position))`,
    `create table verdict_evidence (sha256 text primary key, bytes ${bytes} not null)`,
    'create table verdict_run_evidence (run integer not null, sha256 text not null, primary key (run, sha256))',
    'create index verdict_runs_of_evidence on verdict_run_evidence (sha256)',
    `create table verdict_alerts (id ${serial}, scope text not null, at double precision not null, body text not null,
       state text not null, attempts integer not null, error text, held_until double precision not null)`,
    'create index verdict_alerts_of_scope on verdict_alerts (scope, id)',
    'create index verdict_alerts_in_state on verdict_alerts (state, scope, id)',
    `create table verdict_active_runs (id text primary key, scope text not null, "trigger" text not null,
       lease_until double precision not null, body text not null)`,
    `create table verdict_schedule (scope text not null, "trigger" text not null, due_at double precision not null,
       primary key (scope, "trigger"))`,
    'create table verdict_open_runs (id text primary key, seq integer not null, body text not null)',
    'create table verdict_parts (id text primary key, run text not null, body text not null)',
    `create table verdict_jobs (id text primary key, queue text not null, scope text not null, about text not null,
       booked_at double precision not null, deadline double precision not null, by_watchdog integer not null,
       patience_ms double precision not null, lease_ms double precision not null, worker text,
       lease_until double precision)`,
    `create table verdict_workers (id text primary key, queue text not null, environment text not null,
       pages integer not null, seen_at double precision not null, has_left integer not null)`,
  ],
  ({ now }) => [
    `create view verdict_clock as select ${now} as now`,
    'alter table verdict_active_runs add column terms text',
    'create table verdict_servers (id text primary key, seen_at double precision not null)',
    'create table verdict_ended_sessions (id text primary key, ends_at double precision not null)',
    upgradeScopes,
  ],
  ({ serial }) => [
    `create table verdict_bookings (scope text not null, schedule text not null, "trigger" text not null,
       due_at double precision not null, primary key (scope, schedule, "trigger"))`,
    `insert into verdict_bookings select scope, case when "trigger" = 'schedule' then 'main' else '' end, "trigger", due_at
       from verdict_schedule`,
    'drop table verdict_schedule',
    'alter table verdict_bookings rename to verdict_schedule',
    'alter table verdict_active_runs add column schedule text',
    `update verdict_active_runs set schedule = 'main' where "trigger" in ('deploy', 'startup', 'schedule')`,
    'alter table verdict_active_runs drop column "trigger"',
    'alter table verdict_jobs add column schedule text',
    "update verdict_jobs set schedule = 'main' where by_watchdog = 1",
    'alter table verdict_jobs drop column by_watchdog',
    "alter table verdict_workers add column models text not null default '[]'",
    `create table verdict_deliveries (alert integer not null, scope text not null, channel text not null,
       name text not null, state text not null, attempts integer not null, error text,
       held_until double precision not null, primary key (alert, channel))`,
    'create index verdict_deliveries_in_state on verdict_deliveries (state, scope, channel, alert)',
    `insert into verdict_deliveries select id, scope, 'slack', 'Slack', state, attempts, error, held_until
       from verdict_alerts where state != 'none'`,
    'drop index verdict_alerts_in_state',
    ...['state', 'attempts', 'error', 'held_until'].map((column) => `alter table verdict_alerts drop column ${column}`),
    'alter table verdict_alerts add column beside integer',
    upgradeChannels,
    'alter table verdict_runs add column routine integer not null default 0',
    'create index verdict_runs_by_routine on verdict_runs (scope, routine, at, seq)',
    `create table verdict_uptime_log (seq ${serial}, scope text not null, day integer not null,
       summed integer not null, events text not null)`,
    'create index verdict_uptime_log_of_day on verdict_uptime_log (scope, day, summed)',
    'create index verdict_uptime_log_waiting on verdict_uptime_log (scope, summed, day)',
    `create table verdict_uptime_days (scope text not null, day integer not null, positions text not null,
       tests text not null, primary key (scope, day))`,
    upgradeUptime,
    `create table verdict_breaks (seq ${serial}, project text not null, scope text not null, body text not null)`,
    'create index verdict_breaks_of_project on verdict_breaks (project, seq)',
  ],
];

async function versionOf(queries: Queries, engine: Database['engine']): Promise<number> {
  const table =
    engine === 'sqlite'
      ? sql`select 1 from sqlite_master where name = 'verdict_migrations'`
      : sql`select 1 from pg_tables where tablename = 'verdict_migrations' and schemaname = any(current_schemas(false))`;
  if ((await table.execute(queries)).rows.length === 0) return 0;
  const rows = await queries.selectFrom('verdict_migrations').select('version').execute();
  const version = Math.max(0, ...rows.map((row) => row.version));
  if (version <= migrations.length) return version;
  throw new Error(
    `a newer release of Verdict wrote it (its version is ${version}, and this release knows ${migrations.length}); upgrade Verdict`,
  );
}

/** Brings a store up to date, in one transaction. One from a newer release is refused untouched. */
export async function migrate(database: Database, to = migrations.length): Promise<void> {
  const { engine } = database;
  if ((await versionOf(database.read, engine)) === to) return;
  await database.prepare?.();
  await database.write(async (queries) => {
    let version = await versionOf(queries, engine);
    for (const statements of migrations.slice(version, to)) {
      for (const step of statements(dialects[engine]))
        await (typeof step === 'string' ? sql.raw(step).execute(queries) : step(queries));
      await queries.insertInto('verdict_migrations').values({ version: ++version }).execute();
    }
  });
}

import { join } from 'node:path';
import { sql } from 'kysely';
import { afterAll, afterEach, onTestFinished, vi } from 'vitest';
import { openStore } from '../../runner/store/store.ts';
import { createDatabase } from './postgres.ts';
import { eventually } from './servers.ts';
import { folderWith, start } from './verdict.ts';

/** For `describe.each`: each engine's name, and how to get the location of a new store on it. */
export const engines = [
  ['SQLite', async () => join(folderWith(), 'store.db')],
  ['PostgreSQL', () => createDatabase()],
];

const stores = [];
afterAll(() => Promise.all(stores.splice(0).map((store) => store.close())));

export async function storeAt(location) {
  stores.push(await openStore(location, { variables: {} }));
  return stores.at(-1);
}

const servers = [];
afterEach(() =>
  Promise.all(
    servers.splice(0).map(({ child, done }) => {
      child.kill('SIGKILL');
      return done;
    }),
  ),
);

/** Starts `verdict serve` until the test ends. `get` and `post` give a route's JSON, and `finished` a run's document. */
export async function startServer(cwd, args = [], env = {}) {
  const server = start(['serve', '--port', '0', ...args], { cwd, env });
  servers.push(server);
  const url = await eventually(() => {
    if (server.child.exitCode !== null) throw new Error(server.output.stderr);
    return /Status page: (\S+)/.exec(server.output.stderr)?.[1];
  });
  const headers = env.VERDICT_TOKEN ? { authorization: `Bearer ${env.VERDICT_TOKEN}` } : {};
  const ask = (path, options = {}) => fetch(url + path, { headers, ...options });
  const get = async (path) => (await ask(path)).json();
  const post = async (path, body) => (await ask(path, { method: 'POST', body: body && JSON.stringify(body) })).json();
  const finished = (runId) => eventually(() => get(`/api/runs/${runId}`).then((run) => run.results && run));
  return { ...server, url, ask, get, post, finished, run: async () => finished((await post('/api/runs')).runId) };
}

/** Stops a store's clock and this process's, and gives a function that sets both. */
export async function clockOf({ database }) {
  onTestFinished(() => vi.useRealTimers());
  const type = database.engine === 'postgres' ? '::float8' : '';
  return async (time) => {
    vi.setSystemTime(time);
    await database.write(async (queries) => {
      await sql`drop view verdict_clock`.execute(queries);
      await sql.raw(`create view verdict_clock as select ${Number(time)}${type} as now`).execute(queries);
    });
  };
}

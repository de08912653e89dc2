import { describe, expect, it } from 'vitest';
import { sha256 } from '../../../manifest-schema/hash.ts';
import { isPostgres } from '../../../runner/store/location.ts';
import { migrate } from '../../../runner/store/migrations.ts';
import { openPostgres } from '../../../runner/store/postgres.ts';
import { openSqlite } from '../../../runner/store/sqlite.ts';
import { runOf } from '../../support/documents.ts';
import { eventually, serve } from '../../support/servers.ts';
import { engines, startServer, storeAt } from '../../support/stores.ts';
import { projectWith, testOf } from '../../support/verdict.ts';
// The rows that release 0.1.0 wrote for a served project with an edit, a red one whose Slack was down, and a crashed import.
import rows from './version-1.json';

/** The rows, with every time in them made later. */
const movedBy = (ms) =>
  JSON.parse(
    JSON.stringify(rows)
      .replace(/(?<=:)1\d{12}\b/g, (time) => Number(time) + ms)
      .replace(/\d{4}-[\d-]+T[\d:.]+Z/g, (time) => new Date(Date.parse(time) + ms).toISOString()),
  );

async function releasedStore(location, laterMs = 0) {
  const database = isPostgres(location) ? await openPostgres(location, {}) : openSqlite(location);
  await migrate(database, 1);
  for (const [table, values] of Object.entries(movedBy(laterMs))) {
    const typed = values.map((row) => (row.bytes ? { ...row, bytes: Buffer.from(row.bytes) } : row));
    await database.read.insertInto(table).values(typed).execute();
  }
  await database.close();
  return location;
}

const scope = (environment) => ({ project: 'sample', environment });
const get = (key, path = '/') => testOf(key, 'http', { target: 'api', path });

describe.each(engines)('a store of version 1 on %s', (_, newLocation) => {
  it('opens whole', async () => {
    const store = await storeAt(await releasedStore(await newLocation()));
    const calm = { stale: false, unchecked: [] };
    expect(await store.health(scope('served'))).toMatchObject({ health: 'green', crashed: false, ...calm });
    expect(await store.health(scope('red'))).toMatchObject({ health: 'red', failing: ['broken'], ...calm });
    expect(await store.health(scope('crashed'))).toMatchObject({ health: 'green', crashed: true, ...calm });
    expect(
      (await store.projects()).map(({ environment, undeliveredAlerts, counts }) => [
        environment,
        undeliveredAlerts,
        counts.passed,
      ]),
    ).toEqual([
      ['crashed', 0, 1],
      ['red', 1, 1],
      ['served', 0, 2],
    ]);
    const runs = await store.runs({ limit: 99 });
    const documents = await Promise.all(runs.map(({ runId }) => store.document(runId)));
    expect([runs.length, documents.flatMap(({ results }) => results).length]).toEqual([
      rows.verdict_runs.length,
      rows.verdict_results.length,
    ]);
    expect(String(await store.evidence(sha256('picture')))).toBe('picture');
    expect(await store.outbox.claim(scope('red'), 'slack', 1)).toMatchObject({ type: 'went-red', failing: ['broken'] });
    expect(await store.alerts()).toHaveLength(rows.verdict_alerts.length);
  });

  it('has the uptime of its runs', async () => {
    const endedAt = Math.max(...rows.verdict_runs.map(({ at }) => at));
    const store = await storeAt(await releasedStore(await newLocation(), Date.now() - endedAt - 60_000));
    const [served, red] = [await store.uptime(scope('served'), '7d'), await store.uptime(scope('red'), '7d')];
    expect(served.tests.find(({ key }) => key === 'home')).toMatchObject({ share: 1, medianMs: expect.any(Number) });
    expect(red.incidents).toMatchObject([{ tests: ['broken'] }]);
    expect(red.tests.find(({ key }) => key === 'broken').share).toBe(0);
  });

  it('is served with nothing announced, and counts a test that the old server had pruned', async () => {
    const location = await releasedStore(await newLocation());
    const { url, requests } = await serve(() => ({}));
    const tests = [get('home'), get('edited', '/other'), get('new'), { ...get('off'), enabled: false }];
    const environment = {
      name: 'served',
      watchdog: { every: '1h', afterStartup: '0s' },
      alerts: { slackWebhook: `${url}/hook/abcdefghij` },
    };
    const server = await startServer(projectWith(tests, { api: { type: 'http', url } }, { environment }), [
      '--store',
      location,
    ]);
    await eventually(async () => (await server.get('/api/health?environment=served')).tests.length === 3);
    expect(await server.get('/api/alerts')).toHaveLength(rows.verdict_alerts.length);
    expect(requests.filter(({ method }) => method === 'POST')).toEqual([]);

    await server.post('/api/imports', runOf({ 'ci.only': 'failed' }, { environment: 'served' }));
    expect((await server.get('/api/health?environment=served')).failing).toEqual(['ci.only']);
  });
});

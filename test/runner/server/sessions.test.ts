import { createHmac } from 'node:crypto';
import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { eventually } from '../../support/servers.ts';
import { engines, startServer, storeAt } from '../../support/stores.ts';
import { projectWith, testOf } from '../../support/verdict.ts';

const token = 'a-token-made-up-for-this-test';

/** A server on a store, as a browser meets it. */
async function serverOn(store) {
  const environment = { watchdog: { enabled: false } };
  const project = projectWith([testOf('a', 'sql', { query: 'SELECT 1' })], {}, { environment });
  const { url } = await startServer(project, ['--store', store], { VERDICT_TOKEN: token });
  const ask = (path, session, options) =>
    fetch(url + path, {
      headers: { cookie: `verdict-session${new URL(url).port}=${session}` },
      redirect: 'manual',
      ...options,
    });
  return {
    ask,
    statusFor: async (session, path = '/api/health') => (await ask(path, session)).status,
    signOut: (session) => ask('/sign-out', session, { method: 'POST' }),
    async signIn() {
      const { headers } = await ask('/sign-in', '', { method: 'POST', body: new URLSearchParams({ token }) });
      return /=([^;]+)/.exec(headers.get('set-cookie'))[1];
    },
  };
}

describe.each(engines)('on %s', (_, newStore) => {
  test('signing out ends that session on every server of the store, and no other session', async () => {
    const store = await newStore();
    const first = await serverOn(store);
    const end = Date.now() + 86_400_000;
    const ofEarlierRelease = `${end}.${createHmac('sha256', token).update(`verdict session until ${end}`).digest('base64url')}`;
    const sessions = [...(await Promise.all([first.signIn(), first.signIn()])), ofEarlierRelease];
    const statuses = (server) => Promise.all(sessions.map((session) => server.statusFor(session)));
    expect(await statuses(first)).toEqual([200, 200, 200]);
    await first.signOut(sessions[0]);
    expect(await statuses(first)).toEqual([401, 200, 200]);

    const second = await serverOn(store);
    expect(await statuses(second)).toEqual([401, 200, 200]);
    await second.signOut(ofEarlierRelease);
    await second.signOut(`${end}.made-up`);
    expect(await statuses(first)).toEqual([401, 200, 401]);
    expect(await Promise.all(sessions.map((session) => first.statusFor(session, '/sign-in')))).toEqual([200, 303, 200]);

    const rows = await (await storeAt(store)).database.read.selectFrom('verdict_ended_sessions').selectAll().execute();
    expect(rows).toHaveLength(2);
    expect(JSON.stringify(rows)).not.toContain(sessions[0].split('.')[1]);
  });

  test('while the store fails, a session only sees that it does, and signing out is recorded afterwards', async () => {
    const store = await newStore();
    const server = await serverOn(store);
    const [staying, leaving] = [await server.signIn(), await server.signIn()];
    const { database } = await storeAt(store);
    const rename = (from, to) =>
      database.write(async (queries) => {
        for (const table of ['scopes', 'ended_sessions'])
          await sql.raw(`alter table ${from}_${table} rename to ${to}_${table}`).execute(queries);
      });
    await rename('verdict', 'away');
    const { projects } = await (await server.ask('/api/overview', staying)).json();
    expect(projects).toMatchObject([{ stale: true, storeFailure: expect.stringContaining('verdict_scopes') }]);
    expect([await server.statusFor(staying, '/'), await server.statusFor(staying, '/api/runs')]).toEqual([200, 503]);
    await server.signOut(leaving);
    expect(await server.statusFor(leaving, '/api/overview')).toBe(401);

    await rename('away', 'verdict');
    const other = await serverOn(store);
    await eventually(async () => (await other.statusFor(leaving)) === 401);
    expect(await other.statusFor(staying)).toBe(200);
  });
});

/** A week of a monitored shop, on a stopped clock, with real sockets for its channels. */
import { expect, it } from 'vitest';
import { deliverAlerts } from '../../../runner/alerts/deliver.ts';
import { summarizeManifest } from '../../../runner/health/manifest-summary.ts';
import { timetableOf } from '../../../runner/health/schedules.ts';
import { reviewScopes } from '../../../runner/store/scopes.ts';
import { runOf, scope } from '../../support/documents.ts';
import { expandedManifest, readEnvironment } from '../../support/inputs.ts';
import { serve } from '../../support/servers.ts';
import { clockOf, engines, storeAt } from '../../support/stores.ts';

const monday = Date.parse('2024-01-01T00:00:00Z');
const days = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];
const minuteOf = (text) => days.indexOf(text.slice(0, 3)) * 1440 + 60 * text.slice(4, 6) + Number(text.slice(7));
const textOf = (ms) => `${days[Math.floor((ms - monday) / 86_400_000)]} ${new Date(ms).toISOString().slice(11, 16)}`;
const within = (minute, from, to) => minute >= minuteOf(from) && minute < minuteOf(to);

const flaps = (minute) => within(minute, 'Tue 09:00', 'Tue 10:00');
const isStopped = (minute) => within(minute, 'Thu 12:05', 'Thu 13:30');
const isDown = {
  pay: (minute) =>
    within(minute, 'Mon 10:00', 'Mon 10:15') ||
    within(minute, 'Wed 03:00', 'Wed 09:00') ||
    within(minute, 'Sun 01:00', 'Sun 01:45'),
  search: (minute) => (flaps(minute) && minute % 10 === 0) || within(minute, 'Sun 01:00', 'Sun 02:30'),
};

const expected = {
  everyone: [
    'Mon 00:00 went-green',
    'Tue 09:40 flapping',
    ...['Wed 03:15 went-red pay', 'Wed 05:15 reminder pay', 'Wed 07:15 reminder pay', 'Wed 09:15 went-green'],
    ...['Thu 13:30 went-stale', 'Thu 13:30 went-green'],
    ...['Sun 02:00 went-red search', 'Sun 02:45 went-green'],
  ],
  pay: [
    ...[
      'Wed 03:15 trigger failing',
      'Wed 05:15 trigger failing',
      'Wed 07:15 trigger failing',
      'Wed 09:15 resolve failing',
    ],
    ...['Thu 13:30 trigger unchecked', 'Thu 13:30 resolve unchecked'],
  ],
  search: [
    'Tue 09:40 is flapping',
    ...['Thu 13:30 went stale', 'Thu 13:30 went green', 'Sun 02:00 went red', 'Sun 02:45 went green'],
  ],
};

it.each(engines)('gives each team its messages, and the right uptime, on %s', async (_, newLocation) => {
  const heard = { everyone: [], pay: [], search: [] };
  const gists = {
    everyone: ({ type, failing }) => [type, ...failing].join(' '),
    pay: ({ event_action, dedup_key }) => `${event_action} ${dedup_key.split('-')[1]}`,
    search: ({ text }) => /went \w+|is \w+/.exec(text)[0],
  };
  const services = await serve(({ path, body }, response) => {
    const team = path.split('/').at(-1);
    heard[team]?.push(`${textOf(Date.now())} ${gists[team](JSON.parse(body))}`);
    response.writeHead(heard[team] ? 202 : 503, { 'retry-after': '3600' }).end();
  });
  const channel = (type, team, more) => ({ type, url: `${services.url}/services/${team}`, ...more });
  const alerts = {
    ...{ failAfter: 2, recoverAfter: 2, remindEvery: '2h' },
    maintenance: [{ cron: '0 2 * * SUN', for: '1h', timeZone: 'Europe/Berlin' }],
    channels: [
      channel('teams', 'dead'),
      channel('webhook', 'everyone'),
      channel('pagerduty', 'pay', { routingKey: 'r'.repeat(32), requirements: ['PAY'] }),
      channel('slack', 'search', { tags: ['search'] }),
    ],
  };
  const targets = { api: { type: 'http', url: services.url } };
  const environment = await readEnvironment({ name: scope.environment, targets, alerts }, { variables: {} });
  const tests = Object.keys(isDown).map((key) => ({
    ...{ key, name: key, requirement: key.toUpperCase(), tags: [key] },
    ...{ kind: 'http', spec: { target: 'api', path: '/' } },
  }));
  const manifest = await expandedManifest(JSON.stringify({ project: scope.project, tests }));
  const held = { manifest: summarizeManifest(manifest, environment), holder: { place: 'here', modifiedAt: 0 } };

  const location = await newLocation();
  let store = await storeAt(location);
  const setClock = await clockOf(store);
  for (let minute = 0; minute < 7 * 1440; minute += flaps(minute) ? 5 : 15) {
    if (isStopped(minute)) continue;
    await setClock(monday + 60_000 * minute);
    if (minute === 0 || isStopped(minute - 1)) {
      store = await storeAt(location);
      held.holder.serverId = `started at ${minute}`;
      await store.schedule.adopt(held, timetableOf(manifest.tests, environment.watchdog));
    }
    await reviewScopes(store.database);
    const results = held.manifest.tests.map(({ key, requirement, specHash }) => [
      key,
      { requirement, specHash, verdict: isDown[key](minute) ? 'failed' : 'passed' },
    ]);
    await store.record(runOf(Object.fromEntries(results), { at: 60 * minute }), held);
    await deliverAlerts(store.outbox, scope, environment, { forMs: 60_000, answerMs: 60_000 });
  }
  expect(heard).toEqual(expected);
  // The dead channel still has all of its messages to come, but no reminder.
  expect((await store.status(scope)).undelivered).toMatchObject([{ channel: 'Teams', count: 8 }]);

  await setClock(monday + 7 * 86_400_000);
  const uptime = await store.uptime(scope, '7d');
  const minutes = ({ upMs, downMs, uncheckedMs }) => [upMs, downMs, uncheckedMs].map((ms) => ms / 60_000);
  const sum = (down) => [7 * 1440 - down - 45, down, 45];
  expect([uptime, ...uptime.requirements].map(minutes)).toEqual([
    sum(15 + 30 + 360 + 90),
    sum(15 + 360 + 45),
    sum(30 + 90),
  ]);
});

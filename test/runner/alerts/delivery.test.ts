import { describe, expect, it } from 'vitest';
import { deliverAlerts } from '../../../runner/alerts/deliver.ts';
import { policyOf } from '../../../runner/health/manifest-summary.ts';
import { runOf, scope } from '../../support/documents.ts';
import { readEnvironment } from '../../support/inputs.ts';
import { serve } from '../../support/servers.ts';
import { engines, storeAt } from '../../support/stores.ts';
import { folderWith, verdict } from '../../support/verdict.ts';

describe.each(engines)('delivery on %s', (_, newLocation) => {
  /** A store with three alerts, and a Slack that gives the answers in turn and then takes everything. */
  async function setUp(answers, hasWebhook = true) {
    const taken = [];
    const slack = await serve(({ body }, response) => {
      const [status, headers] = answers.shift() ?? [200];
      if (status === 200) taken.push(/went \w+|still red/.exec(body)[0]);
      return status ? response.writeHead(status, headers).end('ok') : response.destroy();
    });
    const location = await newLocation();
    const store = await storeAt(location);
    const environment = await readEnvironment(
      { name: 'test', alerts: { slackWebhook: `${slack.url}/services/hook` } },
      { variables: {} },
    );
    for (const [at, tests] of [{ a: 'passed' }, { a: 'failed' }, { b: 'failed' }].entries())
      await store.record(runOf(tests, { at }), { policy: hasWebhook ? policyOf(environment) : undefined });
    const deliver = ({ outbox }, forMs = 60_000) =>
      deliverAlerts(outbox, scope, environment, { forMs, answerMs: 60_000 });
    return { slack, taken, store, location, deliver, environment };
  }

  it('sends each once and in order, from several senders and through failures', async () => {
    const { taken, store, location, deliver } = await setUp([[500], [200], [0], [429, { 'retry-after': '1' }]]);
    await Promise.all([store, await storeAt(location), await storeAt(location)].map((sender) => deliver(sender)));
    expect(taken).toEqual(['went green', 'went red', 'still red']);
    expect((await store.status(scope)).undeliveredAlerts).toBe(0);
  });

  it('keeps every sender to a pause that Slack asks for', async () => {
    const { slack, store, location, deliver } = await setUp([[429, { 'retry-after': '600' }]]);
    expect(await deliver(store)).toBe('Slack answered 429 (ok)');
    expect(await deliver(await storeAt(location))).toMatch(/pause/);
    expect(slack.requests).toHaveLength(1);
    expect((await store.status(scope)).undeliveredAlerts).toBe(3);
  });

  it('tells a channel that refused the present state, once, when it works', async () => {
    const { slack, taken, store, deliver } = await setUp([[403], [503], [403]]);
    for (const _ of [1, 2]) expect(await deliver(store)).toMatch(/403/);
    expect((await store.status(scope)).undeliveredAlerts).toBe(3);
    for (const _ of [1, 2]) expect(await deliver(store)).toBeUndefined();
    expect(taken).toEqual(['went red']);
    expect(slack.requests.at(-1).body).toContain('2 tests failing');
    expect((await store.alerts()).map(({ delivery }) => delivery.state)).toEqual([
      'superseded',
      'superseded',
      'delivered',
    ]);
    expect((await store.status(scope)).undeliveredAlerts).toBe(0);
  });

  it('gives a new webhook the present state, and not the past', async () => {
    const { taken, store, deliver, environment } = await setUp([], false);
    expect((await store.status(scope)).undeliveredAlerts).toBe(0);
    for (const at of [5, 6]) {
      await store.record(runOf({ b: 'failed' }, { at }), { policy: policyOf(environment) });
      await deliver(store);
    }
    expect(taken).toEqual(['went red']);
  });
});

it('gives up on a silent Slack with the exit code unchanged, and the next command delivers', async () => {
  let isUp = false;
  const slack = await serve((_, response) => (isUp ? response.end('ok') : undefined));
  const cwd = folderWith({
    run: runOf({ a: 'failed' }),
    env: { name: 'test', alerts: { slackWebhook: `${slack.url}/services/hook` } },
  });
  const importRun = () => verdict(['import', 'run', '--env', 'env'], { cwd });
  expect(await importRun()).toMatchObject({ code: 0, stderr: expect.stringContaining('an alert is not delivered') });
  expect((await verdict(['alerts'], { cwd })).stdout).toMatch(/went-red .*not delivered/);
  isUp = true;
  await importRun();
  expect((await verdict(['alerts'], { cwd })).stdout).not.toMatch(/not delivered/);
});

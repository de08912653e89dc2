import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { deliverAlerts } from '../../../runner/alerts/deliver.ts';
import { format as slackMessage } from '../../../runner/alerts/slack.ts';
import { runOf, scope } from '../../support/documents.ts';
import { readEnvironment } from '../../support/inputs.ts';
import { serve } from '../../support/servers.ts';
import { engines, storeAt } from '../../support/stores.ts';
import { folderWith, verdict } from '../../support/verdict.ts';

describe('the message', () => {
  it('starts with the environment, and names tests, requirements, reasons and the page', () => {
    const reasons = [{ key: 'orders.list', requirement: 'REQ-1', message: 'got <!channel>\n& more' }];
    expect(
      slackMessage({ ...scope, type: 'went-red', failing: ['orders.list', 'z'], reasons }, 'https://status.example.com')
        .text,
    ).toBe(
      'test: sample went red ❌ 2 tests failing\n• orders.list (REQ-1): got &lt;!channel&gt; &amp; more\n… and 1 more\nStatus page: https://status.example.com',
    );
  });

  it('fits, and holds no markup, whatever the text', () => {
    const text = fc
      .tuple(fc.array(fc.constantFrom(...'<>&\n\0a😀'), { maxLength: 9 }), fc.nat(300))
      .map(([signs, times]) => signs.join('').repeat(times));
    const reasons = fc.array(fc.record({ key: text, requirement: text, message: text }), {
      maxLength: 20,
      size: 'max',
    });
    const alert = fc.record({
      project: text,
      environment: text,
      cause: text,
      type: fc.constantFrom('crashed', 'went-red'),
      reasons,
    });
    const property = fc.property(alert, (fields) => {
      const { text } = slackMessage(
        { ...fields, failing: fields.reasons.map(({ key }) => key) },
        'https://status.example.com',
      );
      expect(text.length).toBeLessThanOrEqual(3000);
      expect(text.isWellFormed()).toBe(true);
      expect(text).not.toMatch(/[<>\0]|&(?!amp;|lt;|gt;)/);
      expect(text).toMatch(/example\.com$/);
    });
    fc.assert(property, { seed: 4, numRuns: 100 });
  });
});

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
    for (const [at, tests] of [{ a: 'passed' }, { a: 'failed' }, { b: 'failed' }].entries())
      await store.record(runOf(tests, { at }), { hasWebhook });
    const environment = await readEnvironment(
      { name: 'test', alerts: { slackWebhook: `${slack.url}/services/hook` } },
      { variables: {} },
    );
    const deliver = ({ outbox }, forMs = 60_000) =>
      deliverAlerts(outbox, scope, environment, { forMs, answerMs: 60_000 });
    return { slack, taken, store, location, deliver };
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
    const { taken, store, deliver } = await setUp([], false);
    expect((await store.status(scope)).undeliveredAlerts).toBe(0);
    for (const _ of [1, 2]) await deliver(store);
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

import { expect, test } from 'vitest';
import { pageTest, startFleet } from '../../support/fleet.ts';
import { eventually } from '../../support/servers.ts';

const secret = 'kept-out-of-every-log';

async function logsOf(args) {
  const steps = [{ action: 'open', path: '/?q=${app.TOKEN}' }, ...pageTest('page').spec.steps];
  const environment = { alerts: { slackWebhook: '${env.UNSET_WEBHOOK}' } };
  const fleet = await startFleet([pageTest('page', { steps })], { args, environment });
  const worker = await fleet.worker({ args, app: { secrets: { TOKEN: secret } } });
  await fleet.run();
  await eventually(() => worker.output.stderr.includes('1 passed'));
  const logs = fleet.output.stderr + worker.output.stderr;
  for (const hidden of [secret, new URL(fleet.store).password]) expect(logs).not.toContain(hidden);
  return logs;
}

test('a server and a worker log plain lines', async () => {
  const logs = await logsOf([]);
  expect(logs).toMatch(/^\d{4}-\S+Z .*the watchdog is off$/m);
  expect(logs).toMatch(/^\d{4}-\S+Z .*took page$/m);
  expect(logs).toMatch(/^warning: .*UNSET_WEBHOOK/m);
});

test('with a level, they log JSON lines', async () => {
  const lines = (await logsOf(['--log-level', 'info'])).match(/^\{.*/gm).map((line) => JSON.parse(line));
  for (const [level, text] of [
    [30, 'the watchdog is off'],
    [30, 'took page'],
    [40, 'UNSET_WEBHOOK'],
  ])
    expect(lines).toContainEqual({ level, time: expect.any(String), msg: expect.stringContaining(text) });
});

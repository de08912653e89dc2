import { expect, test } from 'vitest';
import { runOf } from '../../support/documents.ts';
import { absent, click, expectBrowsed, fill, sees } from '../../support/page-steps.ts';
import { eventually, serve } from '../../support/servers.ts';
import { startServer } from '../../support/stores.ts';
import { folderWith, projectWith, testOf, verdict } from '../../support/verdict.ts';

test('the command makes, lists and lifts a silence, and the gate stays red', async () => {
  const cwd = folderWith({ green: runOf({ 'pay.card': 'passed' }), red: runOf({ 'pay.card': 'failed' }, { at: 1 }) });
  const ask = (...args) => verdict(args, { cwd });
  const feed = async () => JSON.parse((await ask('alerts', '--json')).stdout).map(({ type }) => type);
  await ask('import', 'green');
  const refusals = [
    [['--key', 'pay.*', '--reason', 'known'], 'always ends'],
    [['--key', 'pay.*', '--for', '2h'], '--reason'],
    [['--for', '2h', '--reason', 'known'], '--key or --requirement'],
    [['--key', 'pay.crad', '--for', '2h', '--reason', 'known'], 'did you mean "pay.card"'],
    [['--key', 'pay.*', '--for', '9999d', '--reason', 'known'], 'at most 365d'],
    [['--lift', 'nothing'], 'no silence'],
  ];
  for (const [args, message] of refusals)
    expect(await ask('silence', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect((await ask('silence', '--key', 'pay.*', '--for', '2h', '--reason', 'known\x1b[2J')).code).toBe(0);
  await ask('import', 'red');
  expect(await ask('health')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/silenced: pay\.\* until .*: known\\u/),
  });
  expect(await feed()).toEqual(['went-green']);
  const [{ id }] = JSON.parse((await ask('silence', '--json')).stdout);
  await ask('silence', '--lift', id);
  expect((await ask('silence')).stdout).toBe('No silences.\n');
  expect(await feed()).toEqual(['went-green', 'went-red']);
});

test("a requirement's name may hold a comma", async () => {
  const cwd = folderWith({ run: runOf({ pay: { verdict: 'passed', requirement: 'Pay, then ship' } }) });
  await verdict(['import', 'run'], { cwd });
  const flags = ['--requirement', 'Pay, then ship', '--for', '1h', '--reason', 'known', '--json'];
  expect(JSON.parse((await verdict(['silence', ...flags], { cwd })).stdout).requirements).toEqual(['Pay, then ship']);
});

test('a server announces what is still red when a silence runs out, and its page makes and lifts one', async () => {
  const app = await serve((_, response) => response.writeHead(503).end());
  const environment = { watchdog: { enabled: false } };
  const tests = [testOf('pay', 'http', { target: 'app', path: '/pay' })];
  const server = await startServer(projectWith(tests, { app: { type: 'http', url: app.url } }, { environment }));
  const silence = (...args) => verdict(['silence', '--server', server.url, '--json', ...args]);
  const { id } = JSON.parse((await silence('--key', 'pay', '--for', '1h', '--reason', 'first')).stdout);
  await server.run();
  expect(await server.get('/api/alerts')).toEqual([]);
  await silence('--key', 'p*', '--for', '4s', '--reason', 'second');
  await silence('--lift', id);
  await eventually(async () => (await server.get('/api/alerts')).some(({ type }) => type === 'went-red'));

  const button = (name) => ({ role: 'button', name });
  const steps = [
    { action: 'open', path: '/#test=pay' },
    sees('503', '.test[open] .bundle'),
    click(button('Silence tests')),
    fill('Key, or a glob such as orders.*', 'pya'),
    fill('Reason', '<b>known</b>'),
    click('.silence-form .primary'),
    sees('has the key "pya"', '[role=alert]'),
    fill('Key, or a glob such as orders.*', 'pay'),
    click('.silence-form .primary'),
    sees('<b>known</b>', '.test .note'),
    sees('Ends in', '.silence'),
    sees('Red', '.banner .word'),
    click('.silence button'),
    absent('.test .note'),
  ];
  await expectBrowsed(server.url, { steps }, { consoleErrors: 'ignore' });
  expect(JSON.parse((await silence()).stdout)).toEqual([]);
});

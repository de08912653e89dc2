import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { onTestFinished, test } from 'vitest';
import { expectVerdictsByKey } from '../../support/expectations.ts';
import { createDatabase } from '../../support/postgres.ts';
import { eventually, serve } from '../../support/servers.ts';
import { projectWith, start, testOf, withResults } from '../../support/verdict.ts';

const relay = `
  const net = require('node:net');
  const { parentPort, workerData: { host, port, to, gate } } = require('node:worker_threads');
  const server = net.createServer((socket) => {
    const upstream = net.connect(to, '127.0.0.1').on('error', () => {});
    socket.on('error', () => {}).pipe(upstream).pipe(socket);
  });
  server.listen({ host, port, backlog: 1 }, () => {
    parentPort.postMessage(server.address().port);
    Atomics.wait(gate, 0, 0);
  });`;

/** A relay to a loopback port that completes no handshake until it is opened: its queue is full, and nobody takes from it. */
async function stalled(host, port, to) {
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(relay, { eval: true, workerData: { host, port, to, gate } });
  const [bound] = await once(worker, 'message');
  const fillers = [1, 2, 3].map(() => connect(bound, host).on('error', () => {}));
  onTestFinished(async () => {
    for (const filler of fillers) filler.destroy();
    await worker.terminate();
  });
  return { port: bound, open: () => Atomics.store(gate, 0, 1) && Atomics.notify(gate, 0) };
}

const names = `
  const [four, six] = [{ address: '127.0.0.1', family: 4 }, { address: '::1', family: 6 }];
  require('node:dns').lookup = (name, _, callback) => {
    console.error('looked up');
    process.nextTick(callback, null, name === 'slow-first.test' ? [four, six] : [six, four]);
  };`;

test('a host with one slow address and one dead one is reached, whichever comes first', async () => {
  const servers = { http: (await serve(() => ({}))).url, postgres: await createDatabase() };
  const targets = {};
  const tests = [];
  const slow = [];
  for (const [type, address] of Object.entries(servers)) {
    for (const hostname of ['slow-first.test', 'dead-first.test']) {
      const url = new URL(address);
      const four = await stalled('127.0.0.1', 0, Number(url.port));
      await stalled('::1', four.port, Number(url.port));
      slow.push(four);
      const target = `${type}-${hostname.split('.')[0]}`;
      targets[target] = { type, url: Object.assign(url, { hostname, port: four.port }).href };
      const [kind, spec] = type === 'http' ? ['http', { path: '/' }] : ['sql', { query: 'SELECT 1' }];
      tests.push(testOf(`passed.${target}`, kind, { target, ...spec }));
    }
  }
  const cwd = projectWith(tests, targets, { files: { 'names.cjs': names } });
  const { output, done } = start(['run'], { cwd, nodeArgs: ['--require', './names.cjs'] });
  await eventually(() => output.stderr.match(/looked up/g)?.length >= tests.length);
  // Longer than Node itself would wait for the first address.
  await sleep(600);
  for (const { open } of slow) open();
  expectVerdictsByKey(withResults(await done));
});

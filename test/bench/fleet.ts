/** Real workers on real PostgreSQL: how they scale, and what a job costs. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { createDatabase, startCluster } from '../support/postgres.ts';
import { row, scratch, table, verdict, write } from './measure.ts';

const rounds = 3;

const testsOf = (count, spec) =>
  Array.from({ length: count }, (_, index) => ({
    ...{ key: `test.${index}`, requirement: 'R', name: `Test ${index}`, kind: 'browser' },
    spec,
  }));

const waiting = (ms, more = {}) => ({
  steps: [
    { action: 'open', path: `/${ms}` },
    { action: 'expectText', text: 'Hello' },
  ],
  ...more,
});

/** Starts a command that stays up, and waits for its first line. */
async function launch(...words) {
  const [program, ...args] = verdict(...words);
  const child = spawn(program, args, { cwd: scratch, stdio: ['ignore', 'ignore', 'pipe'] });
  const [greeting] = await once(child.stderr, 'data');
  return { child, greeting: String(greeting), ended: once(child, 'exit') };
}

/** The median seconds from asking a server for a run until it is whole, with every test given the verdict. */
async function timeRun({ cluster, site }, tests, { workers = 1, flags = [], verdict = 'passed' } = {}) {
  const targets = { app: { type: 'http', url: site } };
  const env = write('fleet.env.json', { name: 'bench', labels: ['writes'], targets, watchdog: { enabled: false } });
  const shared = ['--env', env, '--store', await createDatabase(cluster.url)];
  const server = await launch(
    'serve',
    write('fleet.json', { project: 'fleet', tests }),
    '--fleet',
    '--port',
    '0',
    ...shared,
  );
  const fleet = await Promise.all(Array.from({ length: workers }, () => launch('worker', ...shared, ...flags)));
  try {
    const ask = async (path, method = 'GET') =>
      (await fetch(/http:\S+/.exec(server.greeting)[0] + path, { method })).json();
    const timings = [];
    for (let round = 0; round < rounds; round++) {
      const started = performance.now();
      const { runId } = await ask('/api/runs', 'POST');
      let run = {};
      while (!run.results) run = await sleep(50).then(() => ask(`/api/runs/${runId}`));
      timings.push((performance.now() - started) / 1000);
      if (run.summary[verdict] !== tests.length) throw new Error(`not all ${verdict}: ${JSON.stringify(run.summary)}`);
    }
    return timings.sort((a, b) => a - b)[rounds >> 1];
  } finally {
    for (const { child } of [server, ...fleet]) child.kill();
    await Promise.all([server, ...fleet].map(({ ended }) => ended));
  }
}

async function scaling(setting) {
  table(
    'The fleet, on tests that wait for a page; each worker runs one at a time',
    'Run',
    '1 worker',
    '4 workers',
    'Speed-up',
  );
  for (const [count, ms] of [
    [16, 1000],
    [16, 2000],
    [40, 1000],
  ]) {
    const time = (workers) => timeRun(setting, testsOf(count, waiting(ms)), { workers, flags: ['--concurrency', '1'] });
    const [one, four] = [await time(1), await time(4)];
    row(
      `${count} tests of ${ms / 1000} s`,
      `${one.toFixed(1)} s`,
      `${four.toFixed(1)} s`,
      `${(one / four).toFixed(2)}×`,
    );
  }
}

/** A test that writes has a job of its own, and one with no target is skipped before any browser starts. */
async function costs(setting) {
  const alone = { requires: ['writes'] };
  const empty = waiting(0, { ...alone, target: 'absent' });
  const perTest = async (tests, options) =>
    `${Math.round((1000 * (await timeRun(setting, tests, options))) / tests.length)} ms`;
  const skipped = { verdict: 'skipped' };
  table('The cost of a job, on one worker', 'Work', 'Each');
  row(
    'A job with nothing to run (book, take, record), in a project of 100 tests',
    await perTest(testsOf(100, empty), skipped),
  );
  row('The same in a project of 1,000 tests', await perTest(testsOf(1000, empty), skipped));
  row("A job of one quick page, with the browser's start", await perTest(testsOf(20, waiting(0, alone))));
  row('A run of one such job, from the request to its results', await perTest(testsOf(1, waiting(0))));
}

export async function benchFleet(): Promise<void> {
  const pages = createServer((request, response) => {
    response.setHeader('content-type', 'text/html');
    setTimeout(() => response.end('<link rel="icon" href="data:,"><h1>Hello</h1>'), Number(request.url.slice(1)));
  });
  const [cluster] = await Promise.all([startCluster(), once(pages.listen(0, '127.0.0.1'), 'listening')]);
  const setting = { cluster, site: `http://127.0.0.1:${pages.address().port}` };
  try {
    await costs(setting);
    await scaling(setting);
  } finally {
    pages.close();
    await cluster.stop();
  }
}

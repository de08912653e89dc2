/** The store and the server, on SQLite and on PostgreSQL. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sha256 } from '../../manifest-schema/hash.ts';
import { openStore } from '../../runner/store/store.ts';
import { manifestOf, runOf } from '../support/documents.ts';
import { createDatabase, startCluster } from '../support/postgres.ts';
import { interleave, medianMs, milliseconds, row, scratch, table, verdict, whileServing, write } from './measure.ts';

const rounds = 5;
const assertions = [{ path: 'status', op: 'equals', value: 200, passed: true, actual: 200 }];
const testsOf = (count, make) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`test.${index}`, make(sha256(String(index)))]));
const passes = (count) => testsOf(count, (specHash) => ({ verdict: 'passed', specHash, assertions }));

function servingTests(store, tests, targets, work) {
  const manifest = write('served.json', { project: 'served', tests });
  const env = write('served.env.json', { name: 'bench', targets, watchdog: { enabled: false } });
  return whileServing([manifest, '--env', env, '--store', store], work);
}

const httpTest = (key) => ({ key, requirement: 'R', name: key, kind: 'http', spec: { target: 'api', path: '/' } });

async function recording(location) {
  const store = await openStore(location, { variables: {} });
  const manifest = manifestOf(testsOf(10_000, (hash) => hash));
  const tests = passes(10_000);
  let at = 0;
  // Until every test's history is at its longest.
  while (at < 20) await store.record(runOf(tests, { at: at++ }), { manifest });
  const runs = Array.from({ length: rounds }, () => runOf(tests, { at: at++ }));
  const recordMs = await medianMs(rounds, (round) => store.record(runs[round], { manifest }));
  await store.close();
  const importing = () => verdict('import', write('run.json', runOf(tests, { at: at++ })), '--store', location);
  const [{ seconds }] = await interleave([importing], rounds);
  return {
    'Record 10,000 results': milliseconds(recordMs),
    'Import 10,000 results, whole process': milliseconds(1000 * seconds),
  };
}

async function reading(location) {
  const store = await openStore(location, { variables: {} });
  const tests = passes(1000);
  const figures = {};
  let at = 0;
  for (const runs of [10, 1000]) {
    while (at < runs) await store.record(runOf(tests, { at: at++ }));
    const [{ seconds }] = await interleave(
      [() => verdict('health', '--store', location, '--project', 'sample', '--json')],
      rounds,
    );
    const pageMs = await servingTests(location, [httpTest('a')], {}, (url) =>
      medianMs(31, async () => {
        for (const route of ['overview', 'status?project=sample']) await (await fetch(`${url}/api/${route}`)).json();
      }),
    );
    const stored = `1,000 tests, ${runs.toLocaleString('en')} runs`;
    figures[`\`health\`, whole process, ${stored}`] = milliseconds(1000 * seconds);
    figures[`The page's data, ${stored}`] = milliseconds(pageMs);
  }
  await store.close();
  return figures;
}

async function memory(location) {
  const target = createServer((_, response) => response.end());
  await once(target.listen(0, '127.0.0.1'), 'listening');
  const targets = { api: { type: 'http', url: `http://127.0.0.1:${target.address().port}` } };
  const tests = Array.from({ length: 50 }, (_, index) => httpTest(`test.${index}`));
  const sizes = await servingTests(location, tests, targets, async (url, pid) => {
    const megabytes = [];
    for (let run = 1; run <= 500; run++) {
      const { runId } = await (await fetch(`${url}/api/runs`, { method: 'POST' })).json();
      while (!(await (await fetch(`${url}/api/runs/${runId}`)).json()).results) await sleep(25);
      if (run % 100 === 0)
        megabytes.push(Math.round(Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024));
    }
    return megabytes;
  });
  target.close();
  return { "The server's memory after each 100 of 500 runs": `${sizes.join(', ')} MB` };
}

export async function benchStore(): Promise<void> {
  const cluster = await startCluster();
  try {
    table('The store', 'Work', 'SQLite', 'PostgreSQL');
    for (const measure of [recording, reading, memory]) {
      const onSqlite = await measure(join(scratch, `${measure.name}.db`));
      const onPostgres = await measure(await createDatabase(cluster.url));
      for (const work of Object.keys(onSqlite)) row(work, onSqlite[work], onPostgres[work]);
    }
  } finally {
    await cluster.stop();
  }
}

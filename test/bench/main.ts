/** `npm run bench -- [PART] [PATTERN]`: every part or one, and of the first three only the rows that match. */
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { findBrowser } from '../../kinds/browser/executable.ts';
import { startCluster } from '../support/postgres.ts';
import { benchAuthoring } from './authoring.ts';
import { benchFleet } from './fleet.ts';
import { write } from './measure.ts';
import { benchPeers } from './peers.ts';
import { benchProtocols } from './protocols.ts';
import { benchReports } from './reports.ts';
import { benchScaling } from './scaling.ts';
import { benchServer } from './server.ts';
import { benchStore } from './store.ts';

const parts = {
  peers: benchPeers,
  scaling: benchScaling,
  protocols: benchProtocols,
  reports: benchReports,
  store: benchStore,
  server: benchServer,
  fleet: benchFleet,
  authoring: benchAuthoring,
};

const [wanted, pattern = ''] = process.argv.slice(2);
if (wanted && !(wanted in parts)) throw new Error(`the parts are ${Object.keys(parts).join(', ')}`);

const server = fork(join(import.meta.dirname, 'target.mjs'), { execArgv: [] });
const [[port], cluster] = await Promise.all([once(server, 'message'), startCluster()]);
try {
  const url = `http://127.0.0.1:${port}`;
  execFileSync('psql', [
    '--quiet',
    cluster.url,
    '--command',
    'CREATE TABLE items AS SELECT generate_series(0, 999) AS n; CREATE UNIQUE INDEX ON items (n); ANALYZE',
  ]);
  write('endpoints.mjs', 'export const echo = (input) => input;');
  write('verdict.env.yaml', {
    name: 'bench',
    targets: {
      api: { type: 'http', url, secrets: { TOKEN: 'a-made-up-token-for-the-benchmark' } },
      app: { type: 'http', url },
      database: { type: 'postgres', url: cluster.url },
      endpoints: { type: 'endpoints', module: './endpoints.mjs' },
      agents: { type: 'agent', url: `${url}/agent` },
    },
  });
  console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model}.`);
  const targets = { url, databaseUrl: cluster.url, browser: findBrowser(process.env) };
  for (const [name, bench] of Object.entries(parts))
    if (!wanted || wanted === name) await bench(targets, new RegExp(pattern, 'i'));
} finally {
  server.disconnect();
  await cluster.stop();
}

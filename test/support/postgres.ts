/** Real PostgreSQL for tests and benchmarks. Nothing here depends on vitest. */
import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { findPostgres } from '../../.ci/programs.mjs';

export interface Cluster {
  /** The `postgres` database, as a superuser whose password the server checks. */
  url: string;
  /** Drops every connection, and comes back on the same port with the same data. */
  restart(): Promise<void>;
  /** Stops the server and removes its data. */
  stop(): Promise<void>;
}

/** How the global set-up tells the test processes where the shared cluster is. */
export const clusterVariable = 'VERDICT_TEST_CLUSTER';

const superuser = 'verdict';
const settings = [
  'listen_addresses=127.0.0.1',
  'unix_socket_directories=',
  'max_connections=300',
  'fsync=off',
  'synchronous_commit=off',
  'full_page_writes=off',
  'logging_collector=off',
];

/** The URL of a new, empty database on the cluster that all tests share, or on the one given. */
export async function createDatabase(clusterUrl = process.env[clusterVariable]): Promise<string> {
  if (!clusterUrl) throw new Error('The shared cluster exists only under vitest; use startCluster() elsewhere.');
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const client = new pg.Client(clusterUrl);
  await client.connect();
  await client.query(`CREATE DATABASE ${name}`).finally(() => client.end());
  return new URL(name, clusterUrl).href;
}

/** A private cluster in a temporary folder. */
export async function startCluster(): Promise<Cluster> {
  const binaries = findPostgres();
  if (!binaries) throw new Error("PostgreSQL's server is not installed; `npm test` installs it.");
  const password = `cluster-password-${randomUUID()}`;
  const home = createHome(password);
  let server: ChildProcess | undefined;
  const remove = () => {
    server?.kill('SIGQUIT');
    rmSync(home.cwd, { recursive: true, force: true, maxRetries: 5 });
  };
  process.once('exit', remove);

  const options = `-D data -U ${superuser} --pwfile=password --auth=scram-sha-256 -E UTF8 --locale=C --no-sync`;
  await promisify(execFile)(join(binaries, 'initdb'), options.split(' '), home);

  let port = 0;
  const start = () => {
    const flags = [...settings, `port=${port}`].flatMap((setting) => ['-c', setting]);
    server = spawn(join(binaries, 'postgres'), ['-D', 'data', ...flags], {
      ...home,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    return untilReady(server);
  };
  const startOnFreePort = async (): Promise<void> => {
    // Below the range that the system hands out, so that no other socket takes the port during a restart.
    port = randomInt(20_000, 32_000);
    await start().catch((error) => (/could not bind/.test(error.message) ? startOnFreePort() : Promise.reject(error)));
  };
  const shutDown = async () => {
    if (server?.kill('SIGINT')) await once(server, 'exit');
  };

  await startOnFreePort();
  return {
    url: `postgres://${superuser}:${password}@127.0.0.1:${port}/postgres`,
    restart: () => shutDown().then(start),
    async stop() {
      await shutDown();
      process.off('exit', remove);
      remove();
    },
  };
}

/** The cluster's folder and the account that owns it, as options for a child process. */
function createHome(password: string) {
  // PostgreSQL refuses to run as root, and another account may not be let into root's own temporary folder.
  const isRoot = process.getuid?.() === 0;
  const cwd = mkdtempSync(join(isRoot ? '/tmp' : tmpdir(), 'verdict-postgres-'));
  writeFileSync(join(cwd, 'password'), password);
  const env = { ...process.env, LC_ALL: 'C' };
  if (!isRoot) return { cwd, env };
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  for (const path of [cwd, join(cwd, 'password')]) chownSync(path, uid, gid);
  return { cwd, env, uid, gid };
}

function untilReady(server: ChildProcess): Promise<void> {
  return new Promise((resolve, reject) => {
    let log = '';
    const read = (chunk: Buffer) => {
      log += chunk;
      if (!log.includes('ready to accept connections')) return;
      // The stream keeps flowing without its listener, so the server never blocks on its log.
      server.stderr?.off('data', read);
      resolve();
    };
    server.stderr?.on('data', read);
    server.once('error', reject).once('close', () => reject(new Error(`PostgreSQL did not start:\n${log}`)));
  });
}

/** Real PostgreSQL for tests and benchmarks. Nothing here depends on vitest. */
import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { findPgbouncer, findPostgres } from '../../runner/build/programs.mjs';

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
const tlsSettings = ['ssl=on', 'ssl_cert_file=../cert', 'ssl_key_file=../key'];

/** The URL of a new, empty database on the cluster that all tests share, or on the one given. */
export async function createDatabase(clusterUrl = process.env[clusterVariable]): Promise<string> {
  if (!clusterUrl) throw new Error('The shared cluster exists only under vitest; use startCluster() elsewhere.');
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const client = new pg.Client(clusterUrl);
  await client.connect();
  await client.query(`CREATE DATABASE ${name}`).finally(() => client.end());
  return new URL(name, clusterUrl).href;
}

/** A private cluster in a temporary folder. With a certificate, it offers TLS. */
export async function startCluster(tls?: { cert: string; key: string }): Promise<Cluster> {
  const binaries = findPostgres();
  if (!binaries) throw new Error("PostgreSQL's server is not installed; `npm test` installs it.");
  const password = `cluster-password-${randomUUID()}`;
  const home = createHome({ password, ...tls });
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
    const flags = [...settings, ...(tls ? tlsSettings : []), `port=${port}`].flatMap((setting) => ['-c', setting]);
    server = spawn(join(binaries, 'postgres'), ['-D', 'data', ...flags], {
      ...home,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    return untilReady(server, 'ready to accept connections');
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

/** PgBouncer in transaction mode, with one session on a database, which `connectQuery` prepares. */
export async function startPooler(databaseUrl: string, connectQuery: string): Promise<Omit<Cluster, 'restart'>> {
  const program = findPgbouncer();
  if (!program) throw new Error('PgBouncer is not installed; `npm test` installs it.');
  const url = new URL(databaseUrl);
  const port = randomInt(20_000, 32_000);
  const home = createHome({
    users: `"${url.username}" "${url.password}"\n`,
    ini: `[databases]
${url.pathname.slice(1)} = host=${url.hostname} port=${url.port} connect_query='${connectQuery}'
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 1
`,
  });
  const pooler = spawn(program, ['ini'], { ...home, stdio: ['ignore', 'ignore', 'pipe'] });
  const stop = async () => {
    process.off('exit', stop);
    const exited = pooler.kill('SIGKILL') && once(pooler, 'exit');
    rmSync(home.cwd, { recursive: true, force: true });
    await exited;
  };
  process.once('exit', stop);
  try {
    await untilReady(pooler, 'process up');
    return { url: Object.assign(url, { port }).href, stop };
  } catch (error) {
    await stop();
    if (/already in use/.test(String(error))) return startPooler(databaseUrl, connectQuery);
    throw error;
  }
}

/** A server's folder with the given files, and the account that owns it, as options for a child process. */
export function createHome(files: Record<string, string>) {
  // PostgreSQL refuses to run as root, and another account may not be let into root's own temporary folder.
  const isRoot = process.getuid?.() === 0;
  const cwd = mkdtempSync(join(isRoot ? '/tmp' : tmpdir(), 'verdict-database-'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text, { mode: 0o600 });
  const env = { ...process.env, LC_ALL: 'C' };
  if (!isRoot) return { cwd, env };
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  for (const path of ['.', ...Object.keys(files)]) chownSync(join(cwd, path), uid, gid);
  return { cwd, env, uid, gid };
}

export function untilReady(server: ChildProcess, sign: string): Promise<void> {
  return new Promise((resolve, reject) => {
    let log = '';
    const read = (chunk: Buffer) => {
      log += chunk;
      if (!log.includes(sign)) return;
      // The stream keeps flowing without its listener, so the server never blocks on its log.
      server.stderr?.off('data', read);
      resolve();
    };
    server.stderr?.on('data', read);
    server.once('error', reject).once('close', () => reject(new Error(`${server.spawnfile} did not start:\n${log}`)));
  });
}

/** Real MariaDB for tests and benchmarks. Nothing here depends on vitest. */
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findMariadb } from '../../runner/build/programs.mjs';
import { createHome, untilReady } from './postgres.ts';

export interface Mariadb {
  /** An empty database, as a user with every privilege whose password the server checks. */
  url: string;
  /** Stops the server and removes its data. */
  stop(): Promise<void>;
}

/** A private server in a temporary folder. With a certificate, it offers TLS. */
export async function startMariadb(tls?: { cert: string; key: string }): Promise<Mariadb> {
  const programs = findMariadb();
  if (!programs) throw new Error("MariaDB's server is not installed; `npm test` installs it.");
  const password = `mariadb-password-${randomUUID()}`;
  const init = `CREATE DATABASE IF NOT EXISTS verdict CHARACTER SET utf8mb4;
GRANT ALL ON *.* TO verdict@'127.0.0.1' IDENTIFIED BY '${password}' WITH GRANT OPTION;
`;
  const home = createHome({ init, ...tls });
  const path = (flag: string, name: string) => `--${flag}=${join(home.cwd, name)}`;
  let server: ChildProcess | undefined;
  const remove = () => {
    server?.kill('SIGKILL');
    rmSync(home.cwd, { recursive: true, force: true, maxRetries: 5 });
  };
  process.once('exit', remove);

  const common = ['--no-defaults', path('datadir', 'data'), path('tmpdir', '.'), '--innodb-log-file-size=4M'];
  await promisify(execFile)(programs.installer, [...common, '--skip-test-db', '--skip-name-resolve'], home);
  const flags = [
    ...common,
    path('socket', 'socket'),
    path('init-file', 'init'),
    '--bind-address=127.0.0.1',
    '--skip-name-resolve',
    ...(tls ? [path('ssl-cert', 'cert'), path('ssl-key', 'key')] : ['--skip-ssl']),
  ];
  const start = async (): Promise<number> => {
    const port = randomInt(20_000, 32_000);
    server = spawn(programs.server, [...flags, `--port=${port}`], { ...home, stdio: ['ignore', 'ignore', 'pipe'] });
    return untilReady(server, 'ready for connections').then(
      () => port,
      (error) => (/already in use/.test(error.message) ? start() : Promise.reject(error)),
    );
  };

  return {
    url: `mysql://verdict:${password}@127.0.0.1:${await start()}/verdict`,
    async stop() {
      if (server?.kill('SIGKILL')) await once(server, 'exit');
      process.off('exit', remove);
      remove();
    },
  };
}

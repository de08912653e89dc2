/** Finds the programs that the demo and the tests need. It is loaded before any package is installed. */
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

const suffix = process.platform === 'win32' ? '.exe' : '';

export function onPath(name) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name + suffix))
    .find(existsSync);
}

/** Where packages keep PostgreSQL's server, which is seldom on PATH: Debian, Red Hat, Homebrew and Windows. */
const postgresHomes = [
  ['/usr/lib/postgresql', /^\d/],
  ['/usr', /^pgsql-/],
  ['/opt/homebrew/opt', /^postgresql/],
  ['/usr/local/opt', /^postgresql/],
  ['C:\\Program Files\\PostgreSQL', /^\d/],
];

/** The folder that holds `initdb` and `postgres`, of the newest version installed. */
export function findPostgres() {
  const packaged = postgresHomes
    .filter(([home]) => existsSync(home))
    .flatMap(([home, version]) =>
      readdirSync(home)
        .filter((name) => version.test(name))
        .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
        .map((name) => join(home, name, 'bin')),
    );
  const initdb = onPath('initdb');
  return [...packaged, ...(initdb ? [dirname(realpathSync(initdb))] : [])].find((folder) =>
    ['initdb', 'postgres'].every((name) => existsSync(join(folder, name + suffix))),
  );
}

/** Debian keeps it in a folder that only root has on PATH. */
export const findPgbouncer = () => onPath('pgbouncer') ?? ['/usr/sbin/pgbouncer'].find(existsSync);

/** The server, which packages keep off a user's PATH, and the program that makes its data folder. */
export function findMariadb() {
  const server = onPath('mariadbd') ?? ['/usr/sbin/mariadbd', '/usr/libexec/mariadbd'].find(existsSync);
  const installer = onPath('mariadb-install-db');
  return server && installer ? { server, installer } : undefined;
}

/** Where the set-up puts conda-forge's Gitea, from the root of the checkout. */
export const giteaHome = 'node_modules/.cache/gitea';
export const findGitea = () =>
  onPath('gitea') ?? [join(import.meta.dirname, '../..', giteaHome, 'bin/gitea')].find(existsSync);

/** Asks the runner's own search, so it can be called only once the packages are installed. */
export async function findBrowser() {
  const { tsImport } = await import('tsx/esm/api');
  const runner = await tsImport('../../kinds/browser/executable.ts', import.meta.url);
  return runner.findBrowser(process.env);
}

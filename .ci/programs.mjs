/** Finds the programs that the demo and the tests need. It runs before anything is installed, so it has no dependencies. */
import { spawnSync } from 'node:child_process';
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

const browsers = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

export function hasBrowser() {
  if (process.env.VERDICT_BROWSER || browsers.some(onPath)) return true;
  const script = "require('fs').accessSync(require('playwright-core').chromium.executablePath())";
  return spawnSync(process.execPath, ['-e', script]).status === 0;
}

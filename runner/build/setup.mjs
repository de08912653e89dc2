/** Prepares a checkout for the demo or the tests: packages, the build, and the programs that are missing. */
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { findBrowser, findGitea, findMariadb, findPgbouncer, findPostgres, giteaHome, onPath } from './programs.mjs';

const asRoot = (command) => (process.getuid?.() === 0 ? command : `sudo ${command}`);
const apt = (name) =>
  `${asRoot('apt-get update')} && ` +
  asRoot(`env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ${name}`);

/** The installers of a program that the system's package manager has, by the package's name for each. */
const packaged = (name, { dnf = name, pacman = name, apk = name, brew = name } = {}) => [
  ['apt-get', apt(name)],
  ['dnf', asRoot(`dnf install -y ${dnf}`)],
  ['pacman', asRoot(`pacman -S --needed --noconfirm ${pacman}`)],
  ['apk', asRoot(`apk add ${apk}`)],
  ['brew', `brew install ${brew}`],
];

/** Each program's installers are tried in order, where the command that they are listed under exists. */
const browser = {
  name: 'A Chromium browser',
  find: findBrowser,
  installers: [
    ['apt-get', apt('chromium-headless-shell')],
    // Ubuntu has apt but not that package.
    ['apt-get', 'npx playwright-core install --with-deps chromium'],
    ['dnf', asRoot('dnf install -y chromium')],
    ['pacman', asRoot('pacman -S --needed --noconfirm chromium')],
    ['apk', asRoot('apk add chromium')],
    ['node', 'npx playwright-core install chromium'],
  ],
  advice: 'Install Chromium or Chrome, and put it on PATH or name it in VERDICT_BROWSER.',
};

const postgres = {
  name: "PostgreSQL's server",
  find: findPostgres,
  installers: packaged('postgresql', { dnf: 'postgresql-server', brew: 'postgresql@17' }),
  advice: 'Install it, and put the folder that holds initdb and postgres on PATH.',
};

const pgbouncer = {
  name: 'PgBouncer',
  find: findPgbouncer,
  installers: packaged('pgbouncer'),
  advice: 'Install it, and put pgbouncer on PATH.',
};

const mariadb = {
  name: "MariaDB's server",
  find: findMariadb,
  installers: packaged('mariadb-server', { pacman: 'mariadb', apk: 'mariadb', brew: 'mariadb' }),
  advice: 'Install it, and put mariadbd and mariadb-install-db on PATH.',
};

const gitea = {
  name: 'Gitea',
  find: findGitea,
  // Debian and Fedora do not package it.
  installers: [
    ['micromamba', `micromamba create -y -q -p ./${giteaHome} -c conda-forge gitea`],
    ...packaged('gitea').filter(([manager]) => !['apt-get', 'dnf'].includes(manager)),
  ],
  isOptional: true,
  advice: 'Pull requests will be tested on stand-ins only. To test them on Gitea, put gitea or micromamba on PATH.',
};

const needs = new Map([
  ['demo', [browser]],
  ['test', [browser, postgres, pgbouncer, mariadb, gitea]],
]);

function fail(message) {
  console.error(`setup: ${message}`);
  process.exit(1);
}

function succeeds(command) {
  const { status, signal } = spawnSync(command, { shell: true, stdio: 'inherit' });
  if (signal) fail(`"${command}" was stopped by ${signal}.`);
  return status === 0;
}

function packagesAreCurrent() {
  // A linked folder belongs to another checkout, and `npm ci` would empty it.
  if (lstatSync('node_modules', { throwIfNoEntry: false })?.isSymbolicLink()) return true;
  if (!existsSync('node_modules/.package-lock.json')) return false;
  const packagesOf = (file) => JSON.parse(readFileSync(file, 'utf8')).packages;
  const installed = packagesOf('node_modules/.package-lock.json');
  return Object.entries(packagesOf('package-lock.json')).every(
    ([path, { version, optional }]) =>
      path === '' || (installed[path] ? installed[path].version === version : optional),
  );
}

function installAndBuild() {
  const current = packagesAreCurrent();
  if (!current) console.error('setup: The npm packages are missing or out of date. Installing them.');
  // Installing also builds, through the prepare script.
  const command = current
    ? 'npm run --silent build'
    : 'npm ci --include=dev --ignore-scripts=false --no-audit --no-fund';
  if (!succeeds(command)) fail(`"${command}" failed.`);
}

async function provide({ name, find, installers, advice, isOptional }) {
  if (await find()) return;
  for (const [, command] of installers.filter(([manager]) => onPath(manager))) {
    console.error(`setup: ${name} is missing. Installing it with: ${command}`);
    if (succeeds(command) && (await find())) return;
  }
  const message = `${name} is missing and could not be installed. ${advice}`;
  if (isOptional) console.error(`setup: ${message}`);
  else fail(message);
}

const programs = needs.get(process.argv[2]) ?? fail('Usage: node runner/build/setup.mjs demo|test');
process.chdir(`${import.meta.dirname}/../..`);
installAndBuild();
for (const program of programs) await provide(program);

/** Searches on the pages of a real Gitea, written for Verdict and for Playwright Test. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onPath } from '../../runner/build/programs.mjs';
import { verdict, write } from './measure.ts';
import { playwrightTest } from './suites.ts';

const REPOSITORIES = 24;
const NOBODY = 65534;
const login = { username: 'bench', password: 'a-made-up-password' };

export const findGitea = () => process.env.GITEA ?? onPath('gitea');

const nameOf = (id) => `project-${String(id % REPOSITORIES).padStart(2, '0')}`;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

const settings = (port) => `[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

/** A new Gitea on SQLite, with public repositories to search for. */
export async function startGitea(program) {
  const folder = mkdtempSync(join(tmpdir(), 'verdict-bench-gitea-'));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const config = join(folder, 'app.ini');
  writeFileSync(config, settings(port));
  // Gitea refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) for (const path of [folder, config]) chownSync(path, NOBODY, NOBODY);
  const env = { PATH: process.env.PATH, HOME: folder, USER: 'bench', GITEA_WORK_DIR: folder };
  const options = { ...user, env, cwd: folder, stdio: ['ignore', 'ignore', 'inherit'] };
  const account = ['--username', login.username, '--password', login.password, '--email', 'bench@example.com'];
  for (const args of [['migrate'], ['admin', 'user', 'create', ...account, '--must-change-password=false']])
    execFileSync(program, ['--config', config, ...args], options);

  const server = spawn(program, ['--config', config, 'web'], options);
  const exited = once(server, 'exit');
  const stop = async () => {
    server.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    for (let tries = 600; tries > 0 && !(await fetch(url).catch(() => false)); tries--) await sleep(100);
    for (let id = 0; id < REPOSITORIES; id++) await createRepository(url, nameOf(id));
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, stop };
}

async function createRepository(url, name) {
  const { status } = await fetch(`${url}/api/v1/user/repos`, {
    method: 'POST',
    headers: {
      authorization: `Basic ${btoa(`${login.username}:${login.password}`)}`,
      'content-type': 'application/json',
    },
    body: JSON.stringify({ name }),
  });
  if (status !== 201) throw new Error(`Gitea answered ${status} to a new repository`);
}

export const giteaSuites = (url, tools) => ({
  verdict(all) {
    const tests = all.map(
      ({ id, expected }) => `  - key: search.${id}
    requirement: SEARCH
    name: Search ${id} finds its repository
    kind: browser
    spec:
      steps:
        - action: open
          path: /explore/repos
        - action: fill
          element:
            placeholder: Search repos
          value: ${nameOf(id)}
        - action: press
          key: Enter
        - action: expectUrl
          contains: q=${nameOf(id)}
        - action: expectText
          element: .flex-list
          text: ${nameOf(expected)}
        - action: expectCount
          element: .flex-item
          count: 1
`,
    );
    const environment = write('gitea.env.yaml', { name: 'gitea', targets: { app: { type: 'http', url } } });
    return verdict('run', write('gitea.yaml', `project: bench\ntests:\n${tests.join('')}`), '--env', environment);
  },

  playwright(all) {
    const tests = all.map(
      ({ id, expected }) => `test('Search ${id} finds its repository', async ({ page }) => {
  await page.goto('${url}/explore/repos');
  await page.getByPlaceholder('Search repos').fill('${nameOf(id)}');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(/q=${nameOf(id)}/);
  await expect(page.locator('.flex-list')).toContainText('${nameOf(expected)}');
  await expect(page.locator('.flex-item')).toHaveCount(1);
});`,
    );
    return playwrightTest(tests, tools);
  },
});

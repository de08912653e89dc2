import { execFile, spawn } from 'node:child_process';
import { chmodSync, copyFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createHome } from './postgres.ts';
import { closedPort, eventually } from './starting.ts';

/** A new Gitea on SQLite, whose `api` acts as the administrator `team`. A `path` puts it under a sub-path. */
export async function startGitea(program, { path = '', isPrivate = false } = {}) {
  const port = await closedPort();
  const url = `http://127.0.0.1:${port}${path}`;
  const home = createHome({
    'app.ini': `[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = ${port}\nROOT_URL = ${url}/\nUSE_SUB_URL_PATH = ${path !== ''}
LOCAL_ROOT_URL = ${url}/
DISABLE_SSH = true\nOFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1\n[service]\nREQUIRE_SIGNIN_VIEW = ${isPrivate}\n[cron.update_checker]\nENABLED = false\n`,
  });
  // Gitea refuses to run as root, and another account may not be let into the folder where it is installed.
  const copy = join(home.cwd, 'gitea');
  copyFileSync(program, copy);
  chmodSync(copy, 0o755);
  const options = { ...home, env: { PATH: process.env.PATH, HOME: home.cwd, USER: 'git', GITEA_WORK_DIR: home.cwd } };
  const flags = ['--config', join(home.cwd, 'app.ini')];
  const gitea = async (line) => (await promisify(execFile)(copy, [...flags, ...line.split(' ')], options)).stdout;
  await gitea('migrate');
  await gitea(
    'admin user create --username team --password pass-word-1 --email team@example.test --admin --must-change-password=false',
  );
  const server = spawn(copy, [...flags, 'web'], { ...options, stdio: 'ignore' });
  const stop = () => {
    server.kill('SIGKILL');
    rmSync(home.cwd, { recursive: true, force: true, maxRetries: 5 });
  };
  process.once('exit', stop);

  const api = async (method, path, body) => {
    const headers = { authorization: `Basic ${btoa('team:pass-word-1')}`, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1/${path}`, { method, headers, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return response.status === 204 ? undefined : response.json();
  };
  await eventually(() => api('GET', 'version').catch(() => false));
  return { url, api, stop };
}

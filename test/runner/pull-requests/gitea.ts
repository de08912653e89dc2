import { execFile, spawn } from 'node:child_process';
import { chmodSync, copyFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createHome } from '../../support/postgres.ts';
import { closedPort, eventually } from '../../support/servers.ts';

/** A real Gitea under a sub-path. `repository()` gives a new private one, in the shape of a stand-in. */
export async function startGitea(program) {
  const port = await closedPort();
  const url = `http://127.0.0.1:${port}/git`;
  const home = createHome({
    'app.ini': `[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = ${port}\nROOT_URL = ${url}/\nUSE_SUB_URL_PATH = true
LOCAL_ROOT_URL = ${url}/
DISABLE_SSH = true\nOFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1\n[service]\nREQUIRE_SIGNIN_VIEW = true\n[cron.update_checker]\nENABLED = false\n`,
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
  const tokenFor = async (may) =>
    (await api('POST', 'users/team/tokens', { name: may, scopes: [`${may}:repository`, `${may}:issue`] })).sha1;
  const tokens = { token: await tokenFor('write'), readToken: await tokenFor('read') };
  await api('POST', 'admin/users', {
    username: 'other',
    password: 'pass-word-2',
    email: 'other@example.test',
    must_change_password: false,
  });

  let count = 0;
  async function repository() {
    const { full_name: name } = await api('POST', 'user/repos', { name: `shop${++count}`, private: true });
    await api('PUT', `repos/${name}/collaborators/other`, { permission: 'read' });
    return {
      ...tokens,
      remote: `${url}/${name}.git`,
      requests: async () =>
        (await api('GET', `repos/${name}/pulls?state=open`)).map(({ number, title, body, draft, head, base }) => {
          return { number, title, body, isDraft: draft, head: head.ref, base: base.ref };
        }),
      close: (number) => api('PATCH', `repos/${name}/pulls/${number}`, { state: 'closed' }),
      comments: async () => (await api('GET', `repos/${name}/issues/1/comments`)).map(({ body }) => body),
      commentAsOther: (body) => api('POST', `repos/${name}/issues/1/comments?sudo=other`, { body }),
    };
  }
  return { repository, stop };
}

import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';

const manifest = `
project: warm-up
requirements: { R: { title: The common paths are compiled } }
tests:
  - key: http
    requirement: R
    name: An HTTP test
    kind: http
    spec:
      target: api
      path: /\${api.TOKEN}
      query: { q: 1 }
      assertions:
        - { path: status, op: equals, value: 200 }
        - { path: "body.items[0].id", op: atLeast, value: 1 }
        - text contains id
`;
const sql = { key: 'sql', requirement: 'R', name: 'An SQL test', kind: 'sql', spec: { query: 'SELECT 1' } };

/** Runs the built command once, so that its code cache holds what a usual run needs. */
export async function warmCache(): Promise<void> {
  const server = createServer((_, response) =>
    response.setHeader('content-type', 'application/json').end('{"items":[{"id":1}]}'),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const folder = mkdtempSync(join(tmpdir(), 'verdict-build-'));
  const targets = {
    api: { type: 'http', url: `http://${address}`, secrets: { TOKEN: 'not-a-real-token' } },
    // Not a database, but trying it compiles the driver.
    database: { type: 'postgres', url: `postgres://nobody@${address}/none` },
  };
  writeFileSync(join(folder, 'a.yaml'), manifest);
  writeFileSync(join(folder, 'b.json'), JSON.stringify({ project: 'warm-up', tests: [sql] }));
  // The marker sends this file to js-yaml.
  writeFileSync(join(folder, 'verdict.env.yaml'), `---\n${JSON.stringify({ name: 'build', targets })}`);
  // A start for debugging writes no cache.
  const env = { ...process.env, VERDICT_DEBUG: '' };
  try {
    await promisify(execFile)(process.execPath, [resolve('bin/verdict.js'), 'run', '.'], { cwd: folder, env });
  } catch (error) {
    if ((error as { code?: unknown }).code !== 1) throw error;
  } finally {
    server.close();
    rmSync(folder, { recursive: true });
  }
}

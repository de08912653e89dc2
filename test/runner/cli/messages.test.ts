/** Each folder in golden/ is an input, and its expected.txt what a person sees. `npx vitest run -u` writes them anew. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { closedPort, serve } from '../../support/servers.ts';
import { root, verdict } from '../../support/verdict.ts';

const golden = join(root, 'test/golden');
const address = '1 Long Street, Upper Wide Town, Somewhere Beyond The Hills, 54321, The Far Country';

test.each(readdirSync(golden))('%s', async (name) => {
  const { url } = await serve(() => ({
    total: '3',
    note: '\u001b[31mred\n::error::',
    items: [{ price: 5, address }, { price: 0 }],
  }));
  const env = { API_URL: url, DATABASE_URL: `postgres://127.0.0.1:${await closedPort()}/shop` };
  const cwd = join(golden, name);
  const target = name === 'environment' || name === 'failures' ? [] : ['--target', `api=${url}`];
  const { code, stderr } = await verdict(['run', '--concurrency', '1', ...target], { cwd, env });
  const steady = stderr.replace(/[\d.]+ m?s$/gm, 'N ms').replace(/(?<=at 127\.0\.0\.1:)\d+/g, 'PORT');
  await expect(`exit ${code}\n\n${steady}`).toMatchFileSnapshot(join(cwd, 'expected.txt'));
});

import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { folderWith, root } from '../../support/verdict.ts';

test.each([
  ['overwritten in the middle', (bytes) => bytes.fill(0xff, 1000, bytes.length - 1000)],
  ['off by one bit', (bytes) => bytes.fill(bytes[5000] ^ 1, 5000, 5001)],
  ['cut short', (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ['empty', () => Buffer.alloc(0)],
])('a code cache that is %s is replaced, and a sound one is kept', async (_, damage) => {
  // A copy, as other tests are using the real cache.
  const copy = folderWith();
  for (const path of ['bin', 'package.json', 'dist/launch.cjs', 'dist/cli.cjs'])
    cpSync(join(root, path), join(copy, path), { recursive: true });
  const help = async () => (await execa(process.execPath, [join(copy, 'bin/verdict.js'), '--help'])).stdout;
  const expected = await help();
  const cache = join(copy, 'dist/cache', readdirSync(join(copy, 'dist/cache'))[0]);
  const damaged = damage(readFileSync(cache));
  writeFileSync(cache, damaged);

  expect(await help()).toBe(expected);
  expect(readFileSync(cache).equals(damaged)).toBe(false);
  const { ino } = statSync(cache);
  expect(await help()).toBe(expected);
  expect(statSync(cache).ino).toBe(ino);
});

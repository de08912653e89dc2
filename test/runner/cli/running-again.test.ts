import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, serve } from '../../support/servers.ts';
import { projectWith, start, testOf, verdict } from '../../support/verdict.ts';

const reading = (key, fields = {}) => testOf(key, 'http', { target: 'api', path: `/${key}`, ...fields });

test('--last-failed runs what was red, until it passes, and is never green for nothing', async () => {
  const broken = new Set();
  const api = await serve(({ path }, response) =>
    Object.assign(response, { statusCode: broken.has(path) ? 500 : 200 }).end(),
  );
  const cwd = projectWith([reading('a'), reading('b'), reading('c')], { api: { type: 'http', url: api.url } });
  const run = async (...args) => {
    const { code } = await verdict(['run', ...args], { cwd });
    return [
      code,
      ...api.requests
        .splice(0)
        .map(({ path }) => path)
        .sort(),
    ];
  };
  expect(await run('--last-failed')).toEqual([3]);
  await run();
  expect(existsSync(join(cwd, '.verdict'))).toBe(false);
  broken.add('/a').add('/b');
  await run();
  expect(await run('--key', 'c')).toEqual([0, '/c']);
  broken.delete('/a');
  expect(await run('--last-failed', '--environment', 'other')).toEqual([3]);
  expect(await run('--last-failed')).toEqual([1, '/a', '/b']);
  expect(await run('--last-failed')).toEqual([1, '/b']);
});

test('--watch runs what an edit changed, outlives an invalid one, and ends with the code of all its tests', async () => {
  const api = await serve(() => ({}));
  const targets = { api: { type: 'http', url: api.url } };
  const tests = [
    reading('a'),
    reading('b', { bodyFile: 'body.txt', method: 'PUT' }),
    reading('red', { assertions: ['status equals 201'] }),
  ];
  const cwd = projectWith(tests, targets, { files: { 'body.txt': 'one' } });
  const { child, output, done } = start(['run', '--watch'], { cwd });
  let rounds = 0;
  const after = async (file?, content?) => {
    if (file) writeFileSync(join(cwd, file), typeof content === 'string' ? content : JSON.stringify(content));
    rounds++;
    await eventually(() => output.stderr.split('Watching for edits').length > rounds);
    return api.requests
      .splice(0)
      .map(({ path }) => path)
      .sort();
  };
  expect(await after()).toEqual(['/a', '/b', '/red']);
  expect(await after('verdict.yaml', { project: 'sample', tests })).toEqual([]);
  expect(await after('body.txt', 'two')).toEqual(['/b']);
  expect(await after('verdict.env.yaml', { name: 'test', targets })).toEqual(['/a', '/b', '/red']);
  expect(await after('verdict.yaml', 'project: [')).toEqual([]);
  expect(await after('verdict.yaml', { project: 'sample', tests: [...tests, reading('new')] })).toEqual(['/new']);
  child.kill('SIGINT');
  expect((await done).code).toBe(1);
});

import { expect, test } from 'vitest';
import { serve } from '../../support/servers.ts';
import { folderWith, testOf, verdict, withResults } from '../../support/verdict.ts';

const whole = (value) => ({ path: '$', op: 'schema', value });
const checking = (key, ...assertions) => testOf(key, 'http', { target: 'api', path: `/${key}`, assertions });
const run = (tests, url, ...flags) =>
  verdict(['run', 'a.yaml', '--target', `api=${url}`, ...flags], {
    cwd: folderWith({ 'a.yaml': { project: 'p', tests } }),
  });

test('a schema of $ sees every field, shows no secret, and does not excuse a status', async () => {
  const { url } = await serve(({ path }, response) =>
    response
      .writeHead(path.startsWith('/gone') ? 404 : 200, {
        'content-type': 'application/json',
        'set-cookie': 'sid=hush-1',
      })
      .end(JSON.stringify({ token: 'hush-222222', id: path === '/good' ? 1 : undefined })),
  );
  const rule = whole({
    anyOf: [{ properties: { status: { const: 404 } } }, { properties: { body: { required: ['id'] } } }],
  });
  const tests = [
    ...['good', 'bad', 'gone'].map((key) => checking(key, rule)),
    checking('gone2', 'status oneOf [200, 404]', rule),
    checking('cookie', whole({ properties: { cookies: { maxProperties: 0 } } })),
  ];
  const ran = await run(tests, url);
  expect(withResults(ran).verdicts).toEqual({
    good: 'passed',
    bad: 'failed',
    gone: 'failed',
    gone2: 'passed',
    cookie: 'failed',
  });
  expect(ran.stdout).toContain('$ should be valid under the schema, but /cookies must NOT have more than 0');
  expect(ran.stdout + ran.stderr).not.toContain('hush');
});

test('$ goes with nothing else', async () => {
  const tests = [checking('a', { path: '$', op: 'exists' }), checking('b', { ...whole({}), each: true })];
  const { code, stderr } = await run(tests, 'http://127.0.0.1:1');
  expect(code).toBe(2);
  expect(stderr.match(/goes only with the operator schema/g)).toHaveLength(2);
});

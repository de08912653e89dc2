import { expect, test } from 'vitest';
import { serve } from '../../support/servers.ts';
import { folderWith, testOf, verdict, withResults } from '../../support/verdict.ts';

test('only an empty list in a sound answer skips the tests of a fixture, and only if it says so', async () => {
  const empty = { items: [] };
  const bodies = { empty, refused: empty, strict: empty, asserts: empty, second: empty, byName: empty };
  Object.assign(bodies, { full: { items: [{ id: 1 }] }, absent: {}, nothing: { items: null }, noId: { items: [{}] } });
  const server = await serve(({ path }, response) => {
    if (path === '/refused') response.statusCode = 500;
    return bodies[path.slice(1)] ?? {};
  });
  const listing = (path, { spec = {}, capture = {} } = {}) => ({
    skipIfEmpty: true,
    steps: [{ kind: 'http', spec: { target: 'api', path, ...spec }, capture: { id: 'body.items[0].id', ...capture } }],
  });
  const fixtures = {
    ...Object.fromEntries(Object.keys(bodies).map((name) => [name, listing(`/${name}`)])),
    strict: { ...listing('/strict'), skipIfEmpty: false },
    asserts: listing('/asserts', { spec: { assertions: ['body.total equals 0'] } }),
    second: listing('/second', { capture: { total: 'body.total' } }),
    byName: listing('/byName', { capture: { id: 'body.items.id' } }),
    nested: listing('/item/${fixture.empty.id}'),
  };
  const using = (key, uses) => testOf(key, 'http', { target: 'api', path: `/test/${key}` }, { uses });
  const tests = [...Object.keys(fixtures).map((name) => using(name, [name])), using('both', ['empty', 'refused'])];
  const cwd = folderWith({ 'verdict.yaml': { project: 'p', fixtures, tests } });
  const run = (...args) => verdict(['run', '--target', `api=${server.url}`, ...args], { cwd });

  const errors = Object.fromEntries(tests.map(({ key }) => [key, 'error']));
  expect(withResults(await run()).verdicts).toEqual({ ...errors, full: 'passed', empty: 'skipped', nested: 'skipped' });
  expect(server.requests.map(({ path }) => path).filter((path) => /test|item/.test(path))).toEqual(['/test/full']);
  const some = ['--key', 'full', '--key', 'empty'];
  const [green, strict] = await Promise.all([run(...some), run(...some, '--fail-on-skip')]);
  expect([green.code, strict.code]).toEqual([0, 3]);
  expect(green.stdout + green.stderr).toContain('found an empty list at body.items');
});

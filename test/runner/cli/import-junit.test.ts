import { expect, test } from 'vitest';
import { folderWith, verdict } from '../../support/verdict.ts';

const suite = (inside, attributes = '') => `<testsuite name="cart" ${attributes}>${inside}</testsuite>`;
const one = (name, inside = '') => `<testcase classname="cart" name="${name}">${inside}</testcase>`;
const scope = ['--project', 'p', '--environment', 'ci'];
const health = async (cwd) => JSON.parse((await verdict(['health', '--json'], { cwd })).stdout);

test('reports are one run, in which no pass hides a failure; importing them again changes nothing', async () => {
  const failure = '<failure message="password=hunter2hunter2"/>';
  const cwd = folderWith({
    'a.xml': `\ufeff${suite(one('adds', failure) + one('adds') + one('later', '<skipped/>') + one('slow', '<flakyFailure/>'))}`,
    'b.xml': '<testsuites><testsuite name="a"><testsuite name="b" errors="1"/></testsuite></testsuites>',
  });
  expect((await verdict(['import', 'a.xml', 'b.xml', ...scope], { cwd })).code).toBe(0);
  expect((await verdict(['import', 'b.xml', 'a.xml', ...scope], { cwd })).stderr).toContain('already recorded');
  expect((await health(cwd)).failing.sort()).toEqual(['a › b › (as a whole)', 'cart › adds']);
  expect(JSON.stringify(await verdict(['health'], { cwd }))).not.toContain('hunter2');
});

test('an older pass does not end a newer failure', async () => {
  const cwd = folderWith({
    'new.xml': suite(one('adds', '<error/>'), 'timestamp="2024-05-02T10:00:00"'),
    'old.xml': suite(one('adds'), 'timestamp="2024-05-01T10:00:00+02:00"'),
  });
  for (const file of ['new.xml', 'old.xml']) await verdict(['import', file, ...scope], { cwd });
  expect((await health(cwd)).health).toBe('red');
});

test.each([
  ['<testsuites/>', scope, 'no test cases'],
  [suite(one('a')).slice(0, -12), scope, 'cut short'],
  [suite(one('a'), 'tests="2"'), scope, 'counts 2 tests, and lists 1'],
  [suite(`${one('a')}<testcase/>`), scope, 'interrupted'],
  [`<!DOCTYPE testsuite [<!ENTITY e SYSTEM "a.xml">]>${suite(one('a', '&e;'))}`, scope, 'entities are never read'],
  [suite(one('a')), [], '--project'],
])('refused: %s', async (text, flags, message) => {
  const { code, stderr } = await verdict(['import', 'a.xml', ...flags], { cwd: folderWith({ 'a.xml': text }) });
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { parseResults } from '../../../manifest-schema/results.ts';
import { foldHealth } from '../../../runner/health/summary.ts';
import { junitResults, reportOf } from '../../../runner/recording/junit.ts';
import { everyFileIn } from '../../support/leaks.ts';
import { eventually, serve } from '../../support/servers.ts';
import { startServer } from '../../support/stores.ts';
import { folderWith, projectWith, testOf, verdict } from '../../support/verdict.ts';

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

test.each(['--env', '--server'])(
  "with %s, an error is announced without the environment's secret, and so is its end",
  async (flag) => {
    const { url, requests } = await serve(() => ({}));
    const environment = { name: 'ci', watchdog: { enabled: false }, alerts: { channels: [{ type: 'webhook', url }] } };
    const error = '<error message="collection failure">Traceback\nE   KeyError: #x1B[31mhunter2hunter2</error>';
    const files = {
      'broken.xml': onDay(1, 'pytest', testcase('', 'test_a', error)),
      'mended.xml': onDay(2, 'pytest', testcase('test_a', 'test_adds')),
    };
    const tests = [testOf('off', 'http', { target: 'api', path: '/' }, { enabled: false })];
    const cwd = projectWith(
      tests,
      { api: { type: 'http', url, secrets: { A: 'hunter2hunter2' } } },
      { environment, files },
    );
    const to = flag === '--env' ? 'verdict.env.yaml' : (await startServer(cwd)).url;
    for (const [file, type] of [
      ['broken.xml', 'went-red'],
      ['mended.xml', 'went-green'],
    ]) {
      await verdict(['import', file, '--project', 'sample', '--environment', 'ci', flag, to], { cwd });
      await eventually(() => requests.some(({ body }) => JSON.parse(body).type === type));
    }
    expect(requests[0].body).toContain('collection failure: KeyError: [redacted]');
    expect(requests.at(-1).body).not.toContain('while failing');
    expect(await health(cwd)).toMatchObject({ health: 'green', stale: false });
  },
);

const runOf = (text) => junitResults([reportOf(text, import.meta.filename)], 'p', 'ci');
const testcase = (classname, name, inside = '') =>
  `<testcase classname="${classname}" name="${name}">${inside}</testcase>`;
const onDay = (day, name, inside) =>
  `<testsuite name="${name}" timestamp="2024-05-0${day}T10:00:00">${inside}</testsuite>`;
const after = (...reports) => foldHealth(reports.map(runOf));

test.each([
  ['cart', '<error/>', one('adds')],
  ['a.test.js', testcase('a.test.js', 'a.test.js', '<failure/>'), testcase('a.test.js', 'adds')],
  ['a.test.js', testcase('a.test.js', 'cart', '<failure/>'), testcase('a.test.js', 'cart > adds')],
  ['pytest', testcase('', 'tests.test_a', '<error/>'), testcase('tests.test_a.TestCart', 'test_adds')],
  ['shop.CartTest', testcase('shop.CartTest', '', '<error/>'), testcase('shop.CartTest', 'adds')],
  ['shop.CartTest', testcase('shop.CartTest', 'initializationError', '<error/>'), testcase('shop.CartTest', 'adds')],
])('an error in place of the cases of %s ends only when they have run since: %s', (name, broken, mended) => {
  const error = onDay(2, name, broken);
  expect(after(error, onDay(3, name, mended))).toMatchObject({ health: 'green', stale: false });
  const skipped = onDay(3, name, mended.replace('</', '<skipped/></'));
  for (const other of [onDay(1, name, mended), skipped, onDay(3, 'other', testcase('other', 'adds'))])
    expect(after(error, other).health).toBe('red');
});

test('a failure that a later report merely lacks stays', () => {
  const later = onDay(2, 'cart', one('adds 1.5') + one('adds 1[2]'));
  expect(after(onDay(1, 'cart', one('adds 1', '<failure/>')), later).failing).toEqual(['cart › adds 1']);
});

test('a pass stops counting when its case or its module is skipped, until it passes again', () => {
  const never = testcase('test_b', 'test_never', '<skipped/>');
  const passes = (day) => onDay(day, 'pytest', testcase('test_a', 'test_adds') + never);
  for (const skip of [testcase('test_a', 'test_adds', '<skipped/>'), testcase('', 'test_a', '<skipped/>')]) {
    const reports = [passes(1), onDay(2, 'pytest', skip + never)];
    expect(after(...reports).unchecked.map(({ key }) => key)).toEqual(['test_a › test_adds']);
    expect(after(...reports, passes(3))).toMatchObject({ health: 'green', stale: false });
  }
});

test("a secret in a case's name is hidden, and cases that differ only in it are one test", async () => {
  const secrets = { A: 'hunter2hunter2', B: 'hunter3hunter3', USER: 'cart' };
  const cwd = folderWith({
    'e.yaml': { name: 'ci', targets: { api: { type: 'http', url: 'http://127.0.0.1', secrets } } },
    'a.xml': suite(one(`pays[${secrets.A}]`, '<failure/>') + one(`pays[${secrets.B}]`)),
  });
  const { stderr } = await verdict(['import', 'a.xml', ...scope, '--env', 'e.yaml'], { cwd });
  expect(stderr).toContain('(1 failed)');
  expect((await health(cwd)).failing).toEqual(['cart › pays[[redacted]]']);
  expect(everyFileIn(join(cwd, '.verdict'))).not.toContain('hunter');
});

test('run --prune leaves imported tests, and an import names those that it lacks', async () => {
  const { url } = await serve(() => ({}));
  const cwd = projectWith(
    [testOf('up', 'http', { target: 'api', path: '/' })],
    { api: { type: 'http', url } },
    {
      files: {
        'first.xml': onDay(1, 'cart', one('adds') + one('renamed')),
        'second.xml': onDay(2, 'cart', one('adds', '<failure/>')),
      },
    },
  );
  const into = ['--environment', 'ci', '--store', '.verdict/store.db'];
  await verdict(['import', 'first.xml', '--project', 'sample', ...into], { cwd });
  expect((await verdict(['run', '--prune', ...into], { cwd })).code).toBe(0);
  const { stderr } = await verdict(['import', 'second.xml', '--project', 'sample', ...into], { cwd });
  expect(stderr).toMatch(/lacks 1 earlier test.*: cart › renamed/);
  expect((await health(cwd)).failing).toEqual(['cart › adds']);
});

test("Node's own runner: a failure that only a comment counts is red, and a failed todo is not", () => {
  const report = (inside, failed) => `<testsuites>${inside}<!-- pass 1 --><!-- fail ${failed} --></testsuites>`;
  expect(runOf(report(suite(one('child')), 1)).health).toBe('red');
  const todo = one('later', '<skipped type="todo" message="true"/><failure/>');
  expect(runOf(report(suite(one('adds') + todo, 'failures="1"'), 0)).summary).toMatchObject({ total: 2, skipped: 1 });
});

test('any report is refused, or gives a valid document that is red if the report has a failure', () => {
  const values = ['', ' ', 'a', 'pytest', 'a.js', '1', '-1', '1e999', '1,5', '9e15', '&#10;', '😀', '__proto__'];
  const times = ['0001-01-01T00:00:00', '1970-01-01T00:00:01', '2024-13-45T99:00', '9999-12-31T23:59:59'];
  const names = 'name classname time timestamp tests failures errors status hostname id message'.split(' ');
  const attributes = fc.dictionary(fc.constantFrom(...names), fc.constantFrom(...values, ...times));
  const element = (name, ...children) =>
    fc.tuple(attributes, children.length > 0 ? fc.array(fc.oneof(...children), { maxLength: 3 }) : fc.constant([])).map(
      ([given, inside]) =>
        `<${name} ${Object.entries(given)
          .map(([key, value]) => `${key}="${value}"`)
          .join(' ')}>${inside.join('')}</${name}>`,
    );
  const cases = element('testcase', ...['failure', 'skipped', 'flakyError', 'system-out'].map((name) => element(name)));
  const report = element(
    'testsuites',
    element('testsuite', cases, element('testsuite', cases), element('error')),
    cases,
  );
  const check = (text, cut) => {
    try {
      const document = parseResults(JSON.stringify(runOf(text.slice(0, cut ?? undefined))), 'a.json');
      if (text.includes('<failure')) expect(document.health).toBe('red');
    } catch (error) {
      expect(error).toBeInstanceOf(InvalidInput);
      expect(error.message).not.toContain('a.json');
    }
  };
  fc.assert(fc.property(report, fc.option(fc.nat(300), { freq: 2 }), check), { seed: 18, numRuns: 1000 });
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

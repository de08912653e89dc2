import { chmodSync, lstatSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Secrets } from '../../../environments/secrets.ts';
import { literal } from '../../../runner/authoring/safety/text.ts';
import { commit } from '../../../runner/authoring/writer/commit.ts';
import { isUntouched } from '../../../runner/authoring/writer/mark.ts';
import { propose } from '../../../runner/authoring/writer/propose.ts';
import { ExactNumber } from '../../../runner/values/numbers.ts';
import { equal } from '../../../runner/values/values.ts';
import { parseManifest } from '../../support/inputs.ts';
import { folderWith, testOf, verdict } from '../../support/verdict.ts';
import { status, testsIn, textIn } from './support.ts';

const get = (key, spec = {}, fields = {}) => testOf(key, 'http', { target: 'api', path: '/', ...spec }, fields);
const changeIn = (folder, tests, more = {}) => ({
  paths: [join(folder, 'verdict.yaml')],
  drafts: tests.map((one) => ({ test: one })),
  by: 'openapi',
  mayReplace: () => true,
  ...more,
});

const handWritten = `# The shop's tests
x-api: &api { target: api }   # shared
project:   shop
requirements:
    R:   { title: 'Reads' }   # first

tests:

-   key: by.hand    # mine
    requirement: R
    name: "By hand"
    kind: http
    spec:
        <<: *api
        query: { id: 007 }
        path: >-
            /orders
        # more to come

# The end
x-notes: [a,   b]`;
const json = { project: 'shop', requirements: { R: { title: 'Reads' } }, tests: [get('by.hand')] };
const layouts = {
  'comments and anchors': handWritten,
  'CRLF and a byte order mark': `\uFEFF${handWritten.replaceAll('\n', '\r\n')}\r\n`,
  'a literal block at the end':
    'project: shop\ntests:\n  - key: q\n    requirement: R\n    name: q\n    kind: sql\n    spec:\n      query: |\n        SELECT 1\n        # not a comment\n\n',
  'a list in brackets': `---\nproject: shop\ntests: [\n  ${JSON.stringify(get('by.hand'))}, # one\n ]\n...\n`,
  'JSON with tabs': JSON.stringify(json, null, '\t'),
  'JSON on one line': JSON.stringify(json),
};

/** Whether the new text is the old one with insertions only. */
function onlyGrew(before, after) {
  let found = 0;
  for (const sign of after) if (before.startsWith(sign, found)) found += sign.length;
  return found === before.length;
}

test.each(Object.entries(layouts))('appending keeps every byte of a file with %s', async (name, text) => {
  const folder = folderWith({ 'verdict.yaml': text });
  const added = [get('a', { assertions: [status()] }, { requirement: 'NEW' }), get('b')];
  await commit(changeIn(folder, added, { requirements: { NEW: { title: 'New' } } }));
  const after = textIn(folder);
  expect(onlyGrew(text, after)).toBe(true);
  expect(Object.keys(await testsIn(folder)).slice(1)).toEqual(['a', 'b']);
  if (name.startsWith('JSON')) expect(JSON.parse(after).requirements.NEW).toEqual({ title: 'New' });
  if (name.startsWith('CRLF')) expect(after).not.toMatch(/[^\r]\n/);
  if (name.startsWith('comments')) expect(after).toMatch(/# more to come\n-\s+key: a\n[\s\S]*\n\n# The end\n/);
});

test('any value comes back as it was written, and again when it is replaced by any other', async () => {
  const awkward = fc.constantFrom(
    ...[
      '',
      ' ',
      'no',
      'null',
      '~',
      '007',
      '1e3',
      '<<',
      '- a',
      'a: b',
      'a #b',
      '${x.Y}',
      '$${',
      '\x7f',
      '\u2028',
      '\ufeff',
      'é',
      '__proto__',
      '---',
      'a\n',
    ],
  );
  const text = fc.oneof(awkward, fc.string(), fc.string({ unit: 'binary' }));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      ...[text, fc.integer(), fc.double({ noNaN: true, noDefaultInfinity: true })],
      fc.constantFrom(null, true, new ExactNumber('9007199254740993')),
      fc.array(tie('value'), { maxLength: 4 }),
      fc.dictionary(fc.oneof(fc.constantFrom('a', 'b', 'c'), text), tie('value'), {
        maxKeys: 4,
        noNullPrototype: true,
      }),
    ),
  }));
  const folder = folderWith();
  const texts = fc.constantFrom(...Object.values(layouts), 'project: shop\ntests: [] # none\n');
  const property = fc.asyncProperty(texts, fc.array(value, { minLength: 3, maxLength: 3 }), async (start, bodies) => {
    writeFileSync(join(folder, 'verdict.yaml'), start);
    for (const body of bodies.map(literal)) {
      const { files } = await propose(changeIn(folder, [get('a', { body }), get('b', { body: { body } })]));
      for (const { file, after } of files) writeFileSync(file, after);
      const { a, b } = await testsIn(folder);
      expect(equal([a.spec.body, b.spec.body], [body, { body }]) && isUntouched(a)).toBe(true);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 400 });
});

test('a replacement touches only what differs, and keeps comments inside the test', async () => {
  const folder = folderWith();
  const first = changeIn(folder, [get('a', { path: '/old', assertions: [status()] }, { enabled: false })], {
    project: 'p',
  });
  first.drafts[0].comment = 'needs an id';
  await commit(first);
  expect(textIn(folder)).toContain('enabled: false # needs an id\n');
  const commented = textIn(folder).replace('path: /old', '# why\n      path: /old # here');
  writeFileSync(join(folder, 'verdict.yaml'), commented);
  const { updated } = await commit(changeIn(folder, [get('a', { path: '/new', assertions: [status()] })]));
  expect(updated).toEqual(['a']);
  const withoutHash = (text) => text.replace(/hash: \S+/, '');
  expect(withoutHash(textIn(folder))).toBe(withoutHash(commented.replace('/old', '/new').replace(/ *enabled.*\n/, '')));
});

test("a test that is hand-written, edited, anchored or another tool's is never overwritten", async () => {
  const folder = folderWith({ 'verdict.yaml': handWritten });
  await commit(changeIn(folder, [get('edited', { path: '/edit-me' }), get('anchored', { path: '/anchor-me' })]));
  await commit(changeIn(folder, [get('explored')], { by: 'explore' }));
  const text = textIn(folder).replace('/edit-me', '/mine').replace('/anchor-me', '&p /anchor-me');
  writeFileSync(join(folder, 'verdict.yaml'), text);
  const keys = ['by.hand', 'edited', 'anchored', 'explored'];
  const { kept } = await commit(
    changeIn(
      folder,
      keys.map((key) => get(key, { path: '/theirs' })),
    ),
  );
  expect(kept).toEqual(keys);
  expect(textIn(folder)).toBe(text);
});

test.each([
  ['an invalid test', get('a', { assertions: [{ path: 'status', op: 'equal', value: 1 }] }), /equals/],
  ['a host', testOf('a', 'http', { url: 'https://shop.example/x' }), /names a host/],
  [
    'a host in a browser step',
    testOf('a', 'browser', { steps: [{ action: 'open', url: 'http://a.example' }] }),
    /names a host/,
  ],
  ['a literal credential', get('a', { headers: { 'X-Api-Key': 'abc123' } }), /literal credential/],
  ['a secret', get('a', { body: { note: 'x hunter2-hunter2' } }), /^(?!.*hunter2).*secret of the environment/],
  ['an unlisted requirement', get('a', {}, { requirement: 'OTHER' }), /not listed/],
])('%s is refused, and nothing is written', async (_, one, message) => {
  const folder = folderWith({ 'verdict.yaml': handWritten });
  await expect(
    commit(changeIn(folder, [get('fine'), one], { secrets: new Secrets(['hunter2-hunter2']) })),
  ).rejects.toThrow(message);
  expect(textIn(folder)).toBe(handWritten);
});

test('a manifest that is invalid, or of another project, is left alone', async () => {
  const folder = folderWith({ 'verdict.yaml': handWritten, 'other.yaml': 'openapi: 3.0.0\n' });
  await expect(commit(changeIn(folder, [get('a')], { project: 'else' }))).rejects.toThrow(/of the project "shop"/);
  await expect(commit(changeIn(folder, [get('a')], { paths: [join(folder, 'other.yaml')] }))).rejects.toThrow(
    /unknown key/,
  );
  expect([textIn(folder), textIn(folder, 'other.yaml')]).toEqual([handWritten, 'openapi: 3.0.0\n']);
});

test("in a folder, a test joins its requirement's file, and keys are unique across files", async () => {
  const folder = folderWith({
    'a.yaml': { project: 'p', tests: [get('one', {}, { requirement: 'A' })] },
    'b.yaml': { project: 'p', tests: [get('two')] },
  });
  await commit(changeIn(folder, [get('three')], { paths: [folder] }));
  expect(Object.keys(await testsIn(folder, 'b.yaml'))).toEqual(['two', 'three']);
  await expect(commit(changeIn(folder, [get('one')], { paths: [folder], mayReplace: undefined }))).rejects.toThrow(
    /a\.yaml:\d+:\d+: duplicate key/,
  );
});

test('a link and a mode survive, and writers at the same moment lose nothing', async () => {
  const cwd = folderWith({ 'real.yaml': handWritten });
  symlinkSync('real.yaml', join(cwd, 'verdict.yaml'));
  chmodSync(join(cwd, 'real.yaml'), 0o640);
  const keys = ['a', 'b', 'c', 'd', 'e', 'f'];
  const runs = await Promise.all(keys.map((key) => verdict(['add'], { cwd, input: JSON.stringify(get(key)) })));
  expect(runs.map(({ code }) => code)).toEqual(keys.map(() => 0));
  expect((await parseManifest(textIn(cwd, 'real.yaml'))).tests).toHaveLength(7);
  expect(lstatSync(join(cwd, 'verdict.yaml')).isSymbolicLink()).toBe(true);
  expect(statSync(join(cwd, 'real.yaml')).mode & 0o777).toBe(0o640);
  expect(readdirSync(cwd).sort()).toEqual(['real.yaml', 'verdict.yaml']);
});

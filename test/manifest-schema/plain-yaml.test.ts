import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readPlainYaml } from '../../manifest-schema/source/plain-yaml.ts';
import { parseYaml } from '../../manifest-schema/source/yaml.ts';

const usual = `# A comment
project: shop # another

tests:
  - key: a.b
    name: It's "fine", [really] - 100% é
    tags: [one, 'it''s', "a\\n\\"b", [], {}]
    spec:
      empty:
      url: http://localhost:80/\${api.ID}?a=b
      assertions:
      - { path: body.id, op: oneOf, value: [1, -2, 1.10, 007, 0x1F, 1e3, .inf, True, ~, null, 12345678901234567890] }
      -   status equals 200
    enabled: false
  - last:
    - deep: 1
      deeper: x
`;

const isPlain = (text: string) => readPlainYaml(text, String) !== undefined;
/** A document marker is not plain, and changes no value. */
const byLibrary = (text: string) => parseYaml(`---\n${text}`);

function expectSame(text: string) {
  const [own, library] = [parseYaml(text), byLibrary(text)];
  expect(own.documents, text).toStrictEqual(library.documents);
  expect(JSON.stringify(own.documents), text).toBe(JSON.stringify(library.documents));
  expect(own.hasRawScalars, text).toBe(library.hasRawScalars);
}

test('a usual manifest is plain, and reads as it does with js-yaml', () => {
  expect([isPlain(usual), isPlain(`---\n${usual}`)]).toEqual([true, false]);
  expectSame(usual);
});

test('whatever is still plain after random edits reads as it does with js-yaml', () => {
  const pieces = [
    ...' \n\t\r:-#,[]{}"\'\\&*!|>?%@`<~.0aé\u00a0\u0085\u2028\ufeff',
    '',
    ': ',
    '- ',
    ' # ',
    '\n  ',
    '\n    ',
  ];
  const words = ['key: ', 'null', '<<', '__proto__: ', '\n---\n', '\n...\n', '\nproject: '];
  const edit = fc.tuple(fc.nat(usual.length), fc.nat(3), fc.constantFrom(...pieces, ...words));
  let plain = 0;
  for (const edits of fc.sample(fc.array(edit, { minLength: 1, maxLength: 3 }), { numRuns: 20_000, unbiased: true })) {
    const text = edits.reduce((text, [at, cut, piece]) => text.slice(0, at) + piece + text.slice(at + cut), usual);
    if (!isPlain(text)) continue;
    plain++;
    expectSame(text);
  }
  expect(plain).toBeGreaterThan(1000);
}, 30_000);

test.each([
  ['a repeated key', 'a: 1\na: 2'],
  ['a repeated key between braces', 'a: { b: 1, b: 2 }'],
  ['a value on two lines', 'a: one\n  two'],
  ['deep nesting', `a: ${'['.repeat(50)}${']'.repeat(50)}`],
  ['a file of comments', '# nothing\n'],
])('%s is left to js-yaml', (_, text) => expect(isPlain(text)).toBe(false));

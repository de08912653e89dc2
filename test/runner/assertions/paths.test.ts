import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BadPath, parsePath } from '../../../manifest-schema/path.ts';
import { BadPlaceholder, parseTemplate } from '../../../manifest-schema/placeholders.ts';
import { readPath } from '../../../manifest-schema/read-path.ts';

const seeded = { seed: 20_270_102, numRuns: 3000 };
const textOf = (...pieces) =>
  fc
    .array(
      fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...pieces) }, fc.string({ unit: 'binary', maxLength: 2 })),
      { maxLength: 14 },
    )
    .map((parts) => parts.join(''));
const awkwardKey = fc.constantFrom('a', 'b', '*', '..', '@id', '$', '^', '~', '12:30', '?(x)', '', 'a,b', "it's", '0');
const { data } = fc.letrec((tie) => ({
  data: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, 0, 'x', false),
    fc.array(tie('data'), { maxLength: 4 }),
    fc.dictionary(awkwardKey, tie('data'), { maxKeys: 4 }),
  ),
}));
const read = (path, body) => readPath(parsePath(path), { body }).value;

test('any path is answered or refused', () => {
  const path = textOf(
    '.',
    '..',
    '[',
    ']',
    '*',
    '?',
    '@',
    '$',
    '(',
    ')',
    "'",
    '"',
    '\\',
    ':',
    ',',
    '-1',
    '0',
    '==',
    '<',
    '&&',
    '!',
    'a',
    ' ',
    '[?@.a',
    '[0]',
  );
  fc.assert(
    fc.property(path, data, (text, body) => {
      try {
        expect(read(`body${text}`, body)).not.toBeInstanceOf(Function);
      } catch (error) {
        expect(error).toBeInstanceOf(BadPath);
      }
    }),
    seeded,
  );
});

test.each([
  'body.',
  'body[',
  'body[01]',
  'body.items.0',
  'body[?length(@)>1]',
  'body[?@.a.b()]',
  'body[?@.a===1]',
  'body[?@.*==1]',
  '$..id',
  '',
  'body x',
  `body[?${'('.repeat(5000)}`,
])('refuses %.30s', (text) => expect(() => parsePath(text)).toThrow(BadPath));

test('descent finds every value once, parents first, whatever the keys are', () => {
  const children = (node) => (node && typeof node === 'object' ? Object.values(node) : []);
  const everything = (node) => [...children(node), ...children(node).flatMap(everything)];
  fc.assert(
    fc.property(data, (body) => void expect(read('body..*', body)).toEqual(everything(body))),
    seeded,
  );
});

test('a quoted name is that name and nothing else', () => {
  fc.assert(
    fc.property(fc.dictionary(awkwardKey, fc.integer()), awkwardKey, (object, key) => {
      expect(read(`body[*][${JSON.stringify(key)}]`, [object])).toEqual(key in object ? [object[key]] : []);
    }),
    seeded,
  );
});

test('any template is parsed or refused, and escaping makes any text literal', () => {
  fc.assert(
    fc.property(textOf('$', '{', '}', '${', '$${', 'env', '.', 'A', ':-', '${a.b}'), (text) => {
      expect(parseTemplate(text.replaceAll('${', () => '$${')).join('')).toBe(text);
      try {
        parseTemplate(text);
      } catch (error) {
        expect(error).toBeInstanceOf(BadPlaceholder);
      }
    }),
    seeded,
  );
});

test('descents that multiply are stopped', () => {
  const deep = JSON.parse(`${'['.repeat(90)}${']'.repeat(90)}`);
  expect(() => read('body..*..*..*..*..*..*', deep)).toThrow(/limit/);
});

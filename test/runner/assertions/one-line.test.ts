import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseAssertion } from '../../../manifest-schema/expand/one-line.ts';
import { fillLiterals } from '../../../manifest-schema/fill.ts';
import { BadFilter, filtersText, readFilters } from '../../../manifest-schema/filters/syntax.ts';
import { endOfPath } from '../../../manifest-schema/path-text.ts';
import {
  BadPlaceholder,
  parseTemplate,
  placeholderSource,
  placeholdersIn,
} from '../../../manifest-schema/placeholders.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { parseYaml } from '../../../manifest-schema/source/yaml.ts';
import { serve } from '../../support/servers.ts';
import { projectWith, runTests, verdict } from '../../support/verdict.ts';

const manifestOf = (assertions: string[]) =>
  `project: p\ntests:\n${assertions
    .map(
      (assertion, index) =>
        `  - key: t${index}\n    name: n\n    requirement: R\n    kind: http\n    spec:\n      target: api\n      path: /\n      assertions:\n        - ${assertion}\n`,
    )
    .join('')}`;

describe('an assertion on one line', () => {
  test('has the hash of its long form', async () => {
    const pairs = [
      ['status equals 200', '{ path: status, op: equals, value: 200 }'],
      ['body.a exists', '{ op: exists, path: body.a }'],
      ['body.a equals 1.10', '{ path: body.a, op: equals, value: 1.10 }'],
      ['body.a equals 9007199254740993', '{ path: body.a, op: equals, value: 9007199254740993 }'],
      ['body.a equals "200"', '{ path: body.a, op: equals, value: "200" }'],
      ['body.a equals two words # a comment', '{ path: body.a, op: equals, value: two words }'],
      ['body.a type null', '{ path: body.a, op: type, value: "null" }'],
      ['body.a oneOf [open, 1.0]', '{ path: body.a, op: oneOf, value: [open, 1.0] }'],
      ['text matches 1.0', '{ path: text, op: matches, value: "1.0" }'],
      ['body equals {"a":[1]}', '{ path: body, op: equals, value: { a: [1] } }'],
      [
        'body[?(@.a == 1 || @.b)] | count atLeast 1',
        '{ path: "body[?(@.a == 1 || @.b)] | count", op: atLeast, value: 1 }',
      ],
    ];
    const { url } = await serve(() => ({}));
    const { results } = await runTests(manifestOf(pairs.flat()), { api: { type: 'http', url: url } });
    const hashes = pairs.map((_, at) => [results[`t${2 * at}`].specHash, results[`t${2 * at + 1}`].specHash]);
    expect(hashes.map(([line]) => line)).toEqual(hashes.map(([, long]) => long));
    expect(new Set(hashes.flat()).size).toBe(pairs.length);
  });

  test('is what `add --assert` takes', async () => {
    const { url } = await serve(() => ({ title: 'Order #5: paid' }));
    const cwd = projectWith(manifestOf(['status equals 200']), { api: { type: 'http', url: url } });
    const line = 'body.title | split(": ") | first equals Order #5';
    const added = await verdict(
      ['add', '--key', 'order', '--requirement', 'R', '--target', 'api', '--path', '/order', '--assert', line],
      { cwd },
    );
    expect(added).toMatchObject({ code: 0 });
    const [{ tests }] = parseYaml(readFileSync(join(cwd, 'verdict.yaml'), 'utf8')).documents;
    const written = tests[1].spec.assertions.map((item) => (typeof item === 'string' ? parseAssertion(item) : item));
    expect(written).toContainEqual(parseAssertion(line));
  });

  test('is refused where YAML takes it for a mapping', async () => {
    const { code, stdout, stderr } = await verdict(['validate'], {
      cwd: projectWith(manifestOf(['text notContains Error: no stock']), {}),
    });
    expect(code).toBe(2);
    expect(stdout + stderr).toMatch(/quote/);
  });

  test.each([
    ['- text contains Order #5', true],
    ['- text notContains #fff', true],
    ['- text | css("#total") | one contains Order #5', true],
    ['a: [text contains Order #5\n  ]', true],
    ['- text contains Order # why', false],
    ['- text contains Order  #why', false],
    ['- "text contains Order #5"', false],
    ['name: it contains things #5', false],
  ])('%j is cut by a comment: %s', (text, isCut) => expect(parseYaml(text).cutValues.length > 0).toBe(isCut));

  test.each([
    "text notContains 'Error'",
    'text notContains "C:\\dir"',
    'text notMatches "Error"',
    'text notMatches /error/i',
    'status',
  ])('%s is refused', (line) => expect(() => parseAssertion(line)).toThrow(InvalidInput));
});

describe('any text', () => {
  const options = { seed: 1, numRuns: 3000 };
  const signs = [...'"\'\\$(){}[],| .:-a1\n', '${', '${a.b}', '${"x"}', '\\"'];
  const words = [
    '${uuid',
    '${a.b',
    '${env.A:-',
    '${[1.10]',
    '${"a"',
    ' | join(',
    ' | trim',
    '")',
    ' equals ',
    ' oneOf ',
  ];
  const textOf = (pieces: string[]) =>
    fc.array(fc.constantFrom(...pieces), { maxLength: 9 }).map((all) => all.join(''));
  const anyText = textOf([...signs, ...words, ...words]);

  test.each([
    ['filters', (text) => readFilters(`| replace(${text}`, 0), BadFilter],
    ['a template', placeholdersIn, BadPlaceholder],
    ['a path', (text) => expect(endOfPath(text)).toBeLessThanOrEqual(text.length), BadPlaceholder],
    ['an assertion', (text) => parseAssertion(`body${text}`), InvalidInput],
  ])('is read as %s, or refused in our words', (_, read, own) => {
    const property = fc.property(anyText, (text) => {
      try {
        read(text);
      } catch (error) {
        if (!(error instanceof own)) throw error;
      }
    });
    fc.assert(property, options);
  });

  test('is the same argument when it is written and read again', () => {
    const argument = textOf(signs.filter((sign) => !sign.includes('{')));
    const property = fc.property(argument, argument, (a, b) => {
      const [call] = readFilters(filtersText([{ name: 'replace', args: [a, b] }]), 0).calls;
      expect(call.args.map(fillLiterals)).toEqual([a, b]);
    });
    fc.assert(property, options);
  });

  test('is the same placeholder when it is written and read again', () => {
    const head = fc.oneof(
      fc.constantFrom('uuid', 'a.b.c', 'env.A:-x y', '[1.10,9007199254740993]', '{"a":"}"}'),
      anyText.map((text) => JSON.stringify(text)),
    );
    const tail = fc.constantFrom('', ' |trim', ` | join('"')`, ' | regex("\\d{2}")', ' | join(${a.b | join(",")})');
    const property = fc.property(head, tail, (start, end) => {
      const parts = parseTemplate(`\${${start}${end}}`);
      expect(parseTemplate(placeholderSource(parts[0]))).toEqual(parts);
    });
    fc.assert(property, options);
  });
});

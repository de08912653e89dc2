import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { sha256, specHash } from '../../manifest-schema/hash.ts';
import { loadManifest, validateManifest } from '../../runner/index.ts';
import { parseJson, stringifyJson } from '../../runner/values/json.ts';
import { parseManifest } from '../support/inputs.ts';
import { folderWith, testOf, verdict } from '../support/verdict.ts';

const seeded = { seed: 20_270_102, numRuns: 300 };
const clean = `project: shop
tests:
  - key: 001
    requirement: 1.10
    name: Zoë's order
    kind: http
    spec:
      target: api
      path: /orders
      query: &shared { zip: 01234, exact: True, ids: [1.50, 9007199254740993] }
      body: *shared
      assertions:
        - path: text
          op: equals
          value: |
            two
            lines
`;

test('a scalar is read as typed where only text makes sense, and as its value elsewhere', async () => {
  const [{ key, requirement, spec }] = (await parseManifest(clean)).tests;
  expect([key, requirement]).toEqual(['001', '1.10']);
  expect(spec.query).toEqual({ zip: '01234', exact: 'True', ids: ['1.50', '9007199254740993'] });
  expect(stringifyJson(spec.body)).toBe('{"zip":1234,"exact":true,"ids":[1.50,9007199254740993]}');
});

test.each([
  ['CRLF', 'verdict.yaml', clean.replaceAll('\n', '\r\n')],
  ['a byte order mark', 'verdict.yaml', `\uFEFF${clean}`],
  ['document markers', 'verdict.yml', `%YAML 1.2\n---\n${clean}...\n`],
  ['a final ---', 'verdict.yml', `---\n${clean}---\n`],
  ['an odd name', 'mes tests é/Verdict.YAML', clean],
  ['extension keys', 'verdict.yaml', `$schema: ./x.json\nx-notes: [1]\n${clean}`],
])('%s changes nothing', async (_, name, text) => {
  const manifest = await loadManifest(
    folderWith({ [name]: text, 'verdict.env.yaml': 'name: a', 'results.json': { format: 'verdict-results' } }),
  );
  expect(manifest.tests.map(specHash)).toEqual((await parseManifest(clean)).tests.map(specHash));
});

test('one anchor may be used thousands of times', async () => {
  const tests = Array.from({ length: 12_000 }, (_, index) => `  - { <<: *base, key: t${index} }\n`).join('');
  const manifest = await parseManifest(
    `project: p\nx-base: &base { requirement: R, name: n, kind: sql, spec: { query: SELECT 1 } }\ntests:\n${tests}`,
  );
  expect(manifest.tests.at(-1)).toEqual({
    key: 't11999',
    requirement: 'R',
    name: 'n',
    kind: 'sql',
    spec: { query: 'SELECT 1' },
  });
});

describe('the quick parsers and `yaml` give the same manifest', () => {
  const text = fc
    .oneof(
      fc.string({ unit: 'grapheme' }),
      fc.constantFrom('no', '010', '1e3', '~', '2024-01-01', '<<', 'a: b', '#x', ' a\n\n b\n', '0x1F', '.5'),
    )
    .filter((value) => !value.includes('${'));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        text,
        fc.boolean(),
        fc.constant(null),
        fc.bigInt(),
        fc
          .double({ noNaN: true, noDefaultInfinity: true })
          .filter((number) => !Object.is(number, -0) && Math.abs(number) < 1e15),
      ),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(
        text.filter((key) => key !== '<<'),
        tie('value'),
        { maxKeys: 3 },
      ),
    ),
  }));
  const exactJson = (data) =>
    JSON.stringify(data, (_, item) => (typeof item === 'bigint' ? `big(${item})` : item)).replace(
      /"big\((-?\d+)\)"/g,
      '$1',
    );
  const manifestOf = (body) => ({ project: 'p', tests: [testOf('a', 'http', { target: 't', path: '/', body })] });

  test('from YAML', () =>
    fc.assert(
      fc.asyncProperty(
        value,
        fc.constantFrom('block', 'flow'),
        fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'BLOCK_FOLDED'),
        async (body, collectionStyle, defaultStringType) => {
          const written = stringify(manifestOf(body), {
            collectionStyle,
            defaultStringType,
            defaultKeyType: 'PLAIN',
            lineWidth: 40,
          });
          const { tests } = await parseManifest(written);
          expect(stringifyJson(tests)).toBe(exactJson(parse(written, { intAsBigInt: true }).tests));
        },
      ),
      seeded,
    ));

  test('from JSON', () =>
    fc.assert(
      fc.asyncProperty(value, async (body) => {
        const written = exactJson(manifestOf(body));
        expect(stringifyJson((await parseManifest(written)).tests)).toBe(
          exactJson(parse(written, { intAsBigInt: true }).tests),
        );
      }),
      seeded,
    ));
});

test('every numeral survives JSON exactly', () => {
  const numeral = fc.stringMatching(/^-?[1-9]\d{0,30}\.\d{0,30}[1-9]$/);
  fc.assert(
    fc.property(
      numeral,
      (text) => void expect(stringifyJson(parseJson(`{"a":[${text},"${text}"]}`))).toBe(`{"a":[${text},"${text}"]}`),
    ),
    seeded,
  );
  expect(() => parseJson('{12345678901234567890: 1}')).toThrow(SyntaxError);
  expect(() => parseJson('[012345678901234567890]')).toThrow(SyntaxError);
});

test("a spec's hash ignores the order of keys and nothing else", () => {
  const hash = (spec) => specHash({ kind: 'http', spec });
  expect(hash({ a: 1, b: { c: 1, d: 2 } })).toBe(hash({ b: { d: 2, c: 1 }, a: 1 }));
  expect(
    new Set(
      [
        { a: 1 },
        { a: '1' },
        { a: [1] },
        { a: parseJson('9007199254740993') },
        { a: parseJson('9007199254740992') },
      ].map(hash),
    ).size,
  ).toBe(5);
});

test('several files are one manifest, if they are of one project', async () => {
  const file = (project, key) => ({ project, tests: [testOf(key, 'sql', { query: 'SELECT 1' })] });
  const folder = folderWith({
    'b.json': file('p', 'two'),
    'a.yaml': file('p', 'one'),
    'other/c.yaml': file('q', 'one'),
  });
  expect(
    (await loadManifest(['a.yaml', 'b.json', 'a.yaml'].map((name) => join(folder, name)))).tests.map(({ key }) => key),
  ).toEqual(['one', 'two']);
  await expect(loadManifest(folder)).rejects.toThrow(/project "q".*\n.*duplicate key: "one"/);
});

test.each([
  ['Bearer invalid', 0],
  ['https://user:${api.PASSWORD}@example.test', 0],
  ['https://user:hunter2@example.test', 1],
  [`ghp_${'a1'.repeat(18)}`, 1],
  ['-----BEGIN RSA PRIVATE KEY-----\nMIIE', 1],
])('a literal %s makes %d problems', async (body, count) => {
  expect(
    await validateManifest({ project: 'p', tests: [testOf('a', 'http', { target: 't', path: '/', body })] }),
  ).toHaveLength(count);
});

describe('past a limit, in a small heap', () => {
  const bomb = Array.from(
    { length: 30 },
    (_, level) => `x-${level + 1}: &a${level + 1} [${Array(9).fill(`*a${level}`)}]`,
  ).join('\n');
  test.each([
    ['size', () => `project: p\ntests: []\n#${' '.repeat(64 * 2 ** 20)}`, /64 MiB/],
    ['tests', () => JSON.stringify({ project: 'p', tests: Array(200_001).fill({}) }), /200000 tests/],
    ['YAML nesting', () => `project: p\ntests: []\nx-a: ${'['.repeat(100_000)}`, /100 levels/],
    ['JSON nesting', () => `{"x-a": ${'['.repeat(101)}${']'.repeat(101)}}`, /100 levels/],
    ['an alias bomb', () => `project: p\ntests: []\nx-0: &a0 [boom]\n${bomb}`, /64 MiB/],
    ['a circular alias', () => 'project: p\ntests: &a [*a]', /100 levels|alias/],
  ])('%s', async (_, text, named) => {
    const { code, stderr } = await verdict(['validate'], {
      cwd: folderWith({ 'verdict.yaml': text() }),
      nodeArgs: ['--max-old-space-size=512'],
    });
    expect([code, stderr]).toEqual([2, expect.stringMatching(named)]);
  });
});

test.each([
  ['value: #fff', true],
  ['value: Order #5', true],
  ['value: 5 # a comment', false],
  ['value: 5 #comment', false],
  ['value: "Order" #5', false],
  ['value: #comment\n            - 1', false],
])('%j is refused as ambiguous: %s', async (line, isRefused) => {
  const problems = await validateManifest(clean.replace(/value: \|.*/s, line));
  expect(problems.map(({ message }) => message)).toEqual(isRefused ? [expect.stringContaining('unquoted #')] : []);
});

test('a list or map may be closed under its key, as in JSON', async () => {
  const text = `project: p
requirements: {
  R: { title: A } # only one
}
tests:
- key: a
  requirement: R
  name: n
  kind: http
  spec:
    target: t
    path: /
    assertions: [
      { path: status, op: exists },
    ]
    body: |
      { #1
      }
`;
  expect((await parseManifest(text)).tests).toEqual(parse(text).tests);
});

test("a spec's hash never changes, as stores keep it", () => {
  expect(specHash({ kind: 'sql', spec: { query: 'SELECT $1', params: [1, 'é', null] } })).toBe(
    sha256('sql{6"params[1;1"énull;]5"query9"SELECT $1}'),
  );
});

test("a manifest in a folder counts whatever its name, and a large one's problems have their places", async () => {
  const tests = Array.from({ length: 6000 }, (_, index) =>
    testOf(`t${index}`, 'sql', index === 5000 ? { query: 'SELECT 1', parms: [] } : { query: 'SELECT "}"' }),
  );
  for (const text of [
    stringify({ tests, project: 'p' }),
    stringify({ project: 'p', tests }, { indentSeq: false }),
    JSON.stringify({ project: 'p', tests }, null, 2),
  ]) {
    const { problems } = await loadManifest(folderWith({ 'orders.env.yaml': text })).catch((error) => error);
    expect(problems).toMatchObject([
      { line: text.split('parms')[0].split('\n').length, text: expect.stringContaining('parms') },
    ]);
  }
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseInPieces } from '../../manifest-schema/source/pieces.ts';
import { parseYaml } from '../../manifest-schema/source/yaml.ts';
import { stringifyJson } from '../../runner/values/json.ts';
import { limits } from '../../runner/values/limits.ts';

const nested = (levels) => `- ${'['.repeat(levels)}${']'.repeat(levels)}`;
const plainItems = [
  '- key: a\n  spec:\n    list:\n    - 1\n    - 010',
  '- { 2: a, 1: b }',
  '- |+\n  - kept\n',
  '- [a]',
];
const oddItems = [
  ...[
    '- "open',
    '- closed"',
    '- [a,',
    '- b]',
    '- &x a',
    '- *x',
    '- !!int 1',
    '- text: Order #5',
    '# note',
    '  - deeper',
  ],
  ...['- a notEquals b\n  c equals d', nested(limits.nesting - 2), nested(limits.nesting), nested(limits.nesting + 1)],
];
const unindented = ['---', '...', 'other:', 'tests:', '<<: {}', '- outer', 'last: *x'];
const heads = [
  '',
  '---\n',
  'first: &x b\n',
  '9: a\n1: b\n',
  '%TAG !! tag:a,2000:\n---\n',
  'a: 1\n---\n',
  '|\n',
  'a: "\n',
];

const fileOf = (head, indent, lines, end) =>
  `${head}tests:\n${lines.map((line) => (unindented.includes(line) ? line : line.replace(/^/gm, indent))).join('\n')}\n`.replaceAll(
    '\n',
    end,
  );

test('a text that is parsed in pieces gives what it gives whole', () => {
  const line = fc.oneof(
    { arbitrary: fc.constantFrom(...plainItems), weight: 6 },
    fc.constantFrom(...oddItems),
    fc.constantFrom(...unindented),
  );
  const parts = [fc.constantFrom(...heads), fc.constantFrom('', '  '), fc.array(line), fc.constantFrom('\n', '\r\n')];
  let cut = 0;
  fc.assert(
    fc.property(fc.tuple(...parts), fc.integer({ min: 1, max: 60 }), (file, length) => {
      const text = fileOf(...file);
      const pieces = parseInPieces(text, length);
      if (!pieces) return;
      cut++;
      expect(stringifyJson(pieces)).toBe(stringifyJson(parseYaml(text)));
    }),
    { seed: 20_270_104, numRuns: 20_000 },
  );
  expect(cut).toBeGreaterThan(1000);
});

test('an alias is not read from an anchor that a piece before it has replaced', () => {
  const text = 'first: &x 1\ntests:\n  - &x 2\n  - 3\n  - 4\nlast: *x\n';
  expect(parseInPieces(text, 1)).toBeUndefined();
  expect(parseInPieces(text.replace('*x', '5'), 1)?.documents).toEqual([{ first: 1, tests: [2, 3, 4], last: 5 }]);
});

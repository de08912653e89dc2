import fc from 'fast-check';
import { expect, test } from 'vitest';
import { schemaViolation } from '../../../manifest-schema/user-schemas.ts';
import { translatePattern } from '../../../runner/authoring/openapi/patterns.ts';

const { raw } = String;

test.each([
  [raw`\A\p{Alnum}+\z`, 'a1', 'Aa-z'],
  [raw`^[\p{Alnum}\_\-]+$`, 'a_-', 'p{'],
  [raw`\A[[:xdigit:]]{2}\Z`, 'fF\n', 'xg'],
  [raw`^\P{Digit}\p{Punct}$`, 'a`', '1!'],
  [raw`^\Qa.b\E$`, 'a.b', 'axb'],
  [raw`^(?P<n>\pL)\:\x{41}\p{IsGreek}$`, 'é:Aλ', 'é:Aa'],
  [raw`^\\A[\w-.]$`, raw`\A-`, '-'],
  [raw`^[()[\]{}]+$`, '[]', 'a'],
  [raw`/^\d+$/`, '12', 'a'],
  [raw`^[^[]+$`, 'a]', '['],
])('%s is translated', async (written, good, bad) => {
  const schema = { pattern: translatePattern(written) };
  expect(await schemaViolation(schema, good)).toBeUndefined();
  expect(await schemaViolation(schema, bad)).toBeDefined();
});

test.each(['(?i)a', '(?i:a)', 'a++', '(?>a)', raw`\h`, raw`\p{InKlingon}`, '[a-z&&[^b]]', '[a[b]]', '[]a]', '/^a$/i'])(
  '%s is left out',
  (written) => expect(translatePattern(written)).toBeUndefined(),
);

test('whatever comes of a pattern is valid', () => {
  const piece = fc.constantFrom(...'\\[]^$(){}?+:-&apzAQE1', raw`\p{Alnum}`, raw`\p{L}`, '[:alpha:]');
  fc.assert(
    fc.property(fc.array(piece), (pieces) => void new RegExp(translatePattern(pieces.join('')) ?? '')),
    { seed: 1, numRuns: 3000 },
  );
});

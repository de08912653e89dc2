import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isPlainlyValid, plainKeywords } from '../../manifest-schema/plain-schemas.ts';
import { compileSchema } from '../../manifest-schema/user-schemas.ts';

test('whatever is plainly valid compiles', () => {
  const values = fc.constantFrom(0, 2, -1, 0.5, true, null, 'string', '(', [], ['string'], ['a', 'a'], { a: ['b'] });
  const references = fc.constantFrom('#', '#/$defs/a', '#/$defs/b', '#/$defs/absent', 'other.json');
  const { schema } = fc.letrec((tie) => {
    const pair = (names, value) => fc.tuple(fc.constantFrom(...names), value);
    const entry = fc.oneof(
      { maxDepth: 3 },
      pair([...plainKeywords.keys(), 'requird'], values),
      pair(['$ref'], references),
      pair(['items', 'additionalProperties', 'not'], tie('schema')),
      pair(['properties', '$defs', '$defs'], fc.record({ a: tie('schema'), b: tie('schema') })),
      pair(['allOf', 'anyOf', 'oneOf'], fc.array(tie('schema'), { maxLength: 2 })),
    );
    return { schema: fc.array(entry, { maxLength: 2 }).map(Object.fromEntries) };
  });
  const plain = fc.sample(schema, { seed: 7, numRuns: 4000 }).filter(isPlainlyValid);
  expect(plain.filter((one) => JSON.stringify(one).includes('#/$defs')).length).toBeGreaterThan(0);
  for (const one of plain) expect(() => compileSchema(one), JSON.stringify(one)).not.toThrow();
});

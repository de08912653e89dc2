import fc from 'fast-check';
import { expect, test } from 'vitest';
import { guardAgainst } from '../../kinds/sql/mysql/guard.ts';
import { escapingQuotes, scan } from '../../kinds/sql/mysql/scanner.ts';

const seeded = { seed: 1792, numRuns: 2000 };
const pieces = ["'", '"', '`', '\\', '#', '-- ', '/*', '*/', '/*!', '\n', '\r', ';', ' INTO ', '[', ']', 'é'];
const noise = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((parts) => parts.join(''));

/** A quoted text or a comment around any noise, written for a server on which these quotes take escapes. */
function inert(escaping) {
  const quoted = fc.tuple(fc.constantFrom("'", '"', '`'), noise, fc.boolean()).map(([quote, text, doubles]) => {
    const escapes = escaping.includes(quote);
    const body = escapes ? text.replaceAll('\\', '\\\\') : text;
    return [quote + body.replaceAll(quote, (escapes && !doubles ? '\\' : quote) + quote) + quote, [quote]];
  });
  const line = fc.tuple(fc.constantFrom('#', '-- ', '--\t'), noise);
  return fc.oneof(
    quoted,
    line.map(([start, text]) => [`${start}${text.replaceAll('\n', '')}\n`, []]),
    noise.map((text) => [`/* ${text.replaceAll('*/', '* /')} */`, []]),
  );
}

test.each(escapingQuotes)('quotes and comments hide their own text and no more, with escapes in [%s]', (escaping) => {
  const property = fc.property(fc.array(inert(escaping), { maxLength: 4 }), (parts) => {
    const text = parts.map(([written]) => written).join(' ');
    const tokens = ['SELECT', ...parts.flatMap(([, seen]) => seen), 'END'];
    expect(scan(`select ${text} end`, escaping)).toEqual({ tokens, isComplete: true });
    for (const write of ["INTO OUTFILE 'x'", '; DROP TABLE t', '/*!50000 1 */', '/*M! 1 */'])
      expect(guardAgainst(`SELECT ${text} ${write} ${text}`)).toBeDefined();
  });
  fc.assert(property, seeded);
});

test('nothing after a statement makes it a query', () => {
  fc.assert(
    fc.property(noise, (text) => guardAgainst(`DROP ${text} SELECT`) !== undefined),
    seeded,
  );
});

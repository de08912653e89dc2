import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { InvalidInput } from '../../../../manifest-schema/problems.ts';
import { convertSuite } from '../../../../runner/authoring/convert/convert.ts';
import { parseHurl } from '../../../../runner/authoring/hurl/parse.ts';
import { readHurlSuite } from '../../../../runner/authoring/hurl/suite.ts';
import { folderWith } from '../../../support/verdict.ts';

const sample = `# Orders
POST {{host}}/orders?a=1
X-A: b # comment
[Options]
retry: 2
variable: n=1
[Query]
q: \\u{e9}
{"a": [1, {{n}}, "{{n}}"]}
HTTP/1.1 201
Location: /x
[Captures]
id: jsonpath "$.items[?(@.a == 1)].id" redact
[Asserts]
header "A" regex /(?i)([a-c]\\d+)/ toInt not >= 1.5
cookie "a[Max-Age]" exists
status != 400
\`\`\`
text
\`\`\`
PUT {{host}}/{{id}}
<a><b/></a>
HTTP *
base64,aGk=;
`;

it.each([
  ['get /a', '1:1: expected a request'],
  ['GET /a\nHTTP OK', '2:6: expected a status'],
  ['GET /a\n[Querry]', '2:1: there is no section [Querry]'],
  ['GET /a\n{"a": 1,\n}', '3:1: expected a key'],
  ['GET /{{a', '1:9: expected }}'],
  ['GET /a\n```\nx', '2:1: the text has no closing'],
  ['GET /a\nHTTP 200\n[Asserts]\nbody is "a"', '4:6: expected a filter or a predicate'],
  ['GET /a\nHTTP 200\n[Asserts]\nbody == "a" b', '4:13: expected the end of the line'],
  [`GET /a\n${'['.repeat(100_000)}`, 'nesting goes past'],
])('names the place of syntax error %#', (text, message) => {
  expect(() => parseHurl(text, 'a.hurl')).toThrow(/^\d/.test(message) ? `a.hurl:${message}` : message);
});

it('reads CRLF as LF', () => {
  expect(parseHurl(sample.replaceAll('\n', '\r\n'), 'a')).toEqual(parseHurl(sample, 'a'));
});

it('reads a damaged file, or says where it is wrong', async () => {
  const place = fc.nat(sample.length);
  const edit = fc.tuple(
    place,
    fc.nat(4),
    fc.oneof(fc.constantFrom(...'"\\/{}[]()$|#`\n ', '{{n}}', '${', ''), fc.string()),
  );
  const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
    const text = edits.reduce((text, [at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut), sample);
    const folder = folderWith({ 'a.hurl': text });
    const converted = readHurlSuite([join(folder, 'a.hurl')], folder).then((suite) =>
      convertSuite(suite, { target: 'api', folder }),
    );
    await converted.catch((error) => {
      if (!(error instanceof InvalidInput)) throw error;
      expect(error.message).toMatch(/a\.hurl:\d+:\d+: /);
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

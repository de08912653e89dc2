import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { addition } from '../../../runner/authoring/add/add-test.ts';
import { secretsInRemarks } from '../../../runner/authoring/safety/literals.ts';
import { propose } from '../../../runner/authoring/writer/propose.ts';
import { builtIn } from '../../../runner/registry/built-in.ts';
import { readForm } from '../../../runner/server/authoring/form.ts';
import { folderWith } from '../../support/verdict.ts';

const start =
  'project: shop\ntests:\n  - { key: home, requirement: R, name: Home, kind: http, spec: { target: api, path: / } }\n';
const paths = [join(folderWith({ 'verdict.yaml': start }), 'verdict.yaml')];

async function added(yaml) {
  const { files } = await propose(await addition({ paths, ...(await readForm({ requirement: 'R', yaml }, builtIn)) }));
  return files[0].after.slice(start.length);
}

test('each comment stays with its field, and a # in a value is none', async () => {
  const typed = `# Why
#   and more
- key: a # one
  name: "A # b"
  kind: sql
  spec:
    query: | # two
      SELECT 1
      # of the query
    params:
      - 1 # three
      # four
      - { a: 1 } # five
    assertions:
      # six
      - path: rowCount # seven
        op: exists
# The end`;
  const written = `  # Why
  #   and more
  - key: a # one
    requirement: R
    name: "A # b"
    kind: sql
    spec:
      query: "SELECT 1\\n# of the query\\n" # two
      params:
        - 1 # three
        # four
        - { a: 1 } # five
      assertions:
        # six
        - path: rowCount # seven
          op: exists
    # The end
`;
  expect(await added(typed)).toBe(written);
  expect(await added(`\uFEFF${typed.replaceAll('\n', '\r\n')}`)).toBe(written);
});

test('a credential that was commented out is refused, and talk of one is not', async () => {
  const under = (comment) => added(`# ${comment}\nkey: a\nname: A\nkind: http\nspec: { target: api, path: / }`);
  for (const comment of ['Authorization: Bearer 4f9a1c7e22b04d6a', 'api_key=4f9a1c7e22b04d6a91'])
    await expect(under(comment)).rejects.toThrow('a comment here holds');
  for (const comment of ['The token: it expires hourly', 'Authorization: Bearer ${api.TOKEN}'])
    expect(await under(comment)).toContain(comment);
});

test('wherever comments are typed, each is written and the test is the same', async () => {
  const lines = `key: a
name: A
kind: http
tags: [
  one, two,
  three
  ]
spec:
  target: api
  path: "/a#b"
  headers: &shared
    constructor: x
    "X-#": y
  body:
    again: *shared
    empty:
    none: []
    deep:
      - - 1
        - { long: ${'x'.repeat(120)} }
  assertions:
    - status equals 200
    -
      path: body
      op: exists`.split('\n');
  const plain = parse(await added(lines.join('\n')));
  const places = fc.array(fc.tuple(fc.boolean(), fc.boolean()), { minLength: lines.length, maxLength: lines.length });
  const property = fc.asyncProperty(places, async (sides) => {
    const typed = sides.map(
      ([above, beside], at) => `${above ? `# <a${at}>\n` : ''}${lines[at]}${beside ? ` # <b${at}>` : ''}`,
    );
    const written = await added(typed.join('\n'));
    // An alias repeats its anchor's comments along with its value.
    const commentsOf = (text) => new Set(text.match(/<\w+>/g));
    expect([parse(written), commentsOf(written)]).toEqual([plain, commentsOf(typed.join())]);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  ['password: hunter2hunter2', 1],
  ['headers: { Authorization: Bearer abc123def }', 1],
  ['token: must be under 60 seconds old', 0],
  ['Authorization: Bearer ${api.TOKEN_2}', 0],
])('a line that was commented out keeps no credential: %s', (text, count) => {
  expect(secretsInRemarks([{ path: [], text }])).toHaveLength(count);
});

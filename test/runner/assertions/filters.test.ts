import { createHash } from 'node:crypto';
import { beforeAll, describe, expect, test } from 'vitest';
import { filters } from '../../../manifest-schema/filters/filters.ts';
import { serve } from '../../support/servers.ts';
import { projectWith, runTests, testOf, verdict } from '../../support/verdict.ts';

const claims = Buffer.from('{"sub":"ada","exp":86400}').toString('base64url');
const laughs = Array.from({ length: 9 }, (_, n) => `<!ENTITY e${n + 1} "${`&e${n};`.repeat(10)}">`).join('');
const documents = {
  json: JSON.stringify({
    ...{ n: [3, 1, 2, 1], prices: [0.1, '0.2'], none: [], tags: ['b', 'a'], user: { id: 7, name: ' Ada ' } },
    ...{ inner: '{"a":[5]}', lines: 'a\nb', at: '2024-02-28T23:30:00-01:00', ticket: `e30.${claims}.c2ln`, nil: null },
  }),
  page: `<!-- <b>${'licence '.repeat(400)} --><!DOCTYPE html><html lang=en><title>Shop</title><body><h1> Orders </h1>
    <p class=alert>Error: no stock<p id=total>Order #5<input name=q value="a&amp;b"><noscript><img src=n.png></noscript>`,
  fragment: '<li><svg xmlns="http://www.w3.org/2000/svg"></svg>one<br><li>two<!-- note -->',
  rows: '<tr><td>1<td>2',
  xhtml: `<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><script src="a.js"/></head>
    <body><p class="error">a&nbsp;b</p></body></html>`,
  s3: `<?xml version="1.0"?><ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/"><Name>b</Name>
    <Contents><Key>a</Key><Size>2</Size></Contents><Contents><Key>b</Key><Size>3</Size></Contents></ListBucketResult>`,
  soap: `<!-- <html> --><soap:Envelope xmlns:soap="urn:soap"><soap:Body><soap:Fault><faultcode>Server</faultcode>
    </soap:Fault></soap:Body></soap:Envelope>`,
  atom: `\ufeff<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry><link href="/1"/>
    <content><![CDATA[<html><body>hi]]></content></entry></feed>`,
  cut: '<Error><Code>NoSuchKey</Code><Message>The key',
  external: '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY x SYSTEM "ORIGIN/entity">]><a>&x;</a>',
  dtd: '<?xml version="1.0"?><!DOCTYPE a SYSTEM "ORIGIN/entity"><a>plain</a>',
  laughs: `<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e0 "ha">${laughs}]><a>&e9;</a>`,
  long: `<List>${'<Item><Id>1</Id></Item>'.repeat(10_000)}</List>`,
  plain: 'Bad gateway',
};

/** A document, a line, and for one that must fail, a part of its reason. */
const cases: [string, string, string?][] = [
  ['json', 'body.n | first equals 3'],
  ['json', 'body.n | last equals 1'],
  ['json', 'body.n | unique | sort equals [1, 2, 3]'],
  ['json', 'body.n|count equals 4'],
  ['json', 'body.prices | sum equals 0.3'],
  ['json', 'body.user | keys | join(", ") equals id, name'],
  ['json', 'body.user.name | trim | upper | replace("A", "$&") | lower equals $&d$&'],
  ['json', 'text | regex("id.:(\\d+)") | number equals 7'],
  ['json', 'body.user.id | string equals "7"'],
  ['json', 'body.lines | split(${"\\n"}) equals ["a", "b"]'],
  ['json', 'body.inner | json | get("a[0]") equals 5'],
  ['json', 'body.user | get("email") missing'],
  ['json', 'body | either("data.id", "nil", "user.id", "n") equals 7'],
  ['json', 'body.ticket | jwt | get("exp") | date equals 1970-01-02'],
  ['json', 'body.user.name | base64 | base64Decode | urlEncode equals %20Ada%20'],
  ['json', 'body.user.name equals ${"%20Ada%20" | urlDecode}'],
  ['json', `body.user.id | sha256 equals ${createHash('sha256').update('7').digest('hex')}`],
  ['json', 'body.at | add("-1d") equals 2024-02-28T00:30:00.000Z'],
  ['json', 'body.at | epoch equals 1709166600'],
  ['json', 'body.at lessThan ${now | add("7d") | date}'],
  ['json', 'body.tags | join(${api.AWKWARD}) equals b${api.AWKWARD}a'],
  ['json', 'body.n | one notEquals 9', 'the list has 4'],
  ['json', 'body.none | first missing', 'got an empty list'],
  ['json', 'body.nope | count equals 0', 'got no value'],
  ['json', 'body.user | get("nmae") missing', 'nearest: name'],
  ['json', 'body | either("nope", "nil") missing', 'nothing truthy'],
  ['json', 'body.n | upper notContains x', 'needs text'],
  ['json', 'body.nil | string notEquals x', 'got null'],
  ['json', 'body.user.name | regex("\\d") missing', 'found no match'],
  ['json', 'body.lines | split("\\n") notContains b', 'the backslash too'],
  ['json', 'body.none | sort truthy', 'every list is truthy'],
  ['json', 'text | css(".error") missing', 'neither HTML nor XML'],
  ['long', 'text | regex("^(.+)+!") missing', 'ran past the limit'],
  ['plain', 'text | xpath("//Error") missing', 'neither HTML nor XML'],
  ['page', 'text | css("html[lang=en] h1") | one equals Orders'],
  ['page', 'text | css("input[name=q]", "value") equals ["a&b"]'],
  ['page', 'text | css("noscript img", "src") | one equals n.png'],
  ['page', 'text | xpath("/html/body/p[@id=\'total\']") | one equals Order #5'],
  ['page', 'text | css(".none") missing'],
  ['page', 'text | css(".none") | count equals 0'],
  ['page', 'text | css(".none") exists', 'nothing matches'],
  ['page', 'text | css(".none") notContains Error', 'css matches nothing'],
  ['page', 'text | css(".none") | join("") notContains Error', 'css matches nothing'],
  ['page', 'text | css(".alert") notContains Error', 'a match has that text'],
  ['page', 'text | css("input", "vaule") missing', 'none has "vaule"'],
  ['fragment', 'text | css("li") equals ["one", "two"]'],
  ['fragment', 'text | xpath("//li[2]/comment()") equals ["note"]'],
  ['rows', 'text | xpath("//td") | sum equals 3'],
  ['xhtml', 'text | css(".error") equals ["a\\u00a0b"]'],
  ['xhtml', 'text | xpath("count(//p)") equals 1'],
  ['s3', 'text | xpath("//Contents[Size > 2]/Key | /_:ListBucketResult/Name") equals ["b", "b"]'],
  ['s3', 'text | xpath("//Size[. = 3]/preceding::*[1] | //Contents[1]/Size") equals ["2", "b"]'],
  ['s3', 'text | xpath("sum(//Size)") equals 5'],
  ['s3', 'text | css("Contents:nth-child(2) > Key") equals ["a"]'],
  ['s3', 'text | xpath("//contents") missing', 'write Contents'],
  ['s3', 'text | xpath("//s3:Key") missing', 'no prefix "s3"'],
  ['soap', 'text | xpath("//soap:Fault/faultcode") | one equals Server'],
  ['soap', 'text | css("soap\\:Fault") exists'],
  ['soap', 'text | xpath("count(//Fault)") equals 0', 'write soap:Fault'],
  ['soap', 'text | css("Fault") missing', 'write soap\\:Fault'],
  ['atom', 'text | xpath("/feed/entry/link/@href") equals ["/1"]'],
  ['atom', 'text | css("entry content") | one equals <html><body>hi'],
  ['cut', 'text | xpath("//Code") exists', 'XML that does not parse'],
  ['external', 'text | xpath("/a") exists', 'entities are never read'],
  ['dtd', 'text | xpath("/a") equals ["plain"]'],
  ['laughs', 'text | css("a") exists', 'entities are never read'],
  // Unmended, the XPath library would run past the time limit here.
  ['long', 'text | xpath("//Id/../../Item/Id") | count equals 10000'],
];

describe('filters', () => {
  let server: Awaited<ReturnType<typeof serve>>;
  let run: Awaited<ReturnType<typeof runTests>>;
  beforeAll(async () => {
    server = await serve(({ path }, response) => {
      if (path === '/echo') return {};
      if (path === '/json') response.setHeader('content-type', 'application/json');
      response.end(documents[path.slice(1)]?.replace('ORIGIN', server.url));
    });
    const echo = (body) => ({ kind: 'http', spec: { target: 'api', method: 'POST', path: '/echo', body } });
    const steps = [
      {
        kind: 'http',
        spec: { target: 'api', path: '/s3' },
        capture: { sizes: 'text | xpath("//Size")', id: 'text | css("Name") | one' },
      },
      echo({ uuid: '${uuid}', now: '${now}', sum: '${captured.sizes | sum}', id: '${"<${captured.id}>" | upper}' }),
      echo({ uuid: '${uuid}', now: '${now}', label: '${api.LABEL}' }),
    ];
    const tests = cases.map(([name, line], index) =>
      testOf(`t${index}`, 'http', { target: 'api', path: `/${name}`, assertions: [line] }),
    );
    const vars = { AWKWARD: '"), \\$x}|\'', LABEL: '${env.LABEL:-red | trim | upper}' };
    run = await runTests(
      [...tests, testOf('a', 'flow', { steps }), testOf('b', 'flow', { steps })],
      { api: { type: 'http', url: server.url, vars } },
      { env: { LABEL: ' blue ' } },
    );
  });

  test.each(cases.map(([name, line, reason], index) => ({ name, line, reason, index })))(
    '$name: $line',
    ({ reason, index }) => {
      const { verdict, message } = run.results[`t${index}`];
      expect({ verdict, message }).toEqual(
        reason ? { verdict: 'failed', message: expect.stringContaining(reason) } : { verdict: 'passed' },
      );
    },
  );

  test('each has a case here', () => {
    const isTried = (name) => cases.some(([, line]) => new RegExp(`\\| ?${name}\\b`).test(line));
    expect([...filters.keys()].filter((name) => !isTried(name))).toEqual([]);
  });

  test('XML fetches nothing', () => expect(server.requests.map(({ path }) => path)).not.toContain('/entity'));

  test('they follow captures and placeholders, and each test has one uuid and one start', () => {
    const bodies = server.requests.filter(({ path }) => path === '/echo').map(({ body }) => JSON.parse(body));
    const first = bodies.find(({ sum }) => sum);
    expect(first).toMatchObject({ sum: 5, id: '<B>', now: expect.stringMatching(/^\d{4}-.*Z$/) });
    expect(bodies).toContainEqual({ uuid: first.uuid, now: first.now, label: 'BLUE' });
    expect(new Set(bodies.map(({ uuid }) => uuid)).size).toBe(2);
  });
});

test('a filter that can never work is invalid', async () => {
  const lines = {
    'body | frist exists': 'did you mean',
    'body | join exists': 'join(separator)',
    'body | trim("x") exists': 'takes no argument',
    'text | regex("(") exists': 'the pattern is invalid',
    'text | css("a[") exists': 'the selector is invalid',
    'text | xpath("//a[") exists': 'not XPath 1.0',
    'text | xpath("//a[ends-with(., \'x\')]") missing': 'no function ends-with',
    'text | xpath("//a[. = $x]") missing': 'no variable',
    'body | either("a", "b[*]") exists': 'cannot hold selectors',
    'body | get("a..") exists': 'its path is invalid',
    'body equals ${now | add("soon")}': 'not a duration',
  };
  const cwd = projectWith([testOf('t', 'http', { target: 'api', path: '/', assertions: Object.keys(lines) })], {});
  const { code, stdout, stderr } = await verdict(['validate'], { cwd });
  expect(code).toBe(2);
  for (const reason of Object.values(lines)) expect(stdout + stderr).toContain(reason);
});

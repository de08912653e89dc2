import { expect, it } from 'vitest';
import { serve } from '../../../support/servers.ts';
import { convert, convertAndRun } from './support.ts';

const fence = '```';

it('sends what Hurl sends', async () => {
  const { url, requests } = await serve(() => ({ id: 7, next: '/next?page=2', word: 'a"b', data: {} }));
  const { verdicts, manifest } = await convertAndRun(
    {
      'data/a.txt': 'hello',
      'data/all.hurl': `
GET {{host}}/first?a=1
If-None-Match: "v1"
Origin: http://other.example # a comment
[Options]
variable: count=3
variable: field=size
[QueryStringParams]
{{field}}: a b&\\#{{count}}
[BasicAuth]
{{user}}: open-sesame
HTTP 200
[Captures]
id: jsonpath "$.id"
next: jsonpath "$.next"
word: jsonpath "$.word"

POST {{host}}/json/{{id}}
[Cookies]
cart: {{id}}
{"id": {{id}}, "text": "{{id}}", "count": {{count}}, "word": "<{{word}}>", "own": "$\\u007bx}"}

GET {{host}}{{next}}

GET {{host}}{{folder}}/a?b=1

POST {{host}}/form
[Form]
a: {{word}} +
b: {{newUuid}}
c: {{newUuid}}

POST {{host}}/parts
[Multipart]
id: {{id}}
doc: file,a.txt;

PUT {{host}}/file
file,a.txt;

PUT {{host}}/xml
<?xml version="1.0"?>
<a b="1>"><c/></a>

PUT {{host}}/lines
${fence}
# {{id}}\\n
${fence}

PUT {{host}}/hex
hex,636166c3a9;

POST {{host}}/graphql
${fence}graphql
query ($id: ID) { a(id: $id) }
variables { "id": {{id}} }
${fence}
`,
    },
    { url, vars: { user: 'ada', folder: '/x/y' }, secrets: { PASSWORD: 'open-sesame' } },
  );
  expect(verdicts).toEqual({ all: 'passed' });
  expect(manifest).not.toContain('sesame');
  const [first, json, next, below, form, parts, ...rest] = requests;
  expect(first.url).toBe('/first?a=1&size=a%20b%26%233');
  expect(first.headers).toMatchObject({
    'if-none-match': '"v1"',
    origin: 'http://other.example',
    authorization: `Basic ${btoa('ada:open-sesame')}`,
  });
  expect([json.url, json.headers.cookie, next.url, below.url]).toEqual([
    '/json/7',
    'cart=7',
    '/next?page=2',
    '/x/y/a?b=1',
  ]);
  expect(json.body).toBe('{"id": 7, "text": "7", "count": 3, "word": "<a\\"b>", "own": "$\\u007bx}"}');
  const { a, b, c } = Object.fromEntries(new URLSearchParams(form.body));
  expect([a, c.length, b === c]).toEqual(['a"b +', 36, false]);
  expect(parts.body).toMatch(/name="id"\r\n\r\n7\r\n.*filename="a.txt"\r\ncontent-type: text\/plain\r\n\r\nhello/is);
  expect(rest.map(({ body }) => body)).toEqual([
    'hello',
    '<?xml version="1.0"?>\n<a b="1>"><c/></a>',
    '# 7\\n\n',
    'café',
    '{"query":"query ($id: ID) { a(id: $id) }","variables":{"id":7}}',
  ]);
});

it('follows no redirect, accepts any status, shares cookies and retries as Hurl does', async () => {
  let [isBroken, looks] = [false, 0];
  const { url, requests } = await serve(({ path, headers }, response) => {
    if (path === '/enter') return response.writeHead(302, { location: '/me', 'set-cookie': 'sid=1' }).end();
    if (path === '/me') return response.writeHead(headers.cookie && !isBroken ? 200 : 401).end('me');
    if (path === '/job') return { done: ++looks > 2 && !isBroken };
    if (path === '/item') return isBroken ? {} : { id: 1 };
    return response.writeHead(Number(path.slice(1))).end();
  });
  const { verdicts, run } = await convertAndRun(
    {
      'any.hurl': 'GET {{host}}/404\nGET {{host}}/503\nHTTP *\nGET {{host}}/500\nHTTP *\n[Asserts]\nstatus >= 500',
      'cookies.hurl':
        'GET {{host}}/enter\nHTTP/1.1 302\nLocation: /me\nSet-Cookie: sid=1\nGET {{host}}/me\nHTTP 200\n`me`',
      'follows.hurl':
        'GET {{host}}/enter\n[Options]\nlocation: true\nHTTP 200\n[Asserts]\nredirects nth 0 location endsWith "/me"',
      'retries.hurl':
        'POST {{host}}/job\n[Options]\nretry: 8\nretry-interval: 100ms\nHTTP 200\n[Asserts]\njsonpath "$.done" == true',
      'unread.hurl': 'GET {{host}}/item\nHTTP 200\n[Captures]\nid: jsonpath "$.id"',
      'variable.hurl':
        'GET {{host}}/item\nHTTP 200\n[Captures]\nid: jsonpath "$.id"\nGET {{host}}/204\nHTTP 204\n[Asserts]\nvariable "id" == 1',
      'skips.hurl': 'GET {{host}}/201\n[Options]\nskip: true\nvariable: code=202\nGET {{host}}/{{code}}\nHTTP 202',
    },
    { url },
  );
  const same = { any: 'passed passed passed', skips: 'passed skipped' };
  const others = (verdict) => ({ cookies: verdict, follows: verdict, retries: verdict, unread: verdict });
  expect(verdicts).toEqual({ ...same, ...others('passed'), variable: 'passed passed' });
  isBroken = true;
  expect(await run()).toEqual({ ...same, ...others('failed'), variable: 'failed passed' });
  expect(requests.map(({ path }) => path)).not.toContain('/201');
});

it('disables what it cannot carry over, and what writes, with the reason', async () => {
  const { said, manifest } = await convert(
    {
      'a.hurl': `# Health
GET http://localhost:8080/health
HTTP 200

GET http://localhost:8080/sum
HTTP 200
[Asserts]
md5 == hex,00;

GET http://localhost:8080/slow
[Options]
proxy: localhost:3128

GET http://localhost:8080/self
HTTP 200
[Captures]
id: jsonpath "$.id"
[Asserts]
jsonpath "$.other" > {{id}}`,
      'b.hurl':
        'POST http://localhost:8080/users\n[Options]\nvariable: password=first-one\n{"password":"{{password}}"}',
      'd.hurl':
        '# With third-one\nGET http://localhost:8080/?password=third-one\nHTTP 200\n[Asserts]\nbody not contains "third-one"',
      'c.hurl':
        'POST http://localhost:8080/users\n[Options]\nvariable: password=other-one\n{"password":"{{password}}"}',
    },
    [],
  );
  for (const reason of ['line 8: Verdict has no query like md5', 'proxy', 'the same entry', 'could change data'])
    expect(manifest).toContain(reason);
  expect(manifest.match(/enabled: false/g)).toHaveLength(5);
  expect(manifest).toContain('name: Health');
  expect(manifest + said).not.toMatch(/first-one|other-one|third-one/);
  expect(said).toMatch(/4 of 7 requests.*url: http:\/\/localhost:8080.*password:.*password_2:/s);
});

it('waits before an entry, in one flow with the entry before it', async () => {
  const { manifest } = await convert({ 'a.hurl': 'GET {{host}}/a\n\nGET {{host}}/b\n[Options]\ndelay: 2s' }, []);
  expect(manifest).toMatch(/kind: flow.*path: \/a.*path: \/b.*delayMs: 2000/s);
});

it('keeps JSON as typed, the cookie of any write, a Host, and no secret of a check', async () => {
  let owner = 7;
  const { url, requests } = await serve(({ path }, response) => {
    if (path === '/enter') response.setHeader('set-cookie', 'sid=1');
    return { id: 7, owner, word: 'a"b', apiKey: 'hush-hush-1', data: {} };
  });
  const { verdicts, manifest, said, run } = await convertAndRun(
    {
      'a.hurl': `POST {{host}}/enter
{ "fee": 1.50, "n": {{n}}  }
HTTP 200
[Captures]
id: jsonpath "$.id"
word: jsonpath "$.word"
[Asserts]
jsonpath "$.owner" == {{id}}
jsonpath "$.apiKey" == "hush-hush-1"
POST {{host}}/health
Host: shop.test
{ "fee": 1.50, "word": "<{{word}}>", "id": {{id}} }
POST {{host}}/spaced
{
  "word": "{{word}}"
}
POST {{host}}/fenced
${fence}json
{ "word": "{{word}}" }
${fence}`,
    },
    { url, vars: { n: '5' }, secrets: { HOST: 'shop.test', EXPECTED_APIKEY: 'hush-hush-1' } },
  );
  expect([verdicts, manifest + said]).toEqual([{ a: 'passed' }, expect.not.stringContaining('hush')]);
  expect(requests).toMatchObject([
    { body: '{ "fee": 1.50, "n": 5  }' },
    { body: '{ "fee": 1.50, "word": "<a\\"b>", "id": 7 }', headers: { cookie: 'sid=1', host: 'shop.test' } },
    { body: '{\n  "word": "a\\"b"\n}' },
    { body: '{ "word": "a"b" }\n' },
  ]);
  owner = 8;
  expect(await run()).toEqual({ a: 'failed' });
});

it('takes a GraphQL query for a read', async () => {
  const entry = (text) => `POST http://localhost/graphql\n${fence}graphql\n${text} { a }\n${fence}\nHTTP 200`;
  const { manifest } = await convert({ 'a.hurl': entry('query'), 'b.hurl': entry('mutation') }, []);
  expect(manifest.match(/enabled: false/g)).toHaveLength(1);
});

it('shares the cookies of a page, and passes on one that other entries lack', async () => {
  const { url, requests } = await serve((_, response) => response.writeHead(200, { 'set-cookie': 'visit=1' }).end());
  const files = { 'site.hurl': 'GET {{host}}/\nGET {{host}}/news', 'api.hurl': 'GET {{host}}/a\nGET {{host}}/b' };
  expect((await convertAndRun(files, { url })).verdicts).toEqual({ site: 'passed', api: 'passed passed' });
  expect(requests.find(({ path }) => path === '/news').headers.cookie).toBe('visit=1');
});

import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { serve } from '../../../support/servers.ts';
import { convertAndRun } from './support.ts';

const json = String.raw`{"n":5,"digits":"5","whole":2.0,"half":1.5,"name":"José","empty":"","none":null,"ok":true,"_id":1,
"tags":["a","b"],"one":[{"id":1}],"items":[{"id":1,"k":"x"},{"id":2,"k":"y"}],"map":{},"csv":"a,b","inner":"{\"a\":[7]}",
"at":"2024-03-20T11:23:56Z","uuid":"01cc0f54-8885-4a1d-9121-ae5d316a33c5","b64":"aGk=","link":"http://x/?q=a+b%21",
"lines":"a\nb","cost":"$\u007bx}","a-b":{"7":1}}`;
const page = '<!doctype html><title>Shop</title><h1> Hi </h1><p>1</p><p>2</p>';

/** Each line holds in Hurl if it starts with +, and fails if it starts with -. */
const ofJson = String.raw`
+ jsonpath "$.n" == 5.0
- jsonpath "$.n" == "5"
+ jsonpath "$.n" != ""
- jsonpath "$.n" != 5
- jsonpath "$.gone" != 5
- jsonpath "$.none" != null
+ jsonpath "$.n" not == 4
+ jsonpath "$.n" greaterThan 4
- jsonpath "$.digits" > 4
- jsonpath "$.n" not >= 5
+ jsonpath "$.digits" toInt == 5
- jsonpath "$.half" toString toInt == 1.5
+ jsonpath "$.n" toString == "5"
+ jsonpath "$.n" isInteger
- jsonpath "$.whole" isInteger
+ jsonpath "$.whole" isFloat
- jsonpath "$.n" isFloat
+ jsonpath "$.none" exists
- jsonpath "$.none" not exists
+ jsonpath "$.id" not exists
+ jsonpath "$.gone.deeper[1].x" not exists
- jsonpath "$.items[1].k" not exists
+ jsonpath "$.map" isEmpty
- jsonpath "$.none" isEmpty
- jsonpath "$.empty" not isEmpty
- jsonpath "$.n" not isEmpty
+ jsonpath "$.tags" isCollection
- jsonpath "$.name" isCollection
+ jsonpath "$.n" not isString
+ jsonpath "$.at" isIsoDate
- jsonpath "$.name" isIsoDate
+ jsonpath "$.uuid" isUuid
+ jsonpath "$.at" toDate "%+" dateFormat "%Y-%m-%d" == "2024-03-20"
+ jsonpath "$.tags" includes "a"
- jsonpath "$.csv" includes "a"
+ jsonpath "$.tags" not contains "c"
+ jsonpath "$.tags" nth -1 == "b"
- jsonpath "$.name" count == 4
- jsonpath "$.map" count == 0
+ jsonpath "$.tags" count == 2
+ jsonpath "$" isObject
+ jsonpath "$.items[*].id" contains 2
+ jsonpath "$..id" count == 3
+ jsonpath "$.items[?(@.id == 2)].k" == "y"
+ jsonpath "$.items[?(@.id == 2)].k" nth 0 == "y"
- jsonpath "$.items[*].k" == "x"
- jsonpath "$.items[?(@.id == 3)]" exists
+ jsonpath "$.items[?(@.id == 3)]" not exists
+ jsonpath "$.items[?(@.id == 3)]" count == 0
+ jsonpath "$.items[?(@.id == $._id)].k" == "x"
+ jsonpath "$['a-b'].7" == 1
+ jsonpath "$.csv" split "," last == "b"
+ jsonpath "$.lines" split "\n" count == 2
+ jsonpath "$.inner" jsonpath "$.a[0]" == 7
+ jsonpath "$.b64" base64Decode == hex,6869;
+ jsonpath "$.link" urlQueryParam "q" == "a b!"
+ jsonpath "$.link" urlQueryParam "z" not exists
+ jsonpath "$.link" urlEncode == "http%3A//x/%3Fq%3Da%2Bb%2521"
+ jsonpath "$.cost" startsWith "$\u{7b}x"
- jsonpath "$.csv" startsWith "a."
+ jsonpath "$.name" matches /^\w{4}$/
- jsonpath "$.name" matches /\W/
- jsonpath "$.name" matches /Jos\b/
+ jsonpath "$.name" matches /(?i)\Aj[[:alpha:]]s\-?\p{L}\z/
+ jsonpath "$.lines" matches /(?m)^b$/
- jsonpath "$.lines" matches /^b$/
+ jsonpath "$.name" regex /(?i)^j(?P<rest>\w+)/ == "osé"
+ regex "\"n\":(\\d+)" == "5"
+ regex /"zz":(\d+)/ not exists
+ jsonpath "$.n" == {{five}}
- jsonpath "$.digits" == {{five}}
+ jsonpath "$.tags[0]" == {{letter}}
+ jsonpath "$.digits" == "{{five}}"
+ jsonpath "$.csv" startsWith "{{letter}},"
- jsonpath "$.csv" endsWith "{{letter}}"
+ header "content-type" endsWith "json"
+ header "X-Gone" not exists
+ header "Vary" includes "B"
+ header "Set-Cookie" count == 2
+ cookie "sid" == "1"
+ cookie "sid[HttpOnly]" exists
- cookie "sid[Secure]" exists
+ cookie "sid[Max-Age]" == 60
- cookie "sid[Expires]" exists
+ cookie "theme[Max-Age]" not exists
+ cookie "gone" not exists
+ version == "1.1"
+ duration < 600000
+ status toString matches /^2/
- status >= 400
+ bytes count == ${Buffer.byteLength(json)}
+ sha256 == hex,${createHash('sha256').update(json).digest('hex')};
- bytes == hex,00;`;

const ofPage = `
+ xpath "string(//title)" == "Shop"
+ xpath "string(//h1)" == " Hi "
+ xpath "//p" count == 2
+ xpath "count(//p)" > 1
+ xpath "//h2" not exists
+ xpath "//h2" count == 0
- xpath "//h2" exists
+ xpath "boolean(//h1)" == true
- jsonpath "$" exists
- jsonpath "$.a" not exists
- body not contains "Shop"`;

it('gives each assert the verdict that Hurl gives it', async () => {
  const { url } = await serve(({ path }, response) => {
    if (path === '/page') return response.setHeader('content-type', 'text/html').end(page);
    const cookies = ['sid=1; HttpOnly; max-age=60', 'theme=dark; Expires=Wed, 13 Jan 2100 22:23:01 GMT'];
    return response
      .writeHead(200, { 'content-type': 'application/json', vary: ['A', 'B'], 'set-cookie': cookies })
      .end(json);
  });
  const lines = Object.entries({ json: ofJson, page: ofPage }).flatMap(([path, text]) =>
    text
      .trim()
      .split('\n')
      .map((line) => [path, line]),
  );
  const files = lines.map(([path, line], at) => [
    `${at}.hurl`,
    `GET {{host}}/${path}\nHTTP 200\n[Asserts]\n${line.slice(2)}`,
  ]);
  const { verdicts } = await convertAndRun(Object.fromEntries(files), { url, vars: { five: '5', letter: 'a' } });
  const signs = { passed: '+', failed: '-' };
  expect(lines.map(([, line], at) => (signs[verdicts[at]] ?? verdicts[at]) + line.slice(1))).toEqual(
    lines.map(([, line]) => line),
  );
});

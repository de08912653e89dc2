/** Real curl is the oracle: each command is run, and then the test that was written from it. */
import { execFile, execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { requestOfCurl } from '../../../runner/authoring/add/curl.ts';
import { portableSpec } from '../../../runner/authoring/add/request.ts';
import { shellWords } from '../../../runner/authoring/add/shell.ts';
import { listen, serve } from '../../support/servers.ts';
import { folderWith, runTests, testOf, verdict, withResults } from '../../support/verdict.ts';

const seed = Number(process.env.CURL_SEED ?? 18);
const files = {
  'a.bin': Uint8Array.of(0, 255, 13, 10, 200),
  'b.PNG': Uint8Array.of(137, 80, 0),
  'c.txt': '\ufeffone\r\ntwo ${x}\n',
  'd.html': '<p>ü</p>',
  'e.json': '{ "n": 45.00 }\n',
};

/** Requests as their bytes came. Node's own server would refuse or tidy some. */
async function recorder() {
  const requests = [];
  const server = createServer((socket) => {
    let text = '';
    socket.setEncoding('latin1').on('data', (chunk) => {
      text += chunk;
      const end = text.indexOf('\r\n\r\n');
      const length = Number(/^content-length: (\d+)/im.exec(text.slice(0, end))?.[1] ?? 0);
      if (end < 0 || text.length < end + 4 + length) return;
      requests.push(requestIn(text.slice(0, end), text.slice(end + 4)));
      socket.end('HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 0\r\n\r\n');
    });
  });
  return { url: `http://127.0.0.1:${await listen(server)}`, requests };
}

/** Without what each client says of itself and its connection, and with one boundary for all. */
function requestIn(head, body) {
  const [line, ...lines] = head.split('\r\n');
  const boundary = /boundary=(\S+)/.exec(head)?.[1] ?? '\0none';
  const own =
    /^(connection|content-length|expect|user-agent: (curl\/|verdict)|accept-encoding: (deflate, gzip|gzip, deflate, br$))/i;
  const headers = {};
  for (const header of lines.filter((one) => !own.test(one))) {
    const [, name, value] = /^([^:]*):[ \t]*(.*?)[ \t]*$/s.exec(header.replace(boundary, 'B'));
    const lower = name.toLowerCase();
    headers[lower] = lower in headers ? `${headers[lower]}, ${value}`.trimEnd() : value;
  }
  // Versions of curl differ in the case of an address's escapes, which means nothing.
  return {
    line: line.replace(/%[\da-f]{2}/gi, (code) => code.toUpperCase()),
    headers,
    parts: body.split(`--${boundary}`),
  };
}

const run = (program, args, cwd) =>
  promisify(execFile)(program, args, { cwd, env: { PATH: process.env.PATH, LC_ALL: 'C.UTF-8' } });

const textOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((all) => all.join(''));
const text = textOf(...'ab1 ü€😀"\'\\;,=&+%${}!^@<#`*', '${x}', '%FC', '\t');
const lines = fc.array(text, { maxLength: 3 }).chain((all) => fc.constantFrom(all.join('\n'), all.join('\r\n')));
const inUrl = textOf(
  ...'ab1ü+,;:@/~\'"<|^*!$()\\',
  '%FC',
  '%20',
  '%2f',
  '%',
  '\\[',
  '\\]',
  '[]',
  '\\{',
  '\\}',
  '.',
  '..',
);
const name = fc.constantFrom('a', 'b', 'sku', '7', '1', 'ids[]', 'ü');
const pairs = (value) =>
  fc
    .array(
      fc.oneof(
        fc.tuple(name, value).map((pair) => pair.join('=')),
        name,
        fc.constant(''),
      ),
      { maxLength: 4 },
    )
    .map((all) => all.join('&'));
const option = (flags, value) => fc.tuple(fc.constantFrom(...flags.split(' ')), value);
const some = (options, minLength = 1) => fc.array(options, { minLength, maxLength: 3 }).map((all) => all.flat());
const joined = (...parts) => fc.tuple(...parts).map((all) => all.join(''));
const oneOf = (...values) => fc.constantFrom(...values);
const file = oneOf(...Object.keys(files));
const json = fc.oneof(
  fc
    .tuple(fc.dictionary(name, fc.oneof(text, fc.integer(), fc.array(text))), oneOf(0, 2))
    .map(([value, indent]) => JSON.stringify(value, null, indent)),
  oneOf('{"price":45.00}', '[1e3,-0,9007199254740993]', '{"a":1,"a":2}', '{"b":1,"2":"\\u00fc\\/"}', '{"a":'),
);
const data = fc.oneof(
  option('-d --data-raw --data-binary', fc.oneof(pairs(inUrl), pairs(text), json, lines)),
  option('-d --data-binary --json', joined(oneOf('@'), file)),
  option('--data-urlencode', fc.oneof(joined(name, oneOf('='), lines), text, joined(name, oneOf('@'), file))),
  option('--json', json),
);
const quoted = text.map((value) => `"${value.replace(/["\\]/g, '\\$&')}"`);
const source = fc.oneof(
  text,
  quoted,
  joined(oneOf('@', '<', '@"'), file).map((one) => (one[1] === '"' ? `${one}"` : one)),
);
const notes = textOf(
  ';type=text/x',
  '; type=application/json;charset=utf-8',
  ';filename=n.pdf',
  ';filename="a;b"',
  ';filename=',
  ';x=y',
);
const header = fc.oneof(
  option(
    '-H',
    joined(oneOf('X-A', 'x-a', 'Origin', 'Referer', 'Accept', 'If-None-Match', 'sec-ch-ua'), oneOf(': ', ':'), text),
  ),
  option(
    '-H',
    oneOf(
      'X-B;',
      'X-B:',
      'Content-Type: application/json',
      'content-type: application/x-www-form-urlencoded; charset=UTF-8',
    ),
  ),
  option('-A -e', text),
  option('-r', oneOf('0-9', '5-')),
);
const command = fc.tuple(
  joined(oneOf('/', '/x/'), inUrl, fc.oneof(oneOf('', '?', '#top'), joined(oneOf('?'), pairs(inUrl)))),
  oneOf([], [], [], ['-XPUT'], ['-X', 'GET'], ['--request', 'DELETE'], ['-sSL'], ['-g'], ['--path-as-is']),
  some(header, 0),
  fc.oneof(
    fc.constant([]),
    some(data),
    some(option('-F --form --form-string', joined(name, oneOf('='), source, notes))),
    some(option('-d --data-urlencode', joined(name, oneOf('='), textOf('a', '1', ',', '%20')))).map((words) => [
      '-G',
      ...words,
    ]),
  ),
);

test('whatever is written enabled sends what curl sends', async () => {
  const { url, requests } = await recorder();
  const cwd = folderWith(files);
  const start = process.cwd();
  const cases = [];
  const numRuns = 300;
  for (const [path, ...rest] of fc.sample(command, { seed, numRuns })) {
    const words = ['curl', url + path, ...rest.flat(), '-H', `X-Case: ${cases.length}`];
    let spec = {};
    try {
      process.chdir(cwd);
      const { request, gaps } = requestOfCurl(words);
      // Only an older curl puts `&` after data that is empty.
      if (gaps.length > 0 || request.body?.startsWith('&')) continue;
      ({ spec } = portableSpec(request, 'api', undefined, { isExact: true }));
    } catch (error) {
      if (error instanceof InvalidInput) continue;
      throw error;
    } finally {
      process.chdir(start);
    }
    await run('curl', ['-q', ...words.slice(1)], cwd);
    cases.push({ words, spec, sent: requests.pop() });
  }
  expect(cases.length).toBeGreaterThan(numRuns / 2);
  const tests = cases.map(({ spec }, index) => testOf(`case.${index}`, 'http', spec));
  await runTests(tests, { api: { type: 'http', url } }, { files });
  for (const [index, { words, sent }] of cases.entries())
    expect
      .soft(
        requests.find(({ headers }) => headers['x-case'] === String(index)),
        JSON.stringify(words),
      )
      .toEqual(sent);
});

/** The ways in which tools quote a word for bash. */
const quotings = [
  (word) => `'${word.replaceAll("'", "'\\''")}'`,
  (word) => `"${word.replace(/["\\$`]/g, '\\$&')}"`,
  (word) =>
    `$'${word.replace(/['\\]/g, '\\$&').replace(/[!\t\r\n]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`)}'`,
  (word) =>
    `$'${[...Buffer.from(word)].map((byte, at) => (at % 2 ? `\\x${byte.toString(16)}` : `\\${byte.toString(8)}`)).join('')}'`,
  (word) => `a#${word.replace(/[\r\n]/g, '').replace(/\W/gu, '\\$&')}`,
];

test('words are split as bash splits them', () => {
  const word = fc.array(fc.tuple(oneOf(...quotings), lines), { minLength: 1, maxLength: 3 });
  const all = fc
    .sample(word, { seed, numRuns: 500 })
    .map((pieces) => pieces.map(([quote, value]) => quote(value)).join(''));
  const line = all.join(' \\\n  ');
  const printed = execFileSync('bash', { input: `printf '%s\\0' ${line}`, env: { ...process.env, LC_ALL: 'C.UTF-8' } });
  expect(shellWords(line)).toEqual(String(printed).split('\0').slice(0, -1));
});

test('any line is read, or refused with a reason', () => {
  const piece = oneOf(
    ...'\'"\\^$ \n{}[]%;@=#|',
    "$'",
    '\\U',
    '\\x',
    'ffffffff',
    ' -F a=',
    ' -H ',
    ' -G ',
    ' --data-raw ',
    '?',
    '\ud800',
  );
  const check = (pieces) => {
    try {
      portableSpec(requestOfCurl(shellWords(`curl http://127.0.0.1/${pieces.join('')}`)).request, 'api', undefined, {
        isExact: true,
      });
    } catch (error) {
      expect(error).toBeInstanceOf(InvalidInput);
    }
  };
  fc.assert(fc.property(fc.array(piece), check), { seed, numRuns: 3000 });
});

const secrets = { TOKEN: 'hunter2a', COOKIE: 'sid=hunter2b', PASSWORD: 'hunter2 "&c', API_KEY: 'hunter2d' };
const chrome = String.raw`curl 'URL/s?ids\[\]=1&q=M%FCller&flag&api_key=hunter2d' \
  -H 'authorization: Bearer hunter2a' -b 'sid=hunter2b' -H 'origin: URL' -H 'referer: URL/cart?a=1' \
  -H 'content-type: application/json' -H 'sec-ch-ua: "Chromium";v="130"' \
  --data-raw '{"price":45.00,"note":"50% & more"}'`;

/** Each as it is pasted and, for cmd, as bash would have it. */
const copied = {
  Chrome: [chrome],
  'Chrome for cmd': [
    String.raw`curl ^"URL/s?ids^\[^\]=1^&q=M^%^FCller^&flag^&api_key=hunter2d^" ^
  -H ^"authorization: Bearer hunter2a^" -b ^"sid=hunter2b^" -H ^"origin: URL^" -H ^"referer: URL/cart?a=1^" ^
  -H ^"content-type: application/json^" -H ^"sec-ch-ua: ^\^"Chromium^\^";v=^\^"130^\^"^" ^
  --data-raw ^"^{^\^"price^\^":45.00,^\^"note^\^":^\^"50^% ^& more^\^"^}^"`.replaceAll('\n', '\r\n'),
    chrome,
  ],
  'Chrome, a form with an empty file field': [
    String.raw`curl 'URL/up' -H 'Content-Type: multipart/form-data; boundary=----W' --data-raw $'------W\r\nContent-Disposition: form-data; name="a"\r\n\r\nit\'s\u0021\r\n------W\r\nContent-Disposition: form-data; name="f"; filename=""\r\nContent-Type: application/octet-stream\r\n\r\n\r\n------W\r\nContent-Disposition: form-data; name="a"\r\n\r\n2\r\n------W--\r\n'`,
  ],
  Firefox: [
    "curl 'URL/in' --compressed -X POST -H 'Accept-Encoding: gzip, deflate, br, zstd' -H 'Origin: https://shop.example.com' -H 'Connection: keep-alive' -H 'TE: trailers' --data-raw 'sku=a&qty=1&sku=b&password=hunter2%20%22%26c'",
  ],
  Safari: [
    "curl 'URL/in' \\\n-X 'PUT' \\\n-H 'Host: HOST' \\\n-H 'Content-Length: 3' \\\n-H 'Priority: u=3, i' \\\n--data-binary 'a=1'",
  ],
  'Postman, a form': [
    `curl --location 'URL/up' \\\n--form 'title="Hello"' \\\n--form 'file=@"a.bin"' \\\n--form 'title="{}";type=application/json'`,
  ],
  'Postman, JSON': [
    `curl --location --globoff "URL/in?f={'a':1}" \\\n--header 'Content-Type: application/json' \\\n--data-raw '{\n  "password": "hunter2 \\"&c",\n  "n": 1.0\n}'`,
  ],
};

test.each(Object.entries(copied))('as copied from %s', async (_, [pasted, forBash = pasted]) => {
  const { url, requests } = await recorder();
  const at = (line) => line.replaceAll('URL', url).replace('HOST', new URL(url).host);
  const cwd = folderWith({
    ...files,
    'checks/.keep': '',
    'verdict.env.yaml': { name: 'e', labels: ['writes'], targets: { api: { type: 'http', url, secrets } } },
  });
  await run('bash', ['-c', at(forBash)], cwd);
  const args = ['--out', 'checks/a.yaml', '--project', 'p', '--requirement', 'R', '--enable'];
  execFileSync('git', ['init', '-q'], { cwd });
  expect(await verdict(['add', ...args], { cwd, input: at(pasted) })).toMatchObject({ code: 0 });
  expect(readFileSync(join(cwd, 'checks/a.yaml'), 'utf8')).not.toMatch(/hunter2|127\.0\.0\.1/);
  expect(withResults(await verdict(['run', 'checks/a.yaml'], { cwd })).code).toBe(0);
  expect(requests).toEqual([requests[0], requests[0]]);
});

test('brackets that curl refuses are sent as they are, and a list of URLs is refused', () => {
  const addressOf = (path) => requestOfCurl(['curl', `http://[::1]${path}`]).request.address;
  for (const path of ['/?ids[]=1', '/?filter[name]=x&a[0]=1', '/?a[b]={c}', '/?f={"a":{"b":1}}', '/a]'])
    expect(addressOf(path)).toBe(`http://[::1]${path}`);
  for (const path of ['/[1-3]', '/?a[]=[a-z:2]', '/{a,b}', '/{id}']) expect(() => addressOf(path)).toThrow('add -g');
});

test("a failure's curl command keeps a path that was sent as it is, without its secret", async () => {
  const { url, requests } = await recorder();
  const spec = {
    target: 'api',
    path: '/a/../"b"?q={ü}&k=${api.TOKEN}',
    pathAsIs: true,
    assertions: ['status equals 201'],
  };
  const { results } = await runTests([testOf('a', 'http', spec)], { api: { type: 'http', url, secrets } });
  expect(results.a.failure.curl).not.toContain(secrets.TOKEN);
  await run('bash', ['-c', `API_TOKEN=${secrets.TOKEN}; ${results.a.failure.curl}`]);
  expect(requests[1].line).toBe(requests[0].line);
});

test('what a test cannot send disables it, also under --enable', async () => {
  const cwd = folderWith();
  const input = "curl http://127.0.0.1/ -H 'Accept:' -H 'X-A: 1' -H 'x-a: 2' -H 'Via: a' -H 'Via: b' -d a=1";
  await verdict(['add', '--project', 'p', '--requirement', 'R', '--enable'], { cwd, input });
  expect(readFileSync(join(cwd, 'verdict.yaml'), 'utf8')).toContain(
    'enabled: false # a test cannot leave out the header Accept; a test cannot send the header x-a twice\n',
  );
});

test('with -L, a test passes only if it has sent every request that curl sends', async () => {
  const { url, requests } = await serve(({ path }, response) =>
    path === '/end' ? {} : void response.writeHead(Number(path.slice(1)), { location: '/end' }).end(),
  );
  const sent = () => requests.splice(0).map(({ method, path, body }) => `${method} ${path} ${body}`);
  const cases = [];
  for (const status of [302, 303, 307])
    for (const options of ['-d a=1', '-X POST', '-X POST -d a=1', '-X PUT -d a=1', '-X DELETE', '-X GET']) {
      const words = ['-L', `${url}/${status}`, ...options.split(' ')];
      await run('curl', ['-q', ...words]);
      const { request, checks } = requestOfCurl(['curl', ...words]);
      const spec = { ...portableSpec(request, 'api').spec, assertions: ['ok equals true', ...checks] };
      cases.push({ key: `${status}${options.replace(/\W+/g, '-')}`, spec, byCurl: sent() });
    }
  const { verdicts } = await runTests(
    cases.map(({ key, spec }) => testOf(key, 'http', spec)),
    { api: { type: 'http', url, concurrency: 1 } },
  );
  const byTests = sent();
  for (const [index, { key, byCurl }] of cases.entries()) {
    const isSame = String(byTests.slice(index * 2, index * 2 + 2)) === String(byCurl);
    expect(verdicts[key], key).toBe(isSame ? 'passed' : 'failed');
  }
});

test("curl's limits on time and redirects are the test's", async () => {
  const input = 'curl http://127.0.0.1/ -m 1.5 -L --max-redirs 2';
  const { stdout } = await verdict(['add', '--project', 'p', '--requirement', 'R', '--dry-run'], {
    cwd: folderWith(),
    input,
  });
  expect(stdout).toMatch(/timeoutMs: 1500.*path: redirects, op: maxLength, value: 2/s);
});

test('a check of redirects does not let a sign-in page pass', async () => {
  const { url } = await serve(({ path }, response) =>
    path === '/in'
      ? void response.writeHead(200, { 'content-type': 'text/html' }).end('<form><input type=password></form>')
      : void response.writeHead(302, { location: '/in' }).end(),
  );
  const { checks } = requestOfCurl(['curl', url, '-L', '-X', 'DELETE', '--max-redirs', '3']);
  const spec = { target: 'api', path: '/', assertions: checks };
  const { results } = await runTests([testOf('a', 'http', spec)], { api: { type: 'http', url } });
  expect(results.a.message).toContain('a page with a password field');
});

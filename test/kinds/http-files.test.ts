import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { expectVerdictsByKey } from '../support/expectations.ts';
import { listen, serve } from '../support/servers.ts';
import { runTests, testOf } from '../support/verdict.ts';

const bytes = Buffer.concat([Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)), Buffer.from('\r\n--\r\n')]);
const binary = bytes.toString('latin1');

test("files are sent exactly, and a failure's curl command sends the same", async () => {
  const received = {};
  const server = createServer(async (request, response) => {
    const type = request.headers['content-type'];
    const boundary = /boundary=(.*)/.exec(type)?.[1] ?? 'no boundary';
    const body = Buffer.concat(await request.toArray()).toString('latin1');
    const key = request.url.slice(1);
    received[key] = [...(received[key] ?? []), `${request.method} ${type}\n${body}`.replaceAll(boundary, 'B')];
    response.writeHead(400).end();
  });
  const url = `http://127.0.0.1:${await listen(server)}`;
  const part = (head, content) => `--B\r\nContent-Disposition: form-data; ${head}\r\n\r\n${content}\r\n`;
  const parts = (...all) => `POST multipart/form-data; boundary=B\n${all.join('')}--B--\r\n`;
  const png = (name, filename = 'a.png') =>
    part(`name="${name}"; filename="${filename}"\r\nContent-Type: image/png`, binary);
  const file = 'data/a.png';
  const cases = {
    whole: [{ method: 'PUT', bodyFile: file }, `PUT image/png\n${binary}`],
    typed: [{ bodyFile: file, headers: { 'Content-Type': 'x/y' } }, `POST x/y\n${binary}`],
    empty: [{ bodyFile: 'empty' }, 'POST application/octet-stream\n'],
    unfilled: [{ bodyFile: 'a.json' }, 'POST application/json\n"${uuid}"\n'],
    one: [{ multipart: { file: { file } } }, parts(png('file'))],
    list: [
      { multipart: { 'a[]': [{ file }, { file: "b, 'c';d.png" }, '@text;type=x', 5] } },
      parts(png('a[]'), png('a[]', "b, 'c';d.png"), part('name="a[]"', '@text;type=x'), part('name="a[]"', '5')),
    ],
    mixed: [
      {
        multipart: {
          meta: { content: '{"a": "b\\c;"}', contentType: 'application/json; charset=utf-8' },
          note: { content: '@<x', filename: 'n.txt' },
          key: { file, filename: 'b.png' },
        },
      },
      parts(
        part('name="meta"\r\nContent-Type: application/json; charset=utf-8', '{"a": "b\\c;"}'),
        part('name="note"; filename="n.txt"\r\nContent-Type: application/octet-stream', '@<x'),
        png('key', 'b.png'),
      ),
    ],
    named: [{ multipart: { secret_file: { file }, token: { file } } }, parts(png('secret_file'), png('token'))],
    related: [
      { multipart: { a: { content: 'x' } }, headers: { 'Content-Type': 'multipart/related; type="a/b"; boundary=z' } },
      parts(part('name="a"', 'x')).replace('multipart/form-data', 'multipart/related; type="a/b"'),
    ],
  };
  const { results } = await runTests(
    Object.entries(cases).map(([key, [spec]]) =>
      testOf(key, 'http', { target: 'api', method: 'POST', path: `/${key}`, ...spec }),
    ),
    { api: { type: 'http', url } },
    { files: { [file]: bytes, "b, 'c';d.png": bytes, empty: '', 'a.json': '"${uuid}"\n' } },
  );
  for (const [key, [, expected]] of Object.entries(cases)) {
    const { curl } = results[key].failure;
    await promisify(execFile)('sh', ['-c', `${curl} --noproxy '*'`]);
    expect.soft(received[key], curl).toEqual([expected, expected]);
  }
});

test('the subject has sha256, cookies, links and redirects', async () => {
  const { url } = await serve(({ path }, response) => {
    const answers = {
      '/file': [200, { 'content-encoding': 'gzip' }, gzipSync(bytes)],
      '/in': [
        303,
        { location: '/home', 'set-cookie': ['sid=Quokka-7f3a9c; HttpOnly; Secure; SameSite=lax; Path=/', 'a=1'] },
      ],
      '/home': [
        200,
        { 'set-cookie': ['a=2; Expires=Wed, 01 Jan 2031 00:00:00 GMT', `gone=; Max-Age=-${'9'.repeat(20)}`] },
      ],
      '/list': [200, { link: ['</list?page=2&ids=1,2>; rel="next last"', '<http://127.0.0.1:1/a>; rel=Prev'] }],
      '/broken': [200, { link: '/list?page=2; rel=next' }],
    };
    const [status, headers, body] = answers[path] ?? [200, {}];
    return response.writeHead(status, headers).end(body);
  });
  const cases = {
    'passed.sum': ['/file', `sha256 equals ${createHash('sha256').update(bytes).digest('hex')}`],
    'failed.sum': ['/file', `sha256 equals ${createHash('sha256').update(binary).digest('hex')}`],
    'passed.cookies': [
      '/in',
      ...['httpOnly equals true', 'secure equals true', 'sameSite equals Lax', 'path equals /', 'domain missing'].map(
        (check) => `cookies.sid.${check}`,
      ),
      'cookies.a.value equals "2"',
      'cookies.a.httpOnly equals false',
      'cookies.a.expires equals 2031-01-01T00:00:00.000Z',
      'cookies.gone.expires equals 1970-01-01T00:00:00.000Z',
    ],
    'failed.cookie': ['/in', 'cookies.sid.value equals other'],
    'failed.cookies': ['/in', 'cookies equals {}'],
    'failed.no-cookie': ['/', 'cookies.sid.secure notEquals false'],
    'passed.links': [
      '/list',
      `links.next equals ${url}/list?page=2&ids=1,2`,
      'links.last exists',
      'links.prev equals http://127.0.0.1:1/a',
    ],
    'passed.last-page': ['/', 'links.next missing'],
    'failed.broken-links': ['/broken', 'links.next missing'],
    'passed.redirects': ['/in', `redirects equals [{"status": 303, "url": "${url}/in", "location": "${url}/home"}]`],
    'passed.no-redirects': ['/', 'redirects equals []'],
  };
  const run = await runTests(
    Object.entries(cases).map(([key, [path, ...assertions]]) =>
      testOf(key, 'http', { target: 'api', path, assertions }),
    ),
    { api: { type: 'http', url } },
    { args: ['--verbose', '--show-http'] },
  );
  expectVerdictsByKey(run);
  expect(run.stdout + run.stderr).not.toContain('Quokka');
});

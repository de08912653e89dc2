import { createHash } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { everyFileIn, leaksIn } from '../../support/leaks.ts';
import { closedPort, serve } from '../../support/servers.ts';
import { projectWith, testOf, verdict } from '../../support/verdict.ts';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const base64 = (text) => Buffer.from(text).toString('base64');
const key = 'zebra"quartz{falcon';
const address = 'postgres://ada:walrusmango@db/shop';

/** What must show nowhere, by how it could get out. */
const secrets = {
  'a secret, also in an argument': 'quartz',
  'its hash': sha256(key).slice(0, 20),
  'a part of it in capitals': 'FALCON',
  'a short one joined to letters and encoded': base64('a4821b'),
  'a hash made in the environment': sha256(`v1${key}`).slice(0, 20),
  'a hash of an address with a password': sha256(address).slice(0, 20),
  'a token in a body': 'otterlemon',
  'a capture made of it': sha256('otterlemon-77').slice(0, 20),
  'a cookie': 'badgerplum',
  'a token in a redirect': 'heronpeach',
  'a token in a page': 'lynxcherry',
  'a password that decoding brings to light': 'moosegrape',
  'a password under a name with a bar': 'k9z',
  'a short secret among the values of an object': 'q7w',
  'a short secret in a group': 'j3x',
  'a password in a form': 'p5v',
};

let shown = '';
let written = '';
beforeAll(async () => {
  const { url } = await serve(({ path, headers, body }, response) => {
    if (path === '/away') return response.writeHead(302, { location: '/echo?access_token=heronpeach-1234' }).end();
    if (path === '/page') return response.end('<form><input name=_csrf value=lynxcherry-99><h1>Hello\x1b[2J</h1>');
    if (path === '/image') return response.end(Buffer.from([0, 255, 1]));
    if (path === '/blob') return { blob: base64('user=ada&password=moosegrape') };
    if (path === '/short')
      return { 'a|b': { password: 'k9z' }, user: { name: 'ada', pin: 'q7w' }, credentials: { first: 'j3x' } };
    if (path !== '/session') return { seen: Object.values(headers), body, name: 'ada' };
    response.setHeader('set-cookie', 'sid=badgerplum-42; HttpOnly');
    return { token: 'otterlemon-77' };
  });
  const get = (path, assertions = [], more = {}) => ({ target: 'api', path, assertions, ...more });
  const failing = ['status equals 500'];
  const headers = { 'x-a': '${api.KEY | sha256}', 'x-b': '${"a${api.PIN}b" | base64}', 'x-c': '${api.V}.${api.DB}' };
  const cwd = projectWith(
    [
      testOf('sent', 'http', get('/echo/${api.KEY | regex("\\w+$") | upper}', failing, { headers })),
      testOf('argument', 'http', get('/echo', ['body.name | replace("d", "${api.KEY}") | upper equals x'])),
      testOf(
        'form',
        'http',
        get('/nowhere', [], { method: 'POST', form: { user: 'ada', password: '${"P5V" | lower}' } }),
      ),
      testOf('away', 'http', get('/away', failing, { followRedirects: true })),
      testOf(
        'page',
        'http',
        get('/page', ['text | css("input", "value") | one | upper equals x', 'text | css("h1") length 2']),
      ),
      testOf('image', 'http', get('/image')),
      testOf('blob', 'http', get('/blob', ['body.blob | base64Decode | regex("password=(.*)") exists'])),
      testOf('short', 'http', get('/short', ["body['a|b'].password equals x", 'body.user.* | sort length 1'])),
      testOf('down', 'http', { target: 'down', path: '/', query: { q: '${api.KEY}' } }),
      testOf('flow', 'flow', {
        steps: [
          { kind: 'http', spec: get('/session'), capture: { proof: 'body.token | sha256' } },
          { kind: 'http', spec: get('/echo', failing, { query: { p: '${captured.proof}' } }) },
        ],
      }),
    ],
    {
      api: {
        type: 'http',
        url,
        secrets: { KEY: '${env.A}', PIN: '${env.B}' },
        vars: { V: '${"v1${env.A}" | sha256}', DB: '${env.C | sha256}' },
      },
      down: { type: 'http', url: `http://127.0.0.1:${await closedPort()}` },
      db: { type: 'postgres', url: '${env.C}' },
    },
  );
  const args = [
    'run',
    '--show-http',
    '--output',
    'results.json',
    '--report',
    'junit=junit.xml',
    '--report',
    'html=a.html',
  ];
  const { stdout, stderr } = await verdict(args, { cwd, env: { A: key, B: '4821', C: address } });
  shown = stdout + stderr;
  written = everyFileIn(cwd);
});

test('each exchange is printed, with each hop of a redirect', () => {
  expect(shown).toMatch(/\* away, .*\n> GET http:\S+\/away\n(>.*\n)*< 302\n/);
  expect(shown).toMatch(/> GET http:\S+\/echo\?access_token=\[redacted\]/);
  expect(shown).toContain('< set-cookie: sid=[redacted]; HttpOnly');
  expect(shown).toContain('> user=ada&password=[redacted]');
  expect(shown).toContain('< [3 bytes that are not text]');
  expect(shown).not.toContain('\x1b');
});

test('the reports are written', () => {
  for (const part of ['<testsuite', '"curl"']) expect(written).toContain(part);
});

test('what filters make of the rest of a page is shown', () => expect(written).toMatch(/"actual": ?\[\s*"Hello/));

test.each(Object.entries(secrets))('%s shows nowhere', (name, secret) => {
  // The response holds this one in base64, under a name that says nothing.
  if (name.includes('decoding')) expect(shown + written).not.toContain(secret);
  else expect(leaksIn(shown + written, secret)).toEqual([]);
});

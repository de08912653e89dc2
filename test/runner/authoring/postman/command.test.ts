import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { serve } from '../../../support/servers.ts';
import { folderWith, verdict } from '../../../support/verdict.ts';
import { scripted } from './idioms.ts';

const pairs = (fields) => Object.entries(fields).map(([key, value]) => ({ key, value }));
const post = (name, body, fields = {}) => ({
  name,
  request: { method: 'POST', url: `{{base}}/${name}`, body, ...fields },
});
const json = (raw) => ({ mode: 'raw', raw, options: { raw: { language: 'json' } } });
const off = { key: 'off', value: '1', disabled: true };

const collection = {
  info: { name: 'Shop' },
  auth: { type: 'bearer', bearer: pairs({ token: '{{token}}' }) },
  event: [scripted('test', 'pm.test("fine", () => pm.expect(pm.response.code).to.be.below(400))')],
  variable: pairs({ base: 'http://localhost:1', who: 'nobody' }),
  item: [
    {
      ...post(
        'login',
        { mode: 'urlencoded', urlencoded: [...pairs({ name: '{{who}}&' }), off] },
        { auth: { type: 'basic', basic: { username: '{{who}}', password: 'written-out-9' } } },
      ),
      event: [
        scripted(
          'test',
          'const { token, id } = pm.response.json(); pm.environment.set("token", token); pm.globals.set("id", id)',
        ),
      ],
    },
    {
      name: 'Orders',
      item: [
        post('json', json('{"text": "{{id}}", /* why */ "number": {{id}}, "a": "{{$guid}}", "b": "{{$guid}}"}'), {
          url: {
            host: ['{{base}}'],
            path: ['json', ':id'],
            variable: pairs({ id: '{{id}}' }),
            query: [...pairs({ q: 'a&b' }), off],
          },
          header: [...pairs({ 'If-None-Match': '"1"', 'X-Note': 'is marked-as-such' }), off],
        }),
        post(
          'form',
          { mode: 'formdata', formdata: [{ key: 'photo', type: 'file', src: 'a.txt' }, off] },
          { auth: { type: 'noauth' } },
        ),
        post(
          'file',
          { mode: 'file', file: { src: 'a.txt' } },
          { auth: { type: 'apikey', apikey: pairs({ key: 'k', value: '{{plain}}', in: 'query' }) } },
        ),
        post('graphql', { mode: 'graphql', graphql: { query: '{ a }', variables: '{"id": {{id}}}' } }),
        { name: 'moved', request: '{{base}}/moved', protocolProfileBehavior: { followRedirects: false } },
      ],
    },
    {
      name: 'Signed',
      item: [
        {
          name: 'aws',
          request: { url: '{{base}}/aws', auth: { type: 'awsv4', awsv4: pairs({ secretKey: 'never-shown-1' }) } },
        },
      ],
    },
  ],
};
const values = [
  ...pairs({ who: 'ada', plain: 'never-shown-2' }),
  { key: 'x', value: 'marked-as-such', type: 'secret' },
];
const generate = ['generate', 'postman', 'shop.json', '--project', 'shop', '--out', 'verdict.yaml'];

it('writes tests that send what Postman sends, and that hold no secret', async () => {
  const { url, requests } = await serve(({ path }, response) =>
    path === '/moved' ? response.writeHead(302, { location: '/there' }).end() : { token: 'issued-1', id: 7, data: {} },
  );
  const secrets = { PASSWORD: 'written-out-9', plain: 'never-shown-2', x: 'marked-as-such' };
  const cwd = folderWith({
    'shop.json': `\ufeff${JSON.stringify(collection)}`,
    'staging.json': JSON.stringify({ values }),
    'a.txt': 'hello',
    'env.yaml': JSON.stringify({
      name: 'e',
      labels: ['writes'],
      targets: { api: { type: 'http', url, vars: { who: 'ada' }, secrets } },
    }),
  });
  const made = await verdict([...generate, '--postman-env', 'staging.json', '--enable'], { cwd });
  const said = made.stdout + made.stderr;
  expect(said).toMatch(/"awsv4" is not carried over.*6 of 7 requests.*url: http:\/\/localhost:1.*who: ada/s);
  expect(said + readFileSync(join(cwd, 'verdict.yaml'), 'utf8')).not.toMatch(/written-out|never-shown|marked-as/);

  expect((await verdict(['run', 'verdict.yaml', '--env', 'env.yaml'], { cwd })).code).toBe(0);
  const [login, order, form, file, graphql] = requests;
  expect(requests.map(({ url }) => url)).toEqual([
    '/login',
    '/json/7?q=a%26b',
    '/form',
    '/file?k=never-shown-2',
    '/graphql',
    '/moved',
  ]);
  expect(login).toMatchObject({
    body: 'name=ada%26',
    headers: { authorization: `Basic ${btoa('ada:written-out-9')}` },
  });
  expect(order.headers).toMatchObject({
    authorization: 'Bearer issued-1',
    'if-none-match': '"1"',
    'x-note': 'is marked-as-such',
  });
  const { a, b, ...typed } = JSON.parse(order.body);
  expect([typed, a === b, order.headers.off, form.headers.authorization]).toEqual([
    { text: '7', number: 7 },
    false,
    undefined,
    undefined,
  ]);
  expect(form.body).toMatch(/filename="a.txt".*hello/s);
  expect([file.body, JSON.parse(graphql.body)]).toEqual(['hello', { query: '{ a }', variables: { id: 7 } }]);
});

it.each([
  ['{"requests": []}', 'export it as v2.1'],
  ['{\n"token": "never-shown" x}', 'not valid JSON'],
  ['{"item": []}', 'no request'],
])('refuses %j', async (text, reason) => {
  const { code, stderr } = await verdict(generate, { cwd: folderWith({ 'shop.json': text }) });
  expect([code, stderr.includes('never-shown')]).toEqual([2, false]);
  expect(stderr).toContain(reason);
});

async function convertAndRun(item, url, ...flags) {
  const environment = { name: 'e', labels: ['writes'], targets: { api: { type: 'http', url, vars: { n: '5' } } } };
  const cwd = folderWith({ 'shop.json': JSON.stringify({ item }), 'env.yaml': JSON.stringify(environment) });
  const made = await verdict([...generate, '--enable', ...flags], { cwd });
  const { code, stdout } = await verdict(['run', 'verdict.yaml', '--env', 'env.yaml'], { cwd });
  return { code, said: made.stderr + stdout, manifest: readFileSync(join(cwd, 'verdict.yaml'), 'utf8') };
}

it('gives each request the cookie of the last login before it', async () => {
  const { url, requests } = await serve(({ path, body }, response) => {
    if (path === '/enter') response.setHeader('set-cookie', `sid=${body}`);
    return { token: `token-of-${body}` };
  });
  const login = (raw) => ({
    ...post('enter', { mode: 'raw', raw }),
    event: [scripted('test', 'pm.globals.set("token", pm.response.json().token)')],
  });
  const get = (name, auth) => ({ name, item: [{ name, request: { url: `{{base}}/${name}`, auth } }] });
  const { auth } = collection;
  const { code } = await convertAndRun(
    [{ name: 'Entry', item: [login('ada')] }, get('a', auth), get('b'), login('bob'), get('c', auth), get('d')],
    url,
  );
  expect(code).toBe(0);
  expect(requests.map(({ path, headers }) => `${path} ${headers.cookie ?? ''}`).sort()).toEqual([
    ...['/a sid=ada', '/b sid=ada', '/c sid=bob', '/d sid=bob'],
    ...['/enter ', '/enter sid=ada'],
  ]);
});

it('sends JSON as it is typed, with dates that a script works out', async () => {
  const { url, requests } = await serve(() => ({}));
  const script = `const d = new Date(); d.setDate(d.getDate() + 30);
    pm.variables.set("due", d.toISOString());
    pm.variables.set("day", d.getFullYear() + "-" + String(d.getMonth() + 1).padStart(2, "0"));
    pm.variables.set("then", new Date(Date.now() - 2 * 864e5).toISOString())`;
  const raw =
    '{\n  "fee": 1.50, "n": {{n}}, "password": "pw_{{n}}", "due": "{{due}}", "day": "{{day}}", "then": "{{then}}"\n}';
  const { manifest } = await convertAndRun([{ ...post('a', json(raw)), event: [scripted('prerequest', script)] }], url);
  expect(requests[0].body).toContain('{\n  "fee": 1.50, "n": 5, "password": "pw_5", ');
  expect(manifest).toContain('body: |-');
  const { due, day, then } = JSON.parse(requests[0].body);
  expect([(Date.parse(due) - Date.parse(then)) / 864e5, day]).toEqual([32, due.slice(0, 7)]);
});

it('passes on a cookie that later requests lack, and names the flag that shares it', async () => {
  const { url, requests } = await serve(({ path }, response) => {
    response.setHeader('set-cookie', path === '/b' ? 'visit=hush-1234' : '__cf_bm=1');
    return {};
  });
  const item = ['a', 'b', 'c'].map((name) => ({ name, request: `{{base}}/${name}` }));
  const { code, said } = await convertAndRun(item, url);
  expect(code).toBe(0);
  expect(said).toContain('--share-cookies');
  expect(said).not.toContain('hush');
  const shared = await convertAndRun(item, url, '--share-cookies');
  expect(shared.code).toBe(0);
  expect(shared.said).not.toContain('--share-cookies');
  expect(requests.at(-1).headers.cookie).toContain('visit=hush-1234');
});

it('works out sums, digits of the time, JSON and base64 as a script does', async () => {
  let count = 5;
  const { url, requests } = await serve(({ path }) => ({ count: path === '/b' ? 6 : count, debt: -2 }));
  const first = `const { count, debt } = pm.response.json();
    pm.globals.set("count", count); pm.globals.set("rest", count - debt)`;
  const before = `const { enc } = require("crypto-js");
    pm.globals.set("all", JSON.stringify({ rest: pm.globals.get("rest"), id: Date.now() % 1000,
      tail: Date.now().toString().slice(-4), coded: enc.Base64.stringify(enc.Utf8.parse(pm.variables.get("n"))) }))`;
  const check = 'pm.expect(pm.response.json().count).to.eql(pm.globals.get("count") + 1)';
  const item = [
    { name: 'a', request: '{{base}}/a', event: [scripted('test', first)] },
    { ...post('b', json('{{all}}')), event: [scripted('prerequest', before), scripted('test', check)] },
  ];
  expect((await convertAndRun(item, url)).code).toBe(0);
  expect(requests[1].body).toMatch(/^\{"rest":7,"id":\d{1,3},"tail":"\d{4}","coded":"NQ=="\}$/);
  for (count of [4, '5']) expect((await convertAndRun(item, url)).code).not.toBe(0);
});

it('sends the requests of a script, in their place', async () => {
  let status = 200;
  const { url, requests } = await serve(({ path }, response) =>
    path === '/log' ? response.writeHead(status).end() : { token: 'issued-1', id: 7 },
  );
  const before = `const base = pm.variables.get("base");
    const send = (path, token, fields, then) => pm.sendRequest({
      url: base + path, method: "POST", header: { "Content-Type": "application/json", "X-Token": token },
      body: { mode: "raw", raw: JSON.stringify(fields) } }, then);
    send("/login", "", { n: pm.variables.get("n") }, (error, reply) => {
      const { token, id } = reply.json();
      pm.globals.set("token", token);
      send("/carts", token, { id }, () => send("/items", token, [id]));
    })`;
  const after = `pm.sendRequest(pm.variables.get("base") + "/log", (error, reply) => {
    pm.test("logged", () => pm.expect(reply).to.have.status(200)) })`;
  const event = [scripted('prerequest', before), scripted('test', after)];
  const item = [{ name: 'me', request: { url: '{{base}}/me', auth: collection.auth }, event }];
  const { code, said } = await convertAndRun(item, url);
  expect([code, said]).toEqual([0, expect.stringContaining('1 of 1 request')]);
  expect(
    requests.map(({ path, body, headers }) => `${path} ${body} ${headers['x-token'] ?? headers.authorization}`),
  ).toEqual([
    ...['/login {"n":"5"} ', '/carts {"id":7} issued-1', '/items [7] issued-1'],
    ...['/me  Bearer issued-1', '/log  undefined'],
  ]);
  status = 404;
  expect((await convertAndRun(item, url)).code).toBe(1);
});

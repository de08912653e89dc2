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

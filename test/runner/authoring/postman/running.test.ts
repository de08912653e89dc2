import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { serve } from '../../../support/servers.ts';
import { folderWith, verdict, withResults } from '../../../support/verdict.ts';
import { changed, scripted, withBody } from './idioms.ts';
import { checks, values } from './programs.ts';

const vars = { n: '5', two: '2', kind: 'pen' };
const variable = Object.entries(vars).map(([key, value]) => ({ key, value }));
const request = (name, path, { test = '', before = '', ...fields } = {}) => ({
  name,
  request: { url: `http://shop${path}`, ...fields },
  event: [scripted('prerequest', before), scripted('test', withBody(test))],
});
const folder = (name, ...item) => ({ name: String(name), item });

/** Gives a function that runs the converted collection, and gives its verdicts. */
async function converted(item, url, event = []) {
  const targets = { api: { type: 'http', url, vars } };
  const cwd = folderWith({
    'shop.json': { item, variable, event },
    'verdict.env.yaml': { name: 'here', targets, labels: ['writes'] },
  });
  await verdict(['generate', 'postman', 'shop.json', '--enable', '--project', 'shop', '--out', 'verdict.yaml'], {
    cwd,
  });
  expect(readFileSync(join(cwd, 'verdict.yaml'), 'utf8')).not.toContain('enabled: false');
  return async () =>
    withResults(await verdict(['run'], { cwd })).document.results.map((result) => result.message ?? result.verdict);
}

function answer(response, change) {
  const { status, headers, body } = changed(change);
  response.writeHead(status, headers).end(body);
}

it('fails each check where Postman does, and passes it on a sound response', async () => {
  let isBroken = false;
  const { url } = await serve(({ path }, response) => {
    const [, change, extra] = checks[/\d+/.exec(path)[0]];
    answer(response, { ...extra, ...(isBroken && change) });
  });
  // A check of cookies would make one flow of all the requests after it.
  const ordered = [...checks.entries()].sort(([, [a]], [, [b]]) => /cookies/.test(a) - /cookies/.test(b));
  const run = await converted(
    ordered.map(([at, [test]]) => folder(at, request('a', `/${at}/Ada?id=7`, { test }))),
    url,
  );
  const byScript = (verdicts) => ordered.map(([, [script]], at) => [script, verdicts[at]]);
  expect(byScript(await run()).filter(([, said]) => said !== 'passed')).toEqual([]);
  isBroken = true;
  expect(byScript(await run()).filter(([, said]) => said === 'passed')).toEqual([]);
});

it('sends the values that scripts work out', async () => {
  const { url, requests } = await serve((_, response) => answer(response));
  const item = values.map(([test], at) =>
    folder(at, request('a', '/a', { test }), request('b', `/${at}`, { header: [{ key: 'v', value: '{{v}}' }] })),
  );
  expect(new Set(await (await converted(item, url))())).toEqual(new Set(['passed']));
  for (const [at, [script, wanted]] of values.entries())
    expect(requests.find(({ path }) => path === `/${at}`).headers.v, script).toMatch(wanted);
});

it('fails when a later request needs a value that a script has set only on success', async () => {
  let status = 200;
  const { url } = await serve(({ path }, response) => answer(response, path === '/a' ? { status } : {}));
  const test =
    'pm.expect(pm.response.code).to.be.oneOf([200, 409]); if (pm.response.code === 200) pm.globals.set("v", j.id)';
  const [needed, unneeded] = [
    await converted([request('a', '/a', { test }), request('b', '/{{v}}')], url),
    await converted([request('b', '/b?v={{two}}', { test: 'pm.globals.get("v")' }), request('a', '/a', { test })], url),
  ];
  status = 409;
  expect([await needed(), await unneeded()]).toEqual([[expect.stringContaining('409')], ['passed', 'passed']]);
});

it('repeats a request for each input of a list, with the body that its script gives it', async () => {
  const { url, requests } = await serve((_, response) => answer(response));
  const before = `const left = pm.globals.get("left") || [{}, { a: 1 }, { a: "x" }];
    pm.request.body.raw = JSON.stringify({ ...left.shift(), ...JSON.parse(pm.request.body.raw) });
    pm.request.url.addQueryParams("left=" + left.length); pm.globals.set("left", left)`;
  const test = 'if (pm.globals.get("left").length > 0) postman.setNextRequest("a")';
  const item = [request('a', '/a', { before, test, method: 'POST', body: { mode: 'raw', raw: '{"b":2}' } })];
  expect(await (await converted(item, url))()).toEqual(['passed']);
  expect(requests.map(({ url, body }) => url + body)).toEqual([
    '/a?left=2{"b":2}',
    '/a?left=1{"a":1,"b":2}',
    '/a?left=0{"a":"x","b":2}',
  ]);
});

it('sends a body that a script gives as text, and no content type where there is no body', async () => {
  const { url, requests } = await serve((_, response) => answer(response));
  const before = 'pm.sendRequest({ url: "http://shop/b", method: "POST", body: JSON.stringify({ a: 1 }) })';
  const protocolProfileBehavior = { disabledSystemHeaders: { 'content-type': true } };
  const item = [{ ...request('a', '/a', { before, method: 'PUT' }), protocolProfileBehavior }];
  expect(await (await converted(item, url))()).toEqual(['passed']);
  expect(requests.map(({ headers, body }) => [headers['content-type'], String(body)])).toEqual([
    ['text/plain', '{"a":1}'],
    [undefined, ''],
  ]);
});

it('sends the body that a script puts in place, and what it sends after a success', async () => {
  let status = 200;
  const { url, requests } = await serve((_, response) => answer(response, { status }));
  const before = 'pm.request.body = { mode: "raw", raw: "new" }';
  const test = 'if (pm.response.code === 200) pm.sendRequest("http://shop/b")';
  const run = await converted([request('a', '/a', { before, test, method: 'PUT' })], url);
  expect(await run()).toEqual(['passed']);
  expect(requests.map(({ path, body }) => `${path} ${body}`)).toEqual(['/a new', '/b ']);
  status = 202;
  expect(await run()).not.toEqual(['passed']);
});

it("shares functions and random values through the run's globals", async () => {
  const { url, requests } = await serve((_, response) => answer(response));
  const shared = scripted('prerequest', 'helpers = { is: (value) => pm.expect(value).to.eql(7) }');
  const item = [
    folder(
      'A',
      request('a', '/{{v}}', { before: 'user = { name: "u" + Date.now() }; pm.variables.set("v", user.name)' }),
    ),
    folder('B', request('b', '/{{v}}', { before: 'pm.variables.set("v", user.name)', test: 'helpers.is(j.id)' })),
  ];
  expect(await (await converted(item, url, [shared]))()).toEqual(['passed']);
  expect(requests.map(({ path }) => path)).toEqual([expect.stringMatching(/^\/u\d{13}$/), requests[0].path]);
});

it('fetches a token if the one in the collection has run out', async () => {
  const { url, requests } = await serve(() => ({ expires_in: 3600 }));
  const before = `const expiry = pm.variables.get("expiry") || pm.variables.get("n");
    if (Date.now() > expiry) pm.sendRequest("http://shop/token", (error, reply) => {
      pm.globals.set("expiry", Date.now() + reply.json().expires_in * 1000) })`;
  await (await converted([request('a', '/a', { before }), request('b', '/b', { before })], url))();
  expect(requests.map(({ path }) => path).sort()).toEqual(['/a', '/b', '/token']);
});

it('fetches a token once, if a script fetches it whenever it has run out', async () => {
  const { url, requests } = await serve(() => ({ access_token: 'issued-1', expires_in: 3600 }));
  const before = `if (!pm.globals.get("expiry") || pm.globals.get("expiry") <= new Date().getTime() || !pm.globals.get("token"))
    pm.sendRequest("http://shop/token", (error, reply) => {
      const date = new Date(); date.setSeconds(date.getSeconds() + reply.json().expires_in);
      pm.globals.set("expiry", date.getTime()); pm.globals.set("token", reply.json().access_token) })`;
  const header = [{ key: 'Authorization', value: 'Bearer {{token}}' }];
  const item = ['a', 'b'].map((name) => request(name, `/${name}`, { header }));
  await (await converted(item, url, [scripted('prerequest', before)]))();
  expect(requests.map(({ path, headers }) => `${path} ${headers.authorization}`).sort()).toEqual([
    '/a Bearer issued-1',
    '/b Bearer issued-1',
    '/token undefined',
  ]);
});

it('fails where a captured value is not what a later script takes it for', async () => {
  const cases = [
    ['j.id || j.count', 'pm.globals.get("w")', { id: 0, count: 0 }],
    ['(j.data || j).id', 'pm.globals.get("w")', { data: {} }],
    ['(j.id || "").toString()', 'pm.globals.get("w")', { id: 0 }],
    ['j.id', 'pm.expect(pm.globals.get("w")).to.be.ok', { id: 0 }],
    ['j.name', 'pm.globals.get("w").trim()', { name: 5 }],
    ['j.id); pm.globals.set("o", { n: j.count }', 'pm.expect(pm.globals.get("o").n).to.be.ok', { count: 0 }],
  ];
  let isBroken = false;
  const { url } = await serve(({ path }, response) => answer(response, isBroken ? cases[path.slice(1)]?.[2] : {}));
  const item = cases.map(([value, test], at) =>
    folder(at, request('a', `/${at}`, { test: `pm.globals.set("w", ${value})` }), request('b', '/b/{{w}}', { test })),
  );
  const run = await converted(item, url);
  expect(await run()).toEqual(cases.map(() => 'passed'));
  isBroken = true;
  expect(await run()).not.toContain('passed');
});

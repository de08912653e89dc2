import { expect, it } from 'vitest';
import { convertSuite } from '../../../../runner/authoring/convert/convert.ts';
import { suiteOf } from '../../../../runner/authoring/postman/collection.ts';
import { withBody } from './idioms.ts';
import { drafts, folders, named, request, suite } from './support.ts';

it('writes no credential that a condition spells out', async () => {
  const script = withBody('if (j.apiKey === "hush-hush-1") pm.globals.set("id", j.id)');
  expect(JSON.stringify(await drafts(request(script), named('{{id}}')))).not.toContain('hush');
});

it.each([
  ['eval(pm.variables.get("held"))', 'tests.a = responseBody.has("hush")'],
  [
    'pm.response.to.have.jsonSchema(JSON.parse(pm.variables.get("held")))',
    '{"type":"object","properties":{"hush":{}}}',
  ],
  ['tests.a = responseBody.has(pm.variables.replaceIn(pm.variables.get("held")))', 'hush'],
])('writes no part of a variable that is marked as secret: %s', async (script, value) => {
  const made = suiteOf({ item: [request(script)], variable: [{ key: 'held', value, type: 'secret' }] }, {}, folders);
  expect(JSON.stringify(await convertSuite(made, { target: 'api', folder: '.' }))).not.toContain('hush');
});

it.each([
  ['eval(pm.variables.get("secret"))', 'tests.a = responseBody.has("hush")'],
  ['tests.a = responseBody.has(pm.variables.replaceIn(pm.variables.get("secret")))', 'hush-{{$guid}}'],
])('writes no part of a variable that is a secret by its name: %s', async (script, value) => {
  const made = suiteOf({ item: [request(script)], variable: [{ key: 'secret', value }] }, {}, folders);
  expect(JSON.stringify(await convertSuite(made, { target: 'api', folder: '.' }))).not.toContain('hush');
});

it('converts a collection that keeps a whole library in a secret variable', async () => {
  const variable = [{ key: 'secret', value: 'f(1);'.repeat(100_000) }];
  const made = await convertSuite(suiteOf({ item: [request('')], variable }, {}, folders), {
    target: 'api',
    folder: '.',
  });
  expect(made.requests.carried).toBe(1);
});

it('writes no credential that a script spells out', async () => {
  const sets = `pm.variables.set("p", "hush-1"); pm.variables.set("token", "hush-2");
    pm.request.headers.add({ key: "Authorization", value: "Basic " + btoa("ada:hush-3") })`;
  const sent = {
    method: 'POST',
    url: 'http://shop/a?t={{token}}',
    body: { mode: 'raw', raw: '{"password": "{{p}}"}' },
  };
  const check = request('pm.expect(pm.response.json().apiKey).to.eql("hush-4").and.match(/^hush-5/)');
  const made = await convertSuite(suite(request(sets, sent, 'prerequest'), check), { target: 'api', folder: '.' });
  expect(made.requests.carried).toBe(2);
  expect(JSON.stringify(made)).not.toContain('hush');
});

it.each([
  'pm.expect(j.token).to.eql("hush-123")',
  'pm.expect(j.token).to.include("hush-123")',
  'pm.expect(j.token).to.match(/^hush-123/)',
  'pm.expect(pm.cookies.get("sid")).to.eql("hush-123")',
])('writes no credential from a branch with %s', async (check) => {
  const script = `if (pm.response.code === 401) ${check}`;
  expect(JSON.stringify(await drafts(request(withBody(script))))).not.toContain('hush');
});

it.each([
  'pm.globals.set("v", pm.variables.replaceIn(pm.variables.get("password")))',
  'pm.globals.set("v", j.users.find((user) => user.password === "hunter2-b").id)',
  'pm.globals.set("secret", "hunter2-hunter2" + Date.now()); pm.globals.set("v", pm.globals.get("secret"))',
  'pm.globals.set("secret", "hunter2hunter2 " + j.id); pm.globals.set("v", pm.globals.get("secret"))',
  'const user = { password: "hunter2-c" }; pm.globals.set("v", user.password)',
])('writes no secret for %s', async (script) => {
  const item = [
    request(withBody(script)),
    request('', { url: 'http://shop/b', header: [{ key: 'V', value: '{{v}}' }] }),
  ];
  const read = suiteOf({ item, variable: [{ key: 'password', value: 'hunter2-a' }] }, {}, folders);
  const converted = await convertSuite(read, { target: 'api', folder: '.', enable: true });
  expect(JSON.stringify(converted.drafts)).not.toContain('hunter2');
});

import fc from 'fast-check';
import { expect, it } from 'vitest';
import { judge } from '../../../../runner/assertions/judge.ts';
import { convertSuite } from '../../../../runner/authoring/convert/convert.ts';
import { suiteOf } from '../../../../runner/authoring/postman/collection.ts';
import { changed, idioms, withBody } from './idioms.ts';
import { checks, values } from './programs.ts';
import { drafts, folders, named, request, suite } from './support.ts';

async function passes(assertions, { status, headers, body }) {
  const cookies = { theme: { value: headers['set-cookie'].split('=')[1] } };
  const judged = await judge(assertions, { status, headers, cookies, text: body, body: JSON.parse(body) });
  return judged.every(({ passed }) => passed);
}

it.each(idioms)('carries over %s', async (script, change) => {
  const [{ test, comment }] = await drafts(request(withBody(script)));
  expect(comment).toBeUndefined();
  expect(await passes(test.spec.assertions, changed())).toBe(true);
  expect(await passes(test.spec.assertions, changed(change))).toBe(false);
});

it.each([
  ['j.items.forEach(() => pm.sendRequest("http://other"))', 'pm.sendRequest() in a loop, in line 2'],
  ['console.log(nope)', 'the name nope'],
  ['console.log(pm.response.body.id)', 'a part of undefined'],
  ['const e = pm.expect(j.a); e.not; e.to.eql(7)', 'used again'],
  ['postman.setNextRequest("A")', 'setNextRequest()'],
  ['pm.test("t", () => pm.expect(j.a * j.b).to.eql(3))', 'arithmetic'],
  ['pm.expect(j.a).to.be.tru', 'the assertion tru'],
  ['pm.test("t", (done) => done())', 'ends later'],
  ['let n = 0; j.items.forEach(({ id }) => { n = id * 2 }); pm.expect(n).to.eql(0)', 'arithmetic'],
  ['let a = false; for (const b of j.items) { if (b.x) break; if (b.y) a = true } tests.a = a', 'in a loop'],
  ['const ids = []; j.items.forEach(({ id }) => ids.push(id)); pm.expect(ids).to.be.empty', 'a change to an object'],
  ['const o = { a: 1 }; const same = o; _.set(o, "a", 2); pm.expect(j.a).to.eql(same.a)', '_.set()'],
  ['j.tags.sort(); pm.expect(j.tags[0]).to.eql("a")', 'sorted'],
  ['eval(j.code)', 'eval()'],
  ['const late = Date.now() > j.expiry * 1000; tests.a = !late', 'computed value'],
  ['let n = 0; j.items.forEach(({ id }) => { pm.expect(id).to.be.above(n); n = id })', 'in a loop'],
  ['let a = 1; j.b && (a = 2); pm.expect(j.a).to.eql(a)', 'under a condition'],
  ['let a = 1; function f() { if (j.b) return; a = 2 } f(); pm.expect(j.a).to.eql(a)', 'under a condition'],
  ['const d = new Date(); if (j.b) d.setDate(d.getDate() + 1)', 'a change to a date'],
  ['console.log(check(j)); function check(x) { pm.expect(x.a.at(0)).to.be.ok }', 'at()'],
  [
    'pm.expect(pm.response.code).to.be.oneOf([200, 404]); if (pm.response.code === 200) pm.expect(j.a.trim()).to.be.ok',
    'across',
  ],
  ['function f() { f() } f()', 'calls itself'],
  ['pm.test("t", () => {', 'not valid JavaScript'],
  ['if (pm.iterationData.get("strict")) pm.expect(j.a).to.be.ok', 'data file'],
  ['const n = j.a * 2; pm.expect(j.b).to.not.equal(n)', 'arithmetic'],
  ['pm.expect(j.a + 1).to.not.equal(j.b)', 'a condition'],
  ['pm.expect(j.a).to.not.equal(j.b || j.c)', 'a condition'],
  ['switch (j.a) { case 1: pm.expect(j.b).to.be.ok; case 2: pm.expect(j.c).to.be.ok }', 'switch'],
  ['setTimeout(() => {}, j.wait)', 'this wait'],
  ['let n = 1; pm.sendRequest("http://shop/b", () => pm.expect(n).to.eql(2)); setTimeout(() => { n = 2 }, 9)', 'races'],
  ['pm.sendRequest({ url: "http://shop/b", header: ["A: b"] })', 'pm.sendRequest()'],
  ['function again() { setTimeout(again, 100) } again()', '50 timers'],
  ['if (j.done) postman.setNextRequest(null)', 'setNextRequest()'],
  ['let on = false; for (const a of j.items) { if (a.x) on = true; if (on) pm.expect(a.y).to.be.ok }', 'is assigned'],
  ['let on = false; for (const a of j.items) if (a.x) on = true; else if (on) pm.expect(a.y).to.be.ok', 'in a loop'],
  ['var i = 0; for (i = 0; i < j.a.length; i++) if (j.a[i].x) break; tests.a = i < j.a.length', 'in a loop'],
  ['var key = "a"; for (key of ["a", "b"]); pm.expect(j).to.have.property(key)', 'in a loop'],
  ['const on = { 200() {} }; on[pm.response.code]()', 'computed'],
  ['var responseBody = JSON.parse(responseBody.normalize()).user.email', 'normalize()'],
  ['const headers = pm.response.headers.toObject(); headers["X-Id"].length', 'computed'],
  ['const keys = []; keys.push.apply(keys, ["a"]); keys.forEach((key) => pm.expect(j[key]).to.be.ok)', 'apply()'],
  ['let on = false; [on] = [2 ** 3 > 1]; if (on) pm.expect(j.a).to.be.ok', 'operator **'],
  [
    'if (pm.response.code === 404) pm.globals.set("a", 1); if (!pm.globals.get("a")) pm.expect(j.a).to.be.ok',
    'under a condition',
  ],
  [
    'if (j.token) pm.globals.set("a", 1); if (!pm.globals.get("a")) pm.expect(j.a).to.be.ok; pm.response.to.have.status(400)',
    'under a condition',
  ],
  ['j.items.sort((a, b) => b.id - a.id); pm.expect(j.items.at(-1).id).to.eql(1)', 'sorted'],
  ['tests.a = j.a != j.b', 'a condition'],
  ['pm.expect(j.a).to.eql("ids " + j.items.map((item) => item.id))', 'a list as text'],
  ['if (parseFloat(pm.variables.get("none")) >= 2) tests.a = j.ok', 'a computed value'],
  ['process.exit(1)', 'the name process'],
])('disables %s', async (script, reason) => {
  const [{ test, comment }] = await drafts(request(withBody(script)));
  expect(test.enabled).toBe(false);
  expect(comment).toContain(reason);
});

it('disables what needs a value that is not carried over, and what Postman passes over', async () => {
  const sets = 'pm.globals.set("n", CryptoJS.MD5("a").toString())';
  const [, reader] = await drafts(request(sets), request('', 'http://shop/{{n}}'));
  expect(reader.comment).toContain('it needs "n"');
  const [, passed] = await drafts(request('pm.execution.setNextRequest(null)'), request(''));
  expect(passed.comment).toContain('passes over');
});

it.each([
  'pm.globals.set("n", undefined)',
  'pm.globals.unset("n"); pm.globals.set(j.name, 1)',
  'pm.globals.unset("n"); eval(j.code)',
])('does not take a variable to be unset after %s', async (script) => {
  const [, reader] = await drafts(request(withBody(script)), request('', 'http://shop/{{n}}'));
  expect(reader.comment).toContain('it needs "n"');
});

it.each([
  ['eval(j.code)', 'pm.collectionVariables.get("v")'],
  ['_.forEach(j, (value, name) => pm.globals.set(name, value))', 'pm.globals.get("v")'],
  ['const all = pm.globals; _.forEach(j, (value, name) => all.set(name, value))', 'pm.globals.get("v")'],
  ['if (j.a * j.b) postman.clearGlobalVariables()', 'pm.globals.get("v")'],
  ['j.items.forEach((item, at) => pm.globals.set("id_" + at, item.id))', 'pm.globals.get("id_0")'],
  ['pm.globals.set("v", j.items.map((item) => item.id))', '"ids " + pm.globals.get("v")'],
  ['pm.globals.set("v", j.user)', 'pm.globals.get("v").age || 5'],
])('disables a check of a value that it cannot know after %s', async (script, value) => {
  const first = request('pm.globals.set("v", "https://shop/old")');
  const check = { ...request(withBody(`pm.expect(j.a).to.eql(${value})`)), name: 'Reader' };
  const made = await drafts(first, request(withBody(script)), check);
  const running = made.filter(({ test }) => test.enabled !== false);
  expect(JSON.stringify(made)).toContain('Reader');
  expect(JSON.stringify(running)).not.toContain('Reader');
});

it('does not take a request that a script sends after a failure for the usual case', async () => {
  const made = await drafts(request('if (pm.response.code !== 200) pm.sendRequest("http://shop/alert")'));
  expect(made.filter(({ test }) => test.enabled !== false)).toEqual([]);
});

it("disables a check that depends on a form's content type, which Postman hides from scripts", async () => {
  const sent = { method: 'POST', url: 'http://shop/a', body: { mode: 'urlencoded', urlencoded: [{ key: 'a' }] } };
  const [{ comment }] = await drafts(request('tests.a = pm.request.headers.has("Content-Type")', sent));
  expect(comment).toContain('this part of the request');
});

it('disables what reads a variable that a computed name may stand for', async () => {
  const variable = Object.entries({ base: 'http://shop', id_a: '1', page: '2' }).map(([key, value]) => ({
    key,
    value,
  }));
  const item = [
    request(withBody('pm.environment.set("id_" + j.name, j.id)')),
    request('', '{{base}}/{{id_a}}'),
    request('', '{{base}}/{{page}}'),
    request('', '{{base}}{{id_a}}'),
  ];
  const made = await convertSuite(suiteOf({ item, variable }, {}, folders), { target: 'api', folder: '.' });
  expect(made.drafts.map(({ test }) => test.enabled)).toEqual([false, false, undefined, false]);
});

it.each([
  'if (j.user) pm.globals.set("v", j.user.id); else pm.globals.set("v", j.id); pm.expect(pm.globals.get("v")).to.eql(7)',
  'pm.test("a", () => { const data = j }); pm.test("b", () => pm.expect(data.id).to.not.be.undefined)',
])('does not take one value for another in %s', async (script) => {
  expect((await drafts(request(withBody(script))))[0].test.enabled).toBe(false);
});

it("does not take a capture for a data file's value", async () => {
  const scripts = ['pm.globals.set("id", j.id)', 'pm.expect(j.id).to.eql(data.id)'];
  const made = await drafts(...scripts.map((script) => request(withBody(script), 'http://shop/{{id}}')));
  expect(made.at(-1).comment).toContain("a data file's value that is named like a variable");
});

it.each([
  ['if (j.next) pm.sendRequest("http://shop/b")', 'under a condition'],
  ['pm.sendRequest("http://shop/b", () => pm.response.to.be.ok)', 'another response'],
])('disables the request whose script is %s', async (script, reason) => {
  for (const { comment } of await drafts(request(withBody(script)))) expect(comment).toContain(reason);
});

it('keeps running a write that lacks only a check, unless its script may do more', async () => {
  const made = (script) =>
    drafts(
      request(withBody(`pm.globals.set("id", j.id); ${script}`), { method: 'POST', url: 'http://shop/a' }),
      request('', 'http://shop/a/{{id}}'),
    );
  const [lacking, { test, comment }] = await made('pm.test("t", () => pm.expect(j.a * j.b).to.eql(3))');
  expect([lacking.test.enabled, test.enabled]).toEqual([false, undefined]);
  expect(comment).toContain('"A" runs without a check');
  expect(test.spec.steps.map(({ name }) => name)).toEqual(['A (lacks a check)', 'A']);
  for (const script of ['while (j.a) pm.sendRequest("http://shop/b")', 'pm.globals.set(j.name, 1)'])
    expect((await made(script)).map(({ test }) => test.enabled)).toEqual([false]);
});

it('passes on each status that a script has a branch for', async () => {
  const script = `if (pm.response.code === 200) pm.expect(pm.response.json().id).to.eql(7);
    else if (pm.response.code === 404) pm.expect(pm.response.json().error).to.be.ok`;
  const [{ test }] = await drafts(request(script));
  expect(await passes(test.spec.assertions, changed({ status: 404, id: undefined, error: 'gone' }))).toBe(true);
});

it.each([
  'let sum = 0; j.items.forEach((item) => { sum += item.price }); console.log(sum)',
  'const sum = j.items.reduce((sum, item) => sum + item.price, 0); console.log(sum)',
  'console.log(j.items.map((item) => item.id + " " + item.price).join())',
])('loses nothing to what is only logged, and fails where it throws: %s', async (script) => {
  const [{ test, comment }] = await drafts(request(withBody(script)));
  expect(comment).toBeUndefined();
  expect(await passes(test.spec.assertions, changed())).toBe(true);
  expect(await passes(test.spec.assertions, changed({ items: [null] }))).toBe(false);
});

it.each([
  ['const sum = [1, 2].sort((a, b) => b - a); pm.globals.set("unread", sum.join())', true],
  ['pm.globals.set("id", CryptoJS.MD5(pm.info.requestName + pm.response.responseTime).toString())', true],
  ['CryptoJS.MD5(j.name).toString()', false],
  ['pm.request.headers.clear()', false],
  ['pm.cookies.jar().clear("http://shop")', false],
  ['JSON.parse("{")', false],
])('leaves out code that is not understood only if the server cannot affect it: %s', async (script, isLeftOut) => {
  const [{ test }] = await drafts(request(withBody(script)));
  expect(test.enabled !== false).toBe(isLeftOut);
});

it('does not let a function from an earlier script set a variable, or read a newer one', async () => {
  const shared = request('f = { set: () => pm.globals.set("v", 1), get: () => pm.globals.get("v") }');
  const reader = named('{{v}}');
  expect((await drafts(shared, request('f.set()'), reader)).at(-1).comment).toContain('it needs "v"');
  const [, { comment }] = await drafts(
    shared,
    request(withBody('pm.globals.set("v", 2); pm.expect(j.a).to.eql(f.get())')),
  );
  expect(comment).toContain('an earlier script');
});

it('reads a variable from the scope that wins, and as it was when it was copied', async () => {
  const [{ test }] = await drafts(
    request('pm.environment.set("id", pm.response.json().a); pm.globals.set("id", 5)'),
    request('pm.globals.set("old", pm.environment.get("id")); pm.environment.set("id", pm.response.json().b)'),
    request('', 'http://shop/{{old}}/{{id}}'),
  );
  expect(test.spec.steps.at(-1).spec.path).toBe('/${captured.id}/${captured.id_3}');
});

it('keeps a login that gives no token in one flow with what follows', async () => {
  const login = request('pm.globals.set("id", pm.response.json().id)', { method: 'POST', url: 'http://shop/login' });
  const folder = (name) => ({ name, item: [request('', `http://shop/${name}/{{id}}`)] });
  expect((await drafts(login, folder('a'), folder('b')))[0].test.spec.steps).toHaveLength(3);
});

const runs = { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 1500) };

it('reads any script without failing', () => {
  const pieces = [...idioms, ...checks, ...values].map(([script]) =>
    script.match(/"[^"]*"|\w+|=>|[=!]==?|&&|\|\||\s+|./g),
  );
  const words = [
    ...new Set(pieces.flat()),
    'null',
    'undefined',
    '__proto__',
    'constructor',
    '"constructor"',
    '[]',
    '{}',
    '-1',
    '1e99',
  ];
  const edits = fc.array(fc.tuple(fc.nat(), fc.constantFrom(...words)), { minLength: 1, maxLength: 3 });
  const sortOf = (word) => (/^["\w]|^\[\]|^\{\}|^-1/.test(word) ? 'value' : word);
  fc.assert(
    fc.property(
      fc.constantFrom(...pieces),
      fc.constantFrom(...pieces),
      edits,
      fc.boolean(),
      (a, b, changes, isTest) => {
        const tokens = ['{', ...a, '}', '{', ...b, '}'];
        for (const [at, word] of changes) {
          const alike = [...tokens.keys()].filter((index) => sortOf(tokens[index]) === sortOf(word));
          tokens[alike[at % alike.length] ?? at % tokens.length] = word;
        }
        const { calls } = suite(
          request(withBody(tokens.join('')), 'http://shop/{{id}}', isTest ? 'test' : 'prerequest'),
        );
        expect(calls).toHaveLength(1);
      },
    ),
    runs,
  );
});

it('reads any collection without failing', () => {
  const keys =
    'item request url header body auth event script exec variable mode raw formdata urlencoded graphql file src key value type host path query listen basic apikey'.split(
      ' ',
    );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, 1, true, '', 'test', '{{a}}', '\0', '\ud800', ...keys),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom(...keys), tie('value'), { maxKeys: 8 }),
    ),
  }));
  const item = fc.record({
    event: value,
    request: fc.record({ url: value, header: value, body: value, auth: value, method: fc.constant('POST') }),
  });
  fc.assert(
    fc.property(item, (one) => suite(one).calls.length === 1),
    { ...runs, numRuns: runs.numRuns / 5 },
  );
});

it('does not take a field for absent in JSON that is served as text', async () => {
  const [{ test }] = await drafts(request(withBody('pm.expect(j).to.not.have.property("error")')));
  const text = '{"error": 1}';
  const judged = await judge(test.spec.assertions, { status: 200, text, body: text });
  expect(judged.every(({ passed }) => passed)).toBe(false);
});

it.each([
  ['globals', 201],
  ['variables', 202],
])('keeps a change to an object in pm.%s as Postman does', async (scope, value) => {
  const scripts = [`pm.${scope}.set("a", [1, 2])`, `pm.${scope}.get("a").shift()`];
  const made = await drafts(
    ...scripts.map((script) => request(script)),
    request('pm.response.to.have.status(200 + pm.variables.get("a")[0])'),
  );
  expect(made.at(-1).test.spec.assertions).toEqual([{ path: 'status', op: 'equals', value }]);
});

it.each([
  'pm.request.url.path.push("b")',
  'pm.request.url.query.add({ key: "b", value: JSON.parse(pm.variables.get("b")) })',
  'pm.request.url.query.each((field) => { field.value = "9" })',
  'pm.request.url.query.add({ key: "b", value: 1 })',
  'pm.request.headers.add({ key: "A", value: "1", disabled: true })',
  'if (!pm.request.headers.has("Off")) pm.request.headers.add({ key: "Off", value: "1" })',
  'const expiry = new Date("2020-01-01"); if (expiry < new Date()) pm.request.headers.add({ key: "A", value: "1" })',
])('disables the request that comes after %s', async (script) => {
  const sent = { url: 'http://shop/a?id=7', header: [{ key: 'Off', value: '0', disabled: true }] };
  expect((await drafts(request(script, sent, 'prerequest')))[0].test.enabled).toBe(false);
});

it('encodes a field that a script adds to the query', () => {
  const script = 'pm.request.url.query.add({ key: "q", value: "a&b#c" }); pm.request.url.addQueryParams("d=1&e=2")';
  const { calls } = suite(request(script, 'http://shop/a#top', 'prerequest'));
  expect(calls[0].request.address).toBe('http://shop/a?q=a%26b%23c&d=1&e=2');
});

it.each([
  'const list = Array(99999).fill(0); for (const a of list) for (const b of list);',
  'const list = Array(9999).fill(0); list.forEach(() => list.forEach(() => {}))',
  'let a = [1]; for (let i = 0; i < 60; i++) a = [a, a]; a.flat(99)',
  'let a = [1]; for (let i = 0; i < 60; i++) a = [a, a]; pm.sendRequest({ url: "http://shop/b", header: a })',
  'let a = 1, b = 2; for (let i = 0; i < 60; i++) if (j["k" + i]) [a, b] = [b, a]; a.x',
])('comes to an end with %s', async (script) => {
  expect(await drafts(request(withBody(script)))).toHaveLength(1);
});

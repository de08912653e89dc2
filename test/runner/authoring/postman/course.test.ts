import { expect, it } from 'vitest';
import { scripted, withBody } from './idioms.ts';
import { drafts, named, request } from './support.ts';

const waits = async (...item) =>
  (await drafts(...item))
    .find(({ test }) => test.enabled !== false)
    .test.spec.steps.map(({ spec }) => [spec.path, spec.delayMs]);

it('waits where Postman does, also across folders and a request that is left out', async () => {
  const pause = 'setTimeout(() => {}, 15000)';
  const around = [
    ['/a', undefined],
    ['/c', 15000],
  ];
  expect(await waits({ name: 'A', item: [named('a', pause)] }, { name: 'B', item: [named('c')] })).toEqual(around);
  expect(await waits(named('a', pause, 'POST'), named('b', 'nope'), named('c'))).toEqual(around);
  expect(await waits(named('a', `${pause}; postman.setNextRequest("c")`), named('b', pause), named('c'))).toEqual(
    around,
  );
  expect(await waits(request(`pm.sendRequest("http://shop/a"); ${pause}`, 'http://shop/c', 'prerequest'))).toEqual(
    around,
  );
});

it('keeps a wait between every request before it and every request after it', async () => {
  expect(await waits(named('a'), named('b', 'setTimeout(() => {}, 900)'), named('c'), named('d'))).toEqual([
    ['/a', undefined],
    ['/b', undefined],
    ['/c', 900],
    ['/d', undefined],
  ]);
});

it('sends nothing after a bad status that ends the run', async () => {
  const stop = 'if (pm.response.code !== 200) postman.setNextRequest(null)';
  for (const script of [stop, `pm.test("t", () => pm.response.to.have.status(200)); ${stop}`])
    expect((await waits(named('a', script), named('b', '', 'DELETE'))).map(([path]) => path)).toEqual(['/a', '/b']);
});

it.each([
  ['setTimeout(() => {}, j.wait)', 'after a wait'],
  ['const end = Date.now() + 900; while (Date.now() < end) {}', 'after a wait'],
  ['clearTimeout(setTimeout(() => {}, 600000))', 'after a wait'],
  ['if (j.isLive) postman.setNextRequest(null)', 'may pass over'],
  ['postman.setNextRequest("null")', 'may pass over'],
  ['if (j.a * j.b) postman.setNextRequest("d")', 'may pass over'],
  ['pm.test("t", () => { if (j.a * j.b) postman.setNextRequest(null) })', 'may pass over'],
  ['if (j.a * j.b) return; postman.setNextRequest(null)', 'may pass over'],
  ['if (j.more) postman.setNextRequest("a")', undefined],
  ['if (j.more) postman.setNextRequest(pm.info.requestName)', undefined],
  ['setTimeout(() => pm.expect(j.a * j.b).to.eql(3), 900)', undefined],
])('judges whether %s leaves later requests in doubt', async (script, reason) => {
  const made = await drafts(named('a', withBody(script)), named('b'), named('c'), named('d'));
  const sends = made.some(({ test }) => test.enabled !== false && JSON.stringify(test).includes('"/c"'));
  expect(sends).toBe(!reason);
  if (reason) expect(made.map(({ comment }) => comment).join()).toContain(reason);
});

it('sends what the scripts that Postman runs have set, or nothing', async () => {
  const set = (value) => `pm.globals.set("v", ${value});`;
  const reader = { ...named('{{v}}'), name: 'c' };
  const jump = 'postman.setNextRequest("c")';
  const after = (script) => drafts(named('a', set('"one"') + script), named('b', set('"two"'), 'DELETE'), reader);
  expect((await after(jump))[1].test).toMatchObject({ spec: { path: '/one' } });
  const unsure = await after(`if (pm.response.json().skip) ${jump}`);
  expect(unsure.filter(({ test }) => test.enabled !== false)).toEqual([]);
  const [, last] = await drafts(named('a', withBody(`if (j.a * j.b) return; ${set('"two"')}`)), reader);
  expect(last.comment).toContain('it needs "v"');

  const login = `pm.sendRequest("http://shop/a", (error, reply) => { ${set('reply.json().v')} })`;
  const own = request(
    'pm.request.headers.add({ key: "V", value: pm.globals.get("v") })',
    'http://shop/b',
    'prerequest',
  );
  const [{ test }] = await drafts({ name: 'F', event: [scripted('prerequest', login)], item: [own] });
  expect(test.spec.steps[1].spec.headers.V).toBe('${captured.v}');
});

it('follows a jump to a later request', async () => {
  const made = await drafts(named('a', 'postman.setNextRequest("c")'), named('b'), named('c'));
  expect(made.map(({ comment }) => comment)).toEqual([undefined, undefined, expect.stringContaining('passes over')]);
});

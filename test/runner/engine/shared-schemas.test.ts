import { expect, test } from 'vitest';
import { hashOf } from '../../../manifest-schema/hash.ts';
import { parseManifest } from '../../../manifest-schema/load.ts';
import { jobText, parseJob } from '../../../runner/fleet/job.ts';
import { builtIn } from '../../../runner/registry/built-in.ts';
import { serve } from '../../support/servers.ts';
import { folderWith, testOf, verdict, withResults } from '../../support/verdict.ts';

const ref = (name) => ({ $ref: `#/schemas/${name}` });
const checking = (key, value, each) =>
  testOf(key, 'http', { target: 'api', path: `/${key}`, assertions: [{ path: 'body', op: 'schema', value, each }] });
const schemas = {
  Order: { type: 'object', required: ['id'], properties: { id: ref('Id'), replaces: { $ref: '#' } } },
  Id: { $ref: '#/$defs/whole', $defs: { whole: { type: 'integer', minimum: 1 } } },
  Closed: { allOf: [ref('Order')], unevaluatedProperties: false },
  Open: { allOf: [ref('Order')], properties: { extra: true } },
  Other: { type: 'string' },
};

test('a schema of another file judges a value at any depth', async () => {
  const bodies = {
    good: [ref('Order'), { id: 1, replaces: { id: 2 } }],
    deep: [ref('Order'), { id: 1, replaces: { id: 0 } }],
    each: [ref('Order'), [{ id: 1 }, {}], true],
    open: [ref('Open'), { id: 1, extra: 1 }],
    closed: [ref('Closed'), { id: 1 }],
    extra: [ref('Closed'), { id: 1, extra: 1 }],
    own: [{ ...ref('Order'), schemas: { Order: { type: 'array' } } }, []],
  };
  const { url } = await serve(({ path }) => bodies[path.slice(1)][1]);
  const tests = Object.entries(bodies).map(([key, [value, , each]]) => checking(key, value, each));
  const cwd = folderWith({ 'suite/a.yaml': { project: 'p', tests }, 'suite/b.yaml': { schemas } });
  const run = await verdict(['run', 'suite', '--target', `api=${url}`, '--concurrency', '1'], { cwd });
  const red = { deep: 'failed', each: 'failed', extra: 'failed' };
  expect(withResults(run).verdicts).toEqual({
    good: 'passed',
    open: 'passed',
    closed: 'passed',
    own: 'passed',
    ...red,
  });
  expect(run.stdout + run.stderr).toContain('/replaces/id must be at least 1');
});

test('a hash covers the schemas that a test reaches, and a job carries only those', async () => {
  const fixtures = { f: { skipIfEmpty: true, steps: [{ kind: 'http', spec: checking('f', ref('Open')).spec }] } };
  const tests = [{ ...checking('a', ref('Order')), uses: ['f'] }];
  const load = (changed) =>
    parseManifest(JSON.stringify({ project: 'p', schemas: { ...schemas, ...changed }, fixtures, tests }), builtIn);
  const hashWith = async (changed) => hashOf((await load(changed)).tests[0]);
  const hash = await hashWith({});
  expect(await hashWith({ Other: {} })).toBe(hash);
  for (const name of ['Id', 'Open']) expect(await hashWith({ [name]: {} })).not.toBe(hash);

  const manifest = await load({});
  const job = await parseJob(jobText(manifest, manifest.tests, {}, { written: String }), builtIn);
  expect(hashOf(job.manifest.tests[0])).toBe(hash);
  expect([...job.manifest.schemas.keys()].sort()).toEqual(['Id', 'Open', 'Order']);
});

test('an unknown name, an invalid schema and an endless one are refused with their places', async () => {
  const cwd = folderWith({
    'verdict.yaml': `project: p
schemas:
  Order: { properties: { id: { $ref: "#/schemas/Nothing" } } }
  Typo: { requird: [id] }
  Loop: { $ref: "#/schemas/Loop" }
tests:
  - ${JSON.stringify(checking('a', ref('Ordr')))}
`,
  });
  const { code, stderr } = await verdict(['validate'], { cwd });
  expect(code).toBe(2);
  for (const line of [/:3:.*no schema "Nothing"/, /:4:.*"requird"/, /:5:.*never ends/, /:7:.*"Ordr".*Order/])
    expect(stderr).toMatch(line);
});

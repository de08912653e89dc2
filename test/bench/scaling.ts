/** Everything else at its usual size and at ten times that. */
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { figure, interleave, launcher, row, scratch, table, verdict, write } from './measure.ts';
import { sourceWorkloads } from './sources.ts';
import { cases, casesYaml, httpTest, httpYaml, runJson, testOf } from './suites.ts';

const each = (count, make) => cases(count).map(({ id }) => make(id));
const get = (id, path, ...assertions) => testOf(id, 'http', { target: 'api', path, assertions });
const itemSchema = {
  type: 'object',
  required: ['id', 'name'],
  properties: { id: { type: 'integer', minimum: 0 }, name: { type: 'string', pattern: '^item \\d+$' } },
};

const workloads = ({ url }) => [
  ['Tests that all fail', 1000, 1, (count) => runJson(cases(count).map(({ id }) => httpTest({ id, expected: 0 })))],
  [
    'Passing tests on pages of 500 KB',
    200,
    0,
    (count) =>
      runJson(each(count, (id) => get(id, `/texts/500000/${id}`, { path: 'text', op: 'contains', value: 'ipsum' }))),
  ],
  [
    'Failing tests on pages of 60 KB',
    400,
    1,
    (count) =>
      runJson(each(count, (id) => get(id, `/texts/60000/${id}`, { path: 'text', op: 'contains', value: 'absent' }))),
  ],
  [
    'Items in each of 10 bodies (80,000 are 5 MB)',
    8000,
    0,
    (count) =>
      runJson(
        each(10, (id) =>
          get(
            id,
            `/lists/${count}`,
            { path: 'body.items', op: 'length', value: count },
            { path: 'body.items[*].id', op: 'atLeast', value: 0, each: true },
          ),
        ),
      ),
  ],
  [
    'Rows in each of 10 results',
    5000,
    0,
    (count) =>
      runJson(
        each(10, (id) =>
          testOf(id, 'sql', {
            query: `SELECT n, md5(n::text), now() FROM generate_series(1, ${count}) n`,
            assertions: [{ path: 'rowCount', op: 'equals', value: count }],
          }),
        ),
      ),
  ],
  [
    'Schema assertions',
    1000,
    0,
    (count) => runJson(each(count, (id) => get(id, `/items/${id}`, { path: 'body', op: 'schema', value: itemSchema }))),
  ],
  [
    'Pattern assertions',
    1000,
    0,
    (count) =>
      runJson(
        each(count, (id) => get(id, `/items/${id}`, { path: 'text', op: 'matches', value: `"name":"(\\w+ )+${id}"` })),
      ),
  ],
  [
    'Secrets, under 1,000 tests with --verbose',
    100,
    0,
    (count) => {
      const secrets = Object.fromEntries(each(count, (id) => [`KEY_${id}`, randomUUID()]));
      const targets = { api: { type: 'http', url, secrets: { ...secrets, TOKEN: randomUUID() } } };
      return runJson(
        cases(1000).map(httpTest),
        '--verbose',
        '--env',
        write('secrets.env.json', { name: 'bench', targets }),
      );
    },
  ],
  [
    'Manifest files',
    1000,
    0,
    (count) => {
      rmSync(join(scratch, 'many'), { recursive: true, force: true });
      for (const one of cases(count)) write(`many/${one.id}.yaml`, httpYaml([one]));
      return verdict('run', 'many');
    },
  ],
  [
    'Endpoint tests',
    1000,
    0,
    (count) =>
      runJson(
        each(count, (id) =>
          testOf(id, 'endpoint', {
            endpoint: 'echo',
            input: { id },
            assertions: [{ path: 'payload.id', op: 'equals', value: id }],
          }),
        ),
      ),
  ],
  [
    'Agent tests',
    100,
    0,
    (count) =>
      runJson(
        each(count, (id) =>
          testOf(id, 'agent', {
            agent: 'a',
            question: `Weather ${id}?`,
            assertions: [{ path: 'refused', op: 'falsy' }],
          }),
        ),
      ),
  ],
  [
    'Flows of three steps, each with a token of its own',
    1000,
    0,
    (count) =>
      runJson(
        each(count, (id) => {
          const step = (spec, capture) => ({
            kind: 'http',
            spec: { target: 'api', path: `/items/${id}`, ...spec },
            capture,
          });
          const steps = [
            step({}, { name: 'body.name', id: 'body.id' }),
            step({ headers: { 'X-Session': '${captured.name}' } }),
            step({ path: '/items/${captured.id}' }),
          ];
          return testOf(id, 'flow', { steps });
        }),
      ),
  ],
  [
    'Errors for `validate`',
    1000,
    2,
    (count) =>
      verdict('validate', write('broken.yaml', httpYaml(cases(count)).replaceAll('assertions:', 'asertions:'))),
  ],
  [
    'HTTP tests with a placeholder in a header',
    1000,
    0,
    (count) =>
      runJson(
        cases(count)
          .map(httpTest)
          .map((test) => ({ ...test, spec: { ...test.spec, headers: { Authorization: 'Bearer ${api.TOKEN}' } } })),
      ),
  ],
  ['HTTP tests by the command', 1000, 0, (count) => runJson(cases(count).map(httpTest))],
  [
    'HTTP tests by the library',
    1000,
    0,
    (count) => {
      write('manifest.json', { project: 'bench', tests: cases(count).map(httpTest) });
      const program = `const verdict = require(${JSON.stringify(join(launcher, '../../dist/index.cjs'))});
        Promise.all([verdict.loadManifest('manifest.json'), verdict.loadEnvironment('verdict.env.yaml')])
          .then(([manifest, environment]) => verdict.run(manifest, environment))
          .then((results) => { process.exitCode = verdict.exitCode(results); });`;
      return [process.execPath, write('library.cjs', program)];
    },
  ],
  ...sourceWorkloads,
];

export async function benchScaling(targets, only) {
  table('At the usual size, and ten times that', 'Work', 'Size', 'Figures', 'At ten times', 'Growth');
  for (const [title, size, exit, command] of workloads(targets).filter(([title]) => only.test(title))) {
    const [usual, large] = await interleave([() => command(size), () => command(size * 10)], 3, exit);
    row(
      title,
      size.toLocaleString('en'),
      figure(usual),
      figure(large),
      `${(large.seconds / usual.seconds).toFixed(1)}×`,
    );
  }
  const title = '10,000 HTTP tests in YAML';
  if (!only.test(`${title}, as cases`)) return;
  table('Cases against written tests', 'Work', 'Written out', 'As cases', 'Ratio');
  const sides = [httpYaml, casesYaml].map((text) => () => verdict('run', write('manifest.yaml', text(cases(10_000)))));
  const [written, tabled] = await interleave(sides, 5);
  row(title, figure(written), figure(tabled), `${(tabled.seconds / written.seconds).toFixed(2)}×`);
}

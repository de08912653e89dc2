/** The same checks, written for Verdict and for each peer. With `planted`, one check of each suite is wrong. */
import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import { verdict, write } from './measure.ts';

/** Ids that no earlier round has used, each with what the checks expect of it. */
export function cases(count, planted = false) {
  const first = randomInt(1e6, 8e6);
  return Array.from({ length: count }, (_, index) => ({
    id: first + index,
    expected: first + index + (planted && index === count >> 1 ? 1 : 0),
  }));
}

export const testOf = (id, kind, spec) => ({
  key: `${kind}.${id}`,
  requirement: 'ITEMS',
  name: `Item ${id} is served`,
  kind,
  spec,
});
export const runJson = (tests, ...flags) =>
  verdict('run', write('manifest.json', { project: 'bench', tests }), ...flags);

export const httpTest = ({ id, expected }) =>
  testOf(id, 'http', {
    target: 'api',
    path: `/items/${id}`,
    assertions: [
      { path: 'status', op: 'equals', value: 200 },
      { path: 'body.id', op: 'equals', value: expected },
      { path: 'body.name', op: 'equals', value: `item ${id}` },
    ],
  });

const sqlTest = ({ id, expected }) =>
  testOf(id, 'sql', {
    query: `SELECT ${id} + n - ${id % 1000} AS id FROM items WHERE n = ${id % 1000}`,
    assertions: [{ path: 'rows[0].id', op: 'equals', value: expected }],
  });

export const httpYaml = (all) => `project: bench
tests:
${all
  .map(
    ({ id, expected }) => `  - key: http.${id}
    requirement: ITEMS
    name: Item ${id} is served
    kind: http
    spec:
      target: api
      path: /items/${id}
      assertions:
        - path: status
          op: equals
          value: 200
        - path: body.id
          op: equals
          value: ${expected}
        - path: body.name
          op: equals
          value: item ${id}
`,
  )
  .join('')}`;

/** The tests of `httpYaml`, as one test with cases. */
export const casesYaml = (all) => `project: bench
tests:
  - key: http.\${case.id}
    requirement: ITEMS
    name: Item \${case.id} is served
    kind: http
    spec:
      target: api
      path: /items/\${case.id}
      assertions:
        - status equals 200
        - body.id equals \${case.expected}
        - body.name equals item \${case.id}
    cases:
${all.map(({ id, expected }) => `      - { id: ${id}, expected: ${expected} }\n`).join('')}`;

export function playwrightTest(tests, { peers, browser }) {
  const library = join(peers, 'node_modules/@playwright/test');
  write(
    'playwright/items.spec.js',
    `const { test, expect } = require(${JSON.stringify(library)});\n${tests.join('\n')}`,
  );
  const config = {
    fullyParallel: true,
    workers: 2,
    reporter: 'dot',
    use: { launchOptions: { executablePath: browser } },
  };
  const file = write('playwright/playwright.config.js', `module.exports = ${JSON.stringify(config)};`);
  return [process.execPath, join(library, 'cli.js'), 'test', '--config', file];
}

export function suites({ url, databaseUrl, peers, browser }) {
  const peer = (path, ...args) => [process.execPath, join(peers, 'node_modules', path), ...args];
  return {
    httpFromYaml: (all) => verdict('run', write('manifest.yaml', httpYaml(all))),
    httpFromJson: (all) => runJson(all.map(httpTest)),

    newman(all) {
      const item = all.map(({ id, expected }) => {
        const exec = [
          `pm.test('item', () => { pm.response.to.have.status(200); const { id, name } = pm.response.json(); pm.expect(id).to.eql(${expected}); pm.expect(name).to.eql('item ${id}'); });`,
        ];
        return {
          name: `Item ${id} is served`,
          request: { method: 'GET', url: `${url}/items/${id}` },
          event: [{ listen: 'test', script: { exec } }],
        };
      });
      return peer('newman/bin/newman.js', 'run', write('collection.json', { info: { name: 'bench' }, item }));
    },

    stepCi(all) {
      const tests = all.map(
        ({ id, expected }) => `  item-${id}:
    steps:
      - name: Item ${id} is served
        http:
          url: ${url}/items/${id}
          method: GET
          check:
            status: 200
            jsonpath:
              $.id: ${expected}
              $.name: item ${id}
`,
      );
      // Left to itself it opens a connection for every test at once, which is slower and at 10,000 fails.
      return peer(
        'stepci/dist/index.js',
        'run',
        write('workflow.yml', `version: "1.1"\nname: bench\nconfig:\n  concurrency: 16\ntests:\n${tests.join('')}`),
      );
    },

    curl: (all) => [
      'curl',
      '--silent',
      '--parallel',
      '--parallel-max',
      '16',
      `${url}/items/[${all[0].id}-${all.at(-1).id}]`,
    ],

    undiciAlone: (all) => [
      process.execPath,
      join(import.meta.dirname, 'undici-alone.cjs'),
      url,
      write('manifest.json', { tests: all.map(httpTest) }),
    ],

    sql: (all) => runJson(all.map(sqlTest)),

    pgAlone: (all) => [
      process.execPath,
      join(import.meta.dirname, 'pg-alone.cjs'),
      databaseUrl,
      write('manifest.json', { tests: all.map(sqlTest) }),
    ],

    pgProve(all) {
      const checks = all.map(
        ({ id, expected }) =>
          `SELECT is((SELECT ${id} + n - ${id % 1000} FROM items WHERE n = ${id % 1000}), ${expected}, 'Item ${id} is served');`,
      );
      const file = write(
        'checks.sql',
        `BEGIN;\nSELECT plan(${all.length});\n${checks.join('\n')}\nSELECT * FROM finish();\nROLLBACK;\n`,
      );
      return ['pg_prove', '--dbname', databaseUrl, file];
    },

    browser: (all) =>
      runJson(
        all.map(({ id, expected }) =>
          testOf(id, 'browser', {
            steps: [
              { action: 'open', path: `/pages/${id}` },
              { action: 'fill', element: { label: 'Note' }, value: String(id) },
              { action: 'click', element: { role: 'button', name: 'Save' } },
              { action: 'expectText', element: '#saved', text: `Saved ${expected}` },
            ],
          }),
        ),
      ),

    playwright(all) {
      const tests = all.map(
        ({ id, expected }) => `test('Item ${id} is served', async ({ page }) => {
  await page.goto('${url}/pages/${id}');
  await page.getByLabel('Note').fill('${id}');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.locator('#saved')).toContainText('Saved ${expected}');
});`,
      );
      return playwrightTest(tests, { peers, browser });
    },
  };
}

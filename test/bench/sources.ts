/** The commands that read other tools' files, or a project's sources. Each row is for the table of sizes. */
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { scratch, verdict, write } from './measure.ts';
import { cases, httpTest } from './suites.ts';

const fresh = (ending) => join(scratch, randomUUID() + ending);
const generate = (tool, file) => verdict('generate', tool, file, '--project', 'bench', '--out', fresh('.yaml'));

function collection(count) {
  const item = cases(count).map(({ id }) => {
    const exec = [
      `pm.test('item', () => { pm.response.to.have.status(200); pm.expect(pm.response.json().id).to.eql(${id}); });`,
    ];
    return {
      name: `Item ${id}`,
      request: { url: `{{base}}/items/${id}` },
      event: [{ listen: 'test', script: { exec } }],
    };
  });
  const schema = 'https://schema.getpostman.com/json/collection/v2.1.0/collection.json';
  return write('collection.json', { info: { name: 'bench', schema }, item });
}

const hurlEntry = ({ id }) => `GET {{base}}/items/${id}\nHTTP 200\n[Asserts]\njsonpath "$.id" == ${id}\n\n`;
const junitCase = ({ id }) => `<testcase classname="items" name="item ${id}" time="0.01"/>`;

/** Files of 4 KB that each import six others, in a hundred folders that are a requirement each. One has changed. */
function repository(count) {
  const root = randomUUID();
  const nameOf = (index) => `m${(index % count) % 100}/f${index % count}`;
  const body = Array.from(
    { length: 60 },
    (_, n) => `export function f${n}(a: number, b: string) { return a + b.length * ${n}; }\n`,
  );
  for (let index = 0; index < count; index++) {
    const imports = [1, 2, 3, 4, 5, 6].map((n) => `import { f1 as g${n} } from '../${nameOf(index * 7 + n)}';\n`);
    write(`${root}/${nameOf(index)}.ts`, [...imports, ...body].join(''));
  }
  const tests = cases(100).map((one, index) => ({ ...httpTest(one), requirement: `R${index}` }));
  const requirements = Object.fromEntries(tests.map((_, index) => [`R${index}`, { title: 'A', paths: [`m${index}`] }]));
  const manifest = write(`${root}/verdict.json`, { project: 'bench', requirements, tests });
  const identity = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.test', '-c', 'gc.auto=0'];
  for (const args of ['init -q', 'add .', 'commit -qm start'])
    execFileSync('git', [...identity, ...args.split(' ')], { cwd: join(scratch, root) });
  write(`${root}/${nameOf(50)}.ts`, 'export const f1 = 1;');
  return manifest;
}

export const sourceWorkloads = [
  ['Requests for `generate postman`', 200, 0, (count) => generate('postman', collection(count))],
  [
    'Entries for `generate hurl`',
    200,
    0,
    (count) => generate('hurl', write('items.hurl', cases(count).map(hurlEntry).join(''))),
  ],
  [
    'JUnit cases for `import`',
    1000,
    0,
    (count) => {
      const file = write(
        'junit.xml',
        `<testsuite name="items" tests="${count}">${cases(count).map(junitCase).join('')}</testsuite>`,
      );
      return verdict('import', file, '--project', 'bench', '--environment', 'ci', '--store', fresh('.db'));
    },
  ],
  ['Source files for `plan`', 1000, 0, (count) => verdict('plan', repository(count), '--since', 'HEAD')],
];

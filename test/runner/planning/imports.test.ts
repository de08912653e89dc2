import { expect, test } from 'vitest';
import { importsOf } from '../../../runner/planning/imports.ts';
import { repositoryWith } from '../../support/repositories.ts';
import { testOf, verdict } from '../../support/verdict.ts';

/** Each requirement has one test, whose key is its id. `plan` is for some changes, which it then undoes. */
function project(requirements, files) {
  const manifest = {
    project: 'shop',
    ignoredPaths: ['*.md'],
    requirements: Object.fromEntries(Object.entries(requirements).map(([id, more]) => [id, { title: id, ...more }])),
    tests: Object.keys(requirements).map((id) => testOf(id, 'http', { target: 'api', path: '/' }, { requirement: id })),
  };
  const { cwd, git, write } = repositoryWith({ 'verdict.yaml': manifest, ...files });
  return async (...changes) => {
    for (const change of changes) write(typeof change === 'string' ? { [change]: `${files[change] ?? ''}\n` } : change);
    const { stdout, stderr } = await verdict(['plan', '--since', 'main'], { cwd });
    expect(stderr).toBe('');
    git('stash', '--include-untracked');
    const { tests, fullRunReasons } = JSON.parse(stdout);
    return { keys: tests.map(({ key }) => key).join(' '), tests, full: fullRunReasons.join('; ') };
  };
}
const folder = (name) => ({ paths: [name] });

test('a requirement claims what its paths import, and gives the chain', async () => {
  const plan = project(
    { A: folder('a'), B: folder('b'), C: folder('c') },
    {
      'package.json': { name: 'shop', dependencies: { react: '1' }, imports: { '#db': './lib/db.cjs' } },
      'tsconfig.json': '{ // a comment\n "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } }',
      'a/index.tsx': 'import "react/jsx"; import "node:fs"; import { total } from "@/cart"; import "./a.scss"; <b />;',
      'a/a.scss': '@use "../lib/colours";',
      'b/index.js': 'const db = require("#db"); /* require("../lib/money") */ import(`../c/part.js`);',
      'c/part.ts': 'export {};',
      'c/page.vue': '<template><p/></template><script setup lang="ts">import type { T } from "../lib/types";</script>',
      'lib/cart/index.ts': 'export * from "../money.js";',
      'lib/money.ts': 'import "./cart";',
      ...{ 'lib/db.cjs': '', 'lib/types.d.ts': '', 'lib/_colours.scss': '', 'lib/unused.ts': '' },
    },
  );
  expect((await plan('lib/money.ts')).tests).toEqual([
    { key: 'A', reasons: ['lib/money.ts changed, which A claims: a/index.tsx → lib/cart/index.ts → lib/money.ts'] },
  ]);
  expect((await plan('c/part.ts')).tests).toMatchObject([{ key: 'B' }, { key: 'C', direct: true }]);
  expect(await plan('lib/db.cjs', 'lib/types.d.ts')).toMatchObject({ keys: 'B C', full: '' });
  expect(await plan('lib/_colours.scss')).toMatchObject({ keys: 'A', full: '' });
  expect(await plan({ 'c/part.ts': null })).toMatchObject({ keys: 'B C', full: '' });
  expect((await plan('lib/unused.ts')).full).toMatch(/no requirement claims it/);
  expect((await plan('tsconfig.json', 'a/yarn.lock')).full).toMatch(/a lock file.*a build configuration/);
});

test('what cannot be followed runs on every change that is not ignored', async () => {
  const plan = project(
    { A: folder('a'), B: folder('b'), C: folder('c'), D: folder('d') },
    { 'a/a.js': 'import(name);', 'b/b.ts': 'import "~/unknown";', 'c/c.js': '', 'd/d.js': '' },
  );
  const { keys, tests } = await plan('c/c.js');
  expect(keys).toBe('A B C');
  expect(tests[0].reasons[0]).toMatch(/a\/a.js has a computed import/);
  expect(tests[1].reasons[0]).toMatch(/cannot be resolved, "~\/unknown"/);
  expect((await plan('README.md')).keys).toBe('');
  expect((await plan({ 'c/c.js': 'import {' })).full).toMatch(/cannot be parsed/);
});

test('a requirement claims the packages that its own depend on, and the files of its coverage', async () => {
  const plan = project(
    { WEB: folder('apps/web'), API: folder('apps/api'), PY: { coverage: 'py.info' } },
    {
      'apps/web/package.json': { name: 'web', dependencies: { '@shop/ui': 'workspace:*' } },
      'apps/api/package.json': { name: 'api', dependencies: { base: 'file:../../libs/core' } },
      'libs/ui/package.json': { name: '@shop/ui', main: 'dist/index.js', devDependencies: { '@shop/core': '1' } },
      'libs/core/package.json': { name: '@shop/core' },
      ...{ 'apps/web/main.ts': 'import "@shop/ui/button";', 'libs/ui/src/button.ts': '', 'libs/core/logo.svg': '' },
      ...{ 'py/shop/cart.py': '', 'py.info': 'TN:\r\nSF:C:\\build\\py\\shop\\cart.py\r\nend_of_record\r\n' },
    },
  );
  expect(await plan('libs/ui/src/button.ts')).toMatchObject({ keys: 'WEB', full: '' });
  const { keys, tests } = await plan('libs/core/logo.svg');
  expect(keys).toBe('WEB API');
  expect(tests[0].reasons[0]).toMatch(/@shop\/ui → .*@shop\/core → libs\/core\/logo.svg/);
  expect((await plan('py/shop/cart.py')).tests).toMatchObject([
    { key: 'PY', reasons: [expect.stringContaining('py.info')] },
  ]);
  expect((await plan({ 'py.info': null })).full).toMatch(/py.info is missing/);
});

test.each([
  ['import a = require("x"); type T = import("y").T; export {} from "z";', ['x', 'y', 'z'], false],
  ['const text = "require(a)"; thing.require(b); import.meta.env;', [], false],
  ['import.meta.glob("./*.ts");', [], true],
  ['require("./" + name);', [], true],
])('reads %s', (text, specifiers, isInDoubt) => {
  const imports = importsOf('a.ts', text);
  expect([imports.specifiers, imports.doubt !== undefined]).toEqual([specifiers, isInDoubt]);
});

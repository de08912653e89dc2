import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importsOf } from '../../../runner/planning/imports.ts';
import { repositoryWith } from '../../support/repositories.ts';
import { serve } from '../../support/servers.ts';
import { testOf, verdict } from '../../support/verdict.ts';

/** Each requirement has one test, whose key is its id. `plan` is for some changes, which it then undoes. */
function project(requirements, files, links = {}) {
  const manifest = {
    project: 'shop',
    ignoredPaths: ['*.md'],
    requirements: Object.fromEntries(Object.entries(requirements).map(([id, more]) => [id, { title: id, ...more }])),
    tests: Object.keys(requirements).map((id) => testOf(id, 'http', { target: 'api', path: '/' }, { requirement: id })),
  };
  const { cwd, git, write, commit } = repositoryWith({ 'verdict.yaml': manifest, ...files });
  for (const [name, target] of Object.entries<string>(links)) {
    symlinkSync(target, join(cwd, name));
    commit({});
  }
  return async (...changes) => {
    for (const change of changes)
      if (typeof change === 'function') await change(cwd);
      else write(typeof change === 'string' ? { [change]: `${files[change] ?? ''}\n` } : change);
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

test('an import claims every file that it may mean, or may have meant', async () => {
  const sources = {
    BROWSER: 'import "#parts/db";',
    PLATFORM: 'import "../lib/button";',
    NAMESAKE: 'import "utils";',
    HIDDEN: 'import "config";',
    JSON: 'import "../lib/rates";',
    HOISTED: 'import "clsx";',
  };
  const plan = project(
    Object.fromEntries([...Object.keys(sources), 'SASS', 'EXTENDS', 'lib'].map((id) => [id, folder(id)])),
    {
      ...Object.fromEntries(Object.entries(sources).map(([id, text]) => [`${id}/main.ts`, text])),
      'package.json': { imports: { '#parts/*': { browser: './lib/web/*.ts', default: './lib/*.ts' } } },
      'tsconfig.json': { compilerOptions: { baseUrl: 'lib' } },
      'examples/package.json': { name: 'utils', dependencies: { config: '1', clsx: '1' } },
      ...{ 'SASS/main.scss': '@use "../lib";', 'lib/_index.scss': '' },
      ...{ 'EXTENDS/tsconfig.json': { extends: '../lib/base.json' }, 'EXTENDS/main.ts': '', 'lib/base.json': '{}' },
      ...{ 'lib/db.ts': '', 'lib/web/db.ts': '', 'lib/button.ts': '', 'lib/button.web.ts': '', 'lib/utils.ts': '' },
      ...{ 'lib/config.ts': '', 'lib/rates.ts': '', 'lib/rates.json': '1' },
    },
  );
  const edited = ['lib/web/db.ts', 'lib/button.web.ts', 'lib/utils.ts', 'lib/_index.scss', 'lib/base.json'];
  expect(await plan(...edited)).toMatchObject({ keys: 'BROWSER PLATFORM NAMESAKE SASS EXTENDS lib', full: '' });
  expect(await plan({ 'lib/config.ts': null, 'lib/rates.ts': null })).toMatchObject({
    keys: 'HIDDEN JSON lib',
    full: '',
  });
});

test('a symbolic link leads to what it names, and a new one runs everything', async () => {
  const plan = project(
    { A: folder('a'), B: folder('b'), C: folder('c'), LIB: folder('lib') },
    { 'a/a.txt': '', 'b/b.txt': '', 'c/c.txt': '', 'lib/x.ts': '' },
    { 'a/x.ts': '../lib/x.ts', 'b/shared': '../lib', 'c/loop': 'loop' },
  );
  expect(await plan({ 'lib/x.ts': null })).toMatchObject({ keys: 'A B LIB', full: '' });
  const relink = (cwd) => [rmSync(join(cwd, 'b/shared')), symlinkSync('../c', join(cwd, 'b/shared'))];
  expect((await plan(relink)).full).toBe('b/shared changed, which is a symbolic link');
});

test('a file may take the place of a folder, and a folder that of a file', async () => {
  const plan = project({ A: folder('a'), B: folder('b') }, { 'a/rates/eu.json': '1', 'a/tool': '' });
  const remove = (cwd) => rmSync(join(cwd, 'a'), { recursive: true });
  expect(await plan(remove, 'a/rates', 'a/tool/main.js')).toMatchObject({ keys: 'A', full: '' });
});

test('an ignored file that is imported counts when it is deleted, or edited after the plan', async () => {
  const plan = project({ A: folder('a'), B: folder('b') }, { 'a/a.ts': 'import "../terms.md";', 'terms.md': '' });
  expect((await plan({ 'terms.md': null })).keys).toBe('A');
  await plan(
    'b/b.ts',
    (cwd) => verdict(['plan', '--since', 'main', '--output', 'plan.json'], { cwd }),
    'terms.md',
    async (cwd) =>
      expect(
        await verdict(['run', '--plan', 'plan.json', '--target', `api=${(await serve(() => ({}))).url}`], { cwd }),
      ).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('terms.md has changed'),
      }),
  );
});

test("a report's absolute path finds its file, though another ends more like it", async () => {
  const files = { 'a.info': 'SF:/home/app/src/a.py\n', 'src/a.py': '', 'examples/app/src/a.py': '' };
  expect(await project({ A: { coverage: 'a.info' } }, files)('src/a.py')).toMatchObject({ keys: 'A', full: '' });
  expect((await project({ A: { coverage: 'src' } }, files)('src/a.py')).full).toMatch(/src is missing/);
});

test.each([
  ['const load = createRequire(import.meta.url);\nlet a;\nload("x"); load.resolve("y");', ['x', 'y'], false],
  ['import a = require("x"); type T = import("y").T; export {} from "z";', ['x', 'y', 'z'], false],
  ['const text = "require(a)"; thing.require(b); import.meta.env;', [], false],
  ['import.meta.glob("./*.ts");', [], true],
  ['require("./" + name);', [], true],
])('reads %s', (text, specifiers, isInDoubt) => {
  const imports = importsOf('a.ts', text);
  expect([imports.specifiers, imports.doubt !== undefined]).toEqual([specifiers, isInDoubt]);
});

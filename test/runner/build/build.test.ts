import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashSources, isStale, writeStamp } from '../../../runner/build/stamp.ts';
import { declareBundled } from '../../../runner/build/third-party.ts';
import { folderWith } from '../../support/verdict.ts';

test.each([
  ['an edited source', true, (at) => writeFileSync(at('kinds/a.ts'), 'b')],
  ['a new source', true, (at) => writeFileSync(at('runner/b.css'), '')],
  ['a renamed source', true, (at) => renameSync(at('kinds/a.ts'), at('kinds/b.ts'))],
  ['other packages', true, (at) => writeFileSync(at('package-lock.json'), 'b')],
  ['a changed bundle', true, (at) => writeFileSync(at('dist/cli.cjs'), 'b')],
  ['a missing validator', true, (at) => rmSync(at('manifest-schema/compiled/a.js'))],
  ['no build', true, (at) => rmSync(at('dist'), { recursive: true })],
  ['a source saved unchanged', false, (at) => writeFileSync(at('kinds/a.ts'), 'a')],
])('with %s, the build is stale: %s', (_, stale, change) => {
  const files = `package.json package-lock.json tsconfig.json environments/a.ts kinds/a.ts runner/a.ts dist/cli.cjs
    manifest-schema/compiled/a.js`.split(/\s+/);
  const root = folderWith(Object.fromEntries(files.map((file) => [file, 'a'])));
  writeStamp(root, hashSources(root));
  change((file) => join(root, file));
  expect(isStale(root)).toBe(stale);
});

/** Declares a bundle of the package `a`, which depends on a package `b` that has the given files. */
function noticesWith(files) {
  const root = folderWith({
    'package.json': { name: 'own', version: '1.0.0' },
    'dist/cli.cjs': '',
    'node_modules/a/package.json': { name: 'a', version: '1.0.0', license: 'MIT', dependencies: { b: '2' } },
    'node_modules/a/LICENSE': 'The terms of a',
    'node_modules/b/package.json': { name: 'b', version: '2.0.0', license: 'MIT' },
    ...Object.fromEntries(Object.entries(files).map(([name, text]) => [`node_modules/b/${name}`, text])),
  });
  const inputs = { [join(root, 'node_modules/a/index.js')]: {}, 'runner/index.ts': {} };
  declareBundled([{ inputs, outputs: { cli: { inputs } } }], root);
  expect(existsSync(join(root, 'dist/sbom.cdx.json'))).toBe(true);
  return readFileSync(join(root, 'dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
}

test("a licence is taken from its file or the README, with the package's notice", () => {
  expect(noticesWith({ 'LICENCE.md': 'Terms', NOTICE: 'Credit' })).toContain('b 2.0.0 (MIT)\n\nTerms\n\nCredit');
  expect(noticesWith({ 'README.md': '# b\n## License\nCopyright B. No warranty.' })).toContain('(MIT)\n\nCopyright B.');
});

test.each([{}, { LICENSE: '\n' }, { 'README.md': '## License\n\nMIT' }])(
  'the build fails on a package with %j',
  (files) => {
    expect(() => noticesWith(files)).toThrow(/b is bundled, but has no licence text/);
  },
);

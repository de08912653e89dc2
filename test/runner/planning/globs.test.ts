import { expect, test } from 'vitest';
import { filesMatching } from '../../../runner/planning/globs.ts';

const files = ['checks/a.md', 'checks/b.md', 'docs/api/a.yaml', 'docs/b.md', 'src/(shop)/a.js'];

test.each([
  [['docs/**', '!docs/api'], ['docs/b.md']],
  [
    ['**/*.md', '!a.md'],
    ['checks/b.md', 'docs/b.md'],
  ],
  [['../src/**'], ['src/(shop)/a.js']],
  [['../docs/', '!../docs/*.md'], ['docs/api/a.yaml']],
  [['../*.md'], []],
  [['checks/a.md', '!../a.md'], ['checks/a.md']],
  [['src/(shop)'], ['src/(shop)/a.js']],
  [['./'], files],
  [['!docs'], []],
])('%j, in a manifest in checks/', (globs, matched) => {
  expect(filesMatching(globs, files, 'checks/')).toEqual(matched);
});

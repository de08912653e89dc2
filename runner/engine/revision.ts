import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Variables } from '../../environments/environment.ts';

const read = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8').trim() : '');

/**
 * The commit that CI names, or the one checked out around a folder. Starting git would slow a small run (see
 * docs/performance.md), and a container that runs tests may have none.
 */
export function findRevision(folder: string, variables: Variables): string {
  const named = variables.GITHUB_SHA || variables.CI_COMMIT_SHA;
  if (named) return named;
  let top = resolve(folder);
  for (; !existsSync(join(top, '.git')); top = dirname(top)) if (top === dirname(top)) return 'unknown';
  try {
    const dotGit = join(top, '.git');
    const own = statSync(dotGit).isDirectory() ? dotGit : resolve(top, read(dotGit).replace('gitdir: ', ''));
    const shared = resolve(own, read(join(own, 'commondir')));
    const head = read(join(own, 'HEAD'));
    const ref = head.replace('ref: ', '');
    const packed = () =>
      read(join(shared, 'packed-refs'))
        .split('\n')
        .find((line) => line.endsWith(` ${ref}`)) ?? '';
    return /^[0-9a-f]{40,64}/.exec(ref === head ? head : read(join(shared, ref)) || packed())?.[0] ?? 'unknown';
  } catch {
    return 'unknown';
  }
}

/** The id that all the jobs of one CI run share, also when one of them is run again. */
export const findBatch = (variables: Variables) =>
  [
    'GITHUB_RUN_ID',
    'CI_PIPELINE_ID',
    'BUILD_BUILDID',
    'BUILDKITE_BUILD_ID',
    'CIRCLE_WORKFLOW_ID',
    'BITBUCKET_BUILD_NUMBER',
  ]
    .map((name) => variables[name])
    .find(Boolean);

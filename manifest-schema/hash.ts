import { hash } from 'node:crypto';
import { fingerprint } from '../runner/values/fingerprint.ts';
import type { Test } from './types.ts';

export const sha256 = (data: string | Uint8Array) => hash('sha256', data);

/** Changes with a test's kind or spec; not with its layout, the order of its keys or the file's format. */
export const specHash = (test: Pick<Test, 'kind' | 'spec'>) => sha256(test.kind + fingerprint(test.spec));

/** Changes with anything that decides which tests run or how they are judged. */
export function manifestHash(manifest: { project: string; tests: Test[] }, specHashes = manifest.tests.map(specHash)) {
  const lines = manifest.tests.map(
    (test, index) =>
      `${test.key} ${specHashes[index]} ${test.enabled ?? true} ${test.required ?? false} ${test.tags ?? ''} ${test.requirement}`,
  );
  return sha256(`${manifest.project}\n${lines.join('\n')}`);
}

import { hash } from 'node:crypto';
import { fingerprint } from '../runner/values/fingerprint.ts';
import type { Manifest, Test, WrittenTest } from './types.ts';

export const sha256 = (data: string | Uint8Array) => hash('sha256', data);

/** Changes with a test's kind or spec; not with its layout, the order of its keys or the file's format. */
export const specHash = (test: Pick<WrittenTest, 'kind' | 'spec'>) => sha256(test.kind + fingerprint(test.spec));

/** A test's `specHash`, which also changes with the fixtures, schemas and files that it uses. */
export const hashOf = (test: Test) => test.hash ?? specHash(test.written);

/** Changes with anything that decides which tests run or how they are judged. */
export function manifestHash(manifest: Manifest, specHashes = manifest.tests.map(hashOf)) {
  const lines = manifest.tests.map(
    (test, index) =>
      `${test.key} ${specHashes[index]} ${test.enabled ?? true} ${test.required ?? false} ${test.tags ?? ''} ${test.requirement}`,
  );
  return sha256(`${manifest.project}\n${lines.join('\n')}`);
}

import { sha256 } from '../../../manifest-schema/hash.ts';
import type { Test } from '../../../manifest-schema/types.ts';
import { fingerprint } from '../../values/fingerprint.ts';

export type Tool = NonNullable<Test['generated']>['by'];

const hashOf = ({ generated: _, ...written }: Test) => sha256(fingerprint(written)).slice(0, 16);

export const marked = (test: Test, by: Tool, reviews?: number): Test => ({
  ...test,
  generated: { by, hash: hashOf(test), ...(reviews ? { reviews } : {}) },
});

/** Whether a tool wrote this test, and nobody has changed a value in it since. */
export const isUntouched = (test: Test) => test.generated?.hash === hashOf(test);

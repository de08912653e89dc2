import { sha256 } from '../../../manifest-schema/hash.ts';
import type { WrittenTest } from '../../../manifest-schema/types.ts';
import { fingerprint } from '../../values/fingerprint.ts';

export type Tool = NonNullable<WrittenTest['generated']>['by'];

const hashOf = ({ generated: _, ...written }: WrittenTest) => sha256(fingerprint(written)).slice(0, 16);

export const marked = (test: WrittenTest, by: Tool, reviews?: number): WrittenTest => ({
  ...test,
  generated: { by, hash: hashOf(test), ...(reviews ? { reviews } : {}) },
});

/** Whether a tool wrote this test, and nobody has changed a value in it since. */
export const isUntouched = (test: WrittenTest) => test.generated?.hash === hashOf(test);

import { sha256 } from '../../../manifest-schema/hash.ts';
import type { WrittenTest } from '../../../manifest-schema/types.ts';
import { fingerprint } from '../../values/fingerprint.ts';

export type Tool = NonNullable<WrittenTest['generated']>['by'];

type Markable = Pick<WrittenTest, 'generated'>;

const hashOf = ({ generated: _, ...written }: Markable) => sha256(fingerprint(written)).slice(0, 16);

export const marked = <T extends Markable>(written: T, by: Tool, reviews?: number): T => ({
  ...written,
  generated: {
    ...{ by, hash: hashOf(written) },
    ...(written.generated?.source ? { source: written.generated.source } : {}),
    ...(reviews ? { reviews } : {}),
  },
});

/** Whether a tool wrote this test or fixture, and nobody has changed a value in it since. */
export const isUntouched = (written: Markable) => written.generated?.hash === hashOf(written);

import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { sha256 } from '../../../manifest-schema/hash.ts';
import type { Evidence } from '../../../manifest-schema/types.ts';

/** The most bytes of screenshots in one page. Browsers are slow to open a file much larger. */
export const screenshotRoom = 48 * 2 ** 20;

export type ScreenshotReader = (evidence: Evidence) => Uint8Array | undefined;

/** Reads screenshots by path. A document may name any file, so one counts only if it has the recorded hash. */
export const screenshotsUnder =
  (folders: string[]): ScreenshotReader =>
  ({ path, sha256: recorded }) => {
    for (const folder of path ? folders : []) {
      try {
        const file = resolve(folder, path ?? '');
        const stats = statSync(file);
        const bytes = stats.isFile() && stats.size > 0 && stats.size <= screenshotRoom && readFileSync(file);
        if (bytes && sha256(bytes) === recorded) return bytes;
      } catch {
        // The report says that this screenshot is not included.
      }
    }
    return undefined;
  };

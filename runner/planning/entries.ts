/** A path that git lists may be gone, lead through what is now a file, or be a link to itself. */
import { existsSync, lstatSync, type Stats, statSync } from 'node:fs';

/** What is at a path, without following a link. */
export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (/^(ENOTDIR|ELOOP)$/.test(String((error as NodeJS.ErrnoException).code))) return undefined;
    throw error;
  }
}

export const leadsToFile = (path: string) => existsSync(path) && statSync(path).isFile();

import { statSync } from 'node:fs';

function stampOf(path: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return `${ino} ${size} ${ctimeMs}`;
  } catch {
    return 'unreadable';
  }
}

/** A text that changes when one of the files does, or the list of a folder. Polling this works on every file system. */
export const stampsOf = (paths: Iterable<string>) => Array.from(new Set(paths), stampOf).join();

import { renameSync } from 'node:fs';

/** Renames a file or a folder. Windows refuses while a reader or a virus scanner has it open, so there it waits a little. */
export function rename(from: string, to: string, platform = process.platform, attempt = renameSync): void {
  for (let pauseMs = 10; ; pauseMs *= 2) {
    try {
      attempt(from, to);
      return;
    } catch (error) {
      const isBusy = platform === 'win32' && /^E(PERM|ACCES|BUSY)$/.test(`${(error as NodeJS.ErrnoException).code}`);
      if (!isBusy || pauseMs > 2000) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);
    }
  }
}

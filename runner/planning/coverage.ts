import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';

/** Finds the checkout's files in LCOV reports, which may have been made in another folder or on another machine. */
export class Coverage {
  /** Each file under every ending of its path: `src/a.ts` and `a.ts`. */
  #byEnding?: Map<string, string[]>;

  constructor(
    readonly root: string,
    /** The manifest's, from the root. */
    readonly folder: string,
    readonly files: string[],
  ) {}

  /** The report's own path from the root and its files, or why it cannot be used. */
  read(written: string): { report: string; files: string[] } | string {
    const report = [posix.join(this.folder, written), posix.join('.', written)].find((path) =>
      existsSync(join(this.root, path)),
    );
    if (!report) return `the coverage report ${written} is missing`;
    const lines = new TextDecoder().decode(readFileSync(join(this.root, report))).matchAll(/^SF:(.+)/gm);
    const files = Array.from(lines, ([, path = '']) => this.#matching(path.trim().replaceAll('\\', '/'))).flat();
    return files.length > 0 ? { report, files } : `the coverage report ${written} names no file of this repository`;
  }

  /** The files that share the longest ending with a path. */
  #matching(path: string): string[] {
    if (path.includes('node_modules/')) return [];
    this.#byEnding ??= this.#index();
    for (const ending of endingsOf(posix.normalize(path))) {
      const files = this.#byEnding.get(ending);
      if (files) return files;
    }
    return [];
  }

  #index(): Map<string, string[]> {
    const index = new Map<string, string[]>();
    for (const file of this.files)
      for (const ending of endingsOf(file)) index.get(ending)?.push(file) ?? index.set(ending, [file]);
    return index;
  }
}

const endingsOf = (path: string) => path.split('/').map((_, index, parts) => parts.slice(index).join('/'));

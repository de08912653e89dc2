import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { leadsToFile } from './entries.ts';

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
      leadsToFile(join(this.root, path)),
    );
    if (!report) return `the coverage report ${written} is missing`;
    const lines = new TextDecoder().decode(readFileSync(join(this.root, report))).matchAll(/^SF:(.+)/gm);
    const files = Array.from(lines, ([, path = '']) => this.#matching(path.trim().replaceAll('\\', '/'))).flat();
    return files.length > 0 ? { report, files } : `the coverage report ${written} names no file of this repository`;
  }

  /** The files that share the longest ending with a path, and the one whose whole path ends it. */
  #matching(path: string): string[] {
    if (path.includes('node_modules/')) return [];
    this.#byEnding ??= this.#index();
    const endings = endingsOf(posix.normalize(path)).filter((ending) => this.#byEnding?.has(ending));
    const whole = endings.find((ending) => this.#byEnding?.get(ending)?.includes(ending));
    return [...(this.#byEnding.get(endings[0] ?? '') ?? []), ...(whole ? [whole] : [])];
  }

  #index(): Map<string, string[]> {
    const index = new Map<string, string[]>();
    for (const file of this.files)
      for (const ending of endingsOf(file)) index.get(ending)?.push(file) ?? index.set(ending, [file]);
    return index;
  }
}

const endingsOf = (path: string) => path.split('/').map((_, index, parts) => parts.slice(index).join('/'));

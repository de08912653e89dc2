/**
 * The packages of a repository. Every package.json with a name counts, so it does not matter which of npm, pnpm, Yarn
 * and Rush lists them as a workspace.
 */
import { posix } from 'node:path';
import { groupBy } from '../values/grouping.ts';
import { fieldsOf } from '../values/values.ts';

export interface Package {
  name: string;
  /** From the root, which is `.`. */
  folder: string;
  /** Versions by name, of every sort of dependency. */
  dependencies: Record<string, unknown>;
  /** Those in no package below it. */
  files: string[];
}

const sorts = ['dependencies', 'devDependencies', 'peerDependencies', 'optionalDependencies'];

export class Packages {
  readonly #byFolder = new Map<string, Package>();
  readonly #byName: Map<string, Package[]>;
  /** The files that are not JSON. */
  readonly unreadable: string[] = [];

  constructor(files: string[], read: (file: string) => string | undefined) {
    for (const file of files) {
      const text = posix.basename(file) === 'package.json' ? read(file) : undefined;
      if (text === undefined) continue;
      const folder = posix.dirname(file);
      const fields = this.#parse(file, text);
      const dependencies = Object.assign({}, ...sorts.map((sort) => fieldsOf(fields[sort])));
      // One with no name may only say how its folder's files are loaded.
      if (fields.name || Object.keys(dependencies).length > 0)
        this.#byFolder.set(folder, { name: String(fields.name ?? folder), folder, dependencies, files: [] });
    }
    this.#byName = groupBy(this.#byFolder.values(), ({ name }) => name);
    for (const file of files) this.around(file)[0]?.files.push(file);
  }

  #parse(file: string, text: string) {
    try {
      return fieldsOf(JSON.parse(text));
    } catch {
      this.unreadable.push(file);
      return {};
    }
  }

  /** Those whose folders hold a file, the nearest first. */
  around(file: string): Package[] {
    const found: Package[] = [];
    for (let folder = file; folder !== '.'; ) {
      folder = posix.dirname(folder);
      const here = this.#byFolder.get(folder);
      if (here) found.push(here);
    }
    return found;
  }

  /** Those that a name may mean in a package, which may give it as a path or as another name. */
  named(name: string, from?: Package): Package[] {
    const version = String(from?.dependencies[name] ?? '');
    const [, path] = /^(?:(?:file|link|portal):|workspace:(?=\.))(.*)/.exec(version) ?? [];
    const linked = path && from && this.#byFolder.get(posix.join(from.folder, path, '.').replace(/\/$/, ''));
    const [, alias = name] = /^(?:workspace|npm):(@?[^@]+)@/.exec(version) ?? [];
    return linked ? [linked] : (this.#byName.get(alias) ?? []);
  }

  neededBy(from: Package): Package[] {
    return Object.keys(from.dependencies).flatMap((name) => this.named(name, from));
  }
}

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
  /** Its `imports` field. */
  imports: Record<string, unknown>;
  /** Those in no package below it. */
  files: string[];
}

const sorts = ['dependencies', 'devDependencies', 'peerDependencies', 'optionalDependencies'];

const textsIn = (value: unknown): string[] =>
  typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(textsIn);

export class Packages {
  readonly #byFolder = new Map<string, Package>();
  readonly #byName: Map<string, Package[]>;
  /** What any of them depends on. npm and Yarn install it where all can import it. */
  readonly installed = new Set<string>();
  /** The files that are not JSON. */
  readonly unreadable: string[] = [];

  constructor(files: string[], read: (file: string) => string | undefined) {
    for (const file of files) {
      const text = posix.basename(file) === 'package.json' ? read(file) : undefined;
      if (text === undefined) continue;
      const folder = posix.dirname(file);
      const fields = this.#parse(file, text);
      const dependencies = Object.assign({}, ...sorts.map((sort) => fieldsOf(fields[sort])));
      for (const name of Object.keys(dependencies)) this.installed.add(name);
      const imports = fieldsOf(fields.imports);
      // One with no name may only say how its folder's files are loaded.
      if (fields.name || fields.imports || Object.keys(dependencies).length > 0)
        this.#byFolder.set(folder, { name: String(fields.name ?? folder), folder, dependencies, imports, files: [] });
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

  /** All that a file's package maps a `#name` to, under any condition. */
  mapped(specifier: string, file: string): { from: string; target: string }[] {
    const [{ folder = '.', imports = {} } = {}] = this.around(file);
    return Object.entries(imports).flatMap(([pattern, targets]) => {
      const [start = '', end] = pattern.split('*');
      const matches = end === undefined ? specifier === start : specifier.startsWith(start) && specifier.endsWith(end);
      const star = specifier.slice(start.length, specifier.length - (end?.length ?? 0));
      const from = posix.join(folder, 'package.json');
      return matches ? textsIn(targets).map((text) => ({ from, target: text.split('*').join(star) })) : [];
    });
  }

  neededBy(from: Package): Package[] {
    return Object.keys(from.dependencies).flatMap((name) => this.named(name, from));
  }
}

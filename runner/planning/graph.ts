/** Which files of a checkout lead to which: by an import, or by one package's depending on another. */

import { existsSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, posix, relative, resolve } from 'node:path';
import { ResolverFactory } from 'oxc-resolver';
import { withSlashes } from '../files/paths.ts';
import { groupBy } from '../values/grouping.ts';
import { memoized } from '../values/memoized.ts';
import { entryAt, leadsToFile } from './entries.ts';
import { importsOf, mayImport, scriptEnding } from './imports.ts';
import { type Package, Packages } from './packages.ts';

/** A file, by its path from the root, or a package. */
export type Place = string | Package;

interface Links {
  to: Place[];
  /** Why it may lead to more than `to`, such as an import that cannot be resolved. */
  doubt?: string;
}

const extensions = ['.ts', '.tsx', '.mts', '.cts', '.d.ts', '.js', '.jsx', '.mjs', '.cjs', '.json', '.vue', '.svelte'];
const withScripts = (...endings: string[]) => endings.flatMap((ending) => [ending, `.d${ending}`]);

/** `a.js`, `a.web.ts` and `a/index.ts` have one stem. Tools differ on which of them an import means, so it means all. */
const stemOf = (file: string) =>
  scriptEnding.test(file)
    ? file.replace(scriptEnding, '').replace(/(\/index)?(\.(ios|android|native|web))?$/, '')
    : `${file}/`;

/** The last part of a path, as an import would write it. */
const nameOf = (path: string) => posix.parse(stemOf(path)).name;

export class Graph {
  readonly #root: string;
  readonly #files: string[];
  readonly #byStem: Map<string, string[]>;
  readonly #deletedByName: Map<string, string[]>;
  readonly #packages: Packages;
  readonly #resolver = new ResolverFactory({
    tsconfig: 'auto',
    extensions,
    extensionAlias: {
      '.js': ['.js', '.jsx', '.tsx', ...withScripts('.ts')],
      '.jsx': ['.jsx', '.tsx'],
      '.mjs': ['.mjs', ...withScripts('.mts')],
      '.cjs': ['.cjs', ...withScripts('.cts')],
    },
    conditionNames: ['source', 'import', 'require', 'node', 'default'],
    nodePath: false,
  });

  /** `files` are all that git sees, the deleted ones among them. */
  constructor(root: string, files: string[]) {
    this.#root = realpathSync(root);
    this.#files = files;
    this.#byStem = groupBy(files, stemOf);
    this.#deletedByName = groupBy(
      files.filter((file) => !existsSync(join(root, file))),
      nameOf,
    );
    this.#packages = new Packages(files, (file) => this.#read(file));
  }

  /** Each place that some files lead to, with the one before it on a shortest way. They themselves have none. */
  reach(starts: string[]): { before: Map<Place, Place | undefined>; doubts: Map<string, string> } {
    const before = new Map<Place, Place | undefined>(starts.map((file) => [file, undefined]));
    const doubts = new Map<string, string>();
    for (const place of before.keys()) {
      const { to, doubt } = this.#linksOf(place);
      if (doubt && typeof place === 'string') doubts.set(place, doubt);
      for (const next of to) if (!before.has(next)) before.set(next, place);
    }
    return { before, doubts };
  }

  isLink(file: string): boolean {
    return entryAt(join(this.#root, file))?.isSymbolicLink() === true;
  }

  readonly #linksOf = memoized((place: Place): Links => {
    if (typeof place !== 'string') return { to: place.files };
    return this.isLink(place) ? { to: this.#behind(place) } : this.#ofFile(place);
  }, Infinity);

  /** The file that a symbolic link names, or all in the folder. */
  #behind(link: string): string[] {
    const path = join(this.#root, link);
    const target = this.#fromRoot(existsSync(path) ? realpathSync(path) : resolve(dirname(path), readlinkSync(path)));
    return this.#files.filter(
      (file) => `/${file}/`.startsWith(posix.join('/', target, '/')) && !target.startsWith('../'),
    );
  }

  #ofFile(file: string): Links {
    const [own] = this.#packages.around(file);
    const links: Links = { to: [] };
    const text = mayImport(file) ? this.#read(file) : undefined;
    if (text !== undefined) {
      const { specifiers, mentions, doubt } = importsOf(file, text);
      links.doubt = doubt;
      for (const specifier of new Set(specifiers)) {
        const places = this.#resolve(file, specifier);
        if (places) links.to.push(...places);
        else links.doubt ??= `an import that cannot be resolved, "${specifier}"`;
        links.to.push(...this.#alternatives(file, specifier));
      }
      links.to.push(...this.#tsconfigsIn(posix.dirname(file)));
      for (const mention of mentions) links.to.push(...this.#mentioned(file, mention));
    }
    if (this.#packages.unreadable.includes(file)) links.doubt = 'text that is not JSON';
    if (own) links.to.push(...this.#needs(own));
    return links;
  }

  readonly #needs = memoized((own: Package) => this.#packages.neededBy(own));

  /** The tsconfig.json nearest to a folder, and all the files that it extends. */
  readonly #tsconfigsIn = memoized((folder: string): string[] => {
    try {
      const paths = this.#resolver.findTsconfigSync(join(this.#root, folder, 'index.ts'))?.tsconfigFilePaths ?? [];
      return paths.map((path) => this.#fromRoot(path));
    } catch {
      // Then none of the folder's imports resolves, which is reported.
      return [];
    }
  });

  /** What an import may have meant before a file was deleted, or means under other conditions, such as in a browser. */
  #alternatives(file: string, specifier: string): Place[] {
    const deleted = this.#deletedByName.get(nameOf(specifier)) ?? [];
    if (deleted.length > 0 && specifier.startsWith('.')) {
      const path = posix.join(posix.dirname(file), specifier);
      return deleted.filter((one) => one.startsWith(posix.join(posix.dirname(path), nameOf(path))));
    }
    const mapped = specifier.startsWith('#') ? this.#packages.mapped(specifier, file) : [];
    return [...deleted, ...mapped.flatMap(({ from, target }) => this.#resolve(from, target) ?? [])];
  }

  /** Empty for what comes from outside the repository, and undefined for what cannot be found. */
  #resolve(file: string, written: string): Place[] | undefined {
    const specifier = written.replace(/(?<=.)[?#].*/, '');
    if (/^[a-z][\w+.-]+:/i.test(specifier)) return [];
    const { path } = this.#resolver.resolveFileSync(join(this.#root, file), specifier);
    const found = path && this.#fromRoot(path);
    const files = (found && this.#byStem.get(stemOf(found))) || [];
    const [name] = /^(?:@[^/]+\/)?[^./#][^/]*/.exec(specifier) ?? [];
    // The whole package, since an import of it mostly leads to what is built from its sources.
    const packages = name ? this.#packages.named(name, this.#packages.around(file)[0]) : [];
    if (packages.length + files.length > 0) return [...files, ...packages];
    if (found) return /(^|\/)node_modules\//.test(found) ? [] : undefined;
    const isOutside = (name: string) =>
      this.#packages.installed.has(name) || existsSync(join(this.#root, 'node_modules', name));
    return isBuiltin(specifier) || (name && (isOutside(name) || isOutside(`@types/${name}`))) ? [] : undefined;
  }

  #mentioned(file: string, mention: string): Place[] {
    const path = posix.join(posix.dirname(file), mention.replace(/[?#].*/, ''));
    // Sass leaves out the ending, the underscore of a partial, and a folder's index.
    const names = [path, path.replace(/[^/]*$/, '_$&'), `${path}/index`, `${path}/_index`].flatMap((name) =>
      ['', '.scss', '.sass', '.less', '.css'].map((ending) => name + ending),
    );
    const near = names.flatMap((name) => this.#byStem.get(stemOf(name)) ?? []);
    return near.length > 0 ? near : (this.#resolve(file, mention) ?? []);
  }

  readonly #fromRoot = memoized((path: string) => withSlashes(relative(this.#root, path)), Infinity);

  #read(file: string): string | undefined {
    const path = join(this.#root, file);
    return leadsToFile(path) ? new TextDecoder().decode(readFileSync(path)) : undefined;
  }
}

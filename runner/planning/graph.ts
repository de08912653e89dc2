/** Which files of a checkout lead to which: by an import, or by one package's depending on another. */
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, posix, relative, sep } from 'node:path';
import { ResolverFactory } from 'oxc-resolver';
import { groupBy } from '../values/grouping.ts';
import { importsOf, mayImport, scriptEnding } from './imports.ts';
import { type Package, Packages } from './packages.ts';

/** A file, by its path from the root, or a package. */
export type Place = string | Package;

interface Links {
  to: Place[];
  /** What it has that cannot be followed. */
  doubt?: string;
}

const extensions = ['.ts', '.tsx', '.mts', '.cts', '.d.ts', '.js', '.jsx', '.mjs', '.cjs', '.json', '.vue', '.svelte'];
const withScripts = (...endings: string[]) => endings.flatMap((ending) => [ending, `.d${ending}`]);

/** `a.js`, `a.ts` and `a/index.ts` have one stem. Tools differ on which of them an import means, so it means all. */
const stemOf = (file: string) =>
  scriptEnding.test(file) ? file.replace(scriptEnding, '').replace(/\/index$/, '') : `${file}/`;

export class Graph {
  readonly #root: string;
  readonly #byStem: Map<string, string[]>;
  readonly #packages: Packages;
  readonly #links = new Map<Place, Links>();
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
    this.#byStem = groupBy(files, stemOf);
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

  #linksOf(place: Place): Links {
    const links = this.#links.get(place) ?? (typeof place === 'string' ? this.#ofFile(place) : { to: place.files });
    this.#links.set(place, links);
    return links;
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
      }
      for (const mention of mentions) links.to.push(...this.#mentioned(file, mention));
    }
    if (this.#packages.unreadable.includes(file)) links.doubt = 'text that is not JSON';
    if (own) links.to.push(...this.#needs(own));
    return links;
  }

  readonly #needed = new Map<Package, Package[]>();
  #needs(own: Package): Package[] {
    const needed = this.#needed.get(own) ?? this.#packages.neededBy(own);
    this.#needed.set(own, needed);
    return needed;
  }

  /** Empty for what comes from outside the repository, and undefined for what cannot be found. */
  #resolve(file: string, written: string): Place[] | undefined {
    const specifier = written.replace(/(?<=.)[?#].*/, '');
    if (/^[a-z][\w+.-]+:/i.test(specifier)) return [];
    const { path } = this.#resolver.resolveFileSync(join(this.#root, file), specifier);
    const found = path && relative(this.#root, path).replaceAll(sep, '/');
    const files = (found && this.#byStem.get(stemOf(found))) || [];
    const [name] = /^(?:@[^/]+\/)?[^./#][^/]*/.exec(specifier) ?? [];
    const around = this.#packages.around(file);
    // The whole package, since an import of it mostly leads to what is built from its sources.
    const packages = name ? this.#packages.named(name, around[0]) : [];
    if (packages.length > 0) return packages;
    if (files.length > 0) return files;
    if (found) return /(^|\/)node_modules\//.test(found) ? [] : undefined;
    const isOutside = (name: string) =>
      around.some(({ dependencies }) => Object.hasOwn(dependencies, name)) ||
      existsSync(join(this.#root, 'node_modules', name));
    return isBuiltin(specifier) || (name && (isOutside(name) || isOutside(`@types/${name}`))) ? [] : undefined;
  }

  #mentioned(file: string, mention: string): Place[] {
    const path = posix.join(posix.dirname(file), mention.replace(/[?#].*/, ''));
    // Sass leaves out the ending, and the underscore of a partial.
    const names = [path, path.replace(/[^/]*$/, '_$&')].flatMap((name) =>
      ['', '.scss', '.sass', '.less', '.css'].map((ending) => name + ending),
    );
    const near = names.flatMap((name) => this.#byStem.get(stemOf(name)) ?? []);
    return near.length > 0 ? near : (this.#resolve(file, mention) ?? []);
  }

  #read(file: string): string | undefined {
    const path = join(this.#root, file);
    return statSync(path, { throwIfNoEntry: false })?.isFile()
      ? new TextDecoder().decode(readFileSync(path))
      : undefined;
  }
}

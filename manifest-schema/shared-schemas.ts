/** The JSON Schemas under a manifest's `schemas`. They are never copied into a test: some reach a thousand others. */
import { fingerprint } from '../runner/values/fingerprint.ts';
import { memoized } from '../runner/values/memoized.ts';
import { type Fields, fieldsOf, forEachString } from '../runner/values/values.ts';
import { credentialIn } from './credentials.ts';
import { hashOf, sha256 } from './hash.ts';
import type { Origin, ProblemList } from './origin.ts';
import { didYouMean } from './suggest.ts';
import type { PathSegments, Test } from './types.ts';

/** By name. */
export type Schemas = ReadonlyMap<string, Fields>;

const prefix = '#/schemas/';

export const referenceTo = (name: string) => prefix + name;

/** The name that a `$ref` gives, if it is to a shared schema. */
export const sharedName = (reference: unknown) =>
  typeof reference === 'string' && reference.startsWith(prefix) ? reference.slice(prefix.length) : undefined;

/** The shared schemas that a schema names itself, each with the place of its `$ref`. */
function referencesIn(schema: unknown): { name: string; segments: PathSegments }[] {
  // In a schema with a `schemas` field of its own, `#/schemas/NAME` refers to that field.
  if (Object.hasOwn(fieldsOf(schema), 'schemas')) return [];
  const found: ReturnType<typeof referencesIn> = [];
  forEachString(schema, (text, segments) => {
    const name = segments.at(-1) === '$ref' ? sharedName(text) : undefined;
    if (name !== undefined) found.push({ name, segments: [...segments] });
  });
  return found;
}

/** The schemas that some tests use, as a manifest would have them. */
export const writtenSchemas = (tests: Pick<Test, 'schemas'>[]) =>
  Object.fromEntries([...new Set(tests.map(({ schemas }) => schemas))].flatMap((schemas) => [...(schemas ?? [])]));

interface Entry {
  schema: Fields;
  origin: Origin;
  uses: string[];
  hash: string;
}

export class SharedSchemas {
  readonly #all = new Map<string, Entry>();

  constructor(readonly problems: ProblemList) {}

  /** Adds all the manifest's schemas, and reports what compiling them would not find. */
  define(written: { name: string; schema: Fields; origin: Origin }[]): void {
    for (const { name, schema, origin } of written)
      this.#all.set(name, { schema, origin, uses: [], hash: sha256(name + fingerprint(schema)) });
    for (const [name, entry] of this.#all) {
      const report = (segments: PathSegments, message: string) =>
        this.problems.add(entry.origin, { segments, message });
      entry.uses = this.#namesIn(entry.schema, entry.origin, []);
      forEachString(entry.schema, (text, segments) => {
        const credential = credentialIn(text);
        if (credential) report([...segments], `this is a literal credential (${credential})`);
      });
      if (this.#leadsBack(name)) report(['$ref'], `this $ref leads back to the schema "${name}", and never ends`);
    }
  }

  /** Gives a test the schemas that its assertions reach, and makes its hash change with them. */
  link(test: Test, origin: Origin, asserted: { segments: PathSegments; schema: unknown }[]): void {
    const names = asserted.flatMap(({ schema, segments }) => this.#namesIn(schema, origin, segments));
    if (names.length === 0) return;
    const { schemas, hash } = this.#reach([...new Set(names)].sort().join(' '));
    Object.assign(test, { schemas, hash: sha256(`${hashOf(test)} ${hash}`) });
  }

  readonly #reach = memoized((names: string) => {
    const reached = new Map(names.split(' ').map((name) => [name, this.#all.get(name) as Entry]));
    for (const { uses } of reached.values()) for (const name of uses) reached.set(name, this.#all.get(name) as Entry);
    const hashes = Array.from(reached.values(), ({ hash }) => hash).sort();
    return { schemas: new Map(Array.from(reached, ([name, { schema }]) => [name, schema])), hash: sha256(`${hashes}`) };
  });

  /** The shared schemas that a schema refers to. Names that do not exist are reported, and left out. */
  #namesIn(schema: unknown, origin: Origin, at: PathSegments): string[] {
    return referencesIn(schema).flatMap(({ name, segments }) => {
      if (this.#all.has(name)) return name;
      const message = `there is no schema "${name}" under "schemas"${didYouMean(name, this.#all.keys())}`;
      this.problems.add(origin, { segments: [...at, ...segments], message });
      return [];
    });
  }

  #leadsBack(start: string): boolean {
    const seen = new Set<string>();
    let name: string | undefined = start;
    for (; name !== undefined && !seen.has(name); name = sharedName(this.#all.get(name)?.schema.$ref)) seen.add(name);
    return name === start;
  }
}

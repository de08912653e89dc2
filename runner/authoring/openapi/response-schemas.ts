import { sha256 } from '../../../manifest-schema/hash.ts';
import { referenceTo } from '../../../manifest-schema/shared-schemas.ts';
import { groupBy } from '../../values/grouping.ts';
import { stringifyJson } from '../../values/json.ts';
import { memoized } from '../../values/memoized.ts';
import { type Fields, fieldsOf, isObject, listOf } from '../../values/values.ts';
import { type ApiDocument, keysOfPointer, unlessOutside } from './document.ts';
import { valueKeywords } from './keywords.ts';
import { translatePattern } from './patterns.ts';

/** Schemas that extend each other are written out in one another, which could go on for very long. */
const mostParts = 5000;
/** A shorter schema without a name reads better in its tests, however many have it. */
const sharedFromLength = 160;

/** One of the document's schemas, converted. */
interface Converted {
  schema: unknown;
  references: Set<string>;
  /** How many schemas it is made of. */
  parts: number;
  /** The keywords that were left out, each as often as it was. */
  skipped: string[];
}

interface Context {
  into: Converted;
  /** At the top of a named schema, the references that led there. Undefined inside a property or an item. */
  via?: string[];
  /** Properties that only requests have. */
  writeOnly: string[];
}

export interface BodyCheck {
  schema?: unknown;
  /** What the schema does not check, though the document says it. */
  notes?: string[];
  /** Why there is no schema. */
  gap?: string;
}

const forOtherValues = [
  'items',
  'additionalProperties',
  'propertyNames',
  'contains',
  'unevaluatedProperties',
  'unevaluatedItems',
];
const forSameValue = ['not', 'if', 'then', 'else'];
/** What would refuse more if one of these keywords accepted, or named, more than the document says. */
const dependents: Record<string, string[]> = {
  not: ['not'],
  if: ['if', 'then', 'else'],
  contains: ['maxContains'],
  patternProperties: ['additionalProperties', 'unevaluatedProperties'],
};

/** Converts response schemas of any OpenAPI version to JSON Schema 2020-12. */
export class ResponseSchemas {
  /** For the manifest's `schemas`: all that the checks refer to. */
  readonly shared: Record<string, Fields> = {};
  readonly #named = memoized((reference: string) => this.#convertWhole(this.document.at(reference), [reference]));
  readonly #nameOf = memoized((reference: string) => `${this.prefix}.${nameOf(reference)}`);

  constructor(
    readonly document: ApiDocument,
    readonly prefix: string,
  ) {}

  /** A check for each schema that is there. */
  forAll(written: unknown[]): BodyCheck[] {
    const checks = written.map((one) =>
      one === undefined
        ? {}
        : unlessOutside(
            () => this.#checkOf(one),
            (gap): BodyCheck => ({ gap }),
          ),
    );
    for (const [text, alike] of groupBy(checks, ({ schema = {} }) => stringifyJson(schema))) {
      if (alike.length < 2 || text.length < sharedFromLength) continue;
      const name = `${this.prefix}.response-${sha256(text).slice(0, 8)}`;
      this.shared[name] = fieldsOf(alike[0]?.schema);
      for (const check of alike) check.schema = { $ref: referenceTo(name) };
    }
    return checks;
  }

  #checkOf(written: unknown): BodyCheck {
    const root = this.#convertWhole(written, []);
    const reached = new Set(root.references);
    const skipped = new Set(root.skipped);
    for (const reference of reached) {
      const named = this.#named(reference);
      for (const keyword of named.skipped) skipped.add(keyword);
      for (const next of named.references) reached.add(next);
    }
    for (const reference of reached) {
      const { schema } = this.#named(reference);
      this.shared[this.#nameOf(reference)] = schema === false ? { not: {} } : fieldsOf(schema);
    }
    const noteOn = (keyword: string) => `a "${keyword}" in the response's schema cannot be used, and is not checked`;
    return { schema: root.schema, notes: [...skipped].map(noteOn) };
  }

  #convertWhole(written: unknown, via: string[]): Converted {
    const into: Converted = { schema: {}, references: new Set(), parts: 0, skipped: [] };
    into.schema = this.#convert(written, { into, via, writeOnly: [] });
    return into;
  }

  #convert(written: unknown, context: Context): unknown {
    if (!isObject(written)) return typeof written === 'boolean' ? written : {};
    context.into.parts++;
    const { $ref } = written;
    // Before 3.1, whatever stands beside a reference is ignored.
    const own = typeof $ref === 'string' && this.document.version !== '3.1' ? {} : this.#keywords(written, context);
    let schema: unknown = own;
    if (typeof $ref === 'string') {
      const target = this.#reference($ref, context);
      schema = Object.keys(own).length === 0 ? target : { ...own, allOf: [target, ...listOf(own.allOf)] };
    }
    return written.nullable === true || written['x-nullable'] === true ? orNull(schema) : schema;
  }

  /**
   * A reference that leads back is written out, and a repeated one dropped. Otherwise a parent that lists its children,
   * which in turn extend it, would make a validator loop for ever. So is one that may require what is `writeOnly` here.
   */
  #reference(reference: string, context: Context): unknown {
    const target = this.document.at(reference);
    const { via, into, writeOnly } = context;
    if (via?.includes(reference)) return {};
    const own = writeOnly.length > 0 ? this.#writeOnlyIn(this.document.follow(target)) : [];
    const differs = writeOnly.some((name) => !own.includes(name));
    if (!via || !(differs || via.some((earlier) => this.#sameValueAs(reference).has(earlier)))) {
      into.references.add(reference);
      return { $ref: referenceTo(this.#nameOf(reference)) };
    }
    if (into.parts <= mostParts) return this.#convert(target, { ...context, via: [...via, reference] });
    into.skipped.push('$ref');
    return {};
  }

  /** The references that are applied to the same value as this one. */
  readonly #sameValueAs = memoized((start: string) => {
    const found = new Set([start]);
    const visit = (schema: unknown): void => {
      const { $ref, allOf, anyOf, oneOf, dependentSchemas, ...others } = fieldsOf(schema);
      if (typeof $ref === 'string') found.add($ref);
      const parts = [allOf, anyOf, oneOf, Object.values(fieldsOf(dependentSchemas))].flat();
      for (const part of [...parts, ...forSameValue.map((keyword) => others[keyword])]) if (part) visit(part);
    };
    for (const reference of found) visit(this.document.at(reference));
    return found;
  });

  #keywords(written: Fields, outer: Context): Fields {
    const context = { ...outer, writeOnly: [...outer.writeOnly, ...this.#writeOnlyIn(written)] };
    const inner: Context = { ...outer, via: undefined, writeOnly: [] };
    const { skipped } = outer.into;
    const schema = valueKeywords(written, (keyword) => skipped.push(keyword));
    if (Array.isArray(schema.required))
      schema.required = schema.required.filter((name) => !context.writeOnly.includes(name));

    /** The keywords of which a part was left out. */
    const loosened = new Set<string>();
    for (const [keyword, value] of Object.entries(written)) {
      const each = (at: Context) => (value as unknown[]).map((item) => this.#convert(item, at));
      const before = skipped.length;
      if (Array.isArray(value)) {
        if (value.length === 0) continue;
        if (keyword === 'items' || keyword === 'prefixItems') schema.prefixItems = each(inner);
        else if (/^(all|any|one)Of$/.test(keyword)) schema[keyword] = each(context);
      } else if (forOtherValues.includes(keyword)) schema[keyword] = this.#convert(value, inner);
      else if (forSameValue.includes(keyword)) schema[keyword] = this.#convert(value, context);
      else if (/^(properties|patternProperties|dependentSchemas)$/.test(keyword)) {
        const entries = Object.entries(fieldsOf(value)).flatMap(([name, child]) => {
          const key = keyword === 'patternProperties' ? translatePattern(name) : name;
          if (key === undefined) skipped.push(keyword);
          return key === undefined
            ? []
            : [[key, this.#convert(child, keyword === 'dependentSchemas' ? context : inner)]];
        });
        schema[keyword] = Object.fromEntries(entries);
      }
      if (skipped.length > before) loosened.add(keyword);
    }
    // What is left out must not make a schema refuse a valid value.
    for (const keyword of loosened) for (const other of dependents[keyword] ?? []) delete schema[other];
    // A discriminator picks the branch, so the branches themselves may overlap.
    if (!schema.oneOf || schema.anyOf || !(written.discriminator || loosened.has('oneOf'))) return schema;
    const { oneOf, ...others } = schema;
    return { ...others, anyOf: oneOf };
  }

  #writeOnlyIn(schema: Fields, seen = new Set<Fields>()): string[] {
    if (seen.has(schema)) return [];
    seen.add(schema);
    const { document } = this;
    const own = Object.entries(fieldsOf(schema.properties))
      .filter(([, property]) => fieldsOf(property).writeOnly === true || document.follow(property).writeOnly === true)
      .map(([name]) => name);
    return [...own, ...listOf(schema.allOf).flatMap((part) => this.#writeOnlyIn(document.follow(part), seen))];
  }
}

function orNull(schema: unknown): unknown {
  const fields = fieldsOf(schema);
  if (['$ref', 'allOf', 'anyOf', 'oneOf', 'not', 'const'].some((keyword) => keyword in fields))
    return { anyOf: [{ type: 'null' }, schema] };
  const withNull = (keyword: string, item: unknown) =>
    keyword in fields && { [keyword]: [...new Set([fields[keyword], item].flat())] };
  return { ...fields, ...withNull('type', 'null'), ...withNull('enum', null) };
}

/** A name that needs no escaping, and that no other reference has. */
function nameOf(reference: string): string {
  const own = /^#\/(?:definitions|components\/schemas)\/([\w.-]+)$/.exec(reference)?.[1];
  const last =
    keysOfPointer(reference)
      .at(-1)
      ?.replace(/^.*\/|\.(ya?ml|json)$/g, '') ?? '';
  return own ?? `${last.replace(/[^\w.-]+/g, '_').slice(0, 60)}-${sha256(reference).slice(0, 8)}`;
}

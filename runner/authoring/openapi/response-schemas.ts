import { sha256 } from '../../../manifest-schema/hash.ts';
import { isPattern } from '../../../manifest-schema/plain-schemas.ts';
import { type Fields, fieldsOf, isObject, listOf } from '../../values/values.ts';
import type { ApiDocument } from './document.ts';
import { valueKeywords } from './keywords.ts';

/**
 * A test embeds its schema with everything that it references. In some documents that is the whole document, so
 * references are followed breadth-first up to these limits.
 */
const most = { levels: 8, parts: 250 };

/** One of the document's schemas, converted. */
interface Converted {
  schema: unknown;
  references: Set<string>;
  /** How many schemas it is made of. */
  parts: number;
  skipped: Set<string>;
}

interface Context {
  into: Converted;
  /** Omit keywords that would reject a valid value if a subschema were truncated. */
  loose: boolean;
  /** At the top of a named schema, the references that led there. Undefined inside a property or an item. */
  via?: string[];
  /** Properties that only requests have. */
  writeOnly: string[];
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
const needsWholeSchema = /^(not|if|then|else|unevaluated\w+|maxContains)$/;

/** Converts response schemas of any OpenAPI version to self-contained JSON Schemas. */
export class ResponseSchemas {
  readonly #named = new Map<string, Converted>();

  constructor(readonly document: ApiDocument) {}

  /** `notes` tell what the schema does not check, though the document says it. */
  standalone(written: unknown, loose = false): { schema: unknown; notes: string[] } {
    const root = this.#convertWhole(written, loose);
    const self = Object.keys(fieldsOf(written)).length === 1 && fieldsOf(written).$ref;
    const $defs: Fields = {};
    const skipped = new Set(root.skipped);
    const levels = new Map([...root.references].map((reference) => [reference, 1]));
    let parts = root.parts;
    let cut = 0;
    for (const [reference, level] of levels) {
      if (reference === self) $defs[nameOf(reference)] = { $ref: '#' };
      else if (level > most.levels || parts > most.parts) {
        if (!loose) return this.standalone(written, true);
        const { type } = fieldsOf(this.#convertNamed(reference, loose).schema);
        $defs[nameOf(reference)] = type ? { type } : {};
        cut++;
      } else {
        const named = this.#convertNamed(reference, loose);
        $defs[nameOf(reference)] = named.schema;
        parts += named.parts;
        for (const keyword of named.skipped) skipped.add(keyword);
        for (const next of named.references) if (!levels.has(next)) levels.set(next, level + 1);
      }
    }
    const notes = [...skipped].map(
      (keyword) => `a "${keyword}" in the response's schema cannot be used, and is not checked`,
    );
    if (cut > 0)
      notes.push(
        `the response's schema is too large to carry whole; of its ${cut} farthest parts only the type is checked`,
      );
    return { schema: levels.size > 0 ? { ...fieldsOf(root.schema), $defs } : root.schema, notes };
  }

  #convertNamed(reference: string, loose: boolean): Converted {
    const converted = this.#named.get(loose + reference) ?? this.#convertWhole({ $ref: reference }, loose);
    this.#named.set(loose + reference, converted);
    return converted;
  }

  #convertWhole(written: unknown, loose: boolean): Converted {
    const into: Converted = { schema: {}, references: new Set(), parts: 0, skipped: new Set() };
    into.schema = this.#convert(written, { into, loose, via: [], writeOnly: [] });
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
   * A top-level reference is inlined, and a repeated one dropped. Otherwise a parent that lists its children, which in
   * turn extend it, would make a validator loop for ever.
   */
  #reference(reference: string, context: Context): unknown {
    const target = this.document.at(reference);
    if (context.via?.includes(reference)) return {};
    if (context.via && context.into.parts <= most.parts)
      return this.#convert(target, { ...context, via: [...context.via, reference] });
    context.into.references.add(reference);
    return { $ref: `#/$defs/${nameOf(reference)}` };
  }

  #keywords(written: Fields, outer: Context): Fields {
    const context = { ...outer, writeOnly: [...outer.writeOnly, ...this.#writeOnlyIn(written)] };
    const inner: Context = { ...outer, via: undefined, writeOnly: [] };
    const schema = valueKeywords(written, (keyword) => context.into.skipped.add(keyword));
    if (Array.isArray(schema.required))
      schema.required = schema.required.filter((name) => !context.writeOnly.includes(name));

    for (const [keyword, value] of Object.entries(written)) {
      const each = (at: Context) => (value as unknown[]).map((item) => this.#convert(item, at));
      if (context.loose && needsWholeSchema.test(keyword)) delete schema[keyword];
      else if (Array.isArray(value)) {
        if (value.length === 0) continue;
        if (keyword === 'items' || keyword === 'prefixItems') schema.prefixItems = each(inner);
        // A discriminator picks the branch, so the branches themselves may overlap.
        else if (keyword === 'oneOf' && (written.discriminator || context.loose) && !written.anyOf)
          schema.anyOf = each(context);
        else if (/^(all|any|one)Of$/.test(keyword)) schema[keyword] = each(context);
      } else if (forOtherValues.includes(keyword)) schema[keyword] = this.#convert(value, inner);
      else if (forSameValue.includes(keyword)) schema[keyword] = this.#convert(value, context);
      else if (/^(properties|patternProperties|dependentSchemas)$/.test(keyword)) {
        const entries = Object.entries(fieldsOf(value));
        const usable = entries.filter(([name]) => keyword !== 'patternProperties' || isPattern(name));
        if (usable.length < entries.length) context.into.skipped.add(keyword);
        const at = keyword === 'dependentSchemas' ? context : inner;
        schema[keyword] = Object.fromEntries(usable.map(([name, child]) => [name, this.#convert(child, at)]));
      }
    }
    return schema;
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

/** A name under `$defs` that needs no escaping, and that no other reference has. */
const nameOf = (reference: string) =>
  /^#\/(?:definitions|components\/schemas)\/([A-Za-z][\w.-]*)$/.exec(reference)?.[1] ??
  `_${sha256(reference).slice(0, 10)}`;

import { fieldsOf, listOf } from '../../../kinds/agent/protocol.ts';
import { sha256 } from '../../../manifest-schema/hash.ts';
import { isPattern } from '../../../manifest-schema/plain-schemas.ts';
import { type Fields, isObject } from '../../values/values.ts';
import type { ApiDocument } from './document.ts';
import { valueKeywords } from './keywords.ts';

/**
 * A test carries its schema with all that it refers to. In some documents everything refers to everything, so
 * references are followed, nearest first, only this far.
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

interface Place {
  into: Converted;
  /** Leaves out the keywords that would reject a good value if a schema beneath them were cut short. */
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

/** Turns a document's schemas, of any of its dialects, into JSON Schemas of responses that stand alone. */
export class ResponseSchemas {
  readonly #document: ApiDocument;
  readonly #named = new Map<string, Converted>();

  constructor(document: ApiDocument) {
    this.#document = document;
  }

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

  #convert(written: unknown, place: Place): unknown {
    if (!isObject(written)) return typeof written === 'boolean' ? written : {};
    place.into.parts++;
    const { $ref } = written;
    // Before 3.1, whatever stands beside a reference is ignored.
    const own = typeof $ref === 'string' && this.#document.version !== '3.1' ? {} : this.#keywords(written, place);
    let schema: unknown = own;
    if (typeof $ref === 'string') {
      const target = this.#reference($ref, place);
      schema = Object.keys(own).length === 0 ? target : { ...own, allOf: [target, ...listOf(own.allOf)] };
    }
    return written.nullable === true || written['x-nullable'] === true ? orNull(schema) : schema;
  }

  /**
   * At the top of a schema a reference is written out, as a parent that lists its children, which in turn extend it,
   * would send a validator round in circles. The second visit adds nothing to the first.
   */
  #reference(reference: string, place: Place): unknown {
    const target = this.#document.at(reference);
    if (place.via?.includes(reference)) return {};
    if (place.via && place.into.parts <= most.parts)
      return this.#convert(target, { ...place, via: [...place.via, reference] });
    place.into.references.add(reference);
    return { $ref: `#/$defs/${nameOf(reference)}` };
  }

  #keywords(written: Fields, outer: Place): Fields {
    const place = { ...outer, writeOnly: [...outer.writeOnly, ...this.#writeOnlyIn(written)] };
    const inner: Place = { ...outer, via: undefined, writeOnly: [] };
    const schema = valueKeywords(written, (keyword) => place.into.skipped.add(keyword));
    if (Array.isArray(schema.required))
      schema.required = schema.required.filter((name) => !place.writeOnly.includes(name));

    for (const [keyword, value] of Object.entries(written)) {
      const each = (at: Place) => (value as unknown[]).map((item) => this.#convert(item, at));
      if (place.loose && needsWholeSchema.test(keyword)) delete schema[keyword];
      else if (Array.isArray(value)) {
        if (value.length === 0) continue;
        if (keyword === 'items' || keyword === 'prefixItems') schema.prefixItems = each(inner);
        // A discriminator picks the branch, so the branches themselves may overlap.
        else if (keyword === 'oneOf' && (written.discriminator || place.loose) && !written.anyOf)
          schema.anyOf = each(place);
        else if (/^(all|any|one)Of$/.test(keyword)) schema[keyword] = each(place);
      } else if (forOtherValues.includes(keyword)) schema[keyword] = this.#convert(value, inner);
      else if (forSameValue.includes(keyword)) schema[keyword] = this.#convert(value, place);
      else if (/^(properties|patternProperties|dependentSchemas)$/.test(keyword)) {
        const entries = Object.entries(fieldsOf(value));
        const usable = entries.filter(([name]) => keyword !== 'patternProperties' || isPattern(name));
        if (usable.length < entries.length) place.into.skipped.add(keyword);
        const at = keyword === 'dependentSchemas' ? place : inner;
        schema[keyword] = Object.fromEntries(usable.map(([name, child]) => [name, this.#convert(child, at)]));
      }
    }
    return schema;
  }

  #writeOnlyIn(schema: Fields, seen = new Set<Fields>()): string[] {
    if (seen.has(schema)) return [];
    seen.add(schema);
    const document = this.#document;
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

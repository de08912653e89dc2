import { sample } from 'openapi-sampler';
import { type Fields, fieldsOf, isObject, listOf } from '../../values/values.ts';
import type { ApiDocument } from './document.ts';

/** The value that the document itself gives for a parameter or a body, if it gives one. */
export function exampleOf(document: ApiDocument, holder: Fields): unknown {
  const schema = document.follow(holder.schema);
  const parts = Array.isArray(schema.allOf) ? schema.allOf.map((part) => document.follow(part)) : [];
  const places = [holder, fieldsOf(holder.schema), schema, ...parts];
  const first = (list: unknown) => (Array.isArray(list) ? list[0] : undefined);
  const named = isObject(holder.examples)
    ? Object.values(holder.examples).map((written) => {
        const example = document.follow(written);
        return example.dataValue ?? example.value ?? example.serializedValue;
      })
    : [];
  return [
    holder.example,
    ...named,
    ...places.flatMap((place) => [place.example, place['x-example'], first(place.examples)]),
    ...places.flatMap((place) => [place.default, place.const, first(place.enum)]),
  ].find((value) => value !== undefined && value !== null);
}

/** Whether the document gives all of a value, so that no part of a sample is made up. */
export function isDocumented(document: ApiDocument, holder: Fields, depth = 4): boolean {
  if (exampleOf(document, holder) !== undefined) return true;
  const { items, properties, required, oneOf, anyOf } = document.follow(holder.schema ?? holder);
  const fields = fieldsOf(properties);
  const names = Array.isArray(required) && required.length > 0 ? required : Object.keys(fields);
  const parts = [items ?? listOf(oneOf ?? anyOf)[0] ?? names.map((name) => fields[name] ?? {})].flat();
  return depth > 0 && parts.length > 0 && parts.every((schema) => isDocumented(document, { schema }, depth - 1));
}

/** The document's example, or else a value made from the schema's own examples, defaults, enums and types. */
export function sampleOf(document: ApiDocument, holder: Fields): unknown {
  const example = exampleOf(document, holder);
  if (example !== undefined) return example;
  // In Swagger 2.0 a parameter is its own schema.
  const schema = fieldsOf(holder.schema ?? { ...holder, required: undefined });
  const make = (options: { skipNonRequired?: boolean; maxSampleDepth: number }) => {
    // The sampler prints some warnings even with its option `quiet`. It is synchronous, so nobody else's is lost.
    const { warn } = console;
    console.warn = () => {};
    try {
      return withoutHoles(sample(schema, { ...options, skipReadOnly: true, enablePatterns: true }, document.root));
    } catch {
      return undefined;
    } finally {
      console.warn = warn;
    }
  };
  const least = make({ skipNonRequired: true, maxSampleDepth: 6 });
  return isObject(least) && Object.keys(least).length === 0 ? make({ maxSampleDepth: 2 }) : least;
}

/** The sampler leaves `undefined` where it stops going deeper, and a manifest has no way to say that. */
function withoutHoles(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== undefined).map(withoutHoles);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, item]) => (item === undefined ? [] : [[name, withoutHoles(item)]])),
  );
}

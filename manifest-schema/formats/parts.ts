/**
 * Building blocks of JSON Schemas. They are plain objects that carry typebox's types: loading typebox's own builders would
 * add about 5 ms to every command.
 */

import type { Static, TObject, TOptional, TProperties, TSchema, TUnsafe } from 'typebox';
import { longestTimer } from '../../runner/process/cancellation.ts';

export type { Static, TProperties, TSchema };

type Keywords = Record<string, unknown>;

/** Any JSON Schema, with the type of the values that it accepts. */
export const Schema = <T>(keywords: object) => keywords as TUnsafe<T>;

/** Text. A number or boolean is accepted here and read as it was typed, so `001` stays `001`. */
export const Text = (description?: string, keywords?: Keywords) =>
  Schema<string>({ type: ['string', 'number', 'boolean'], description, ...keywords });

export const Name = (description?: string, keywords?: Keywords) => Text(description, { minLength: 1, ...keywords });

/** Text that must have been written as text. */
export const Quoted = (description?: string, keywords?: Keywords) =>
  Schema<string>({ type: 'string', description, ...keywords });

export const Flag = (description?: string) => Schema<boolean>({ type: 'boolean', description });

export const Whole = (keywords?: Keywords) => Schema<number>({ type: 'integer', ...keywords });

export const Milliseconds = (description: string, keywords?: Keywords) =>
  Whole({ minimum: 1, maximum: longestTimer, description, ...keywords });

export const Anything = (description?: string) => Schema<unknown>({ description });

/** A value that is sent as JSON, with its numbers spelled as they were typed. */
export const Json = (description: string) => Schema<unknown>({ description, sentAsTyped: true });

export const Choice = <const T extends readonly string[]>(values: T, description?: string) =>
  Schema<T[number]>({ enum: values, description });

export const Constant = <const T extends string | number>(value: T, description?: string) =>
  Schema<T>({ const: value, description });

const isOptional = Symbol('optional');
export const Optional = <T extends TSchema>(schema: T) =>
  ({ ...schema, [isOptional]: true }) as unknown as TOptional<T>;

/** An object that may have other fields than these. */
export function OpenObjectOf<P extends TProperties>(properties: P, keywords?: Keywords) {
  const required = Object.keys(properties).filter((name) => !(isOptional in (properties[name] as object)));
  return { type: 'object', ...(required.length > 0 && { required }), properties, ...keywords } as unknown as TObject<P>;
}

export const ObjectOf = <P extends TProperties>(properties: P, keywords?: Keywords) =>
  OpenObjectOf(properties, { additionalProperties: false, ...keywords });

export const MapOf = <T extends TSchema>(value: T, description?: string, keywords?: Keywords) =>
  Schema<Record<string, Static<T>>>({ type: 'object', additionalProperties: value, description, ...keywords });

export const ListOf = <T extends TSchema>(items: T, description?: string, keywords?: Keywords) =>
  Schema<Static<T>[]>({ type: 'array', items, description, ...keywords });

/** One of several shapes, told apart by a field, so that a mistake is reported against the intended shape alone. */
export const Variants = <const T extends readonly TSchema[]>(field: string, shapes: T, shared: string[] = []) =>
  Schema<Static<T[number]>>({
    type: 'object',
    required: [field, ...shared],
    discriminator: { propertyName: field },
    oneOf: shapes,
  });

/** A use of a shape that the enclosing document lists under `definitions`. */
export const Ref = <T>(name: string) => Schema<T>({ $ref: `#/definitions/${name}` });

export interface FieldsSchema {
  properties?: Record<string, object>;
  required?: readonly string[];
}

/** An object with the fields of all the parts, and no others. */
export const Joined = (...parts: FieldsSchema[]) => {
  const required = parts.flatMap((part) => part.required ?? []);
  const properties = Object.assign({}, ...parts.map((part) => part.properties));
  return { type: 'object', ...(required.length > 0 && { required }), properties, additionalProperties: false };
};

/** The keys that an input file may carry for editors and for YAML anchors. */
export const fileKeywords = { patternProperties: { '^x-': {} } };
export const fileFields = {
  $schema: Optional(Quoted('For editors; ignored.')),
  version: Optional(Constant(1, 'The version of the format.')),
};

/** One shape for an object that has a field, and another for anything else. */
export const IfField = <A extends TSchema, B extends TSchema>(field: string, shape: A, otherwise: B) =>
  // biome-ignore lint/suspicious/noThenProperty: it is the JSON Schema keyword.
  Schema<Static<A> | Static<B>>({ if: { type: 'object', required: [field] }, then: shape, else: otherwise });

/** Building blocks of the formats. Everything in this folder runs at build time; other code imports only its types. */
import Type, { type Static, type TProperties, type TSchema } from 'typebox';

type Notes = Record<string, unknown>;

/** Text. A number or boolean is accepted here and read as it was typed, so `001` stays `001`. */
export const Text = (description?: string, notes: Notes = {}) =>
  Type.Unsafe<string>({ type: ['string', 'number', 'boolean'], description, ...notes });

export const Name = (description?: string, notes: Notes = {}) => Text(description, { minLength: 1, ...notes });

export const Flag = (description?: string) => Type.Boolean({ description });

export const Milliseconds = (description: string, notes: Notes = {}) =>
  Type.Integer({ minimum: 1, maximum: 2 ** 31 - 1, description, ...notes });

export const Anything = (description?: string) => Type.Unsafe<unknown>({ description });

export const Choice = <const T extends readonly string[]>(values: T, description?: string) =>
  Type.Unsafe<T[number]>({ enum: values, description });

export const Fields = <P extends TProperties>(properties: P, notes: Notes = {}) =>
  Type.Object(properties, { additionalProperties: false, ...notes });

export const MapOf = <T extends TSchema>(value: T, description?: string, notes: Notes = {}) =>
  Type.Unsafe<Record<string, Static<T>>>({ type: 'object', additionalProperties: value, description, ...notes });

export const ListOf = <T extends TSchema>(item: T, description?: string, notes: Notes = {}) =>
  Type.Array(item, { description, ...notes });

export const Tag = <const T extends string>(value: T) => Type.Unsafe<T>({ const: value });

/** One of several shapes, told apart by a field, so that a mistake is reported against the intended shape alone. */
export const Variants = <const T extends readonly TSchema[]>(field: string, shapes: T, shared: string[] = []) =>
  Type.Unsafe<Static<T[number]>>({
    type: 'object',
    required: [field, ...shared],
    discriminator: { propertyName: field },
    oneOf: shapes,
  });

/** A use of a shape that the enclosing document lists under `definitions`. */
export const Ref = <T>(name: string) => Type.Unsafe<T>({ $ref: `#/definitions/${name}` });

export const Optional = Type.Optional;

/** The keys that an input file may carry for editors and for YAML anchors. */
export const fileNotes = { patternProperties: { '^x-': {} } };
export const fileFields = {
  $schema: Optional(Type.String({ description: 'For editors; ignored.' })),
  version: Optional(Type.Unsafe<1>({ const: 1, description: 'The version of the format.' })),
};

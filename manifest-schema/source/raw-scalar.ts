import { isNumber } from 'lossless-json';
import { readJson } from '../../runner/values/json.ts';
import { ExactNumber, isNumeric, numberFrom, SpelledNumber } from '../../runner/values/numbers.ts';
import { isObject, mapChildren } from '../../runner/values/values.ts';

/** A scalar whose spelling its value would lose (`001`, `1.10`, `True`), until the schema says which is wanted. */
export class RawScalar {
  constructor(
    readonly source: string,
    readonly value: unknown,
  ) {}

  toJSON(): string {
    return this.source;
  }
}

export const scalar = (source: string, value: unknown) =>
  String(value) === source && !(value instanceof ExactNumber) ? value : new RawScalar(source, value);

/** JSON, with the spelling of its numbers and the order of its keys kept. */
export function parseRawJson(text: string, maxDepth?: number) {
  let hasRawScalars = false;
  const numeral = (source: string) => {
    const kept = scalar(source, numberFrom(source));
    hasRawScalars ||= kept instanceof RawScalar;
    return kept;
  };
  return { ...readJson(text, { numeral, maxDepth, keepsOrder: true }), hasRawScalars };
}

/** The subset of JSON Schema needed to tell where text is expected. */
export interface Shape {
  $ref?: string;
  const?: unknown;
  /** Keep the `RawScalar`: only its later use tells whether text or a value is wanted. */
  keepsSpelling?: boolean;
  /** It is sent as JSON, with each number in it spelled as it was typed. */
  sentAsTyped?: boolean;
  type?: string | string[];
  properties?: Record<string, Shape>;
  additionalProperties?: Shape | boolean;
  items?: Shape;
  discriminator?: { propertyName: string };
  oneOf?: Shape[];
  /** A choice between two shapes by the fields that are there. */
  if?: { required?: string[] };
  then?: Shape;
  else?: Shape;
  definitions?: Record<string, Shape>;
}

export const takesText = (shape?: Shape) =>
  Array.isArray(shape?.type) && shape.type.includes('boolean') && shape.type.includes('string');

/** The shape that applies to a value, past references and choices between variants. */
export function shapeFor(value: unknown, shape: Shape | undefined, root: Shape): Shape | undefined {
  if (shape?.then) {
    const isMet = isObject(value) && shape.if?.required?.every((name) => name in value);
    return shapeFor(value, isMet ? shape.then : shape.else, root);
  }
  const target = shape?.$ref ? root.definitions?.[shape.$ref.slice('#/definitions/'.length)] : shape;
  const tag = target?.discriminator?.propertyName;
  if (!tag) return target;
  return target.oneOf?.find((variant) => isObject(value) && variant.properties?.[tag]?.const === value[tag]);
}

export function childShape(shape: Shape | undefined, key: string | number): Shape | undefined {
  if (shape?.sentAsTyped) return shape;
  if (typeof key === 'number') return shape?.items;
  if (shape?.properties && Object.hasOwn(shape.properties, key)) return shape.properties[key];
  return typeof shape?.additionalProperties === 'object' ? shape.additionalProperties : undefined;
}

/** Reads each scalar as text where the schema wants text, and as its value everywhere else. */
export function resolveScalars(value: unknown, declared: Shape | undefined, root: Shape): unknown {
  const shape = shapeFor(value, declared, root);
  if (value instanceof RawScalar) {
    if (shape?.keepsSpelling) return value;
    // JSON has no infinity and no NaN.
    const finite = typeof value.value !== 'number' || Number.isFinite(value.value);
    if (takesText(shape) || !finite) return value.source;
    const isSpelled = shape?.sentAsTyped && isNumeric(value.value) && isNumber(value.source);
    return isSpelled ? new SpelledNumber(value.value, value.source) : value.value;
  }
  if (typeof value === 'number' || typeof value === 'boolean' || value instanceof ExactNumber) {
    return takesText(shape) ? String(value) : value;
  }
  return mapChildren(value, (child, key) => resolveScalars(child, childShape(shape, key), root));
}

/** Reads each scalar as its value, where no schema says that text is wanted. */
export const plainValue = (value: unknown) => resolveScalars(value, undefined, {});

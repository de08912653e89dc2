/** Fills placeholders, wherever their values come from. */
import { asText } from '../runner/values/json.ts';
import { isContainer, mapChildren } from '../runner/values/values.ts';
import { FilterError } from './filters/definition.ts';
import { type Derivation, filtered } from './filters/filters.ts';
import { hasPlaceholder, type Placeholder, parseTemplate, placeholderText } from './placeholders.ts';
import { plainValue, RawScalar } from './source/raw-scalar.ts';

export type Lookup = (placeholder: Placeholder) => unknown;

export const spelling = (value: unknown) => (value instanceof RawScalar ? value.source : asText(value));

/**
 * A text with its placeholders filled. One that is only a placeholder gives the value itself, of whatever type.
 * With `encode`, the text is an address or a path: a list or an object in it would lead nowhere, and is refused.
 */
export function fillText(text: string, lookup: Lookup, encode?: (value: string, from: Placeholder) => string): unknown {
  if (!hasPlaceholder(text)) return text;
  const parts = parseTemplate(text);
  const read = encode ? singly(lookup, 'a path or a URL') : lookup;
  if (parts.length === 1 && typeof parts[0] === 'object') return read(parts[0]);
  return parts
    .map((part) => (typeof part === 'string' ? part : (encode ?? String)(spelling(read(part)), part)))
    .join('');
}

/** Refuses lists and objects, for a place where their JSON would match nothing and so prove an absence. */
export const singly =
  (lookup: Lookup, place: string): Lookup =>
  (placeholder) => {
    const value = lookup(placeholder);
    if (value instanceof RawScalar || !isContainer(value)) return value;
    const what = Array.isArray(value) ? 'a list, as a path with a selector always gives' : 'an object';
    throw new Error(`${placeholderText(placeholder)} is ${what}; only a single value can stand in ${place}`);
  };

export const fill = (value: unknown, lookup: Lookup): unknown =>
  typeof value === 'string' ? fillText(value, lookup) : mapChildren(value, (child) => fill(child, lookup));

/** Makes a lookup of names one of whole placeholders, with literals and filters. That throws `FilterError`. */
export function withFilters(read: Lookup, onDerived?: (output: unknown, derivation: Derivation) => void): Lookup {
  const lookup: Lookup = (placeholder) => {
    const pieces: unknown[] = [];
    const readPiece: Lookup = (inner) => {
      pieces.push(lookup(inner));
      return pieces.at(-1);
    };
    const value = placeholder.literal === undefined ? read(placeholder) : fill(placeholder.literal, readPiece);
    if (!placeholder.filters) return value;
    const input = value instanceof RawScalar ? value : plainValue(value);
    const calls = placeholder.filters.map(({ name, args }) => ({
      name,
      args: args.map((arg) => spelling(fillText(arg, lookup))),
    }));
    try {
      const output = filtered(input, calls);
      onDerived?.(output, {
        input: input instanceof RawScalar ? input.source : input,
        calls,
        pieces: pieces.map(spelling),
      });
      return output;
    } catch (error) {
      throw error instanceof FilterError
        ? new FilterError(`in ${placeholderText(placeholder)}, ${error.message}`)
        : error;
    }
  };
  return lookup;
}

/** For a text whose only placeholders are literals. */
export const literalsOnly = withFilters((placeholder) => {
  throw new FilterError(`${placeholderText(placeholder)} cannot be read here`);
});

export const fillLiterals = (text: string) => spelling(fillText(text, literalsOnly));

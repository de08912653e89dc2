import { isHttp } from '../../environments/addresses.ts';
import type { Environment } from '../../environments/environment.ts';
import type { Filling, Registry } from '../../kinds/definition.ts';
import { operandProblem } from '../../manifest-schema/assertion-rules.ts';
import { conform } from '../../manifest-schema/conform.ts';
import { operators } from '../../manifest-schema/operators.ts';
import {
  hasPlaceholder,
  type Placeholder,
  parseTemplate,
  placeholderText,
} from '../../manifest-schema/placeholders.ts';
import { RawScalar, resolveScalars } from '../../manifest-schema/source/raw-scalar.ts';
import type { AnySpec, Assertion, Step } from '../../manifest-schema/types.ts';
import { formatOf } from '../../manifest-schema/validate.ts';
import { unicodeEscape } from '../values/escape.ts';
import { asText } from '../values/json.ts';
import { type Fields, isObject, mapChildren } from '../values/values.ts';

export type Lookup = (placeholder: Placeholder) => unknown;

/** What `${TARGET.KEY}` stands for, if it has a value. */
export const targetValue = ({ scope, key }: Placeholder, { targets }: Environment) =>
  targets.get(scope)?.values.get(key);

/**
 * A text with its placeholders filled. One that is only a placeholder gives the value itself, of whatever type.
 * With `encode`, the text is an address or a path: a list or an object in it would lead nowhere, and is refused.
 */
export function fillText(text: string, lookup: Lookup, encode?: (value: string) => string): unknown {
  if (!hasPlaceholder(text)) return text;
  const parts = parseTemplate(text);
  const read = encode ? singly(lookup, 'a path or a URL') : lookup;
  if (parts.length === 1 && typeof parts[0] === 'object') return read(parts[0]);
  return parts.map((part) => (typeof part === 'string' ? part : (encode ?? String)(spelling(read(part))))).join('');
}

/** Refuses lists and objects, for a place where their JSON would match nothing and so prove an absence. */
const singly =
  (lookup: Lookup, place: string): Lookup =>
  (placeholder) => {
    const value = lookup(placeholder);
    if (value instanceof RawScalar || !(Array.isArray(value) || isObject(value))) return value;
    const what = Array.isArray(value) ? 'a list, as a path with a selector always gives' : 'an object';
    throw new Error(`${placeholderText(placeholder)} is ${what}; only a single value can stand in ${place}`);
  };

const spelling = (value: unknown) => (value instanceof RawScalar ? value.source : asText(value));

const fill = (value: unknown, lookup: Lookup): unknown =>
  typeof value === 'string' ? fillText(value, lookup) : mapChildren(value, (child) => fill(child, lookup));

function inUrlPath(value: string): string {
  // These segments would lead to another resource, however they are encoded.
  if (/(^|\/)\.\.?(\/|$)/.test(value)) throw new Error('a value for the path holds a . or .. segment');
  return encodeURIComponent(value.toWellFormed()).replaceAll('%2F', '/');
}

/** A path that was only a placeholder may turn out a whole URL. */
function fillFields(fields: object, lookup: Lookup, filling: Record<string, Filling> = {}): Fields {
  const filled = mapChildren(fields, (value, field) => {
    const mode = Object.hasOwn(filling, field) ? filling[field] : undefined;
    if (field === 'assertions' || mode === 'never') return value;
    if (mode === 'path' || mode === 'url') return fillText(String(value), lookup, mode === 'path' ? inUrlPath : String);
    return fill(value, mode ? singly(lookup, 'an element') : lookup);
  }) as Fields;
  if (filling.path !== 'path' || typeof filled.path !== 'string' || !isHttp(filled.path)) return filled;
  const { path, ...others } = filled;
  return { ...others, url: path };
}

function isOnlyTextChanged(written: unknown, filled: unknown): boolean {
  if (written === filled) return true;
  if (typeof written === 'string') return typeof filled === 'string';
  if (written === undefined) return false;
  for (const key in filled as Fields)
    if (!isOnlyTextChanged((written as Fields)[key], (filled as Fields)[key])) return false;
  return true;
}

/** Values of the wrong type are caught here, and numbers become text where text is wanted. */
function checked(kind: string, written: object, spec: object, registry: Registry): AnySpec {
  if (isOnlyTextChanged(written, spec)) return spec as AnySpec;
  const { value, findings } = conform({ kind, spec }, formatOf('step', registry), true);
  if (findings[0]) throw new Error(`with its placeholders filled, ${findings[0].message}`);
  return (value as Step).spec;
}

/** A step's spec, filled but for its assertions and its own steps, which may read what it has yet to capture. */
export const fillSpec = ({ kind, spec, definition }: Step, lookup: Lookup, registry: Registry) =>
  checked(kind, spec, fillFields(spec, lookup, definition.filling), registry);

/** Fills one of a kind's own steps, wrapped in a spec so that it can be validated. */
export const fillOwnStep = (
  { name, filling }: Pick<Step['definition'], 'name' | 'filling'>,
  own: object,
  lookup: Lookup,
  registry: Registry,
) =>
  checked(name, { steps: [own] }, { steps: [fillFields(own, lookup, filling)] }, registry) as AnySpec & {
    steps: [object];
  };

/** Escapes each value, so that it cannot close a quoted name or literal in the path. */
export const fillPath = (path: string, lookup: Lookup) =>
  asText(fillText(path, lookup, (value) => value.replace(/["'\\\n\r\t]/g, unicodeEscape)));

export function fillAssertion(assertion: Assertion, lookup: Lookup): Assertion {
  const filled = mapChildren(assertion, (value, field) => {
    if (field === 'path') return fillPath(String(value), lookup);
    if (field === 'message') return spelling(fill(value, lookup));
    const isAbsentText =
      operators[assertion.op].negative && typeof value === 'string' && parseTemplate(value).length > 1;
    return resolveScalars(
      fill(value, isAbsentText ? singly(lookup, 'a text that is to be absent') : lookup),
      undefined,
      {},
    );
  }) as Assertion;
  const problem = filled.value !== assertion.value && operandProblem(filled);
  if (problem)
    throw new Error(`with its placeholders filled, the assertion on ${assertion.path} is invalid: ${problem}`);
  return filled;
}

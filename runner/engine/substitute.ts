import type { Environment } from '../../environments/environment.ts';
import { operandProblem } from '../../manifest-schema/assertion-rules.ts';
import { conform, type Format } from '../../manifest-schema/conform.ts';
import {
  hasPlaceholder,
  type Placeholder,
  parseTemplate,
  placeholderText,
} from '../../manifest-schema/placeholders.ts';
import { RawScalar, resolveScalars } from '../../manifest-schema/source/raw-scalar.ts';
import type { Assertion, BrowserStep, Step } from '../../manifest-schema/types.ts';
import { browserStepFormat, stepFormat } from '../../manifest-schema/validate.ts';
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
  // No encoding keeps these from leading to another resource.
  if (/(^|\/)\.\.?(\/|$)/.test(value)) throw new Error('a value for the path holds a . or .. segment');
  return encodeURIComponent(value.toWellFormed()).replaceAll('%2F', '/');
}

/** Fills the fields of an HTTP spec or an `open` step. A path that was only a placeholder may turn out a whole URL. */
function fillFields(fields: object, lookup: Lookup, leave: string[] = []): object {
  const filled = mapChildren(fields, (value, field) => {
    if (leave.includes(String(field))) return value;
    if (field === 'element') return fill(value, singly(lookup, 'an element'));
    if (field !== 'path' && field !== 'url') return fill(value, lookup);
    return fillText(String(value), lookup, field === 'path' ? inUrlPath : String);
  }) as { path?: unknown };
  if (typeof filled.path !== 'string' || !/^https?:\/\//i.test(filled.path)) return filled;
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
function checked<T>(written: T, filled: unknown, format: Format): T {
  if (filled === written || isOnlyTextChanged(written, filled)) return filled as T;
  const { value, findings } = conform(filled, format, true);
  if (findings[0]) throw new Error(`with its placeholders filled, ${findings[0].message}`);
  return value as T;
}

/** A step's spec, filled but for its assertions and browser steps, which may read what it has yet to capture. */
export function fillSpec({ kind, spec }: Step, lookup: Lookup): Step['spec'] {
  const filled = fillFields(spec, lookup, kind === 'sql' ? ['assertions', 'query'] : ['assertions', 'steps']);
  return filled === spec ? spec : checked({ kind, spec }, { kind, spec: filled }, stepFormat).spec;
}

export const fillBrowserStep = (step: BrowserStep, lookup: Lookup) =>
  checked(step, fillFields(step, lookup), browserStepFormat);

/** A value cannot end a quoted name or literal that it stands in. */
export const fillPath = (path: string, lookup: Lookup) =>
  asText(fillText(path, lookup, (value) => value.replace(/["'\\\n\r\t]/g, unicodeEscape)));

export function fillAssertion(assertion: Assertion, lookup: Lookup): Assertion {
  const filled = mapChildren(assertion, (value, field) => {
    if (field === 'path') return fillPath(String(value), lookup);
    if (field === 'message') return spelling(fill(value, lookup));
    const isAbsentText = assertion.op.startsWith('not') && typeof value === 'string' && parseTemplate(value).length > 1;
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

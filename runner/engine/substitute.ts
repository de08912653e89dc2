import type { Environment } from '../../environments/environment.ts';
import { whyUnset } from '../../environments/resolver.ts';
import { operandProblem } from '../../manifest-schema/assertion-rules.ts';
import { conform, type Format } from '../../manifest-schema/conform.ts';
import {
  hasPlaceholder,
  type Placeholder,
  parseTemplate,
  placeholderText,
} from '../../manifest-schema/placeholders.ts';
import { AsTyped, readAsTyped } from '../../manifest-schema/source/as-typed.ts';
import { didYouMean } from '../../manifest-schema/suggest.ts';
import type { Assertion, BrowserStep, Step } from '../../manifest-schema/types.ts';
import { browserStepFormat, stepFormat } from '../../manifest-schema/validate.ts';
import { unicodeEscape } from '../../manifest-schema/values/escape.ts';
import { asText } from '../../manifest-schema/values/json.ts';
import { type Fields, mapChildren } from '../../manifest-schema/values/values.ts';

export type Lookup = (placeholder: Placeholder) => unknown;

/** What `${TARGET.KEY}` stands for, or why it has no value. */
export function targetValue(placeholder: Placeholder, { targets }: Environment) {
  const { scope, key } = placeholder;
  const target = targets.get(scope);
  if (!target) return `${placeholderText(placeholder)} has no value: ${noSuchTarget(scope, targets)}`;
  return (
    target.values.get(key) ??
    whyUnset(target, key) + (target.unset.has(key) ? '' : didYouMean(key, target.values.keys()))
  );
}

export const noSuchTarget = (name: string, targets: Environment['targets']) =>
  `the environment has no target "${name}"${didYouMean(name, targets.keys())}`;

/** A text with its placeholders filled. One that is only a placeholder gives the value itself, of whatever type. */
export function fillText(text: string, lookup: Lookup, encode = (value: string) => value): unknown {
  if (!hasPlaceholder(text)) return text;
  const parts = parseTemplate(text);
  if (parts.length === 1 && typeof parts[0] === 'object') return lookup(parts[0]);
  return parts.map((part) => (typeof part === 'string' ? part : encode(spelling(lookup(part))))).join('');
}

const spelling = (value: unknown) => (value instanceof AsTyped ? value.source : asText(value));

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
    return field === 'path' ? fillText(String(value), lookup, inUrlPath) : fill(value, lookup);
  }) as { path?: unknown };
  if (typeof filled.path !== 'string' || !/^https?:\/\//i.test(filled.path)) return filled;
  const { path, ...others } = filled;
  return { ...others, url: path };
}

function isOnlyTextChanged(written: unknown, filled: unknown): boolean {
  if (written === filled) return true;
  if (typeof written === 'string') return typeof filled === 'string';
  for (const key in filled as Fields)
    if (!isOnlyTextChanged((written as Fields)?.[key], (filled as Fields)[key])) return false;
  return written !== undefined;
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
    return field === 'message' ? spelling(fill(value, lookup)) : readAsTyped(fill(value, lookup), undefined, {});
  }) as Assertion;
  const problem = filled.value !== assertion.value && operandProblem(filled);
  if (problem)
    throw new Error(`with its placeholders filled, the assertion on ${assertion.path} is invalid: ${problem}`);
  return filled;
}

import { isHttp } from '../../environments/addresses.ts';
import type { Filling, Registry } from '../../kinds/definition.ts';
import { operandProblem } from '../../manifest-schema/assertion-rules.ts';
import { conform, formatOf } from '../../manifest-schema/conform.ts';
import { fill, fillText, type Lookup, singly, spelling } from '../../manifest-schema/fill.ts';
import { operators } from '../../manifest-schema/operators.ts';
import { endOfPath } from '../../manifest-schema/path-text.ts';
import {
  escapePlaceholders,
  hasPlaceholder,
  literalSource,
  type Placeholder,
  parseTemplate,
} from '../../manifest-schema/placeholders.ts';
import { plainValue } from '../../manifest-schema/source/raw-scalar.ts';
import type { AnySpec, Assertion, Step } from '../../manifest-schema/types.ts';
import { unicodeEscape } from '../values/escape.ts';
import { asText } from '../values/json.ts';
import { type Fields, mapChildren } from '../values/values.ts';

function inUrlPath(value: string, { filters }: Placeholder): string {
  // These segments would lead to another resource, however they are encoded.
  if (/(^|\/)\.\.?(\/|$)/.test(value)) throw new Error('a value for the path holds a . or .. segment');
  if (filters?.at(-1)?.name === 'urlEncode') return value;
  return encodeURIComponent(value.toWellFormed()).replaceAll('%2F', '/');
}

/** Fills each field as `filling` says. If `path` is a placeholder that gives a whole URL, it becomes `url`. */
function fillFields(fields: object, lookup: Lookup, filling: Record<string, Filling> = {}): Fields {
  const filled = mapChildren(fields, (value, field) => {
    const mode = Object.hasOwn(filling, field) ? filling[field] : undefined;
    if (field === 'assertions' || mode === 'never') return value;
    if (mode === 'path' || mode === 'url') return fillText(String(value), lookup, mode === 'path' ? inUrlPath : String);
    return fill(value, mode ? singly(lookup, 'an element') : lookup);
  }) as Fields;
  if (filling.path !== 'path' || typeof filled.path !== 'string' || !isHttp(filled.path)) return filled;
  // Where a URL may be written as the path, it stays the path.
  if (isHttp(String((fields as Fields).path))) return filled;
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

/** Fills a path so that no value can close a quoted name, a literal or a filter's argument. */
export function fillPath(path: string, lookup: Lookup): string {
  if (!hasPlaceholder(path)) return path;
  const end = endOfPath(path);
  const inArguments = parseTemplate(path.slice(end)).map((part) => {
    if (typeof part === 'string') return escapePlaceholders(part);
    const value = spelling(singly(lookup, "a filter's argument")(part));
    return /^$|["'\\${}(),|\s]/.test(value) ? literalSource(value) : value;
  });
  const base = fillText(path.slice(0, end), lookup, (value) => value.replace(/["'\\\n\r\t]/g, unicodeEscape));
  return asText(base) + inArguments.join('');
}

export function fillAssertion(assertion: Assertion, lookup: Lookup): Assertion {
  const filled = mapChildren(assertion, (value, field) => {
    if (field === 'path') return fillPath(String(value), lookup);
    if (field === 'message') return spelling(fill(value, lookup));
    const isAbsentText =
      operators[assertion.op].negative && typeof value === 'string' && parseTemplate(value).length > 1;
    return plainValue(fill(value, isAbsentText ? singly(lookup, 'a text that is to be absent') : lookup));
  }) as Assertion;
  const problem = filled.value !== assertion.value && operandProblem(filled);
  if (problem)
    throw new Error(`with its placeholders filled, the assertion on ${assertion.path} is invalid: ${problem}`);
  return filled;
}

/**
 * Tells, without compiling it, that an everyday JSON Schema is valid. Compiling each one would be much of the time that
 * a generated manifest takes to validate: see docs/performance.md.
 */

import { isNumeric } from '../runner/values/numbers.ts';
import { type Fields, isObject, typeNames } from '../runner/values/values.ts';
import { patternProblem } from './patterns.ts';
import { sharedName } from './shared-schemas.ts';

type Check = (value: unknown) => boolean;

const isText: Check = (value) => typeof value === 'string';
const isCount: Check = (value) => Number.isInteger(value) && Number(value) >= 0;
const isBound: Check = (value) => isNumeric(value) && (typeof value !== 'number' || Number.isFinite(value));
const isSetOf = (value: unknown, check: Check): value is unknown[] =>
  Array.isArray(value) && value.every(check) && new Set(value).size === value.length;
const isType: Check = (value) => typeNames.includes(value as string);
export const isPattern: Check = (value) => typeof value === 'string' && !patternProblem(value);

/** The keywords that check a value and hold no schema, each with the test of what it may be set to. */
export const plainKeywords = new Map<string, Check>([
  ['type', (value) => isType(value) || (isSetOf(value, isType) && value.length > 0)],
  ['format', isText],
  ['enum', (value) => Array.isArray(value) && value.length > 0],
  ['const', () => true],
  ['pattern', isPattern],
  ['required', (value) => isSetOf(value, isText)],
  ['dependentRequired', (value) => isObject(value) && Object.values(value).every((names) => isSetOf(names, isText))],
  ['uniqueItems', (value) => typeof value === 'boolean'],
  ['multipleOf', (value) => isBound(value) && Number(value) > 0],
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'].map((name) => [name, isBound] as const),
  ...['Length', 'Items', 'Properties', 'Contains'].flatMap((name) => [
    [`min${name}`, isCount] as const,
    [`max${name}`, isCount] as const,
  ]),
]);

/** False does not mean invalid: the schema must then be compiled to find out. */
export function isPlainlyValid(root: unknown): boolean {
  const $defs = isObject(root) && isObject(root.$defs) ? root.$defs : {};
  const isDefined = (reference: unknown) => {
    const name = /^#\/\$defs\/([\w.-]+)$/.exec(String(reference))?.[1] ?? '';
    const target = reference === '#' ? root : Object.hasOwn($defs, name) && $defs[name];
    // References that lead only to references may go round in a circle.
    return (
      isText(reference) &&
      isObject(target) &&
      (!('$ref' in target) || (target !== root && target.$ref === '#' && !('$ref' in (root as Fields))))
    );
  };
  const holds = (keyword: string, value: unknown): boolean => {
    switch (keyword) {
      case '$ref':
        return sharedName(value) !== undefined || isDefined(value);
      case 'items':
      case 'additionalProperties':
      case 'not':
        return isPlain(value);
      case 'properties':
      case '$defs':
        return isObject(value) && Object.values(value).every(isPlain);
      case 'allOf':
      case 'anyOf':
      case 'oneOf':
        return Array.isArray(value) && value.length > 0 && value.every(isPlain);
      default:
        return plainKeywords.get(keyword)?.(value) ?? false;
    }
  };
  const isPlain: Check = (schema) =>
    typeof schema === 'boolean' ||
    (isObject(schema) && Object.keys(schema).every((keyword) => holds(keyword, schema[keyword])));
  return isPlain(root);
}

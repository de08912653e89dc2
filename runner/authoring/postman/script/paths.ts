/** Writes the steps of a path, including the selector for an item that a script has searched for. */
import { through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import { isSecretVariable } from '../../convert/variables.ts';
import type { Atom, Claim } from './claims.ts';

/** Stands for the item that a loop is at. */
export const anyItem = Symbol('item');
export type Key = string | number | typeof anyItem;

export function stepOf(key: Key): string {
  if (key === anyItem) refuse("this use of a list's item");
  if (typeof key === 'number') return `[${key}]`;
  return /^[A-Za-z_][\w-]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

const signs: Record<string, string> = { greaterThan: '>', atLeast: '>=', lessThan: '<', atMost: '<=' };
/** A selector cannot ask whether a value is truthy, but a flag that is so is true. */
const isFlag = /^(is|has|can|in)[A-Z_]|(ed|able|ctive|default|primary|public|done)$/;
const unknown = () => refuse('this search in a list');

export function selectorOf(claim: Claim): string {
  return claim === true ? '[*]' : `[?(${conditionOf(claim, true)})]`;
}

function conditionOf(claim: Claim, isWhole = false): string {
  if (typeof claim === 'boolean') return unknown();
  if ('not' in claim) return claim.not.wider ? unknown() : `!(${conditionOf(claim.not, true)})`;
  const [parts, sign] =
    'at' in claim
      ? comparisonsOf(claim)
      : 'all' in claim
        ? [claim.all.map((part) => conditionOf(part)), '&&']
        : [claim.any.map((part) => conditionOf(part)), '||'];
  return parts.length > 1 && !isWhole ? `(${parts.join(` ${sign} `)})` : parts.join(` ${sign} `);
}

function comparisonsOf({ at, plain, isStricter, wider }: Atom): [string[], string] {
  const { op = '', value, path } = plain?.at(-1) ?? {};
  if (isStricter || path || !at.keys.includes(anyItem)) unknown();
  const field = `@${at.keys
    .slice(at.keys.indexOf(anyItem) + 1)
    .map(stepOf)
    .join('')
    .replace(/\.([\w-]*-[\w-]*)/g, '["$1"]')}`;
  if (op === 'exists' || (op === 'notEquals' && value === null))
    return [op === 'exists' ? [field] : [field, `${field} != null`], '&&'];
  if (op === 'truthy' && isFlag.test(String(at.keys.at(-1)))) return [[`${field} == true`], ''];
  if (Object.hasOwn(signs, op) && typeof value === 'number') return [[`${field} ${signs[op]} ${value}`], ''];
  const values = op === 'equals' ? [value] : op === 'oneOf' ? (value as unknown[]) : unknown();
  // A path is written as it is.
  const isSecret = (one: unknown) =>
    typeof one === 'string' && !/^\0\w+\0$/.test(one) && isSecretVariable(String(at.keys.at(-1)), one);
  if (values.some(isSecret)) unknown();
  // Of all that is `==` to a value, a script means that value as a text or as a number.
  const meant = wider ? values.filter((one) => !Array.isArray(one) && String(one) === String(values[0])) : values;
  return [meant.map((one) => equalTo(field, one)), '||'];
}

function equalTo(field: string, value: unknown): string {
  if (typeof value !== 'string')
    return typeof value === 'object' && value !== null ? unknown() : `${field} == ${value}`;
  if (/['\\\n\r\t]/.test(value)) unknown();
  if (!/^\0\w+\0$/.test(value)) return `${field} == '${value}'`;
  // A placeholder in a path loses its type, so it is tried as a text and, if it can be one, as a number.
  const number = through(`${value} null`, String.raw`regex("^(?:0|-?[1-9]\d*)(?= null$)|null$")`);
  return `${field} != null && (${field} == '${value}' || ${field} == ${number})`;
}

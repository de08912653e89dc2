/** Writes the steps of a path, including the selector for an item that a script has searched for. */
import { through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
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

function comparisonsOf({ at, plain, isStricter }: Atom): [string[], string] {
  const { op = '', value, path } = plain?.at(-1) ?? {};
  if (isStricter || path || !at.keys.includes(anyItem)) unknown();
  const field = `@${at.keys
    .slice(at.keys.indexOf(anyItem) + 1)
    .map(stepOf)
    .join('')
    .replace(/\.([\w-]*-[\w-]*)/g, '["$1"]')}`;
  if (op === 'exists' || (op === 'notEquals' && value === null))
    return [op === 'exists' ? [field] : [field, `${field} != null`], '&&'];
  if (op === 'truthy') return [[field, ...['false', 'null', '0', "''"].map((one) => `${field} != ${one}`)], '&&'];
  if (Object.hasOwn(signs, op) && typeof value === 'number') return [[`${field} ${signs[op]} ${value}`], ''];
  const values = op === 'equals' ? [value] : op === 'oneOf' ? (value as unknown[]) : unknown();
  // A list of which JavaScript makes the same text is no item that a script means.
  const literals = values.filter((one) => op === 'equals' || !Array.isArray(one)).flatMap((one) => literalsOf(one));
  return [[...new Set(literals)].map((literal) => `${field} == ${literal}`), '||'];
}

/** A placeholder in a path loses its type, so it is tried as a text and as a number. */
function literalsOf(value: unknown): string[] {
  if (typeof value === 'object' && value !== null) unknown();
  if (typeof value !== 'string') return [String(value)];
  if (/['\\\n\r\t]/.test(value)) unknown();
  if (!/^\0\w+\0$/.test(value)) return [`'${value}'`];
  return [`'${value}'`, through(`${value} -1`, String.raw`regex("^(?:.*\D.* )?(-?\d+)")`)];
}

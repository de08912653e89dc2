/** The questions that scripts ask of values, as claims. */

import { STATUS_CODES } from 'node:http';
import { typeOf } from '../../../values/values.ts';
import { through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import { ofChosen } from './choices.ts';
import { all, any, atom, type Claim, not, type Plain } from './claims.ts';
import {
  alikeOf,
  alikeOfVariable,
  numeric,
  orAList,
  perhapsAlike,
  perhapsNumeric,
  perhapsOrdered,
} from './coercion.ts';
import {
  afterwards,
  between,
  computed,
  equalsCopy,
  holdsLowered,
  joinsNoList,
  keeps,
  keepsSome,
} from './comparisons.ts';
import { anyItem } from './paths.ts';
import { hasNoRepeats, isInEach, isMultiple } from './schemas.ts';
import {
  Choice,
  Closure,
  Copy,
  Datum,
  dataOf,
  Filtered,
  isPrimitive,
  Named,
  Read,
  Symbolic,
  Text,
  Truth,
} from './values.ts';

export const status = new Read('status');
export const isNamed = (value: unknown, name: string): value is Named => value instanceof Named && value.name === name;
export const isText = ({ root }: Read) => /^(text$|headers|cookies)/.test(root) && !root.includes(' | ');

/** A variable is judged by what the files say that it holds. */
export function settled(value: unknown): unknown {
  if (value instanceof Datum) refuse("a condition on a data file's value");
  return value instanceof Text && value.about.given ? value.about.given.value : value;
}

export function isDefined(value: unknown): Claim {
  if (value instanceof Choice) return ofChosen(value, isDefined);
  if (value instanceof Named && /^(found index|parsed date|saved expiry|errors)$/.test(value.name)) return true;
  // The environment must give the one, and the other is made of a text.
  if (value instanceof Datum || isNamed(value, 'lowered')) return true;
  if (value instanceof Read)
    return atom(value, {}, { op: 'exists' }, value.isJson ? {} : { opposite: { op: 'missing' } });
  return value instanceof Named ? computed() : settled(value) !== undefined;
}

export function isPresent(value: unknown): Claim {
  if (value instanceof Choice) return ofChosen(value, isPresent);
  if (isNamed(value, 'match')) return truthy(value);
  if (!(value instanceof Read)) return all(isDefined(value), settled(value) !== null);
  if (!value.isJson) return isDefined(value);
  return atom(value, { not: { type: 'null' } }, { op: 'notEquals', value: null });
}

export function truthy(value: unknown): Claim {
  if (value instanceof Truth) return value.claim;
  if (value instanceof Choice) return value.of ? truthy(value.of) : ofChosen(value, truthy);
  if (isNamed(value, 'count')) return keepsSome(value.of as Filtered);
  if (isNamed(value, 'match')) return truthy(value.of);
  if (value instanceof Named)
    return /^(pm(\.response|\.request\.body)?|saved expiry|errors)$/.test(value.name) || computed();
  // A capture may be 0 or false, and so may a part of one.
  const known = settled(value);
  if (known instanceof Text && !(known.about.type ?? known.about.insist)) computed();
  if (value instanceof Text) value.about.insist?.({ op: 'truthy' });
  if (!(value instanceof Read)) return Boolean(known);
  if (value.how.isLength) return ordered(value, '>', 0);
  return atom(value, { not: { enum: [false, 0, '', null] } }, { op: 'truthy' });
}

/** Verdict does not keep a status's reason phrase, so the standard one stands for its code. */
export function hasReason(test: (phrase: string) => boolean): Claim {
  const codes = Object.keys(STATUS_CODES).filter((code) => test(STATUS_CODES[code] as string));
  return codes.length > 0 ? atom(status, { enum: codes.map(Number) }) : refuse('a reason phrase that is not standard');
}

export function equals(left: unknown, right: unknown, how: 'strict' | 'deep' | 'loose' = 'strict'): Claim {
  if (right instanceof Truth && typeof right.claim === 'boolean') return equals(left, right.claim, how);
  if (left instanceof Choice) return ofChosen(left, (one) => equals(one, right, how));
  if (right instanceof Choice) return ofChosen(right, (one) => equals(left, one, how));
  if (left instanceof Copy && !(right instanceof Copy)) return equals(right, left, how);
  if (right instanceof Copy) return how !== 'deep' ? computed() : equalsCopy(left, right);
  const rank = (value: unknown) => (value instanceof Text ? 1 : value instanceof Symbolic ? 2 : 0);
  if (rank(left) < rank(right)) return equals(right, left, how);
  if (isNamed(right, 'distinct count') && left instanceof Read) return equals(right, left);
  if (isNamed(left, 'distinct count') && right instanceof Read && right.id === lengthOf(left.of as Read).id)
    return hasNoRepeats(left.of as Read);
  if (left instanceof Truth) return typeof right === 'boolean' ? (right ? left.claim : not(left.claim)) : computed();
  if (isNamed(left, 'typeof') && typeof right === 'string')
    return right === 'object'
      ? any(...['object', 'array', 'null'].map((type) => hasType(left.of, type)))
      : right !== 'array' && hasType(left.of, right);
  if (isNamed(left, 'lowered') && typeof right === 'string') return holdsLowered(left, right, true);
  if (isNamed(left, 'reason') && typeof right === 'string') return hasReason((phrase) => phrase === right);
  if (isNamed(left, 'reason') && typeof right === 'number') return false;
  if (isNamed(left, 'indexOf') && right === -1) return not(truthy(left.of));
  if (isNamed(left, 'found index') && (right === -1 || right === null)) return false;
  if ((isNamed(left, 'errors') || left instanceof Filtered) && right === null) return false;
  if (isNamed(left, 'count') && typeof right === 'number')
    return right === 0 ? not(truthy(left)) : keeps(left.of, right, right);
  if (isNamed(left, 'date text') && right === 'Invalid Date') return not(isNumeric(left.of));
  if (isNamed(left, 'remainder') && right === 0) return isMultiple(...(left.of as [Read, number]), how === 'deep');
  if (isNamed(left, 'match') && right === null) return not(truthy(left));
  if (how === 'loose' && (right === null || right === undefined)) return not(isPresent(left));
  if (right === undefined) return not(isDefined(left));
  if (!(left instanceof Read)) {
    if (left instanceof Text && right instanceof Text && left.text === right.text) return true;
    if (settled(left) instanceof Text && (right === null || right === '')) return false;
    const [a, b] = [settled(left), settled(right)];
    if (!isPrimitive(a) || !isPrimitive(b)) return computed();
    // biome-ignore lint/suspicious/noDoubleEquals: it is what the script says
    return how === 'loose' ? a == b : a === b;
  }
  if (how !== 'loose' && right instanceof Read && left.root === 'body' && right.root === `${left.path} | string`)
    return hasType(left, 'string');
  if (right instanceof Read) return left.id === right.id || between(left, '==', right, how);
  if (right instanceof Symbolic && !(right instanceof Text)) return computed();
  if (right instanceof Text && right.about.captures) return all(afterwards(left, 'equals', right), joinsNoList(right));
  if (how !== 'deep' && !isPrimitive(right) && !(right instanceof Text)) return false;
  if (left.how.isLength && typeof right === 'number') return sized(left, right, right);
  if (right instanceof Datum && left.root === 'status')
    return equals(left, new Text(through(right.text, 'string | number')));
  if (right instanceof Datum || (how === 'loose' && right instanceof Text)) {
    // A list's item goes through no filter.
    if (left.keys.includes(anyItem) && left.how.found === undefined) {
      const alike = alikeOfVariable(dataOf(right) as string);
      const wider = { anyOf: [{ enum: alike }, { type: ['array', 'boolean'] }] };
      return atom(left, { enum: alike }, { op: 'equals', value: dataOf(right) }, { wider });
    }
    const value = through(dataOf(right) as string, 'string');
    const wider = orAList({ const: value });
    return atom(left.through('string'), { const: value }, { op: 'equals', value }, { wider });
  }
  const value = dataOf(right);
  if (how === 'loose') {
    const alike = alikeOf(value);
    const plain: Plain = alike.length > 1 ? { op: 'oneOf', value: alike } : { op: 'equals', value };
    return atom(left, { enum: alike }, plain, { wider: perhapsAlike(value) });
  }
  if (value === null && isText(left)) return false;
  const opposite: Plain | undefined = value === null ? { op: 'notEquals', value } : undefined;
  return all(isInEach(left), atom(left, { const: value }, { op: 'equals', value }, { opposite }));
}

export function isOneOf(subject: unknown, options: unknown): Claim {
  if (!Array.isArray(options)) return computed();
  if (!(subject instanceof Read) || options.includes(undefined) || options.length === 0)
    return any(...options.map((option) => equals(subject, option)));
  return atom(subject, { enum: dataOf(options) }, { op: 'oneOf', value: dataOf(options) });
}

const orders = {
  '>': ['greaterThan', 'exclusiveMinimum', '<'],
  '>=': ['atLeast', 'minimum', '<='],
  '<': ['lessThan', 'exclusiveMaximum', '>'],
  '<=': ['atMost', 'maximum', '>='],
} as const;
export type Order = keyof typeof orders;

export function ordered(left: unknown, sign: Order, right: unknown): Claim {
  const [op, keyword, mirrored] = orders[sign];
  if (left instanceof Choice) return ofChosen(left, (one) => ordered(one, sign, right));
  const isOfResponse = (value: unknown) => value instanceof Read || value instanceof Named;
  if (!isOfResponse(left) && isOfResponse(right)) return ordered(right, mirrored, left);
  const asksIfFound = ['>-1', '>=0', '<0'].includes(sign + String(isPrimitive(right) && right));
  if (isNamed(left, 'indexOf') && asksIfFound) return equals(left.of, sign !== '<');
  if (isNamed(left, 'found index') && asksIfFound) return sign !== '<';
  // The phrase is no number.
  if (isNamed(left, 'reason') && typeof right === 'number') return false;
  const limit = Number.isInteger(right) ? Number(right) + { '>': 1, '>=': 0, '<': -1, '<=': 0 }[sign] : undefined;
  const range = limit === undefined ? undefined : sign.startsWith('>') ? ([limit] as const) : ([0, limit] as const);
  if (isNamed(left, 'count') && range) return String(range) === '1' ? truthy(left) : keeps(left.of, range[0], range[1]);
  if (typeof left === 'number' && typeof right === 'number')
    return { '>': left > right, '>=': left >= right, '<': left < right, '<=': left <= right }[sign];
  if (!(left instanceof Read)) return computed();
  // To a selector, two values that are absent are equal, and so in order.
  if (right instanceof Read)
    return all(!isInBody(left) || isOfType(left, ['number', 'string']), between(left, sign, right));
  if (left.how.isLength && range) return sized(left, range[0], range[1]);
  if (typeof right !== 'number' && !(right instanceof Text)) return computed();
  const value = right instanceof Text ? through(dataOf(right) as string, 'string | number') : dataOf(right);
  // The operators take a number in a text too, and chai does not.
  const typed: Plain[] = left.isJson && !left.how.isLength ? [{ op: 'type', value: 'number' }] : [];
  const schema = { type: 'number', [keyword]: value };
  const wider = perhapsOrdered(schema, (one) => typeof right !== 'number' || ordered(one, sign, right) === true);
  return atom(left, schema, [...typed, { op, value }], { wider });
}

export const lengthOf = (read: Read) =>
  read.how.mapped
    ? new Read(read.root, read.keys.slice(0, read.keys.indexOf(anyItem)), { isLength: true })
    : new Read(read.root, read.keys, { ...read.how, isLength: true });

function sized({ root, keys, how }: Read, least: number, most?: number): Claim {
  if ((most ?? 0) < 0 || !Number.isInteger(least)) return false;
  const read = new Read(root, keys, { found: how.found, isLast: how.isLast });
  const limits = (...words: string[]) =>
    Object.fromEntries(
      words.flatMap((word) => [
        ...(least > 0 ? [[`min${word}`, least]] : []),
        ...(most === undefined ? [] : [[`max${word}`, most]]),
      ]),
    );
  if (how.isKeys) return atom(read, { type: 'object', ...limits('Properties') });
  const op = most === undefined ? 'minLength' : most === least ? 'length' : 'maxLength';
  const schema = { type: ['array', 'string'], ...limits('Items', 'Length') };
  const wider = { anyOf: [schema, { type: 'object', required: ['length'] }] };
  return atom(read, schema, { op, value: most ?? Math.max(0, least) }, { wider });
}

export function hasType(value: unknown, type: string): Claim {
  if (value instanceof Choice) return ofChosen(value, (one) => hasType(one, type));
  if (type === 'undefined') return not(isDefined(value));
  if (isNamed(value, 'parsed date') && type === 'date') return true;
  if (value instanceof Closure) return type === 'function';
  if (value instanceof Filtered || value instanceof Copy || (value instanceof Read && value.how.mapped))
    return type === 'array';
  if (!/^(string|number|integer|boolean|null|array|object)$/.test(type)) refuse('a type that JSON does not have');
  if (value instanceof Read) return atom(value, { type }, { op: 'type', value: type });
  if (value instanceof Truth) return type === 'boolean';
  const known = settled(value);
  if (known instanceof Text && known.about.type) return known.about.type === type;
  if (known instanceof Symbolic) return computed();
  return type === 'integer' ? Number.isInteger(known) : known !== undefined && typeOf(known) === type;
}

/** A part of the JSON as it came, which may be of any type. */
export const isInBody = (value: unknown): value is Read =>
  value instanceof Read && value.isJson && Object.keys(value.how).every((key) => /^(found|isLast)$/.test(key));

export const isOfType = (value: unknown, types: string[]): Claim =>
  isInBody(value) && types.length > 1
    ? atom(value, { type: types })
    : any(...types.map((type) => hasType(value, type)));

/** The opposite of `isNaN`. */
export function isNumeric(value: unknown): Claim {
  if (isNamed(value, 'parsed date') || isNamed(value, 'parsed time'))
    return all(hasType(value.of, 'string'), atom((value.of as Read).through('epoch'), undefined, { op: 'exists' }));
  if (isInBody(value)) return atom(value, numeric, undefined, { wider: perhapsNumeric });
  if (value instanceof Read) return atom(value.through('string | number'), undefined, { op: 'exists' });
  return isPrimitive(settled(value)) ? !Number.isNaN(Number(settled(value))) : computed();
}

/** chai refuses to say whether a number or null is empty, so neither claim is the other's negation. */
export function isEmpty(value: unknown, wanted: boolean): Claim {
  if (value instanceof Filtered || isNamed(value, 'some kept'))
    return equals(new Truth(keepsSome(value instanceof Filtered ? value : (value.of as Truth))), !wanted);
  if (!(value instanceof Read)) {
    const known = settled(value);
    if (known instanceof Text) return !wanted;
    return typeof known === 'string' || Array.isArray(known) ? (known.length === 0) === wanted : computed();
  }
  if (isText(value) || value.how.isKeys) return ordered(lengthOf(value), wanted ? '<=' : '>', 0);
  if (wanted) return isOneOf(value, ['', [], {}]);
  return atom(value, { type: ['string', 'array', 'object'], minLength: 1, minItems: 1, minProperties: 1 });
}

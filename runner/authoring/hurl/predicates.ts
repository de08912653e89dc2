/** Turns a Hurl predicate into assertions that fail wherever it does. */

import { isUtf8 } from 'node:buffer';
import { sha256 } from '../../../manifest-schema/hash.ts';
import type { Operator } from '../../../manifest-schema/operators.ts';
import type { Assertion } from '../../../manifest-schema/types.ts';
import { isNumeric } from '../../values/numbers.ts';
import { refuse } from '../convert/refusal.ts';
import { escapeRegex } from '../safety/text.ts';
import { isList, piped, type Source, single } from './queries.ts';
import { patternOf } from './regex.ts';
import type { Scope } from './scope.ts';
import { hasTemplate, type Term, type Value } from './syntax.ts';

const signs: Record<string, string> = {
  ...{ equals: '==', notEquals: '!=', greaterThan: '>', greaterThanOrEquals: '>=' },
  ...{ lessThan: '<', lessThanOrEquals: '<=' },
};

/** Each with its opposite. */
const orders: Record<string, [Operator, Operator]> = {
  '>': ['greaterThan', 'atMost'],
  '>=': ['atLeast', 'lessThan'],
  '<': ['lessThan', 'atLeast'],
  '<=': ['atMost', 'greaterThan'],
};

const types: Record<string, string> = {
  ...{ isBoolean: 'boolean', isString: 'string', isNumber: 'number', isList: 'array', isObject: 'object' },
  isInteger: 'integer',
};

const schemas: Record<string, object> = {
  isCollection: { type: ['array', 'object'] },
  isFloat: { type: 'number', not: { type: 'integer' } },
  isIsoDate: { type: 'string', format: 'date-time' },
  isIpv4: { type: 'string', format: 'ipv4' },
  isIpv6: { type: 'string', format: 'ipv6' },
  isUuid: { type: 'string', pattern: '^[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-4[0-9a-fA-F]{3}-[0-9a-fA-F]{4}-[0-9a-fA-F]{12}$' },
};

const empties = () => ['', [], {}];

const one = (path: string, op: Operator, value?: unknown, flags?: string): Assertion[] => [
  { path, op, ...(value !== undefined && { value }), ...(flags && { flags }) } as Assertion,
];

export function assertionsFor(source: Source, predicate: Term, not: boolean, scope: Scope): Assertion[] {
  const { guards = [] } = source;
  const name = signs[predicate.name] ?? predicate.name;
  const [operand] = predicate.args;
  if (name === 'exists') return [...guards, ...(not ? absent(source) : present(source))];
  if (source.type === 'flag') refuse('only exists applies to this attribute of a cookie');
  return [...guards, ...(operand ? compared(source, name, operand, not, scope) : typed(source, name, not))];
}

/** Only a selector can compare two parts of one response. */
export function betweenParts(left: Source, name: string, right: Source): Assertion[] {
  const isPart = ({ path, place }: Source) => place?.root === 'body' && !path.includes(' | ');
  if ((signs[name] ?? name) !== '==' || !isPart(left) || !isPart(right))
    refuse('it compares with what the same entry captures');
  return [...one(left.path, 'exists'), ...one(`body[?($.${left.path} == $.${right.path})]`, 'exists')];
}

const present = ({ path, type }: Source) => (type === 'flag' ? one(path, 'equals', true) : one(path, 'exists'));

/** Verdict's `missing` wants the parent to be there and no similar name beside it. Hurl asks for neither. */
function absent({ path, type, place, search }: Source): Assertion[] {
  if (type === 'flag') return one(path, 'equals', false);
  if (search) return one(search.path, 'notMatches', search.pattern);
  if (!place || place.keys.some((key) => typeof key === 'number' && (key < 0 || key > 20)))
    return one(path.replace(/^(cookies[^|]+)\.value$/, '$1'), 'missing');
  const holding = place.keys.reduceRight<object | undefined>(
    (inner, key) =>
      typeof key === 'string'
        ? { type: 'object', required: [key], ...(inner && { properties: { [key]: inner } }) }
        : {
            type: 'array',
            minItems: key + 1,
            ...(inner && { prefixItems: [...Array.from({ length: key }, () => ({})), inner] }),
          },
    undefined,
  );
  // Hurl fails on a body that is not JSON.
  return one(place.root === 'body' ? 'text | json' : place.root, 'schema', { not: holding });
}

function typed(source: Source, name: string, not: boolean): Assertion[] {
  const isWhole = /^is(Empty|List|Collection)$/.test(name) && source.type === 'matches';
  const { path, type, place } = isWhole ? source : single(source);
  if (name === 'isEmpty') {
    if (type === 'body') return one('size', not ? 'greaterThan' : 'equals', 0);
    if (!not) return one(path, 'oneOf', empties());
    return one(path, 'schema', { type: ['string', 'array', 'object'], not: { enum: empties() } });
  }
  if (name === 'isDate' && type === 'date' && !not) return one(path, 'exists');
  if (name === 'isDate' || /^(date|body|bytes|hex)$/.test(type ?? '')) refuse(`${name} does not apply to this value`);
  const schema = schemas[name] ?? { type: types[name] };
  const key = place?.keys.at(-1);
  // To Verdict 1.0 is an integer, and to Hurl a float. Only the response's text tells them apart.
  if (typeof key === 'string' && /^is(Integer|Float)$/.test(name)) {
    const start = `${escapeRegex(JSON.stringify(key))}\\s*:\\s*-?\\d+`;
    const unlikeInteger = one('text', 'notMatches', `${start}(\\.0+\\b|(\\.\\d+)?[eE])`);
    if (name === 'isFloat' && !not)
      return [...one(path, 'type', 'number'), ...one('text', 'notMatches', `${start}\\s*[,}]`)];
    if (name === 'isFloat') return [...one(path, 'schema', { not: schema }), ...unlikeInteger];
    if (!not) return [...one(path, 'type', 'integer'), ...unlikeInteger];
  }
  if (not) return one(path, 'schema', { not: schema });
  return types[name] ? one(path, 'type', types[name]) : one(path, 'schema', schema);
}

function compared(source: Source, name: string, operand: Value, not: boolean, scope: Scope): Assertion[] {
  const searchesList = name === 'includes' || (name === 'contains' && source.type === 'matches');
  const { path, type } = searchesList ? source : single(source);
  const isEquality = name === '==' || name === '!=';
  const differs = (name === '!=') !== not;
  if (type === 'body') {
    if (!isEquality || operand.type !== 'bytes') refuse('Verdict compares bytes only as a whole');
    return one('sha256', differs ? 'notEquals' : 'equals', sha256(operand.bytes));
  }
  const value = operandOf(operand, type, scope);
  const order = orders[name];
  if (type === 'date' && (operand.type !== 'template' || !(order || isEquality)))
    refuse('it compares a date with no date');
  if (order) {
    if (operand.type !== 'template' && !isNumeric(value)) refuse('Verdict does not order text');
    // Verdict would take text that is a number too.
    const isKnown = type === 'number' || type === 'date';
    return [...(isKnown ? [] : one(path, 'type', 'number')), ...one(path, order[Number(not)] as Operator, value)];
  }
  if (isEquality) {
    if (!differs) return one(path, 'equals', value);
    // `notEquals` fails across types.
    const isAlike = type !== undefined || value === null || (typeof value === 'string' && hasTemplate(value));
    return isAlike ? one(path, 'notEquals', value) : one(path, 'schema', { not: { const: value } });
  }
  const contains = not ? 'notContains' : 'contains';
  if (name === 'contains') return one(path, contains, value);
  if (name === 'includes') {
    if (type === 'header') return one(piped(path, 'split', ', '), contains, value);
    if (type === 'cookies') return one(piped(path, 'unique'), contains, value);
    return [...(isList(source) ? [] : one(path, 'type', 'array')), ...one(path, contains, value)];
  }
  if (typeof value !== 'string') refuse(`${name} needs text`);
  const matches = not ? 'notMatches' : 'matches';
  if (name === 'matches') {
    const { source, flags } = patternOf(value, not ? 'absent' : 'found');
    return one(path, matches, source, flags);
  }
  const isStart = name === 'startsWith';
  if (!hasTemplate(value)) return one(path, matches, isStart ? `^${escapeRegex(value)}` : `${escapeRegex(value)}$`);
  // A variable's value cannot be escaped for a pattern. What starts with it has nothing before it.
  const beyond = piped(piped(path, 'split', value), isStart ? 'first' : 'last');
  return not ? one(beyond, 'notEquals', '') : [...one(path, 'contains', value), ...one(beyond, 'equals', '')];
}

function operandOf(operand: Value, type: Source['type'], scope: Scope): unknown {
  if (operand.type === 'file') refuse('Verdict does not compare with a file');
  if (operand.type === 'template') return scope.typed(operand.text);
  if ((operand.type === 'bytes') !== (type === 'hex' || type === 'bytes'))
    refuse('it compares bytes with something else');
  if (operand.type === 'bytes') return type === 'hex' ? operand.bytes.toString('hex') : textOfBytes(operand.bytes);
  return operand.type === 'scalar' ? operand.value : scope.quoted(operand.text);
}

export const textOfBytes = (bytes: Buffer) =>
  isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : refuse('its bytes are not text; put them in a file');

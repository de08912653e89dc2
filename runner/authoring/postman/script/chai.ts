/** `pm.expect(…)` and `pm.response.to`, one word of the chain at a time. */
import { isObject } from '../../../values/values.ts';
import { refuse } from '../../convert/refusal.ts';
import { ofChosen } from './choices.ts';
import { all, any, atom, type Claim, not } from './claims.ts';
import { countOfPieces } from './methods.ts';
import { stepOf } from './paths.ts';
import {
  equals,
  hasReason,
  hasType,
  isDefined,
  isEmpty,
  isInBody,
  isNamed,
  isNumeric,
  isOfType,
  isOneOf,
  isPresent,
  lengthOf,
  type Order,
  ordered,
  status,
  truthy,
} from './predicates.ts';
import { fitsSchema } from './schemas.ts';
import { includes, matches } from './searches.ts';
import {
  Choice,
  Copy,
  dataOf,
  Filtered,
  isPrimitive,
  literalText,
  Named,
  Read,
  Symbolic,
  WouldThrow,
} from './values.ts';

type Flags = Partial<Record<'not' | 'deep' | 'nested' | 'any' | 'include' | 'length', boolean>>;

export class Expectation extends Symbolic {
  /** A word such as `not` changes the object that it is read from, which a script may have kept. */
  isChanged = false;

  constructor(
    readonly subject: unknown,
    readonly flags: Flags = {},
    /** The last word, which may yet be called. */
    readonly word = '',
  ) {
    super();
  }
}

/** What the chain has come to, and what its last word claims. */
type Link = [Expectation, Claim?];

export const body = new Read('body');
export const isJson = atom(new Read('text | json'), {}, { op: 'exists' });
export const header = (name: unknown) => {
  const lower = literalText(name).toLowerCase();
  return new Read(`headers${stepOf(lower)}${lower === 'set-cookie' ? ' | last' : ''}`);
};
export const cookie = (name: unknown) => `cookies${stepOf(literalText(name))}`;
export const hasHeader = (name: unknown) => isDefined(new Read(header(name).root.replace(/ \| last$/, '')));

const fillers = /^(to|be|been|is|that|which|and|has|have|with|at|of|same|but|does|still|also|own|all)$/;
const isResponse = (subject: unknown) => subject instanceof Named && subject.name === 'pm.response';
const within = (subject: unknown, least: unknown, most: unknown) =>
  all(ordered(subject, '>=', least), ordered(subject, '<=', most));

const codes = new Map(
  Object.entries({
    ...{
      ok: [200],
      accepted: [202],
      withoutContent: [204],
      badRequest: [400],
      unauthorized: [401],
      unauthorised: [401],
    },
    ...{ forbidden: [403], notFound: [404], notAcceptable: [406], rateLimited: [429], info: [100, 199] },
    ...{
      success: [200, 299],
      redirection: [300, 399],
      clientError: [400, 499],
      serverError: [500, 599],
      error: [400, 599],
    },
  }),
);

/** JSON has no NaN, so only a value that is made of it can be. */
export const isNotANumber = (value: unknown) => !isInBody(value) && not(isNumeric(value));

function stated(subject: unknown, word: string): Claim | undefined {
  if (isResponse(subject)) {
    const [least, most] = codes.get(word) ?? [];
    if (least) return atom(status, { minimum: least, maximum: most ?? least });
    if (word === 'withBody') return isEmpty(new Read('text'), false);
    if (/^(exists?|undefined|null)$/.test(word)) return word.startsWith('exist');
    return word === 'json' ? isJson : undefined;
  }
  if (word === 'ok') return truthy(subject);
  if (/^exists?$/.test(word)) return isNamed(subject, 'pm.response.headers') || isPresent(subject);
  if (word === 'NaN') return isNotANumber(subject);
  if (word === 'finite') return hasType(subject, 'number');
  const constants: Record<string, unknown> = { true: true, false: false, null: null, undefined };
  return Object.hasOwn(constants, word) ? equals(subject, constants[word]) : undefined;
}

export function follow(from: Expectation, word: string): Link {
  if (from.isChanged) refuse('an expectation that is used again');
  from.isChanged = !fillers.test(word);
  const { subject, flags } = from;
  const flag = /^(include|contain)s?$/.test(word) ? 'include' : /^length(Of)?$/.test(word) ? 'length' : word;
  const isFlag = /^(not|deep|nested|any|include|length)$/.test(flag);
  const next = new Expectation(subject, isFlag ? { ...flags, [flag]: true } : flags, word);
  if (isFlag || fillers.test(word)) return [next];
  if (word === 'empty') return [next, ofChosen(subject, (one) => isEmpty(one, !flags.not))];
  if (methods.test(word) || orderOf(word)) return [next];
  const claimOf = (one: unknown) => {
    // Postman throws on a word that chai does not have.
    const claim = stated(one, word);
    if (claim === undefined) throw new WouldThrow(`the assertion ${word}`);
    return flags.not ? not(claim) : claim;
  };
  return [next, word === 'ok' ? claimOf(subject) : ofChosen(subject, claimOf)];
}

const methods =
  /^(an?|eq|eqls?|equals?|oneOf|match(es)?|string|within|closeTo|approximately|keys?|members|property|(have)?[oO]wnProperty|instance[oO]f|status|header|body|jsonBody|jsonSchema|throws?|satisf(y|ies))$/;

const orderOf = (word: string) =>
  (
    [
      [/^(above|gt|greaterThan)$/, '>'],
      [/^(least|gte|greaterThanOrEqual)$/, '>='],
      [/^(below|lt|lessThan)$/, '<'],
      [/^(most|lte|lessThanOrEqual)$/, '<='],
    ] as [RegExp, Order][]
  ).find(([words]) => words.test(word))?.[1];

/** How many arguments its last word takes before a message. */
export const valuesTakenBy = ({ word }: Expectation) =>
  /^keys?$/.test(word) ? Infinity : /property$|^(within|closeTo|approximately|header|jsonBody)$/i.test(word) ? 2 : 1;

export function call({ subject, flags, word }: Expectation, args: unknown[]): Link {
  const signed = (claim: Claim) => (flags.not ? not(claim) : claim);
  if (/property$/i.test(word)) {
    if (flags.not && flags.nested && hasIndex(literalText(args[0]))) refuse('the opposite of a property with an index');
    const partOf = (one: unknown): unknown =>
      one instanceof Choice
        ? new Choice(one.condition, partOf(one.first), partOf(one.second))
        : one === undefined || one === null
          ? undefined
          : partAt(one, literalText(args[0]), flags.nested);
    const part = partOf(subject);
    const claim = args.length > 1 ? equals(part, args[1], flags.deep ? 'deep' : 'strict') : isDefined(part);
    const needsSubject =
      !(subject instanceof Named && !(subject instanceof Choice)) && (flags.not || !(subject instanceof Read));
    return [new Expectation(part, flags), all(!needsSubject || isPresent(subject), signed(claim))];
  }
  const claimOf = (one: unknown) =>
    all(
      !(flags.not || args.some(isInBody)) || isTakenBy(one, flags, word),
      signed(isResponse(one) ? ofResponse(word, args) : ofValue(one, flags, word, args)),
    );
  return [new Expectation(subject, flags), ofChosen(subject, claimOf)];
}

/** chai throws on a value that it cannot search or measure, also after `not` or where a selector could compare it. */
function isTakenBy(subject: unknown, flags: Flags, word: string): Claim {
  const among = (...types: string[]) => (isInBody(subject) ? isOfType(subject, types) : isPresent(subject));
  if (flags.length) return among('string', 'array');
  if (orderOf(word) || /^(within|closeTo|approximately)$/.test(word)) return among('number');
  if (word === 'members') return among('array');
  if (word === 'string') return among('string');
  return !(flags.include || /^keys?$/.test(word)) || isPresent(subject);
}

/** An index in a path may also take a letter out of a text, which Verdict finds absent. */
export const hasIndex = (path: string) => /\[|(^|\.)\d/.test(path);

export function partAt(subject: unknown, name: string, isNested = false): unknown {
  const keys = isNested ? name.split(/[.[\]]+/).filter(Boolean) : [name];
  return keys.reduce((part: unknown, key) => {
    if (isResponse(part) && key === 'code') return status;
    if (isResponse(part) && key === 'status') return new Named('reason');
    if (isResponse(part) && key === 'responseTime') return new Read('durationMs');
    if (part instanceof Named && part.name === 'cookies by name') return new Read(`${cookie(key)}.value`);
    if (part instanceof Read)
      return key === 'length' ? lengthOf(part) : part.child(isNested && /^\d+$/.test(key) ? Number(key) : key);
    if (part instanceof Symbolic || !isObject(part)) refuse('a property of a computed value');
    return Object.hasOwn(part, key) ? part[key] : undefined;
  }, subject);
}

function ofResponse(word: string, args: unknown[]): Claim {
  const [first, second] = args;
  const text = new Read('text');
  switch (word) {
    case 'status':
      return typeof first === 'string' ? hasReason((phrase) => phrase === first) : equals(status, first);
    case 'header':
      return args.length > 1 ? equals(header(first), second) : hasHeader(first);
    case 'body':
      if (args.length === 0) return isEmpty(text, false);
      return first instanceof RegExp
        ? matches(text, first)
        : equals(isObject(dataOf(first)) ? body : text, first, 'deep');
    case 'jsonBody': {
      if (typeof first !== 'string') return args.length === 0 ? isJson : equals(body, first, 'deep');
      const part = partAt(body, first, true);
      return args.length > 1 ? equals(part, second, 'deep') : isDefined(part);
    }
    case 'jsonSchema':
      return fitsSchema(body, first);
    default:
      return refuse(`the assertion ${word}() of a response`);
  }
}

function ofValue(subject: unknown, flags: Flags, word: string, args: unknown[]): Claim {
  const [first, second] = args;
  const size = () => sizeOf(subject);
  const measured = () => (flags.length ? size() : subject);
  const order = orderOf(word);
  if (order) return ordered(measured(), order, first);
  if (/^(eq|equals?|eqls?)$/.test(word))
    return equals(subject, first, flags.deep || word.startsWith('eql') ? 'deep' : 'strict');
  if (/^an?$/.test(word))
    return /^integer$/i.test(literalText(first)) ? false : hasType(subject, literalText(first).toLowerCase());
  if (/^length(Of)?$/.test(word)) return equals(size(), first);
  if (/^(include|contain)s?$/.test(word) && !flags.nested) return includes(subject, first, flags.deep);
  if (/^match(es)?$/.test(word)) return matches(subject, first);
  if (/^keys?$/.test(word) && subject instanceof Read) return hasKeys(subject, args.flat().map(literalText), flags);
  if (/^instanceof$/i.test(word) && first instanceof Named && /^(Array|Date)$/.test(first.name))
    return hasType(subject, first.name.toLowerCase());
  if (word === 'string') return all(hasType(subject, 'string'), includes(subject, first));
  if (word === 'within') return within(measured(), first, second);
  if (word === 'jsonSchema') return fitsSchema(subject, first);
  if (word === 'oneOf' && Array.isArray(first))
    return flags.include
      ? any(...first.map((part) => includes(subject, part)))
      : isOneOf(
          subject,
          first.filter((one) => flags.deep || one instanceof Symbolic || isPrimitive(one)),
        );
  if (/^(closeTo|approximately)$/.test(word) && typeof first === 'number' && typeof second === 'number')
    return within(subject, first - second, first + second);
  if (word === 'members' && Array.isArray(first) && subject instanceof Read) {
    if (new Set(first.map((item) => JSON.stringify(dataOf(item)))).size < first.length) refuse('members that repeat');
    const isList = subject.how.mapped || subject.how.isKeys || hasType(subject, 'array');
    return all(
      isList,
      ...first.map((item) => includes(subject, item, flags.deep)),
      flags.include || equals(size(), first.length),
    );
  }
  return refuse(`this use of the assertion ${word}()`);
}

function sizeOf(subject: unknown): unknown {
  if (subject instanceof Read) return lengthOf(subject);
  if (subject instanceof Copy) return lengthOf(subject.list);
  if (subject instanceof Filtered) return new Named('count', subject);
  if (subject instanceof Named && subject.name === 'split') return countOfPieces(subject);
  if (subject instanceof Named && /^(set|distinct)$/.test(subject.name)) return new Named('distinct count', subject.of);
  return Array.isArray(subject) || typeof subject === 'string'
    ? subject.length
    : refuse('the length of a computed value');
}

function hasKeys(subject: Read, keys: string[], flags: Flags): Claim {
  if (flags.any) return any(...keys.map((key) => isDefined(subject.child(key))));
  const required = [...new Set(keys)];
  return atom(subject, { type: 'object', required, ...(!flags.include && { maxProperties: required.length }) });
}

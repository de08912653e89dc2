import { andThen } from '../runner/values/and-then.ts';
import { isInteger, isNumeric } from '../runner/values/numbers.ts';
import { order } from '../runner/values/order.ts';
import { equal, isObject, isTruthy, lengthOf, typeOf } from '../runner/values/values.ts';
import { mistakeInValue } from './mistakes.ts';
import { matchPattern } from './patterns.ts';
import type { Schemas } from './shared-schemas.ts';

/** True or false; or text, which says why the question does not apply and fails the negated operator too. */
export type Answer = boolean | string;
type Test = (actual: unknown, value: unknown, flags: string, schemas?: Schemas) => Answer | Promise<Answer>;

const not =
  (test: Test): Test =>
  (actual, value, flags) =>
    andThen(test(actual, value, flags), (answer) => (typeof answer === 'string' ? answer : !answer));

const notEquals: Test = (actual, value) => {
  if (actual !== null && value !== null && typeOf(actual) !== typeOf(value)) return 'the types differ';
  if (equal(actual, value)) return false;
  // Two objects may well differ in which fields they have.
  const mistake = mistakeInValue([actual], value);
  return !mistake || mistake.sort === 'absent' || mistake.reason;
};

const ordered =
  (holds: (sign: number) => boolean): Test =>
  (actual, value) => {
    const sign = order(actual, value);
    return sign === undefined ? 'only two numbers, two ISO dates or two times can be ordered' : holds(sign);
  };

type ListTest = (actual: unknown[], wanted: unknown[]) => boolean;

const itemByItem: ListTest = (actual, wanted) =>
  actual.length === wanted.length && wanted.every((item, at) => hasPart(actual[at], item, itemByItem));

const amongOthers: ListTest = (actual, wanted) =>
  wanted.every((item) => actual.some((other) => hasPart(other, item, amongOthers)));

/** Whether a value has the wanted fields, at any depth. All else must be equal, but for lists that have items. */
function hasPart(actual: unknown, wanted: unknown, lists: ListTest): boolean {
  if (Array.isArray(wanted) && wanted.length > 0) return Array.isArray(actual) && lists(actual, wanted);
  if (!isObject(wanted) || !isObject(actual)) return equal(actual, wanted);
  const isEmpty = (value: unknown) => isObject(value) && Object.keys(value).length === 0;
  return Object.entries(wanted).every(
    ([name, field]) =>
      Object.hasOwn(actual, name) &&
      (isEmpty(field) ? equal(actual[name], field) : hasPart(actual[name], field, lists)),
  );
}

const contains: Test = (actual, value) => {
  if (typeof actual === 'string')
    return typeof value === 'string' ? actual.includes(value) : 'text can only contain text; quote the value';
  if (isObject(actual) && !isObject(value)) return 'an object can only contain fields';
  const items = isObject(actual) ? [actual] : actual;
  if (!Array.isArray(items)) return 'it is not text, a list or an object';
  if (items.some((item) => hasPart(item, value, itemByItem))) return true;
  // `{tags: [a]}` may mean exactly that list, or a list with `a` in it. If the readings differ, both operators fail.
  if (isObject(value) && items.some((item) => hasPart(item, value, amongOthers)))
    return 'a list there has those items, but among others or in another order; assert on that list itself';
  return mistakeInValue(items, value)?.reason ?? false;
};

const matches: Test = (actual, value, flags) =>
  typeof actual === 'string' ? matchPattern(String(value), flags, actual) : 'it is not text';

const sized =
  (holds: (length: number, wanted: number) => boolean): Test =>
  (actual, value) => {
    const length = lengthOf(actual);
    return length === undefined
      ? 'it is not a list or text'
      : holds(length, Number(value)) || `its length is ${length}`;
  };

let userSchemas: typeof import('./user-schemas.ts') | undefined;
const schema: Test = async (actual, value, _, schemas) => {
  userSchemas ??= await import('./user-schemas.ts');
  return (await userSchemas.schemaViolation(value, actual, schemas)) ?? true;
};

const isOfType: Test = (actual, value) =>
  value === 'integer' ? isNumeric(actual) && isInteger(actual) : typeOf(actual) === value;

const isOneOf: Test = (actual, value) => Array.isArray(value) && value.some((item) => equal(actual, item));

export interface OperatorDefinition {
  /** What it takes as its `value`. */
  operand: 'none' | 'any' | 'ordered' | 'count' | 'pattern' | 'type' | 'list' | 'schema';
  /** Called only when the value is present. */
  test: Test;
  /** What follows "should" in a message. */
  phrase: string;
  /** It holds for what is not there, and so also for a mistyped path or value. */
  negative?: boolean;
  /** Whether a higher or a lower `value` makes it stricter. */
  stricter?: 'higher' | 'lower';
  /** It searches text or a list. */
  searches?: boolean;
}

const table = {
  equals: { operand: 'any', test: equal, phrase: 'equal' },
  notEquals: { operand: 'any', test: notEquals, phrase: 'not equal', negative: true },
  greaterThan: { operand: 'ordered', test: ordered((sign) => sign > 0), phrase: 'be greater than', stricter: 'higher' },
  atLeast: { operand: 'ordered', test: ordered((sign) => sign >= 0), phrase: 'be at least', stricter: 'higher' },
  lessThan: { operand: 'ordered', test: ordered((sign) => sign < 0), phrase: 'be less than', stricter: 'lower' },
  atMost: { operand: 'ordered', test: ordered((sign) => sign <= 0), phrase: 'be at most', stricter: 'lower' },
  exists: { operand: 'none', test: () => true, phrase: 'exist' },
  missing: { operand: 'none', test: () => false, phrase: 'be missing', negative: true },
  truthy: { operand: 'none', test: isTruthy, phrase: 'be truthy' },
  falsy: { operand: 'none', test: not(isTruthy), phrase: 'be falsy', negative: true },
  contains: { operand: 'any', test: contains, phrase: 'contain', searches: true },
  notContains: { operand: 'any', test: not(contains), phrase: 'not contain', searches: true, negative: true },
  matches: { operand: 'pattern', test: matches, phrase: 'match' },
  notMatches: { operand: 'pattern', test: not(matches), phrase: 'not match', negative: true },
  type: { operand: 'type', test: isOfType, phrase: 'be of type' },
  length: { operand: 'count', test: sized((is, wanted) => is === wanted), phrase: 'have length' },
  minLength: {
    operand: 'count',
    test: sized((is, min) => is >= min),
    phrase: 'have length at least',
    stricter: 'higher',
  },
  maxLength: {
    operand: 'count',
    test: sized((is, max) => is <= max),
    phrase: 'have length at most',
    stricter: 'lower',
  },
  oneOf: { operand: 'list', test: isOneOf, phrase: 'be one of' },
  schema: { operand: 'schema', test: schema, phrase: 'be valid under the schema' },
} satisfies Record<string, OperatorDefinition>;

export type Operator = keyof typeof table;
export const operators: Record<Operator, OperatorDefinition> = table;
export const operatorNames = Object.keys(table) as Operator[];

import { mistakeInValue } from '../../manifest-schema/mistakes.ts';
import type { Operator } from '../../manifest-schema/operators.ts';
import { matchPattern } from '../../manifest-schema/patterns.ts';
import { compareNumbers, isInteger, isNumeric } from '../values/numbers.ts';
import { order } from '../values/order.ts';
import { equal, isObject, typeOf } from '../values/values.ts';
import { lengthOf } from './select.ts';

/** True or false; or text, which says why the question does not apply and fails the negated operator too. */
export type Answer = boolean | string;
type Test = (actual: unknown, value: unknown, flags: string) => Answer | Promise<Answer>;

export const andThen = <T, R>(value: T | Promise<T>, next: (value: T) => R | Promise<R>): R | Promise<R> =>
  value instanceof Promise ? value.then(next) : next(value);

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

const truthy: Test = (actual) => (isNumeric(actual) ? compareNumbers(actual, 0) !== 0 : Boolean(actual));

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
  // `{tags: [a]}` may mean just that tag, or any tags with it. Neither operator holds on one reading alone.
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

let userSchemas: typeof import('../../manifest-schema/user-schemas.ts') | undefined;
const schema: Test = async (actual, value) => {
  userSchemas ??= await import('../../manifest-schema/user-schemas.ts');
  return (await userSchemas.schemaViolation(value, actual)) ?? true;
};

/** Each operator's test of a value that is present, and its phrase after "should". */
export const operators: Record<Operator, [test: Test, phrase: string]> = {
  equals: [equal, 'equal'],
  notEquals: [notEquals, 'not equal'],
  greaterThan: [ordered((sign) => sign > 0), 'be greater than'],
  atLeast: [ordered((sign) => sign >= 0), 'be at least'],
  lessThan: [ordered((sign) => sign < 0), 'be less than'],
  atMost: [ordered((sign) => sign <= 0), 'be at most'],
  exists: [() => true, 'exist'],
  missing: [() => false, 'be missing'],
  truthy: [truthy, 'be truthy'],
  falsy: [not(truthy), 'be falsy'],
  contains: [contains, 'contain'],
  notContains: [not(contains), 'not contain'],
  matches: [matches, 'match'],
  notMatches: [not(matches), 'not match'],
  type: [
    (actual, value) => (value === 'integer' ? isNumeric(actual) && isInteger(actual) : typeOf(actual) === value),
    'be of type',
  ],
  length: [sized((length, wanted) => length === wanted), 'have length'],
  minLength: [sized((length, wanted) => length >= wanted), 'have length at least'],
  maxLength: [sized((length, wanted) => length <= wanted), 'have length at most'],
  oneOf: [(actual, value) => Array.isArray(value) && value.some((item) => equal(actual, item)), 'be one of'],
  schema: [schema, 'be valid under the schema'],
};

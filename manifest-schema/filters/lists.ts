import { fingerprint } from '../../runner/values/fingerprint.ts';
import { compareNumbers, decimalFrom, isNumeric, type Numeric, sumOf } from '../../runner/values/numbers.ts';
import { isObject, typeOf } from '../../runner/values/values.ts';
import { defineFilter, refuse } from './definition.ts';

const isText = (item: unknown) => typeof item === 'string';
const itemAt = (index: number) =>
  defineFilter({ takes: 'list', apply: (list) => (list.length > 0 ? list.at(index) : refuse('got an empty list')) });

function sum(list: unknown[]): Numeric {
  const numbers = list.map((item, index) => {
    const number = isText(item) ? decimalFrom(item) : item;
    return isNumeric(number) ? number : refuse(`needs numbers, and item ${index} is not one`);
  });
  return sumOf(numbers) ?? refuse('got a number that is too large or too small');
}

function sort(list: unknown[]): unknown[] {
  if (list.every(isNumeric)) return list.toSorted(compareNumbers);
  if (!list.every(isText)) refuse('needs only numbers or only text');
  // UTF-8 sorts by code point, which JavaScript's own order does not.
  const encoded = list.map((text) => ({ text, bytes: Buffer.from(text) }));
  return encoded.sort((a, b) => a.bytes.compare(b.bytes)).map(({ text }) => text);
}

export const listFilters = {
  first: itemAt(0),
  last: itemAt(-1),
  one: defineFilter({
    takes: 'list',
    apply: (list) => (list.length === 1 ? list[0] : refuse(`needs exactly one item, and the list has ${list.length}`)),
  }),
  count: defineFilter({
    takes: 'anything',
    apply(value) {
      if (Array.isArray(value)) return value.length;
      return isObject(value)
        ? Object.keys(value).length
        : refuse(`needs a list or an object, and got ${typeOf(value)}`);
    },
  }),
  sum: defineFilter({ takes: 'list', apply: sum }),
  sort: defineFilter({ takes: 'list', apply: sort }),
  unique: defineFilter({
    takes: 'list',
    apply: (list) => [...new Map(list.map((item) => [fingerprint(item), item])).values()],
  }),
  keys: defineFilter({
    takes: 'anything',
    apply: (value) => (isObject(value) ? Object.keys(value) : refuse(`needs an object, and got ${typeOf(value)}`)),
  }),
  join: defineFilter({
    takes: 'list',
    params: ['separator'],
    apply: (list, separator) =>
      list.every((item) => isText(item) || isNumeric(item) || typeof item === 'boolean')
        ? list.join(separator)
        : refuse('needs text, numbers or booleans'),
  }),
};

import { compareNumbers, ExactNumber, isNumeric } from './numbers.ts';

export type Fields = Record<string, unknown>;

export const isObject = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);

/** A list or an object. */
export const isContainer = (value: unknown): value is Fields | unknown[] => Array.isArray(value) || isObject(value);

// For reading foreign data: a value of another type counts as empty.
export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {});
export const listOf = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(fieldsOf) : []);
export const textIn = (value: unknown): string => (typeof value === 'string' ? value : '');

/** The types that JSON Schema and the operator `type` know. */
export const typeNames = ['string', 'number', 'integer', 'boolean', 'null', 'array', 'object'];

export function typeOf(value: unknown): string {
  if (value === undefined) return 'absent';
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return value instanceof ExactNumber ? 'number' : typeof value;
}

/** Sets a field by any name, `__proto__` included. */
export function setField(object: Fields, name: string, value: unknown): void {
  if (name !== '__proto__') object[name] = value;
  else Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
}

/** Deep equality of JSON values: types count, key order does not, and numbers are exact. */
export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (isNumeric(a)) return isNumeric(b) && compareNumbers(a, b) === 0;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  return isObject(a) && isObject(b) && Object.keys(a).length === Object.keys(b).length && hasFields(a, b);
}

export const hasFields = (object: Fields, fields: Fields): boolean =>
  Object.keys(fields).every((name) => Object.hasOwn(object, name) && equal(object[name], fields[name]));

const reordered = new WeakSet<object>();

/** An object that lists its keys in the given order. JavaScript would put those that look like numbers first. */
export function inOrder(object: Fields, keys: string[]): Fields {
  if (Object.keys(object).every((key, index) => key === keys[index])) return object;
  const ordered = new Proxy(object, {
    ownKeys: () => [...new Set([...keys.filter((key) => Object.hasOwn(object, key)), ...Reflect.ownKeys(object)])],
  });
  reordered.add(ordered);
  return ordered;
}

/** A list or object with each child changed. It is copied only if one does change; anything else comes back as it is. */
export function mapChildren(value: unknown, change: (child: unknown, key: string | number) => unknown): unknown {
  if (Array.isArray(value)) {
    let copy = value;
    for (let index = 0; index < value.length; index++) {
      const changed = change(value[index], index);
      if (changed === value[index]) continue;
      if (copy === value) copy = value.slice();
      copy[index] = changed;
    }
    return copy;
  }
  if (!isObject(value)) return value;
  let copy = value;
  for (const name in value) {
    const changed = change(value[name], name);
    if (changed === value[name]) continue;
    if (copy === value) copy = { ...value };
    setField(copy, name, changed);
  }
  return copy !== value && reordered.has(value) ? inOrder(copy, Object.keys(value)) : copy;
}

/** A copy with another value at a path that exists. Only what lies on that path is copied. */
export const withValueAt = <T>(whole: T, [first, ...rest]: readonly (string | number)[], value: unknown): T =>
  (first === undefined
    ? value
    : mapChildren(whole, (child, key) => (key === first ? withValueAt(child, rest, value) : child))) as T;

/** The same value with each number as text. */
export const withDigits = (value: unknown): unknown =>
  isNumeric(value) ? String(value) : mapChildren(value, withDigits);

type Visit = (text: string, segments: (string | number)[]) => void;

/** Calls `visit` with each string in a value. The `segments` array is reused: copy it to keep it. */
export function forEachString(value: unknown, visit: Visit, segments: (string | number)[] = []): void {
  if (typeof value === 'string') visit(value, segments);
  else if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) forEachInside(value[index], index, visit, segments);
  } else if (isObject(value)) {
    for (const name in value) forEachInside(value[name], name, visit, segments);
  }
}

function forEachInside(child: unknown, key: string | number, visit: Visit, segments: (string | number)[]): void {
  segments.push(key);
  forEachString(child, visit, segments);
  segments.pop();
}

/** The first field in which two objects differ, other than those that are ignored. */
export const changedField = (before: object, after: object, ignored: string[]) =>
  Object.keys({ ...before, ...after }).find(
    (name) => !ignored.includes(name) && !equal((before as Fields)[name], (after as Fields)[name]),
  );

export function lengthOf(value: unknown): number | undefined {
  if (Array.isArray(value)) return value.length;
  if (typeof value !== 'string') return undefined;
  // Code points: each surrogate pair counts once.
  return value.length - (value.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0);
}

export function isDeeperThan(levels: number, value: unknown): boolean {
  let level = [value];
  for (let depth = 0; depth < levels && level.length > 0; depth++)
    level = level.flatMap((one) => (isContainer(one) ? Object.values(one) : []));
  return level.length > 0;
}

export const isTruthy = (value: unknown) => (isNumeric(value) ? compareNumbers(value, 0) !== 0 : Boolean(value));

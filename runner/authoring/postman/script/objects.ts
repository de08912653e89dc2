/** The objects, lists and texts that a script spells out. */
import { type Fields, setField } from '../../../values/values.ts';
import { withinTime } from '../../../values/within-time.ts';
import { refuse } from '../../convert/refusal.ts';
import type { Effects } from './effects.ts';
import { hasType } from './predicates.ts';
import { isPrimitive, isSpelledOut, Read, valuesIn } from './values.ts';

const mostItems = 10_000;
const places = new WeakMap<object, string>();
const placeOf = ({ conditions, turns }: Effects) =>
  conditions.length + turns.length > 0 ? `${turns.length}${conditions}` : '';

/** Notes the conditions under which it was made. Only under the same ones may it be changed. */
export function made<T extends object>(object: T, effects: Effects): T {
  places.set(object, placeOf(effects));
  return object;
}

/** A view of something else, which a change to it would not reach. */
export function unchangeable<T>(view: T): T {
  for (const part of valuesIn(view).filter(isSpelledOut)) places.set(part, 'nowhere');
  return view;
}

export const isUnchangeable = (value: unknown) => places.get(value as object) === 'nowhere';

export function toChange(object: unknown, added: unknown[], effects: Effects): Fields {
  if (!isSpelledOut(object) || isUnchangeable(object)) refuse('a change to an object');
  if ((places.get(object) ?? '') !== placeOf(effects) || effects.variables.isAside)
    refuse('a change to an object under a condition or in a loop');
  if (valuesIn(added).includes(object)) refuse('an object that holds itself');
  return object as Fields;
}

export function setPart(object: unknown, key: unknown, value: unknown, effects: Effects): void {
  const fields = toChange(object, [value], effects);
  const fits = Array.isArray(fields)
    ? Number.isInteger(key) && Number(key) >= 0 && Number(key) <= fields.length
    : isPrimitive(key);
  if (!fits) refuse('a change to an object');
  setField(fields, String(key), value);
}

export function keysOf(value: unknown, effects: Effects): unknown {
  if (!(value instanceof Read))
    return isSpelledOut(value) ? Object.keys(value) : refuse('the keys of a computed value');
  effects.need(hasType(value, 'object'));
  return new Read(value.root, value.keys, { ...value.how, isKeys: true });
}

const ofTexts =
  /^(at|char(Code)?At|concat|(ends|starts)With|includes|(lastI|i)ndexOf|match|normalize|pad(End|Start)|repeat|replace(All)?|search|slice|split|substr(ing)?|to(Lower|Upper)Case|trim(End|Start)?|toFixed|toString|test)$/;
const ofLists = /^(at|concat|slice|toReversed)$/;
const ofPlainLists = /^(includes|(lastI|i)ndexOf|join|toString)$/;
const changes = /^(push|pop|shift|unshift|splice|reverse|fill)$/;

/** The result, in a list, of one of JavaScript's own methods, if it needs nothing that is known only when the test runs. */
export function ownMethod(owner: unknown, name: string, args: unknown[], effects: Effects): [unknown] | undefined {
  const method = owner === null || owner === undefined ? undefined : (owner as Fields)[name];
  const isPlain = (value: unknown) => isPrimitive(value) || value instanceof RegExp;
  if (typeof method !== 'function') return undefined;
  if (Array.isArray(owner)) {
    const takesItems = /^(push|unshift|concat)$/.test(name) || args.slice(Number(name === 'fill')).every(isPrimitive);
    const needsPlain = ofPlainLists.test(name) || name === 'sort';
    const isKnown = needsPlain ? [...owner, ...args].every(isPrimitive) : ofLists.test(name) || changes.test(name);
    const mayBeList = (item: unknown) => !isPrimitive(item) && !isSpelledOut(item);
    if (!takesItems || !isKnown || (name === 'concat' && args.some(mayBeList))) return undefined;
    if (changes.test(name) || name === 'sort') toChange(owner, args, effects);
  } else if (!ofTexts.test(name) || ![owner, ...args].every(isPlain)) return undefined;
  if (/^(repeat|pad)/.test(name) && Number(args[0]) * (name === 'repeat' ? String(owner).length : 1) > 1_000_000)
    refuse('a text of this size');
  const run = () => {
    try {
      return Reflect.apply(method, owner, args);
    } catch {
      return refuse(`this use of ${name}()`);
    }
  };
  const hasPattern = [owner, ...args].some((one) => one instanceof RegExp) || /^(match|search)$/.test(name);
  const result = hasPattern ? withinTime(200, run, () => refuse('a pattern that takes this long')) : run();
  if (typeof result === 'string' && result.length > 1_000_000) refuse('a text of this size');
  if ([owner, result].some((list) => Array.isArray(list) && list.length > mostItems)) refuse('a list of this size');
  if (typeof result === 'string' && result.includes('\0')) refuse(`this use of ${name}()`);
  return [
    Array.isArray(result) && result !== owner && !/^(at|pop|shift)$/.test(name) ? made([...result], effects) : result,
  ];
}

/** `Object.values`, `Object.entries` and `Object.assign`. */
export function callObject(name: string, [first, ...others]: unknown[], effects: Effects): unknown {
  if (![first, ...others].every(isSpelledOut)) refuse(`this use of Object.${name}()`);
  if (name !== 'assign')
    return made(name === 'values' ? Object.values(first as Fields) : Object.entries(first as Fields), effects);
  for (const [key, value] of (others as Fields[]).flatMap(Object.entries)) setPart(first, key, value, effects);
  return first;
}

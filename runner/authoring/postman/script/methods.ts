/** The methods of texts, lists and patterns. */

import { isObject } from '../../../values/values.ts';
import { through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import { escapeRegex } from '../../safety/text.ts';
import { all, any, every, not, some } from './claims.ts';
import type { Effects } from './effects.ts';
import { hasType, includes, isDefined, isInBody, isOfType, matches, truthy } from './predicates.ts';
import { asString, joined } from './text.ts';
import { anyItem, Datum, isPrimitive, literalText, Named, Read, Symbolic, Text, Truth } from './values.ts';

export type Invoke = (callee: unknown, args: unknown[]) => unknown;

const filters = new Map(Object.entries({ toLowerCase: 'lower', toUpperCase: 'upper', trim: 'trim' }));

const takers: [RegExp, string[]][] = [
  [/^(to(Lower|Upper)Case|trim|split|replace|match|substr(ing)?|(starts|ends)With|has)$/, ['string']],
  [/^(includes|indexOf)$/, ['string', 'array']],
];

/** It can be a filter's argument as it is. */
const isLiteral = (value: unknown): value is string => typeof value === 'string' && /^[^"\\\n$]+$/.test(value);

export function methodOf(owner: unknown, name: string, args: unknown[], effects: Effects, invoke: Invoke): unknown {
  const [first, second] = args;
  const unknown = () => refuse(`this use of ${name.replace(/\W.*/s, '')}()`);
  if (owner instanceof RegExp) return name === 'test' ? new Truth(matches(first, owner)) : unknown();
  if (/^(forEach|every|some|find|filter|map)$/.test(name))
    return looped(owner, name, (item, index) => invoke(first, [item, index]), effects);
  // The call throws on a value of another type, even if nothing looks at what it gives.
  const types = takers.find(([names]) => names.test(name))?.[1];
  if (types && isInBody(owner)) effects.need(isOfType(owner, types));
  const filter = filters.get(name);
  if (filter && typeof owner === 'string') return owner[name as 'trim']();
  if (filter === 'lower' && isInBody(owner) && owner.keys.includes(anyItem)) return new Named('lowered', owner);
  if (filter) return filtered(owner, filter) ?? unknown();
  if (name === 'toString' && args.length === 0) return asString(owner);
  if (/^(includes|has|indexOf)$/.test(name) && args.length === 1) {
    const truth = new Truth(includes(owner, first));
    return name === 'indexOf' ? new Named('indexOf', truth) : truth;
  }
  if (name === 'hasOwnProperty' && owner instanceof Read) return new Truth(isDefined(owner.child(literalText(first))));
  if (name === 'hasOwnProperty' && isObject(owner) && !(owner instanceof Symbolic))
    return Object.hasOwn(owner, literalText(first));
  if (/^(starts|ends)With$/.test(name) && args.length === 1) {
    const text = escapeRegex(literalText(first));
    return new Truth(matches(owner, new RegExp(name === 'startsWith' ? `^${text}` : `${text}$`)));
  }
  if (name === 'match' && first instanceof RegExp)
    return new Match(new Truth(matches(owner, first)), owner as Read, first);
  if (name === 'charAt' && typeof first === 'number') return methodOf(owner, 'substr', [first, 1], effects, invoke);
  if (
    /^(slice|substr)$/.test(name) &&
    args.length === 1 &&
    Number.isInteger(first) &&
    Number(first) < 0 &&
    owner instanceof Text
  )
    return filtered(owner, `regex(".{0,${-Number(first)}}$")`);
  if (name === 'split' && args.length === 1 && isLiteral(first)) return new Named('split', { owner, separator: first });
  if (name === 'replace' && isLiteral(first) && (second === '' || isLiteral(second)) && owner instanceof Read) {
    // JavaScript replaces only the first, and the filter each.
    effects.need(not(matches(owner, new RegExp(`${escapeRegex(first)}[^]*${escapeRegex(first)}`))));
    return owner.through(`replace("${first}", "${second}")`);
  }
  if (name === 'replace' && [owner, second].every((one) => typeof one === 'string') && typeof first === 'string')
    return (owner as string).replace(first, second as string);
  if (name === 'concat' && (typeof owner === 'string' || owner instanceof Text)) return joined([owner, ...args]);
  if (
    /^(slice|substring|substr)$/.test(name) &&
    typeof first === 'number' &&
    first >= 0 &&
    typeof (second ?? 0) === 'number'
  ) {
    if (typeof owner === 'string') return owner[name as 'slice'](first, second as number);
    const count = second === undefined ? '' : (second as number) - (name === 'substr' ? 0 : first);
    if (owner instanceof Named && owner.name === 'random text')
      return new Text(effects.variables.random.word(count || 10), { type: 'string' });
    // A list has `slice` too.
    const part =
      Number(count) >= 0 &&
      !(name === 'slice' && isInBody(owner)) &&
      filtered(owner, `regex("^[^]{0,${first}}([^]{0,${count}})")`);
    if (part) return part;
  }
  if (name === 'fill' && owner instanceof Named && owner.name === 'blanks' && args.length === 1)
    return Array(owner.of as number).fill(first);
  if (
    name === 'repeat' &&
    typeof owner === 'string' &&
    typeof first === 'number' &&
    first >= 0 &&
    first * (owner.length + 1) <= 1_000_000
  )
    return owner.repeat(first);
  if (name === 'padStart' && owner instanceof Text && first === 2 && second === '0')
    return filtered(joined(['0', owner]), 'regex("^0?(.{2,})$")');
  if (name === 'join' && Array.isArray(owner) && isPrimitive(first))
    return joined(owner.flatMap((item, index) => (index > 0 ? [first ?? ',', item] : [item])));
  return unknown();
}

function filtered(value: unknown, filter: string): unknown {
  if (value instanceof Read) return value.through(filter);
  if (value instanceof Datum) return new Datum(through(value.text, filter));
  return value instanceof Text
    ? new Text(through(value.text, filter), { type: 'string', captures: value.about.captures })
    : undefined;
}

/** What `match` gives. */
class Match extends Named {
  constructor(
    isFound: Truth,
    readonly text: Read,
    readonly pattern: RegExp,
  ) {
    super('match', isFound);
  }
}

/** The filter gives the first group, so the whole match is made one. */
export function groupOf(match: Named, index: unknown, effects: Effects): unknown {
  const { text, pattern, of } = match as Match;
  const { source, flags } = pattern;
  const hasGroup = /\((?!\?)/.test(source.replace(/\\.|\[(\\.|[^\]])*\]/g, ''));
  if (flags || /\\\d|\$\{|\\"/.test(source) || (index !== 0 && !(index === 1 && hasGroup)))
    refuse('this use of match()');
  effects.need(truthy(of));
  return text.through(`regex("${(index === 0 ? `(${source})` : source).replaceAll('"', '\\"')}")`);
}

/** One piece of what `split` gave. */
export function pieceOf({ of }: Named, index: number): unknown {
  const { owner, separator } = of as { owner: unknown; separator: string };
  if (typeof owner === 'string') return owner.split(separator).at(index);
  return filtered(owner, `split("${separator}") | get("[${index}]")`) ?? refuse('this use of split()');
}

export function countOfPieces({ of }: Named): unknown {
  const { owner, separator } = of as { owner: unknown; separator: string };
  if (typeof owner === 'string') return owner.split(separator).length;
  return owner instanceof Read ? owner.through(`split("${separator}") | count`) : refuse('this use of split()');
}

/** `[...list]` */
export function copyOf(list: unknown): unknown {
  if (list instanceof Named && list.name === 'set') return new Named('distinct', list.of);
  return Array.isArray(list) ? list : refuse('this copy of a list');
}

/** A list in the response, of which a script takes each value once. */
export function distinctOf(list: unknown, effects: Effects): Read {
  if (isInBody(list)) effects.need(hasType(list, 'array'));
  return isInBody(list) || (list instanceof Read && list.how.mapped) ? list : refuse('a set of these values');
}

/** A known list is gone through. Of one in the response, the body is read once, for any item. */
export function looped(
  list: unknown,
  verb: string,
  run: (item: unknown, index: unknown) => unknown,
  effects: Effects,
): unknown {
  if (Array.isArray(list) && !/^(find|filter)$/.test(verb)) {
    const results = list.map((item, index) => run(item, index));
    if (verb === 'forEach' || verb === 'map') return verb === 'map' ? results : undefined;
    return new Truth((verb === 'every' ? all : any)(...results.map(truthy)));
  }
  if (!(list instanceof Read) || list.how.found !== undefined) refuse(`this use of ${verb}()`);
  const item = list.child(anyItem);
  effects.need(hasType(list, 'array'));
  const result = effects.forEach(list, () => run(item, new Named('index', list)));
  if (verb === 'forEach') return undefined;
  if (verb === 'every' || verb === 'some') return new Truth((verb === 'every' ? every : some)(list, truthy(result)));
  if (verb === 'filter') return new Named('filtered', new Truth(some(list, truthy(result))));
  if (list.keys.includes(anyItem)) refuse(`${verb}() in a loop`);
  if (verb === 'find') return new Read(item.root, item.keys, { found: truthy(result) });
  const isPart = result instanceof Read && Object.keys(result.how).length === 0 && item.holds(result);
  return isPart ? new Read(result.root, result.keys, { mapped: true }) : refuse('this use of map()');
}

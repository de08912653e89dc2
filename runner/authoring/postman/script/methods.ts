/** The methods of texts, lists and patterns. */

import { isObject } from '../../../values/values.ts';
import { through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import { escapeRegex } from '../../safety/text.ts';
import { not } from './claims.ts';
import { ignoringCase, inAnyCase } from './coercion.ts';
import { Clock } from './dates.ts';
import type { Effects } from './effects.ts';
import { copyOf, listIn, looped, sort } from './lists.ts';
import { made, ownMethod } from './objects.ts';
import { anyItem } from './paths.ts';
import { isDefined, isInBody, isNumeric, isOfType, truthy } from './predicates.ts';
import { Address, piecesOf } from './request.ts';
import { isInEach } from './schemas.ts';
import { includes, matches } from './searches.ts';
import { asString, Drawn, joined } from './text.ts';
import { Closure, Copy, Datum, isPrimitive, literalText, Named, Read, Symbolic, Text, Truth } from './values.ts';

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
  const own = ownMethod(owner, name, args, effects);
  if (own) return own[0];
  if (owner instanceof RegExp) return name === 'test' ? new Truth(matches(first, owner)) : unknown();
  if (/^(forEach|every|some|find|findIndex|filter|map)$/.test(name))
    return looped(owner, name, (item, index) => invoke(first, [item, index, owner]), effects);
  if (name === 'reduce' && Array.isArray(owner) && args.length > 1)
    return owner.reduce((sum, item, index) => invoke(first, [sum, item, index]), second);
  if (name === 'slice' && args.length === 0 && owner instanceof Read) return copyOf(owner, effects);
  if (name === 'sort' && owner instanceof Copy) return sort(owner, first, effects);
  if (name === 'sort' && owner instanceof Read) {
    effects.reordered.add(owner.id);
    return sort(copyOf(owner, effects) as Copy, first, effects);
  }
  if (name === 'toString' && owner instanceof Clock && first === 36)
    return new Text(effects.variables.random.word(8), { type: 'string' });
  if (owner instanceof Named && owner.name === 'random') return randomMethod(owner, name, first, effects) ?? unknown();
  if (name === 'replace' && isUuidRecipe(owner, first, second))
    return new Text(effects.variables.random.uuid(), { type: 'string' });
  if (owner instanceof Named && owner.name === 'parsed date') return parsedMethod(owner, name, effects);
  if (owner instanceof Named && owner.name === 'decoded')
    return name === 'toString' && !/^(hex|base64)/.test(String(first)) ? owner.of : unknown();
  if (owner instanceof Address && isLiteral(first) && args.length === 1 && /\W/.test(first)) {
    if (name === 'split') return made(piecesOf(owner, first), effects);
    if (name === 'includes') return owner.text.includes(first);
  }
  if (typeof owner === 'string' && first instanceof Drawn && (name === 'charAt' || (name === 'substr' && second === 1)))
    return effects.variables.random.letterOf(owner, first);
  // The call throws on a value of another type, even if nothing looks at what it gives.
  const types = takers.find(([names]) => names.test(name))?.[1];
  if (types && isInBody(owner)) effects.need(isOfType(owner, types));
  if (types?.length === 1 && owner instanceof Text) owner.about.insist?.({ op: 'type', value: 'string' });
  const filter = filters.get(name);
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
    const part = literalText(first);
    const isLowered = owner instanceof Named && owner.name === 'lowered' && part === part.toLowerCase();
    const text = isLowered ? inAnyCase(part) : escapeRegex(part);
    return new Truth(
      matches(isLowered ? owner.of : owner, new RegExp(name === 'startsWith' ? `^${text}` : `${text}$`)),
    );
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
  if (name === 'replace' && typeof owner === 'string' && typeof first === 'string' && second instanceof Text)
    return owner.includes(first)
      ? joined([owner.slice(0, owner.indexOf(first)), second, owner.slice(owner.indexOf(first) + first.length)])
      : owner;
  const replaced = name === 'replace' && first instanceof RegExp && replacing(first, second);
  if (replaced) return filtered(owner, replaced) ?? unknown();
  if (name === 'concat' && (typeof owner === 'string' || owner instanceof Text)) return joined([owner, ...args]);
  if (
    /^(slice|substring|substr)$/.test(name) &&
    typeof first === 'number' &&
    first >= 0 &&
    typeof (second ?? 0) === 'number'
  ) {
    const count = second === undefined ? '' : (second as number) - (name === 'substr' ? 0 : first);
    if (owner instanceof Named && owner.name === 'random text')
      return new Text(
        effects.variables.random[owner.of ? 'digits' : 'word'](Math.min(count || 10, owner.of ? 16 : 64)),
        { type: 'string' },
      );
    // A list has `slice` too.
    const part =
      Number(count) >= 0 &&
      !(name === 'slice' && isInBody(owner)) &&
      filtered(owner, `regex("^[^]{0,${first}}([^]{0,${count}})")`);
    if (part) return part;
  }
  if (name === 'fill' && owner instanceof Named && owner.name === 'blanks' && args.length === 1)
    return made(Array(owner.of as number).fill(first), effects);
  if (name === 'padStart' && owner instanceof Text && first === 2 && second === '0')
    return filtered(joined(['0', owner]), 'regex("^0?(.{2,})$")');
  if (name === 'join' && owner instanceof Read && isLiteral(first ?? ',')) {
    effects.need(isInEach(listIn(owner, effects)));
    return owner.through(`join("${first ?? ','}")`);
  }
  if (name === 'join' && Array.isArray(owner) && isPrimitive(first))
    return joined(owner.flatMap((item, index) => (index > 0 ? [first ?? ',', item] : [item])));
  return unknown();
}

function randomMethod(chance: Named, name: string, given: unknown, { variables: { random } }: Effects): unknown {
  if (name === 'toString' && [undefined, 10, 16, 32, 36].includes(given as number))
    return new Named('random text', (given ?? 10) === 10);
  const [least, most] = chance.of as [number, number];
  const isFixed = name === 'toFixed' && [undefined, 0, 1, 2, 3, 4, 5, 6, 7, 8].includes(given as number);
  return isFixed
    ? random.once(chance, `${name} ${given}`, () => random.fixed(least, most, Number(given ?? 0)))
    : undefined;
}

/** The well-known function that fills a template with random hex digits. */
const isUuidRecipe = (template: unknown, pattern: unknown, fill: unknown) =>
  template === 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx' &&
  pattern instanceof RegExp &&
  String(pattern) === '/[xy]/g' &&
  fill instanceof Closure &&
  /^(?!.*\b(pm|postman|tests|throw)\b)(?=.*Math\.random\(\)).*\.toString\(16\)\W*$/s.test(asString(fill) as string);

/** Of a date in the response, a script may ask whether it is one. */
function parsedMethod(date: Named, name: string, effects: Effects): unknown {
  if (/^(getTime|valueOf)$/.test(name)) return new Named('parsed time', date.of);
  if (name === 'toString') return new Named('date text', date);
  if (name !== 'toISOString') refuse('this use of a date');
  effects.need(isNumeric(date));
  return (date.of as Read).through('add("0s")');
}

/** The filter for a pattern that is a plain text, that drops some signs, or that cuts off a prefix such as "Bearer ". */
function replacing({ source, flags }: RegExp, by: unknown): string | undefined {
  const text = source.replace(/\\(\W)/g, '$1');
  if (flags === 'g' && /^(\\\W|[\w =,:;@#%&~-])+$/.test(source) && isLiteral(text) && (by === '' || isLiteral(by)))
    return `replace("${text}", "${by}")`;
  const [, letters] = /^\[((?:\\\W|[^\\\]^$\w-])+)\]\+?$/.exec(source) ?? [];
  if (flags === 'g' && by === '' && letters && !letters.includes('\\\\'))
    return Array.from(letters.replaceAll('\\', ''), (one) => `replace("${one.replace('"', '\\"')}", "")`).join(' | ');
  const prefix = flags === 'i' ? ignoringCase(source) : flags === '' && source;
  return prefix && by === '' && /^\^[^"$(|]+$/.test(prefix) && !/\\\d/.test(prefix)
    ? `regex("(?:${prefix})?([^]*)")`
    : undefined;
}

export function filtered(value: unknown, filter: string): unknown {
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
  return filtered(owner, `split("${separator}") | get("[${index}]")`) ?? refuse('this use of split()');
}

export function countOfPieces({ of }: Named): unknown {
  const { owner, separator } = of as { owner: unknown; separator: string };
  return owner instanceof Read ? owner.through(`split("${separator}") | count`) : refuse('this use of split()');
}

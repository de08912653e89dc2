/** The methods of lists that take a function. */
import { refuse } from '../../convert/refusal.ts';
import { choice } from './choices.ts';
import { all, any, type Claim, every, implies, some } from './claims.ts';
import type { Effects } from './effects.ts';
import { made } from './objects.ts';
import { anyItem } from './paths.ts';
import { hasType, isInBody, truthy } from './predicates.ts';
import { comparedBy } from './syntax.ts';
import { Closure, Copy, Filtered, isPartOf, Named, Read, Truth } from './values.ts';

type Run = (item: unknown, index: unknown) => unknown;

export const isOfResponse = (list: unknown) => list instanceof Read || list instanceof Filtered;

/** A known list is gone through. Of one in the response, the body is read once, for any item. */
export function looped(given: unknown, verb: string, run: Run, effects: Effects): unknown {
  if (Array.isArray(given)) return throughKnown(given, verb, run, effects);
  if (!isOfResponse(given)) refuse(`this use of ${verb}()`);
  const { list: read, claim: kept } = given instanceof Filtered ? given : new Filtered(given as Read, true);
  const list = read.how.mapped ? read.list : read.selected();
  const item = read.how.mapped ? new Read(read.root, read.keys) : list.child(anyItem);
  effects.need(hasType(list, 'array'));
  const index = new Named(kept === true ? 'index' : 'message', list);
  const stopsEarly = !/^(forEach|filter|map)$/.test(verb);
  const result = effects.forEach(list, () => effects.under(kept, () => run(item, index)), stopsEarly);
  if (verb === 'forEach') return undefined;
  if (verb === 'every') return new Truth(every(list, implies(kept, truthy(result))));
  if (verb === 'map') {
    return isPartOf(result, item) && kept === true && !list.keys.includes(anyItem)
      ? new Read(result.root, result.keys, { mapped: true })
      : new Named('mapped', list);
  }
  const claim = all(kept, truthy(result));
  if (verb === 'some') return new Truth(some(list, claim));
  if (verb === 'filter') return new Filtered(read.how.mapped ? read : list, claim);
  if (list.keys.includes(anyItem)) refuse(`${verb}() in a loop`);
  const found = new Read(item.root, item.keys, { found: claim });
  if (verb === 'find') return found;
  return kept === true && !read.how.mapped
    ? choice(some(list, claim), new Named('found index', found), -1)
    : refuse(`this use of ${verb}()`);
}

function throughKnown(list: unknown[], verb: string, run: Run, effects: Effects): unknown {
  if (verb === 'forEach' || verb === 'map') {
    const results = made([...list.map(run)], effects);
    return verb === 'map' ? results : undefined;
  }
  const claims: Claim[] = [];
  for (const [index, item] of list.entries()) {
    claims.push(truthy(run(item, index)));
    if (verb !== 'filter' && claims.at(-1) === (verb !== 'every')) break;
  }
  if (verb === 'every' || verb === 'some') return new Truth((verb === 'every' ? all : any)(...claims));
  if (claims.every((claim) => typeof claim === 'boolean')) {
    const kept = made(
      list.filter((_, index) => claims[index]),
      effects,
    );
    return verb === 'filter' ? kept : verb === 'find' ? kept[0] : claims.indexOf(true);
  }
  return verb === 'filter' ? new Named('some kept', new Truth(any(...claims))) : refuse(`this use of ${verb}()`);
}

/** `[...list]` */
export function copyOf(list: unknown, effects: Effects): unknown {
  if (list instanceof Named && list.name === 'set') return new Named('distinct', list.of);
  if (list instanceof Named && list.name === 'blanks') return made(Array(list.of as number).fill(undefined), effects);
  if (list instanceof Read) return new Copy(listIn(list, effects));
  return Array.isArray(list) || typeof list === 'string' ? made([...list], effects) : refuse('this copy of a list');
}

/** A list in the response, or what `map` made of one. */
export function listIn(list: unknown, effects: Effects): Read {
  if (isInBody(list)) effects.need(hasType(list, 'array'));
  return isInBody(list) || (list instanceof Read && (list.how.mapped || list.how.isKeys))
    ? list
    : refuse('this use of a list');
}

/** Sorts a copy in place. It serves only to show that the list was in that order already. */
export function sort(copy: Copy, compare: unknown, effects: Effects): Copy {
  const { root, keys, how } = copy.list;
  const by =
    compare instanceof Closure ? comparedBy(compare.node) : compare === undefined && { keys: [], isFalling: false };
  if (!by || copy.order || (how.isKeys && compare) || how.found !== undefined || effects.isInLoop)
    refuse('this use of sort()');
  const key = new Read(root, [...keys, ...(how.mapped ? [] : ([anyItem] as const)), ...by.keys], { mapped: true });
  copy.order = { key: how.isKeys ? copy.list : key, isFalling: by.isFalling, type: compare ? 'number' : 'string' };
  return copy;
}

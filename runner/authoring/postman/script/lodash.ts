/** The functions of lodash that say the same as something in JavaScript or chai. */

import { isObject } from '../../../values/values.ts';
import { refuse } from '../../convert/refusal.ts';
import { hasIndex, partAt } from './chai.ts';
import { all, not } from './claims.ts';
import type { Effects } from './effects.ts';
import { listIn } from './lists.ts';
import { type Invoke, methodOf } from './methods.ts';
import { equals, hasType, isDefined, isEmpty, isPresent } from './predicates.ts';
import { asNumber, FromEnd } from './text.ts';
import { Closure, isSpelledOut, literalText, Named, Read, Truth } from './values.ts';

export function callLodash(name: string, args: unknown[], effects: Effects, invoke: Invoke): unknown {
  const [first, second] = args;
  const unknown = () => refuse(`this use of _.${name}()`);
  if (args.length > 2) unknown();
  const type = /^is(Array|String|Number|Boolean|Null|Undefined)$/.exec(name)?.[1];
  if (type) return new Truth(hasType(first, type.toLowerCase()));
  if (name === 'map' && typeof second === 'string')
    return methodOf(first, name, [], effects, (_, [item]) => partAt(item, second, true));
  if (/^(forEach|each|every|some|find|findIndex|filter|map)$/.test(name) && second instanceof Closure)
    return methodOf(first, name === 'each' ? 'forEach' : name, [second], effects, invoke);
  if (/^(every|some|find|findIndex|filter)$/.test(name) && isSpelledOut(second) && isObject(second)) {
    // lodash matches an object in a field only in part.
    if (Object.values(second).some(isSpelledOut)) unknown();
    const fits = (item: unknown) =>
      all(...Object.entries(second).map(([key, value]) => equals(partAt(item, key), value)));
    return methodOf(first, name, [], effects, (_, [item]) => new Truth(fits(item)));
  }
  if (/^(get|has)$/.test(name) && hasIndex(literalText(second))) unknown();
  switch (name) {
    case 'includes':
      return methodOf(first, name, [second], effects, invoke);
    case 'get':
      return partAt(first, literalText(second), true);
    case 'has':
      return new Truth(isDefined(partAt(first, literalText(second), true)));
    case 'toNumber':
      return asNumber(first, false);
    case 'last':
      return Array.isArray(first) ? first.at(-1) : listIn(first, effects).child(-1);
    case 'isNil':
      return new Truth(not(isPresent(first)));
    case 'isEmpty':
      return first instanceof Read ? unknown() : !isPresent(first) || new Truth(isEmpty(first, true));
    case 'isEqual':
      return new Truth(equals(first, second, 'deep'));
    case 'uniq':
      return new Named('distinct', listIn(first, effects));
    case 'first':
    case 'head':
    case 'sample':
      // Any item will do for one that is picked at random.
      if (!(first instanceof Read)) return Array.isArray(first) ? first[0] : unknown();
      effects.need(hasType(first, 'array'));
      return first.child(0);
    case 'random':
      // Any item will do for one that is picked at random.
      if (args.length === 1 && first instanceof FromEnd) return 0;
      if (typeof first !== 'number' || typeof (second ?? 0) !== 'number') unknown();
      return effects.variables.random.between(second === undefined ? 0 : Number(first), Number(second ?? first));
    default:
      return unknown();
  }
}

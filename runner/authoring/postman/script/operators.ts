/** JavaScript's operators between two values. */
import { isObject } from '../../../values/values.ts';
import { refuse } from '../../convert/refusal.ts';
import { all, any, not } from './claims.ts';
import type { Effects } from './effects.ts';
import { equals, hasType, isDefined, isPresent, type Order, ordered, truthy } from './predicates.ts';
import { calculate } from './text.ts';
import { Choice, Datum, isPrimitive, literalText, Named, Read, Symbolic, Text, Truth } from './values.ts';

export function binary(a: unknown, operator: string, b: unknown, effects: Effects): unknown {
  if (/^[=!]==?$/.test(operator)) {
    const claim = equals(a, b, operator.length === 3 ? 'strict' : 'loose');
    return new Truth(operator.startsWith('!') ? not(claim) : claim);
  }
  if (/^[<>]=?$/.test(operator)) return new Truth(ordered(a, operator as Order, b));
  if (operator === 'in' && b instanceof Read) {
    effects.need(hasType(b, 'object'));
    return new Truth(isDefined(b.child(literalText(a))));
  }
  if (operator === 'instanceof' && b instanceof Named && b.name === 'Array') return new Truth(hasType(a, 'array'));
  return calculate(a, operator, b);
}

/** `&&`, `||` and `??`, which may not look at their right side. */
export function logical(a: unknown, operator: string, right: () => unknown, effects: Effects): unknown {
  // The environment gives a data file's value, so its fallback is not needed.
  if (a instanceof Datum && operator !== '&&' && (right() instanceof Text || isPrimitive(right()))) return a;
  const holds = operator === '??' ? isPresent(a) : truthy(a);
  const goesOn = operator === '&&' ? holds : not(holds);
  if (typeof goesOn === 'boolean') return goesOn ? right() : a;
  const b = effects.under(goesOn, right);
  // `body.user || {}` only puts off the failure, so the value is asked for.
  const isStandIn = !(b instanceof Symbolic) && (isObject(b) || Array.isArray(b)) && Object.keys(b).length === 0;
  if (a instanceof Read && operator !== '&&' && (isStandIn || (b === '' && a.root === 'headers.content-type'))) {
    effects.need(isPresent(a));
    return a;
  }
  if (operator === '??') refuse('a value that depends on a condition');
  const claim = (operator === '&&' ? all : any)(holds, truthy(b));
  const isBoolean = (value: unknown) => value instanceof Truth || typeof value === 'boolean';
  return isBoolean(a) && isBoolean(b) ? new Truth(claim) : new Choice(new Truth(claim), goesOn, b, a);
}

/** JavaScript's operators between two values. */
import { isObject } from '../../../values/values.ts';
import { refuse } from '../../convert/refusal.ts';
import { choice } from './choices.ts';
import { all, any, type Claim, not } from './claims.ts';
import { pastBy, Time, timeMethod } from './dates.ts';
import type { Effects } from './effects.ts';
import { equals, hasType, isDefined, isPresent, type Order, ordered, settled, truthy } from './predicates.ts';
import { asNumber, calculate, Drawn } from './text.ts';
import { Choice, Datum, isPrimitive, isSpelledOut, literalText, Named, Read, Symbolic, Text, Truth } from './values.ts';

export function unary(operator: string, value: unknown, effects: Effects): unknown {
  if (operator === '!') return choice(truthy(value), false, true);
  if (operator === 'void') return undefined;
  if (operator === 'typeof') return new Named('typeof', value);
  if (operator === '+')
    return value instanceof Time ? timeMethod(value, 'getTime', [], effects) : asNumber(value, false);
  return operator === '-' && typeof value === 'number' ? -value : refuse(`the operator ${operator}`);
}

/** Any outcome will do for a comparison that chance decides, so it is that of the least value. */
const leastOf = (value: unknown) =>
  value instanceof Drawn && value.text === String(value.least)
    ? value.least
    : value instanceof Named && value.name === 'random'
      ? (value.of as number[])[0]
      : value;

const isBoolean = (value: unknown) => value instanceof Truth || typeof value === 'boolean';
const truthOf = (claim: Claim) => choice(claim, true, false);

export function binary(left: unknown, operator: string, right: unknown, effects: Effects): unknown {
  if (/^[|&]$/.test(operator) && isBoolean(left) && isBoolean(right))
    return new Choice((operator === '&' ? all : any)(truthy(left), truthy(right)), 1, 0);
  const isOfResponse = (value: unknown) => value instanceof Read || (value instanceof Named && value.name !== 'random');
  const isKnown = /^[=!<>]/.test(operator) && !isOfResponse(left) && !isOfResponse(right);
  const [a, b] = isKnown ? [leastOf(left), leastOf(right)] : [left, right];
  if (/^[=!]==?$/.test(operator)) {
    const claim = equals(a, b, operator.length === 3 ? 'strict' : 'loose');
    return truthOf(operator.startsWith('!') ? not(claim) : claim);
  }
  if (/^[<>]=?$/.test(operator)) {
    const [x, y] = isKnown ? [pastBy(settled(a), settled(b)), pastBy(settled(b), settled(a))] : [a, b];
    const isNumbers = isPrimitive(x) && isPrimitive(y) && (typeof x !== 'string' || typeof y !== 'string');
    return truthOf(isNumbers ? ordered(Number(x), operator as Order, Number(y)) : ordered(a, operator as Order, b));
  }
  if (operator === 'in' && isSpelledOut(b)) return Object.hasOwn(b, literalText(a));
  if (operator === 'in' && b instanceof Read) {
    effects.need(hasType(b, 'object'));
    return new Truth(isDefined(b.child(literalText(a))));
  }
  if (operator === 'instanceof' && b instanceof Named && /^(Array|Date)$/.test(b.name))
    return truthOf(hasType(a, b.name.toLowerCase()));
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
  if (operator === '??') return choice(goesOn, b, a);
  const truth = new Truth((operator === '&&' ? all : any)(holds, truthy(b)));
  return isBoolean(a) && isBoolean(b)
    ? truth
    : Object.assign(new Choice(goesOn, b, a, truth), { isFallback: operator === '||' });
}

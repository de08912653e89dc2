/** Values that a condition on the response chooses between. */
import { all, any, type Claim, not } from './claims.ts';
import type { Effects } from './effects.ts';
import { Choice, Truth } from './values.ts';

/** What is left of code that throws. */
export const thrown = Symbol('thrown');

const claimOf = (value: unknown) => (value instanceof Truth ? value.claim : typeof value === 'boolean' ? value : null);

export function choice(condition: Claim, first: unknown, second: unknown): unknown {
  if (first === thrown || condition === false) return second;
  if (second === thrown || condition === true || first === second) return first;
  const [a, b] = [claimOf(first), claimOf(second)];
  if (a === null || b === null) return new Choice(condition, first, second);
  if (a === true) return new Truth(any(condition, b));
  return new Truth(b === true ? any(not(condition), a) : any(all(condition, a), all(not(condition), b)));
}

/** What `work` makes of whichever value is chosen. Without `isDeep`, a choice that is still open is left as it is. */
export function across(value: unknown, work: (one: unknown) => unknown, effects: Effects, isDeep = true): unknown {
  if (!(value instanceof Choice)) return work(value);
  const condition = effects.simplify(value.condition);
  const side = (one: unknown) => across(one, work, effects, isDeep);
  if (typeof condition === 'boolean') return side(condition ? value.first : value.second);
  if (!isDeep) return value;
  const first = effects.under(condition, () => side(value.first));
  const second = effects.under(not(condition), () => side(value.second));
  const chosen = choice(condition, first, second);
  // What is made of `body.token || ""` still has nothing to fall back on.
  if (chosen instanceof Choice && chosen.condition === condition)
    chosen.isFallback = value.isFallback && !value.first && !first;
  return chosen;
}

/** A claim about whichever value is chosen. */
export function ofChosen(subject: unknown, claim: (value: unknown) => Claim): Claim {
  if (!(subject instanceof Choice)) return claim(subject);
  const { condition, first, second } = subject;
  return any(all(condition, ofChosen(first, claim)), all(not(condition), ofChosen(second, claim)));
}

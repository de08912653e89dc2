/** A value that a script takes from one of several places in the body, as in `body.token || body.data.token`. */
import type { Assertion } from '../../../../manifest-schema/types.ts';
import { groupBy } from '../../../values/grouping.ts';
import { attempt } from '../../convert/refusal.ts';
import { body } from './chai.ts';
import { type Atom, all, any, assertionsOf, type Claim, given, not } from './claims.ts';
import type { Effects, Setting } from './effects.ts';
import { anyItem } from './paths.ts';
import { truthy } from './predicates.ts';
import { Choice, isPartOf, isPrimitive, Read } from './values.ts';

/** As many as the filter `either` takes. */
const mostPlaces = 6;

interface Option<Value = unknown> {
  when: Claim;
  value: Value;
}

function optionsOf(value: unknown, when: Claim = true): Option[] {
  if (!(value instanceof Choice)) return [{ when, value }];
  const { condition, first, second } = value;
  return [...optionsOf(first, all(when, condition)), ...optionsOf(second, all(when, not(condition)))];
}

const asksForPresence = ({ plain: [check] = [] }: Atom) =>
  !check?.path && (/^(exists|truthy)$/.test(check?.op ?? '') || (check?.op === 'notEquals' && check.value === null));

/** Whether a condition cannot hold while there is something truthy at a place. */
const rulesOut = (place: Read, when: Claim) =>
  given(when, (atom) => (asksForPresence(atom) && atom.at.holds(place)) || undefined) === false;

const isPlace = (value: unknown): value is Read =>
  isPartOf(value, body) && !value.keys.includes(anyItem) && /^body[.[][^"\0]*$/.test(value.path);

/** The places in such an order that the first truthy one is the script's choice, if that is truthy. */
function inOrder(options: Option<Read>[]): Read[] | undefined {
  if (options.length === 0) return [];
  const othersThan = (place: Read) => options.filter(({ value }) => value.id !== place.id);
  const first = options.find(({ value }) => othersThan(value).every(({ when }) => rulesOut(value, when)))?.value;
  const rest = first && inOrder(othersThan(first));
  return rest && [first, ...rest];
}

const isFallback = (value: unknown): boolean =>
  !(value instanceof Choice) || (value.isFallback && isFallback(value.first) && isFallback(value.second));

/** A choice as one path, which stands for it where `needs` hold. */
export function asOnePath(value: unknown): { read: Read; needs: Assertion[] } | undefined {
  if (!(value instanceof Choice)) return undefined;
  const mayBeTruthy = ({ value, when }: Option) =>
    value instanceof Read ? !rulesOut(value, when) : !isPrimitive(value) || Boolean(value);
  return attempt(() => {
    const options = optionsOf(value).filter(mayBeTruthy);
    if (!options.every((option): option is Option<Read> => option.value instanceof Read)) return undefined;
    const [first, ...others] = inOrder(options) ?? [];
    if (!first || (others.length > 0 && (others.length >= mostPlaces || ![first, ...others].every(isPlace))))
      return undefined;
    const paths = [first, ...others].map(({ path }) => `"${path.replace(/^body\.?/, '')}"`);
    const read = others.length > 0 ? new Read(`body | either(${paths.join(', ')})`) : first;
    // The filter itself fails unless one of them is truthy.
    const needs = others.length > 0 && isFallback(value) ? [] : assertionsOf(truthy(value));
    return needs.some((one) => 'captures' in one) ? undefined : { read, needs };
  });
}

/** Makes one setting of those that give a variable its value from different places, each under its own condition. */
export function withAlternativesJoined({ settings, readBack }: Effects): Setting[] {
  const replaced = new Map<Setting, Setting[]>();
  for (const rivals of groupBy(settings, ({ scope, name }) => `${scope} ${name}`).values()) {
    const last = rivals.at(-1) as Setting;
    const isAlike = ({ isInherited, value }: Setting) => isInherited === last.isInherited && isPlace(value);
    // A script that reads it back has been given the value of one branch.
    if (readBack.has(last.name) || rivals.length < 2 || rivals.length > mostPlaces || !rivals.every(isAlike)) continue;
    const value = rivals.reduce((before: unknown, one) => new Choice(one.guard, one.value, before), null);
    if (!asOnePath(value)?.read.root.includes('either')) continue;
    for (const rival of rivals) replaced.set(rival, []);
    replaced.set(last, [{ ...last, guard: any(...rivals.map(({ guard }) => guard)), value }]);
  }
  return settings.flatMap((setting) => replaced.get(setting) ?? setting);
}

/** Detects a check that could never have matched, because of a mistyped name or a value of the wrong type. */

import { isObject, typeOf } from '../runner/values/values.ts';
import type { Condition, Operand } from './path.ts';
import { nearMiss } from './suggest.ts';

type Comparison = Extract<Condition, { type: 'compare' }>;

export interface Mistake {
  /** `typo`: a similar name exists. `type`: values of different types are compared. `absent`: no such name exists. */
  sort: 'typo' | 'type' | 'absent';
  reason: string;
}

export function unknownName(name: string, values: unknown[]): Mistake {
  const keys = new Set<string>();
  for (const value of values) if (isObject(value)) for (const key in value) keys.add(key);
  const meant = nearMiss(name, keys);
  return meant === undefined
    ? { sort: 'absent', reason: `nothing there has "${name}"` }
    : { sort: 'typo', reason: `nothing there has "${name}"; did you mean "${meant}"?` };
}

const typeMismatch = (one: unknown, other: unknown): Mistake => ({
  sort: 'type',
  reason: `it compares ${typeOf(one)} with ${typeOf(other)}, and those never match`,
});

/** Why none of the values could ever equal or contain the wanted one. Null is compatible with any type. */
export function mistakeInValue(values: unknown[], wanted: unknown): Mistake | undefined {
  const present = values.filter((value) => value !== null);
  if (wanted === null || present.length === 0) return undefined;
  const alike = present.filter((value) => typeOf(value) === typeOf(wanted));
  if (alike.length === 0) return typeMismatch(present[0], wanted);
  if (Array.isArray(wanted)) {
    const items = alike.flat();
    // Check one item of each type: that finds the mistake, and avoids quadratic time on two long lists.
    const samples = new Map(wanted.map((item) => [typeOf(item), item]));
    return Array.from(samples.values(), (item) => mistakeInValue(items, item)).find(Boolean);
  }
  if (!isObject(wanted)) return undefined;
  for (const [name, field] of Object.entries(wanted)) {
    const found = alike.flatMap((value) => (isObject(value) && Object.hasOwn(value, name) ? [value[name]] : []));
    const mistake = found.length === 0 ? unknownName(name, alike) : mistakeInValue(found, field);
    if (mistake) return mistake;
  }
  return undefined;
}

/** Records what a path's filters found across all items, to detect mistyped names and mismatched types. */
export class FilterLog {
  /** By operand: the name that was missing and the objects that lacked it, or `found` once any item had it. */
  readonly #lookups = new Map<Operand, { name: string; parents: unknown[]; isNeeded: boolean } | 'found'>();
  /** By comparison: the first type mismatch, or `alike` once the types have matched for any item. */
  readonly #types = new Map<Comparison, Mistake | 'alike'>();

  found(operand: Operand): void {
    this.#lookups.set(operand, 'found');
  }

  /** `isNeeded`: the filter uses the name's value, and is not just testing whether it exists. */
  missed(operand: Operand, name: string, parent: unknown, isNeeded: boolean): void {
    const lookup = this.#lookups.get(operand);
    if (lookup === 'found') return;
    if (lookup?.name === name) lookup.parents.push(parent);
    // Keep the deepest missing name that any item reached.
    else if (!lookup || isDeeper(operand, name, lookup.name))
      this.#lookups.set(operand, { name, parents: [parent], isNeeded });
  }

  compared(comparison: Comparison, one: unknown, other: unknown): void {
    if (one == null || other == null) return;
    if (typeOf(one) === typeOf(other)) this.#types.set(comparison, 'alike');
    else if (!this.#types.has(comparison)) this.#types.set(comparison, typeMismatch(one, other));
  }

  mistakes(): Mistake[] {
    const names = [...this.#lookups.values()].flatMap((lookup) => {
      if (lookup === 'found') return [];
      const mistake = unknownName(lookup.name, lookup.parents);
      return mistake.sort === 'typo' || lookup.isNeeded ? mistake : [];
    });
    // `@.id == 7 || @.id == '7'` tries both types on purpose.
    const all = [...this.#types];
    if (all.every(([, outcome]) => outcome === 'alike')) return names;
    const alike = new Set(all.flatMap(([comparison, outcome]) => (outcome === 'alike' ? spellingOf(comparison) : [])));
    const types = all.flatMap(([comparison, outcome]) =>
      outcome === 'alike' || alike.has(spellingOf(comparison)) ? [] : outcome,
    );
    return [...names, ...types];
  }
}

const spellingOf = ({ left, comparator, right }: Comparison) =>
  comparator === '==' && right.type === 'literal' ? `${JSON.stringify(left)} ${right.value}` : right;

function isDeeper(operand: Operand, name: string, than: string): boolean {
  const segments = operand.type === 'query' ? operand.segments : [];
  const names = segments.map(({ selectors: [first] }) => first?.type === 'name' && first.name);
  return names.indexOf(name) > names.indexOf(than);
}

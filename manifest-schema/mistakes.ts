/** Tells a check that found nothing from one that never could have: a mistyped name, or a value of the wrong type. */

import { isObject, typeOf } from '../runner/values/values.ts';
import type { Operand } from './path.ts';
import { nearMiss } from './suggest.ts';

export interface Mistake {
  /** `typo`: a near miss of a name that is there. `type`: unlike values are compared. `absent`: nothing has the name. */
  sort: 'typo' | 'type' | 'absent';
  reason: string;
}

/** For a name that none of the values has. */
export function strayName(name: string, values: unknown[]): Mistake {
  const keys = new Set<string>();
  for (const value of values) if (isObject(value)) for (const key in value) keys.add(key);
  const meant = nearMiss(name, keys);
  return meant === undefined
    ? { sort: 'absent', reason: `nothing there has "${name}"` }
    : { sort: 'typo', reason: `nothing there has "${name}"; did you mean "${meant}"?` };
}

const unlike = (one: unknown, other: unknown): Mistake => ({
  sort: 'type',
  reason: `it compares ${typeOf(one)} with ${typeOf(other)}, and those never match`,
});

/** Why none of the values could ever be, or have the fields of, the wanted one. A null stands for any type. */
export function mistakeInValue(values: unknown[], wanted: unknown): Mistake | undefined {
  const present = values.filter((value) => value !== null);
  if (wanted === null || present.length === 0) return undefined;
  const alike = present.filter((value) => typeOf(value) === typeOf(wanted));
  if (alike.length === 0) return unlike(present[0], wanted);
  if (Array.isArray(wanted)) {
    const items = alike.flat();
    // One item of each type is enough to show a slip, and keeps two long lists from costing their product.
    const samples = new Map(wanted.map((item) => [typeOf(item), item]));
    return Array.from(samples.values(), (item) => mistakeInValue(items, item)).find(Boolean);
  }
  if (!isObject(wanted)) return undefined;
  for (const [name, field] of Object.entries(wanted)) {
    const found = alike.flatMap((value) => (isObject(value) && Object.hasOwn(value, name) ? [value[name]] : []));
    const mistake = found.length === 0 ? strayName(name, alike) : mistakeInValue(found, field);
    if (mistake) return mistake;
  }
  return undefined;
}

/** What the operands of a path's filters met, over all the items that they were tried on. */
export class FilterLog {
  /** By operand: the name that it did not find and where, until it finds something. */
  readonly #misses = new Map<Operand, { name: string; parents: unknown[]; isNeeded: boolean } | 'found'>();
  /** By a comparison's left side: two values of unlike types, until it meets two alike. */
  readonly #types = new Map<Operand, Mistake | 'alike'>();

  found(operand: Operand): void {
    this.#misses.set(operand, 'found');
  }

  /** `isNeeded`: the filter takes the name for granted, and is not asking whether it is there. */
  missed(operand: Operand, name: string, parent: unknown, isNeeded: boolean): void {
    const miss = this.#misses.get(operand);
    if (miss === 'found') return;
    if (miss?.name === name) miss.parents.push(parent);
    // Of an operand's names, the one that some item got as far as.
    else if (!miss || isDeeper(operand, name, miss.name))
      this.#misses.set(operand, { name, parents: [parent], isNeeded });
  }

  compared(left: Operand, one: unknown, other: unknown): void {
    if (one == null || other == null) return;
    if (typeOf(one) === typeOf(other)) this.#types.set(left, 'alike');
    else if (!this.#types.has(left)) this.#types.set(left, unlike(one, other));
  }

  mistakes(): Mistake[] {
    const names = [...this.#misses.values()].flatMap((miss) => {
      if (miss === 'found') return [];
      const mistake = strayName(miss.name, miss.parents);
      return mistake.sort === 'typo' || miss.isNeeded ? mistake : [];
    });
    return [...names, ...[...this.#types.values()].filter((mistake) => mistake !== 'alike')];
  }
}

function isDeeper(operand: Operand, name: string, than: string): boolean {
  const segments = operand.type === 'query' ? operand.segments : [];
  const names = segments.map(({ selectors: [first] }) => first?.type === 'name' && first.name);
  return names.indexOf(name) > names.indexOf(than);
}

import { JSONPath } from 'jsonpath-plus';
import { limits } from '../runner/values/limits.ts';
import { compareNumbers, isNumeric } from '../runner/values/numbers.ts';
import { equal, isObject, lengthOf } from '../runner/values/values.ts';
import { FilterLog } from './mistakes.ts';
import type { Comparator, Condition, Operand, Segment, Selector } from './path.ts';

export function childOf(parent: unknown, key: string | number): unknown {
  if (typeof key === 'number') return Array.isArray(parent) ? parent.at(key) : undefined;
  if (isObject(parent)) return Object.hasOwn(parent, key) ? parent[key] : undefined;
  return key === 'length' ? lengthOf(parent) : undefined;
}

/**
 * One path's matches in a subject. jsonpath-plus does the descent; it is not given slices, filters or names,
 * some of which it answers wrongly without a word (`[0:0]`, loose `==`, `['12:30']`).
 */
export class Search {
  readonly filters = new FilterLog();
  #visits = 0;

  constructor(readonly subject: unknown) {}

  /** With no match, `stray` is the first name that matched nothing, with the values in which it was sought. */
  select(segments: Segment[], start: unknown): { matches: unknown[]; stray?: { name: string; places: unknown[] } } {
    let nodes = [start];
    for (const { descend, selectors } of segments) {
      const matches: unknown[] = [];
      const places = descend ? nodes.flatMap((node) => this.#counted(descendantsOf(node))) : nodes;
      for (const place of places) {
        for (const selector of selectors) {
          for (const match of this.#counted(apply(selector, place, this, descend)))
            if (match !== undefined) matches.push(match);
        }
      }
      if (matches.length === 0)
        return selectors[0]?.type === 'name' ? { matches, stray: { name: selectors[0].name, places } } : { matches };
      nodes = matches;
    }
    return { matches: nodes };
  }

  /** Bounds the work: nested descents multiply, and run synchronously where no timeout can stop them. */
  #counted(values: unknown[]): unknown[] {
    this.#visits += values.length;
    if (this.#visits > limits.pathVisits)
      throw new Error(`a path is past the limit of ${limits.pathVisits} values visited`);
    return values;
  }
}

const descendantsOf = (json: unknown): unknown[] =>
  typeof json === 'object' && json !== null ? (JSONPath({ path: '$..', json, eval: false }) as unknown[]) : [];

const childrenOf = (node: unknown) => (Array.isArray(node) ? node : isObject(node) ? Object.values(node) : []);

function apply(selector: Selector, node: unknown, search: Search, descending: boolean): unknown[] {
  switch (selector.type) {
    case 'name':
      // A search for keys named "length" is not asking for the length of every list.
      return descending && !isObject(node) ? [] : [childOf(node, selector.name)];
    case 'index':
      return [childOf(node, selector.index)];
    case 'wildcard':
      return childrenOf(node);
    case 'slice':
      return Array.isArray(node) ? slice(node, selector) : [];
    case 'filter':
      return childrenOf(node).filter((child) => holds(selector.condition, child, search, descending));
  }
}

function slice(list: unknown[], { start, end, step = 1 }: Extract<Selector, { type: 'slice' }>): unknown[] {
  if (step === 0) return [];
  // Going backwards is going forwards through the reversed list, in which index i has become -1 - i.
  const mirror = (index?: number) => (index === undefined ? index : -1 - index);
  const range = step > 0 ? list.slice(start, end) : list.toReversed().slice(mirror(start), mirror(end));
  return range.filter((_, index) => index % step === 0);
}

function holds(condition: Condition, node: unknown, search: Search, descending: boolean): boolean {
  const valuesOf = (operand: Operand, isNeeded: boolean) => {
    if (operand.type === 'literal') return [operand.value];
    const { matches, stray } = search.select(operand.segments, operand.from === '@' ? node : search.subject);
    const [parent] = stray?.places ?? [];
    // A null or a short list is an ordinary absence, and does not suggest a typo.
    if (!stray || (parent === null && node !== null)) search.filters.found(operand);
    else if (node !== null) search.filters.missed(operand, stray.name, parent, isNeeded);
    return matches;
  };
  const inner = (other: Condition) => holds(other, node, search, descending);
  switch (condition.type) {
    case 'query':
      return valuesOf(condition, false).length > 0;
    case 'not':
      return !inner(condition.condition);
    case 'all':
      return condition.conditions.every(inner);
    case 'any':
      return condition.conditions.some(inner);
    case 'compare': {
      // A descent tries the filter on everything, and most of that is not meant to have the name.
      const [left] = valuesOf(condition.left, !descending);
      const [right] = valuesOf(condition.right, !descending);
      search.filters.compared(condition, left, right);
      return comparators[condition.comparator](left, right);
    }
  }
}

function less(a: unknown, b: unknown): boolean {
  if (isNumeric(a) && isNumeric(b)) return compareNumbers(a, b) < 0;
  // UTF-8 sorts by code point, which JavaScript's own order does not.
  return typeof a === 'string' && typeof b === 'string' && Buffer.from(a).compare(Buffer.from(b)) < 0;
}

const comparators: Record<Comparator, (a: unknown, b: unknown) => boolean> = {
  '==': equal,
  '!=': (a, b) => !equal(a, b),
  '<': less,
  '<=': (a, b) => less(a, b) || equal(a, b),
  '>': (a, b) => less(b, a),
  '>=': (a, b) => less(b, a) || equal(a, b),
};

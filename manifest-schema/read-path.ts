import { isContainer, isObject, typeOf } from '../runner/values/values.ts';
import { type Mistake, unknownName } from './mistakes.ts';
import type { Path } from './path.ts';
import { pathText } from './problems.ts';
import { childOf, Search } from './select.ts';
import { nearest, nearMiss } from './suggest.ts';

/** What a path finds in a subject. */
export interface Reading {
  /** Undefined when absent. */
  value: unknown;
  /** The value is absent but its parent exists. Only this satisfies `missing`. */
  isMissing: boolean;
  /** The path can match many, and matched none. */
  noMatch?: boolean;
  /** Why the path, as it is written, could not have found what it is after. */
  mistake?: Mistake;
  /** A name outside its filters that no value has. This may be a typo, or the very absence that is asserted. */
  stray?: Mistake;
  /** Says where the path to an absent value stopped matching. */
  absence?: () => string;
}

export function readPath({ plain, rest }: Path, subject: Record<string, unknown>): Reading {
  let value: unknown = subject;
  for (let depth = 0; depth < plain.length; depth++) {
    const parent = value;
    const key = plain[depth] as string | number;
    value = childOf(parent, key);
    if (value !== undefined) continue;
    // A name on a list, or an index on an object, is a mistake in the path and does not prove absence.
    const fits = typeof key === 'number' ? Array.isArray(parent) : isObject(parent);
    const isLast = fits && depth === plain.length - 1 && rest.length === 0;
    const isMissing = isLast && (typeof key === 'number' || unknownName(key, [parent]).sort !== 'typo');
    return { value, isMissing, absence: () => describeAbsence(plain.slice(0, depth), parent, key) };
  }
  if (rest.length === 0) return { value, isMissing: false };
  const search = new Search(subject);
  const { matches, stray: cold } = search.select(rest, value);
  const mistakes = search.filters.mistakes();
  // `@.archived != true` rightly matches items that have no such field.
  if (matches.length > 0)
    return { value: matches, isMissing: false, mistake: mistakes.find(({ sort }) => sort !== 'absent') };
  const stray = cold?.places.length ? unknownName(cold.name, cold.places) : undefined;
  if (stray?.sort === 'typo') mistakes.push(stray);
  if (!isContainer(value))
    mistakes.unshift({ sort: 'type', reason: `what it looks into is ${typeOf(value)}, not an object or a list` });
  const mistake = mistakes.find(({ sort }) => sort === 'typo') ?? mistakes[0];
  return { value: matches, isMissing: !mistake, noMatch: true, mistake, stray };
}

/** The place of the empty list at which a path ends, or in which it looks for an item. */
export function emptyListOn({ plain }: Path, subject: Record<string, unknown>): string | undefined {
  let value: unknown = subject;
  for (const [depth, key] of plain.entries()) {
    value = childOf(value, key);
    if (Array.isArray(value) && value.length === 0 && typeof plain[depth + 1] !== 'string')
      return pathText(plain.slice(0, depth + 1));
  }
  return undefined;
}

function describeAbsence(segments: (string | number)[], parent: unknown, key: string | number): string {
  const place = pathText(segments) || 'the subject';
  if (Array.isArray(parent)) return `${place} is a list of ${parent.length}`;
  if (!isObject(parent))
    return `${place} is ${parent === null ? 'null' : `a ${typeOf(parent)}`}, not an object or a list`;
  const keys = Object.keys(parent).filter((name) => name.length < 100 && parent[name] !== undefined);
  const near = [...new Set([nearMiss(String(key), keys) ?? [], nearest(String(key), keys, 3)].flat())];
  if (near.length > 0) return `${place} has no "${key}"; nearest: ${near.join(', ')}`;
  return `${place} has no "${key}"; it has ${keys.slice(0, 8).join(', ') || 'no keys'}${keys.length > 8 ? ', …' : ''}`;
}

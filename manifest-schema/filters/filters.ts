/** The one table of filters, and how a list of them is checked and applied. */
import { isNumeric } from '../../runner/values/numbers.ts';
import { typeOf } from '../../runner/values/values.ts';
import type { Path } from '../path.ts';
import { type Reading, readPath } from '../read-path.ts';
import { plainValue, RawScalar } from '../source/raw-scalar.ts';
import { chooseFrom } from '../suggest.ts';
import { type FilterDefinition, FilterError, problemIn, refuse } from './definition.ts';
import { documentFilters, Found } from './documents.ts';
import { listFilters } from './lists.ts';
import type { FilterCall } from './syntax.ts';
import { conversionFilters, textFilters } from './text.ts';
import { timeFilters } from './time.ts';

export const filters = new Map<string, FilterDefinition>(
  Object.entries({ ...listFilters, ...textFilters, ...documentFilters, ...conversionFilters, ...timeFilters }),
);

/** Why a call can never work, if it cannot. An argument with a placeholder is checked once that is filled. */
export function callProblem({ name, args }: FilterCall, isFilled = false): string | undefined {
  const filter = filters.get(name);
  if (!filter) return `unknown filter "${name}"${chooseFrom(name, [...filters.keys()])}`;
  const { params = [] } = filter;
  if (args.length > params.length || params[args.length]?.endsWith('?') === false)
    return params.length > 0
      ? `write the filter as ${name}(${params.join(', ')})`
      : `the filter ${name} takes no argument`;
  const problem = isFilled || !args.some((arg) => arg.includes('${')) ? filter.problem?.(...args) : undefined;
  return problem && `the filter ${name} cannot work: ${problem}`;
}

function inputFor({ takes }: FilterDefinition, given: unknown): unknown {
  if (given instanceof RawScalar && takes.startsWith('text')) return given.source;
  const value = given instanceof RawScalar ? plainValue(given) : given;
  if (takes === 'anything' || (takes === 'list' ? Array.isArray(value) : typeof value === 'string')) return value;
  if (takes === 'text or a number' && isNumeric(value)) return String(value);
  const hint = Array.isArray(value) ? '; choose an item with one, first or last' : '';
  return refuse(`needs ${takes === 'list' ? 'a list' : takes}, and got ${typeOf(value)}${hint}`);
}

/** The value that a filter goes on with. A selector that could never have matched must not be counted as none. */
function usableValue({ value, absence, mistake, stray }: Reading, next?: string): unknown {
  if (absence) refuse(`got no value: ${absence()}`);
  const flaw = mistake ?? (next === 'count' ? undefined : stray);
  return flaw ? refuse(`got nothing to go by: ${flaw.reason}`) : value;
}

/** Applies filters, whose arguments are filled, to what a path has found. */
function applyFilters(start: Reading, calls: FilterCall[]): Reading {
  let reading = start;
  for (const call of calls) {
    const { name, args } = call;
    const filter = filters.get(name) as FilterDefinition;
    const invalid = callProblem(call, true);
    const reason =
      invalid ??
      problemIn(() => {
        const value = filter.apply(inputFor(filter, usableValue(reading, name)) as never, ...args);
        const noMatch = Array.isArray(value) && value.length === 0 && (filter.searches || reading.noMatch === true);
        // As with a name that no item has, this may be a typo, or the very absence that is asserted.
        const stray =
          noMatch && filter.searches ? { sort: 'absent' as const, reason: `${name} matches nothing` } : undefined;
        reading = value instanceof Found ? value.reading : { value, noMatch, isMissing: noMatch, stray };
      });
    if (reason) return { value: undefined, isMissing: false, absence: () => invalid ?? `the filter ${name} ${reason}` };
  }
  return reading;
}

/** The value that filters make of another. Throws `FilterError`. */
export function filtered(input: unknown, calls: FilterCall[]): unknown {
  const { value, absence, mistake } = applyFilters({ value: input, isMissing: false }, calls);
  if (absence || mistake) throw new FilterError(absence?.() ?? mistake?.reason);
  return value;
}

/** How a value came from another, by which one that came from a secret is known. */
export interface Derivation {
  input: unknown;
  calls: FilterCall[];
  /** The values of the placeholders that a literal input was made of. */
  pieces?: unknown[];
}

/** What a path with its filters finds in a subject. `fill` gives an argument without its placeholders. */
export function readFiltered(
  path: Path,
  subject: Record<string, unknown>,
  fill: (arg: string) => string,
): Reading & { derivation?: Derivation } {
  const start = readPath(path, subject);
  if (!path.filters) return start;
  const calls = path.filters.map(({ name, args }) => ({ name, args: args.map(fill) }));
  return { ...applyFilters(start, calls), derivation: { input: start.value, calls } };
}

/** A filter does not apply to the value that it was given. The message never quotes that value, which may be secret. */
export class FilterError extends Error {}

export function refuse(reason: string): never {
  throw new FilterError(reason);
}

export interface Inputs {
  list: unknown[];
  text: string;
  /** Text, or a number's digits. */
  'text or a number': string;
  anything: unknown;
}

export interface FilterDefinition<Takes extends keyof Inputs = keyof Inputs> {
  takes: Takes;
  /** The names of its arguments. One that ends in `?` may be left out. */
  params?: string[];
  /** Throws `FilterError` with what follows the filter's name in a message. */
  apply(value: Inputs[Takes], ...args: string[]): unknown;
  /** It gives a list of matches, so an empty one is `missing`, as a selector's is. */
  searches?: boolean;
  /** Why the arguments can never work, if they cannot. */
  problem?(...args: string[]): string | undefined;
}

export const defineFilter = <Takes extends keyof Inputs>(definition: FilterDefinition<Takes>) =>
  definition as FilterDefinition;

/** Gives the reason of a `FilterError` that some work throws, for a filter's `problem`. */
export function problemIn(work: () => unknown): string | undefined {
  try {
    work();
    return undefined;
  } catch (error) {
    if (error instanceof FilterError) return error.message;
    throw error;
  }
}

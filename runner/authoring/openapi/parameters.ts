/** Where a parameter's value comes from: the command line, the document, or a list operation. */
import { groupBy } from '../../values/grouping.ts';
import { type Fields, fieldsOf } from '../../values/values.ts';
import { type ApiDocument, type Operation, unlessOutside } from './document.ts';
import type { Lists } from './lists.ts';
import { isDocumented, sampleOf } from './samples.ts';

/** By the parameter's name. */
export type GivenValues = ReadonlyMap<string, string>;

export interface ParameterValue {
  value?: unknown;
  /** Stands in the place of `value`, which is known only in a run. */
  placeholder?: string;
  isGiven?: boolean;
  isInvented?: boolean;
}

export const lackOf = (name: unknown, place: unknown) =>
  `the document gives no example of ${place === 'path' ? `{${name}}` : `the query parameter "${name}"`}; give one with --param ${name}=…`;

const namesInPath = ({ path }: Operation) => Array.from(path.matchAll(/\{([^{}]+)\}/g), ([, name = '']) => name);

export class ParameterValues {
  /** The given names that no operation has. */
  readonly unused: string[];
  readonly #required: Set<string>;

  constructor(
    readonly document: ApiDocument,
    operations: Operation[],
    readonly given: GivenValues,
  ) {
    const parametersOf = (operation: Operation) =>
      unlessOutside(
        () => document.parametersOf(operation),
        () => [],
      );
    const all = operations.flatMap(parametersOf).filter((one) => /^(path|query|header)$/.test(String(one.in)));
    const namesOf = (some: Fields[]) => [...some.map(({ name }) => String(name)), ...operations.flatMap(namesInPath)];
    const known = new Set(namesOf(all));
    this.#required = new Set(namesOf(all.filter(({ required }) => required === true)));
    this.unused = [...given.keys()].filter((name) => !known.has(name));
  }

  /** An `owner` that is given for the paths is not meant for every optional filter of that name. */
  isSent = ({ name, required }: Fields) =>
    required === true || (this.given.has(String(name)) && !this.#required.has(String(name)));

  of(operation: Operation, parameter: Fields, lists?: Lists): ParameterValue {
    const { document } = this;
    const given = this.given.get(String(parameter.name));
    if (given !== undefined) return { value: given, isGiven: true };
    const [media] = Object.values(fieldsOf(parameter.content));
    const holder = media ? { ...parameter, ...document.follow(media) } : parameter;
    const value = sampleOf(document, holder);
    const isInvented = !isDocumented(document, holder);
    const mayBeListed = parameter.in !== 'header' && (isInvented || this.#isId(parameter));
    const placeholder = mayBeListed ? lists?.valueFor(operation, parameter, !isInvented) : undefined;
    return placeholder ? { placeholder } : { value, isInvented };
  }

  /** An example of an id is seldom one that a server has. A default, or an item of an enum, is. */
  #isId(parameter: Fields): boolean {
    const schema = this.document.follow(parameter.schema ?? parameter);
    const isFixed = (schema.default ?? schema.const ?? schema.enum) !== undefined;
    return !isFixed && /(^|[_-])(uu|g)?id$|[a-z](Id|ID|Uuid)$/.test(String(parameter.name));
  }

  /** The names that some reasons ask for, the most wanted first. */
  missingIn(gaps: string[]): string[] {
    const names = gaps.flatMap((gap) => /--param (.*)=…$/s.exec(gap)?.[1] ?? []);
    return [...groupBy(names, String)].sort(([, a], [, b]) => b.length - a.length).map(([name]) => name);
  }
}

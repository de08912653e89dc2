/** Puts the values of a case, or of a routine's parameters, where `${case.NAME}` or `${with.NAME}` stands. */
import { type Fields, forEachString, isContainer, mapChildren } from '../../runner/values/values.ts';
import { literalsOnly, spelling } from '../fill.ts';
import { FilterError } from '../filters/definition.ts';
import {
  BadPlaceholder,
  escapePlaceholders,
  hasPlaceholder,
  literalSource,
  type Placeholder,
  parseTemplate,
  placeholderSource,
  placeholderText,
} from '../placeholders.ts';
import { childOf } from '../select.ts';
import { plainValue, RawScalar } from '../source/raw-scalar.ts';
import { didYouMean } from '../suggest.ts';
import type { PathSegments } from '../types.ts';
import { type Growth, sizeOf } from './size.ts';

/** Whether a value, as a part of a longer text, could be read as syntax there. It is then left for the run to encode. */
type NeedsEncoding = (value: string, isFirst: boolean) => boolean;

const never: NeedsEncoding = () => false;
const inPath: NeedsEncoding = (value, isFirst) => !isFirst && /[^\w/.-]|(^|\/)\.\.?(\/|$)/.test(value);
const inArgument: NeedsEncoding = (value) => /["'\\{}]/.test(value);
// A query that is pieced together keeps a placeholder, which its kind refuses or fills.
const byField = new Map<unknown, NeedsEncoding>([
  ['path', inPath],
  ['capture', inPath],
  ['query', () => true],
]);

function hasPlaceholders(value: unknown): boolean {
  let found = false;
  forEachString(value, (text) => {
    found ||= hasPlaceholder(text);
  });
  return found;
}

export class Parameters {
  readonly #opening: string;
  readonly #path: (string | number)[] = [];

  constructor(
    readonly scope: 'case' | 'with',
    readonly values: Fields,
    readonly growth: Growth,
    readonly report: (path: PathSegments, message: string) => void,
    /** The made-up value of an unused routine's parameters. Any field of it may be read. */
    readonly standIn?: string,
  ) {
    this.#opening = `\${${scope}.`;
  }

  /** A copy with the values in place. Placeholders that a value holds are left for the run. */
  bind(value: unknown): unknown {
    if (typeof value !== 'string') return value instanceof RawScalar ? value : mapChildren(value, this.#bindChild);
    if (!value.includes(this.#opening)) return value;
    const [parent, field] = [this.#path.at(-2), this.#path.at(-1)];
    try {
      return this.#text(value, byField.get(parent === 'capture' ? parent : field) ?? never);
    } catch (error) {
      // Filters have made a text longer than any can be.
      if (error instanceof RangeError) this.growth.expect(Number.POSITIVE_INFINITY);
      if (!(error instanceof BadPlaceholder || error instanceof FilterError)) throw error;
      this.report([...this.#path], error.message);
      return value;
    }
  }

  readonly #bindChild = (child: unknown, key: string | number) => {
    this.#path.push(key);
    const bound = this.bind(child);
    this.#path.pop();
    return bound;
  };

  #text(text: string, needsEncoding: NeedsEncoding, keepsType = true): unknown {
    const parts = parseTemplate(text);
    if (keepsType && parts.length === 1 && typeof parts[0] === 'object') return this.#placeholder(parts[0]);
    return parts.reduceRight<string>((after, part, index) => {
      if (typeof part === 'string') return escapePlaceholders(part) + after;
      const piece = spelling(this.#placeholder(part));
      // A $ before a brace or a placeholder would start one, or escape it.
      const joinsNext = piece.endsWith('$') && /^\$?\{/.test(after);
      const isOurs = part.scope === this.scope;
      const isEncoded = isOurs && part.filters?.at(-1)?.name === 'urlEncode' && !hasPlaceholder(piece);
      return (
        (joinsNext || (isOurs && !isEncoded && needsEncoding(piece, index === 0)) ? literalSource(piece) : piece) +
        after
      );
    }, '');
  }

  /** The value that stands for a placeholder, or the text of one that is left for the run. */
  #placeholder(placeholder: Placeholder): unknown {
    const filters = placeholder.filters?.map(({ name, args }) => ({
      name,
      args: args.map((arg) => this.#text(arg, inArgument, false) as string),
    }));
    if (placeholder.scope !== this.scope)
      return placeholderSource({ ...placeholder, literal: this.bind(placeholder.literal), filters });
    const value = this.#valueOf(placeholder);
    this.growth.add(sizeOf(value));
    if (!filters) return value;
    if (!hasPlaceholders([value, filters])) {
      const output = literalsOnly({ ...placeholder, literal: value, filters });
      this.growth.add(sizeOf(output));
      return escapePlaceholders(output);
    }
    const plain = plainValue(value);
    return typeof plain === 'string' || isContainer(plain)
      ? literalSource(plain, filters)
      : literalSource(spelling(plain), [{ name: 'json', args: [] }, ...filters]);
  }

  #valueOf(placeholder: Placeholder): unknown {
    const { key } = placeholder;
    const value = Object.hasOwn(this.values, key)
      ? this.values[key]
      : key
          .split('.')
          .reduce<unknown>(
            (parent, name) => (parent instanceof RawScalar ? undefined : childOf(parent, name)),
            this.values,
          );
    if (value !== undefined) return value;
    if (this.standIn && this.values[key.replace(/\..*/, '')] === this.standIn) return this.standIn;
    const owner = this.scope === 'case' ? 'the case has no' : 'the routine has no parameter';
    throw new BadPlaceholder(
      `${placeholderText(placeholder)} has no value: ${owner} "${key}"${didYouMean(key, Object.keys(this.values))}`,
    );
  }
}

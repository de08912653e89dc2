/** The paths that assertions and captures read: JSONPath (RFC 9535) without functions, and with `$.` optional. */

import { limits } from '../runner/values/limits.ts';
import { memoized } from '../runner/values/memoized.ts';
import { numberFrom } from '../runner/values/numbers.ts';
import { BadFilter, type FilterCall, readFilters } from './filters/syntax.ts';

export type Selector =
  | { type: 'name'; name: string }
  | { type: 'index'; index: number }
  | { type: 'wildcard' }
  | { type: 'slice'; start?: number; end?: number; step?: number }
  | { type: 'filter'; condition: Condition };

export interface Segment {
  descend: boolean;
  selectors: Selector[];
}

export type Query = { type: 'query'; from: '@' | '$'; segments: Segment[] };
export type Operand = Query | { type: 'literal'; value: unknown };
export type Comparator = '==' | '!=' | '<' | '<=' | '>' | '>=';
export type Condition =
  | Query
  | { type: 'not'; condition: Condition }
  | { type: 'all' | 'any'; conditions: Condition[] }
  | { type: 'compare'; comparator: Comparator; left: Operand; right: Operand };

export interface Path {
  /** The field of the subject that it starts at. */
  field: string;
  /** The names and indexes before the first selector that can match many. */
  plain: (string | number)[];
  /** The segments from that selector on. With any, the value is always a list. */
  rest: Segment[];
  /** The fields of the subject that its conditions read through `$`. */
  filterFields: string[];
  /** What follows `|`. */
  filters?: FilterCall[];
}

export class BadPath extends Error {
  constructor(
    readonly reason: string,
    offset?: number,
  ) {
    super(offset === undefined ? reason : `${reason} (at character ${offset + 1})`);
  }
}

/** The path, and the field, that stand for the whole subject. */
export const wholeSubject = '$';

/** Throws `BadPath`. */
export const parsePath = memoized(
  (text: string): Path =>
    text === wholeSubject ? { field: text, plain: [], rest: [], filterFields: [] } : new Parser(text).path(),
);

/** The one name or index that a segment reads, if it can match no more than that. */
function keyOf({ descend, selectors: [only, another] }: Segment): string | number | undefined {
  if (descend || another) return undefined;
  return only?.type === 'name' ? only.name : only?.type === 'index' ? only.index : undefined;
}

const dottedName = /\d*[A-Za-z_$@\u0080-\uffff][\w$@\u0080-\uffff-]*/y;
const escapes: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', '/': '/', '\\': '\\' };

class Parser {
  #at = 0;
  #depth = 0;
  readonly #filterFields: string[] = [];

  constructor(readonly text: string) {}

  path(): Path {
    const first = this.#take(/\$(?=\s*[.[])|(?=\[)/y) === undefined ? [this.#dotted(false)] : [];
    const segments = [...first, ...this.#segments()];
    const filters = this.#filters();
    if (this.#at < this.text.length)
      this.#fail(filters ? 'expected |' : "expected . or [; write an unusual name as ['a b']");
    const keys = segments.map(keyOf);
    const count = keys.includes(undefined) ? keys.indexOf(undefined) : keys.length;
    const plain = keys.slice(0, count) as Path['plain'];
    const [field, header] = plain;
    if (typeof field !== 'string') throw new BadPath('it must start with the name of a field');
    const rest = segments.slice(count);
    if (field === 'headers') {
      if (typeof header === 'string') plain[1] = header.toLowerCase();
      for (const selector of (count === 1 && rest[0]?.selectors) || []) {
        if (selector.type === 'name') selector.name = selector.name.toLowerCase();
      }
    }
    return { field, plain, rest, filterFields: this.#filterFields, filters };
  }

  #filters(): FilterCall[] | undefined {
    try {
      const { calls, end } = readFilters(this.text, this.#at);
      this.#at = end;
      return calls.length > 0 ? calls : undefined;
    } catch (error) {
      throw error instanceof BadFilter ? new BadPath(error.message) : error;
    }
  }

  #segments(): Segment[] {
    const segments: Segment[] = [];
    while (this.#take(/[ \t\r\n]*(?=[.[])/y) !== undefined) {
      const dots = this.#take(/\.\.?/y);
      const descend = dots === '..';
      const bracket = dots !== '.' && this.#take(/\[/y);
      segments.push(bracket ? { descend, selectors: this.#bracketed() } : this.#dotted(descend));
    }
    return segments;
  }

  #dotted(descend: boolean): Segment {
    if (this.#take(/\*/y)) return { descend, selectors: [{ type: 'wildcard' }] };
    const digit = /\d/.test(this.text.charAt(this.#at));
    const name =
      this.#take(dottedName) ?? this.#fail(digit ? "write an index as [0], and a key as ['0']" : 'expected a name');
    return { descend, selectors: [{ type: 'name', name }] };
  }

  #bracketed(): Selector[] {
    const selectors: Selector[] = [];
    do selectors.push(this.#selector());
    while (this.#token(/,/y));
    if (!this.#token(/\]/y)) this.#fail('expected ]');
    return selectors;
  }

  #selector(): Selector {
    if (this.#token(/\*/y)) return { type: 'wildcard' };
    if (this.#token(/\?/y)) return { type: 'filter', condition: this.#condition() };
    const name = this.#string();
    if (name !== undefined) return { type: 'name', name };
    const start = this.#integer();
    if (!this.#token(/:/y)) {
      return { type: 'index', index: start ?? this.#fail('expected an index, a quoted name, *, a slice or a filter') };
    }
    const end = this.#integer();
    return { type: 'slice', start, end, step: this.#token(/:/y) ? this.#integer() : undefined };
  }

  #condition(): Condition {
    if (++this.#depth > limits.nesting) this.#fail(`nesting goes past the limit of ${limits.nesting} levels`);
    const alternatives: Condition[] = [];
    do {
      const conditions: Condition[] = [];
      do conditions.push(this.#basicCondition());
      while (this.#token(/&&/y));
      alternatives.push({ type: 'all', conditions });
    } while (this.#token(/\|\|/y));
    this.#depth--;
    return { type: 'any', conditions: alternatives };
  }

  #basicCondition(): Condition {
    const negated = this.#token(/!/y);
    let condition: Condition;
    if (this.#token(/\(/y)) {
      condition = this.#condition();
      if (!this.#token(/\)/y)) this.#fail('expected )');
    } else {
      const left = this.#operand();
      if (this.#token(/[=!]==|=~|=(?!=)/y)) this.#fail('compare with ==, !=, <, <=, > or >=');
      const comparator = negated ? undefined : (this.#token(/[=!<>]=|[<>]/y) as Comparator | undefined);
      if (comparator)
        return { type: 'compare', comparator, left: this.#single(left), right: this.#single(this.#operand()) };
      condition = left.type === 'query' ? left : this.#fail('expected a comparison');
    }
    return negated ? { type: 'not', condition } : condition;
  }

  #single(operand: Operand): Operand {
    const many = operand.type === 'query' && operand.segments.some((segment) => keyOf(segment) === undefined);
    return many ? this.#fail('each side of a comparison must be a single value') : operand;
  }

  #operand(): Operand {
    const from = this.#token(/[@$]/y) as Query['from'] | undefined;
    if (from) {
      const segments = this.#segments();
      if (this.#take(/\(/y)) this.#fail('a filter cannot call functions');
      if (from === '$' && segments[0]) this.#filterFields.push(String(keyOf(segments[0]) ?? '*'));
      return { type: 'query', from, segments };
    }
    const string = this.#string();
    if (string !== undefined) return { type: 'literal', value: string };
    const numeral = this.#take(/-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y);
    if (numeral) return { type: 'literal', value: numberFrom(numeral) };
    const word = this.#take(/true|false|null/y);
    if (word) return { type: 'literal', value: JSON.parse(word) };
    return this.#fail(
      this.#take(/\w+\s*\(/y) ? 'a filter cannot call functions' : 'expected @, a number or quoted text',
    );
  }

  #string(): string | undefined {
    const quote = this.#token(/["']/y);
    if (!quote) return undefined;
    let value = '';
    for (let next = this.#take(/./sy); next !== quote; next = this.#take(/./sy)) {
      if (next === undefined || next < ' ') this.#fail(`expected a closing ${quote}`);
      if (next !== '\\') value += next;
      else {
        const code = this.#take(/u[\da-fA-F]{4}|./sy) ?? '';
        if (code.length > 1) value += String.fromCharCode(Number.parseInt(code.slice(1), 16));
        else value += code === quote ? quote : (escapes[code] ?? this.#fail('unknown escape'));
      }
    }
    return value.isWellFormed() ? value : this.#fail('half of a surrogate pair');
  }

  #integer(): number | undefined {
    const digits = this.#token(/0|-?[1-9]\d*/y);
    if (digits === undefined) return undefined;
    return Number.isSafeInteger(Number(digits)) ? Number(digits) : this.#fail('the number is too large');
  }

  #token(pattern: RegExp): string | undefined {
    this.#take(/[ \t\r\n]+/y);
    return this.#take(pattern);
  }

  #take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.text)?.[0];
    this.#at += match?.length ?? 0;
    return match;
  }

  #fail(message: string): never {
    throw new BadPath(message, this.#at);
  }
}

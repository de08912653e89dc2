/** What a script's expressions stand for. One that is known before any request is sent is a plain JavaScript value. */
import type { Function as FunctionNode } from 'acorn';
import { mapChildren } from '../../../values/values.ts';
import { attempt, refuse } from '../../convert/refusal.ts';
import type { Claim } from './claims.ts';

export abstract class Symbolic {}

/** Stands for the item that a loop is at. */
export const anyItem = Symbol('item');
export type Key = string | number | typeof anyItem;

/** A part of the response. */
export class Read extends Symbolic {
  constructor(
    /** A path, perhaps with filters. */
    readonly root: string,
    readonly keys: Key[] = [],
    /** With `found`, its item is the first of which that holds. With `mapped`, it is the list of what each item gives. */
    readonly how: { isLength?: boolean; found?: Claim; mapped?: boolean; isKeys?: boolean } = {},
  ) {
    super();
  }

  child(key: Key): Read {
    const { isLength, mapped, isKeys } = this.how;
    if (this.root !== 'body' || isLength || mapped || isKeys) refuse('a part of a computed value');
    return new Read(this.root, [...this.keys, key], this.how);
  }

  /** Whether the other is this, or a part of it. */
  holds(other: Read): boolean {
    return this.root === other.root && this.keys.every((key, index) => other.keys[index] === key);
  }

  upTo(count: number): Read {
    return new Read(this.root, this.keys.slice(0, count));
  }

  through(filters: string): Read {
    return new Read(`${this.path} | ${filters}`);
  }

  get path(): string {
    const { isLength, isKeys } = this.how;
    const path = this.root + this.keys.map(stepOf).join('');
    if (isKeys) return `${path} | ${isLength ? 'count' : 'keys'}`;
    return !isLength ? path : path.includes(' | ') ? `${path} | get("length")` : `${path}.length`;
  }

  /** The same for two that read the same. */
  get id(): string {
    return JSON.stringify([this.root, this.keys, this.how]);
  }
}

export function stepOf(key: Key): string {
  if (key === anyItem) refuse("this use of a list's item");
  if (typeof key === 'number') return `[${key}]`;
  return /^[A-Za-z_][\w-]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

/** A value that is filled in when the test runs. Its text holds references. */
export class Text extends Symbolic {
  constructor(
    readonly text: string,
    /** `given` is what the files say it is. `captures` are the parts of this response that it holds, by name. */
    readonly about: { type?: 'string' | 'number'; given?: { value: unknown }; captures?: Record<string, string> } = {},
  ) {
    super();
  }
}

/** A field of a data file's row, of which nothing is known. The environment gives it, as text. */
export class Datum extends Text {}

/** True or false, as the response decides. */
export class Truth extends Symbolic {
  constructor(readonly claim: Claim) {
    super();
  }
}

/** A part of Postman's or JavaScript's library, such as `pm.response`, or a value that only some of it takes. */
export class Named extends Symbolic {
  constructor(
    readonly name: string,
    readonly of?: unknown,
  ) {
    super();
  }
}

/** What `a || b`, `a && b` or `c ? a : b` gives: `first` if the condition holds, and otherwise `second`. */
export class Choice extends Named {
  constructor(
    truth: Truth,
    readonly condition: Claim,
    readonly first: unknown,
    readonly second: unknown,
  ) {
    super('either', truth);
  }
}

export interface Scope {
  names: Map<string, unknown>;
  /** For a name that was assigned anew, the conditions under which that happened. */
  conditions?: Map<string, string[]>;
  /** For a name that holds a part of a response, the reading of that response. */
  readings?: Map<string, unknown>;
  outer?: Scope;
  isFunction?: boolean;
}

export class Closure extends Symbolic {
  constructor(
    readonly node: FunctionNode,
    readonly scope: Scope,
  ) {
    super();
  }
}

/** A value as it stands in an assertion. */
export function dataOf(value: unknown, budget = { parts: 100_000 }): unknown {
  if (value instanceof Text && !value.about.captures) return value.text;
  const isData = !(value instanceof Symbolic || value instanceof RegExp || value === undefined);
  if (!isData || budget.parts-- < 0 || (typeof value === 'number' && !Number.isFinite(value)))
    refuse('a comparison with a computed value');
  return mapChildren(value, (child) => dataOf(child, budget));
}

export const isPrimitive = (value: unknown) => value === null || typeof value !== 'object';
export const literalText = (value: unknown): string =>
  typeof value === 'string' ? value : refuse('a name that is computed');

/** An object or a list, all of which is known before any request is sent. */
export const isPlainData = (value: unknown) =>
  !isPrimitive(value) &&
  !(value instanceof Error) &&
  attempt(() => !JSON.stringify(dataOf(value)).includes('\\u0000')) === true;

/** Whether it means the same in the code that handles another response. */
export const isLasting = (value: unknown) =>
  isPrimitive(value) ||
  value instanceof Closure ||
  (value instanceof Text && !value.about.captures) ||
  isPlainData(value);

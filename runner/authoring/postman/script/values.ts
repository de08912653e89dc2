/** What a script's expressions stand for. One that is known before any request is sent is a plain JavaScript value. */
import type { Function as FunctionNode } from 'acorn';
import type { Assertion } from '../../../../manifest-schema/types.ts';
import { mapChildren } from '../../../values/values.ts';
import { attempt, NotCarried, refuse } from '../../convert/refusal.ts';
import type { Claim } from './claims.ts';
import type { Scope } from './names.ts';
import { anyItem, type Key, selectorOf, stepOf } from './paths.ts';

export abstract class Symbolic {}

/** The script is sure to throw in Postman, or may well. */
export class WouldThrow extends NotCarried {}

/** A part of the response. */
export class Read extends Symbolic {
  constructor(
    /** A path, perhaps with filters. */
    readonly root: string,
    readonly keys: Key[] = [],
    /** With `found`, its item is the first or the last of which that holds. With `mapped`, it is the list of what each item gives. */
    readonly how: { isLength?: boolean; found?: Claim; isLast?: boolean; mapped?: boolean; isKeys?: boolean } = {},
  ) {
    super();
  }

  /** It is in JSON, and so may be of any type. */
  get isJson(): boolean {
    return /^body$|(string \| json|base64Decode \| json|\]("\))? \| (first|last))$/.test(this.root);
  }

  /** A script has made a list of it. */
  get isList(): boolean {
    return !this.how.isLength && Boolean(this.how.mapped || this.how.isKeys);
  }

  child(key: Key): Read {
    const { isLength, mapped, isKeys } = this.how;
    if (!this.isJson || isLength || mapped || isKeys) refuse('a part of a computed value');
    return new Read(this.root, [...this.keys, key], this.how);
  }

  /** Whether the other is this, or a part of it. */
  holds(other: Read): boolean {
    return this.root === other.root && this.keys.every((key, index) => other.keys[index] === key);
  }

  upTo(count: number): Read {
    return new Read(this.root, this.keys.slice(0, count));
  }

  /** The list whose item it reads. */
  get list(): Read {
    return this.upTo(this.keys.indexOf(anyItem));
  }

  through(filters: string): Read {
    return new Read(`${this.path} | ${filters}`);
  }

  /** With the search that found its item in its root, so that a list inside it can be gone through. */
  selected(): Read {
    const { found, isLast, ...how } = this.how;
    if (found === undefined) return this;
    const at = this.keys.indexOf(anyItem);
    const items = within(this.root, this.keys.slice(0, at).map(stepOf).join('') + selectorOf(found));
    return new Read(`${items} | ${isLast ? 'last' : 'first'}`, this.keys.slice(at + 1), how);
  }

  get path(): string {
    const { isLength, isKeys, found, mapped } = this.how;
    if (found !== undefined) return this.selected().path;
    const path = within(this.root, this.keys.map((key) => (mapped && key === anyItem ? '[*]' : stepOf(key))).join(''));
    if (isKeys) return `${path} | ${isLength ? 'count' : 'keys'}`;
    return !isLength ? path : path.includes(' | ') ? `${path} | get("length")` : `${path}.length`;
  }

  /** The same for two that read the same. */
  get id(): string {
    return JSON.stringify([this.root, this.keys, this.how]);
  }
}

/** Whether a value is the item or a part of it, with nothing made of it. */
export const isPartOf = (value: unknown, item: Read): value is Read =>
  value instanceof Read && Object.keys(value.how).length === 0 && item.holds(value);

function within(root: string, steps: string): string {
  if (!root.includes(' | ') || steps === '') return root + steps;
  // In a filter's argument, a placeholder could change the path.
  return /[\0"\\]/.test(steps)
    ? refuse('this part of a computed value')
    : `${root} | get("${steps.replace(/^\./, '')}")`;
}

/** Has the response that a value was captured from assert this of it. */
export type Insist = (check: Pick<Assertion, 'op' | 'value'>) => void;

/** A value that is filled in when the test runs. Its text holds references. */
export class Text extends Symbolic {
  constructor(
    readonly text: string,
    /** `given` is what the files say it is. `captures` are the parts of this response that it holds, by name. */
    readonly about: {
      type?: 'string' | 'number';
      given?: { value: unknown; isSecret?: boolean };
      captures?: Record<string, string>;
      insist?: Insist;
      isList?: boolean;
    } = {},
  ) {
    super();
  }

  get isList(): boolean {
    return Boolean(this.about.isList);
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
  /** It is `second || first`. */
  isFallback = false;

  /** How many values it chooses between. */
  readonly count: number;

  constructor(
    readonly condition: Claim,
    readonly first: unknown,
    readonly second: unknown,
    /** Whether it is truthy, if there is a short way to say so. */
    truth?: Truth,
  ) {
    super('either', truth);
    this.count = (first instanceof Choice ? first.count : 1) + (second instanceof Choice ? second.count : 1);
    if (this.count > 200) refuse('a choice between this many values');
  }
}

/** The items of a list in the response of which a claim holds. */
export class Filtered extends Symbolic {
  constructor(
    readonly list: Read,
    readonly claim: Claim,
  ) {
    super();
  }
}

/** A copy of a list in the response, which a script may sort by a `key` of each item. */
export class Copy extends Symbolic {
  order?: { key: Read; isFalling: boolean; type: string };

  constructor(readonly list: Read) {
    super();
  }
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
  const isData = isPrimitive(value) ? value !== undefined : isSpelledOut(value) && !spoiled.has(value);
  if (!isData || budget.parts-- < 0 || (typeof value === 'number' && !Number.isFinite(value)))
    refuse('a comparison with a computed value');
  return mapChildren(value, (child) => dataOf(child, budget));
}

/** What a variable holds, for code or a schema. Its parts would be written out. */
export function contentOf(value: unknown): unknown {
  const given = value instanceof Text ? value.about.given : undefined;
  return given?.isSecret ? refuse('this use of a secret') : given ? given.value : value;
}

export const isPrimitive = (value: unknown) => value === null || typeof value !== 'object';
export const literalText = (value: unknown): string =>
  typeof value === 'string' ? value : refuse('a name that is computed');

/** An object or a list of the script's own, whatever it holds. */
export const isSpelledOut = (value: unknown): value is object =>
  !isPrimitive(value) && ![Symbolic, RegExp, Error].some((sort) => value instanceof sort);

/** A value, and all that it holds at any depth. */
export function valuesIn(value: unknown): unknown[] {
  const found = new Set([value]);
  for (const one of found) if (isSpelledOut(one)) for (const part of Object.values(one)) found.add(part);
  return [...found];
}

export const closuresIn = (value: unknown) => valuesIn(value).filter((one) => one instanceof Closure);

const spoiled = new WeakMap<object, NotCarried>();

/** Code that is left out may have changed it. */
export function spoilObject(value: unknown, failure: NotCarried): void {
  if (isSpelledOut(value) || (value instanceof Named && value.name === 'time')) spoiled.set(value, failure);
}

/** A deep copy. What is unknown stays so. */
export function copied(value: unknown, copies = new Map<object, unknown>()): unknown {
  if (!isSpelledOut(value) || spoiled.has(value)) return value;
  if (!copies.has(value)) {
    const entries = Object.entries(value).map(([key, part]) => [key, copied(part, copies)]);
    copies.set(value, Array.isArray(value) ? entries.map(([, part]) => part) : Object.fromEntries(entries));
  }
  return copies.get(value);
}

export function assertIntact(value: unknown): void {
  for (const part of isPrimitive(value) ? [] : valuesIn(value))
    if (spoiled.has(part as object)) throw spoiled.get(part as object);
}

/** An object or a list, all of which is known before any request is sent. */
export const isPlainData = (value: unknown) =>
  !isPrimitive(value) &&
  !(value instanceof Error) &&
  attempt(() => !JSON.stringify(dataOf(value)).includes('\\u0000')) === true;

/** Whether it means the same in the code that handles another response. */
export const isLasting = (value: unknown) =>
  valuesIn(value).every((part) => {
    if (part instanceof Text) return !part.about.captures;
    if (part instanceof Named) return /^(_|moment|uuid|CryptoJS|Ajv|ajv|tv4|time|expiry|request body)$/.test(part.name);
    return part instanceof Closure || !(part instanceof Symbolic);
  });

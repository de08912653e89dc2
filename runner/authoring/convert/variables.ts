/** Follows a suite's variables from the calls that set them to those that read them. */
import { credentialIn, looksRandom } from '../../../manifest-schema/credentials.ts';
import { secretsIn } from '../../../manifest-schema/in-text/secrets-in.ts';
import { literalSource } from '../../../manifest-schema/placeholders.ts';
import { isSensitiveName } from '../../../manifest-schema/secret-names.ts';
import { mapChildren } from '../../values/values.ts';
import { variables } from '../add/request.ts';
import type { Needs } from '../needs.ts';
import { literal } from '../safety/text.ts';
import { referenceOf } from './references.ts';
import type { Call, Suite } from './suite.ts';

/** A value that one call makes for others: a capture, or something that differs from test to test, such as `${uuid}`. */
export interface Made {
  /** The index of the call. */
  by: number;
  capture?: { name: string; path: string };
  /** It stands for the cookies that a login may have set. */
  isSession?: boolean;
}

/** What filling one call's text has come across. */
export interface Reading {
  target: string;
  reads: Set<Made>;
  gaps: string[];
}

/** `text` holds Verdict's placeholders. Without it, the value is unknown. */
type Definition = { text?: string; reads: Made[]; gaps: string[]; plain?: string };

export class Variables {
  readonly #defined = new Map<string, Definition>();
  readonly #taken = new Set<string>();
  readonly #keys = new Map<string, string>();
  /** The variables that the environment must give, by target and then by key. */
  readonly #needed = new Map<string, Map<string, string>>();
  readonly #drawn = new Map<number, Made>();
  #scope?: string;
  #index = 0;

  constructor(readonly values: Suite['values']) {}

  /** Call this before a call's text is filled. */
  enter(call: Call, index: number, target: string): void {
    if (call.scope !== this.#scope) for (const known of [this.#defined, this.#drawn]) known.clear();
    this.#scope = call.scope;
    this.#index = index;
    for (const [name, value] of call.sets ?? []) {
      const reading: Reading = { target, reads: new Set(), gaps: [] };
      const isPlain = !value.includes('\0');
      const text = isPlain && this.#isSecret(name, value) ? this.#fromTarget(name, target) : this.fill(value, reading);
      if (/\$\{[^}]*\b(uuid|now)\b/.test(text)) reading.reads.add({ by: index });
      this.#defined.set(name, { text, reads: [...reading.reads], gaps: reading.gaps, plain: this.plainOf(value) });
    }
  }

  /** Call this afterwards. Gives the call's captures, each under a name of its own. */
  leave(call: Call, index: number, reading: Reading): Made[] {
    const made = Object.entries(call.captures ?? {}).map(([name, path]) => {
      const capture = { name: unique(wordOf(name), this.#taken), path: this.fill(path, reading) };
      return [name, { by: index, capture }] as const;
    });
    for (const [name, one] of made)
      this.#defined.set(name, { text: `\${captured.${one.capture.name}}`, reads: [one], gaps: [] });
    for (const name of call.spoils ?? [])
      this.#defined.set(name, {
        reads: [],
        gaps: [`it needs "${name}", and how "${call.name}" sets that is not carried over`],
      });
    return made.map(([, one]) => one);
  }

  /** Foreign data with placeholders for its references, and its own `${` escaped. */
  fill<T>(value: T, reading: Reading): T {
    const visit = (item: unknown): unknown =>
      typeof item === 'string' ? this.#replace(item, reading) : mapChildren(item, visit);
    return visit(literal(value)) as T;
  }

  #replace = (text: string, reading: Reading) => text.replace(variables, (_, hex) => this.placeholderOf(hex, reading));

  placeholderOf(hex: string, reading: Reading): string {
    const found = referenceOf(hex);
    if ('expression' in found && found.drawn !== undefined) {
      // Each test draws its own, so the calls that share a random value must be in one.
      const made = this.#drawn.get(found.drawn) ?? { by: this.#index };
      this.#drawn.set(found.drawn, made);
      if (made.by !== this.#index) reading.reads.add(made);
    }
    if ('expression' in found) {
      const quoted = (inner: string) => JSON.stringify(this.placeholderOf(inner, reading)).slice(1, -1);
      return `\${${found.expression.replace(variables, (_, inner) => quoted(inner))}}`;
    }
    if ('text' in found) return `${literalSource(this.fill(found.text, reading)).slice(0, -1)} | ${found.filters}}`;
    const { name, filters } = found;
    const { reads = [], gaps = [], text = this.#initial(name, reading) } = this.#defined.get(name) ?? {};
    for (const made of reads) reading.reads.add(made);
    reading.gaps.push(...gaps);
    if (!filters) return text;
    const whole = /^\$\{[^{}]*\}$/.test(text) ? text : literalSource(text);
    return `${whole.slice(0, -1)} | ${filters}}`;
  }

  /** A value that is made of other variables is spelled out, as those may be set later. */
  #initial(name: string, reading: Reading): string {
    const { value = '' } = this.values.get(name) ?? {};
    if (!value.includes('\0') || this.#within.has(name)) return this.#fromTarget(name, reading.target);
    this.#within.add(name);
    const text = this.fill(value, reading);
    this.#within.delete(name);
    return text;
  }
  readonly #within = new Set<string>();

  /** Text with its variables' values, if all of them are known before anything runs. */
  plainOf(text: string, depth = 0): string | undefined {
    let isKnown = depth < 10;
    const plain = text.replace(variables, (_, hex) => {
      const found = referenceOf(hex);
      const name = 'name' in found && isKnown ? found.name : undefined;
      const given =
        name === undefined ? undefined : (this.#defined.get(name) ?? { plain: this.values.get(name)?.value }).plain;
      const value = given === undefined ? undefined : this.plainOf(given, depth + 1);
      isKnown &&= value !== undefined;
      return value ?? '';
    });
    return isKnown ? plain : undefined;
  }

  /** Whether some text starts with a value that a call has captured. */
  startsWithCapture(text: string): boolean {
    const [, hex] = /^\0(\w+)\0/.exec(text) ?? [];
    const found = hex === undefined ? undefined : referenceOf(hex);
    return found !== undefined && 'name' in found && /^\$\{captured\./.test(this.#defined.get(found.name)?.text ?? '');
  }

  #fromTarget(name: string, target: string): string {
    const key = this.#keys.get(name) ?? unique(wordOf(name), new Set(this.#keys.values()));
    this.#keys.set(name, key);
    this.#needed.set(target, (this.#needed.get(target) ?? new Map()).set(key, name));
    return `\${${target}.${key}}`;
  }

  #isSecret(name: string, value = ''): boolean {
    return Boolean(this.values.get(name)?.isSecret) || isSecretVariable(name, value);
  }

  /** `sentAsSecrets` are the keys that stand where a credential does. */
  needsOf(target: string, sentAsSecrets: Set<string>): Pick<Needs, 'secrets' | 'vars'> {
    const needs = { secrets: [] as string[], vars: {} as NonNullable<Needs['vars']> };
    for (const [key, name] of this.#needed.get(target) ?? []) {
      const value = this.values.get(name)?.value;
      if (sentAsSecrets.has(key) || this.#isSecret(name, value)) needs.secrets.push(key);
      else needs.vars[key] = value ? literal(value) : undefined;
    }
    return needs;
  }
}

export function isSecretVariable(name: string, value: string): boolean {
  const isNamed = isSensitiveName(name, 'variable') || isSensitiveName(name, 'request');
  return Boolean(isNamed || credentialIn(value) || looksRandom(value) || secretsIn(value).length > 0);
}

const wordOf = (name: string) => name.replace(/[^\w-]+/g, '_').replace(/^(?![A-Za-z_])/, '_');

/** The name, with a number after it if it is taken. It is taken from then on. */
export function unique(name: string, taken: Set<string>, separator = '_'): string {
  let free = name;
  for (let count = 2; taken.has(free); count++) free = `${name}${separator}${count}`;
  taken.add(free);
  return free;
}

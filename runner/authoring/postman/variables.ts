/** Postman's four scopes of variables, as they stand at each request of a run. */
import { secretsIn } from '../../../manifest-schema/in-text/secrets-in.ts';
import { isSensitiveName } from '../../../manifest-schema/secret-names.ts';
import { listOf } from '../../values/values.ts';
import { variables as markers } from '../add/request.ts';
import { namesIn, reference, referenceOf, through } from '../convert/references.ts';
import { NotCarried, refuse } from '../convert/refusal.ts';
import type { Call, Suite } from '../convert/suite.ts';
import { isSecretVariable, unique } from '../convert/variables.ts';
import type { Entry } from './entry.ts';
import { isOn, plainText } from './fields.ts';
import type { Mentions } from './mentions.ts';
import { Random } from './random.ts';
import type { Scope } from './script/names.ts';
import {
  assertIntact,
  copied,
  Datum,
  type Insist,
  isLasting,
  isPrimitive,
  isSpelledOut,
  Named,
  Read,
  Text,
} from './script/values.ts';

/** The first that has a name wins. */
export const scopes = ['local', 'environment', 'collection', 'globals'] as const;
export type VariableScope = (typeof scopes)[number];

export class Variables {
  readonly values: Suite['values'] = new Map();
  readonly random = new Random();
  #entries = new Map<string, Entry>();
  readonly #keys = new Set<string>();
  #unset = new Set<string>();
  #sets: NonNullable<Call['sets']> = [];
  /** Those that hold a part of the response. */
  #setsAfter: NonNullable<Call['sets']> = [];
  #captures: Record<string, string> = {};
  /** The name of the request at hand. */
  request = '';
  /** The names that scripts assign without declaring them, which last for the whole run. */
  readonly globals: Scope = { names: new Map() };
  /** How often a variable has been set. */
  changes = 0;
  readonly #changedAt = new Map<string, number>();
  readonly #demands = new Map<string, (() => void)[]>();
  /** The keys whose values come from a response. */
  readonly #captured = new Set<string>();
  /** The request at hand is one that Postman may pass over. */
  isAside = false;

  constructor(readonly mentions: Mentions) {}

  /** Call this for the scope that wins first, which then keeps the plain name. */
  load(scope: VariableScope, list: unknown): void {
    for (const item of listOf(list).filter(isOn)) {
      const name = plainText(item.key ?? item.id);
      const value = item.type === 'number' ? Number(item.value) : (item.value ?? '');
      // Such a value only says that another scope is to give it.
      if (value === `{{${name}}}`) continue;
      const key = this.#entries.get(`${scope} ${name}`)?.key ?? unique(name, this.#keys);
      const isSecret = item.type === 'secret' || item.secret === true || isSecretVariable(name, plainText(value));
      this.values.set(key, { value: plainText(value), isSecret });
      this.#entries.set(`${scope} ${name}`, { key, about: { given: { value, isSecret } } });
    }
  }

  /** A reference to a credential that the collection spells out. */
  secret(name: string, value: string): string {
    const [known] = [...this.values].find(([, other]) => other.isSecret && other.value === value) ?? [];
    const key = known ?? unique(name, this.#keys);
    this.values.set(key, { value, isSecret: true });
    return reference(key);
  }

  /** A credential with references for all that it spells out, but for a scheme or a separator. */
  hidden(text: string, name: string): string {
    const pieces = text.split(/(\0\w+\0)/);
    const isKept = (piece: string) => piece.startsWith('\0') || /^([A-Za-z]{1,10} |\W|)(\{\{[\w.-]+\}\})?$/.test(piece);
    return this.asSecret(pieces.map((piece) => (isKept(piece) ? piece : this.secret(name, piece))).join(''));
  }

  /** Marks the variables in a text as secrets, whatever their names. */
  asSecret(text: string): string {
    for (const [, hex = ''] of text.matchAll(markers)) {
      const found = referenceOf(hex);
      if ('name' in found)
        this.values.set(found.name, { value: this.values.get(found.name)?.value ?? '', isSecret: true });
    }
    return text;
  }

  #find(name: string, scope?: VariableScope): Entry | undefined {
    return (scope ? [scope] : scopes).map((one) => this.#entries.get(`${one} ${name}`)).find(Boolean);
  }

  #read(name: string, scope?: VariableScope): Entry | undefined {
    for (const demand of this.isAside ? [] : (this.#demands.get(name)?.splice(0) ?? [])) demand();
    return this.#find(name, scope);
  }

  /** Calls back if the value that the variable has now is ever read. */
  onRead(name: string, demand: () => void): void {
    this.#demands.set(name, [...(this.#demands.get(name) ?? []), demand]);
  }

  /** Each script gets copies, so a change to an object lasts only if it is set again, or is in a local variable. */
  startScript(): void {
    for (const [id, entry] of this.#entries) {
      if (id.startsWith('local ')) continue;
      entry.saved ??= copied(entry.data);
      entry.data = copied(entry.saved);
    }
  }

  namesIn = (scope: VariableScope) =>
    [...this.#entries.keys()].flatMap((id) => (id.startsWith(`${scope} `) ? id.slice(scope.length + 1) : []));

  /** The names that code could spoil in a scope, but for a base URL that no script has set. */
  known(scope: VariableScope): string[] {
    const names = new Set([...this.#unset, ...scopes.flatMap(this.namesIn), ...this.mentions.names]);
    return [...names].filter(
      (name) =>
        !name.startsWith('$') &&
        !this.#entries.get(`${scope} ${name}`)?.failure &&
        (!this.mentions.bases.has(name) || this.changedAt(name) > 0),
    );
  }

  changedAt = (name: string) => this.#changedAt.get(name) ?? 0;

  /** What it holds in each scope, as far as that tells where it came from. */
  held(name: string): unknown[] {
    const entries = scopes.flatMap((scope) => this.#entries.get(`${scope} ${name}`) ?? []);
    return entries.map(({ key, data, failure }) => data ?? (key ? new Text(reference(key)) : (failure ?? new Error())));
  }

  holdsCapture = (text: string) => namesIn(text).some((key) => this.#captured.has(key));

  /** Text with references for its `{{names}}`. `inline` tells which values to write out, unless they are secret. */
  fill(text: string, lacks: (reason: string) => void, inline?: RegExp, within: string[] = []): string {
    return text.replace(/\{\{([^{}]+)\}\}/g, (whole, name: string, at: number) => {
      if (this.#lent.has(name)) return this.#lent.get(name) as string;
      const entry = this.#read(name);
      const dynamic = !entry && name.startsWith('$') ? this.random.dynamic(name.slice(1)) : undefined;
      if (dynamic !== undefined) return dynamic;
      // Postman leaves a name that it does not know, or that a script has unset.
      if (!entry && (/^\$(?!random)/.test(name) || this.#unset.has(name))) return whole;
      if (!entry && name.startsWith('$')) lacks(`the dynamic variable ${whole} has no counterpart`);
      const cause = entry?.failure?.message ? ` (${entry.failure.message})` : '';
      if (entry && !entry.key) lacks(`it needs "${name}", and how "${entry.by}" sets that is not carried over${cause}`);
      const given = entry?.about?.given?.value;
      const { isSecret } = this.values.get(entry?.key ?? '') ?? {};
      const isMade = typeof given === 'string' && (isSecret ? /^(\w+ )?\{\{[^{}]+\}\}$/ : /\{\{[^{}]+\}\}/).test(given);
      if (isMade && (within.includes(name) || within.length > 8 || ++this.#expansions > 100_000))
        lacks(`"${name}" is made of itself, or of too many others`);
      else if (isMade) return this.fill(given, lacks, inline, [...within, name]);
      if (typeof given === 'string' && !isSecret && at > 0 && inline?.test(given)) return given;
      return reference(entry?.key ?? name, entry?.about?.isList ? 'join(",")' : undefined);
    });
  }
  #expansions = 0;

  /** The other way round: text with `{{names}}` for its references. */
  asTemplate({ text, about }: Text): string {
    Object.assign(this.#captures, about.captures);
    return text.replace(markers, (marker, hex) => {
      this.#lent.set(` ${hex}`, marker);
      return `{{ ${hex}}}`;
    });
  }
  readonly #lent = new Map<string, string>();

  /** Whether a reference is sure to give text. */
  isText(key: string): boolean {
    return !this.#typed.has(key);
  }
  readonly #typed = new Set<string>();

  /** What a script gets. Without a scope, from the first that has the name. */
  get(scope: VariableScope | undefined, name: string): unknown {
    const entry = this.#read(name, scope);
    if (!entry && (this.#find(name)?.by !== undefined || this.#unset.has(name))) return undefined;
    if (!entry) return new Text(reference(name), { type: 'string', given: { value: undefined } });
    assertIntact(entry.data);
    // A script may have put a part of its response in it since.
    if (entry.data && isLasting(entry.data)) return entry.data;
    entry.isKept = true;
    if (!entry.key) refuse(`the way in which "${entry.by}" sets "${name}"`);
    const { given, type, ...others } = entry.about ?? {};
    const isSecret = this.values.get(entry.key)?.isSecret;
    if (given && (typeof given.value !== 'string' || entry.by !== undefined) && !isSecret) return given.value;
    const text = reference(entry.key);
    if (entry.isDatum) return new Datum(text);
    return type === 'number'
      ? new Text(through(text, 'string | number'), { type })
      : new Text(text, { given, type: given ? 'string' : type, ...others });
  }

  /** A field of a data file's row, which the environment gives under its name. */
  datum(name: string): Datum {
    if (this.#assigned.has(name) || this.#captured.has(name))
      refuse("a data file's value that is named like a variable");
    return new Datum(reference(name));
  }
  /** The keys to which scripts have given values of their own. */
  readonly #assigned = new Set<string>();

  textOf(value: unknown): string {
    if (value instanceof Text && !value.about.captures && !value.isList) return value.text;
    return isPrimitive(value) && value !== undefined ? String(value) : refuse('a computed value as text');
  }

  /** Undefined unsets it. An error stands for a value that is not carried over. */
  set(scope: VariableScope, name: string, given: unknown, insist?: Insist): void {
    const json = given instanceof Named && given.name === 'json text' ? (given.of as Text) : undefined;
    const value = json instanceof Text && secretsIn(json.text.replace(markers, '')).length === 0 ? json : given;
    const id = `${scope} ${name}`;
    const before = this.#entries.get(id);
    this.#entries.delete(id);
    this.#changedAt.set(name, ++this.changes);
    if (!this.isAside && !this.#find(name)) this.#demands.delete(name);
    if (value === undefined) return void this.#unset.add(name);
    const by = this.request;
    this.#entries.set(id, {
      by,
      data:
        isSpelledOut(value) || (value instanceof Named && /^(expiry|request body)$/.test(value.name))
          ? value
          : undefined,
      failure: value instanceof Error ? value : undefined,
    });
    if (!(value instanceof Read || value instanceof Text || isPrimitive(value))) return;
    // Each written value has a key of its own: a secret one is asked of the environment under it, and it is set before
    // the request, whose checks may still read the old one.
    const isFree = value instanceof Read && !this.isAside && !before?.isKept;
    const key = (isFree && before?.key) || unique(name, this.#keys);
    if (value instanceof Read || (value instanceof Text && (value.about.captures || this.holdsCapture(value.text))))
      this.#captured.add(key);
    if (!(value instanceof Datum)) this.#assigned.add(key);
    if (value instanceof Read) this.#captures[key] = value.path;
    else {
      const text = value instanceof Text ? value.text : String(value);
      if (value instanceof Text) Object.assign(this.#captures, value.about.captures);
      else this.values.set(key, { value: text, isSecret: isSecretVariable(name, text) });
      const isSpelled =
        value instanceof Text &&
        isSensitiveName(name, 'variable') &&
        !/@[\w.-]+$/.test(text) &&
        /[^\s\0]{12}/.test(text.replace(/\0\w+\0/g, ' '));
      const isLate = value instanceof Text && value.about.captures;
      (isLate ? this.#setsAfter : this.#sets).push([key, isSpelled ? this.hidden(text, name) : text]);
    }
    if (!(value instanceof Text ? value.about.type === 'string' : isPrimitive(value))) this.#typed.add(key);
    const about =
      value instanceof Read
        ? { insist, isList: value.isList }
        : value instanceof Text
          ? { type: value.about.type, insist: value.about.insist, isList: value.isList }
          : { given: { value } };
    this.#entries.set(id, { key, about, by, isDatum: value instanceof Datum });
  }

  /** Reads a request that Postman passes over. What it sets is undone or, if it may yet be sent, not carried over. */
  aside<T>(maySend: boolean, read: () => T): T {
    const [entries, unset, names] = [new Map(this.#entries), new Set(this.#unset), new Map(this.globals.names)];
    this.isAside = true;
    const result = read();
    this.isAside = false;
    for (const id of maySend ? [...this.#entries.keys(), ...entries.keys()] : [])
      if (entries.get(id) !== this.#entries.get(id)) entries.set(id, { by: this.request });
    for (const [name, binding] of maySend ? this.globals.names : [])
      if (binding !== names.get(name))
        names.set(name, { ...binding, value: new NotCarried('a value that may not be assigned') });
    [this.#entries, this.#unset, this.globals.names] = [entries, unset, names];
    return result;
  }

  /** Captures a path of the response at hand, and others by name. Gives the reference to the first. */
  captureWith(path: string, others: Record<string, string>): string {
    Object.assign(this.#captures, others, { [path]: path });
    return reference(path);
  }

  /** Captures from the response at hand, also once later requests have been read. */
  capturer(): (path: string) => string {
    const captures = this.#captures;
    return (path) => {
      const key = unique(/\w+(?=\W*$)/.exec(path)?.[0] ?? 'value', this.#keys);
      captures[key] = path;
      this.#typed.add(key);
      this.#captured.add(key);
      return reference(key);
    };
  }

  /** What the request at hand sets. */
  take(): Pick<Call, 'sets' | 'captures'> {
    const taken = { sets: this.#sets, captures: this.#captures };
    [this.#sets, this.#setsAfter, this.#captures] = [this.#setsAfter, [], {}];
    return taken;
  }
}

import { hidden, longestMatch, replaceSpans, Secrets, type Span } from '../../environments/secrets.ts';
import { credentialSpans, looksRandom } from '../../manifest-schema/credentials.ts';
import { cookieValues, isCookieAttribute, isCookieName } from '../../manifest-schema/in-text/cookies.ts';
import { secretsIn } from '../../manifest-schema/in-text/secrets-in.ts';
import { operators } from '../../manifest-schema/operators.ts';
import { isSensitiveNames, nameOfField, namesInPath } from '../../manifest-schema/secret-names.ts';
import type { Assertion, TestResult } from '../../manifest-schema/types.ts';
import { withoutWindowsQuoting } from '../process/shell-words.ts';
import { flat } from '../values/flat.ts';
import { stringifyJson } from '../values/json.ts';
import { ExactNumber, isNumeric } from '../values/numbers.ts';
import { type Fields, isObject, mapChildren, setField } from '../values/values.ts';
import { namedSecrets } from './named-secrets.ts';

type Replace = (secret: string) => string;

/** The runner's own measurements, which a short secret must not garble. */
const measurements = new Set(['status', 'size', 'durationMs', 'rowCount', 'toolCallCount']);

/**
 * Hides secrets in what one test recorded, and cuts it to size. Hiding always comes first.
 * What it gives are copies, so that a result keeps no response alive.
 */
export class Redactor {
  #secrets: Secrets;
  #room = 0;
  #short?: Set<unknown>;
  /** Caches the last search, since a failure records the same long body several times. */
  #searched?: { text: string; room: number; spans: Span[] };

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  /** Takes the values of sensitively named fields for secrets, so that they are hidden under other names too. */
  learnFrom(recorded: unknown): void {
    this.#short ??= new Set();
    const found = namedSecrets(recorded, this.#short);
    if (found.length > 0) this.#secrets = new Secrets(found, this.#secrets);
  }

  /** What a path gave. One that ends in a selector, as `body.*` does, lists values without the names that mark them secret. */
  matches(actual: unknown, path: string): unknown {
    const short = this.#short;
    if (!short?.size || !Array.isArray(actual) || !/[*\]]$/.test(path)) return actual;
    return actual.map((item) => (item !== '' && short.has(item) ? hidden : item));
  }

  /** Text from a target or a kind, of at most about `room` characters. */
  text(text: string, room = 4000, replace?: Replace): string {
    const window = text.length > room + longestMatch ? text.slice(0, room + longestMatch) : text;
    const spans = this.#secrets.spans(window, this.#secretsIn(text, window, room));
    if (text.length <= room) return flat(replaceSpans(text, spans, text.length, replace));
    const kept = replaceSpans(window, spans, room, replace).toWellFormed();
    return flat(`${kept}… [cut: ${text.length - room} more characters]`);
  }

  #secretsIn(text: string, window: string, room: number): Span[] {
    if (text.length < 1000) return secretsIn(window, room);
    if (this.#searched?.text !== text || this.#searched.room < room)
      this.#searched = { text, room, spans: secretsIn(window, room) };
    return [...this.#searched.spans];
  }

  /** Text that the manifest's author wrote. A word in it that happens to equal a very short secret reveals nothing. */
  written(text: string): string {
    const spans = this.#secrets.spans(text, credentialSpans(text));
    if (spans.length === 0) return flat(text);
    return flat(
      replaceSpans(
        text,
        spans.filter(([start, end]) => end - start > 3),
      ),
    );
  }

  /** A Cookie or Set-Cookie header, with its names and flags and without its values. */
  cookies(header: string, replace: Replace = () => hidden, values = cookieValues(header)): string {
    if (header.length > longestMatch) return replace(header);
    let shown = '';
    let from = 0;
    // Piece by piece, as the whole header may be a known secret.
    for (const [start, end] of values) {
      shown += this.text(header.slice(from, start), longestMatch, replace) + replace(header.slice(start, end));
      from = end;
    }
    return flat(shown + this.text(header.slice(from), longestMatch, replace));
  }

  /** A copy of any value whose JSON takes about `room` bytes at most. `name` is the path or field that it came from. */
  value(value: unknown, room: number, name = ''): unknown {
    if (measurements.has(name) && typeof value === 'number') return value;
    this.#room = room;
    return this.#copy(value, namesInPath(name));
  }

  /** An assertion's expected value. It is hidden if its path names a secret field. */
  expected({ path, op, value }: Assertion, actual: unknown, room: number): unknown {
    if (operators[op].operand !== 'any' && operators[op].operand !== 'list')
      return typeof value === 'string' && value.length < room ? this.written(value) : this.value(value, room);
    if (!isCookieName(namesInPath(path).at(-1) ?? '')) return this.value(value, room, path);
    const headers = [actual].flat().filter((header) => typeof header === 'string');
    const shown = headers.map((header) => this.cookies(header)).join();
    // A lone word is a cookie's name or a flag, unless it is found only in a value.
    const isValue = (word: string) =>
      !shown.includes(word) && (looksRandom(word) || headers.some((header) => header.includes(word)));
    const hide = (item: unknown): unknown => {
      if (typeof item !== 'string') return Array.isArray(item) ? item.map(hide) : this.value(item, room, path);
      const values = cookieValues(item).filter(([start, end, name]) => {
        const part = item.slice(start - (name ? name.length + 1 : 0), end);
        return !isCookieAttribute(part) && (name || isValue(part));
      });
      return this.cookies(item, undefined, values);
    };
    return hide(value);
  }

  /** As `value`, but each field gets its share, so that a long body does not crowd out the status. */
  fields(fields: Fields, room: number): Fields {
    const isLarge = (value: unknown) =>
      typeof value === 'string' ? value.length > 200 : typeof value === 'object' && value !== null;
    const order = (name: string) => (['body', 'text', 'rows', 'payload'].includes(name) ? 1 : 0);
    const names = Object.keys(fields).filter((name) => fields[name] !== undefined);
    // Quotes, escapes and markers are only estimated, so the result is measured.
    for (let budget = room - 2000; ; budget *= 0.7) {
      const copy: Fields = Object.fromEntries(names.map((name) => [name, undefined]));
      let left = budget;
      let large = names.filter((name) => isLarge(fields[name])).length;
      for (const name of names.toSorted((a, b) => order(a) - order(b))) {
        const share = isLarge(fields[name]) ? Math.floor(left / large--) : 200;
        copy[name] = this.value(fields[name], share, name);
        left -= share - this.#room;
      }
      if ((budget - left) * 6 < room || Buffer.byteLength(stringifyJson(copy)) <= room) return copy;
    }
  }

  /** `names` are those of the fields that lead to the value. */
  #copy(value: unknown, names: string[]): unknown {
    if (typeof value === 'string') {
      const text =
        value === '' || !isSensitiveNames(names)
          ? this.text(value, Math.max(this.#room, 40))
          : isCookieName(names.at(-1) ?? '')
            ? this.cookies(value)
            : hidden;
      this.#room -= text.length + 3;
      return text;
    }
    if (isNumeric(value)) {
      const digits = String(value);
      this.#room -= digits.length + 1;
      if (digits.length > 1000) return this.#copy(digits, names);
      if (isSensitiveNames(names, 'number') || this.#secrets.occursIn(digits)) return hidden;
      return typeof value === 'number' ? value : new ExactNumber(flat(digits));
    }
    this.#room -= 6;
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      while (items.length < value.length && this.#room > 0) items.push(this.#copy(value[items.length], names));
      return items.length < value.length ? [...items, `… [cut: ${value.length - items.length} more items]`] : items;
    }
    if (!isObject(value)) return value;
    const copy: Fields = {};
    const keys = Object.keys(value);
    for (const [index, name] of keys.entries()) {
      if (this.#room <= 0) {
        copy['…'] = `[cut: ${keys.length - index} more fields]`;
        break;
      }
      const shown = name.length > 2 ? this.text(name, 200) : name;
      this.#room -= shown.length + 3;
      setField(copy, shown, this.#copy(value[name], [...names, nameOfField(value, name)]));
    }
    return copy;
  }
}

/** Hides, in a finished result, the secrets that have come to light since it was built. */
export function redactAgain(result: TestResult, secrets: Secrets): void {
  const hide = (value: unknown): unknown => {
    if (typeof value !== 'string') return mapChildren(value, hide);
    // Short secrets are all known from the start, and would garble the result's own words.
    if (value.length < 8) return value;
    const spans = secrets.spans(value).filter(([start, end]) => end - start >= 8);
    // The text was shortened before this secret was known, perhaps in the middle of it.
    for (const { index: cut } of value.matchAll(/…/g)) {
      for (let start = Math.max(0, cut - 32); start < cut - 5; start++)
        if (secrets.hasStart(value.slice(start, cut))) spans.push([start, cut]);
    }
    return replaceSpans(value, spans);
  };
  const { message, assertions = [], steps, subject, failure } = result;
  if (message) result.message = hide(message) as string;
  if (steps) result.steps = hide(steps) as typeof steps;
  if (subject) result.subject = hide(subject);
  result.assertions = assertions.map((assertion) => ({ ...(hide(assertion) as typeof assertion), op: assertion.op }));
  if (failure)
    result.failure = {
      ...(hide(failure) as typeof failure),
      classification: failure.classification,
      rerun: failure.rerun,
    };
  const { curl = '' } = result.failure ?? {};
  // A secret that quoting has broken up cannot be cut out, so the whole line goes.
  const unquoted = curl.startsWith('curl.exe') ? withoutWindowsQuoting(curl) : '';
  if (hide(unquoted) !== unquoted) delete result.failure?.curl;
}

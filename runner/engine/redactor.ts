import { credentialsInHeader } from '../../environments/resolve-target.ts';
import { hidden, longestMatch, replaceSpans, Secrets, type Span } from '../../environments/secrets.ts';
import { sensitiveWords } from '../../manifest-schema/credentials.ts';
import { isSensitiveName, isSensitivePath } from '../../manifest-schema/secret-names.ts';
import type { TestResult } from '../../manifest-schema/types.ts';
import { stringifyJson } from '../../manifest-schema/values/json.ts';
import { isNumeric } from '../../manifest-schema/values/numbers.ts';
import { type Fields, isObject, mapChildren, setField } from '../../manifest-schema/values/values.ts';

/** A sensitive name with its value, inside a text: a JSON pair at any depth of escaping, or a URL's, form's or multipart field. */
const namedValue = new RegExp(
  String.raw`(?:${sensitiveWords})[\w-]{0,40}(?:(\\*)"\s*:\s*\1"(.*?)(?:(?<!\\)(?:\1\\\1\\)*\1"|$)|(?<!tokens|count)"\s*:\s*(\d[\d.]*)|=([^&\s"'<>;\\]+)|"\r\n\r\n(.+))`,
  'gid',
);
/** The runner's own measurements, which a short secret must not garble. */
const measurements = new Set(['status', 'size', 'durationMs', 'rowCount', 'toolCallCount']);

/** Hides secrets in what one test recorded, and cuts it to size. Hiding always comes first. */
export class Redactor {
  #secrets: Secrets;
  #room = 0;

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  /** Takes the values of sensitively named fields for secrets, so that they are hidden under other names too. */
  learnFrom(recorded: unknown): void {
    const found: string[] = [];
    const visit = (value: unknown, isSensitive: boolean): unknown => {
      if (found.length > 200) return value;
      if (typeof value !== 'string')
        return mapChildren(value, (child, key) => visit(child, isSensitive || isSensitiveName(String(key))));
      // A Set-Cookie's attributes are not secret.
      const bare =
        isSensitive && value.length < 10_000
          ? value.replace(/; *(path|domain|expires|max-age|samesite|httponly|secure)\b.*/i, '')
          : '';
      if (bare) found.push(...credentialsInHeader(bare).filter((part) => part.length >= 8));
      return value;
    };
    visit(recorded, false);
    if (found.length > 0) this.#secrets = new Secrets(found, this.#secrets);
  }

  /** Text from a target or a kind, of at most about `room` characters. */
  text(text: string, room = 4000, replace?: (secret: string) => string): string {
    const window = text.length > room + longestMatch ? text.slice(0, room + longestMatch) : text;
    const spans = this.#secrets.spans(window);
    if (/[:="]/.test(window)) {
      for (const { indices } of window.matchAll(namedValue)) {
        const span = indices?.slice(2).find(Boolean) as Span | undefined;
        if (span && span[0] < span[1]) spans.push(span);
      }
    }
    if (text.length <= room) return replaceSpans(text, spans, text.length, replace);
    return `${replaceSpans(window, spans, room, replace).toWellFormed()}… [cut: ${text.length - room} more characters]`;
  }

  /** Text that the manifest's author wrote. A word in it that happens to equal a very short secret reveals nothing. */
  written(text: string): string {
    const spans = this.#secrets.spans(text);
    return spans.length === 0
      ? text
      : replaceSpans(
          text,
          spans.filter(([start, end]) => end - start > 3),
        );
  }

  /** A copy of any value whose JSON takes about `room` bytes at most. `name` is the path or field that it came from. */
  value(value: unknown, room: number, name = ''): unknown {
    if (measurements.has(name) && typeof value === 'number') return value;
    this.#room = room;
    return this.#copy(value, isSensitivePath(name) ? name : undefined);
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

  #copy(value: unknown, sensitive: string | undefined): unknown {
    if (typeof value === 'string') {
      const text = sensitive && value !== '' ? hidden : this.text(value, Math.max(this.#room, 40));
      this.#room -= text.length + 3;
      return text;
    }
    if (isNumeric(value)) {
      const digits = String(value);
      this.#room -= digits.length + 1;
      if (digits.length > 1000) return this.#copy(digits, sensitive);
      return (sensitive && !/tokens|count|length|expir/i.test(sensitive)) || this.#secrets.occursIn(digits)
        ? hidden
        : value;
    }
    this.#room -= 6;
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      while (items.length < value.length && this.#room > 0) items.push(this.#copy(value[items.length], sensitive));
      return items.length < value.length ? [...items, `… [cut: ${value.length - items.length} more items]`] : items;
    }
    if (!isObject(value)) return value;
    const copy: Fields = {};
    const names = Object.keys(value);
    for (const [index, name] of names.entries()) {
      if (this.#room <= 0) {
        copy['…'] = `[cut: ${names.length - index} more fields]`;
        break;
      }
      const shown = name.length > 2 ? this.text(name, 200) : name;
      this.#room -= shown.length + 3;
      setField(copy, shown, this.#copy(value[name], sensitive ?? (isSensitiveName(name) ? name : undefined)));
    }
    return copy;
  }
}

/** Hides, in a finished result, the secrets that have come to light since it was sealed. */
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
}

import { withoutAttributes } from '../manifest-schema/in-text/cookies.ts';
import { flat } from '../runner/values/flat.ts';
import { base64Of, patternOf, wholeTokenPatternOf } from './secret-patterns.ts';

export const hidden = '[redacted]';
export type Span = [start: number, end: number, name?: string];

/** Long secrets are searched for in pieces, which also finds most of one that a server has truncated or wrapped. */
const pieceLength = 32;
/** The greatest length that an encoded piece can have. */
export const longestMatch = 16_384;

const filterSize = 2048;

interface Needle {
  text: string;
  wholeToken: boolean;
  pattern?: RegExp;
}

/**
 * A growing set of secrets, and the search for them. No encoding changes letters and digits, so each secret is indexed
 * by an anchor: a hash of a few of them. One pass over a text then tells which patterns are worth running.
 */
export class Secrets {
  readonly #known = new Set<string>();
  readonly #needles = new Set<string>();
  readonly #byAnchor = new Map<number, Needle[]>();
  /** A one-hash Bloom filter of the anchors, which rules out most positions in a text with one lookup. */
  readonly #endings = new Uint8Array(filterSize);
  readonly #unanchored: Needle[] = [];
  readonly #parent?: Secrets;

  /** With a parent, this set finds the parent's secrets as well as its own. */
  constructor(values: Iterable<string> = [], parent?: Secrets) {
    this.#parent = parent;
    for (const value of values) this.add(value);
  }

  get size(): number {
    return this.#known.size + (this.#parent?.size ?? 0);
  }

  /** Its own, without a parent's. */
  [Symbol.iterator]() {
    return this.#known.values();
  }

  add(given: string): void {
    // Drop a cookie's attributes (Path, HttpOnly): they are not secret, and every other cookie has them too.
    const value = withoutAttributes(given);
    const secret = flat(value.toWellFormed().trim());
    if (secret === '' || secret === hidden || this.#known.has(secret)) return;
    this.#known.add(secret);
    if (value.length < 8) {
      const encoded = Buffer.from(secret).toString('base64');
      for (const text of [secret, encoded]) this.#index(text, true);
      if (secret.length > 3) this.#index(Buffer.from(secret).toString('base64url'), true);
      return;
    }
    // Also index the secret with whitespace collapsed, since pages collapse it and servers change line endings.
    const inBase64 = [...new Set([secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)])].flatMap(
      base64Of,
    );
    // A browser replaces these characters in the name of a download.
    const asFileName = secret.replace(/[\\/:*?"<>|~]/g, '_');
    for (const form of new Set([secret, secret.replace(/\s+/g, ' '), asFileName, ...inBase64])) {
      const characters = [...form];
      for (let at = 0; at < characters.length; at += pieceLength) {
        const start = Math.max(0, Math.min(at, characters.length - pieceLength));
        this.#index(characters.slice(start, start + pieceLength).join(''), false);
      }
    }
  }

  occursIn(text: string): boolean {
    return this.spans(text).length > 0;
  }

  /** Whether a secret, or one of its pieces, starts with this text. */
  hasStart(text: string): boolean {
    const buckets = anchorsOf(text).map((anchor) => this.#byAnchor.get(anchor) ?? []);
    return buckets.some((bucket) => bucket.some((needle) => needle.text.startsWith(text)));
  }

  redact(text: string): string {
    return replaceSpans(text, this.spans(text));
  }

  /** The positions of secrets in a text, unsorted and possibly overlapping. */
  spans(text: string, spans: Span[] = []): Span[] {
    this.#parent?.spans(text, spans);
    if (this.#known.size === 0) return spans;
    const needles = this.#candidates(text);
    if (needles.length === 0) return spans;
    let lowerCase: string | undefined;
    let isUnescaped: boolean | undefined;
    for (const needle of needles) {
      // Ignore case, since a page may show text in capitals; but not for a short secret, which may be a common word.
      const anyCase = needle.text.length >= 12;
      // Use indexOf where possible: compiling a pattern costs more than a request, and every test may add a token.
      isUnescaped ??= !/[\\%&+]|[^ -~]/.test(text);
      if (isUnescaped && !needle.wholeToken && !/["'\\]/.test(needle.text)) {
        lowerCase ??= text.toLowerCase();
        const [within, sought] = anyCase ? [lowerCase, needle.text.toLowerCase()] : [text, needle.text];
        for (let at = within.indexOf(sought); at >= 0; at = within.indexOf(sought, at + 1))
          spans.push([at, at + sought.length]);
        continue;
      }
      needle.pattern ??= needle.wholeToken
        ? new RegExp(wholeTokenPatternOf(needle.text), 'gu')
        : new RegExp(patternOf(needle.text), anyCase ? 'gi' : 'g');
      for (let match = needle.pattern.exec(text); match; match = needle.pattern.exec(text)) {
        spans.push([match.index, match.index + match[0].length]);
        // A secret may overlap itself.
        needle.pattern.lastIndex = match.index + ((text.codePointAt(match.index) ?? 0) > 0xffff ? 2 : 1);
      }
    }
    return spans;
  }

  #candidates(text: string): Needle[] {
    let buckets: Set<Needle[]> | undefined;
    for (const anchor of anchorsOf(text, this.#endings)) {
      const bucket = this.#byAnchor.get(anchor);
      if (bucket) buckets = (buckets ?? new Set()).add(bucket);
    }
    return buckets ? [this.#unanchored, ...buckets].flat() : this.#unanchored;
  }

  #index(text: string, wholeToken: boolean): void {
    if (this.#needles.has(`${wholeToken}${text}`)) return;
    this.#needles.add(`${wholeToken}${text}`);
    // Choose the anchor with the smallest bucket, since tokens from one issuer share much of their text.
    const bucketSize = (anchor: number) => (this.#byAnchor.get(anchor)?.length ?? 0) + (anchor < 0 ? 0 : 2);
    const anchors = anchorsOf(text);
    if (anchors.length === 0) {
      this.#unanchored.push({ text, wholeToken });
      return;
    }
    const anchor =
      anchors.find((one) => bucketSize(one) === 0) ??
      anchors.reduce((best, other) => (bucketSize(other) < bucketSize(best) ? other : best));
    this.#endings[(anchor < 0 ? ~anchor : anchor) % filterSize] = 1;
    if (!this.#byAnchor.has(anchor)) this.#byAnchor.set(anchor, []);
    this.#byAnchor.get(anchor)?.push({ text, wholeToken });
  }
}

/** Case-insensitive hashes of every run of three letters or digits (positive) and of six (negative). */
function anchorsOf(text: string, filter?: Uint8Array): number[] {
  const anchors: number[] = [];
  let recent = 0;
  let run = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const isDigit = code >= 48 && code <= 57;
    if (!isDigit && ((code | 32) < 97 || (code | 32) > 122)) run = 0;
    else {
      recent = ((recent << 5) | ((isDigit ? code + 6 : code) & 31)) & 0x3fffffff;
      if (++run < 3 || filter?.[recent % filterSize] === 0) continue;
      anchors.push(recent & 0x7fff);
      if (run >= 6) anchors.push(~recent);
    }
  }
  return anchors;
}

/** Merges touching spans and replaces each, in the text up to `end`. A span that crosses `end` is replaced whole. */
export function replaceSpans(
  text: string,
  spans: Span[],
  end = text.length,
  replace = (_secret: string) => hidden,
): string {
  if (spans.length === 0) return text.slice(0, end);
  spans.sort((a, b) => a[0] - b[0]);
  let result = '';
  let copied = 0;
  for (let index = 0; index < spans.length; ) {
    let [start, stop] = spans[index++] as Span;
    if (start >= end) break;
    for (let next = spans[index]; next && next[0] <= stop; next = spans[++index]) stop = Math.max(stop, next[1]);
    result += text.slice(copied, start) + replace(text.slice(start, stop));
    copied = stop;
  }
  return result + text.slice(copied, end);
}

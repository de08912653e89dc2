import { withoutAttributes } from '../manifest-schema/in-text/cookies.ts';
import { flat } from '../runner/values/flat.ts';
import { base64Of, patternOf, wholeTokenPatternOf } from './secret-patterns.ts';

export const hidden = '[redacted]';
export type Span = [start: number, end: number, name?: string];

/** Long secrets are sought in pieces, which also finds most of one that a server has cut short or wrapped. */
const pieceLength = 32;
/** How far an encoded piece can reach past the point where it starts. */
export const longestMatch = 16_384;

const sieveSize = 2048;

interface Needle {
  text: string;
  wholeToken: boolean;
  pattern?: RegExp;
}

/**
 * A growing set of secrets, and the search for them. No encoding changes letters and digits, so each secret is filed
 * under a few of them, and one pass over a text tells which patterns are worth running, however many there are.
 */
export class Secrets {
  readonly #known = new Set<string>();
  readonly #needles = new Set<string>();
  readonly #byAnchor = new Map<number, Needle[]>();
  /** Marks how anchors end, which rules out most places in a text at the cost of one look. */
  readonly #endings = new Uint8Array(sieveSize);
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

  add(given: string): void {
    // A captured cookie's flags are those of every other cookie.
    const value = withoutAttributes(given);
    const secret = flat(value.toWellFormed().trim());
    if (secret === '' || secret === hidden || this.#known.has(secret)) return;
    this.#known.add(secret);
    if (value.length < 8) {
      const encoded = Buffer.from(secret).toString('base64');
      for (const text of [secret, encoded]) this.#file(text, true);
      if (secret.length > 3) this.#file(Buffer.from(secret).toString('base64url'), true);
      return;
    }
    // Pages fold whitespace, and servers change line ends.
    const inBase64 = [...new Set([secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)])].flatMap(
      base64Of,
    );
    for (const form of new Set([secret, secret.replace(/\s+/g, ' '), ...inBase64])) {
      const characters = [...form];
      for (let at = 0; at < characters.length; at += pieceLength) {
        const start = Math.max(0, Math.min(at, characters.length - pieceLength));
        this.#file(characters.slice(start, start + pieceLength).join(''), false);
      }
    }
  }

  occursIn(text: string): boolean {
    return this.spans(text).length > 0;
  }

  /** Whether some secret starts so, or one of its pieces does. */
  hasStart(text: string): boolean {
    const buckets = anchorsOf(text).map((anchor) => this.#byAnchor.get(anchor) ?? []);
    return buckets.some((bucket) => bucket.some((needle) => needle.text.startsWith(text)));
  }

  redact(text: string): string {
    return replaceSpans(text, this.spans(text));
  }

  /** Where secrets stand in a text, in no order and perhaps overlapping. */
  spans(text: string, spans: Span[] = []): Span[] {
    this.#parent?.spans(text, spans);
    if (this.#known.size === 0) return spans;
    let lowerCase: string | undefined;
    let isUnescaped: boolean | undefined;
    for (const needle of this.#candidates(text)) {
      // A page may show text in capitals; but a short secret may be a common word in another case.
      const anyCase = needle.text.length >= 12;
      // Compiling a pattern costs more than a request, and a run may mint a token for each of its tests.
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

  #candidates(text: string): Iterable<Needle> {
    let buckets: Set<Needle[]> | undefined;
    for (const anchor of anchorsOf(text, this.#endings)) {
      const bucket = this.#byAnchor.get(anchor);
      if (bucket) buckets = (buckets ?? new Set()).add(bucket);
    }
    return buckets ? [this.#unanchored, ...buckets].flat() : this.#unanchored;
  }

  #file(text: string, wholeToken: boolean): void {
    if (this.#needles.has(`${wholeToken}${text}`)) return;
    this.#needles.add(`${wholeToken}${text}`);
    // The least crowded anchor, as tokens of one issuer share much of their text.
    const crowdAt = (anchor: number) => (this.#byAnchor.get(anchor)?.length ?? 0) + (anchor < 0 ? 0 : 2);
    const [first, ...others] = anchorsOf(text);
    if (first === undefined) {
      this.#unanchored.push({ text, wholeToken });
      return;
    }
    const anchor = others.reduce((best, other) => (crowdAt(other) < crowdAt(best) ? other : best), first);
    this.#endings[(anchor < 0 ? ~anchor : anchor) % sieveSize] = 1;
    if (!this.#byAnchor.has(anchor)) this.#byAnchor.set(anchor, []);
    this.#byAnchor.get(anchor)?.push({ text, wholeToken });
  }
}

/** A hash of every run of three letters or digits (positive) and of six (negative), in either case. */
function anchorsOf(text: string, sieve?: Uint8Array): number[] {
  const anchors: number[] = [];
  let recent = 0;
  let run = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const isDigit = code >= 48 && code <= 57;
    if (!isDigit && ((code | 32) < 97 || (code | 32) > 122)) run = 0;
    else {
      recent = ((recent << 5) | ((isDigit ? code + 6 : code) & 31)) & 0x3fffffff;
      if (++run < 3 || sieve?.[recent % sieveSize] === 0) continue;
      anchors.push(recent & 0x7fff);
      if (run >= 6) anchors.push(~recent);
    }
  }
  return anchors;
}

/** The text up to `end`, with spans that touch joined and each replaced. A span that crosses `end` is replaced whole. */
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

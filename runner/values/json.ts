/** JSON with exact numbers. The native parser and printer do the work; long numerals pass through them as markers. */
import { isNumber } from 'lossless-json';
import { limits } from './limits.ts';
import { ExactNumber, numberFrom } from './numbers.ts';
import { inOrder, isObject, mapChildren } from './values.ts';

const marker = `exact-${Math.random().toString(36).slice(2)}-${Math.random().toString(36).slice(2)}:`;
const markedNumber = new RegExp(`"${marker}([^"]+)"`, 'g');

export class TooDeep extends Error {
  constructor() {
    super(`nesting goes past the limit of ${limits.nesting} levels`);
  }
}

interface Reading {
  /** Parses a numeral that is not a short integer. If it returns a plain number, the native result is used. */
  numeral?: (text: string) => unknown;
  maxDepth?: number;
  /** Keeps the written order of keys that look like numbers. */
  keepsOrder?: boolean;
}

/** Throws a SyntaxError, whose message quotes the text and so must not be shown, or `TooDeep`. */
export function parseJson(text: string, reading?: Reading): unknown {
  const isPlain = !reading && text.length <= 2 * limits.nesting && !/\d[\d.]{15}|\d[eE]/.test(text);
  return isPlain ? JSON.parse(text) : readJson(text, reading).value;
}

/** The value, and the number of key-value pairs in the text, by which a caller can notice a repeated key. */
export function readJson(text: string, { numeral = numberFrom, maxDepth = limits.nesting, keepsOrder }: Reading = {}) {
  const special: unknown[] = [];
  let rewritten = '';
  let copied = 0;
  let depth = 0;
  let pairs = 0;
  const mayReorder = keepsOrder && /"\d+"\s*:/.test(text);
  for (let at = 0; at < text.length; at++) {
    let code = text.charCodeAt(at);
    if (code === 34) {
      const start = at + 1;
      at = closingQuote(text, start);
      if (mayReorder && isDigitsKey(text, start)) {
        rewritten += text.slice(copied, start) + marker;
        copied = start;
      }
    } else if (code === 58) pairs++;
    else if (code === 91 || code === 123) {
      if (++depth > maxDepth) throw new TooDeep();
    } else if (code === 93 || code === 125) depth--;
    else if (code === 45 || (code >= 48 && code <= 57)) {
      const start = at;
      let integer = true;
      let hasExponent = false;
      for (; ; at++) {
        code = text.charCodeAt(at + 1);
        hasExponent ||= (code | 32) === 101;
        if (code === 46 || code === 69 || code === 101 || code === 43 || code === 45) integer = false;
        else if (!(code >= 48 && code <= 57)) break;
      }
      if (at - start < 15 && (integer || (numeral === numberFrom && !hasExponent))) continue;
      const source = text.slice(start, at + 1);
      const value = isNumber(source) ? numeral(source) : 0;
      if (typeof value === 'number') continue;
      // Substitute an array, not a string: like a number, it is a syntax error in a key's position.
      rewritten += `${text.slice(copied, start)}["${marker}",${special.push(value) - 1}]`;
      copied = at + 1;
    }
  }
  const restore = (value: unknown): unknown => {
    if (Array.isArray(value) && value[0] === marker) return special[value[1]];
    const copy = mapChildren(value, restore);
    if (!keepsOrder || !isObject(copy) || !Object.keys(copy).some((key) => key.startsWith(marker))) return copy;
    const entries = Object.entries(copy).map(([key, child]) => [key.replace(marker, ''), child] as const);
    return inOrder(
      Object.fromEntries(entries),
      entries.map(([key]) => key),
    );
  };
  const value: unknown = copied === 0 ? JSON.parse(text) : restore(JSON.parse(rewritten + text.slice(copied)));
  return { value, pairs };
}

/** Where the string that begins at `start` ends, or else the text. */
function closingQuote(text: string, start: number): number {
  for (let at = text.indexOf('"', start); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - backslashes - 1) === 92) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

const digitsKey = /\d+"\s*:/y;

function isDigitsKey(text: string, start: number): boolean {
  digitsKey.lastIndex = start;
  return text.charCodeAt(start) <= 57 && digitsKey.test(text);
}

export function stringifyJson(
  value: unknown,
  indent?: number,
  replacer?: (key: string, value: unknown) => unknown,
): string {
  ExactNumber.marker = marker;
  const before = ExactNumber.written;
  try {
    const text = JSON.stringify(value, replacer, indent);
    return ExactNumber.written > before ? text.replace(markedNumber, '$1') : text;
  } finally {
    ExactNumber.marker = '';
  }
}

/** A value where text is wanted: text as it is, anything else as JSON. */
export const asText = (value: unknown) => (typeof value === 'string' ? value : stringifyJson(value));

/** JSON that Verdict wrote, in which users' values lie within its own structure. */
export const parseDocument = (text: string) => parseJson(text, { maxDepth: 2 * limits.nesting });

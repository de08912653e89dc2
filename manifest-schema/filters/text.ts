import { asText } from '../../runner/values/json.ts';
import { limits, mebibytes } from '../../runner/values/limits.ts';
import { decimalFrom, isNumeric } from '../../runner/values/numbers.ts';
import { sha256 } from '../hash.ts';
import { execPattern, patternProblem } from '../patterns.ts';
import { defineFilter, refuse } from './definition.ts';

const onText = (apply: (text: string) => unknown) => defineFilter({ takes: 'text', apply });
const encoding = (apply: (text: string) => string) => defineFilter({ takes: 'text or a number', apply });

export function textOfBase64(text: string): string {
  const packed = text.replace(/[\r\n]/g, '');
  const digits = packed.replace(/={1,2}$/, '');
  // Node's decoder passes over whatever is not base64.
  if (/[^\w+/-]/.test(digits) || digits.length % 4 === 1) refuse('got text that is not base64');
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(Buffer.from(digits, 'base64'));
  } catch {
    return refuse('got base64 of bytes that are not UTF-8 text');
  }
}

function urlDecode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return refuse('got a malformed percent-escape');
  }
}

/** A backslash stays as typed, so `split("\n")` would find nothing to split at, and its one item prove an absence. */
function sought(part: string, text: string): string {
  const meant = part.replaceAll('\\n', '\n').replaceAll('\\r', '\r').replaceAll('\\t', '\t');
  return meant !== part && !text.includes(part) && text.includes(meant)
    ? refuse('would look for the backslash too; for a line break write ${"\\n"}, and for a tab ${"\\t"}')
    : part;
}

export const textFilters = {
  regex: defineFilter({
    takes: 'text',
    params: ['pattern'],
    problem: (pattern) => patternProblem(pattern),
    apply(text, pattern) {
      const match =
        execPattern(pattern, text, () => refuse('ran past the limit of one second for a pattern')) ??
        refuse('found no match');
      return match[match.length > 1 ? 1 : 0] ?? refuse('found a match in which the first group took no part');
    },
  }),
  split: defineFilter({
    takes: 'text',
    params: ['separator'],
    apply: (text, separator) => (separator === '' ? [...text] : text.split(sought(separator, text))),
  }),
  replace: defineFilter({
    takes: 'text',
    params: ['old', 'new'],
    problem: (old) => (old === '' ? 'the text to replace is empty' : undefined),
    apply(text, old, fresh) {
      const pieces = text.split(sought(old, text));
      const isTooLong = text.length + (pieces.length - 1) * (fresh.length - old.length) > limits.responseBytes;
      return isTooLong
        ? refuse(`would give text past the limit of ${mebibytes(limits.responseBytes)}`)
        : pieces.join(fresh);
    },
  }),
  trim: onText((text) => text.trim()),
  lower: onText((text) => text.toLowerCase()),
  upper: onText((text) => text.toUpperCase()),
};

export const conversionFilters = {
  number: defineFilter({
    takes: 'anything',
    apply: (value) =>
      isNumeric(value)
        ? value
        : ((typeof value === 'string' ? decimalFrom(value.trim()) : undefined) ?? refuse('got no decimal number')),
  }),
  string: defineFilter({ takes: 'anything', apply: (value) => (value === null ? refuse('got null') : asText(value)) }),
  base64: encoding((text) => Buffer.from(text).toString('base64')),
  base64Decode: onText(textOfBase64),
  urlEncode: encoding((text) => encodeURIComponent(text.toWellFormed())),
  urlDecode: onText(urlDecode),
  sha256: encoding(sha256),
};

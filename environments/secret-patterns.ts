import { unicodeEscape } from '../runner/values/escape.ts';

const entityNames: Record<string, string> = {
  '&': 'amp',
  '<': 'lt',
  '>': 'gt',
  '"': 'quot',
  "'": 'apos',
  '/': 'sol',
  '\u00a0': 'nbsp',
};
const shortEscapes: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't', '\b': 'b', '\f': 'f' };

const hex = (code: number, width: number) =>
  code
    .toString(16)
    .padStart(width, '0')
    .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
const literal = (text: string) => text.replace(/[^A-Za-z0-9]/g, unicodeEscape);

const ampersand = '(?:&|u0026)(?:amp;)*';
const backslash = String.raw`(?:\\|%(?:25)*5[cC]|&(?:amp;)*#(?:92|[xX]5[cC]);)`;

/** A pattern for one character: literal, percent-encoded, JSON-escaped or as an HTML entity. */
function formsOf(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const bytes = Buffer.from(character);
  const name = entityNames[character] ?? (code > 127 ? '[A-Za-z]{2,8}' : undefined);
  const forms = [
    `${ampersand}(?:#0*${code}|#[xX]0*${hex(code, 1)}${name ? `|${name}` : ''});`,
    [...bytes].map((byte) => `%(?:25)*${hex(byte, 2)}`).join(''),
    character
      .split('')
      .map((unit) => `u${hex(unit.charCodeAt(0), 4)}`)
      .join(`${backslash}+`),
    literal(character),
  ];
  if (character in shortEscapes) forms.push(shortEscapes[character] ?? '');
  if (character === ' ') forms.push('\\+', '%2[bB]');
  // SQL and CSV escape a quote by doubling it, and a shell writes '\''.
  if (character === "'" || character === '"') forms.unshift(literal(character + character));
  if (character === "'") forms.unshift(`'${backslash}+''`);
  // UTF-8 that a server read as Latin-1.
  if (code > 127)
    forms.push([...bytes].map((byte) => `(?:${literal(String.fromCharCode(byte))}|u${hex(byte, 4)})`).join('\\\\*'));
  return `(?:${forms.join('|')})`;
}

/** Nested JSON only adds backslashes, so the pattern allows any number of them before a punctuation character. */
export function patternOf(text: string): string {
  if (/^\\+$/.test(text)) return `${backslash}{${text.length},4096}`;
  return text.replace(/(\\*)([^\\]|$)/gsu, (_, slashes: string, character: string, at: number) => {
    // Do not start the pattern with a repeat: on a long run of backslashes that would take quadratic time.
    const lead = at > 0 ? `${backslash}*` : slashes && backslash;
    if (/^[A-Za-z0-9]?$/.test(character)) return (slashes ? lead : '') + character;
    return lead + formsOf(character);
  });
}

/** Word characters, only of scripts that put spaces between words. */
const inWord = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d]`;

/** A secret under eight characters counts only where it is not part of a longer word or number. */
export function wholeTokenPatternOf(text: string): string {
  // Otherwise a secret of one or two characters would match inside addresses, times and names like content-type.
  const glue = text.length <= 2 ? '[._:/-]?' : '';
  const afterEscape = String.raw`(?<=%(?:25)*[\da-fA-F]{2}|\\[nrtbf]|\\u[\da-fA-F]{4})`;
  const before = new RegExp(`^${inWord}`, 'u').test(text) ? `(?:(?<!${inWord}${glue})|${afterEscape})` : '';
  const after = new RegExp(`${inWord}$`, 'u').test(text) ? `(?!${glue}${inWord})` : '';
  return before + patternOf(text) + after;
}

/** The base64 characters that depend on the secret alone, for each of its three alignments and both alphabets. */
export function base64Of(secret: string): string[] {
  const bytes = Buffer.from(secret);
  return [0, 1, 2].flatMap((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
    const core = encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
    return [core, core.replaceAll('+', '-').replaceAll('/', '_')];
  });
}

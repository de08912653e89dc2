/** Hurl's patterns are Rust's. This writes them for JavaScript. */

import { refuse } from '../convert/refusal.ts';
import { escapeRegex } from '../safety/text.ts';

/** `found` and `absent` are for an operator, which takes flags. The `regex` filter takes none. */
export type Use = 'found' | 'absent' | 'filter';

const posix: Record<string, string> = {
  ...{ alnum: '0-9A-Za-z', alpha: 'A-Za-z', digit: '0-9', lower: 'a-z', upper: 'A-Z', xdigit: '0-9A-Fa-f' },
  ...{ space: ' \\t-\\r', blank: ' \\t', word: '\\w', punct: '!-/:-@\\[-`{-~', ascii: '\\x00-\\x7f' },
};

/** Rust's `\w` has the letters of every script. Without the flag `u`, the blocks that hold most of them stand in. */
const letters = (use: Use) =>
  use === 'filter'
    ? String.raw`\w\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff\u3040-\ud7ff`
    : String.raw`\p{Alpha}\p{M}\p{Nd}\p{Pc}`;

const escaped = String.raw`\\[pPxu]\{[^}]*\}|\\[pP].|\\x..|\\u....|\\.`;
const reference = String.raw`\0\w+\0`;
const pieces = new RegExp(
  String.raw`${reference}|${escaped}|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\(\?(?::|P?<\w+>)?|\{\d+(?:,\d*)?\}|.`,
  'gsu',
);
const classPieces = new RegExp(String.raw`${reference}|${escaped}|\[:\w+:\]|[a-z]-[a-z]|[A-Z]-[A-Z]|&&|--|~~|.`, 'gsu');

const otherCase = (text: string) => (text === text.toLowerCase() ? text.toUpperCase() : text.toLowerCase());
const unknown = (piece: string) => refuse(`JavaScript reads ${piece} in a pattern differently`);

export function patternOf(rust: string, use: Use): { source: string; flags?: string } {
  const [head = '', modes = ''] = /^\(\?([ims]+)\)/.exec(rust) ?? [];
  const foldsCase = modes.includes('i') && use === 'filter';
  const word = `[${letters(use)}]`;

  /** `isNegated` if a narrower class here would let more texts pass. */
  function fromEscape(piece: string, isNegated: boolean): string {
    const sign = piece.charAt(1);
    if (sign === 'd') return isNegated && use !== 'filter' ? '\\p{Nd}' : piece;
    if (sign === 'D') return use === 'filter' ? piece : '\\P{Nd}';
    if (/^\\([sSnrtfv]|x\w\w|u\w{4})$/.test(piece)) return piece;
    if (/[^\w<>]/.test(sign)) return sign === '-' ? '\\x2d' : escapeRegex(sign);
    const name = piece.slice(2).replace(/[{}]/g, '');
    if (use === 'filter' || !/[pPxu]/.test(sign)) return unknown(piece);
    return /[xu]/.test(sign) ? `\\u{${name}}` : `\\${sign}{${name}}`;
  }

  function fromClass(piece: string): string {
    const open = piece.startsWith('[^') ? '[^' : '[';
    const inner = piece.slice(open.length, -1).replace(classPieces, (part) => {
      if (part === '\\w') return letters(use);
      if (part === '\\-') return part;
      if (part.startsWith('\\')) return fromEscape(part, (open === '[^') !== (use === 'absent'));
      if (part.startsWith('[:')) return posix[part.slice(2, -2)] ?? unknown(part);
      if (/^(\[|&&|--|~~)$/.test(part)) return unknown(part);
      if (foldsCase && /^\p{L}/u.test(part)) return part + otherCase(part);
      return part === ']' ? '\\]' : part;
    });
    return `${open}${inner}]`;
  }

  const same: Record<string, string> = {
    ...{ '\\A': '^', '\\z': '$', '\\w': word, '\\W': `[^${letters(use)}]`, ']': '\\]', '}': '\\}' },
    '\\b': `(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`,
    '.': modes.includes('s') ? '[^]' : use === 'found' ? '.' : '[^\\n]',
    ...(modes.includes('m') && { '^': '(?<![^\\n])', $: '(?![^\\n])' }),
  };
  const source = rust.slice(head.length).replace(pieces, (piece) => {
    if (Object.hasOwn(same, piece)) return same[piece] as string;
    if (piece.startsWith('\\')) return fromEscape(piece, use === 'absent');
    if (piece.startsWith('[')) return piece.length > 1 ? fromClass(piece) : unknown(piece);
    if (piece.startsWith('(?'))
      return piece === '(?' ? unknown('a flag that is not at the start') : piece.replace('?P', '?');
    return foldsCase && /^\p{L}$/u.test(piece) ? `[${piece}${otherCase(piece)}]` : piece;
  });
  if (use === 'filter') return { source };
  const countsCharacters = /\\[pPuS]|\[\^|[^ -~]|(?<!\\)\.(?![*+])/.test(source.replace(/\0\w+\0/g, ''));
  return { source, flags: `${modes.includes('i') ? 'i' : ''}${countsCharacters ? 'u' : ''}` || undefined };
}

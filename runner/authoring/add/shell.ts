/** Splits a pasted command into its words, as bash or cmd would. Nothing is run, and no variable is read. */
import { isUtf8 } from 'node:buffer';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { variable } from './markers.ts';

function refuse(what: string): never {
  throw new InvalidInput(`the curl command has ${what}`);
}

const unquoted = (sign: string) => refuse(`an unquoted ${sign}; give one command, with its URL in quotes`);

/** The words up to any pipe. */
export function shellWords(text: string): string[] {
  if (text.includes('\0')) refuse('a NUL character');
  const line = text.trimStart().replace(/^\$ /, '');
  const bare = line.replace(/\\\r?.|\$'(?:[^'\\]|\\.)*'|'[^']*'|(?<!\^)"(?:[^"\\]|\\.)*"/gs, (piece) =>
    piece === '\\\r\n' ? '\r' : '_',
  );
  if (/\^("|\r?\n)/.test(bare)) return programWords(afterCmd(line.replaceAll('\r\n', '\n').trimEnd()));
  // Where even the lines of the command end in CRLF, an editor has put that into its quoted text too.
  return bashWords(bare.includes('\r') ? line.replaceAll('\r\n', '\n') : line);
}

const bashPiece = /'([^']*)'|\$'((?:[^'\\]|\\.)*)'|\$?"((?:[^"\\]|\\.)*)"|\\(.)|(\$\{[^}]*\}|\$\w+|\$[(@*#?$!-]|`)|./gs;

function bashWords(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let outsideQuotes = '';
  let hasEnded = false;
  const endWord = () => {
    if (/\{[^{]*(,|\.\.)[^{]*\}/.test(outsideQuotes)) unquoted('{ }');
    if (word !== undefined) words.push(word);
    [word, outsideQuotes] = [undefined, ''];
  };
  const pieces = new RegExp(bashPiece);
  for (let match = pieces.exec(line); match; match = pieces.exec(line)) {
    const [piece, single, ansi, double, escaped, expansion] = match;
    if (escaped === '\n') continue;
    if (piece === '#' && word === undefined) {
      const commentEnd = line.indexOf('\n', match.index);
      pieces.lastIndex = commentEnd < 0 ? line.length : commentEnd;
    } else if (/^[ \t\n;]$/.test(piece)) {
      endWord();
      hasEnded ||= words.length > 0 && /[\n;]/.test(piece);
    } else if (hasEnded) refuse('more after its end; give one command, with a \\ at the end of each line that goes on');
    else if (piece === '|' || piece === '>') {
      // The 2 of `2>` is no word.
      if (piece === '>' && /^\d$/.test(outsideQuotes) && word === outsideQuotes) word = undefined;
      if (piece === '>' && /^[^|]*\s-/.test(line.slice(match.index))) refuse('options after a >; leave the > out');
      break;
    } else if (/^[&<()]$/.test(piece)) unquoted(piece);
    else if (/^['"]$/.test(piece)) refuse(`a ${piece} that is never closed`);
    else {
      const quoted = single ?? escaped ?? (ansi && fromAnsi(ansi)) ?? (double && fromDouble(double));
      if (quoted === undefined && !expansion) outsideQuotes += piece;
      word = (word ?? '') + (quoted ?? (expansion ? expand(expansion) : piece));
    }
  }
  endWord();
  return words;
}

function expand(expansion: string): string {
  const name = /^\$\{?([A-Za-z_]\w*)\}?$/.exec(expansion)?.[1];
  return name ? variable(name) : refuse('a $( ), a ` or a $ that is more than a name; write a $VARIABLE there');
}

const fromDouble = (text: string) =>
  text.replace(/\\([$`"\\\n])|\$\{[^}]*\}?|\$\w+|\$[(@*#?$!-]|`/g, (piece, escaped?: string) =>
    escaped === undefined ? expand(piece) : escaped.replace('\n', ''),
  );

const controls: Record<string, string> = {
  a: '\x07',
  b: '\b',
  e: '\x1b',
  E: '\x1b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/** The text of `$'…'`, whose `\x` and octal escapes are bytes. */
function fromAnsi(text: string): string {
  const pieces = text.match(/\\(?:x[\da-fA-F]{1,2}|[0-7]{1,3}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8}|c?.)|[^\\]+/gs) ?? [];
  const bytes = Buffer.concat(
    pieces.map((piece) => {
      const [first, sign = ''] = piece;
      const code = Number.parseInt(piece.slice(2), 16);
      if (first !== '\\') return Buffer.from(piece);
      if (/[0-7]/.test(sign)) return Buffer.of(Number.parseInt(piece.slice(1), 8));
      if (sign === 'c') return Buffer.of(piece.charCodeAt(2) & 31);
      if (sign === 'x' && code >= 0) return Buffer.of(code);
      if (/u/i.test(sign) && code <= 0x10ffff) return Buffer.from(String.fromCodePoint(code));
      return Buffer.from(controls[sign] ?? (/['"\\?]/.test(sign) ? sign : piece));
    }),
  );
  if (bytes.includes(0) || !isUtf8(bytes))
    refuse("bytes that are not text in a $'…'; save the body as a file, and give --data-binary @FILE");
  return bytes.toString();
}

/** The line that cmd hands to a program: without its carets, and up to any pipe. */
function afterCmd(line: string): string {
  let result = '';
  let isQuoted = false;
  // The hex digits tell a %NAME% from percent-encoded text.
  const marked = line.replace(/%([A-Z_][A-Z\d_]{2,})%(?![\dA-Fa-f]{2})/g, (_, name) => variable(name));
  for (let at = 0; at < marked.length; at++) {
    const sign = marked.charAt(at);
    if (sign === '\n') refuse('more after its end; give one command, with a ^ at the end of each line that goes on');
    if (sign === '"') isQuoted = !isQuoted;
    if (!isQuoted && /[|>]/.test(sign)) break;
    if (!isQuoted && /[&<]/.test(sign)) unquoted(sign);
    if (!isQuoted && sign === '^') at += marked[at + 1] === '\n' ? 2 : 1;
    result += marked.charAt(at);
  }
  return result;
}

/** A Windows program splits its own line. Backslashes are special only before a quote. */
function programWords(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let isQuoted = false;
  let hasJustClosed = false;
  for (const [piece, slashes] of line.matchAll(/(\\*)"|\\+|./gs)) {
    const isDoubled: boolean = hasJustClosed && piece === '"';
    const isQuote = slashes !== undefined && slashes.length % 2 === 0;
    if (isQuote) isQuoted = !isQuoted;
    hasJustClosed = isQuote && !isQuoted;
    if (slashes !== undefined)
      word = (word ?? '') + '\\'.repeat(slashes.length >> 1) + (isQuote && !isDoubled ? '' : '"');
    else if (isQuoted || !/[ \t]/.test(piece)) word = (word ?? '') + piece;
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  if (isQuoted) refuse('a " that is never closed');
  return word === undefined ? words : [...words, word];
}

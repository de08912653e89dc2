/** Patterns as Java, Ruby, Python, Go and PCRE write them. JavaScript would take `\A` for an "A", without a word. */
import { patternProblem } from '../../../manifest-schema/patterns.ts';

/** As they stand inside brackets. */
const posixClasses = new Map(
  Object.entries({
    alnum: 'A-Za-z0-9',
    alpha: 'A-Za-z',
    ascii: String.raw`\x00-\x7f`,
    blank: String.raw` \t`,
    cntrl: String.raw`\x00-\x1f\x7f`,
    digit: '0-9',
    graph: '!-~',
    lower: 'a-z',
    print: ' -~',
    punct: String.raw`!-\/:-@\[-\x60\{-~`,
    space: String.raw` \t-\r`,
    upper: 'A-Z',
    word: String.raw`\w`,
    xdigit: '0-9A-Fa-f',
  }),
);
const outsideBrackets = new Map([
  ['\\A', '^'],
  ['\\z', '$'],
  ['\\Z', String.raw`(?=\n?$)`],
  ['(?P<', '(?<'],
]);

const tokens =
  /\\Q.*?(?:\\E|$)|\\[pPxu]\{[^{}]{0,60}\}|\\[pP][A-Z]|\\.|\[:\^?[a-z]+:\]|\(\?P<|\(\?[a-z-]+[:)]|\{\d+(?:,\d*)?\}|&&|./gsu;
/** What follows the `[` of a class within a class, as Java has them. */
const innerClass = /^(?:[^[\]\\]|\\.)+\](?:[^[\]\\]|\\.)*\]/;
const quoted = (text: string) => text.replace(/[$()*+./?[\\\]^{|}]/g, '\\$&');

/** The same pattern for JavaScript, or undefined if it has something that cannot be said there for certain. */
export function translatePattern(written: string): string | undefined {
  // Some documents keep the slashes of their own language.
  const [, bare = written, flags] = /^\/(\^.*\$)\/([a-z]*)$/s.exec(written) ?? [];
  if (flags) return undefined;
  let pattern = '';
  let isInside = false;
  for (const { 0: token, index } of bare.matchAll(tokens)) {
    const translated = translateToken(token, isInside);
    if (translated === undefined) return undefined;
    // Elsewhere this `]` is a member of the class.
    if (!isInside && bare.startsWith('[]', index)) return undefined;
    if (isInside && token === '[' && innerClass.test(bare.slice(index + 1, index + 200))) return undefined;
    if (token === '[' || token === ']') isInside = token === '[';
    pattern += translated;
  }
  // These mean something else unless the whole pattern is valid in Unicode mode.
  return patternProblem(pattern, /\\[pPu]\{/.test(pattern) ? 'u' : '') ? undefined : pattern;
}

function translateToken(token: string, isInside: boolean): string | undefined {
  if (/^\\[pP]./.test(token)) return property(token[1] === 'P', token.slice(2).replace(/[{}]/g, ''), isInside);
  if (token.startsWith('[:')) return isInside ? posixClasses.get(token.slice(2, -2)) : undefined;
  if (token.startsWith('\\Q')) return isInside ? undefined : quoted(token.slice(2).replace(/\\E$/, ''));
  if (token.startsWith('\\x{')) return token.replace('x', 'u');
  if (!isInside && outsideBrackets.has(token)) return outsideBrackets.get(token);
  // Flags; and the intersections of other dialects.
  if (isInside ? token === '&&' : /^\(\?[a-z-]/.test(token)) return undefined;
  if (/^\\[A-Za-z]$/.test(token)) return /[bBcdDfknrsStuvwWx]/.test(token) ? token : undefined;
  // Unicode mode refuses a needless backslash.
  if (/^\\[^\w$()*+./?[\\\]^{|}-]|^\\_/.test(token) || (token === '\\-' && !isInside)) return token.slice(1);
  return token;
}

function property(isNegated: boolean, name: string, isInside: boolean): string | undefined {
  const sign = isNegated ? '\\P' : '\\p';
  const bare = name.replace(/^Is/, '');
  const native = [name, bare, `Script=${bare}`].find((one) => !patternProblem(`\\p{${one}}`, 'u'));
  if (native) return `${sign}{${native}}`;
  const range = posixClasses.get(name.toLowerCase());
  if (isInside) return isNegated ? undefined : range;
  return range && `[${isNegated ? '^' : ''}${range}]`;
}

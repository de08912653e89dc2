/** Helpers for the secret scanners. None rescans text that it has read, so each takes linear time. */

/** A secret's position in a text, and the name that marked it as secret. */
export type Found = [start: number, end: number, name?: string];

export const quotePattern = String.raw`(?:\\{0,15}["'\x60]|&quot;|&#0?3[49];|&#x2[27];|\\{1,8}u002[27]|%2[27])`;

/** Runs a sticky or global pattern from an offset. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

export const nextOf = (pattern: RegExp, text: string, from: number) =>
  matchAt(pattern, text, from)?.index ?? text.length;

/** The offset of the quote that closes `opening`, or the end of the text if the string was truncated. */
export function closingOf(opening: string, text: string, from: number): number {
  // Each level of JSON nesting doubles the backslashes, and adds one more before a quote.
  const depth = /^\\*(?=.$)/.exec(opening)?.[0].length ?? 0;
  for (let at = text.indexOf(opening, from); at >= 0; at = text.indexOf(opening, at + 1)) {
    let before = at;
    while (before > from && text[before - 1] === '\\') before--;
    if ((at - before) % (2 * depth + 2) !== 0) continue;
    // YAML, SQL and CSV double a quote to escape it.
    if (at === from || !text.startsWith(opening, at + opening.length)) return at;
    at += opening.length;
  }
  return text.length;
}

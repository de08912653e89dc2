/** What the searches share. None goes back over text that it has read, so each takes linear time. */

/** A secret's place in a text, and the name that gave it away. */
export type Found = [start: number, end: number, name?: string];

/** A quote, as itself or escaped in JSON, HTML or a URL. */
export const quote = String.raw`(?:\\{0,15}["'\x60]|&quot;|&#0?3[49];|&#x2[27];|\\{1,8}u002[27]|%2[27])`;

/** What a sticky pattern matches at a place. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Where a global pattern next matches, or else the end. */
export const nextOf = (pattern: RegExp, text: string, from: number) =>
  matchAt(pattern, text, from)?.index ?? text.length;

/** Where the string that `opening` began is closed. One that was cut short ends with the text. */
export function closingOf(opening: string, text: string, from: number): number {
  // At each depth of JSON, a backslash of the value takes twice as many, and a quote one more.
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

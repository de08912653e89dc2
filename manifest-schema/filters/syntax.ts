/** How filters are written after a path or in a placeholder: `| name("argument", …)`. */

export interface FilterCall {
  name: string;
  /** Each may hold placeholders. */
  args: string[];
}

export class BadFilter extends Error {}

/** A placeholder inside an argument, whose quotes are its own. */
const nested = String.raw`\$\{[^{}]*\}`;
/** A backslash takes the next character with it, unless that starts a placeholder. */
const escaped = String.raw`\\(?:(?=${nested})|(?!${nested}).)`;
const inQuotes = (quote: string) => String.raw`${quote}(?:${nested}|(?!${nested})[^${quote}\\]|${escaped})*${quote}`;
// The later forms read an argument that ends in a backslash, and one without quotes.
const argument = new RegExp(
  String.raw`\s*(${inQuotes('"')}|${inQuotes("'")}|"[^"]*"|'[^']*'|(?:${nested}|[^\s"'(),|{}])+)\s*([,)])`,
  'sy',
);

/** A backslash stays as typed, except before the quote that encloses it. */
function unquoted(text: string): string {
  const quote = text.charAt(0);
  if (quote !== '"' && quote !== "'") return text;
  const escapes = new RegExp(`${nested}|${escaped}`, 'gs');
  return text.slice(1, -1).replace(escapes, (found) => (found === `\\${quote}` ? quote : found));
}

/** The filters that start at an offset, if any do, and where they end. Throws `BadFilter`. */
export function readFilters(text: string, from: number): { calls: FilterCall[]; end: number } {
  let end = from;
  const take = (pattern: RegExp) => {
    pattern.lastIndex = end;
    const match = pattern.exec(text);
    if (match) end = pattern.lastIndex;
    return match;
  };
  const calls: FilterCall[] = [];
  while (take(/\s*\|\s*/y)) {
    const name = take(/[A-Za-z]\w*/y)?.[0];
    if (!name) throw new BadFilter('expected the name of a filter after |');
    const args: string[] = [];
    for (let isOpen = take(/\(/y) !== null && !take(/\s*\)/y); isOpen; ) {
      const [, written, next] = take(argument) ?? [];
      if (written === undefined) throw new BadFilter(`the filter ${name} needs a quoted argument, and then , or )`);
      args.push(unquoted(written));
      isOpen = next === ',';
    }
    calls.push({ name, args });
  }
  return { calls, end };
}

export function filtersText(calls: FilterCall[] = []): string {
  // A backslash before a quote, or before the closing one, would escape it. A literal placeholder stands for it.
  const special = new RegExp(String.raw`${nested}|"|\$*\\+(?="|$)`, 'g');
  const written = (found: string) =>
    found === '"' ? '\\"' : found.endsWith('\\') ? `\${${JSON.stringify(found)}}` : found;
  const quoted = (arg: string) => `"${arg.replace(special, written)}"`;
  return calls
    .map(({ name, args }) => ` | ${name}${args.length > 0 ? `(${args.map(quoted).join(', ')})` : ''}`)
    .join('');
}

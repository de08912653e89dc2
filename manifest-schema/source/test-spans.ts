export type TestSpan = [start: number, end: number];

/**
 * Where each item of a manifest's `tests` is written, found without parsing. A parser needs some thirty times a file's
 * size in memory, too much to spend on counting a large file's tests or on placing one of them. Empty if it cannot tell.
 */
export const testSpans = (text: string): TestSpan[] => (/^\s*\{/.test(text) ? inJson(text) : inBlockYaml(text));

/** Matches up to the line of the first test. Its group is that line's indentation. */
export const headOfTests = /^tests:[ \t]*(?:#.*)?\r?\n(?:[ \t]*(?:#.*)?\r?\n){0,100}(?=( *)-\s)/m;

function inBlockYaml(text: string): TestSpan[] {
  const head = headOfTests.exec(text);
  if (!head) return [];
  const itemOrEnd = new RegExp(String.raw`^(?:(${head[1]}-\s)|[^\s#])`, 'gm');
  itemOrEnd.lastIndex = head.index + head[0].length;
  const spans: TestSpan[] = [];
  for (let match = itemOrEnd.exec(text); match; match = itemOrEnd.exec(text)) {
    const last = spans.at(-1);
    if (last) last[1] = match.index;
    if (!match[1]) break;
    spans.push([match.index, text.length]);
  }
  return spans;
}

function inJson(text: string): TestSpan[] {
  const spans: TestSpan[] = [];
  let depth = 0;
  let key = '';
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    const sign = text[at];
    if (sign === '"') {
      const from = at;
      while (++at < text.length && text[at] !== '"') if (text[at] === '\\') at++;
      if (depth === 1) key = text.slice(from + 1, at);
    } else if (sign === '{' || sign === '[') {
      if (++depth === 3) start = at;
    } else if ((sign === '}' || sign === ']') && depth-- === 3 && key === 'tests') spans.push([start, at + 1]);
  }
  return spans;
}

/** Reads bodies, and the values that queries, filters and predicates take. */
import { limits } from '../../values/limits.ts';
import { numberFrom } from '../../values/numbers.ts';
import type { Scanner } from './scanner.ts';
import type { Value } from './syntax.ts';

export function readValue(scanner: Scanner): Value {
  const [word] = scanner.take(/(true|false|null)\b/y) ?? [];
  if (word) return { type: 'scalar', value: JSON.parse(word) };
  const [numeral] = scanner.take(/-?\d+(\.\d+)?([eE][+-]?\d+)?/y) ?? [];
  if (numeral) return { type: 'scalar', value: numberFrom(numeral) };
  if (scanner.peek(/"/y)) return { type: 'text', text: scanner.quoted('"') };
  const [, pattern] = scanner.take(/\/((?:[^/\\\n]|\\.)*)\//y) ?? [];
  if (pattern !== undefined) return { type: 'regex', text: pattern };
  const template = scanner.template();
  if (template) return { type: 'template', text: template };
  return readBytes(scanner) ?? scanner.fail('expected a value, such as "text", 1, true or null');
}

export function readBody(scanner: Scanner): Value | undefined {
  const start = scanner.at;
  if (scanner.peek(/</y)) {
    skipXml(scanner);
    return { type: 'text', text: scanner.text.slice(start, scanner.at), form: 'xml' };
  }
  if (!scanner.peek(/[[{"]|-?\d|(true|false|null)\b/y)) return readBytes(scanner);
  skipJson(scanner, 0);
  const end = scanner.at;
  scanner.at = start;
  return { type: 'text', text: scanner.verbatim(end), form: 'json', isBare: true };
}

export function readFileName(scanner: Scanner): string | undefined {
  if (!scanner.take(/file,[ \t]*/y)) return undefined;
  const name = scanner.string(';#', true);
  scanner.expect(/;/y, '; after the name of the file');
  return name;
}

function readBytes(scanner: Scanner): Value | undefined {
  if (scanner.peek(/```/y)) return readMultiline(scanner);
  if (scanner.peek(/`/y)) return { type: 'text', text: scanner.quoted('`') };
  const file = readFileName(scanner);
  if (file !== undefined) return { type: 'file', text: file };
  const encoding = scanner.take(/(base64|hex),\s*/y)?.[1] as 'base64' | 'hex' | undefined;
  if (!encoding) return undefined;
  const [digits] = scanner.expect(encoding === 'hex' ? /(?:[\da-fA-F]{2})*\s*/y : /[A-Za-z\d+/=\s]*/y, encoding);
  scanner.expect(/;/y, `${encoding === 'hex' ? 'pairs of hex digits' : 'base64'} and then ;`);
  return { type: 'bytes', bytes: Buffer.from(digits.trim(), encoding) };
}

function readMultiline(scanner: Scanner): Value {
  const start = scanner.at;
  // Hurl 1 let it end on its first line.
  const [, form = ''] = scanner.expect(
    /```(?:(json|xml|graphql|raw)?[ \t]*\n|(?=.*```))/y,
    'json, xml, graphql, raw or a new line',
  );
  const end = scanner.text.indexOf('```', scanner.at);
  if (end < 0) scanner.fail('the text has no closing ```', start);
  const text = form === 'raw' ? scanner.text.slice(scanner.at, end) : scanner.verbatim(end);
  scanner.at = end + 3;
  return { type: 'text', text, form };
}

function skipJson(scanner: Scanner, depth: number): void {
  if (depth > limits.nesting) scanner.fail(`nesting goes past the limit of ${limits.nesting} levels`);
  if (scanner.template() || scanner.take(/true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y)) return;
  if (scanner.peek(/"/y)) skipJsonString(scanner);
  else skipJsonContainer(scanner, depth);
}

function skipJsonContainer(scanner: Scanner, depth: number): void {
  const isObject = scanner.expect(/[[{]\s*/y, 'a JSON value')[0].startsWith('{');
  const close = isObject ? /\}/y : /\]/y;
  if (scanner.take(close)) return;
  do {
    if (isObject) {
      skipJsonString(scanner);
      scanner.expect(/\s*:\s*/y, ': after the key');
    }
    skipJson(scanner, depth + 1);
    scanner.take(/\s+/y);
  } while (scanner.take(/,\s*/y));
  scanner.expect(close, `, or ${isObject ? '}' : ']'}`);
}

function skipJsonString(scanner: Scanner): void {
  scanner.expect(/"/y, 'a key in double quotes');
  while (scanner.take(/[^"\\\n]+|\\["\\/bfnrt]|\\u[\da-fA-F]{4}/y));
  scanner.expect(/"/y, 'a closing "');
}

/** An XML body ends with its root element. */
function skipXml(scanner: Scanner): void {
  const start = scanner.at;
  for (let depth = 0; ; ) {
    if (scanner.take(/[^<]+|<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<![A-Z][^>[]*(\[[^\]]*\]\s*)?>/sy)) continue;
    const [tag] =
      scanner.take(/<(?![!?])(?:[^<>"']|"[^"]*"|'[^']*')+>/y) ?? scanner.fail('the XML does not end', start);
    if (!tag.endsWith('/>')) depth += tag.startsWith('</') ? -1 : 1;
    if (depth <= 0) return;
  }
}

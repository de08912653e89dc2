/** Reads a Hurl file into its entries. Throws `InvalidInput` with the place of a syntax error. */
import { didYouMean } from '../../../manifest-schema/suggest.ts';
import { readBody, readFileName, readValue } from './parse-values.ts';
import { Scanner } from './scanner.ts';
import type { Assert, Capture, Entry, Pair, Part, Response, Term } from './syntax.ts';

/** Names, by how many values follow them. */
const arities = (...lists: string[]) =>
  new Map(lists.flatMap((names, count) => names.split(/\s+/).map((name) => [name, count] as const)));

const queries = arities(
  'status version url body bytes rawbytes sha256 md5 duration ip redirects',
  'header cookie certificate xpath jsonpath regex variable',
);
const filters = arities(
  `base64Decode base64Encode base64UrlSafeDecode base64UrlSafeEncode count daysAfterNow daysBeforeNow first last location
   htmlEscape htmlUnescape toFloat toHex toInt toString urlDecode urlEncode utf8Decode utf8Encode`,
  'charsetDecode charsetEncode decode dateFormat format jsonpath nth regex split toDate urlQueryParam xpath',
  'replace replaceRegex',
);
const predicates = arities(
  `exists isBoolean isCollection isDate isEmpty isFloat isInteger isIpv4 isIpv6 isIsoDate isList isNumber isObject
   isString isUuid`,
  `== != > >= < <= equals notEquals greaterThan greaterThanOrEquals lessThan lessThanOrEquals startsWith endsWith
   contains includes matches`,
);

const pairSections = new Map<string, 'query' | 'form' | 'cookies' | 'basicAuth' | 'options'>([
  ['Query', 'query'],
  ['QueryStringParams', 'query'],
  ['Form', 'form'],
  ['FormParams', 'form'],
  ['Cookies', 'cookies'],
  ['BasicAuth', 'basicAuth'],
  ['Options', 'options'],
]);

const sectionStart = /\[(?!true|false|null)([A-Za-z]+)\](?![^\s#])/y;
const responseStart = /HTTP(?:\/(1\.[01]|[23]|\*))?[ \t]+(?!:)/y;
const keyAhead = /(?:[\p{L}\p{N}_.[\]@$-]|\\u\{\w+\}|\\[^u\n]|\{\{[^{}\n]*\}\})+[ \t]*:/uy;
const word = /[A-Za-z]\w*|[=!<>]=|[<>]/y;

export function parseHurl(text: string, file: string): Entry[] {
  const scanner = new Scanner(text.replace(/\r\n?/g, '\n'), file);
  const entries: Entry[] = [];
  for (scanner.skipBlank(); scanner.at < scanner.text.length; scanner.skipBlank()) entries.push(readEntry(scanner));
  return entries;
}

function readEntry(scanner: Scanner): Entry {
  const start = scanner.at;
  const [, method = ''] = scanner.expect(/(?!HTTP\b)([A-Z]+)[ \t]+(?=[^\s#])/y, 'a request, such as GET and a URL');
  const url = scanner.value();
  const entry: Entry = {
    ...{ title: commentAbove(scanner.text, start), head: scanner.text.slice(start, scanner.at).trim(), method, url },
    ...{ query: [], form: [], multipart: [], cookies: [], basicAuth: [], options: [] },
    headers: readLines(scanner, keyAhead, readPair),
  };
  readSections(scanner, ['Multipart', 'MultipartFormData', ...pairSections.keys()], (name) => {
    const field = pairSections.get(name);
    if (field) entry[field] = entry[field].concat(readLines(scanner, keyAhead, readPair));
    else entry.multipart = entry.multipart.concat(readLines(scanner, keyAhead, readPart));
  });
  entry.body = readWholeBody(scanner);
  if (scanner.peek(responseStart)) entry.response = readResponse(scanner);
  return entry;
}

/** The first line with words in it, of the comment that ends right above an offset. */
function commentAbove(text: string, at: number): string | undefined {
  let title: string | undefined;
  for (let end = text.lastIndexOf('\n', at); end > 0; ) {
    const start = text.lastIndexOf('\n', end - 1);
    const line = text.slice(start + 1, end).trim();
    if (!line.startsWith('#')) break;
    title = /[\p{L}\p{N}].*[\p{L}\p{N})"'`]/u.exec(line.slice(0, 300))?.[0] ?? title;
    end = start;
  }
  return title;
}

function readResponse(scanner: Scanner): Response {
  const { line } = scanner;
  const [, version] = scanner.expect(responseStart, 'HTTP');
  const [status] = scanner.expect(/\d{3}(?!\d)|\*/y, 'a status, such as 200 or *');
  const response: Response = {
    ...{ line, version: version === '*' ? undefined : version, status: status === '*' ? undefined : Number(status) },
    ...{ headers: readLines(scanner, keyAhead, readPair), captures: [], asserts: [] },
  };
  readSections(scanner, ['Captures', 'Asserts'], (name) => {
    if (name === 'Captures') response.captures = response.captures.concat(readLines(scanner, keyAhead, readCapture));
    else
      response.asserts = response.asserts.concat(
        readLines(scanner, /(?!(file|hex|base64),|(true|false|null)\b)[a-z]/y, readAssert),
      );
  });
  response.body = readWholeBody(scanner);
  return response;
}

function readWholeBody(scanner: Scanner) {
  const body = readBody(scanner);
  if (body) scanner.endLine();
  scanner.skipBlank();
  return body;
}

function readSections(scanner: Scanner, names: string[], read: (name: string) => void): void {
  for (let found = scanner.peek(sectionStart); found; found = scanner.peek(sectionStart)) {
    const [, name = ''] = found;
    if (!names.includes(name)) scanner.fail(`there is no section [${name}] here${didYouMean(name, names)}`);
    scanner.take(sectionStart);
    read(name);
  }
}

/** Ends the present line, and reads each of the next that starts so. */
function readLines<T>(scanner: Scanner, start: RegExp, read: (scanner: Scanner) => T): T[] {
  const items: T[] = [];
  for (;;) {
    scanner.endLine();
    scanner.skipBlank();
    if (!scanner.peek(start)) return items;
    items.push(read(scanner));
  }
}

function readKey(scanner: Scanner): string {
  const key = scanner.string(':', true);
  scanner.expect(/:[ \t]*/y, ':');
  return key;
}

const readPair = (scanner: Scanner): Pair => [readKey(scanner), scanner.value()];

function readPart(scanner: Scanner): Part {
  const name = readKey(scanner);
  const path = readFileName(scanner);
  const value = scanner.value();
  return path === undefined ? { name, value } : { name, value: '', file: { path, contentType: value } };
}

function readTerm(scanner: Scanner, known: Map<string, number>, what: string): Term {
  const [name = ''] = scanner.peek(word) ?? [];
  const count = known.get(name) ?? scanner.fail(`expected ${what}${name && didYouMean(name, known.keys())}`);
  scanner.take(word);
  const args = Array.from({ length: count }, () => {
    scanner.spaces();
    return readValue(scanner);
  });
  scanner.spaces();
  return { name, args };
}

function readQuery(scanner: Scanner) {
  const { line } = scanner;
  const terms = [readTerm(scanner, queries, 'a query, such as jsonpath')];
  while (filters.has(scanner.peek(word)?.[0] ?? '')) terms.push(readTerm(scanner, filters, 'a filter'));
  return { terms, line };
}

function readCapture(scanner: Scanner): Capture {
  return { name: readKey(scanner), ...readQuery(scanner), redact: scanner.take(/redact\b/y) !== null };
}

function readAssert(scanner: Scanner): Assert {
  const query = readQuery(scanner);
  const not = scanner.take(/not[ \t]+/y) !== null;
  return { ...query, not, predicate: readTerm(scanner, predicates, 'a filter or a predicate, such as ==') };
}

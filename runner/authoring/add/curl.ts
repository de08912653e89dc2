import { type ParseArgsConfig, parseArgs } from 'node:util';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import type { Assertion } from '../../../manifest-schema/types.ts';
import { contentOrFile, dataOf, partOf, textIn } from './curl-data.ts';
import { hasVariable } from './markers.ts';
import { multipartOf } from './multipart.ts';
import { type PlainRequest, splitAt } from './request.ts';

type Options = NonNullable<ParseArgsConfig['options']>;
type Given = [option: string, value: string][];
type Headers = PlainRequest['headers'];

/** From `name` or `name/letter`. */
const optionsOf = (type: 'string' | 'boolean', names: string): Options =>
  Object.fromEntries(
    names.split(/\s+/).map((word) => {
      const [name, short] = word.split('/');
      return [name, short ? { type, short } : { type }];
    }),
  );

/** Options that `requestOfCurl` ignores affect only the connection or the output, not the request. */
const options = {
  ...optionsOf(
    'string',
    `url url-query request/X header/H data/d data-raw data-binary data-ascii data-urlencode json form/F form-string user/u
    cookie/b user-agent/A referer/e range/r oauth2-bearer output/o write-out/w max-time/m connect-timeout retry retry-delay
    retry-max-time max-redirs cookie-jar/c dump-header/D cacert capath cert/E key proxy/x noproxy resolve limit-rate
    trace trace-ascii stderr`,
  ),
  ...optionsOf(
    'boolean',
    `get/G head/I location/L silent/s show-error/S verbose/v include/i insecure/k fail/f fail-with-body compressed basic
    globoff/g path-as-is no-buffer/N http1.1 http2 ipv4/4 ipv6/6 progress-bar/# no-progress-meter remote-name/O
    remote-header-name/J create-dirs retry-connrefused retry-all-errors no-keepalive disable/q tlsv1.2 tlsv1.3`,
  ),
};

function optionsIn([program, ...args]: string[]): Given {
  if (!/(^|[/\\])curl(\.exe)?$/.test(program ?? '')) throw new InvalidInput('a curl command starts with the word curl');
  return parseArgs({ args, options, strict: false, tokens: true }).tokens.flatMap((token): Given => {
    if (token.kind !== 'option') return token.kind === 'positional' ? [['url', token.value]] : [];
    const { name, rawName, value } = token;
    if (!Object.hasOwn(options, name)) throw new InvalidInput(`curl's option ${rawName} has no counterpart in a test`);
    if (options[name]?.type === 'string' && value === undefined)
      throw new InvalidInput(`curl's ${rawName} needs a value`);
    return [[name, value ?? '']];
  });
}

const valuesOf = (given: Given, option: string) => given.flatMap(([name, value]) => (name === option ? value : []));

interface CurlCall {
  request: PlainRequest;
  /** Why a test of it would send another request. */
  gaps: string[];
  /** They fail the test where curl would fail, or go on in another way. */
  checks: Assertion[];
  timeoutMs?: number;
}

/** What a curl command would do. Files that it names with `@` are read, or named from `folder`. */
export function requestOfCurl(words: string[], folder = '.'): CurlCall {
  const given = optionsIn(words);
  const flags = new Map(given);
  const data = given.filter(([name]) => /^(data|json)/.test(name));
  const parts = given.filter(([name]) => name.startsWith('form')).map(([name, value]) => partOf(name, value, folder));
  const inQuery = flags.has('get') && data.length > 0;
  const content = inQuery ? {} : bodyOf(data, folder);
  const hasData = data.length > 0 && !inQuery;
  if ([hasData, parts.length > 0, flags.has('head')].filter(Boolean).length > 1 || (inQuery && parts.length > 0))
    throw new InvalidInput('curl takes only one of --data, --form and --head');

  const query = inQuery
    ? joined(data)
    : valuesOf(given, 'url-query')
        .map((one) => dataOf('url-query', one))
        .join('&');
  const method = flags.get('request') ?? (flags.has('head') ? 'HEAD' : hasData || parts.length > 0 ? 'POST' : 'GET');
  const { headers, gaps } = headersOf(given, hasData);
  const length = headers.find(([name]) => /^content-length$/i.test(name))?.[1];
  const { body = '' } = content;
  if (length && !content.bodyFile && !hasVariable(body) && parts.length === 0 && +length !== Buffer.byteLength(body))
    gaps.push('its Content-Length is not the length of its body');
  if (flags.has('range') && (hasData || parts.length > 0))
    gaps.push('curl makes a Content-Range of --range with a body');
  const isOtherType = ([name, value]: Headers[0]) =>
    /^content-type$/i.test(name) && !/^multipart\/form-data$/i.test(value);
  if (parts.length > 0 && headers.some(isOtherType)) gaps.push('a test sends --form only as multipart/form-data');
  if (method !== method.toUpperCase() && !hasVariable(method)) gaps.push('a test sends its method in upper case');
  const multipart = parts.length > 0 ? multipartOf(parts) : undefined;
  const followRedirects = flags.has('location');
  const request = { address: addressOf(given, query), method, headers, ...content, multipart, followRedirects };
  const checks = followRedirects ? redirectChecks(flags, hasData || parts.length > 0) : [];
  return { request, gaps, checks, timeoutMs: Math.ceil(Number(flags.get('max-time')) * 1000) || undefined };
}

/** After a 301, 302 or 303, curl keeps the method of `-X` and drops the body. A test does as a browser would. */
function redirectChecks(flags: Map<string, string>, hasBody: boolean): Assertion[] {
  const checks: Assertion[] = [];
  const most = flags.get('max-redirs') ?? '';
  if (/^\d+$/.test(most)) checks.push({ path: 'redirects', op: 'maxLength', value: Number(most) });
  const method = flags.get('request');
  if (method === undefined || (/^(GET|HEAD)$/.test(method) && !hasBody)) return checks;
  const statuses = method === 'POST' || hasBody ? '< 307' : '== 303';
  const message = 'after this redirect, curl -L -X would send another request than the test did';
  return [...checks, { path: `redirects[?(@.status ${statuses})]`, op: 'maxLength', value: 0, message }];
}

const joined = (data: Given) =>
  data.reduce(
    (text, [name, value], index) => text + (index > 0 && name !== 'json' ? '&' : '') + dataOf(name, value),
    '',
  );

function bodyOf(data: Given, folder: string): Pick<PlainRequest, 'body' | 'bodyFile'> {
  const [[option, value] = ['', '']] = data;
  if (data.length !== 1 || option !== 'data-binary' || !value.startsWith('@'))
    return data.length > 0 ? { body: joined(data) } : {};
  const source = contentOrFile(value.slice(1), folder);
  return 'file' in source ? { bodyFile: source.file } : { body: source.content };
}

/** The URL with its path and query as curl sends them. */
function addressOf(given: Given, more: string): string {
  const flags = new Map(given);
  const [typed, ...others] = valuesOf(given, 'url');
  if (typed === undefined || others.length > 0)
    throw new InvalidInput(`the curl command must have one URL, not ${typed === undefined ? 0 : others.length + 1}`);
  const url = flags.has('globoff') ? typed : withoutGlobs(typed);
  const [, scheme = url.startsWith('\0') ? '' : 'http://', host, path = '', own] =
    /^(\w+:\/\/)?([^/?#]*)([^?#]*)(?:\?([^#]*))?/s.exec(url) ?? [];
  if (/[^\0!-~\x80-\uffff]/.test(url + more))
    throw new InvalidInput('curl refuses a URL with a space or a control character; write %20 for a space');
  // curl writes the escapes of what it adds in lower case.
  const added = more.replace(/%[\dA-F]{2}/gi, (code) => code.toLowerCase());
  const query = more ? (own ?? '').replace(/(?<=[^&])$/, '&') + added : own;
  const encoded = (flags.has('path-as-is') ? path : withoutDots(path)).replace(/[\x80-\uffff]+/g, (text) =>
    encodeURIComponent(text.toWellFormed()).toLowerCase(),
  );
  return scheme + host + encoded + (query === undefined ? '' : `?${query}`);
}

/** Brackets and braces make a list of URLs. Where they are no valid list, as in `?filter[name]=x`, they are meant as they are. */
function withoutGlobs(url: string): string {
  const unescaped = url.replace(/\\[[\]{}]|\[\]|\[[\da-f]*:[\da-f:.]*\]/gi, '_');
  const rest = unescaped.replace(/\[(?:[a-z]-[a-z]|\d+-\d+)(?::\d+)?\]|\{[^[\]{}]+\}/gi, '');
  if (rest !== unescaped && !/[[\]{}]/.test(rest))
    throw new InvalidInput('curl reads [1-9] and {a,b} in a URL as a list of URLs; add -g to send them as they are');
  return url.replace(/\\([[\]{}])/g, '$1');
}

function withoutDots(path: string): string {
  const kept: string[] = [];
  const steps = path.split('/').slice(1);
  for (const step of steps) {
    if (step === '..') kept.pop();
    else if (step !== '.') kept.push(step);
  }
  if (/^\.\.?$/.test(steps.at(-1) ?? '')) kept.push('');
  return kept.map((step) => `/${step}`).join('');
}

/** Those that options imply. A `--header` of the same name replaces each. */
function impliedHeaders(given: Given, hasData: boolean): Record<string, string | undefined> {
  const flags = new Map(given);
  const [user, bearer, range] = [flags.get('user'), flags.get('oauth2-bearer'), flags.get('range')];
  const cookies = valuesOf(given, 'cookie').filter(Boolean);
  if (cookies.some((cookie) => !cookie.includes('=') && !hasVariable(cookie)))
    throw new InvalidInput("curl's --cookie names a file; give the cookies as NAME=VALUE");
  const basic = user && `Basic ${Buffer.from(user.includes(':') ? user : `${user}:`).toString('base64')}`;
  const json = flags.has('json') ? 'application/json' : undefined;
  return {
    Authorization: bearer ? `Bearer ${bearer}` : basic,
    Cookie: cookies.join(';'),
    'User-Agent': flags.get('user-agent'),
    Referer: flags.get('referer')?.replace(/;auto$/, ''),
    Range: range && `bytes=${range}${range.includes('-') ? '' : '-'}`,
    Accept: json,
    'Content-Type': json ?? (hasData ? 'application/x-www-form-urlencoded' : undefined),
  };
}

/** Headers that HTTP defines as lists, so that one line says the same as several. */
const listHeader =
  /^(accept(-charset|-encoding|-language)?|cache-control|connection|cookie|forwarded|if-(none-)?match|link|pragma|prefer|te|via|x-forwarded-for)$/i;

function headersOf(given: Given, hasData: boolean): { headers: Headers; gaps: string[] } {
  const headers: Headers = [];
  const gaps: string[] = [];
  const named = new Set<string>();
  const hasBody = hasData || given.some(([name]) => name.startsWith('form'));
  const lines = valuesOf(given, 'header').flatMap((line) =>
    line.startsWith('@') ? textIn(line.slice(1)).split(/[\r\n]+/) : line,
  );
  if (new Map(given).get('user-agent') === '') lines.push('User-Agent:');
  for (const line of lines) {
    // `Name;` sends an empty header, and `Name:` takes one away.
    const isEmpty = /^[^:;]+;$/.test(line);
    const [name, text] = splitAt(line, isEmpty ? ';' : ':');
    if (hasVariable(name)) throw new InvalidInput("a variable cannot stand for a header's name; write 'Name: $VALUE'");
    if (/[\r\n]/.test(line.trimEnd())) throw new InvalidInput('a header of the curl command holds a line break');
    if (name === '' || !(isEmpty || line.includes(':'))) continue;
    const [lower, value] = [name.toLowerCase(), text.replace(/^[ \t]+|(?<![ \t\r\n])[ \t\r\n]+$/g, '')];
    if (value === '' && !isEmpty) {
      if (/^(accept|user-agent|host)$/.test(lower) || (hasBody && /^content-(type|length)$/.test(lower)))
        gaps.push(`a test cannot leave out the header ${name}`);
    } else if (/^(transfer-encoding|upgrade)$/.test(lower)) gaps.push(`a test cannot send the header ${name}`);
    else {
      if (headers.some(([other]) => other.toLowerCase() === lower) && !listHeader.test(name))
        gaps.push(`a test cannot send the header ${name} twice`);
      headers.push([name, value]);
    }
    named.add(lower);
  }
  for (const [name, value] of Object.entries(impliedHeaders(given, hasData)))
    if (value && !named.has(name.toLowerCase())) headers.push([name, value]);
  return { headers, gaps: [...new Set(gaps)] };
}

/** Turns a Hurl query and its filters into a path. */

import { filtersText } from '../../../manifest-schema/filters/syntax.ts';
import { BadPath, parsePath } from '../../../manifest-schema/path.ts';
import type { Assertion } from '../../../manifest-schema/types.ts';
import { variables } from '../add/request.ts';
import { expression } from '../convert/references.ts';
import { refuse } from '../convert/refusal.ts';
import { escapeRegex } from '../safety/text.ts';
import { patternOf } from './regex.ts';
import type { Scope } from './scope.ts';
import { hasTemplate, type Term, type Value } from './syntax.ts';

/** Where a value is read, and what is known of it. */
export interface Source {
  path: string;
  /**
   * `matches` is a list that Hurl reads as its item when it has only one, and as nothing when it has none. `bytes` is
   * text that stands for its UTF-8, `body` the response's own bytes, and `flag` an attribute of a cookie.
   */
  type?: 'text' | 'number' | 'date' | 'matches' | 'bytes' | 'body' | 'hex' | 'flag' | 'header' | 'cookies';
  /** The way to it in the JSON at `root`, if that is only names and indexes. */
  place?: { root: string; keys: (string | number)[] };
  /** The search that finds it. */
  search?: { path: string; pattern: string };
  /** What must hold too, for the filters to mean what Hurl's do. */
  guards?: Assertion[];
}

export const piped = (path: string, name: string, ...args: string[]) =>
  path + filtersText([{ name, args }]).replace(/\$\{("(?:[^"\\]|\\.)*")\}/g, (_, text) => expression(text));

const field = (name: string) => (/^[A-Za-z_][\w-]*$/.test(name) ? `.${name}` : `['${name.replace(/['\\]/g, '\\$&')}']`);

export const isList = ({ type }: Source) => type === 'matches' || type === 'cookies';

/** The value itself, where Hurl takes a single match for that. */
export const single = (source: Source): Source =>
  isList(source)
    ? { path: piped(source.path, 'one'), type: source.type === 'cookies' ? 'text' : undefined, guards: source.guards }
    : source;

export const headerSource = (name: string): Source => ({
  path: `headers${field(name.toLowerCase())}`,
  type: /^set-cookie$/i.test(name) ? 'cookies' : 'header',
});

const simple: Record<string, Source> = {
  status: { path: 'status', type: 'number' },
  duration: { path: 'durationMs', type: 'number' },
  version: { path: 'httpVersion', type: 'text' },
  url: { path: 'url', type: 'text' },
  body: { path: 'text', type: 'text' },
  bytes: { path: 'text', type: 'body' },
  sha256: { path: 'sha256', type: 'hex' },
  redirects: { path: 'redirects' },
};

const certificate: Record<string, Source> = {
  Subject: { path: 'tls.subject', type: 'text' },
  Issuer: { path: 'tls.issuer', type: 'text' },
  'Expire-Date': { path: 'tls.expiresAt', type: 'date' },
};

const textOf = (value?: Value) =>
  value?.type === 'scalar' ? String(value.value) : value && 'text' in value ? value.text : refuse('it needs text');

/** `saysJson` unless the response is known to have another content type, which leaves `body` unparsed. */
export function sourceOf([query, ...filters]: Term[], scope: Scope, saysJson: boolean): Source {
  let source = querySource(query as Term, scope, saysJson);
  for (const filter of filters) {
    const next = filtered(source, filter, scope);
    source = { ...next, guards: [...(source.guards ?? []), ...(next.guards ?? [])] };
  }
  return source;
}

function querySource(query: Term, scope: Scope, saysJson: boolean): Source {
  const { name, args } = query;
  const known = simple[name];
  if (known) return known;
  if (name === 'jsonpath') return jsonSource(saysJson ? 'body' : 'text | json', scope.text(textOf(args[0])));
  if (name === 'xpath' || name === 'regex') return filtered(simple.body as Source, query, scope);
  if (args.length === 0) refuse(`Verdict has no query like ${name}`);
  const argument = scope.plain(textOf(args[0]), `the name after ${name}`);
  if (name === 'header') return headerSource(argument);
  if (name === 'cookie') return cookieSource(argument);
  if (name === 'variable') return scope.get(argument)?.capture?.source ?? refuse(`no capture gives "${argument}"`);
  return Object.hasOwn(certificate, argument)
    ? (certificate[argument] as Source)
    : refuse(`Verdict does not read a certificate's ${argument}`);
}

function jsonSource(root: string, jsonpath: string): Source {
  if (!jsonpath.startsWith('$')) refuse('its JSONPath does not start with $');
  const steps = jsonpath
    .slice(1)
    .replace(/'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(?<!\.)\.(\d+(?![\w-])|(?=\[))|\$(?=[.[])/g, (found, digits) => {
      if (found === '$') return root === 'body' ? '$.body' : refuse('its JSONPath reads $ in a condition');
      return digits === undefined ? found : digits && `['${digits}']`;
    });
  // An HTML page is a `body` too, so the whole is parsed anew.
  if (steps === '') return { path: root === 'body' ? 'text | json' : root };
  try {
    const { plain, rest } = parsePath(`body${steps.replace(/\.\0\w+\0/g, '.x').replace(variables, '0')}`);
    const path = root === 'body' ? root + steps : piped(root, 'get', steps.replace(/^\.(?!\.)/, ''));
    if (rest.length > 0) return { path, type: 'matches' };
    return { path, place: hasTemplate(steps) ? undefined : { root, keys: plain.slice(1) } };
  } catch (error) {
    if (error instanceof BadPath) refuse(`Verdict cannot read its JSONPath: ${error.reason}`);
    throw error;
  }
}

function cookieSource(text: string): Source {
  const [, name = '', given = 'value'] = /^(.*?)(?:\[([\w-]+)\])?$/s.exec(text) ?? [];
  const attribute = given.toLowerCase();
  const cookie = `cookies${field(name)}`;
  if (attribute === 'secure') return { path: `${cookie}.secure`, type: 'flag' };
  if (attribute === 'httponly') return { path: `${cookie}.httpOnly`, type: 'flag' };
  if (attribute === 'samesite') return { path: `${cookie}.sameSite`, type: 'text' };
  if (attribute === 'value' || attribute === 'path') return { path: `${cookie}.${attribute}`, type: 'text' };
  if (!/^(domain|expires|max-age)$/.test(attribute)) refuse(`a cookie has no attribute ${given}`);
  // `cookies` has these in a form of its own.
  const anyCase = patternOf(`(?i)${attribute}`, 'filter').source;
  const found = searched(
    'headers.set-cookie | join(";;")',
    `(?:^|;;)${escapeRegex(name)}=(?:[^;]*;(?!;))+? *${anyCase}=([^;]*)`,
  );
  return attribute === 'max-age' ? { ...found, path: piped(found.path, 'number'), type: 'number' } : found;
}

const searched = (path: string, pattern: string): Source => ({
  path: piped(path, 'regex', pattern),
  type: 'text',
  search: { path, pattern },
});

/** The formats of `toDate` that Verdict reads as times, each with a pattern for it. */
const dateFormats: [RegExp, string][] = [
  [/^%\+$/, String.raw`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$`],
  [/^%Y-%m-%dT%H:%M:%S%\.fZ$/, String.raw`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$`],
  [/^%Y-%m-%dT%H:%M:%SZ$/, String.raw`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$`],
  [/^%Y-%m-%d$/, String.raw`^\d{4}-\d\d-\d\d$`],
  [/^%a, %d %b %Y %H:%M:%S GMT$/, String.raw`^\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT$`],
];

function filtered(source: Source, { name, args }: Term, scope: Scope): Source {
  const { path, type } = source;
  const argument = (index = 0) => scope.text(textOf(args[index]));
  const unknown = () => refuse(`Verdict has no filter like ${name} for this value`);
  if (/^(count|first|last|nth)$/.test(name)) {
    if (type === 'header') refuse('Verdict joins the repeats of a header');
    if (type === 'body' && name === 'count') return { path: 'size', type: 'number' };
    if (type && !isList(source)) unknown();
    // Verdict counts an object's fields too.
    const guards: Assertion[] =
      type || /\| (xpath|split)\([^|]*$/.test(path) ? [] : [{ path, op: 'type', value: 'array' }];
    if (name === 'count') return { path: piped(path, name), type: 'number', guards };
    return { path: name === 'nth' ? piped(path, 'get', `[${argument()}]`) : piped(path, name) };
  }
  if (type === 'body' || type === 'bytes') {
    if (name === 'utf8Decode' || (/^(charsetD|d)ecode$/.test(name) && /^utf-?8$/i.test(argument())))
      return { path, type: 'text' };
    return name === 'base64Encode' && type === 'bytes' ? { path: piped(path, 'base64'), type: 'text' } : unknown();
  }
  if (type === 'hex') return name === 'toHex' ? { path, type: 'text' } : unknown();
  if (path === 'tls.expiresAt' && name === 'daysAfterNow') return { path: 'tls.daysLeft', type: 'number' };
  if (type === 'date' && /^(dateF|f)ormat$/.test(name) && /^(%Y-%m-%d|%F)$/.test(argument()))
    return { path: piped(path, 'date'), type: 'text' };
  if (type === 'date' || type === 'flag') unknown();

  const value = single(source).path;
  const guarded = (pattern: string, of = value): Assertion[] => [{ path: of, op: 'matches', value: pattern }];
  switch (name) {
    case 'jsonpath':
      return jsonSource(piped(value, 'json'), argument());
    case 'xpath': {
      const isText = /^\s*(string|normalize-space|concat|substring[\w-]*|name)\([^=<>]*(\[.*\][^=<>]*)?\)\s*$/;
      return { path: piped(value, name, argument()), type: isText.test(argument()) ? 'text' : undefined };
    }
    case 'regex': {
      const pattern = patternOf(argument(), 'filter').source;
      const hasGroup = /\((?!\?[:=!]|\?<[=!])/.test(pattern.replace(/\\.|\[(?:\\.|[^\]\\])*\]/gs, ''));
      return hasGroup ? searched(value, pattern) : refuse('its pattern has no group');
    }
    case 'split':
      return { path: piped(value, name, argument() || unknown()) };
    case 'replace':
      return args[0]?.type === 'regex'
        ? unknown()
        : { path: piped(value, name, argument(), argument(1)), type: 'text' };
    case 'toInt':
      // Hurl cuts a number's fraction off, and refuses one in text. Here both are refused.
      return {
        path: piped(value, 'number'),
        type: 'number',
        guards: guarded('^[+-]?\\d+$', piped(value, 'string')),
      };
    case 'toFloat':
      return { path: piped(value, 'number'), type: 'number' };
    case 'toString':
      return { path: piped(value, 'string'), type: 'text' };
    case 'toDate': {
      const [, pattern] = dateFormats.find(([format]) => format.test(argument())) ?? unknown();
      return { path: piped(value, 'add', '0s'), type: 'date', guards: guarded(pattern) };
    }
    case 'urlDecode':
      return { path: piped(value, name), type: 'text' };
    case 'urlEncode': {
      const differences = ['%2F /', '! %21', "' %27", '( %28', ') %29', '* %2A'];
      const mended = differences.reduce((path, pair) => piped(path, 'replace', ...pair.split(' ')), piped(value, name));
      return { path: mended, type: 'text' };
    }
    case 'urlQueryParam': {
      const key = escapeRegex(encodeURIComponent(scope.plain(textOf(args[0]), 'the name of a parameter')));
      const found = searched(value, `^[^?#]*\\?(?:[^&#]*&)*?${key}=([^&#]*)`);
      return { ...found, path: piped(piped(found.path, 'replace', '+', ' '), 'urlDecode') };
    }
    case 'htmlEscape': {
      const signs = ['& &amp;', '< &lt;', '> &gt;', '" &quot;', "' &#x27;"];
      return { path: signs.reduce((path, pair) => piped(path, 'replace', ...pair.split(' ')), value), type: 'text' };
    }
    case 'base64Decode':
    case 'base64UrlSafeDecode': {
      const alphabet = name === 'base64Decode' ? '^[A-Za-z0-9+/]*=*$' : '^[\\w-]*=*$';
      return { path: piped(value, 'base64Decode'), type: 'bytes', guards: guarded(alphabet) };
    }
    case 'location':
      return { path: piped(value, 'get', 'location'), type: 'text' };
    case 'utf8Encode':
      return { path: value, type: 'bytes' };
    default:
      return unknown();
  }
}

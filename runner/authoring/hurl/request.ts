/** Turns an entry's request into a call's. */
import { extname } from 'node:path';
import { jsonIn } from '../../../environments/http/body.ts';
import type { HttpSpec } from '../../../kinds/http/definition.ts';
import { groupBy } from '../../values/grouping.ts';
import { stringifyJson } from '../../values/json.ts';
import { withoutLayout } from '../add/fields.ts';
import { splitAt, variables } from '../add/request.ts';
import { encoded, expression, through } from '../convert/references.ts';
import { refuse } from '../convert/refusal.ts';
import { textOfBytes } from './predicates.ts';
import { expectedOf } from './response.ts';
import { loneName, type Scope } from './scope.ts';
import { type Entry, hasTemplate, type Pair, type Part, type Value } from './syntax.ts';

/** Hurl knows only these endings. */
const fileTypes: Record<string, string> = {
  ...{ '.gif': 'image/gif', '.jpg': 'image/jpeg', '.jpeg': 'image/jpeg', '.png': 'image/png', '.svg': 'image/svg+xml' },
  ...{ '.txt': 'text/plain', '.htm': 'text/html', '.html': 'text/html' },
  ...{ '.pdf': 'application/pdf', '.xml': 'application/xml' },
};

const bodyTypes: Record<string, string> = {
  json: 'application/json',
  graphql: 'application/json',
  xml: 'application/xml',
};

/** `pathOf` gives a file's path from the manifest. */
export function addRequest(entry: Entry, scope: Scope, pathOf: (name: string) => string): void {
  const { call } = scope;
  const { request } = call;
  const file = (name: string) => pathOf(scope.plain(name, "a file's name"));
  addAddress(entry, scope);
  request.headers = headersOf(entry, scope);

  const { body, form, multipart } = entry;
  let type: string | undefined;
  if (body?.type === 'file') call.options = { ...call.options, bodyFile: file(body.text) };
  else if (body?.type === 'bytes') request.body = textOfBytes(body.bytes);
  else if (body?.type === 'text') {
    request.body = textBody(body, scope);
    type = bodyTypes[body.form ?? ''];
  } else if (form.length > 0) {
    request.body = fieldsText(form, scope);
    type = 'application/x-www-form-urlencoded';
  } else if (multipart.length > 0) request.multipart = partsOf(multipart, scope, file);
  // Hurl names no type for other bodies, and Verdict always names one. A server is to take none for this one.
  if (body) type ??= 'application/octet-stream';
  if (type && !request.headers.some(([name]) => /^content-type$/i.test(name)))
    request.headers.push(['Content-Type', type]);
}

const fieldsText = (pairs: Pair[], scope: Scope) =>
  pairs
    .map(([name, value]) => [scope.plain(name, "a field's name"), scope.text(value)].map(encoded).join('='))
    .join('&');

function addAddress({ url, query }: Entry, scope: Scope): void {
  const { call } = scope;
  call.request.address = scope.text(url);
  const fields = query.length > 0 ? (url.includes('?') ? '&' : '?') + fieldsText(query, scope) : '';
  // In `{{host}}{{next}}` the second variable is a path, with its own slash. If it is all, it may have a query too.
  const [, base, path, rest = ''] =
    /^(\0\w+\0|\w+:\/\/(?:[\w.:-]|\0\w+\0)*?(?:\w|\0\w+\0))(\0\w+\0)([/?].*)?$/s.exec(url) ?? [];
  if (!base || !path) call.request.address += fields;
  else {
    const below = scope.filtered(path, 'regex("^/?(.*)")');
    call.request.address = `${scope.text(base)}/${below}${scope.text(rest)}${fields}`;
    if (rest + fields === '') call.options = { ...call.options, path: scope.text(path) };
  }
}

function headersOf({ headers, options, basicAuth, cookies, response }: Entry, scope: Scope): Pair[] {
  const optionsNamed = (wanted: string) =>
    options.filter(([name]) => name === wanted).map(([, value]) => splitAt(value, ':'));
  const all = [...headers, ...optionsNamed('header')].map(
    ([name, value]): Pair => [scope.plain(name, "a header's name"), scope.text(value.trim())],
  );
  const isCookie = ([name]: Pair) => /^cookie$/i.test(name);
  const result = all.filter((header) => !isCookie(header));

  const sent = [
    ...all.filter(isCookie).flatMap(([, value]) => value.split(/; */)),
    ...cookies.map(([name, value]) => `${scope.plain(name, "a cookie's name")}=${scope.text(value)}`),
  ];
  if (sent.length > 0) result.push(['Cookie', sent.join('; ')]);

  const [login] = [...basicAuth, ...optionsNamed('user')];
  if (login)
    result.push(['Authorization', `Basic ${basicCredentials(scope.text(login[0]), scope.text(login[1]), scope)}`]);

  // Verdict asks for compression and Hurl does not, which shows in these headers.
  const isCompressed = options.some(([name, value]) => name === 'compressed' && value !== 'false');
  const readsEncoding = response && expectedOf(response, /^(content-length|(content|transfer)-encoding)$/i).length > 0;
  if (readsEncoding && !isCompressed && !result.some(([name]) => /^accept-encoding$/i.test(name)))
    result.push(['Accept-Encoding', 'identity']);
  return result;
}

function basicCredentials(user: string, password: string, scope: Scope): string {
  if (!hasTemplate(user + password)) return Buffer.from(`${user}:${password}`).toString('base64');
  const secret = hasTemplate(password) || password === '' ? password : scope.named('PASSWORD', password);
  return through(`${user}:${secret}`, 'base64');
}

function graphqlBody(text: string): string {
  const [, query = text, values] = /^(.*?)^variables\s*(\{.*)$/ms.exec(text) ?? [];
  const quoted = JSON.stringify(query.trim()).replaceAll('\\u0000', '\0');
  return `{"query":${quoted}${values ? `,"variables":${values.trim()}` : ''}}`;
}

/**
 * JSON that fields can spell becomes fields, where a lone placeholder keeps its type and is told which it has. Other
 * JSON stays text. Hurl escapes what it fills into it, unless it stands between backticks.
 */
function textBody({ text: given, form, isBare }: Value & { type: 'text' }, scope: Scope): string {
  const isGraphql = form === 'graphql';
  const text = isGraphql ? withoutLayout(graphqlBody(given)) : given;
  const pieces = /"((?:[^"\\]|\\.)*)"(\s*:)?|\0\w+\0/gs;
  const outline = text.replace(pieces, (piece) => (piece.startsWith('"') ? piece.replaceAll('\0', '') : '0'));
  const json = /^\s*[[{]/.test(text) ? jsonIn(outline, 'body') : undefined;
  const fillsText = [...text.matchAll(pieces)].some(([, inner = '']) => hasTemplate(inner));
  if (json === undefined || !(fillsText || isGraphql)) return scope.text(text);
  if (hasTemplate(text) && text.includes('\\u0000')) refuse('its body holds both a NUL and a variable');
  const staysText = stringifyJson(json) !== outline;
  const escaping = (template: string) =>
    !(isBare || isGraphql) || /^new(Uuid|Date)$/.test(loneName(template) ?? '')
      ? scope.text(template)
      : expression(`["${scope.filtered(template, 'string')}"] | string | regex("^..(.*)..$")`);
  return text.replace(pieces, (piece, inner?: string, colon?: string) => {
    if (inner === undefined) return staysText ? scope.text(piece) : `"${scope.filtered(piece, 'string | json')}"`;
    if (colon) return `"${scope.plain(inner, 'a key')}"${colon}`;
    return `"${staysText ? inner.replace(variables, escaping) : scope.quoted(inner)}"`;
  });
}

function partsOf(parts: Part[], scope: Scope, pathOf: (name: string) => string): HttpSpec['multipart'] {
  const partOf = ({ value, file }: Part) => {
    if (!file) return scope.quoted(value);
    const path = pathOf(file.path);
    const contentType = scope.text(file.contentType) || (fileTypes[extname(path)] ?? 'application/octet-stream');
    return { file: path, contentType };
  };
  const byName = groupBy(parts, ({ name }) => scope.plain(name, "a field's name"));
  return Object.fromEntries(
    Array.from(byName, ([name, all]) => [name, all.length > 1 ? all.map(partOf) : partOf(all[0] as Part)]),
  );
}

/** Turns a concrete request into a portable spec: its host becomes a target, and its credentials placeholders. */
import { isIP } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { isOn, targetAt } from '../../../environments/addresses.ts';
import type { Environment } from '../../../environments/environment.ts';
import { jsonIn } from '../../../environments/http/body.ts';
import type { HttpSpec } from '../../../kinds/http/definition.ts';
import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { secretsIn } from '../../../manifest-schema/in-text/secrets-in.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { isSensitiveParameter } from '../../../manifest-schema/secret-names.ts';
import { mapChildren } from '../../values/values.ts';
import { withinText, withPlaceholders } from '../safety/placeholders.ts';
import { secretsOf } from '../safety/portability.ts';
import { placeholderFor } from '../safety/text.ts';
import { partsOf } from './multipart.ts';

export interface PlainRequest {
  address: string;
  method?: string;
  headers: [name: string, value: string][];
  body?: string;
  multipart?: HttpSpec['multipart'];
  followRedirects?: boolean;
  /** A person wrote each of its headers, so none is dropped as incidental. */
  keepsHeaders?: boolean;
}

/** The marker for a shell variable in a request's text. */
export const variable = (name: string) => `\0${name}\0`;
export const variables = /(?:\0|%00)(\w+)(?:\0|%00)/g;

export function splitAt(text: string, sign: string): [string, string] {
  const at = text.indexOf(sign);
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at + 1)];
}

/** Headers to drop: those that a client adds itself, and those that tie the test to one host or one moment. */
const incidental =
  /^(host|origin|referer|connection|content-length|accept-encoding|priority|if-(none-match|modified-since)|sec-.*|proxy-.*)$/i;

/** What the requests of one suite share. */
export interface Porting {
  /** Each credential, by the placeholder that it was given. */
  credentials?: Map<string, string>;
  /** What stands for a variable. By default, the target's key of that name. */
  fill?(name: string): string;
}

/** `origin` is set when the environment lacks the target, and `keys` are the secrets that it has yet to define. */
export function portableSpec(request: PlainRequest, named?: string, environment?: Environment, porting: Porting = {}) {
  const { credentials = new Map<string, string>(), fill } = porting;
  const { url, target, prefix, origin } = targetOf(request.address, named, environment);
  const values = [...(environment?.targets.get(target)?.values ?? [])];
  const secrets = environment && secretsOf(environment);
  const isSecret = (text: string) =>
    Boolean(secrets?.spans(text).some(([start, end]) => end - start >= Math.min(8, text.length)));
  const hide = (field: string, credential: string): string => {
    const scheme = /^authorization$/i.test(field) ? (/^[A-Za-z]+ /.exec(credential)?.[0] ?? '') : '';
    const secret = credential.slice(scheme.length);
    if (secret.replace(variables, '') === '') return credential;
    const wanted = /^(bearer|token) /i.test(scheme) ? 'TOKEN' : /^basic /i.test(scheme) ? 'BASIC_AUTH' : field;
    let placeholder = placeholderFor(target, wanted);
    for (let count = 2; (credentials.get(placeholder) ?? secret) !== secret; count++)
      placeholder = placeholderFor(target, `${wanted}_${count}`);
    const [known] = values.find(([, { value }]) => value === secret) ?? [];
    if (known) return `${scheme}\${${target}.${known}}`;
    credentials.set(placeholder, secret);
    return scheme + placeholder;
  };

  const user = url.username && Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString('base64');
  const given = [...(user ? [['Authorization', `Basic ${user}`] as const] : []), ...request.headers];
  const { body, headers } = bodyOf(
    request,
    given.filter(([name]) => request.keepsHeaders || !incidental.test(name)),
  );
  const path = url.pathname
    .slice(prefix.length)
    .split('/')
    .map((part) =>
      credentialIn(part) || (part.length >= 8 && isSecret(part))
        ? hide('PATH_SECRET', percentDecode(part))
        : withinText(part, 'PATH_SECRET', hide),
    )
    .join('/');
  const parts = { query: fieldsOf([...url.searchParams]), headers: fieldsOf(headers, ', '), ...body };
  const inQuery = new Set(
    [...url.searchParams].flatMap(([name, value]) => (isSensitiveParameter(name, value) ? value : [])),
  );
  const method = request.method?.toUpperCase();
  const spec = {
    ...{ target, method: method === 'GET' ? undefined : method, path: path || '/' },
    ...withPlaceholders(parts, hide, (text) => inQuery.has(text) || isSecret(text)),
    followRedirects: request.followRedirects === false ? false : undefined,
  };

  const needed = new Set(credentials.keys());
  const fillVariables = (value: unknown): unknown =>
    typeof value !== 'string'
      ? mapChildren(value, fillVariables)
      : value.replace(variables, (_, name) => {
          if (fill) return fill(name);
          needed.add(`\${${target}.${name}}`);
          return `\${${target}.${name}}`;
        });
  const filled = fillVariables(spec) as HttpSpec;
  const keys = [...needed].map((placeholder) => placeholder.slice(target.length + 3, -1));
  return { spec: filled, target, origin, keys: keys.filter((key) => !values.some(([known]) => known === key)) };
}

function targetOf(address: string, named?: string, environment?: Environment) {
  const hasHost = !address.startsWith('\0');
  const url = URL.parse((hasHost ? address : address.replace(/^\0\w+\0/, 'http://unknown')).replaceAll('\0', '%00'));
  if (!url || !/^https?:$/.test(url.protocol)) throw new InvalidInput('the URL is not a valid http:// or https:// URL');
  const prefixOf = (base: string) => new URL(base).pathname.replace(/\/$/, '');
  const fitting = [...(environment?.targets ?? [])].filter(
    ([name, target]) =>
      target.type === 'http' &&
      (named ?? name) === name &&
      isOn(target, url) &&
      `${url.pathname}/`.startsWith(`${prefixOf(target.url)}/`),
  );
  const match = targetAt({ targets: new Map(fitting) }, url);
  if (match) return { url, target: match.name, prefix: prefixOf(match.url) };

  const [label = 'api'] = url.hostname.split('.').filter((part) => part !== 'www');
  const target =
    named ?? (isIP(url.hostname) || !/^(?!(localhost|env|run|captured)$)[\w-]+$/.test(label) ? 'api' : label);
  const existing = environment?.targets.get(target);
  if (!named && (!hasHost || existing))
    throw new InvalidInput("no target of the environment is at this URL; name the test's with --target");
  const prefix = existing?.type === 'http' && existing.url ? prefixOf(existing.url) : '';
  const origin = existing || !hasHost ? undefined : url.origin;
  return { url, target, prefix: url.pathname.startsWith(`${prefix}/`) ? prefix : '', origin };
}

/** Pairs as a map. A repeated name becomes a list or, with `separator`, one joined string. */
function fieldsOf(pairs: (readonly [string, string])[], separator?: string) {
  const lists = new Map<string, string[]>();
  for (const [name, value] of pairs) lists.set(name, [...(lists.get(name) ?? []), value]);
  const entries = [...lists].map(([name, all]) => [name, separator || all.length === 1 ? all.join(separator) : all]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** A body as fields wherever it has them, so that its credentials can be found. */
function bodyOf({ body, multipart }: PlainRequest, headers: (readonly [string, string])[]) {
  const isType = ([name]: readonly [string, string]) => /^content-type$/i.test(name);
  const type = headers.find(isType)?.[1] ?? '';
  const untyped = headers.filter((header) => !isType(header));
  const parts = multipart ?? partsOf(body ?? '', type);
  if (parts) return { body: { multipart: parts }, headers: untyped };
  if (body === undefined) return { body: {}, headers };
  const json = /^\s*[[{]/.test(body) ? jsonIn(body.replaceAll('\0', '\\u0000')) : undefined;
  if (json !== undefined) return { body: { body: json }, headers: type === 'application/json' ? untyped : headers };
  if (/x-www-form-urlencoded/i.test(type) && /^[^\s=&<{]+=/.test(body))
    return { body: { form: fieldsOf([...new URLSearchParams(body)]) }, headers: untyped };
  if (secretsIn(body).some(([start, end]) => body.slice(start, end).replace(variables, '').trim() !== ''))
    throw new InvalidInput(
      'the body is neither JSON nor a form, and seems to hold a credential; write a $VARIABLE in its place',
    );
  return { body: { body }, headers };
}

/** Turns a concrete request into a portable spec: its host becomes a target, and its credentials placeholders. */
import { isIP } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { isOn, targetAt } from '../../../environments/addresses.ts';
import type { Environment } from '../../../environments/environment.ts';
import type { HttpSpec } from '../../../kinds/http/definition.ts';
import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { secretsIn } from '../../../manifest-schema/in-text/secrets-in.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { isSensitiveParameter } from '../../../manifest-schema/secret-names.ts';
import { mapChildren } from '../../values/values.ts';
import { withinText, withPlaceholders } from '../safety/placeholders.ts';
import { holdsSecret, secretsOf } from '../safety/portability.ts';
import { literal, placeholderFor } from '../safety/text.ts';
import { exactFields, jsonBody, type Protect, pairsText } from './fields.ts';
import { variable, variables } from './markers.ts';
import { partsOf } from './multipart.ts';

export interface PlainRequest {
  address: string;
  method?: string;
  headers: [name: string, value: string][];
  body?: string;
  bodyFile?: string;
  multipart?: HttpSpec['multipart'];
  followRedirects?: boolean;
}

export { variable, variables };

export function splitAt(text: string, sign: string): [string, string] {
  const at = text.indexOf(sign);
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at + 1)];
}

/** Headers that manage a connection, which is each client's own affair. */
const ofConnection = /^((proxy-)?connection|keep-alive|content-length|expect|proxy-authorization)$/i;

/** What the requests of one suite share. */
export interface Porting {
  /** Each credential, by the placeholder that it was given. */
  credentials?: Map<string, string>;
  /** What stands for a variable. By default, the target's key of that name. */
  fill?(name: string): string;
  /** Keeps even the spaces in JSON, and the characters of an address that a browser would percent-encode. */
  isExact?: boolean;
  /** Keeps the spaces in JSON alone. */
  keepsLayout?: boolean;
}

/** `origin` is set when the environment lacks the target, and `keys` are the secrets that it has yet to define. */
export function portableSpec(request: PlainRequest, named?: string, environment?: Environment, porting: Porting = {}) {
  const { credentials = new Map<string, string>(), fill, isExact, keepsLayout = isExact } = porting;
  const { url, target, prefix, origin } = targetOf(request.address, named, environment);
  const values = [...(environment?.targets.get(target)?.values ?? [])];
  const secrets = environment && secretsOf(environment);
  const isSecret = (text: string) => holdsSecret(text, secrets, Math.min(8, text.length));
  const hide = (field: string, credential: string): string => {
    const scheme = /^authorization$/i.test(field) ? (/^[A-Za-z]+ /.exec(credential)?.[0] ?? '') : '';
    const secret = credential.slice(scheme.length);
    if (secret.replace(variables, '') === '') return credential;
    // Variables stay, and so does a short text between them, as in `pw_{{id}}`.
    if (secret.includes('\0') && /^cookie$/i.test(field))
      return secret.replace(
        /( *(?:[^;=]*=)?)([^;]*)/g,
        (_, name, value) => literal(name) + hide(`COOKIE_${name.trim().slice(0, -1)}`, value),
      );
    if (secret.includes('\0'))
      return (
        scheme +
        secret.replace(/\0\w+\0|[^\0]+/g, (piece) =>
          piece.startsWith('\0') || piece.length < 6 ? literal(piece) : hide(field, piece),
        )
      );
    const wanted = /^(bearer|token) /i.test(scheme) ? 'TOKEN' : /^basic /i.test(scheme) ? 'BASIC_AUTH' : field;
    let placeholder = placeholderFor(target, wanted);
    for (let count = 2; (credentials.get(placeholder) ?? secret) !== secret; count++)
      placeholder = placeholderFor(target, `${wanted}_${count}`);
    const [known] = values.find(([, { value }]) => value === secret) ?? [];
    if (known) return `${scheme}\${${target}.${known}}`;
    credentials.set(placeholder, secret);
    return scheme + placeholder;
  };

  const needed = new Set<string>();
  const fillVariables = <T>(value: T): T =>
    (typeof value !== 'string'
      ? mapChildren(value, fillVariables)
      : value.replace(variables, (_, name) => {
          if (fill) return fill(name);
          needed.add(`\${${target}.${name}}`);
          return `\${${target}.${name}}`;
        })) as T;
  const inQuery = new Set(
    [...url.searchParams].flatMap(([name, value]) => (isSensitiveParameter(name, value) ? value : [])),
  );
  const protect: Protect = (value) => withPlaceholders(value, hide, (text) => inQuery.has(text) || isSecret(text));
  const pairs = (text: string) => pairsText(text, protect, fillVariables);

  const parsed = url.pathname + url.search;
  const typed = /^(?:\w+:\/\/)?[^/?#]*\/?([^#]*)/.exec(request.address.replaceAll('\0', '%00'))?.[1];
  const pathAsIs = (isExact && `/${typed}` !== parsed) || undefined;
  const [, pathname = '', search] = /^([^?]*)(?:\?(.*))?$/s.exec(pathAsIs ? `/${typed}` : parsed) ?? [];
  if (!pathname.startsWith(prefix)) throw new InvalidInput("the URL's path does not start as its target's does");
  const path = pathname
    .slice(prefix.length)
    .split('/')
    .map((part) =>
      credentialIn(part) || (part.length >= 8 && isSecret(part))
        ? hide('PATH_SECRET', percentDecode(part))
        : withinText(part, 'PATH_SECRET', hide),
    )
    .join('/');
  const query = search === undefined || pathAsIs ? undefined : exactFields(search, '%20');
  const method = request.method?.toUpperCase();
  const head = {
    ...{ target, method: method === 'GET' ? undefined : method },
    path: (path || (prefix && isExact ? '' : '/')) + (query || search === undefined ? '' : `?${pairs(search)}`),
    ...{ pathAsIs, query: protect(query) },
  };

  const given = headersOf(request, url);
  const type = given.find(([name]) => /^content-type$/i.test(name))?.[1];
  const { impliedType, ...body } = bodyOf(request, type ?? '', { protect, pairs, isExact: keepsLayout });
  const isImplied = impliedType === type && !environment?.targets.get(target)?.headers['content-type'];
  const headers = given.flatMap(([name, value]) => {
    if (/^content-type$/i.test(name) && isImplied) return [];
    // A test names no host.
    if (/^host$/i.test(name)) return value === url.host ? [] : [[name, hide('HOST', value)]];
    const [safe = ''] = Object.values(protect({ [name]: value }));
    const isOwn = /^(origin|referer)$/i.test(name) && `${safe}/`.startsWith(`${url.origin}/`);
    return [[name, isOwn ? `\${${target}.origin}${safe.slice(url.origin.length)}` : safe]];
  });
  const filled = fillVariables({
    ...head,
    headers: headers.length > 0 ? Object.fromEntries(headers) : undefined,
    ...body,
    followRedirects: request.followRedirects === false ? false : undefined,
  }) as HttpSpec;
  const keys = [...new Set([...credentials.keys(), ...needed])].map((placeholder) =>
    placeholder.slice(target.length + 3, -1),
  );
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

/** Each name once, with the values of its repeats joined. A user in the URL gives way to a header. */
function headersOf({ headers }: PlainRequest, { username, password }: URL): PlainRequest['headers'] {
  const byName = new Map<string, [string, string]>();
  for (const [name, value] of headers) {
    const lower = name.toLowerCase();
    const known = byName.get(lower);
    if (known) known[1] += (lower === 'cookie' ? '; ' : ', ') + value;
    else if (!ofConnection.test(name)) byName.set(lower, [name, value]);
  }
  if (!(username || password) || byName.has('authorization')) return [...byName.values()];
  const user = Buffer.from(percentDecode(`${username}:${password}`)).toString('base64');
  return [['Authorization', `Basic ${user}`], ...byName.values()];
}

/** `impliedType` is the content type that goes without saying. */
function bodyOf(
  { body, bodyFile, multipart }: PlainRequest,
  type: string,
  { protect, pairs, isExact }: { protect: Protect; pairs(text: string): string; isExact?: boolean },
): Pick<HttpSpec, 'body' | 'bodyFile' | 'form' | 'multipart'> & { impliedType?: string } {
  const parts = multipart ?? partsOf(body ?? '', type);
  if (parts) {
    const isUsual = !/^multipart\/(?!form-data)/i.test(type);
    return { multipart: protect(parts), impliedType: isUsual ? type : undefined };
  }
  if (body === undefined) return bodyFile === undefined ? {} : { bodyFile: literal(bodyFile) };
  const json = jsonBody(body, protect, isExact);
  if (json !== undefined) return { body: json, impliedType: typeof json === 'string' ? undefined : 'application/json' };
  if (/x-www-form-urlencoded/i.test(type) && /^[^\s=<{]+=/.test(body)) {
    const form = exactFields(body, '+');
    return form ? { form: protect(form), impliedType: 'application/x-www-form-urlencoded' } : { body: pairs(body) };
  }
  if (secretsIn(body).some(([start, end]) => body.slice(start, end).replace(variables, '').trim() !== ''))
    throw new InvalidInput(
      'the body is neither JSON nor a form, and seems to hold a credential; write a $VARIABLE in its place',
    );
  return { body: protect(body) };
}

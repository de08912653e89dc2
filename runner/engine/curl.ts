import { unescape as percentDecode } from 'node:querystring';
import type { Environment } from '../../environments/environment.ts';
import type { HttpRequest } from '../../environments/http/client.ts';
import { withoutBoundary } from '../../environments/http/encode.ts';
import type { HttpSpec } from '../../kinds/http/definition.ts';
import { type Placeholder, placeholdersIn } from '../../manifest-schema/placeholders.ts';
import { isSensitiveName } from '../../manifest-schema/secret-names.ts';
import { asText } from '../values/json.ts';
import { forEachString } from '../values/values.ts';
import { type CurlOption, curlLine } from './curl-dialects.ts';
import type { Redactor } from './redactor.ts';

/** The URL as it was sent. */
const addressOf = ({ url, pathAsIs }: HttpRequest) =>
  url.origin + (pathAsIs ? Buffer.from(pathAsIs, 'latin1').toString() : url.pathname + url.search);

/** The same request as a curl command, in which each secret is a variable. `spec` is the step as it is written. */
export function curlFor(request: HttpRequest, redactor: Redactor, { targets }: Environment, spec: object = {}): string {
  const { headers: ownHeaders = {}, path, query, url: address, ...content } = spec as HttpSpec;
  const variable = (name: string) => `\0${name.toUpperCase().replace(/\W/g, '_').replace(/^\d/, '_$&')}\0`;
  // Several keys may have the same value. Prefer a key that this part of the test reads, and then one of its target.
  const keyOf = (secret: string, written: unknown) => {
    const read: Placeholder[] = [];
    forEachString(written, (text) => read.push(...placeholdersIn(text)));
    const { name: scope = '', values = new Map() } = request.target ?? {};
    const forms = [secret, percentDecode(secret), percentDecode(secret.replaceAll('+', ' '))];
    const match = [...read, ...[...values.keys()].map((key) => ({ scope, key }))].find(({ scope, key }) =>
      forms.includes(asText(targets.get(scope)?.values.get(key)?.value)),
    );
    return match && variable(`${match.scope}_${match.key}`);
  };
  const unnamed: string[] = [];
  const variableIn = (written: unknown) => (secret: string) => {
    const known = keyOf(secret, written);
    if (known) return known;
    const number = unnamed.indexOf(secret) + 1 || unnamed.push(secret);
    return variable(number > 1 ? `SECRET_${number}` : 'SECRET');
  };
  const hide = (text: string, written: unknown) => redactor.text(text.replaceAll('\0', ''), 8000, variableIn(written));
  const hideHeader = (name: string, value: string) => {
    const [, written = request.target?.writtenHeaders?.[name]] =
      Object.entries(ownHeaders).find(([own]) => own.toLowerCase() === name) ?? [];
    if (!isSensitiveName(name)) return hide(value, written);
    const scheme = /^(Bearer|Basic|Token) /i.exec(value)?.[0] ?? '';
    const known = keyOf(value.slice(scheme.length), written);
    if (!known && name === 'cookie') return redactor.cookies(value, variableIn(written));
    return keyOf(value, written) ?? scheme + (known ?? variable(name));
  };

  const { method, body, followRedirects, sentHeaders = request.headers ?? {} } = request;
  const options: CurlOption[] = [['--globoff'], ['--compressed']];
  if (followRedirects) options.push(['--location']);
  const version = (request.target?.type === 'http' && request.target.httpVersion) || request.httpVersion;
  if (version) options.push([version === '1.1' ? '--http1.1' : '--http2-prior-knowledge']);
  if (request.pathAsIs) options.push(['--path-as-is']);
  if (request.watch) options.push(['--no-buffer']);
  if (method === 'HEAD') options.push(['--head']);
  else if (method !== (body === undefined ? 'GET' : 'POST')) options.push(['--request', method]);
  const { curl: fields = body === undefined ? [] : [['--data-raw', String(body)]] } = request.withFiles ?? {};
  // With --form, curl writes a boundary of its own.
  const type = fields[0]?.[0]?.startsWith('--form') && sentHeaders['content-type'];
  const headers = type ? { ...sentHeaders, 'content-type': withoutBoundary(type) } : sentHeaders;
  for (const [name, value] of Object.entries(headers))
    options.push(['--header', value === '' ? `${name};` : `${name}: ${hideHeader(name, value)}`]);
  for (const [flag = '', value = ''] of fields) {
    // A file's path is no secret, whatever its field is called.
    const pieces = flag === '--form' ? value.split(/(?<=^[^=]*=)(?=@)/) : [value];
    const written = [content.body, content.form, content.multipart, content.graphql];
    options.push([flag, pieces.map((piece) => hide(piece, written)).join('')]);
  }
  return curlLine(options, hide(addressOf(request), [address, path, query]));
}

import { unescape as percentDecode } from 'node:querystring';
import type { Environment } from '../../environments/environment.ts';
import type { HttpRequest } from '../../environments/http/client.ts';
import { isSensitiveName } from '../../manifest-schema/secret-names.ts';
import type { Redactor } from './redactor.ts';

/** One word of a POSIX shell command. */
export const shellWord = (text: string) =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** The same request as a curl command, in which each secret is a shell variable. */
export function curlFor(request: HttpRequest, redactor: Redactor, { targets }: Environment): string {
  const variable = (name: string) => `\0${name.toUpperCase().replace(/\W/g, '_').replace(/^\d/, '_$&')}\0`;
  const variableFor = (secret: string, otherwise = 'SECRET') => {
    for (const { name, values } of targets.values()) {
      for (const [key, { value }] of values)
        if (value === secret || value === percentDecode(secret)) return variable(`${name}_${key}`);
    }
    return variable(otherwise);
  };
  const hide = (text: string) => redactor.text(text.replaceAll('\0', ''), 8000, variableFor);
  const word = (marked: string) =>
    marked
      .split('\0')
      .map((piece, index) => (index % 2 ? `"\${${piece}}"` : piece && shellWord(piece)))
      .join('') || "''";

  const { method, url, body, followRedirects, sentHeaders = request.headers ?? {} } = request;
  const words = ['curl', '--globoff', '--compressed', ...(followRedirects ? ['--location'] : [])];
  if (method === 'HEAD') words.push('--head');
  else if (method !== (body === undefined ? 'GET' : 'POST')) words.push('--request', shellWord(method));
  for (const [name, value] of Object.entries(sentHeaders)) {
    const scheme = /^(Bearer|Basic) /i.exec(value)?.[0] ?? '';
    const shown = isSensitiveName(name) ? scheme + variableFor(value.slice(scheme.length), name) : hide(value);
    words.push('--header', word(value === '' ? `${name};` : `${name}: ${shown}`));
  }
  if (body !== undefined) words.push('--data-raw', word(hide(String(body))));
  return [...words, word(hide(url.origin + url.pathname + url.search))].join(' ');
}

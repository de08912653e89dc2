import { randomUUID } from 'node:crypto';
import { urlOn } from '../../environments/addresses.ts';
import type { Target } from '../../environments/environment.ts';
import type { HttpRequest } from '../../environments/http/client.ts';
import { stringifyJson } from '../../runner/values/json.ts';
import type { HttpSpec } from './definition.ts';

export function requestFor(spec: HttpSpec, target: Target): HttpRequest {
  const url = spec.url === undefined ? urlOn(target, spec.path) : new URL(spec.url);
  // Spaces as %20, which every server reads; only some read + so outside a form.
  const query = spec.query && encodeFields(spec.query).replaceAll('+', '%20');
  if (query) url.search = url.search ? `${url.search}&${query}` : query;

  const headers: Record<string, string> = {};
  for (const name in spec.headers) {
    const lower = name.toLowerCase();
    headers[lower] = (Object.hasOwn(headers, lower) ? `${headers[lower]}, ` : '') + spec.headers[name];
  }
  const [body, type] = bodyOf(spec) ?? [];
  if (type && spec.multipart) {
    // The boundary is ours, so a header that lacks it is completed.
    const declared = headers['content-type']?.startsWith('multipart/') && headers['content-type'].split(';')[0];
    headers['content-type'] = type.replace(/^[^;]*/, declared || '$&');
  } else if (type) headers['content-type'] ??= (spec.form ? undefined : target.headers['content-type']) ?? type;

  const { anonymous, followRedirects = true } = spec;
  return { method: spec.method?.toUpperCase() ?? 'GET', url, headers, body, target, anonymous, followRedirects };
}

function bodyOf({ body, form, multipart }: HttpSpec): [body: string, type: string] | undefined {
  if (form) return [encodeFields(form), 'application/x-www-form-urlencoded'];
  if (multipart) return encodeMultipart(multipart);
  if (typeof body === 'string') return [body, 'text/plain; charset=utf-8'];
  return body === undefined ? undefined : [stringifyJson(body), 'application/json'];
}

const encodeFields = (fields: NonNullable<HttpSpec['form']>) =>
  String(
    new URLSearchParams(
      Object.entries(fields).flatMap(([name, values]) => [values].flat().map((value) => [name, value])),
    ),
  );

function encodeMultipart(parts: NonNullable<HttpSpec['multipart']>): [string, string] {
  const boundary = `verdict-${randomUUID()}`;
  const inHeader = (text: string) => text.replace(/["\r\n]/g, encodeURIComponent);
  const encoded = Object.entries(parts).map(([name, part]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name="${inHeader(name)}"`;
    if (typeof part === 'string') return `${head}\r\n\r\n${part}\r\n`;
    const type = (part.contentType ?? 'application/octet-stream').replace(/[\r\n]/g, ' ');
    return `${head}; filename="${inHeader(part.filename)}"\r\nContent-Type: ${type}\r\n\r\n${part.content}\r\n`;
  });
  return [`${encoded.join('')}--${boundary}--\r\n`, `multipart/form-data; boundary=${boundary}`];
}

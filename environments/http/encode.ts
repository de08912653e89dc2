/** Turns the fields that describe a body into the bytes that are sent. */
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import type { InputFile } from '../../manifest-schema/types.ts';
import { stringifyJson } from '../../runner/values/json.ts';
import type { Target } from '../environment.ts';
import type { HttpRequest } from './client.ts';

export type FormFields = Record<string, string | string[]>;

export const encodeFields = (fields: FormFields) =>
  String(
    new URLSearchParams(
      Object.entries(fields).flatMap(([name, values]) => [values].flat().map((value) => [name, value])),
    ),
  );

export interface Part {
  name: string;
  content: string | InputFile;
  filename?: string;
  contentType?: string;
}

export interface Body extends Pick<HttpRequest, 'body' | 'withFiles'> {
  type: string;
}

const standIn = ({ name, bytes }: InputFile) => `[the file ${name}, ${bytes.length} bytes]`;

export function plainBody({ body, form }: { body?: unknown; form?: FormFields }): Body | undefined {
  if (form) return { body: encodeFields(form), type: 'application/x-www-form-urlencoded' };
  if (typeof body === 'string') return { body, type: 'text/plain; charset=utf-8' };
  return body === undefined ? undefined : { body: stringifyJson(body), type: 'application/json' };
}

export const typeOfFile = async ({ name }: InputFile) =>
  (await import('mrmime')).lookup(posix.basename(name)) ?? 'application/octet-stream';

export const fileBody = async (file: InputFile): Promise<Body> => ({
  body: file.bytes,
  type: await typeOfFile(file),
  withFiles: { shown: standIn(file), curl: [['--data-binary', `@${file.path}`]] },
});

export function multipartBody(parts: Part[]): Body {
  const boundary = `verdict-${randomUUID()}`;
  const inHeader = (text: string) => text.replace(/["\r\n]/g, encodeURIComponent);
  const pieces = parts.flatMap(({ name, content, filename, contentType }) => [
    `--${boundary}\r\nContent-Disposition: form-data; name="${inHeader(name)}"`,
    filename === undefined ? '' : `; filename="${inHeader(filename)}"`,
    !contentType ? '' : `\r\nContent-Type: ${contentType.replace(/[\r\n]/g, ' ')}`,
    ...['\r\n\r\n', content, '\r\n'],
  ]);
  pieces.push(`--${boundary}--\r\n`);
  const type = `multipart/form-data; boundary=${boundary}`;
  const shown = pieces.map((piece) => (typeof piece === 'string' ? piece : standIn(piece))).join('');
  if (parts.every(({ content }) => typeof content === 'string')) return { body: shown, type };
  const body = Buffer.concat(pieces.map((piece) => (typeof piece === 'string' ? Buffer.from(piece) : piece.bytes)));
  return { body, type, withFiles: { shown, curl: parts.map(asCurlField) } };
}

function asCurlField({ name, content, filename, contentType }: Part): [string, string] {
  if (typeof content === 'string' && !filename && !contentType) return ['--form-string', `${name}=${content}`];
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`;
  const source = typeof content === 'string' ? quoted(content) : `@${quoted(content.path)}`;
  return [
    '--form',
    `${name}=${source}${filename ? `;filename=${quoted(filename)}` : ''}${contentType ? `;type=${contentType}` : ''}`,
  ];
}

export const withoutBoundary = (type: string) => type.replace(/\s*;\s*boundary=("[^"]*"|[^;]*)/i, '');

/** Written headers with their names in lower case, and with the body's type unless they or the target's give one. */
export function headersFor(written: Record<string, string> | undefined, body: Body | undefined, target: Target) {
  const headers: Record<string, string> = {};
  for (const name in written) {
    const lower = name.toLowerCase();
    headers[lower] = (Object.hasOwn(headers, lower) ? `${headers[lower]}, ` : '') + written[name];
  }
  if (!body) return headers;
  const { type } = body;
  if (type.includes('; boundary=')) {
    // The boundary is ours, so a header that lacks it is completed.
    const declared = headers['content-type'] ?? '';
    headers['content-type'] = /^multipart\//i.test(declared)
      ? withoutBoundary(declared) + type.slice(type.indexOf(';'))
      : type;
  } else {
    const hasOwnType = type.endsWith('urlencoded') || body.withFiles;
    headers['content-type'] ??= (hasOwnType ? undefined : target.headers['content-type']) ?? type;
  }
  return headers;
}

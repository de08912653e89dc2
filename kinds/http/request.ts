import { posix } from 'node:path';
import { urlOn } from '../../environments/addresses.ts';
import type { Target } from '../../environments/environment.ts';
import type { HttpRequest } from '../../environments/http/client.ts';
import {
  type Body,
  encodeFields,
  fileBody,
  headersFor,
  multipartBody,
  type Part,
  plainBody,
  typeOfFile,
} from '../../environments/http/encode.ts';
import { asText } from '../../runner/values/json.ts';
import type { StepContext } from '../kind.ts';
import type { HttpSpec } from './definition.ts';
import { methodOf } from './graphql.ts';

/** Headers that only HTTP/1.1 has. A test that reads one is about that version. */
const readsHttp1Header = /^(?:\$\.)?headers\W+(connection|keep-alive|transfer-encoding|upgrade)(?![\w-])/i;

/** The body, where it holds no files. With GET, a GraphQL query goes in the URL. */
export const bodyOf = (spec: HttpSpec) =>
  plainBody(spec.graphql && methodOf(spec) !== 'GET' ? { body: spec.graphql } : spec);

export function requestFor(spec: HttpSpec, content: Body | undefined, target: Target): HttpRequest {
  const url = spec.url === undefined ? urlOn(target, spec.path) : new URL(spec.url);
  const method = methodOf(spec);
  const inUrl = spec.graphql && !content && Object.entries(spec.graphql).map(([name, value]) => [name, asText(value)]);
  const fields = inUrl ? { ...spec.query, ...Object.fromEntries(inUrl) } : spec.query;
  // Spaces as %20, which every server reads; only some read + so outside a form.
  const query = fields && encodeFields(fields).replaceAll('+', '%20');
  if (query) url.search = url.search ? `${url.search}&${query}` : query;

  const headers = headersFor(spec.headers, content, target);
  const { anonymous, followRedirects = true } = spec;
  if (spec.stream) {
    headers.accept ??= 'text/event-stream';
    headers['accept-encoding'] ??= 'identity';
  }
  return {
    method,
    url,
    pathAsIs: spec.pathAsIs && spec.path !== undefined && !query ? asTyped(target, spec.path) : undefined,
    headers,
    body: content?.body,
    withFiles: content?.withFiles,
    target,
    httpVersion: spec.assertions?.some(({ path }) => path.includes('headers') && readsHttp1Header.test(path))
      ? '1.1'
      : undefined,
    anonymous,
    followRedirects,
  };
}

/** Joins a path to a target's URL as `urlOn` does, but encodes only what would break the request line. */
function asTyped(target: Target, path: string): string {
  const { pathname, search } = new URL(target.url);
  const [, own = '', query] = /^([^?#]*)(\?[^#]*)?/.exec(path) ?? [];
  const whole = own ? `${pathname.replace(/\/$/, '')}/${own.replace(/^\//, '')}` : pathname;
  const all = whole + search + (search ? (query?.replace('?', '&') ?? '') : (query ?? ''));
  return Buffer.from(all.replace(/[^!-~\x80-\uffff]/g, encodeURIComponent)).toString('latin1');
}

export async function bodyWithFiles({ bodyFile, multipart = {} }: HttpSpec, context: StepContext): Promise<Body> {
  if (bodyFile) return fileBody(context.file(bodyFile));
  const parts = Object.entries(multipart).flatMap(([key, values]) =>
    [values].flat().map(async (part): Promise<Part> => {
      if (typeof part === 'string') return { name: key, content: part };
      const { name = key, file: path, content = '', filename, contentType } = part;
      if (path === undefined)
        return { name, content, filename, contentType: contentType ?? (filename && 'application/octet-stream') };
      const file = context.file(path);
      return {
        name,
        content: file,
        filename: filename ?? posix.basename(path),
        contentType: contentType ?? (await typeOfFile(file)),
      };
    }),
  );
  return multipartBody(await Promise.all(parts));
}

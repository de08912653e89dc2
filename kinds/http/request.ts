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
  typeOfFile,
} from '../../environments/http/encode.ts';
import type { StepContext } from '../kind.ts';
import type { HttpSpec } from './definition.ts';

export function requestFor(spec: HttpSpec, content: Body | undefined, target: Target): HttpRequest {
  const url = spec.url === undefined ? urlOn(target, spec.path) : new URL(spec.url);
  // Spaces as %20, which every server reads; only some read + so outside a form.
  const query = spec.query && encodeFields(spec.query).replaceAll('+', '%20');
  if (query) url.search = url.search ? `${url.search}&${query}` : query;

  const headers = headersFor(spec.headers, content, target);
  const { anonymous, followRedirects = true } = spec;
  const method = spec.method?.toUpperCase() ?? 'GET';
  return {
    method,
    url,
    headers,
    body: content?.body,
    withFiles: content?.withFiles,
    target,
    anonymous,
    followRedirects,
  };
}

export async function bodyWithFiles({ bodyFile, multipart = {} }: HttpSpec, context: StepContext): Promise<Body> {
  if (bodyFile) return fileBody(context.file(bodyFile));
  const parts = Object.entries(multipart).flatMap(([name, values]) =>
    [values].flat().map(async (part): Promise<Part> => {
      if (typeof part === 'string') return { name, content: part };
      const { file: path, content = '', filename, contentType } = part;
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

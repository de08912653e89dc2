import type { HttpSpec } from '../../../kinds/http/definition.ts';

type Parts = NonNullable<HttpSpec['multipart']>;

/** The fields of a multipart body, as a browser's "copy as cURL" gives it. Undefined if fields cannot say the same. */
export function partsOf(body: string, contentType: string): Parts | undefined {
  const boundary = /^multipart\/form-data;.*\bboundary="?([^";\s]+)/i.exec(contentType)?.[1];
  if (boundary === undefined) return undefined;
  const [, ...pieces] = body.split(`--${boundary}`);
  if (!pieces.pop()?.startsWith('--') || pieces.length === 0) return undefined;
  const parts = new Map<string, Parts[string]>();
  for (const piece of pieces) {
    const [, head = '', content = ''] = /^(.*?)\r?\n\r?\n(.*?)\r?\n$/s.exec(piece) ?? [];
    const [name, filename] = ['name', 'filename'].map((key) => new RegExp(`; *${key}="([^"]*)"`, 'i').exec(head)?.[1]);
    const contentType = /^content-type: *(.*)/im.exec(head)?.[1];
    if (name === undefined || parts.has(name) || (contentType && filename === undefined)) return undefined;
    parts.set(name, filename === undefined ? content : { filename, contentType, content });
  }
  return Object.fromEntries(parts);
}

import { andThen } from '../../runner/values/and-then.ts';
import type { RawResponse } from './reply.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });

export type Decoded = { text: string; problem?: undefined } | { text?: undefined; problem: string };

/** Invalid bytes are reported, not replaced: replacing them would make different bodies compare equal. */
export function decode(response: RawResponse): Decoded | Promise<Decoded> {
  const declared = declaredCharset(response) ?? charsetInMarkup(response);
  return andThen(declared, (label) => decodeAs(knownCharset(label) ?? 'utf-8', response));
}

function decodeAs(charset: string, response: RawResponse): Decoded {
  try {
    if (charset === 'utf-8') return { text: utf8.decode(response.body) };
    return { text: decodeWith(response.body, new TextDecoder(charset, { fatal: true })) };
  } catch {
    return { problem: `the body is not text: its bytes are not valid ${charset.toUpperCase()}` };
  }
}

/** Decodes in streaming mode, because Node's fast path for whole buffers misreads Windows-1252. */
export const decodeWith = (body: Buffer, decoder: TextDecoder) =>
  decoder.decode(body, { stream: true }) + decoder.decode();

/** As in a browser, a byte order mark wins over the header. */
export function declaredCharset({ body, headers }: RawResponse): string | undefined {
  if (body[0] === 0xef && body[1] === 0xbb && body[2] === 0xbf) return 'utf-8';
  if (body[0] === 0xfe && body[1] === 0xff) return 'utf-16be';
  if (body[0] === 0xff && body[1] === 0xfe) return 'utf-16le';
  return knownCharset(/charset=["']?([\w:.-]+)/i.exec(String(headers['content-type']))?.[1]);
}

/** As in a browser, an unknown charset label is ignored. */
function knownCharset(label?: string): string | undefined {
  if (!label) return undefined;
  if (/^utf-?8$/i.test(label)) return 'utf-8';
  try {
    return new TextDecoder(label).encoding;
  } catch {
    return undefined;
  }
}

/** The charset in a `<meta>` or an XML declaration. The HTML standard looks only at the first 1024 bytes. */
function charsetInMarkup({ body, headers }: RawResponse): Promise<string | undefined> | undefined {
  const markup = /^[^;]*[/+](html|xml)\s*([;,]|$)/i.exec(String(headers['content-type'] ?? 'text/html'))?.[1];
  if (!markup) return undefined;
  // In XML, a <meta> is only content.
  const head = body.subarray(0, Math.min(1024, /xml/i.test(markup) ? body.indexOf('>') + 1 : body.length));
  // Skip loading the sniffer when the document declares UTF-8 or nothing. A NUL byte may mean UTF-16.
  if (!/(charset|encoding)(?!=["']?utf-8)|\0/i.test(head.toString('latin1'))) return undefined;
  return import('encoding-sniffer/sniffer').then(({ getEncoding }) => getEncoding(head, { defaultEncoding: 'utf-8' }));
}

/** Finds the charset of a response, and reads its body in it. */
import type { RawResponse } from './route.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** A body's text, or why it has none. */
export type Decoded = { text: string; problem?: undefined } | { text?: undefined; problem: string };

/** Bytes that are not valid give no text: replacing them would make different bodies equal. */
export async function decode(response: RawResponse): Promise<Decoded> {
  const charset = declaredCharset(response) ?? known(await charsetInMarkup(response)) ?? 'utf-8';
  try {
    if (charset === 'utf-8') return { text: utf8.decode(response.body) };
    return { text: read(response.body, new TextDecoder(charset, { fatal: true })) };
  } catch {
    return { problem: `the body is not text: its bytes are not valid ${charset.toUpperCase()}` };
  }
}

/** As a stream, because Node's shortcut for whole buffers misreads Windows-1252. */
export const read = (body: Buffer, decoder: TextDecoder) => decoder.decode(body, { stream: true }) + decoder.decode();

/** As in a browser, a byte order mark wins over the header. */
export function declaredCharset({ body, headers }: RawResponse): string | undefined {
  if (body[0] === 0xef && body[1] === 0xbb && body[2] === 0xbf) return 'utf-8';
  if (body[0] === 0xfe && body[1] === 0xff) return 'utf-16be';
  if (body[0] === 0xff && body[1] === 0xfe) return 'utf-16le';
  return known(/charset=["']?([\w:.-]+)/i.exec(String(headers['content-type']))?.[1]);
}

/** As in a browser, a label that names no known charset is passed over. */
function known(label?: string): string | undefined {
  if (!label) return undefined;
  if (/^utf-?8$/i.test(label)) return 'utf-8';
  try {
    return new TextDecoder(label).encoding;
  } catch {
    return undefined;
  }
}

/** What a `<meta>` or an XML declaration says in the first 1024 bytes, where the HTML standard has it. */
async function charsetInMarkup({ body, headers }: RawResponse): Promise<string | undefined> {
  const markup = /^[^;]*[/+](html|xml)\s*([;,]|$)/i.exec(String(headers['content-type'] ?? 'text/html'))?.[1];
  if (!markup) return undefined;
  // In XML, a <meta> is only content.
  const head = body.subarray(0, Math.min(1024, /xml/i.test(markup) ? body.indexOf('>') + 1 : body.length));
  // Most documents say UTF-8 or nothing, and need no library. A NUL may be UTF-16.
  if (!/(charset|encoding)(?!=["']?utf-8)|\0/i.test(head.toString('latin1'))) return undefined;
  return (await import('encoding-sniffer/sniffer')).getEncoding(head, { defaultEncoding: 'utf-8' });
}

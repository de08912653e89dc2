import { promisify } from 'node:util';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { messageOf } from '../../runner/errors/target-error.ts';
import { parseJson, TooDeep } from '../../runner/values/json.ts';
import { limits } from '../../runner/values/limits.ts';
import { declaredCharset, decodeWith } from './charset.ts';
import { type RawResponse, responseTooLarge } from './reply.ts';

/** `none` is not in the standard, but GraphQL Yoga and others send it to keep a proxy from compressing. */
export const isUncompressed = (encoding: string) => /^(identity|none|)$/i.test(encoding);

export async function decompress({ body, headers }: RawResponse): Promise<Buffer> {
  const contentEncoding = body.length > 0 ? String(headers['content-encoding'] ?? '') : '';
  const zlib = await import('node:zlib');
  let bytes = body;
  for (const encoding of contentEncoding.toLowerCase().split(/ *, */).reverse()) {
    if (isUncompressed(encoding)) continue;
    // Many servers send deflate without the zlib wrapper that the standard asks for.
    const inflate = ((bytes[0] ?? 0) & 15) === 8 ? zlib.inflate : zlib.inflateRaw;
    const expand =
      encoding === 'br'
        ? zlib.brotliDecompress
        : encoding === 'deflate'
          ? inflate
          : /^(x-)?gzip$/.test(encoding) && zlib.gunzip;
    if (!expand)
      throw new Error(`the response has the content encoding "${encoding}"; Verdict reads gzip, deflate and br`);
    bytes = await promisify(expand as typeof zlib.gunzip)(bytes, { maxOutputLength: limits.responseBytes }).catch(
      (error) => {
        if (error.code === 'ERR_BUFFER_TOO_LARGE') throw responseTooLarge();
        throw new Error(`the response says that it is ${encoding}, but it cannot be decompressed: ${messageOf(error)}`);
      },
    );
  }
  return bytes;
}

/** The body with invalid bytes replaced, for messages only. Assertions read the result of `decode`. */
export const textOf = (response: RawResponse) => decodeWith(response.body, new TextDecoder(declaredCharset(response)));

export const saysJson = ({ headers }: RawResponse) =>
  /^[^;]*[/+]json\s*([;,]|$)/i.test(String(headers['content-type']));

/** Undefined if the text is not JSON. The parser's message is dropped because it quotes the text, which may be secret. */
export function jsonIn(text: string, source = 'response'): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof TooDeep) throw new InvalidInput(`the ${source}'s ${error.message}`);
    return undefined;
  }
}

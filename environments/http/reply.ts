/** A request and its response, whichever version of HTTP carries them. */
import { limits, mebibytes } from '../../runner/values/limits.ts';
import { memoized } from '../../runner/values/memoized.ts';
import { setField } from '../../runner/values/values.ts';
import type { Handshake, HttpVersion } from './connector.ts';

export type ResponseHeaders = Record<string, string | string[] | undefined>;

export interface RawResponse {
  status: number;
  /** With names in lower case. Repeats are joined, but for `set-cookie`, which is always a list. */
  headers: ResponseHeaders;
  body: Buffer;
}

/** A response, and what its connection was. */
export interface CarriedResponse extends RawResponse {
  httpVersion: HttpVersion;
  tls?: Handshake;
}

/** Sees each chunk of a body. To hang up, it gives the number of that chunk's bytes to keep. */
export type Watcher = (chunk: Buffer) => number | undefined;

export interface RawRequest {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: string | Buffer;
  /** For a body that may never end. */
  watch?(status: number, headers: ResponseHeaders): Watcher | undefined;
}

/** A status by which a server says that it cannot answer now, and not that the request is wrong. */
export const isOutageStatus = (status: number) => status >= 500 || status === 429;

export const MOST_HEADER_BYTES = 256 * 1024;

export const responseTooLarge = () => new Error(`the response is past the limit of ${mebibytes(limits.responseBytes)}`);

/** Gathers a response as it arrives. */
export class Reply {
  status = 0;
  /** Set once no more of the body is wanted: to the error, if that is why. */
  stopped?: true | Error;
  #headers: ResponseHeaders = {};
  readonly #chunks: Buffer[] = [];
  #size = 0;
  #watcher?: Watcher;

  constructor(private readonly request: RawRequest) {}

  begin(status: number, rawHeaders: Buffer[]): void {
    this.status = status;
    this.#headers = readHeaders(rawHeaders);
    this.#watcher = this.request.watch?.(status, this.#headers);
  }

  add(chunk: Buffer): void {
    if (this.stopped) return;
    try {
      const wanted = this.#watcher?.(chunk);
      this.#size += wanted ?? chunk.length;
      if (this.#size > limits.responseBytes) throw responseTooLarge();
      this.#chunks.push(wanted === undefined ? chunk : chunk.subarray(0, wanted));
      if (wanted !== undefined) this.stopped = true;
    } catch (error) {
      this.stopped = error as Error;
    }
  }

  /** For the message of an error that comes now. */
  get progress(): string {
    return this.status ? ` after ${this.#size} bytes of the body, which is cut short` : '';
  }

  response(httpVersion: HttpVersion, tls?: Handshake): CarriedResponse {
    const body = this.#chunks.length === 1 ? (this.#chunks[0] as Buffer) : Buffer.concat(this.#chunks);
    return { status: this.status, headers: this.#headers, body, httpVersion, tls };
  }
}

const lowerCase = memoized((name: string) => name.toLowerCase(), 1000);
const lastTexts: string[] = [];

/** A response mostly has the headers of the one before, and comparing bytes is quicker than decoding them. */
function textAt(raw: Buffer[], index: number): string {
  const bytes = raw[index] as Buffer;
  const last = lastTexts[index];
  if (last?.length === bytes.length) {
    let at = 0;
    while (at < last.length && bytes[at] === last.charCodeAt(at) && last.charCodeAt(at) < 128) at++;
    if (at === last.length) return last;
  }
  lastTexts[index] = bytes.toString();
  return lastTexts[index];
}

function readHeaders(raw: Buffer[]): ResponseHeaders {
  const headers: ResponseHeaders = {};
  for (let index = 0; index < raw.length; index += 2) {
    const name = lowerCase(textAt(raw, index));
    // undici leaves the spaces after a value.
    const value = textAt(raw, index + 1).trimEnd();
    const earlier = Object.hasOwn(headers, name) ? headers[name] : undefined;
    if (name === 'set-cookie') headers[name] = [...(earlier ?? []), value];
    else setField(headers, name, earlier === undefined ? value : `${earlier}, ${value}`);
  }
  return headers;
}

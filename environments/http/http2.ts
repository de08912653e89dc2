import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from 'node:http2';
import type { Socket } from 'node:net';
import { networkError } from '../../runner/network/errors.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import { isSafeMethod } from '../addresses.ts';
import { type Opened, WrongVersion } from './connector.ts';
import type { IdleLimit, KeptConnection } from './idle-limit.ts';
import { type CarriedResponse, MOST_HEADER_BYTES, type RawRequest, Reply } from './reply.ts';

/** Sends a request on another connection. It is called only where that can do no harm. */
export type Resend = (needsHttp1?: boolean) => Promise<CarriedResponse>;

const windowSize = 4 * 1024 * 1024;
const options = {
  maxHeaderListPairs: 4096,
  maxSessionMemory: 1024,
  settings: { enablePush: false, initialWindowSize: windowSize, maxHeaderListSize: MOST_HEADER_BYTES },
};
/** HTTP/2 forbids the headers that manage a connection, and has `:authority` for `host`. */
const isLeftOut = (name: string, value: string) =>
  /^(host|connection|proxy-connection|keep-alive|transfer-encoding|upgrade|http2-settings)$/.test(name) ||
  (name === 'te' && value !== 'trailers');
const closedEarly = { code: 'ECONNRESET', message: '' };

/** An HTTP/2 server may drop a header that is padded or has a control character, and answer as if it was never sent. */
function fieldOf([name, value]: [string, string]): [string, string] {
  if (/[^\t\x20-\x7e\x80-\xff]/.test(value)) throw new Error(`the request cannot be sent: invalid ${name} header`);
  return [name, value.replace(/^[ \t]+|[ \t]+$/g, '')];
}

/** One HTTP/2 connection. It carries many exchanges at once, and ending one resets only its stream. */
export class Http2Connection implements KeptConnection {
  readonly socket: Socket;
  sentAt = 0;
  status = 0;
  readonly #session: ClientHttp2Session;
  readonly #origin: URL;
  #streams = 0;
  #isShared = false;
  /** Resolves when the server has sent its settings, which hold its limit on streams. */
  readonly ready: Promise<void>;

  constructor(
    origin: string,
    private readonly where: string,
    private readonly opened: Opened,
    ended: Cancellation,
    private readonly limit: IdleLimit,
  ) {
    this.socket = opened.socket;
    this.#origin = new URL(origin);
    const session = connect(origin, { ...options, createConnection: () => opened.socket });
    this.#session = session;
    let isAnnounced = false;
    session.once('goaway', () => {
      isAnnounced = true;
    });
    this.ready = new Promise((resolve, reject) => {
      session.once('remoteSettings', () => resolve());
      // Later errors reach each stream too.
      session.on('error', (error) => reject(error.code === 'ERR_HTTP2_ERROR' ? new WrongVersion(origin, '2') : error));
      session.once('close', () => {
        reject(opened.tls ? closedEarly : new WrongVersion(origin, '2'));
        if (this.#isShared && !isAnnounced && !ended.reason) limit.closed(this);
        ended.cancel(new Error('the connection was closed'));
      });
    });
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(windowSize));
    ended.listen(() => session.destroy());
  }

  /** Whether it takes one more request. After a GOAWAY it is `closed`, and finishes those that it has. */
  get hasRoom(): boolean {
    const { closed, destroyed, remoteSettings } = this.#session;
    return this.#isShared && !closed && !destroyed && this.#streams < (remoteSettings.maxConcurrentStreams ?? 100);
  }

  get isIdle(): boolean {
    return this.#streams === 0 && this.sentAt > 0;
  }

  close(): void {
    this.#isShared = false;
    this.#session.destroy();
  }

  exchange(request: RawRequest, cancellation: Cancellation, again?: Resend): Promise<CarriedResponse> {
    const isReused = this.#isShared;
    this.#isShared = true;
    this.sentAt = performance.now();
    return new Promise((resolve, reject) => {
      if (cancellation.reason) return reject(cancellation.reason);
      const stream = this.#send(request);
      const reply = new Reply(request);
      this.#streams++;
      let isSettled = false;
      const settle = (outcome: () => Error | CarriedResponse | Promise<CarriedResponse>) => {
        if (isSettled) return;
        isSettled = true;
        withdraw();
        this.#streams--;
        // A connection that gave no answer may be dead, so later requests take another.
        if (!reply.status) this.#isShared = false;
        this.status = reply.status;
        stream.close(constants.NGHTTP2_CANCEL);
        if (!this.#isShared && this.#streams === 0) setImmediate(() => this.#session.destroy());
        const result = outcome();
        if (result instanceof Error) reject(result);
        else resolve(result);
      };
      const withdraw = cancellation.listen((reason) => settle(() => reason));
      const answer = () => (reply.stopped instanceof Error ? reply.stopped : reply.response('2', this.opened.tls));
      const isWhole = watchEnd(stream);
      let failure: Error | undefined;
      stream.on('response', (headers, _flags, raw: string[] = []) => {
        // The status comes first.
        const fields = raw.slice(2).map((text) => Buffer.from(text, 'latin1'));
        reply.begin(Number(headers[':status']), fields);
      });
      stream.on('data', (chunk: Buffer) => {
        reply.add(chunk);
        if (reply.stopped) settle(answer);
      });
      stream.on('end', () => isWhole() && reply.status && settle(answer));
      stream.on('error', (error) => {
        failure = error;
      });
      stream.on('close', () =>
        settle(() => {
          // A refused stream was never processed. That includes those after the last one that a GOAWAY names.
          const isRefused = stream.rstCode === constants.NGHTTP2_REFUSED_STREAM;
          const isStale = isReused && (this.#session.closed || this.#session.destroyed);
          if (isStale && !isRefused && !reply.status) this.limit.closed(this);
          if (again && !reply.status && (isRefused || (isStale && isSafeMethod(request.method)))) return again();
          // IIS asks for HTTP/1.1 where it wants a Windows login or a client's certificate.
          if (again && !reply.status && stream.rstCode === constants.NGHTTP2_HTTP_1_1_REQUIRED) return again(true);
          const reset = { code: 'ERR_HTTP2_STREAM_ERROR', message: 'the server ended the stream' };
          return networkError(failure ?? (this.#session.destroyed ? closedEarly : reset), this.where, reply.progress);
        }),
      );
    });
  }

  #send({ method, path, headers, body }: RawRequest): ClientHttp2Stream {
    const fields = Object.fromEntries(
      Object.entries(headers)
        .filter(([name, value]) => !isLeftOut(name, value))
        .map(fieldOf),
    );
    if (body !== undefined || /^(POST|PUT|PATCH)$/.test(method))
      fields['content-length'] ??= String(Buffer.byteLength(body ?? ''));
    const authority = headers.host ?? this.#origin.host;
    try {
      const stream = this.#session.request(
        { ...fields, ':method': method, ':path': path, ':authority': authority },
        { endStream: body === undefined },
      );
      return body === undefined ? stream : stream.end(body);
    } catch (error) {
      throw new Error(`the request cannot be sent: ${(error as Error).message}`);
    }
  }
}

/**
 * Whether the server finished the body. Node emits `end` for a stream that is reset, too, and the one sign of the
 * difference is that such a stream is closed before its data ends.
 */
function watchEnd(stream: ClientHttp2Stream): () => boolean {
  let isWhole = false;
  const push = stream.push.bind(stream);
  stream.push = (chunk, encoding) => {
    if (chunk === null && !stream.closed) isWhole = true;
    return push(chunk, encoding);
  };
  return () => isWhole;
}

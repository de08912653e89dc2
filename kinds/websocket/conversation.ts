import { isUtf8 } from 'node:buffer';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import WebSocket, { type ClientOptions } from 'ws';
import type { Target } from '../../environments/environment.ts';
import { jsonIn } from '../../environments/http/body.ts';
import { encodeHeaders } from '../../environments/http/client.ts';
import { MOST_HEADER_BYTES, responseTooLarge } from '../../environments/http/reply.ts';
import type { Sockets } from '../../environments/http/sockets.ts';
import { sha256 } from '../../manifest-schema/hash.ts';
import { networkError } from '../../runner/network/errors.ts';
import { limits } from '../../runner/values/limits.ts';

export const SWITCHED = 101;
export const NORMAL_CLOSE = 1000;

interface Script {
  url: URL;
  headers: Record<string, string>;
  tls: Target['tls'];
  protocols?: string[];
  send: string[];
  receive: number;
  /** Leaves it to the server to close. */
  awaitsClose: boolean;
}

/** One connection. Its fields are kept current, so that they outlive a timeout. */
export class Conversation {
  answer?: { status: number; headers: IncomingHttpHeaders };
  protocol?: string;
  close?: { code: number; reason: string };
  /** Until the last thing that the test waited for. */
  durationMs?: number;
  readonly received: Buffer[] = [];

  constructor(readonly script: Script) {}

  get messages(): unknown[] {
    return this.received.map((bytes) => {
      // Bytes are not shown, since a secret inside them could not be found.
      if (!isUtf8(bytes)) return { size: bytes.length, sha256: sha256(bytes) };
      const text = bytes.toString();
      const value = jsonIn(text);
      return value === undefined ? text : value;
    });
  }

  /** Ends when the upgrade is refused or the connection has closed. */
  async hold(sockets: Sockets): Promise<void> {
    const { url, tls, protocols, send, receive, awaitsClose } = this.script;
    const headers = encodeHeaders({ ...this.script.headers });
    const started = performance.now();
    const socket = await sockets.open(url, tls).catch((error) => {
      throw networkError(error, url.origin);
    });
    const client = new WebSocket(url, protocols, {
      headers,
      createConnection: () => socket,
      maxHeaderSize: MOST_HEADER_BYTES,
      maxPayload: limits.responseBytes,
      closeTimeout: 1000,
    } as ClientOptions);
    const stopClock = () => (this.durationMs ??= Math.round(performance.now() - started));
    const noteAnswer = ({ statusCode = 0, headers }: IncomingMessage) => {
      this.answer = { status: statusCode, headers: { ...headers } };
    };
    // The server's reply to a close shows that it has read all that was sent.
    const closeIfDone = () => {
      if (this.received.length < receive || awaitsClose) return;
      stopClock();
      client.close(NORMAL_CLOSE);
    };
    let size = 0;
    await new Promise<void>((resolve, reject) => {
      client
        .on('upgrade', noteAnswer)
        .on('unexpected-response', (_, response) => {
          noteAnswer(response);
          resolve();
        })
        .on('open', () => {
          this.protocol = client.protocol;
          for (const text of send) client.send(text);
          closeIfDone();
        })
        .on('message', (bytes: Buffer) => {
          if (this.received.length === receive) return;
          size += bytes.length;
          if (size > limits.responseBytes) return reject(responseTooLarge());
          this.received.push(bytes);
          closeIfDone();
        })
        .on('close', (code, reason) => {
          this.close = { code, reason: reason.toString() };
          resolve();
        })
        .on('error', (error: NodeJS.ErrnoException) => {
          if (error.code === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH') reject(responseTooLarge());
          else if (this.answer) reject(new Error(`the server broke the WebSocket protocol: ${error.message}`));
          else reject(networkError(error, url.origin));
        });
    });
    stopClock();
  }
}

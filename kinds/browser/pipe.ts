import type { Readable, Writable } from 'node:stream';
import type { ConnectOverCDPTransport } from 'playwright-core';
import { withReusableScript } from './injection.ts';

/** The DevTools protocol over Chromium's pipes: JSON messages, each ended by a NUL. No port is opened. */
export function pipeTransport(toBrowser: Writable, fromBrowser: Readable): ConnectOverCDPTransport {
  const transport: ConnectOverCDPTransport = {
    send: (message) => void toBrowser.write(`${JSON.stringify(withReusableScript(message))}\0`),
    close: () => void toBrowser.end(),
  };
  let unfinished = '';
  fromBrowser.setEncoding('utf8').on('data', (chunk: string) => {
    const messages = chunk.split('\0');
    messages[0] = unfinished + messages[0];
    unfinished = messages.pop() ?? '';
    // Playwright expects each message in a separate turn of the event loop.
    for (const message of messages) setImmediate(() => transport.onmessage?.(JSON.parse(message)));
  });
  fromBrowser.on('close', () => setImmediate(() => transport.onclose?.()));
  // A broken pipe also emits `close`, which is handled above.
  for (const pipe of [toBrowser, fromBrowser]) pipe.on('error', () => {});
  return transport;
}

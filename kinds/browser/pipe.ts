import type { Readable, Writable } from 'node:stream';
import type { ConnectOverCDPTransport } from 'playwright-core';

/** The DevTools protocol over Chromium's pipes: JSON messages, each ended by a NUL. No port is opened. */
export function pipeTransport(toBrowser: Writable, fromBrowser: Readable): ConnectOverCDPTransport {
  const transport: ConnectOverCDPTransport = {
    send: (message) => void toBrowser.write(`${JSON.stringify(message)}\0`),
    close: () => void toBrowser.end(),
  };
  let unfinished = '';
  fromBrowser.setEncoding('utf8').on('data', (chunk: string) => {
    const messages = chunk.split('\0');
    messages[0] = unfinished + messages[0];
    unfinished = messages.pop() ?? '';
    // Playwright counts on each message having a turn of the event loop to itself.
    for (const message of messages) setImmediate(() => transport.onmessage?.(JSON.parse(message)));
  });
  fromBrowser.on('close', () => setImmediate(() => transport.onclose?.()));
  // A broken pipe also closes, which is how it is reported.
  for (const pipe of [toBrowser, fromBrowser]) pipe.on('error', () => {});
  return transport;
}

import { isIP, type Socket } from 'node:net';
import type { PeerCertificate, TLSSocket } from 'node:tls';
import { withoutBrackets } from '../../runner/network/address.ts';
import { dial } from '../../runner/network/dial.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import type { Target } from '../environment.ts';

export type HttpVersion = '1.1' | '2';

export interface Handshake {
  certificate: PeerCertificate;
  protocol: string | null;
}

export interface Opened {
  socket: Socket;
  version: HttpVersion;
  tls?: Handshake;
}

/** Opens a connection that lasts until `ended`. Without a `version`, a TLS server chooses. */
export type Connector = (ended: Cancellation, version?: HttpVersion) => Promise<Opened>;

/** Not a network error, which a test may expect: the server is there. */
export class WrongVersion extends Error {
  constructor(origin: string, version?: HttpVersion) {
    super(`${origin} does not speak HTTP/${version ?? '1.1 or HTTP/2'}; check the target's url and httpVersion`);
  }
}

const offers = { '1.1': ['http/1.1'], '2': ['h2'], any: ['http/1.1', 'h2'] };

export const portOf = ({ port, protocol }: URL) => Number(port) || (protocol === 'https:' ? 443 : 80);

/** A TCP connection that lasts until `ended`. Destroying it is the only way to end a handshake that has stalled. */
export async function dialUntil(url: URL, ended: Cancellation): Promise<Socket> {
  const socket = await dial(withoutBrackets(url.hostname), portOf(url), ended);
  const withdraw = ended.listen(() => socket.destroy());
  return socket.once('close', withdraw).setKeepAlive(true, 60_000);
}

/** All of its connections share a TLS session. `name` is the host whose certificate is asked for. */
export function connectorTo(
  url: URL,
  tls: Target['tls'],
  { name = url.hostname, tunnel }: { name?: string; tunnel?: (ended: Cancellation) => Promise<Socket> } = {},
): Connector {
  const host = withoutBrackets(url.hostname);
  // A resumed session shows no certificate, so the one that it began with is kept beside it.
  let last: { session: Buffer; certificate: PeerCertificate } | undefined;
  return async (ended, version) => {
    const plain = await (tunnel ? tunnel(ended) : dialUntil(url, ended));
    if (url.protocol !== 'https:') return { socket: plain, version: version ?? '1.1' };

    const { connect } = await import('node:tls');
    const resumed = last;
    const servername = isIP(withoutBrackets(name)) ? undefined : name;
    const ALPNProtocols = offers[version ?? 'any'];
    const socket = connect({ ...tls, socket: plain, host, servername, ALPNProtocols, session: resumed?.session });
    await ended.race(handshake(socket, url, version));
    const certificate = resumed && socket.isSessionReused() ? resumed.certificate : socket.getPeerCertificate();
    const keep = (session?: Buffer) => {
      if (session) last = { session, certificate };
    };
    const protocol = socket.getProtocol();
    // Before TLS 1.3, the session comes with the handshake.
    if (protocol !== 'TLSv1.3') keep(socket.getSession());
    socket.on('session', keep);
    return { socket, version: socket.alpnProtocol === 'h2' ? '2' : '1.1', tls: { certificate, protocol } };
  };
}

function handshake(socket: TLSSocket, { origin }: URL, version?: HttpVersion): Promise<void> {
  const refused = () => new WrongVersion(origin, version);
  return new Promise((resolve, reject) => {
    socket.once('secureConnect', () =>
      version === '2' && socket.alpnProtocol !== 'h2' ? reject(refused()) : resolve(),
    );
    socket.on('error', (error: NodeJS.ErrnoException) =>
      reject(/NO_APPLICATION_PROTOCOL/.test(error.code ?? '') ? refused() : error),
    );
  });
}

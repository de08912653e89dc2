import type { LookupAddress } from 'node:dns';
import { connect, isIP, type Socket } from 'node:net';
import type { Cancellation } from '../process/cancellation.ts';

/** The delay before the next address is tried in parallel, as RFC 8305 (Happy Eyeballs) recommends. */
const headStartMs = 250;

/**
 * Connects to whichever of a host's addresses answers first. Node's `autoSelectFamily` abandons each address when it
 * starts the next, so it never reaches a host with high latency.
 */
export async function dial(host: string, port: number, cancellation: Cancellation): Promise<Socket> {
  const waiting = isIP(host) ? [host] : await cancellation.race(addressesOf(host));
  const sockets: Socket[] = [];
  const failures: Error[] = [];
  let timer: NodeJS.Timeout | undefined;
  let winner: Socket | undefined;
  const first = new Promise<Socket>((resolve, reject) => {
    const tryNext = () => {
      clearTimeout(timer);
      const address = waiting.shift();
      if (!address) return;
      const socket = connect({ host: address, port, noDelay: true }, () => resolve(socket));
      sockets.push(socket);
      socket.on('error', (error) => {
        if (failures.push(error) === sockets.length && waiting.length === 0) reject(failures[0]);
        else tryNext();
      });
      if (waiting.length > 0) timer = setTimeout(tryNext, headStartMs);
    };
    tryNext();
  });
  try {
    winner = await cancellation.race(first);
    return winner;
  } finally {
    waiting.length = 0;
    clearTimeout(timer);
    for (const socket of sockets) if (socket !== winner) socket.destroy();
  }
}

/** In the system's order, but alternating IPv6 and IPv4, since often a whole family is unreachable. */
async function addressesOf(host: string): Promise<string[]> {
  const { lookup, ADDRCONFIG } = await import('node:dns');
  // As Node does, since Windows finds no localhost with this hint while it is offline.
  const hints = process.platform === 'win32' ? 0 : ADDRCONFIG;
  const found = await new Promise<LookupAddress[]>((resolve, reject) =>
    lookup(host, { all: true, hints }, (error, addresses) => (error ? reject(error) : resolve(addresses))),
  );
  const turnOf = (entry: LookupAddress) => found.filter(({ family }) => family === entry.family).indexOf(entry);
  return found.toSorted((a, b) => turnOf(a) - turnOf(b)).map(({ address }) => address);
}

import { connect, createServer } from 'node:net';

/** A TCP relay that puts a port of this machine a round trip away, the connection's own handshake included. */
export function relayTo(port, roundTripMs) {
  const carry = (from, to, notBefore = 0) => {
    let last = Promise.resolve();
    const later = (act) => {
      const ms = Math.max(0, notBefore - performance.now()) + roundTripMs / 2;
      last = Promise.all([last, new Promise((resolve) => setTimeout(resolve, ms))]).then(act);
    };
    from.on('data', (chunk) => later(() => void to.write(chunk)));
    from.on('end', () => later(() => void to.end()));
    from.on('error', () => later(() => void to.destroy()));
  };
  const options = { noDelay: true, allowHalfOpen: true };
  return createServer(options, (near) => {
    const far = connect({ ...options, port, host: '127.0.0.1' });
    carry(near, far, performance.now() + roundTripMs);
    carry(far, near);
  });
}

import type { buildConnector } from 'undici';
// Not from undici's entry point, for the reasons in route.ts.
import buildConnect from 'undici/lib/core/connect.js';
import { dial } from '../../runner/network/dial.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import type { Target } from '../environment.ts';

/** Gives undici's `connect` option for a connection that lasts until `ended`. All share their TLS sessions. */
export function connectorWith(tls: Target['tls']): (ended: Cancellation) => buildConnector.connector {
  const secure = buildConnect({ ...tls, timeout: 0 });
  return (ended) => (options, callback) => {
    const isSecure = options.protocol === 'https:';
    dial(options.hostname, Number(options.port) || (isSecure ? 443 : 80), ended)
      .then((socket) => {
        // This is the only way to end a handshake that has stalled.
        const withdraw = ended.listen(() => socket.destroy());
        socket.once('close', withdraw).setKeepAlive(true, 60_000);
        if (isSecure) secure({ ...options, httpSocket: socket }, callback);
        else callback(null, socket);
      })
      .catch((error) => callback(error, null));
  };
}

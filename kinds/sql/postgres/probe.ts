import { once } from 'node:events';
import { connect } from 'node:net';
import type { Variables } from '../../../environments/environment.ts';
import { dial } from '../../../runner/network/dial.ts';
import { networkError } from '../../../runner/network/errors.ts';
import type { Cancellation } from '../../../runner/process/cancellation.ts';
import { readDatabaseUrl } from './url.ts';

/** Throws unless the server's port or socket takes a connection. */
export async function probeDatabase(url: string, limit: Cancellation, variables: Variables): Promise<void> {
  const { host = 'localhost', port = '5432' } = readDatabaseUrl(url, variables);
  try {
    const socket = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : await dial(host, Number(port), limit);
    if (socket.connecting) await once(socket, 'connect');
    socket.destroy();
  } catch (error) {
    throw limit.reason ?? networkError(error, `${host}:${port}`);
  }
}

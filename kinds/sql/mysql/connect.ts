import type { Socket } from 'node:net';
import { resolve } from 'node:path';
import type { Connection, SslOptions } from 'mysql2';
import type { Target } from '../../../environments/environment.ts';
import { readText } from '../../../manifest-schema/source/source.ts';
import { loadBuilt } from '../../../runner/files/installation.ts';
import { dial } from '../../../runner/network/dial.ts';
import type { Cancellation } from '../../../runner/process/cancellation.ts';
import { type Address, readUrl } from './url.ts';

const { createConnection } = loadBuilt<typeof import('./library.ts')>('mysql');

export interface Settings extends Omit<Address, 'sslMode' | 'files'> {
  ssl?: SslOptions;
  /** Whether a server that offers no TLS may be used without it. */
  isTlsOptional: boolean;
}

export interface Link {
  client: Connection;
  /** The TCP socket, under any TLS. */
  socket: Socket;
}

export function connectionSettings({ url, tls }: Pick<Target, 'url' | 'tls'>, directory: string): Settings {
  const { sslMode, files, ...address } = readUrl(url);
  const [ca, cert, key] = (['ca', 'cert', 'key'] as const).map(
    (part) => tls?.[part] ?? (files[part] && readText(resolve(directory, files[part]))),
  );
  const mode = sslMode ?? (ca ? 'VERIFY_IDENTITY' : 'PREFERRED');
  const rejectUnauthorized = Boolean(ca) || mode.startsWith('VERIFY');
  // Anyone can have a certificate from a public authority, so without one's own the name is checked too.
  const verifyIdentity = mode === 'VERIFY_IDENTITY' || (mode === 'VERIFY_CA' && !ca);
  const ssl = mode === 'DISABLED' ? undefined : { ca, cert, key, rejectUnauthorized, verifyIdentity };
  return { ...address, ssl, isTlsOptional: mode === 'PREFERRED' };
}

/** Connects and logs in. */
export async function connect(settings: Settings, cancellation: Cancellation): Promise<Link> {
  const { isTlsOptional, ...options } = settings;
  // The driver gives TLS no name for an IP address, and Node would then check the certificate against localhost.
  const socket = Object.assign(await dial(options.host, options.port, cancellation), { _host: options.host });
  try {
    const client = createConnection({
      ...options,
      stream: socket,
      connectTimeout: 0,
      // No server may ask for a file of this machine, and function names stay usable as aliases.
      flags: ['-LOCAL_FILES', '-IGNORE_SPACE'],
      rowsAsArray: true,
      supportBigNumbers: true,
      bigNumberStrings: true,
      dateStrings: true,
      jsonStrings: true,
      disableEval: true,
    });
    // The listener stays, since a connection may also be lost while idle.
    await cancellation.race(new Promise((done, fail) => client.on('error', fail).once('connect', done)));
    return { client, socket };
  } catch (error) {
    socket.destroy();
    if (!isTlsOptional || (error as { code?: string }).code !== 'HANDSHAKE_NO_SSL_SUPPORT') throw error;
    return connect({ ...settings, ssl: undefined, isTlsOptional: false }, cancellation);
  }
}

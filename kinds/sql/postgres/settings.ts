import { resolve } from 'node:path';
import type { ConnectionOptions, SecureVersion } from 'node:tls';
import type pg from 'pg';
import type { Environment, Target } from '../../../environments/environment.ts';
import { readText } from '../../../manifest-schema/source/source.ts';
import { type DatabaseParameters, readDatabaseUrl } from './url.ts';

/** The driver's settings, and the URL parameters that Verdict enforces itself. */
export interface Settings extends pg.ClientConfig {
  demands: Pick<DatabaseParameters, 'channel_binding' | 'require_auth' | 'target_session_attrs'>;
}

/**
 * The settings for a libpq-style URL: one for each way of connecting that its `sslmode` allows, in order.
 * The driver's own reading differs from libpq's, and never falls back. Throws `InvalidInput`.
 */
export function connectionSettings(
  { url, tls }: Pick<Target, 'url' | 'tls'>,
  { directory, variables }: Pick<Environment, 'directory' | 'variables'>,
): Settings[] {
  const given = readDatabaseUrl(url, variables, tls?.ca && 'verify-full');
  const { host = 'localhost', channel_binding, require_auth, target_session_attrs } = given;
  const attempts = host.startsWith('/') || given.sslmode === 'disable' ? [false] : tlsAttempts(given, tls, directory);
  return attempts.map((ssl) => ({
    host,
    port: Number(given.port ?? 5432),
    user: given.user,
    password: given.password,
    database: given.dbname,
    options: given.options,
    application_name: given.application_name ?? given.fallback_application_name ?? 'verdict',
    connectionTimeoutMillis: Number(given.connect_timeout ?? 0) * 1000,
    keepAlive: given.keepalives !== '0',
    keepAliveInitialDelayMillis: Number(given.keepalives_idle ?? 0) * 1000,
    ssl,
    sslnegotiation: ssl && given.sslnegotiation === 'direct' ? 'direct' : 'postgres',
    enableChannelBinding: Boolean(ssl) && (channel_binding === 'prefer' || channel_binding === 'require'),
    demands: { channel_binding, require_auth, target_session_attrs },
  }));
}

function tlsAttempts(given: DatabaseParameters, tls: Target['tls'], directory: string): (false | ConnectionOptions)[] {
  const file = (path?: string) => (path && path !== 'system' ? readText(resolve(directory, path)) : undefined);
  const verified: ConnectionOptions = {
    ca: tls?.ca ?? file(given.sslrootcert),
    ...(given.sslcertmode !== 'disable' && {
      cert: tls?.cert ?? file(given.sslcert),
      key: tls?.key ?? file(given.sslkey),
      passphrase: given.sslpassword,
    }),
    minVersion: given.ssl_min_protocol_version as SecureVersion,
    maxVersion: given.ssl_max_protocol_version as SecureVersion,
  };
  const chainOnly = { ...verified, checkServerIdentity: () => undefined };
  const encrypted = verified.ca ? chainOnly : { ...verified, rejectUnauthorized: false };
  switch (given.sslmode) {
    case 'allow':
      return [false, encrypted];
    case 'prefer':
      return [encrypted, false];
    case 'require':
      return [encrypted];
    case 'verify-ca':
      return [verified.ca ? chainOnly : verified];
    default:
      return [verified];
  }
}

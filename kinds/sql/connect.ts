import { resolve } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import pg from 'pg';
import { parse } from 'pg-connection-string';
import type { Environment, Target } from '../../environments/environment.ts';
import { readText } from '../../manifest-schema/source/source.ts';

type Place = Pick<Environment, 'directory' | 'variables'>;

/**
 * The driver's settings for a libpq-style URL: one for each way of connecting that its `sslmode` allows, in order.
 * The driver's own reading differs from libpq's, and never falls back.
 */
export function connectionSettings(
  { url, tls }: Pick<Target, 'url' | 'tls'>,
  { directory, variables }: Place,
): pg.ClientConfig[] {
  const [address = '', query] = url.split(/\?(.*)/s);
  const options = Object.fromEntries(new URLSearchParams(query?.replaceAll('+', '%2B')));
  const parsed = parse(address);
  const file = (name: string) =>
    options[name] && options[name] !== 'system' ? readText(resolve(directory, options[name])) : undefined;
  const identity = {
    ca: tls?.ca ?? file('sslrootcert'),
    cert: tls?.cert ?? file('sslcert'),
    key: tls?.key ?? file('sslkey'),
  };
  const base = {
    host: options.host ?? (parsed.host || variables.PGHOST || 'localhost'),
    port: Number(options.port ?? (parsed.port || variables.PGPORT || 5432)),
    user: options.user ?? (parsed.user || variables.PGUSER),
    password: options.password ?? (parsed.password || variables.PGPASSWORD),
    database: options.dbname ?? (parsed.database || variables.PGDATABASE),
    options: options.options,
    application_name: options.application_name ?? 'verdict',
  };
  const verified: ConnectionOptions = identity;
  const chainOnly = { ...identity, checkServerIdentity: () => undefined };
  const encrypted = identity.ca ? chainOnly : { ...identity, rejectUnauthorized: false };
  const modes: Record<string, (false | ConnectionOptions)[]> = {
    disable: [false],
    allow: [false, encrypted],
    prefer: [encrypted, false],
    require: [encrypted],
    'verify-ca': [identity.ca ? chainOnly : verified],
    'verify-full': [verified],
  };
  const implied =
    tls?.ca || options.sslrootcert === 'system' ? 'verify-full' : options.ssl === 'true' ? 'require' : undefined;
  const mode = options.sslmode ?? implied ?? variables.PGSSLMODE ?? 'prefer';
  if (!Object.hasOwn(modes, mode))
    throw new Error(`unknown sslmode "${mode}"; expected one of ${Object.keys(modes).join(', ')}`);
  return (base.host.startsWith('/') ? [false] : (modes[mode] ?? [])).map((ssl) => ({ ...base, ssl }));
}

/** Connects by the first settings that work, and moves them to the front for the next time. */
export async function connect(
  settings: pg.ClientConfig[],
  onClient: (client: pg.Client) => void = () => {},
): Promise<pg.Client> {
  let failure: unknown;
  for (const setting of [...settings]) {
    const client = new pg.Client(setting);
    // A lost connection also fails the query in flight, which is where it is reported.
    client.on('error', () => {});
    onClient(client);
    try {
      await client.connect();
      settings.sort((a, b) => Number(b === setting) - Number(a === setting));
      return client;
    } catch (error) {
      client.connection.stream.destroy();
      const { code = '', message } = error as Error & { code?: string };
      if (!/does not support SSL/.test(message) || !failure) failure = error;
      if (!/SSL|TLS|certificate/i.test(code + message) && code !== '28000') break;
    }
  }
  throw failure;
}

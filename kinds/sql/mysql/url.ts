/** Reads a mysql:// URL. Each parameter is honoured or refused: a dropped one may be a safeguard. */

import { unescape as percentDecode } from 'node:querystring';
import { firstProblem, InvalidInput } from '../../../manifest-schema/problems.ts';
import { withoutBrackets } from '../../../runner/network/address.ts';

const modes = ['DISABLED', 'PREFERRED', 'REQUIRED', 'VERIFY_CA', 'VERIFY_IDENTITY'] as const;
export type SslMode = (typeof modes)[number];

export interface Address {
  host: string;
  port: number;
  user: string;
  password: string;
  database: string;
  sslMode?: SslMode;
  /** Paths of PEM files. */
  files: { ca?: string; cert?: string; key?: string };
}

/** The ways in which clients ask for TLS, by the parameter's name in lower case and without - or _. */
const modesBy = new Map<string, Record<string, SslMode>>([
  ['sslmode', Object.fromEntries(modes.map((mode) => [mode, mode]))],
  ['ssl', { true: 'VERIFY_IDENTITY', false: 'DISABLED' }],
  ['sslaccept', { strict: 'VERIFY_IDENTITY', accept_invalid_certs: 'REQUIRED' }],
]);

/** Why a URL cannot be used, in words that quote no secret. */
export function urlProblem(url: string): string | undefined {
  try {
    readUrl(url);
    return undefined;
  } catch (error) {
    return firstProblem(error);
  }
}

/** Throws `InvalidInput`. */
export function readUrl(url: string): Address {
  const parsed = URL.parse(url);
  // A ? in a password makes the user look like a host, and the rest like a parameter.
  if (!parsed?.hostname || parsed.hash || (!parsed.username && parsed.search.includes('@')))
    throw new InvalidInput(
      'the database URL is malformed; give a host, and percent-encode any # / ? or @ in its password',
    );
  if (parsed.hostname.includes(',')) throw new InvalidInput('several hosts in one database URL are not supported');
  const address: Address = {
    host: withoutBrackets(parsed.hostname),
    port: Number(parsed.port || 3306),
    user: percentDecode(parsed.username),
    password: percentDecode(parsed.password),
    database: percentDecode(parsed.pathname.slice(1)),
    files: {},
  };
  for (const [name, value] of parsed.searchParams) take(address, name, value);
  return address;
}

function take(address: Address, written: string, value: string): void {
  const name = written.toLowerCase().replace(/[-_]/g, '');
  const where = `${/^[\w.-]{1,40}$/.test(written) ? `"${written}"` : 'a parameter'} in the database URL`;
  const choices = modesBy.get(name);
  if (choices) {
    const [, mode] = Object.entries(choices).find(([choice]) => choice.toLowerCase() === value.toLowerCase()) ?? [];
    if (!mode) throw new InvalidInput(`${where} must be one of ${Object.keys(choices).join(', ')}`);
    if (mode !== (address.sslMode ?? mode)) throw new InvalidInput(`${where} contradicts an earlier parameter`);
    address.sslMode = mode;
  } else if (/^ssl(ca|cert|key)$/.test(name)) {
    if (!value) throw new InvalidInput(`${where} must name a file`);
    address.files[name.slice(3) as keyof Address['files']] = value;
  } else if (name !== 'charset') throw new InvalidInput(`${where} is not supported`);
  else if (!/^utf8(mb4)?$/i.test(value)) throw new InvalidInput(`${where} must be utf8mb4`);
}

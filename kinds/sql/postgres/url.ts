/** Reads a database URL as libpq does. Each parameter is honoured or refused: a dropped one may be a safeguard. */
import { unescape as percentDecode } from 'node:querystring';
import type { Variables } from '../../../environments/environment.ts';
import { firstProblem, InvalidInput } from '../../../manifest-schema/problems.ts';
import { didYouMean } from '../../../manifest-schema/suggest.ts';

/** What is wrong with a value, if anything is. It never quotes the value. */
type Rule = (value: string) => string | undefined;

const any: Rule = () => undefined;
const unsupported: Rule = () => 'is not supported';
const like =
  (pattern: RegExp, what: string): Rule =>
  (value) =>
    pattern.test(value) ? undefined : `must be ${what}`;
const oneOf =
  (...values: string[]): Rule =>
  (value) =>
    values.includes(value) ? undefined : `must be ${values.length > 1 ? 'one of ' : ''}${values.join(', ')}`;

const seconds = like(/^\d{1,6}$/, 'a whole number of seconds');
const tlsVersion = oneOf('TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3');
const method = '(none|password|md5|scram-sha-256|gss|sspi|oauth)';

/** By name: the rule, and the variable that stands in for the parameter. */
const parameters = {
  host: [like(/^[^,]*$/, 'a single host'), 'PGHOST'],
  port: [(value) => (/^\d*$/.test(value) && Number(value) < 65_536 ? undefined : 'must be a single port'), 'PGPORT'],
  user: [any, 'PGUSER'],
  password: [any, 'PGPASSWORD'],
  dbname: [any, 'PGDATABASE'],
  options: [any, 'PGOPTIONS'],
  application_name: [any, 'PGAPPNAME'],
  fallback_application_name: [any],
  connect_timeout: [seconds, 'PGCONNECT_TIMEOUT'],
  keepalives: [oneOf('0', '1')],
  keepalives_idle: [seconds],
  target_session_attrs: [
    oneOf('any', 'read-write', 'read-only', 'primary', 'standby', 'prefer-standby'),
    'PGTARGETSESSIONATTRS',
  ],
  channel_binding: [oneOf('disable', 'prefer', 'require'), 'PGCHANNELBINDING'],
  require_auth: [
    like(new RegExp(`^(!?)${method}(,\\1${method})*$`), 'a list of methods, such as scram-sha-256 or !password,!md5'),
    'PGREQUIREAUTH',
  ],
  sslmode: [oneOf('disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'), 'PGSSLMODE'],
  ssl: [oneOf('true', 'false', '1', '0')],
  requiressl: [oneOf('0', '1'), 'PGREQUIRESSL'],
  sslnegotiation: [oneOf('postgres', 'direct'), 'PGSSLNEGOTIATION'],
  sslrootcert: [any, 'PGSSLROOTCERT'],
  sslcert: [any, 'PGSSLCERT'],
  sslkey: [any, 'PGSSLKEY'],
  sslpassword: [any],
  sslcertmode: [oneOf('allow', 'disable'), 'PGSSLCERTMODE'],
  ssl_min_protocol_version: [tlsVersion, 'PGSSLMINPROTOCOLVERSION'],
  ssl_max_protocol_version: [tlsVersion, 'PGSSLMAXPROTOCOLVERSION'],

  // These may ask only for what is done anyway.
  client_encoding: [like(/^(utf-?8|unicode|auto)$/i, 'UTF8')],
  gssencmode: [oneOf('disable', 'prefer'), 'PGGSSENCMODE'],
  gssdelegation: [oneOf('0')],
  load_balance_hosts: [oneOf('disable')],
  min_protocol_version: [oneOf('3.0'), 'PGMINPROTOCOLVERSION'],
  max_protocol_version: [oneOf('3.0', '3.2', 'latest')],
  replication: [oneOf('false', 'off', 'no', '0')],
  sslcompression: [oneOf('0')],
  sslsni: [oneOf('1'), 'PGSSLSNI'],
  uselibpqcompat: [oneOf('true')],
  schema: [like(/^public$/, 'public; for another, write options=-csearch_path%3DNAME')],

  // Hosted providers add these for Prisma's pool and for their own counting. They ask nothing of a connection.
  pgbouncer: [any],
  connection_limit: [any],
  pool_timeout: [any],
  statement_cache_size: [any],
  supa: [any],
  workaround: [any],

  // Listed for their variables, which say where to connect or whom to trust.
  hostaddr: [unsupported, 'PGHOSTADDR'],
  service: [unsupported, 'PGSERVICE'],
  requirepeer: [unsupported, 'PGREQUIREPEER'],
  sslcrl: [unsupported, 'PGSSLCRL'],
  sslcrldir: [unsupported, 'PGSSLCRLDIR'],
} satisfies Record<string, [Rule, string?]>;

type Name = keyof typeof parameters;
export type DatabaseParameters = Partial<Record<Name, string>>;

const names = Object.keys(parameters) as Name[];

/** Why a URL cannot be used, in words that quote no secret. With `variables`, the `PG…` ones are checked too. */
export function databaseUrlProblem(url: string, variables: Variables = {}): string | undefined {
  try {
    readDatabaseUrl(url, variables);
    return undefined;
  } catch (error) {
    return firstProblem(error);
  }
}

/** What a URL and the variables say, with `sslmode` standing for all that bears on it. Throws `InvalidInput`. */
export function readDatabaseUrl(url: string, variables: Variables, defaultMode?: string): DatabaseParameters {
  const given: DatabaseParameters = {};
  const take = (name: Name, value: string, where: string) => {
    const problem = parameters[name][0](value);
    if (problem) throw new InvalidInput(`${where} ${problem}`);
    if (value) given[name] = value;
  };
  for (const [name, value] of writtenIn(url)) take(name, value, `"${name}" in the database URL`);
  if (/^(false|0)$/.test(given.ssl ?? '')) given.sslmode ??= 'disable';
  else given.sslmode ??= given.sslrootcert === 'system' ? 'verify-full' : defaultMode;
  for (const name of names) {
    const [, variable] = parameters[name];
    const value = variable && variables[variable];
    if (value && !given[name]) take(name, value, `the variable ${variable}`);
  }
  return { ...given, sslmode: sslModeOf(given) };
}

/** The parts of the address, then the parameters, which win. */
function writtenIn(url: string): [Name, string][] {
  const [address = '', query = ''] = url.split(/\?(.*)/s);
  // A URL may have a user and no host, which the URL standard does not allow.
  const parsed = URL.parse(address.replace(/@(?=\/|$)/, '@no-host.invalid'));
  if (parsed?.hostname.includes(',') || /^[^@]*(@[^@]*)?:\d+,[^@]*$/.test(address))
    throw new InvalidInput('several hosts in one database URL are not supported');
  // A ? or / in a password makes the user look like a host, and what is before it like a port.
  const isSplit = /^[^@]*:\d*$/.test(address) ? query.includes('@') : parsed?.pathname.includes('@');
  if (!parsed || isSplit || address.includes('#'))
    throw new InvalidInput('the database URL is malformed; percent-encode any # / ? or @ in its password');
  const { hostname, port, username: user, password, pathname } = parsed;
  const host = hostname.replace(/^no-host\.invalid$|^\[|\]$/g, '');
  const written = Object.entries({ host, port, user, password, dbname: pathname.slice(1) });
  let followsPassword = false;
  for (const pair of query.split('&').filter(Boolean)) {
    const [encoded = '', value = ''] = pair.split(/=(.*)/s);
    const name = percentDecode(encoded);
    if (!Object.hasOwn(parameters, name)) throw unknownParameter(name, followsPassword);
    followsPassword = name.endsWith('password');
    written.push([name, value]);
  }
  return written.map(([name, value]) => [name as Name, percentDecode(value)]);
}

function unknownParameter(name: string, followsPassword: boolean): InvalidInput {
  // What looks like a name may be the rest of a password.
  const isName = followsPassword ? names.includes(name.toLowerCase() as Name) : /^[\w.-]{1,40}$/.test(name);
  return new InvalidInput(
    isName
      ? `"${name}" in the database URL is not supported${didYouMean(name, names)}`
      : `the database URL has a parameter that is not supported${followsPassword ? ' after its password; percent-encode any & in that' : ''}`,
  );
}

/** Where parameters differ on how safe a connection must be, the stricter wins; a plain contradiction is refused. */
function sslModeOf(given: DatabaseParameters): string {
  const { sslmode, sslrootcert } = given;
  const conflict = (other: string) => new InvalidInput(`the database's sslmode=${sslmode} contradicts its ${other}`);
  if (sslrootcert === 'system') {
    if (sslmode && sslmode !== 'verify-full') throw conflict('sslrootcert=system, which needs verify-full');
    return 'verify-full';
  }
  const demand = (['ssl', 'requiressl', 'sslnegotiation', 'channel_binding'] as const).find((name) =>
    /^(true|1|direct|require)$/.test(given[name] ?? ''),
  );
  if (demand && sslmode === 'disable') throw conflict(`${demand}=${given[demand]}`);
  return demand && !sslmode?.startsWith('verify') ? 'require' : (sslmode ?? 'prefer');
}

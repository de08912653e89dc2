import { resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import type { Registry, TargetDefinition } from '../kinds/definition.ts';
import { scopes } from '../manifest-schema/scopes.ts';
import { isSensitiveName } from '../manifest-schema/secret-names.ts';
import type { TargetDescription } from '../manifest-schema/types.ts';
import { forEachString } from '../runner/values/values.ts';
import { isHttp } from './addresses.ts';
import type { Target, TargetBase } from './environment.ts';
import { credentialsInHeader, empty, readAuth } from './read-auth.ts';
import type { Resolver } from './resolver.ts';
import { TargetReader } from './target-reader.ts';
import { readBeside, readValues } from './target-values.ts';

/** Reads one target's variables and files. `url` replaces the address that the description gives. */
export async function resolveTarget(
  name: string,
  written: TargetDescription,
  registry: Registry,
  resolver: Resolver,
  url?: string,
): Promise<Target> {
  const { type, concurrency, readyTimeoutMs } = written;
  const definition = registry.targetTypes.get(type) as TargetDefinition<TargetBase>;
  const target: TargetBase = {
    ...{ name, type, concurrency, readyTimeoutMs },
    ...{ url: '', lacks: {}, values: new Map(), unset: new Map(), headers: {}, secretHeaders: [] },
  };
  const reader = new TargetReader(target, written, resolver);
  const hasValues = (written.vars ?? written.secrets ?? written.envFile) !== undefined;
  if (scopes.has(name) && hasValues)
    reader.findings.report([], `"${name}" is taken by placeholders; name the target otherwise`);
  await readValues(target, written, reader.findings.base, resolver);
  if (target.envFile) target.envFile.url = url;

  const address = (reader.fill('url', 'anything', url === undefined ? written.url : '') || url)?.trim();
  const problem = address && readUrl(reader, address, definition.schemes);
  if (problem) reader.findings.report(['url'], `the URL of "${name}" ${problem}`);
  if (!address && (url ?? written.url) !== undefined) reader.lack('anything', 'url', empty);
  const module = reader.fill('module', 'anything', url === undefined ? written.module : '');
  if (module) {
    target.module = resolve(resolver.directory, module);
    resolver.files.push(target.module);
  }
  target.healthCheck = reader.fill('healthCheck');
  resolver.keepSecretsOfUrl(target.healthCheck);
  // Escape placeholders without a scope, such as ${PORT}, so that the shell expands them.
  for (const field of ['setup', 'start', 'teardown'] as const)
    target[field] = reader.fill(field, 'anything', written[field]?.replace(/(?<!\$)\$\{(?![\w-]+\.\w)/g, '$$$&'));
  readHeaders(reader);
  readAuth(reader);
  readTls(reader);

  await definition.read?.(target, reader);
  for (const field of Object.keys(definition.fields.properties ?? {}))
    if (!reader.filled.has(field)) Object.assign(target, { [field]: reader.fill(field) });
  for (const field of definition.secretFields ?? [])
    forEachString(target[field as keyof TargetBase], (text) => resolver.keepSecret(text));
  return target as Target;
}

/** Sets the URL, or returns its problem. The message never quotes the URL, which may hold a password. */
function readUrl({ target, resolver }: TargetReader, address: string, schemes: string[]): string | undefined {
  const starts = schemes.map((scheme) => `${scheme}://`);
  if (!starts.some((start) => address.toLowerCase().startsWith(start)))
    return `must start with a scheme: ${starts.join(' or ')}`;
  // Other schemes may leave the host out, and never have an @ after it.
  const url = URL.parse(isHttp(address) ? address : address.replace(/@(?=\/|\?|$)/, '@host'));
  if (!url || (!isHttp(address) && /@/.test(url.pathname + url.hash)))
    return 'is malformed; percent-encode any # / ? or @ in its password';
  resolver.keepSecretsOfUrl(url.href);
  target.url = isHttp(address) ? url.origin + url.pathname.replace(/\/+$/, '') + url.search : address;
  if (!isHttp(address) || !(url.username || url.password)) return;
  target.auth = { type: 'basic', username: percentDecode(url.username), password: percentDecode(url.password) };
  if (!url.password) resolver.keepSecret(target.auth.username);
}

function readHeaders(reader: TargetReader): void {
  const { target, written, findings, resolver } = reader;
  target.writtenHeaders = { authorization: written.auth };
  for (const [header, template] of Object.entries(written.headers ?? {})) {
    target.writtenHeaders[header.toLowerCase()] = template;
    const named = isSensitiveName(header, 'header');
    const at = [...findings.base, 'headers', header];
    const { value, unset, readsSecret } = resolver.fill(template, at, { owner: target, secret: named });
    const secret = named || readsSecret;
    if (unset) reader.lack(secret ? 'credentials' : 'anything', `header ${header}`, unset);
    if (value !== undefined) target.headers[header.toLowerCase()] = value;
    if (secret) target.secretHeaders.push(header.toLowerCase());
    if (named && value) for (const part of credentialsInHeader(value)) resolver.keepSecret(part);
  }
}

function readTls(reader: TargetReader): void {
  const { target, findings, resolver } = reader;
  for (const [part, source] of Object.entries(reader.fill<Record<string, string>>('tls') ?? {})) {
    const pem = source.includes('-----BEGIN') ? source : readBeside(source, [...findings.base, 'tls', part], resolver);
    if (pem !== undefined && !pem.includes('-----BEGIN'))
      findings.report(['tls', part], 'this file is not in the PEM format');
    target.tls = { ...target.tls, [part]: pem };
  }
  resolver.keepSecret(target.tls?.key?.replace(/-----[^\n]*-----/g, ''));
}

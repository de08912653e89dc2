import { resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { checkBrowserStep, checkChoice } from '../manifest-schema/browser-rules.ts';
import { isSensitiveName } from '../manifest-schema/secret-names.ts';
import type { Auth, BrowserStep, TargetDescription } from '../manifest-schema/types.ts';
import { databaseUrlProblem } from './database-url.ts';
import type { Target } from './environment.ts';
import type { Resolved, Resolver } from './resolver.ts';
import { readBeside, readValues } from './target-values.ts';

type AnyDescription = Partial<Omit<Target, 'lacks' | 'values' | 'unset' | 'secretHeaders' | 'envFile'>>;

/** Only a default or a literal can be so, since an empty variable counts as unset. */
const empty = { reason: 'it is empty', intended: true };
const plainFields = ['view', 'model', 'system', 'tools', 'healthCheck'] as const;

/** Reads one target's variables and files. `url` replaces the address that the description gives. */
export async function resolveTarget(name: string, description: TargetDescription, resolver: Resolver, url?: string) {
  const written: AnyDescription = description;
  const segments = ['targets', name];
  const { type, concurrency, protocol, stream, maxTokens, readyTimeoutMs } = written as Target;
  const target: Target = {
    ...{ name, type, concurrency, protocol, stream, maxTokens, readyTimeoutMs },
    ...{ url: '', lacks: {}, values: new Map(), unset: new Map(), headers: {}, secretHeaders: [] },
  };
  const lack = (stops: keyof Target['lacks'], what: string, why: NonNullable<Resolved<unknown>['unset']>) => {
    target.lacks[stops] ??= { name, ...why, reason: `the target "${name}" lacks its ${what}: ${why.reason}` };
  };
  const fill = <T>(value: T, field: string, stops: keyof Target['lacks'] = 'anything'): T | undefined => {
    const filled = resolver.fill(value, [...segments, field], { owner: target });
    if (filled.unset) lack(stops, field, filled.unset);
    return filled.value;
  };

  if (['env', 'captured', 'run'].includes(name))
    resolver.report(segments, `"${name}" is taken by placeholders; name the target otherwise`);
  if (type === 'endpoints') checkChoice(written, ['module', 'url'], true, segments, resolver.findings);
  await readValues(target, description, segments, resolver);
  if (target.envFile) target.envFile.url = url;

  const address = (url ?? fill(written.url, 'url'))?.trim();
  if (address === '') lack('anything', 'url', empty);
  else if (address) readUrl(target, address, (message) => resolver.report([...segments, 'url'], message), resolver);
  const module = url === undefined && fill(written.module, 'module');
  if (module) {
    target.module = resolve(resolver.directory, module);
    resolver.files.push(target.module);
  }
  for (const field of plainFields) Object.assign(target, { [field]: fill(written[field], field) });
  for (const path of [target.view, target.healthCheck]) resolver.keepSecretsOfUrl(path);
  // In a command, ${PORT} is the shell's.
  for (const field of ['setup', 'start', 'teardown'] as const)
    target[field] = fill(written[field]?.replace(/(?<!\$)\$\{(?![\w-]+\.\w)/g, '$$$&'), field);

  target.writtenHeaders = { authorization: written.auth };
  for (const [header, template] of Object.entries(written.headers ?? {})) {
    target.writtenHeaders[header.toLowerCase()] = template;
    const named = isSensitiveName(header, 'header');
    const { value, unset, readsSecret } = resolver.fill(template, [...segments, 'headers', header], {
      owner: target,
      secret: named,
    });
    const secret = named || readsSecret;
    if (unset) lack(secret ? 'credentials' : 'anything', `header ${header}`, unset);
    if (value !== undefined) target.headers[header.toLowerCase()] = value;
    if (secret) target.secretHeaders.push(header.toLowerCase());
    if (named && value) for (const part of credentialsInHeader(value)) resolver.keepSecret(part);
  }
  if (written.auth) target.auth = fill(written.auth, 'auth', 'credentials');
  if (target.auth)
    readAuth(target, target.auth, (message) => resolver.report([...segments, 'auth', 'tokenUrl'], message), resolver);

  written.signIn?.forEach((step, index) => {
    checkBrowserStep(step, [...segments, 'signIn', index], resolver.findings);
  });
  target.signIn = fill(written.signIn, 'signIn', 'signIn');
  for (const step of target.signIn ?? []) resolver.keepSecret(passwordTypedBy(step));

  for (const [part, source] of Object.entries(fill(written.tls, 'tls') ?? {})) {
    const pem = source.includes('-----BEGIN') ? source : readBeside(source, [...segments, 'tls', part], resolver);
    if (pem !== undefined && !pem.includes('-----BEGIN'))
      resolver.report([...segments, 'tls', part], 'this file is not in the PEM format');
    target.tls = { ...target.tls, [part]: pem };
  }
  resolver.keepSecret(target.tls?.key?.replace(/-----[^\n]*-----/g, ''));
  return target;
}

function readUrl(target: Target, address: string, report: (message: string) => void, resolver: Resolver): void {
  const isDatabase = target.type === 'postgres';
  // The value is not quoted, as it may hold a password.
  if (!(isDatabase ? /^postgres(ql)?:\/\//i : /^https?:\/\//i).test(address)) {
    report(
      `the URL of "${target.name}" must start with a scheme: ${isDatabase ? 'postgres://' : 'http:// or https://'}`,
    );
    return;
  }
  const url = URL.parse(isDatabase ? address.replace(/@(?=\/|\?|$)/, '@host') : address);
  if (!url || (isDatabase && /@/.test(url.pathname + url.hash))) {
    report(`the URL of "${target.name}" is malformed; percent-encode any # / ? or @ in its password`);
    return;
  }
  resolver.keepSecretsOfUrl(url.href);
  if (isDatabase) {
    const problem = databaseUrlProblem(address, resolver.variables);
    if (problem) report(`the target "${target.name}" cannot be used: ${problem}`);
    target.url = address;
    return;
  }
  if (url.username || url.password) {
    target.auth = { type: 'basic', username: percentDecode(url.username), password: percentDecode(url.password) };
    if (!url.password) resolver.keepSecret(target.auth.username);
  }
  target.url = url.origin + url.pathname.replace(/\/+$/, '') + url.search;
}

function readAuth(target: Target, auth: Auth, reportUrl: (message: string) => void, resolver: Resolver): void {
  const secret = auth.type === 'basic' ? auth.password : auth.type === 'bearer' ? auth.token : auth.clientSecret;
  resolver.keepSecret(secret);
  if (secret === '' && auth.type !== 'basic')
    target.lacks.credentials ??= {
      ...empty,
      name: target.name,
      reason: `the target "${target.name}" lacks its auth: it is empty`,
    };
  if (auth.type === 'oauth2') resolver.keepSecretsOfUrl(auth.tokenUrl);
  if (auth.type === 'oauth2' && !(/^https?:\/\//i.test(auth.tokenUrl) && URL.canParse(auth.tokenUrl))) {
    reportUrl('"tokenUrl" must start with a scheme: http:// or https://');
  }
}

/** The secret parts of a header's value: without `Bearer`, and each cookie's value. */
export function credentialsInHeader(value: string): string[] {
  const bare = value.replace(/^(Bearer|Basic|Token|ApiKey) +/i, '');
  const cookies = bare.split(/; */).map((pair) => pair.slice(pair.indexOf('=') + 1));
  return [bare, ...cookies.filter((cookie) => cookie.length >= 8)];
}

const passwordTypedBy = (step: BrowserStep) =>
  step.action === 'fill' && isSensitiveName(JSON.stringify(step.element), 'signIn') ? step.value : undefined;

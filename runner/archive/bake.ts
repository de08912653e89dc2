import { resolve } from 'node:path';
import type { Environment } from '../../environments/environment.ts';
import { literalSecretsOf } from '../../environments/load.ts';
import { isPluginPath } from '../../environments/plugin-path.ts';
import { isSecretVariable, Resolver } from '../../environments/resolver.ts';
import { Secrets } from '../../environments/secrets.ts';
import type { Registry } from '../../kinds/definition.ts';
import { credentialIn, looksRandom } from '../../manifest-schema/credentials.ts';
import { secretsIn } from '../../manifest-schema/in-text/secrets-in.ts';
import type { Finding } from '../../manifest-schema/problems.ts';
import type { EnvironmentFile, PathSegments } from '../../manifest-schema/types.ts';
import { variableOf } from '../process/variables.ts';
import { forEachString, mapChildren, withDigits } from '../values/values.ts';

const mapStrings = (
  value: unknown,
  change: (text: string, segments: PathSegments) => unknown,
  segments: PathSegments = [],
): unknown =>
  typeof value === 'string'
    ? change(value, segments)
    : mapChildren(value, (child, key) => mapStrings(child, change, [...segments, key]));

/** The places where a description holds a secret itself, be it only as a variable's default. */
export async function literalSecrets(description: EnvironmentFile, registry: Registry): Promise<Finding[]> {
  // Replace placeholders with a stand-in that keeps URLs valid. Any secret found after that was written literally.
  const standIn = '64999';
  const typeAt = ([, name]: PathSegments) => registry.targetTypes.get(description.targets?.[String(name)]?.type ?? '');
  const webhooks = ['slackWebhook', 'channels', 'heartbeatUrl'];
  const hollow = mapStrings(description, (text, segments) => {
    if (segments[2] === 'envFile' || (segments[2] === 'tls' && !text.includes('-----BEGIN'))) return undefined;
    const channel = segments[1] === 'channels' ? description.alerts?.channels?.[Number(segments[2])] : undefined;
    const scheme = `${channel?.type === 'email' ? 'smtp' : (typeAt(segments)?.schemes[0] ?? 'http')}://h`;
    const isUrl = /^(url|slackWebhook)$|Url$/.test(String(segments.at(-1)));
    // An empty field turns a channel off, and its other fields would go unread.
    const filled = channel ? text.replaceAll(':-}', '}') || standIn : text;
    return filled.replace(
      /(?<!\$)\$\{[\w.-]+(\s*\|[^{}]*)?\}/g,
      (_, __, at) => (at === 0 && isUrl ? scheme : '') + standIn,
    );
  }) as EnvironmentFile;
  const literals = new Secrets(
    (await literalSecretsOf(hollow, registry)).filter((secret) => !secret.includes(standIn)),
  );
  const findings: Finding[] = [];
  const report = (segments: PathSegments) =>
    findings.push({
      segments,
      message: 'this is a literal secret, which an archive must not hold; write ${env.NAME} here',
    });
  const mayBeSecret =
    /^(secrets|password|token|clientSecret|request|params|headers|url|tokenUrl|signIn|tls|healthCheck|view|vars)$/;
  forEachString(withDigits(description), (text, segments) => {
    const secretFields = [...webhooks, ...(typeAt(segments)?.secretFields ?? [])];
    const isSuspect =
      segments.some((key) => mayBeSecret.test(String(key)) || secretFields.includes(String(key))) ||
      /\$\{env\.[^}]*:-/.test(text);
    const hollowText = text.replace(/\$\{[\w.-]+(\s*\|[^{}]*)?\}/g, '${}');
    const [, , field, key = ''] = segments.map(String);
    const isNamed = field === 'secrets' || (field === 'vars' && isSecretVariable(key));
    const assigned = Array.from(hollowText.matchAll(/(\w+)=["']?[^\s$"'&]{4}/g), ([, name = '']) => name);
    const holdsOne =
      (isNamed && /\w{8}/.test(hollowText.replace(/\$\{env\.\w+:-/g, ''))) || assigned.some(isSecretVariable);
    if (holdsOne || credentialIn(hollowText) || (isSuspect && literals.occursIn(text))) report([...segments]);
  });
  return findings;
}

/**
 * Where an address or a setting stands. A variable anywhere else might be a secret, and is never baked. Nor is a label's:
 * that tests may write where the archive was packed does not mean that they may where it runs.
 */
const bakeable =
  /^(name|watchdog\.(?!heartbeatUrl)(\w+|schedules\.\d+\.every)|alerts\.statusUrl|targets\.[\w-]+\.(url|view|model|healthCheck|vars\..*|auth\.(tokenUrl|scope)))$/;

/** Whether a setting holds a secret, even if its target lacks a value and so has not made it known. */
function holdsSecret(text: string): boolean {
  const resolver = new Resolver({}, '.');
  resolver.keepSecretsOfUrl(text.replace(/\$\{[^}]*\}/g, ''));
  const [, path = ''] = /:\/\/[^/]*([^?#]*)/.exec(text) ?? [];
  // In a database's URL, a user without a password is only a name. Over HTTP it may be a token.
  const hasUser = /:\/\/[^/]*@/.test(text.replace(/^(?!https?:)[\w+]+:\/\/[^:@]*@/, ''));
  return resolver.secrets.size > 0 || hasUser || looksRandom(path) || secretsIn(text).length > 0;
}

/**
 * The description as an archive holds it. Today's addresses become the defaults of their variables, and secrets stay
 * references. `carry` copies a file into the archive and gives its path there.
 */
export function bake(
  description: EnvironmentFile,
  environment: Environment,
  carry: (file: string, home: string, part: string) => string,
): EnvironmentFile {
  const { secrets } = environment;
  const valueNow = (text: string) =>
    text.replace(
      /\$\{env\.([\w.-]+)(?::-([^}]*))?\}/g,
      (whole, name, fallback) => variableOf(environment.variables, name) || (fallback ?? whole),
    );
  return mapStrings(description, (text, segments) => {
    const [section, name = '', field, part = ''] = segments.map(String);
    if (section === 'plugins')
      return isPluginPath(text) ? carry(resolve(environment.directory, text), `plugins/${name}`, 'module') : text;
    const isPath =
      section === 'targets' &&
      (field === 'module' ||
        field === 'envFile' ||
        (field === 'tls' && text !== '' && !valueNow(text).includes('-----BEGIN')));
    if (isPath && !valueNow(text).includes('${')) {
      const file = resolve(environment.directory, valueNow(text));
      if (field === 'module' || (field === 'tls' && part !== 'key'))
        return carry(file, `targets/${name}`, part || 'module');
      // Env files and private keys hold secrets, so the archive refers to them and does not copy them.
      const variable =
        /^\$\{env\.(\w+)[^}]*\}$/.exec(text)?.[1] ??
        `VERDICT_${name}_${field === 'tls' ? 'TLS_KEY' : 'ENV_FILE'}`.toUpperCase().replaceAll('-', '_');
      return `\${env.${variable}:-${file}}`;
    }
    if (!bakeable.test(segments.join('.'))) return text;
    const isNamed = field === 'vars' && segments.slice(3).some((key) => isSecretVariable(String(key)));
    const mayHoldSecret = isNamed || secrets.occursIn(valueNow(text)) || holdsSecret(valueNow(text));
    return text.replace(/(?<!\$)\$\{env\.([\w.-]+)(?::-[^}]*)?\}/g, (whole, variable) => {
      const value = variableOf(environment.variables, variable);
      return !value || mayHoldSecret || isSecretVariable(variable) || /[{}]/.test(value)
        ? whole
        : `\${env.${variable}:-${value}}`;
    });
  }) as EnvironmentFile;
}

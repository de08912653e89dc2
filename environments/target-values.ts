import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Placeholder, placeholderText } from '../manifest-schema/placeholders.ts';
import { firstProblem } from '../manifest-schema/problems.ts';
import { plainValue, RawScalar } from '../manifest-schema/source/raw-scalar.ts';
import { readText } from '../manifest-schema/source/source.ts';
import type { PathSegments, TargetDescription } from '../manifest-schema/types.ts';
import type { Environment, TargetBase } from './environment.ts';
import { isSecretVariable, type Resolved, type Resolver } from './resolver.ts';

/** Reads the values of `${TARGET.KEY}`. `secrets` overrides the env file, which overrides `vars`. */
export async function readValues(
  target: TargetBase,
  written: TargetDescription,
  segments: PathSegments,
  resolver: Resolver,
) {
  const define = (key: string, { value, unset }: Partial<Resolved<unknown>>, secret: boolean) => {
    if (typeof value === 'string') resolver.keepSecretsOfUrl(value);
    if (value instanceof RawScalar) target.values.set(key, { value: plainValue(value), secret, text: value.source });
    else if (unset === undefined && value !== '' && value !== null) target.values.set(key, { value, secret });
    else target.unset.set(key, unset ?? { reason: 'it is empty', intended: true });
  };
  for (const [key, value] of Object.entries(written.vars ?? {})) {
    define(key, resolver.fill(value, [...segments, 'vars', key]), false);
  }
  if (written.envFile !== undefined) {
    const at = [...segments, 'envFile'];
    const { value: file, unset } = resolver.fill(written.envFile, at);
    const path = file && resolve(resolver.directory, file);
    if (path) target.envFile = { path, description: written };
    if (!path) target.unset.set('*', unset ?? { reason: 'its envFile is empty', intended: true });
    else if (!existsSync(path)) target.unset.set('*', { reason: `the env file ${file} does not exist` });
    else {
      target.unset.set('*', { reason: `the env file ${file} does not set it` });
      const { parse } = await import('dotenv');
      const text = readBeside(path, at, resolver) ?? '';
      // Some readers take this # for the start of a comment, and others do not.
      const ambiguous = Array.from(
        text.matchAll(/^\s*(?:export\s+)?([\w.-]+)\s*=[ \t]*[^\s"'`#][^\s#]*#/gm),
        ([, key]) => key,
      );
      for (const [key, value] of Object.entries(parse(text))) {
        const reason = ambiguous.includes(key)
          ? `in ${file} it holds a #, and must be quoted`
          : value === '' && `in ${file} it is empty`;
        define(key, reason ? { unset: { reason } } : { value }, true);
        // The service may echo these, whether or not a test reads them.
        if (isSecretVariable(key)) resolver.keepSecret(value);
      }
    }
  }
  for (const [key, value] of Object.entries(written.secrets ?? {})) {
    const secret = resolver.fill(value, [...segments, 'secrets', key], { secret: true });
    resolver.keepSecret(secret.value);
    define(key, secret, true);
  }
}

/** A file that the description names; a failure is reported at the place that names it. */
export function readBeside(file: string, segments: PathSegments, resolver: Resolver): string | undefined {
  try {
    const path = resolve(resolver.directory, file);
    resolver.files.push(path);
    return readText(path);
  } catch (error) {
    const shown = file.length < 300 && !file.includes('\n') ? `"${file}": ` : '';
    resolver.report(segments, `${shown}${firstProblem(error).split(',')[0]}`);
    return undefined;
  }
}

/** What `${TARGET.KEY}` stands for, if it has a value. */
export const targetValue = ({ scope, key }: Placeholder, { targets }: Environment) => {
  const target = targets.get(scope);
  const entry = target?.values.get(key);
  if (entry || key !== 'origin' || target?.type !== 'http') return entry;
  const value = URL.parse(target.url)?.origin;
  return value ? { value, secret: false, text: undefined } : undefined;
};

/** The same as a value to fill in, with a number's spelling. Throws if it has none. */
export function targetLookup(placeholder: Placeholder, environment: Environment): unknown {
  const entry = targetValue(placeholder, environment);
  if (!entry) throw new Error(`${placeholderText(placeholder)} has no value`);
  return entry.text === undefined ? entry.value : new RawScalar(entry.text, entry.value);
}

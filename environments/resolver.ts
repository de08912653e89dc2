import { unescape as percentDecode } from 'node:querystring';
import { looksRandom } from '../manifest-schema/credentials.ts';
import { fillText, spelling, withFilters } from '../manifest-schema/fill.ts';
import { FilterError } from '../manifest-schema/filters/definition.ts';
import type { Derivation } from '../manifest-schema/filters/filters.ts';
import { BadPlaceholder, hasPlaceholder, type Placeholder, placeholderText } from '../manifest-schema/placeholders.ts';
import { Findings } from '../manifest-schema/problems.ts';
import { isSensitiveName } from '../manifest-schema/secret-names.ts';
import { didYouMean, nearMiss } from '../manifest-schema/suggest.ts';
import type { PathSegments } from '../manifest-schema/types.ts';
import { variableOf } from '../runner/process/variables.ts';
import { durationHint, parseDuration } from '../runner/values/duration.ts';
import { asText } from '../runner/values/json.ts';
import { mapChildren } from '../runner/values/values.ts';
import { isHttp } from './addresses.ts';
import type { Lack, TargetBase, Variables } from './environment.ts';

/** A value with its placeholders filled, or why it has none. */
export interface Resolved<T> {
  value?: T;
  /** Has a `name` if what is missing is one of the owning target's keys. */
  unset?: Omit<Lack, 'name'> & Partial<Lack>;
  /** Whether a placeholder in it stands, or might stand, for a secret. */
  readsSecret: boolean;
}

export const isSecretVariable = (name: string) => isSensitiveName(name, 'variable');

/** Fills the placeholders of an environment description, noting its mistakes and the secrets that it meets. */
export class Resolver {
  readonly findings = new Findings();
  readonly secrets = new Set<string>();
  /** The files that the description names. */
  readonly files: string[] = [];
  /** The output of each filtered placeholder, and the values that went into it. */
  readonly #derived: { sources: string; output: string }[] = [];

  constructor(
    readonly variables: Variables,
    readonly directory: string,
  ) {}

  report(segments: PathSegments, message: string): void {
    this.findings.report(segments, message);
  }

  /** Reports a field that is not an absolute HTTP URL, without quoting it. */
  checkHttpUrl(url: string, segments: PathSegments): void {
    if (!(isHttp(url) && URL.canParse(url)))
      this.report(segments, `"${segments.at(-1)}" must start with a scheme: http:// or https://`);
  }

  /** Checks the URL of a webhook, whose path is a secret too. Gives it without a user and password. */
  webhook(url: string, segments: PathSegments): string {
    this.checkHttpUrl(url, segments);
    this.keepSecretsOfUrl(url);
    this.keepSecret(url.replace(/^https?:\/\/[^/]*(?=\/.{8})/i, ''));
    return url.replace(/\/\/[^/]*@/, '//');
  }

  /** A duration in milliseconds, if one is written. Zero is refused unless `mayBeZero` is set. */
  period(written: string | undefined, segments: PathSegments, mayBeZero = false): number | undefined {
    const text = this.fill(written, segments).value;
    if (text === undefined) return undefined;
    const ms = parseDuration(text);
    if (ms === undefined) this.report(segments, `"${segments.at(-1)}" is not a duration; ${durationHint}`);
    if (ms === 0 && !mayBeZero) this.report(segments, `"${segments.at(-1)}" must be longer than zero`);
    return ms;
  }

  keepSecret(value: string | undefined): void {
    if (!value || this.secrets.has(value)) return;
    this.secrets.add(value);
    for (const { sources, output } of this.#derived) if (sources.includes(value)) this.keepSecret(output);
  }

  /** A filter's output is secret if its input is. It is noted, because the input may be recognised only later. */
  readonly #keepDerived = (value: unknown, { input, calls, pieces = [] }: Derivation): void => {
    const sources = [input, ...pieces, ...calls.flatMap(({ args }) => args)].map(asText).join('\n');
    const output = asText(value);
    this.#derived.push({ sources, output });
    if ([...this.secrets].some((secret) => sources.includes(secret))) this.keepSecret(output);
  };

  /** The password in an address, and the parameters that are secret by their name or their look. It may be only a path. */
  keepSecretsOfUrl(address = ''): void {
    const url = /[@?#]/.test(address) ? URL.parse(address, 'http://base') : null;
    if (!url) return;
    this.keepSecret(percentDecode(url.password));
    for (const [name, value] of [...url.searchParams, ...new URLSearchParams(url.hash.replace(/^#(.*\?)?/, ''))])
      if (isSensitiveName(name, 'query') || (looksRandom(value) && !value.startsWith('/'))) this.keepSecret(value);
  }

  /** `owner` is the target whose `${TARGET.KEY}` may be read here. With `secret`, each variable read is a secret. */
  fill<T>(
    written: T,
    segments: PathSegments,
    { owner, secret }: { owner?: TargetBase; secret?: boolean } = {},
  ): Resolved<T> {
    let unset: Resolved<T>['unset'];
    let readsSecret = false;
    const read = (placeholder: Placeholder, at: PathSegments): string => {
      const { scope, key, fallback } = placeholder;
      if (scope === 'env') {
        // CI systems give an empty string for a secret that nobody has set.
        const value = variableOf(this.variables, key) || fallback;
        if (value === undefined) unset ??= { reason: `the variable ${key} is not set` };
        if (secret || isSecretVariable(key)) this.keepSecret(value);
        readsSecret ||= value === undefined ? isSecretVariable(key) : this.secrets.has(value);
        return value ?? '';
      }
      if (scope !== owner?.name) {
        const allowed = owner ? `\${env.NAME} and \${${owner.name}.KEY}` : '${env.NAME}';
        this.report(at, `${placeholderText(placeholder)} cannot be read here; only ${allowed} can`);
        return '';
      }
      const entry = owner.values.get(key);
      readsSecret ||= entry?.secret ?? true;
      // The description uses this key, so its absence is a mistake unless the key has an empty default.
      if (!entry) unset ??= { ...lackOfKey(owner, key), intended: owner.unset.get(key)?.intended };
      else if (entry.secret) this.keepSecret(asText(entry.value));
      return entry ? (entry.text ?? asText(entry.value)) : '';
    };
    const walk = (value: unknown, at: PathSegments): unknown => {
      if (typeof value !== 'string') return mapChildren(value, (child, key) => walk(child, [...at, key]));
      if (!hasPlaceholder(value)) return value;
      try {
        return spelling(
          fillText(
            value,
            withFilters((placeholder) => read(placeholder, at), this.#keepDerived),
          ),
        );
      } catch (error) {
        if (error instanceof FilterError && unset) return value;
        if (!(error instanceof BadPlaceholder || error instanceof FilterError)) throw error;
        this.report(at, error.message);
        unset ??= { reason: 'it is malformed' };
        return value;
      }
    };
    const value = walk(written, segments) as T;
    return unset === undefined ? { value, readsSecret } : { unset, readsSecret };
  }
}

/** Why `${TARGET.KEY}` has no value. */
export function lackOfKey({ name, unset, values, envFile }: TargetBase, key: string): Lack {
  const known = [...values.keys(), ...unset.keys()];
  const declared = unset.get(key) ?? unset.get('*');
  const meant = unset.has(key) ? undefined : nearMiss(key, known);
  const hint = unset.has(key) ? '' : didYouMean(key, meant ? [meant] : known);
  return {
    name: `${name}.${key}`,
    reason: `\${${name}.${key}} has no value${declared ? `: ${declared.reason}` : ''}${hint}`,
    intended: meant === undefined && (!declared || declared.intended),
    awaitsFile: envFile !== undefined,
  };
}

import { Secrets } from '../../environments/secrets.ts';
import { parsePath } from '../../manifest-schema/path.ts';
import { type Placeholder, placeholdersIn, placeholderText } from '../../manifest-schema/placeholders.ts';
import { scopes } from '../../manifest-schema/scopes.ts';
import { isSensitiveName, isSensitivePath } from '../../manifest-schema/secret-names.ts';
import { RawScalar } from '../../manifest-schema/source/raw-scalar.ts';
import type { Evidence, Step } from '../../manifest-schema/types.ts';
import { readPath } from '../assertions/read-path.ts';
import { asText } from '../values/json.ts';
import { forEachString, isObject } from '../values/values.ts';
import type { TestPlan } from './plan.ts';
import type { RunState } from './run-state.ts';
import { fillPath, targetValue } from './substitute.ts';

/** An earlier step did not get as far as capturing a value that this one needs. */
export class NotCaptured extends Error {}

export interface Captures {
  values: Record<string, unknown>;
  problem?: string;
}

/** What the steps of one attempt at a test share: captures, secrets, evidence, cookies and the like. */
export class TestScope {
  readonly captured: Record<string, unknown> = {};
  readonly evidence: Evidence[] = [];
  secrets: Secrets;
  readonly #resources: { key: string; resource: unknown; release?: (resource: never) => unknown }[] = [];

  constructor(
    readonly plan: TestPlan,
    readonly runState: RunState,
    readonly attempt: number,
  ) {
    this.secrets = runState.secrets;
  }

  readonly lookup = (placeholder: Placeholder): unknown => {
    const scope = scopes.get(placeholder.scope);
    const entry = scope ? undefined : targetValue(placeholder, this.runState.environment);
    if (entry) return entry.text === undefined ? entry.value : new RawScalar(entry.text, entry.value);
    const value = scope?.value(placeholder.key, { runId: this.runState.runId, captured: this.captured });
    if (value === undefined) throw new (scope ? NotCaptured : Error)(`${placeholderText(placeholder)} has no value`);
    return value;
  };

  shared<T>(key: string, create: () => T, release?: (resource: T) => unknown): T {
    const known = this.#resources.find((entry) => entry.key === key);
    if (known) return known.resource as T;
    const resource = create();
    this.#resources.push({ key, resource, release });
    return resource;
  }

  /** Undefined when there is nothing to wait for. */
  release(): Promise<unknown> | undefined {
    const held = this.#resources.filter((entry) => entry.release);
    return held.length === 0
      ? undefined
      : Promise.allSettled(held.map(async ({ release, resource }) => release?.(resource as never)));
  }

  /** Reads the captures of a step from a subject. `problem` describes the first that has no value. */
  readCaptures({ capture = {} }: Step, subject: Record<string, unknown>): Captures {
    const captures: Captures = { values: {} };
    for (const [name, template] of Object.entries(capture)) {
      const path = parsePath(fillPath(template, this.lookup));
      const { value, absence } = readPath(path, subject);
      const isEmpty = value === '' || ((Array.isArray(value) || isObject(value)) && Object.keys(value).length === 0);
      if (value === undefined || value === null || isEmpty) {
        captures.problem ??= `the capture "${name}" needs a value, but ${template} is ${absence ? `absent: ${absence()}` : isEmpty ? 'empty' : 'null'}`;
        continue;
      }
      captures.values[name] = value;
      if (typeof value === 'string' && (isSensitiveName(name) || isSensitivePath(template))) this.#keepSecret(value);
    }
    return captures;
  }

  /** A capture that any step sends in a header is a secret from the moment it is known, sent yet or not. */
  protectCaptures(fresh: Captures['values'] = {}): void {
    const values = { ...this.captured, ...fresh };
    for (const { definition, spec } of this.plan.test.steps) {
      forEachString(definition.headers?.(spec), (text) => {
        for (const { scope, key } of placeholdersIn(text)) {
          if (scope === 'captured' && Object.hasOwn(values, key)) this.#keepSecret(asText(values[key]));
        }
      });
    }
  }

  /** A short one, such as a version number, is hidden in this test alone: elsewhere the same text is something else. */
  #keepSecret(value: string): void {
    if (value.length < 8 && this.secrets === this.runState.secrets) this.secrets = new Secrets([], this.secrets);
    (value.length < 8 ? this.secrets : this.runState.secrets).add(value);
  }
}

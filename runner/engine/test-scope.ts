import { randomUUID } from 'node:crypto';
import { Cookies } from '../../environments/http/cookies.ts';
import { Secrets } from '../../environments/secrets.ts';
import { targetLookup } from '../../environments/target-values.ts';
import { fillLiterals, type Lookup, withFilters } from '../../manifest-schema/fill.ts';
import { type Derivation, readFiltered } from '../../manifest-schema/filters/filters.ts';
import { parsePath } from '../../manifest-schema/path.ts';
import { type Placeholder, placeholdersIn, placeholderText } from '../../manifest-schema/placeholders.ts';
import { emptyListOn } from '../../manifest-schema/read-path.ts';
import { scopes, type TestValues } from '../../manifest-schema/scopes.ts';
import { isSensitiveName, isSensitivePath } from '../../manifest-schema/secret-names.ts';
import type { Evidence, Step } from '../../manifest-schema/types.ts';
import { asText } from '../values/json.ts';
import { forEachString, isContainer } from '../values/values.ts';
import { replaceDerived } from './derived-secrets.ts';
import type { Outcome } from './outcome.ts';
import type { TestPlan } from './plan.ts';
import { Redactor } from './redactor.ts';
import type { RunState } from './run-state.ts';
import { fillPath } from './substitute.ts';

/** An earlier step did not get as far as capturing a value that this one needs. */
export class NotCaptured extends Error {}

export interface Captures {
  values: Record<string, unknown>;
  problem?: string;
  /** Set if each capture that has no value met an empty list: the path of the first such list. */
  emptyList?: string;
}

/** What the steps of one attempt at a test share: captures, secrets, evidence, cookies and the like. */
export class TestScope implements TestValues {
  readonly captured: Record<string, unknown> = {};
  readonly evidence: Evidence[] = [];
  onFailure: Outcome['onFailure'];
  readonly startedAt = Date.now();
  secrets: Secrets;
  readonly #resources: { key: string; resource: unknown; release?: (resource: never) => unknown }[] = [];
  #uuid?: string;
  #lookup?: Lookup;

  constructor(
    public plan: TestPlan,
    readonly runState: RunState,
    readonly attempt: number,
  ) {
    this.secrets = runState.secrets;
  }

  get runId(): string {
    return this.runState.runId;
  }

  get uuid(): string {
    this.#uuid ??= randomUUID();
    return this.#uuid;
  }

  fixtureValue(name: string, key: string): unknown {
    const fixture = this.runState.fixtures.get(name) as TestScope;
    this.#keepSecretsOf(fixture);
    return fixture.captured[key];
  }

  /** The short secrets of a fixture are hidden in the tests that read it, or that get its cookies. */
  #keepSecretsOf({ secrets }: TestScope): void {
    if (secrets !== this.runState.secrets) for (const secret of secrets) this.keepSecret(secret);
  }

  /** Made on demand, as most tests have no placeholder. */
  get lookup(): Lookup {
    this.#lookup ??= withFilters(
      (placeholder) => this.#read(placeholder),
      (output, derivation) => this.#keepDerived(output, derivation),
    );
    return this.#lookup;
  }

  #read(placeholder: Placeholder): unknown {
    const scope = scopes.get(placeholder.scope);
    if (!scope) return targetLookup(placeholder, this.runState.environment);
    const value = scope.value?.(placeholder.key, this);
    if (value === undefined) throw new NotCaptured(`${placeholderText(placeholder)} has no value`);
    return value;
  }

  shared<T>(key: string, create: () => T, release?: (resource: T) => unknown): T {
    const known = this.#resources.find((entry) => entry.key === key);
    if (known) return known.resource as T;
    const fresh = create();
    const given = fresh instanceof Cookies ? this.#cookieGiver()?.shared(key, () => fresh) : undefined;
    const resource = given ? (given.copy() as T) : fresh;
    this.#resources.push({ key, resource, release });
    return resource;
  }

  /** Of the needed fixtures that share their cookies, the one that started last. */
  #cookieGiver(): TestScope | undefined {
    const givers = this.plan.fixtures?.flatMap(({ fixture }) => (fixture?.sharesCookies ? fixture.name : []));
    if (!givers?.length) return undefined;
    const giver = [...this.runState.fixtures].findLast(([name]) => givers.includes(name))?.[1];
    if (giver) this.#keepSecretsOf(giver);
    return giver;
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
    const emptyLists: (string | undefined)[] = [];
    for (const [name, template] of Object.entries(capture)) {
      const path = parsePath(fillPath(template, this.lookup));
      const { value, absence, derivation } = readFiltered(path, subject, fillLiterals);
      const isEmpty = value === '' || (isContainer(value) && Object.keys(value).length === 0);
      if (value === undefined || value === null || isEmpty) {
        captures.problem ??= `the capture "${name}" needs a value, but ${template} is ${absence ? `absent: ${absence()}` : isEmpty ? 'empty' : 'null'}`;
        emptyLists.push(emptyListOn(path, subject));
        continue;
      }
      captures.values[name] = value;
      if (derivation) this.#keepDerived(value, derivation, template);
      if (typeof value === 'string' && (isSensitiveName(name) || isSensitivePath(template))) this.keepSecret(value);
    }
    if (emptyLists.every(Boolean)) captures.emptyList = emptyLists[0];
    return captures;
  }

  /** A capture that any step sends in a header is a secret from the moment it is known, sent yet or not. */
  protectCaptures(fresh: Captures['values'] = {}): void {
    const values = { ...this.captured, ...fresh };
    const protect = (key: string) => Object.hasOwn(values, key) && this.keepSecret(asText(values[key]));
    for (const key of this.plan.fixture?.sent ?? []) protect(key);
    for (const { definition, spec } of this.plan.test.steps) {
      forEachString(definition.headers?.(spec), (text) => {
        for (const { scope, key } of placeholdersIn(text)) if (scope === 'captured') protect(key);
      });
    }
  }

  /** A short one, such as a version number, is hidden in this test alone: elsewhere the same text is something else. */
  keepSecret(value: string): void {
    if (value.length < 8 && this.secrets === this.runState.secrets) this.secrets = new Secrets([], this.secrets);
    (value.length < 8 ? this.secrets : this.runState.secrets).add(value);
  }

  #keepDerived(output: unknown, derivation: Derivation, path = ''): void {
    const found: string[] = [];
    replaceDerived(output, derivation, new Redactor(this.secrets), path, (secret) => found.push(asText(secret)));
    for (const secret of found) this.keepSecret(secret);
  }
}

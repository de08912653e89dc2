import { isHttp, targetsFor } from '../../environments/addresses.ts';
import { writersOfEnvFile } from '../../environments/env-files.ts';
import type { Environment, Lack, Target } from '../../environments/environment.ts';
import { lackOfKey } from '../../environments/resolver.ts';
import { targetValue } from '../../environments/target-values.ts';
import type { Address } from '../../kinds/definition.ts';
import { fillText } from '../../manifest-schema/fill.ts';
import { partsOf, withFixtures } from '../../manifest-schema/fixtures.ts';
import { type Placeholder, placeholdersIn, placeholderText } from '../../manifest-schema/placeholders.ts';
import { InvalidInput, type Problem, problemsOf } from '../../manifest-schema/problems.ts';
import { scopes } from '../../manifest-schema/scopes.ts';
import { addressesOf, placeOf } from '../../manifest-schema/tests.ts';
import type { Fixture, Manifest, Step, Test } from '../../manifest-schema/types.ts';
import { asText } from '../values/json.ts';
import { memoized } from '../values/memoized.ts';
import { forEachString } from '../values/values.ts';
import { lackOfLabel, lackOfOrigin, lackOfTarget, type Skip, withLack } from './skips.ts';

/** What a test needs from an environment, or why it is skipped there. */
export interface TestPlan {
  test: Test;
  skip?: Skip;
  /** Every target that it is known to reach. */
  targets: Target[];
  /** Targets whose commands may write an env file that it reads. It is planned again once they are ready. */
  awaits?: Target[];
  hasPlaceholders: boolean;
  /** The secrets that its placeholders read. */
  secrets?: string[];
  /** The plans of the fixtures that it waits for. */
  fixtures?: TestPlan[];
  /** Set where this is the plan of a fixture, with its clean-up. */
  fixture?: Fixture;
}

type Planned = Pick<Manifest, 'tests'> & Partial<Pick<Manifest, 'routines'>>;

export interface PlanOptions {
  /** Targets' commands are going to run. */
  allowCommands?: boolean;
  /** The targets that the whole manifest names, where these tests are only a part of it. */
  targetNames?: string[];
}

/** Decides, for all of each test's steps, whether it can run. Throws `InvalidInput` for a target that does not fit. */
export function planTests(
  manifest: Planned,
  tests: Test[],
  environment: Environment,
  options?: PlanOptions,
): TestPlan[] {
  const planner = new Planner(manifest, environment, options);
  const plans = tests.map((test) => planner.plan(test));
  if (planner.problems.length > 0) throw new InvalidInput(planner.problems);
  return plans;
}

const addressesIn = (tests: Test[]) => withFixtures(tests).flatMap(({ steps }) => steps.flatMap(addressesOf));

export const targetNamesIn = (tests: Test[]) => [...new Set(addressesIn(tests).flatMap(({ target }) => target ?? []))];

/** The names of the targets that the enabled ones among some tests may call. */
export function reachableTargets(tests: Test[], environment: Environment): Set<string> {
  const { targets, registry } = environment;
  const names = new Set<string>();
  const add = (address: Address) => {
    const url = knownOrigin(address, environment);
    const reached = url && targetsFor(environment, url, targets.get(address.target ?? '')).map(({ name }) => name);
    for (const name of [reached ?? address.target ?? [...targets.keys()]].flat()) names.add(name);
  };
  addressesIn(tests.filter((test) => test.enabled !== false)).forEach(add);
  for (const name of names) {
    const target = targets.get(name);
    const visited = target && registry.targetTypes.get(target.type)?.addresses?.(target);
    for (const address of visited ?? []) add({ ...address, target: address.target ?? name });
  }
  return names;
}

class Planner {
  readonly problems: Problem[] = [];
  #named?: Set<string>;
  readonly #fixturePlan = memoized((fixture: Fixture) => {
    const plan: TestPlan = { test: fixture.setUp, fixture, targets: [], hasPlaceholders: false };
    for (const part of partsOf(fixture)) this.#add(plan, part);
    return plan;
  });
  readonly #signInPlaceholders = memoized((target: Target) => this.#placeholdersOfSignIn(target));

  constructor(
    readonly manifest: Planned,
    readonly environment: Environment,
    readonly options: PlanOptions = {},
  ) {}

  plan(test: Test): TestPlan {
    const plan: TestPlan = { test, targets: [], hasPlaceholders: false };
    if (test.enabled === false) return { ...plan, skip: { reason: 'disabled' } };
    this.#add(plan, test);
    return plan;
  }

  #add(plan: TestPlan, test: Test): void {
    const { environment } = this;
    for (const label of test.requires)
      if (!environment.labels.includes(label)) this.#lack(plan, lackOfLabel(label, environment));
    for (const step of test.steps) {
      let isReported = false;
      for (const address of addressesOf(step)) {
        const [field, problem] = this.#reach(plan, step, address) ?? [];
        if (!field || isReported) continue;
        isReported = true;
        const place = placeOf(test, [...step.path, 'spec', ...address.at, field]);
        this.problems.push({ ...place, message: `${test.key}: ${problem}` });
      }
    }
    forEachString(test.written.spec, (text) => {
      if (!text.includes('${')) return;
      plan.hasPlaceholders = true;
      for (const placeholder of placeholdersIn(text)) if (!scopes.has(placeholder.scope)) this.#read(plan, placeholder);
    });
    for (const fixture of test.fixtures ?? []) {
      const needed = this.#fixturePlan(fixture);
      const { skip, awaits } = needed;
      plan.fixtures = [...(plan.fixtures ?? []), needed];
      if (awaits) plan.awaits = [...new Set([...(plan.awaits ?? []), ...awaits])];
      if (skip)
        this.#lack(plan, {
          name: '',
          reason: `${skip.reason} (for the fixture "${fixture.name}")`,
          intended: !skip.unexpected,
        });
    }
  }

  /** What the routines of a target's sign-in read. Without a manifest's routines, nothing is known of them. */
  #placeholdersOfSignIn(target: Target): Placeholder[] {
    const { environment } = this;
    const { routines } = this.manifest;
    const found: Placeholder[] = [];
    try {
      const steps =
        routines && environment.registry.targetTypes.get(target.type)?.signInSteps?.(target, routines, environment);
      forEachString(steps, (text) => found.push(...placeholdersIn(text)));
    } catch (error) {
      this.problems.push(...problemsOf(error));
    }
    for (const placeholder of found.filter(({ scope }) => scopes.has(scope))) {
      const message = `a routine in the signIn of "${target.name}" reads ${placeholderText(placeholder)}; there it can read only its parameters and targets' values`;
      this.problems.push({ ...environment.source?.locate(['targets', target.name, 'signIn']), message });
    }
    return found;
  }

  /** Adds the address's target to the plan, or what it lacks. Returns any problem, with the field that it is in. */
  #reach(plan: TestPlan, step: Step, address: Address): [field: string, problem: string] | undefined {
    const { environment } = this;
    const name = address.target;
    let target = name === undefined ? undefined : environment.targets.get(name);
    if (name !== undefined && !target) return void this.#lack(plan, lackOfTarget(name, environment));
    const problem = target && wrongType(target, step);
    if (problem) return ['target', problem];
    const url = target?.url === '' ? undefined : knownOrigin(address, environment);
    if (url) {
      const candidates = targetsFor(environment, url, target);
      if (candidates.length > 1) return ['url', severalTargetsAt(url, candidates)];
      [target] = candidates;
      if (!target) this.#lack(plan, lackOfOrigin(url, step.definition.targetTypes, environment));
    }
    if (!target) return undefined;
    const { anything, credentials, signIn } = target.lacks;
    this.#needs(plan, target, anything);
    if (!step.spec.anonymous)
      this.#needs(plan, target, credentials ?? (step.definition.opensPages ? signIn : undefined));
    if (step.definition.opensPages && !step.spec.anonymous)
      for (const placeholder of this.#signInPlaceholders(target)) this.#read(plan, placeholder);
    if (!plan.targets.includes(target)) plan.targets.push(target);
    return undefined;
  }

  #read(plan: TestPlan, placeholder: Placeholder): void {
    const { scope, key } = placeholder;
    const target = this.environment.targets.get(scope);
    if (target) {
      const entry = targetValue(placeholder, this.environment);
      this.#needs(plan, target, entry ? undefined : lackOfKey(target, key));
      if (entry?.secret) plan.secrets = [...(plan.secrets ?? []), asText(entry.value)];
      return;
    }
    this.#named ??= new Set(this.options.targetNames ?? targetNamesIn(this.manifest.tests));
    const { reason, intended } = lackOfTarget(scope, this.environment);
    const isNamed = this.#named.has(scope);
    this.#lack(plan, {
      name: `${scope}.${key}`,
      reason: `${placeholderText(placeholder)} has no value: ${reason}${isNamed || !intended ? '' : ', and no test names one'}`,
      intended: intended && isNamed,
    });
  }

  /** Skips the test for what a target lacks, unless a command may still write it to the target's env file. */
  #needs(plan: TestPlan, target: Target, lack: Lack | undefined): void {
    const writers =
      this.options.allowCommands && target.envFile ? writersOfEnvFile(this.environment, target) : undefined;
    if (writers?.length) plan.awaits = [...new Set([...(plan.awaits ?? []), ...writers])];
    if (lack && !(writers?.length && lack.awaitsFile)) this.#lack(plan, lack);
  }

  #lack(plan: TestPlan, lack: Lack): void {
    plan.skip = withLack(plan.skip, lack, this.environment);
  }
}

export const severalTargetsAt = (url: URL, targets: Target[]) =>
  `the targets ${targets.map(({ name }) => `"${name}"`).join(', ')} share the origin ${url.origin}; say with "target" whose credentials the request gets`;

const wrongType = ({ name, type }: Target, { kind, definition: { targetTypes } }: Step) =>
  targetTypes.includes(type)
    ? undefined
    : `the kind ${kind} needs a target of type ${targetTypes.join(' or ')}, but "${name}" is of type ${type}`;

/** The URL that an address names, as far as it is known before the test runs, if that is enough to give its origin. */
function knownOrigin({ url, path }: Address, environment: Environment): URL | undefined {
  // A path that is only a placeholder may turn out to be a whole URL.
  const template = url ?? (path && /^\$\{[^}]*\}$/.test(path) ? path : undefined);
  if (template === undefined) return undefined;
  const unknown = '\0';
  const lookup = (placeholder: Placeholder) =>
    placeholder.filters ? unknown : asText(targetValue(placeholder, environment)?.value ?? unknown);
  const [known = '', later] = asText(fillText(template, lookup)).split(unknown);
  const isSettled = later === undefined ? isHttp(known) : /^https?:\/\/[^/?#]+[/?#]/i.test(known);
  return (isSettled && URL.parse(known)) || undefined;
}

import { targetsFor } from '../../environments/addresses.ts';
import { writersOfEnvFile } from '../../environments/env-files.ts';
import type { Environment, Lack, Target } from '../../environments/environment.ts';
import { lackOfKey } from '../../environments/resolver.ts';
import { kinds } from '../../kinds/registry.ts';
import { type Placeholder, placeholdersIn, placeholderText } from '../../manifest-schema/placeholders.ts';
import { InvalidInput, type Problem } from '../../manifest-schema/problems.ts';
import { requiredLabels, stepsOf, stepTrail, targetNameOf } from '../../manifest-schema/steps.ts';
import type { BrowserStep, Manifest, PathSegments, Step, StepKind, Test } from '../../manifest-schema/types.ts';
import { asText } from '../values/json.ts';
import { forEachString } from '../values/values.ts';
import { lackOfLabel, lackOfOrigin, lackOfTarget, type Skip, withLack } from './skips.ts';
import { fillText, targetValue } from './substitute.ts';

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
}

export interface PlanOptions {
  /** Targets' commands are going to run. */
  allowCommands?: boolean;
  /** The targets that the whole manifest names, where these tests are only a part of it. */
  targetNames?: string[];
}

/** Decides, for all of each test's steps, whether it can run. Throws `InvalidInput` for a target that does not fit. */
export function planTests(
  manifest: Manifest,
  tests: Test[],
  environment: Environment,
  options?: PlanOptions,
): TestPlan[] {
  const planner = new Planner(manifest, environment, options);
  const plans = tests.map((test) => planner.plan(test));
  if (planner.problems.length > 0) throw new InvalidInput(planner.problems);
  return plans;
}

/** Somewhere that a step goes: a target by name, an address, or both. `trail` leads there from the step's spec. */
interface Destination {
  name?: string;
  address?: string;
  segments: PathSegments;
}

const opened = (steps: BrowserStep[], name?: string): Destination[] =>
  steps.flatMap((step, index) =>
    step.action === 'open' ? { name: step.target ?? name, address: addressIn(step), segments: ['steps', index] } : [],
  );

function destinationsOf(step: Step): Destination[] {
  const name = targetNameOf(step);
  const own = { name, address: step.kind === 'http' ? addressIn(step.spec) : undefined, segments: [] };
  return step.kind === 'browser' ? [own, ...opened(step.spec.steps, name)] : [own];
}

export const targetNamesIn = (tests: Test[]): string[] => [
  ...new Set(tests.flatMap(stepsOf).flatMap((step) => destinationsOf(step).flatMap(({ name }) => name ?? []))),
];

/** The names of the targets that the enabled ones among some tests may call. */
export function reachableTargets(tests: Test[], environment: Environment): Set<string> {
  const names = new Set<string>();
  const add = ({ name, address }: Destination) => {
    const named = environment.targets.get(name ?? '');
    const url = address === undefined ? undefined : knownOrigin(address, environment);
    const reached = url ? targetsFor(environment, url, named).map((target) => target.name) : name;
    for (const each of [reached ?? [...environment.targets.keys()]].flat()) names.add(each);
  };
  for (const test of tests)
    if (test.enabled !== false) for (const step of stepsOf(test)) destinationsOf(step).forEach(add);
  for (const name of names) opened(environment.targets.get(name)?.signIn ?? [], name).forEach(add);
  return names;
}

class Planner {
  readonly problems: Problem[] = [];
  #named?: Set<string>;

  constructor(
    readonly manifest: Manifest,
    readonly environment: Environment,
    readonly options: PlanOptions = {},
  ) {}

  plan(test: Test): TestPlan {
    const plan: TestPlan = { test, targets: [], hasPlaceholders: false };
    if (test.enabled === false) return { ...plan, skip: { reason: 'disabled' } };
    const { environment } = this;
    for (const label of requiredLabels(test))
      if (!environment.labels.includes(label)) this.#lack(plan, lackOfLabel(label, environment));
    stepsOf(test).forEach((step, index) => {
      let isReported = false;
      for (const destination of destinationsOf(step)) {
        const [field, problem] = this.#reach(plan, step, destination) ?? [];
        if (!field || isReported) continue;
        isReported = true;
        const place = this.manifest.locate?.(test, [...stepTrail(test, index), 'spec', ...destination.segments, field]);
        this.problems.push({ ...place, message: `${test.key}: ${problem}` });
      }
    });
    forEachString(test.spec, (text) => {
      if (!text.includes('${')) return;
      plan.hasPlaceholders = true;
      for (const placeholder of placeholdersIn(text))
        if (placeholder.scope !== 'captured' && placeholder.scope !== 'run') this.#read(plan, placeholder);
    });
    return plan;
  }

  /** Returns a problem, with the field that it is in. */
  #reach(plan: TestPlan, step: Step, { name, address }: Destination): [field: string, problem: string] | undefined {
    const { environment } = this;
    let target = name === undefined ? undefined : environment.targets.get(name);
    if (name !== undefined && !target) return void this.#lack(plan, lackOfTarget(name, environment));
    const problem = target && wrongType(target, step.kind);
    if (problem) return ['target', problem];
    const url = address === undefined || target?.url === '' ? undefined : knownOrigin(address, environment);
    if (url) {
      const candidates = targetsFor(environment, url, target);
      if (candidates.length > 1) return ['url', severalTargetsAt(url, candidates)];
      [target] = candidates;
      if (!target) this.#lack(plan, lackOfOrigin(url, environment));
    }
    if (!target) return undefined;
    const { anything, credentials, signIn } = target.lacks;
    const anonymous = 'anonymous' in step.spec && step.spec.anonymous;
    this.#needs(plan, target, anything);
    if (!anonymous) this.#needs(plan, target, credentials ?? (step.kind === 'browser' ? signIn : undefined));
    if (!plan.targets.includes(target)) plan.targets.push(target);
    return undefined;
  }

  #read(plan: TestPlan, placeholder: Placeholder): void {
    const { scope, key } = placeholder;
    const target = this.environment.targets.get(scope);
    if (target) {
      const entry = target.values.get(key);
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

  /** What a target lacks now is no reason to skip while a command has yet to write its env file. */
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

const addressIn = ({ url, path }: { url?: string; path?: string }) =>
  url ?? (path && /^\$\{[^}]*\}$/.test(path) ? path : undefined);

export const severalTargetsAt = (url: URL, targets: Target[]) =>
  `the targets ${targets.map(({ name }) => `"${name}"`).join(', ')} share the origin ${url.origin}; say with "target" whose credentials the request gets`;

function wrongType({ name, type }: Target, kind: StepKind): string | undefined {
  const wanted = kinds[kind].targetType;
  return type === wanted
    ? undefined
    : `the kind ${kind} needs a target of type ${wanted}, but "${name}" is of type ${type}`;
}

/** A URL as far as it is known before the test runs, if that is enough to give its origin. */
function knownOrigin(template: string, environment: Environment): URL | undefined {
  const unknown = '\0';
  const lookup = (placeholder: Placeholder) => asText(targetValue(placeholder, environment)?.value ?? unknown);
  const [known = '', later] = asText(fillText(template, lookup)).split(unknown);
  const isSettled = later === undefined ? /^https?:\/\//i.test(known) : /^https?:\/\/[^/?#]+[/?#]/i.test(known);
  return (isSettled && URL.parse(known)) || undefined;
}

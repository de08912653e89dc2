import { targetAt } from '../../environments/addresses.ts';
import type { Environment, Target } from '../../environments/environment.ts';
import { kinds } from '../../kinds/registry.ts';
import { type Placeholder, placeholdersIn } from '../../manifest-schema/placeholders.ts';
import { InvalidInput, type Problem } from '../../manifest-schema/problems.ts';
import { requiredLabels, stepsOf, stepTrail, targetNameOf } from '../../manifest-schema/steps.ts';
import { didYouMean } from '../../manifest-schema/suggest.ts';
import type { Manifest, Step, StepKind, Test } from '../../manifest-schema/types.ts';
import { asText } from '../../manifest-schema/values/json.ts';
import { forEachString } from '../../manifest-schema/values/values.ts';
import { fillText, noSuchTarget, targetValue } from './substitute.ts';

/** What a test needs from an environment, or why it is skipped there. */
export interface Plan {
  test: Test;
  skip?: string;
  /** Every target that it is known to reach. */
  targets: Target[];
  hasPlaceholders: boolean;
  /** The secrets that its placeholders read. */
  secrets?: string[];
}

/** Decides, for all of each test's steps, whether it can run. Throws `InvalidInput` for a target of the wrong type. */
export function planTests(manifest: Manifest, tests: Test[], environment: Environment): Plan[] {
  const problems: Problem[] = [];
  const plans = tests.map((test) => {
    const plan: Plan = { test, targets: [], hasPlaceholders: false };
    if (test.enabled === false) return { ...plan, skip: 'disabled' };
    const label = requiredLabels(test).find((required) => !environment.labels.includes(required));
    if (label) plan.skip = `the environment lacks the label "${label}"${didYouMean(label, environment.labels)}`;
    stepsOf(test).forEach((step, index) => {
      const problem = planStep(step, plan, environment);
      if (problem)
        problems.push({
          ...manifest.locate?.(test, [...stepTrail(test, index), 'spec', 'target']),
          message: `${test.key}: ${problem}`,
        });
    });
    planPlaceholders(plan, environment);
    return plan;
  });
  if (problems.length > 0) throw new InvalidInput(problems);
  return plans;
}

/** Returns a problem if a target is of the wrong type. */
function planStep(step: Step, plan: Plan, environment: Environment): string | undefined {
  const anonymous = 'anonymous' in step.spec && step.spec.anonymous;
  const skip = (reason?: string) => {
    plan.skip ??= reason;
  };
  let problem: string | undefined;
  const reach = (name: string | undefined, url: string | undefined) => {
    let target = name === undefined ? undefined : environment.targets.get(name);
    if (name !== undefined && !target) return skip(noSuchTarget(name, environment.targets));
    if (target) problem ??= wrongType(target, step.kind);
    skip(target?.lacks.anything);
    const address = url === undefined ? undefined : knownOrigin(url, environment);
    if (address) {
      target = targetAt(environment, address, target);
      if (!target) return skip(noTargetAt(address));
    }
    if (!target) return;
    if (!anonymous) skip(target.lacks.credentials ?? (step.kind === 'browser' ? target.lacks.signIn : undefined));
    if (!plan.targets.includes(target)) plan.targets.push(target);
  };
  const name = targetNameOf(step);
  reach(name, step.kind === 'http' ? addressIn(step.spec) : undefined);
  if (step.kind === 'browser') {
    for (const action of step.spec.steps) if (action.action === 'open') reach(action.target ?? name, addressIn(action));
  }
  return problem;
}

const addressIn = ({ url, path }: { url?: string; path?: string }) =>
  url ?? (path && /^\$\{[^}]*\}$/.test(path) ? path : undefined);

export const noTargetAt = (url: URL) => `the environment has no target on the origin ${url.origin}`;

function wrongType({ name, type }: Target, kind: StepKind): string | undefined {
  const wanted = kinds[kind].targetType;
  return type === wanted
    ? undefined
    : `the kind ${kind} needs a target of type ${wanted}, but "${name}" is of type ${type}`;
}

/** A URL as far as it is known before the test runs, if that is enough to give its origin. */
function knownOrigin(template: string, environment: Environment): URL | undefined {
  const unknown = '\0';
  const lookup = (placeholder: Placeholder) => {
    const entry = targetValue(placeholder, environment);
    return typeof entry === 'string' ? unknown : entry.value;
  };
  const [known = '', later] = asText(fillText(template, lookup)).split(unknown);
  const isSettled = later === undefined ? /^https?:\/\//i.test(known) : /^https?:\/\/[^/?#]+[/?#]/i.test(known);
  return (isSettled && URL.parse(known)) || undefined;
}

function planPlaceholders(plan: Plan, environment: Environment): void {
  forEachString(plan.test.spec, (text) => {
    if (!text.includes('${')) return;
    plan.hasPlaceholders = true;
    for (const placeholder of placeholdersIn(text)) {
      if (placeholder.scope === 'captured' || placeholder.scope === 'run') continue;
      const entry = targetValue(placeholder, environment);
      if (typeof entry === 'string') plan.skip ??= entry;
      else if (entry.secret) plan.secrets = [...(plan.secrets ?? []), asText(entry.value)];
    }
  });
}

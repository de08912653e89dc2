/** The steps of a note: what they may be, and where they stand in a test. */
import type { Environment } from '../../../environments/environment.ts';
import { lackOfKey } from '../../../environments/resolver.ts';
import { targetValue } from '../../../environments/target-values.ts';
import { browserKind } from '../../../kinds/browser/definition.ts';
import { type BrowserStep, checkSteps, definitionOf } from '../../../kinds/browser/steps.ts';
import { conform, formatOf } from '../../../manifest-schema/conform.ts';
import { expandTest } from '../../../manifest-schema/expand/plain-test.ts';
import { BadPlaceholder, placeholdersIn, placeholderText } from '../../../manifest-schema/placeholders.ts';
import { type Finding, Findings } from '../../../manifest-schema/problems.ts';
import { scopes } from '../../../manifest-schema/scopes.ts';
import { lackOfTarget } from '../../engine/skips.ts';
import { forEachString } from '../../values/values.ts';
import { literalCredentialsIn } from '../safety/literals.ts';
import { hostsAndSecretsIn, secretsOf } from '../safety/portability.ts';

/** The steps as a test will hold them. Paths of findings start at the front matter. */
export function checkedGate(written: unknown, environment: Environment, needsValues: boolean) {
  const { registry } = environment;
  const kind = browserKind.name;
  const shaped = conform({ kind, spec: { steps: written } }, formatOf('step', registry), true);
  const refused = (findings: Finding[]) => ({
    steps: [],
    findings: findings.map((found) => ({ ...found, segments: found.segments.slice(1) })),
  });
  if (shaped.findings.length > 0) return refused(shaped.findings);

  const { spec } = shaped.value as { spec: { steps: BrowserStep[] } };
  const findings = new Findings().at('spec', 'steps');
  forEachString(spec.steps, (text, at) => findings.report([...at], placeholderProblem(text, environment, needsValues)));
  if (findings.all.length > 0) return refused(findings.all);

  checkSteps(spec.steps, findings);
  for (const [index, step] of spec.steps.entries()) {
    const { files, address } = definitionOf(step);
    if (files?.(step).length || address?.(step).target)
      findings.report([index], "a note's step can name neither a file nor another target");
  }
  const test = expandTest({ key: 'note', requirement: 'note', name: 'note', kind, spec }, registry);
  const secrets = hostsAndSecretsIn(test, secretsOf(environment));
  findings.all.push(...(secrets.length > 0 ? secrets : literalCredentialsIn(test)));
  if (findings.all.length > 0) return refused(findings.all);
  return { steps: spec.steps.map((step): BrowserStep => ({ ...step, allowPost: true })), findings: [] };
}

function placeholderProblem(text: string, environment: Environment, needsValue: boolean): string | undefined {
  try {
    for (const placeholder of placeholdersIn(text)) {
      const { scope, key } = placeholder;
      const owner = environment.targets.get(scope);
      if (scopes.has(scope))
        return `a note cannot read ${placeholderText(placeholder)}; put the value in a target's secrets or vars, and write \${TARGET.KEY} here`;
      if (!owner) return lackOfTarget(scope, environment).reason;
      if (!targetValue(placeholder, environment) && (needsValue || !owner.unset.has(key)))
        return lackOfKey(owner, key).reason;
    }
    return undefined;
  } catch (error) {
    if (error instanceof BadPlaceholder) return error.message;
    throw error;
  }
}

/** All the browser steps, and what is asked of a list of them. */

import { Ref, type Static, Variants } from '../../manifest-schema/formats/parts.ts';
import { patternProblem } from '../../manifest-schema/patterns.ts';
import { hasPlaceholder } from '../../manifest-schema/placeholders.ts';
import type { Findings } from '../../manifest-schema/problems.ts';
import { isSensitiveName } from '../../manifest-schema/secret-names.ts';
import type { Address } from '../definition.ts';
import { looksDestructive } from '../destructive.ts';
import { expectAccessible } from './accessibility.ts';
import { actions, asides } from './actions.ts';
import { checks } from './checks.ts';
import { describeElement, words } from './describe.ts';
import { checkElement, type Element, elementSchema } from './element-format.ts';
import { fileSteps } from './files.ts';
import { navigations } from './navigation.ts';
import { pointerSteps } from './pointer.ts';
import { expectResponse } from './responses.ts';
import type { StepDefinition } from './step-definition.ts';
import { typingSteps } from './typing.ts';

export const allSteps = [
  ...navigations,
  ...pointerSteps,
  ...typingSteps,
  ...actions,
  ...fileSteps,
  ...checks,
  expectResponse,
  expectAccessible,
  ...asides,
];
const byAction = new Map<string, StepDefinition<never>>(allSteps.map((step) => [step.action, step]));

export type BrowserStep = Static<(typeof allSteps)[number]['schema']>;

export const definitionOf = ({ action }: BrowserStep) => byAction.get(action) as StepDefinition<BrowserStep>;

export const browserStepRef = Ref<BrowserStep>('browserStep');
export const browserSchemas = {
  element: elementSchema,
  browserStep: Variants(
    'action',
    allSteps.map(({ schema }) => schema),
  ),
};

export const stepsUsage = allSteps.flatMap(({ action, usage }) => (usage ? `${action} ${usage}` : [])).join(', ');

export const elementOf = (step: BrowserStep): Element | undefined => ('element' in step ? step.element : undefined);

export function describeStep(step: BrowserStep): string {
  const element = elementOf(step);
  const named = element === undefined ? undefined : describeElement(element);
  const details = definitionOf(step).describe?.(step, named) ?? [named];
  return words(step.action, ...details, step.frame && `in the frame ${step.frame}`);
}

export function checkSteps(steps: BrowserStep[], list: Findings): void {
  steps.forEach((step, index) => {
    const findings = list.at(index);
    checkElement(elementOf(step), findings.at('element'));
    if ('pattern' in step && step.pattern && !hasPlaceholder(step.pattern))
      findings.report(['pattern'], patternProblem(step.pattern));
    // An unknown action has been reported by the schema.
    definitionOf(step)?.check?.(step, findings);
  });
}

export const addressesIn = (steps: BrowserStep[]): Address[] =>
  steps.flatMap((step, index) => {
    const address = definitionOf(step)?.address?.(step);
    return address ? { ...address, at: ['steps', index] } : [];
  });

/** What the steps of a sign-in type into fields that are named like a secret. */
export const passwordsTypedBy = (steps: BrowserStep[]): string[] =>
  steps.flatMap((step) => {
    const sent = definitionOf(step).sends?.(step);
    return sent && isSensitiveName(JSON.stringify(elementOf(step) ?? ''), 'signIn') ? String(sent.value) : [];
  });

export const mayPaste = (step: BrowserStep) => definitionOf(step).mayPaste?.(step) ?? false;

export function stepCouldChangeData(step: BrowserStep): boolean {
  const { role, onlyLooks, address } = definitionOf(step);
  const { path, url } = address?.(step) ?? {};
  return role === 'action' ? !onlyLooks : looksDestructive(path ?? url ?? '');
}

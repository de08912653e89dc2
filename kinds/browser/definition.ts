import { Choice, Flag, ListOf, ObjectOf, Optional, type Static, Whole } from '../../manifest-schema/formats/parts.ts';
import { anonymousField, type CommonSpec, stepTimeoutField } from '../../manifest-schema/formats/specs.ts';
import type { KindDefinition, KindForm } from '../definition.ts';
import type { HttpTarget } from '../http/target.ts';
import { checkEmulation, emulationFields } from './emulation.ts';
import { checkMock, mockFormat } from './mock-format.ts';
import { stepRows } from './step-rows.ts';
import {
  addressesIn,
  browserSchemas,
  browserStepRef,
  checkSteps,
  definitionOf,
  stepCouldChangeData,
  stepsUsage,
} from './steps.ts';
import { stepsWeakening } from './weakening.ts';

const pixels = Whole({ minimum: 1, maximum: 10_000 });
const spec = ObjectOf({
  steps: ListOf(browserStepRef, undefined, { minItems: 1 }),
  stepTimeoutMs: stepTimeoutField,
  viewport: Optional(ObjectOf({ width: pixels, height: pixels })),
  ...emulationFields,
  mocks: Optional(ListOf(mockFormat, 'Answers that the page gets in place of the real ones. Each must be asked for.')),
  blockWrites: Optional(Flag('Requests other than GET, HEAD and OPTIONS fail before they are sent.')),
  consoleErrors: Optional(Choice(['record', 'fail', 'ignore'], 'Default: record.')),
  failedRequests: Optional(
    Choice(['fail', 'record'], "What a 5xx or a broken connection at the target's own origin does. Default: fail."),
  ),
  anonymous: anonymousField,
});
export type BrowserSpec = Static<typeof spec> & CommonSpec;

export const browserKind: KindDefinition<BrowserSpec, HttpTarget> = {
  name: 'browser',
  spec,
  subject: ['url', 'title', 'steps', 'captured', 'screenshots', 'consoleErrors', 'durationMs'],
  targetTypes: ['http'],
  defaultTarget: 'app',
  timeoutMs: 120_000,
  load: () => import('./index.ts'),
  check(spec, findings) {
    checkSteps(spec.steps, findings.at('steps'));
    checkEmulation(spec, findings);
    for (const [index, mock] of spec.mocks?.entries() ?? []) checkMock(mock, findings.at('mocks', index));
  },
  repeatable: () => true,
  filling: { steps: 'never', path: 'path', url: 'url', element: 'element', to: 'element' },
  files: ({ steps }) =>
    steps.flatMap((step, index) =>
      (definitionOf(step)?.files?.(step) ?? []).map(({ at, name }) => ({ at: ['steps', index, ...at], name })),
    ),
  addresses: ({ steps }) => addressesIn(steps),
  ownSteps: ({ steps }) => steps.map((step) => ({ step, captures: 'as' in step ? step.as : undefined })),
  sharedSchemas: browserSchemas,
  opensPages: true,
  authoring: {
    usage: `{target, steps, anonymous?, assertions?}
    A step is {"action", ...}: ${stepsUsage}.
    An element is {role, name}, {label}, {testId}, {text} or {css}; prefer them in that order.`,
    couldChangeData: ({ steps }) => steps.some(stepCouldChangeData),
    sends: ({ steps }) =>
      steps.flatMap((step, index) => {
        const sent = definitionOf(step).sends?.(step);
        return sent ? { ...sent, at: ['steps', index, ...sent.at] } : [];
      }),
    correctable: ['viewport'],
    weakening: { fields: ['steps'], reason: (before, after) => stepsWeakening(before.steps, after.steps) },
    // Every command loads this definition, and few need the form.
    get form(): KindForm {
      return { fields: { steps: { label: 'Steps', syntax: 'yaml', rows: stepRows() } } };
    },
  },
};

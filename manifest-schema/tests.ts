import type { Address, KindDefinition } from '../kinds/definition.ts';
import type { PathSegments, Step, Test } from './types.ts';

/** Where a test, or a part of it, is written. */
export const placeOf = ({ origin }: Test, path: PathSegments = []) => origin?.source.locate([...origin.path, ...path]);

export const writes = (test: Test) => test.requires.includes('writes');

export const opensPages = (test: Test) => test.steps.some(({ definition }) => definition.opensPages);

export const asksModel = (test: Test) => test.steps.some(({ definition }) => definition.asksModel);

export const defaultTimeoutOf = ({ timeoutMs = 30_000 }: KindDefinition) => timeoutMs;

export const isStepRepeatable = ({ definition, spec }: Step) => definition.repeatable?.(spec) ?? false;

/** Whether Verdict may run it a second time unasked: to retry it, or after a worker was lost. */
export const isRepeatable = (test: Test) => !writes(test) && test.steps.every(isStepRepeatable);

/** Everywhere that a step goes, starting with its own target. Each has the step's target unless it names another. */
export function addressesOf({ definition, spec, target }: Step): [Address, ...Address[]] {
  const all: [Address, ...Address[]] = [{ at: [], target }];
  for (const { at, url, path, target: own = target } of definition.addresses?.(spec) ?? [])
    all[at.length === 0 ? 0 : all.length] = { at, target: own, url, path };
  return all;
}

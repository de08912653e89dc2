import type { Address, KindDefinition } from '../kinds/definition.ts';
import { withFixtures } from './fixtures.ts';
import { originAt, placeAt } from './origin.ts';
import type { Manifest, PathSegments, SourcePlace, Step, Test } from './types.ts';

/** Where a test, or a part of it, is written. */
export const placeOf = ({ origin }: Test, path: PathSegments = []) => placeAt(origin && originAt(origin, path));

/** Gives tests that were sent as data the places that they had in their files. The path `cases` asks for the row. */
export function relocate(
  { tests }: Manifest,
  locate: (test: Test, path: PathSegments) => SourcePlace | undefined,
  fileOf = (test: Test) => locate(test, [])?.file,
): void {
  for (const test of withFixtures(tests)) {
    const source = { file: fileOf(test), locate: (path: PathSegments) => locate(test, path) };
    test.origin = { source, path: [], row: { source, path: ['cases'] } };
  }
}

export const writes = (test: Test) => test.requires.includes('writes');

/** Whether a step of the test, or of a fixture that it needs, is of such a kind. */
export const hasStep = (test: Test, isSuch: (kind: KindDefinition) => unknown) =>
  (test.fixtures ? withFixtures([test]) : [test]).some(({ steps }) =>
    steps.some(({ definition }) => isSuch(definition)),
  );

export const opensPages = (test: Test) => hasStep(test, (kind) => kind.opensPages);

export const asksModel = (test: Test) => hasStep(test, (kind) => kind.asksModel);

export const capturesOf = ({ steps }: Test) =>
  steps.flatMap(({ capture = {}, definition, spec }) => [
    ...(definition?.ownSteps?.(spec) ?? []).flatMap(({ captures }) => captures ?? []),
    ...Object.keys(capture),
  ]);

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

/** Whether it may be run from its start again, with its fixtures. */
export const isRepeatableWithFixtures = (test: Test) => withFixtures([test]).every(isRepeatable);

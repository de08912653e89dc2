/** What keeps a new test from running. */

import type { Environment } from '../../../environments/environment.ts';
import { Findings, InvalidInput, pathText, problemsOf } from '../../../manifest-schema/problems.ts';
import { writes } from '../../../manifest-schema/tests.ts';
import type { Manifest, Test } from '../../../manifest-schema/types.ts';
import { planTests, type TestPlan } from '../../engine/plan.ts';

/** Throws `InvalidInput` for a test that no label or variable could make run. */
export function checkRunnable(manifest: Manifest, test: Test, environment: Environment): void {
  try {
    // A target of the wrong type would make the whole manifest invalid for this server.
    planTests(manifest, [{ ...test, enabled: true }], environment);
  } catch (error) {
    throw new InvalidInput(problemsOf(error).map(({ message }) => ({ path: 'spec.target', message })));
  }
  const findings = new Findings();
  for (const { definition, spec, path, target = '' } of test.steps)
    definition.authoring?.neverRuns?.(spec, environment.targets.get(target)?.type, findings.at(...path, 'spec'));
  if (findings.all.length > 0)
    throw new InvalidInput(findings.all.map(({ segments, message }) => ({ path: pathText(segments), message })));
}

/** Why a test that has been written gets no verdict now, if it gets none. `comment` is what its writer said of it. */
export function whyNotRun({ test, skip }: TestPlan, isStarted: boolean, comment?: string): string | undefined {
  if (test.enabled === false) return `${test.key} will not run: it is disabled${comment ? `, as ${comment}` : ''}`;
  if (skip) return `${test.key} will not run here: ${skip.reason}`;
  if (isStarted) return undefined;
  return `${test.key} waits for the next run, as ${writes(test) ? 'it changes data' : 'running it may have a cost or an effect'}`;
}

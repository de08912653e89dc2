/** Routines that no test uses: checking them alone, and expanding them for a target's `signIn`. */
import type { Registry } from '../../kinds/definition.ts';
import { fieldsOf, forEachString } from '../../runner/values/values.ts';
import { conform, formatOf } from '../conform.ts';
import { credentialIn } from '../credentials.ts';
import { type Origin, ProblemList } from '../origin.ts';
import { hasPlaceholder } from '../placeholders.ts';
import { InvalidInput } from '../problems.ts';
import { childOf } from '../select.ts';
import type { TestChecker } from '../test-checker.ts';
import type { WrittenStep } from '../types.ts';
import { levelOf, type Placed, type Routine, StepExpander } from './routines.ts';
import { PastLimit } from './size.ts';

const unknown = '${run.id}';

/** Checks as much as can be checked without a routine's values. */
export function checkUnusedRoutine(name: string, expander: StepExpander, checker: TestChecker): void {
  const routine = expander.routines.get(name) as Routine;
  const { params, origin } = routine;
  const use = { use: name, with: Object.fromEntries(params.map((param) => [param, unknown])) };
  const level = levelOf(routine, expander.routines);
  // This `use` is made up, so each parameter gets a value that passes every check.
  expander.standIn = unknown;
  const steps = expander.steps([use], origin, level);
  expander.standIn = undefined;
  for (const step of steps) {
    const { value: checked, findings } = conformed(step, level === 'flow' ? 'step' : 'browserStep', expander.registry);
    // Its files are the manifest's too, or in a folder they would be taken for manifests.
    const { kind, spec } = fieldsOf(checked) as WrittenStep;
    const files = findings.length === 0 && expander.registry.kinds.get(kind)?.files?.(spec);
    for (const { at, name } of files || [])
      if (!hasPlaceholder(name)) checker.fileAt(name, step.origin, ['spec', ...at]);
    for (const finding of findings) {
      const value = finding.segments.reduce(childOf, step.value);
      if (typeof value !== 'string' || !hasPlaceholder(value)) expander.problems.add(step.origin, finding);
    }
    forEachString(step.value, (text, segments) => {
      if (credentialIn(text))
        expander.fail(step.origin, [...segments], 'this is a literal credential; make it a parameter');
    });
  }
}

const conformed = ({ value }: Placed, part: 'step' | 'browserStep', registry: Registry) =>
  conform(value, formatOf(part, registry), true);

/** A browser's steps with their routines expanded. Throws `InvalidInput`. */
export function expandPageSteps(
  written: unknown[],
  origin: Origin,
  routines: Map<string, Routine>,
  registry: Registry,
) {
  const problems = new ProblemList();
  const expander = new StepExpander(routines, registry, problems);
  let steps: object[] = [];
  try {
    steps = expander.steps(written, origin, 'inner').map((step) => {
      const { value, findings } = conformed(step, 'browserStep', registry);
      for (const finding of findings) problems.add(step.origin, finding);
      return value as object;
    });
  } catch (error) {
    if (!(error instanceof PastLimit)) throw error;
    expander.fail(origin, [], error.message);
  }
  const { all } = problems;
  if (all.length > 0) throw new InvalidInput(all);
  return steps;
}

/** Which steps lack something, and which others must be left out with them. */
import { bearsOn, readsFrom } from './grouping.ts';
import { cleansUp, signsIn, takesEffect, thingOf } from './roles.ts';
import { isOfFlow, type Step } from './steps.ts';

export const isFaulty = ({ lost, gaps }: Step) => lost.length + gaps.length > 0;

/** A clean-up need not go with a write of something else. */
const needs = (step: Step, earlier: Step) =>
  cleansUp(step) && thingOf(step) !== thingOf(earlier) ? readsFrom(earlier, step) : bearsOn(earlier, step);

/** What cannot be sent as it was, with all that depends on it. `littered` are the things that have lost a DELETE. */
export function dependingOnFaults(
  steps: Step[],
  lacksFixture: (step: Step) => boolean,
  littered = new Set<string>(),
): Step[] {
  // What it creates would never be removed.
  const litters = (step: Step) => takesEffect(step) && !signsIn(step) && littered.has(thingOf(step));
  const out: Step[] = [];
  for (const step of steps)
    if (step.gaps.length > 0 || lacksFixture(step) || litters(step) || out.some((earlier) => needs(step, earlier)))
      out.push(step);
  const now = new Set(out.filter(({ spec, isSkipped }) => spec.method === 'DELETE' && !isSkipped).map(thingOf));
  return now.size > littered.size ? dependingOnFaults(steps, lacksFixture, now) : out;
}

/** For a step of a fixture, which has no assertions of its own. */
export function loseChecksOfFlow(step: Step): void {
  for (const check of [step.extras, ...step.checks])
    if (check.some(isOfFlow)) step.lost.push('a fixture cannot compare two parts of a response');
  step.checks = step.checks.filter((check) => !check.some(isOfFlow));
  step.extras = step.extras.filter((one) => !isOfFlow(one));
  for (const made of step.makes) step.reads.delete(made);
}

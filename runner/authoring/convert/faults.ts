/** Which steps lack something, and which others must be left out with them. */
import { bearsOn, readsFrom } from './grouping.ts';
import { cleansUp, deletes, takesEffect } from './roles.ts';
import { isOfFlow, type Step } from './steps.ts';

export const isFaulty = ({ lost, gaps }: Step) => lost.length + gaps.length > 0;

/** What cannot be sent as it was, with all that depends on it. */
export function dependingOnFaults(steps: Step[], lacksFixture: (step: Step) => boolean): Step[] {
  const out: Step[] = [];
  for (const step of steps) {
    // A clean-up stays as long as what it deletes is made.
    const isNeededBy = cleansUp(step, steps) ? readsFrom : bearsOn;
    if (step.gaps.length > 0 || lacksFixture(step) || out.some((earlier) => isNeededBy(earlier, step))) out.push(step);
  }
  return out;
}

/** The DELETEs that are taken out of a flow, although it still makes what they would delete. */
export const lostCleanUps = (out: Step[], run: Step[]) =>
  run.some(takesEffect) ? out.filter((step) => deletes(step) && !cleansUp(step, out)) : [];

/** For a step of a fixture, which has no assertions of its own. */
export function loseChecksOfFlow(step: Step): void {
  for (const check of [step.extras, ...step.checks])
    if (check.some(isOfFlow)) step.lost.push('a fixture cannot compare two parts of a response');
  step.checks = step.checks.filter((check) => !check.some(isOfFlow));
  step.extras = step.extras.filter((one) => !isOfFlow(one));
  for (const made of step.makes) step.reads.delete(made);
}

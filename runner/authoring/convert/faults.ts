/** Which steps lack something, and which others must be left out with them. */
import { bearsOn, readsFrom } from './grouping.ts';
import { cleansUp, deletes, pathOf, signsIn, takesEffect, thingOf } from './roles.ts';
import { isOfFlow, type Step } from './steps.ts';

export const isFaulty = ({ lost, gaps }: Step) => lost.length + gaps.length > 0;

/** A clean-up stays as long as what it deletes is made. */
const needs = (step: Step, earlier: Step) => (cleansUp(step) ? readsFrom(earlier, step) : bearsOn(earlier, step));

/** The writes whose work a DELETE removes: the one that gave its id, or else each of the same thing. */
function undoneBy(deletion: Step, steps: Step[]): Step[] {
  const writes = steps.filter((step) => step.index < deletion.index && takesEffect(step) && !signsIn(step));
  const id = /\$\{captured\.([\w-]+)[^/]*\/?$/.exec(pathOf(deletion))?.[1];
  const maker = writes.find(({ makes }) => makes.some(({ capture }) => id && capture?.name === id));
  return maker ? [maker] : writes.filter((step) => thingOf(step) === thingOf(deletion));
}

/** What cannot be sent as it was, with all that depends on it. `littering` would leave their work on the server. */
export function dependingOnFaults(
  steps: Step[],
  lacksFixture: (step: Step) => boolean,
  littering = new Set<Step>(),
): Step[] {
  const out: Step[] = [];
  for (const step of steps)
    if (
      step.gaps.length > 0 ||
      lacksFixture(step) ||
      littering.has(step) ||
      out.some((earlier) => needs(step, earlier))
    )
      out.push(step);
  const now = new Set(out.filter(deletes).flatMap((deletion) => undoneBy(deletion, steps)));
  return now.size > littering.size ? dependingOnFaults(steps, lacksFixture, now) : out;
}

/** For a step of a fixture, which has no assertions of its own. */
export function loseChecksOfFlow(step: Step): void {
  for (const check of [step.extras, ...step.checks])
    if (check.some(isOfFlow)) step.lost.push('a fixture cannot compare two parts of a response');
  step.checks = step.checks.filter((check) => !check.some(isOfFlow));
  step.extras = step.extras.filter((one) => !isOfFlow(one));
  for (const made of step.makes) step.reads.delete(made);
}

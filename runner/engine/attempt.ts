import { isRed } from '../../manifest-schema/summary.ts';
import { isStepRepeatable } from '../../manifest-schema/tests.ts';
import type { Assertion, Step } from '../../manifest-schema/types.ts';
import { judge } from '../assertions/judge.ts';
import { Cancellation, TimedOut } from '../process/cancellation.ts';
import { errorOutcome, Interrupted, type Outcome, type StepOutcome } from './outcome.ts';
import type { TestPlan } from './plan.ts';
import type { RunState } from './run-state.ts';
import { StepRun } from './step.ts';
import { fillAssertion } from './substitute.ts';
import { NotCaptured, TestScope } from './test-scope.ts';

/** How long a write, a clean-up step and closing a page may go on once the run has been interrupted. */
const graceMs = 3000;
/** What a fixture makes is often slow to make and to remove, and all its tests depend on it. */
const fixtureGraceMs = 10_000;
const notRun: StepOutcome = { verdict: 'skipped', durationMs: 0, judgements: [] };

/** Runs a test once. Never rejects. */
export async function attempt(plan: TestPlan, runState: RunState, number = 1): Promise<Outcome> {
  const scope = new TestScope(plan, runState, number);
  const outcome = await runSteps(scope);
  const releasing = scope.release();
  if (releasing) await awaitBriefly(releasing);
  return outcome;
}

const awaitBriefly = (work: Promise<unknown>) =>
  new Cancellation().within(graceMs, (limit) => limit.race(work)).catch(() => {});

/** Runs the steps of a test or a fixture, and leaves its resources open. Never rejects. */
export async function runSteps(scope: TestScope, isCleanedUpLater = false): Promise<Outcome> {
  const { timeoutMs, assertions } = scope.plan.test;
  const { cancellation } = scope.runState;
  const steps: StepOutcome[] = [];
  const run = (limit: Cancellation) => runInOrder(scope, steps, limit, isCleanedUpLater);
  const stoppedBy = await (timeoutMs ? cancellation.within(timeoutMs, run, 'the flow') : run(cancellation));
  if (assertions) steps.push(await judgeWhole(assertions, steps, scope, stoppedBy));
  return outcomeOf(steps, scope);
}

/** Ends a fixture. With `hasSteps`, the scope's test is the fixture's clean-up, and all its steps are run. */
export async function cleanUp(scope: TestScope, hasSteps: boolean, wasGreen: boolean): Promise<Outcome | undefined> {
  const steps: StepOutcome[] = [];
  if (hasSteps) scope.protectCaptures();
  for (const step of hasSteps ? scope.plan.test.steps : [])
    steps.push(await cleanUpStep(step, scope, wasGreen && isGreen(steps), fixtureGraceMs));
  await awaitBriefly(Promise.resolve(scope.release()));
  return hasSteps ? outcomeOf([...steps, { ...notRun, verdict: 'passed' }], scope) : undefined;
}

function outcomeOf(steps: StepOutcome[], { evidence, onFailure, secrets }: TestScope): Outcome {
  const failing = steps.findIndex(({ verdict }) => isRed(verdict));
  const { durationMs } = steps.at(-1) as StepOutcome;
  return { steps, decisive: failing < 0 ? steps.length - 1 : failing, durationMs, evidence, onFailure, secrets };
}

const isGreen = (outcomes: StepOutcome[]) => outcomes.every(({ verdict }) => verdict === 'passed');

/** Adds each step's outcome. Gives the reason if the limit was reached. */
async function runInOrder(scope: TestScope, outcomes: StepOutcome[], limit: Cancellation, isCleanedUpLater: boolean) {
  const { steps } = scope.plan.test;
  const hasCleanUp = isCleanedUpLater || (steps.length > 1 && steps.some(({ always }) => always));
  for (const step of steps) {
    if (step.always) outcomes.push(await cleanUpStep(step, scope, isGreen(outcomes), graceMs));
    else if (!isGreen(outcomes)) outcomes.push(notRun);
    else {
      const run = new StepRun(step, scope);
      if (step.spec.delayMs) await run.delay(limit);
      // Let a write finish even if the run is interrupted: the clean-up needs its answer to know what to remove.
      const isStopped = limit.reason !== undefined;
      const mayFinish = hasCleanUp && !isStopped && !isStepRepeatable(step);
      const grace = isCleanedUpLater ? fixtureGraceMs : graceMs;
      const outcome = await (mayFinish ? withGrace(run, limit, grace) : run.run(limit));
      if (isStopped) outcome.wasNotSent = true;
      outcomes.push(outcome);
    }
  }
  return limit.reason;
}

/** Runs a step that an interruption of the run stops only after a while. */
async function withGrace(run: StepRun, limit: Cancellation, ms: number): Promise<StepOutcome> {
  const late = new Cancellation();
  let timer: NodeJS.Timeout | undefined;
  const withdraw = limit.listen((reason) => {
    timer = setTimeout(() => late.cancel(reason), reason instanceof Interrupted ? ms : 0);
  });
  const outcome = await run.run(late);
  withdraw();
  clearTimeout(timer);
  return outcome;
}

/** The outcome of the test's own assertions, which read what its steps captured. */
async function judgeWhole(
  assertions: Assertion[],
  outcomes: StepOutcome[],
  scope: TestScope,
  stoppedBy?: Error,
): Promise<StepOutcome> {
  const durationMs = outcomes.reduce((sum, outcome) => sum + outcome.durationMs, 0);
  const subject = { captured: scope.captured, durationMs };
  if (!isGreen(outcomes)) return { ...notRun, durationMs, subject };
  if (stoppedBy instanceof TimedOut) return errorOutcome(stoppedBy, durationMs);
  try {
    const judgements = await judge(
      assertions.map((assertion) => fillAssertion(assertion, scope.lookup)),
      subject,
      undefined,
      scope.plan.test.schemas,
    );
    const verdict = judgements.every((judgement) => judgement.passed) ? 'passed' : 'failed';
    return { verdict, durationMs, judgements, subject };
  } catch (error) {
    return errorOutcome(error, durationMs);
  }
}

/** The flow's timeout does not stop a clean-up step. */
async function cleanUpStep(step: Step, scope: TestScope, wasGreen: boolean, ms: number): Promise<StepOutcome> {
  const run = new StepRun(step, scope);
  if (step.spec.delayMs) await run.delay(scope.runState.cancellation);
  const outcome = await withGrace(run, scope.runState.cancellation, ms);
  // Skip this clean-up step: the value that it needs was never captured.
  return !wasGreen && run.thrown instanceof NotCaptured ? notRun : outcome;
}

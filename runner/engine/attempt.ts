import type { Assertion, Step } from '../../manifest-schema/types.ts';
import { judge } from '../assertions/judge.ts';
import { Cancellation, TimedOut } from '../process/cancellation.ts';
import type { Outcome, StepOutcome } from './outcome.ts';
import type { TestPlan } from './plan.ts';
import type { RunState } from './run-state.ts';
import { errorOutcome, StepRun } from './step.ts';
import { fillAssertion } from './substitute.ts';
import { NotCaptured, TestScope } from './test-scope.ts';

/** How long clean-up steps, and closing a page, may go on once the run has been interrupted. */
const graceMs = 3000;
const notRun: StepOutcome = { verdict: 'skipped', durationMs: 0, judgements: [] };

/** Runs a test once. Never rejects. */
export async function attempt(plan: TestPlan, runState: RunState, number = 1): Promise<Outcome> {
  const { timeoutMs, assertions } = plan.test;
  const scope = new TestScope(plan, runState, number);
  const steps: StepOutcome[] = [];
  const run = (limit: Cancellation) => runSteps(scope, steps, limit);
  const stoppedBy = await (timeoutMs
    ? runState.cancellation.within(timeoutMs, run, 'the flow')
    : run(runState.cancellation));
  if (assertions) steps.push(await judgeWhole(assertions, steps, scope, stoppedBy));
  const releasing = scope.release();
  if (releasing) await new Cancellation().within(graceMs, (limit) => limit.race(releasing)).catch(() => {});
  const failing = steps.findIndex(({ verdict }) => verdict === 'failed' || verdict === 'error');
  const last = steps.at(-1) as StepOutcome;
  return {
    steps,
    decisive: failing < 0 ? steps.length - 1 : failing,
    durationMs: last.durationMs,
    evidence: scope.evidence,
    secrets: scope.secrets,
  };
}

const isGreen = (outcomes: StepOutcome[]) => outcomes.every(({ verdict }) => verdict === 'passed');

/** Adds each step's outcome. Gives the reason if the limit was reached. */
async function runSteps(scope: TestScope, outcomes: StepOutcome[], limit: Cancellation): Promise<Error | undefined> {
  for (const step of scope.plan.test.steps) {
    if (step.always) outcomes.push(await cleanUp(step, scope, isGreen(outcomes)));
    else outcomes.push(isGreen(outcomes) ? await new StepRun(step, scope).run(limit) : notRun);
  }
  return limit.reason;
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
    );
    const verdict = judgements.every((judgement) => judgement.passed) ? 'passed' : 'failed';
    return { verdict, durationMs, judgements, subject };
  } catch (error) {
    return errorOutcome(error, durationMs);
  }
}

/** The flow's timeout does not stop a clean-up step, and the end of the run gives it a moment more. */
async function cleanUp(step: Step, scope: TestScope, wasGreen: boolean): Promise<StepOutcome> {
  const late = new Cancellation();
  let timer: NodeJS.Timeout | undefined;
  const withdraw = scope.runState.cancellation.listen((reason) => {
    timer = setTimeout(() => late.cancel(reason), graceMs);
  });
  const run = new StepRun(step, scope);
  const outcome = await run.run(late);
  withdraw();
  clearTimeout(timer);
  // Skip this clean-up step: the value that it needs was never captured.
  return !wasGreen && run.thrown instanceof NotCaptured ? notRun : outcome;
}

import { kindFacts } from '../../manifest-schema/steps.ts';
import type { FlowSpec, Step } from '../../manifest-schema/types.ts';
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
export async function attempt(plan: TestPlan, session: RunState, number = 1): Promise<Outcome> {
  const { test } = plan;
  const scope = new TestScope(plan, session, number);
  const steps =
    test.kind === 'flow' ? await runFlow(test.spec, scope) : [await new StepRun(test, scope).run(session.cancellation)];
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

async function runFlow({ steps, timeoutMs = kindFacts.flow.timeoutMs, assertions = [] }: FlowSpec, scope: TestScope) {
  const outcomes: StepOutcome[] = [];
  const isGreen = () => outcomes.every(({ verdict }) => verdict === 'passed');
  const runSteps = async (limit: Cancellation) => {
    for (const step of steps) {
      if (step.always) outcomes.push(await cleanUp(step, scope, isGreen()));
      else outcomes.push(isGreen() ? await new StepRun(step, scope).run(limit) : notRun);
    }
    return limit.reason;
  };
  const overrun = await scope.session.cancellation.within(timeoutMs, runSteps, 'the flow');

  const durationMs = outcomes.reduce((sum, outcome) => sum + outcome.durationMs, 0);
  const subject = { captured: scope.captured, durationMs };
  if (!isGreen()) return [...outcomes, { ...notRun, durationMs, subject }];
  if (overrun instanceof TimedOut) return [...outcomes, errorOutcome(overrun, durationMs)];
  try {
    const judgements = await judge(
      assertions.map((assertion) => fillAssertion(assertion, scope.lookup)),
      subject,
    );
    const verdict = judgements.every((judgement) => judgement.passed) ? 'passed' : 'failed';
    return [...outcomes, { verdict, durationMs, judgements, subject } as const];
  } catch (error) {
    return [...outcomes, errorOutcome(error, durationMs)];
  }
}

/** The flow's timeout does not stop a clean-up step, and the end of the run gives it a moment more. */
async function cleanUp(step: Step, scope: TestScope, isGreen: boolean): Promise<StepOutcome> {
  const late = new Cancellation();
  let timer: NodeJS.Timeout | undefined;
  const withdraw = scope.session.cancellation.listen((reason) => {
    timer = setTimeout(() => late.cancel(reason), graceMs);
  });
  const run = new StepRun(step, scope);
  const outcome = await run.run(late);
  withdraw();
  clearTimeout(timer);
  // What it was to remove was never made.
  return !isGreen && run.thrown instanceof NotCaptured ? notRun : outcome;
}

/** Performs steps in order, up to the first that decides the verdict. */

import type { BrowserStep, StepResult } from '../../manifest-schema/types.ts';
import { TargetError } from '../../runner/errors/target-error.ts';
import type { Fault } from '../kind.ts';
import { actions } from './actions.ts';
import { checks } from './checks.ts';
import { describeStep } from './describe.ts';
import { destinationOf, navigations } from './navigation.ts';
import type { Action, BrowserStepContext, Performers, StepOf } from './step-context.ts';
import { FatalStepError, firstLineOf, StepFailure } from './step-failure.ts';
import { StepTimer } from './step-timer.ts';
import { millisecondsSince } from './time.ts';
import { isFailedLoad, loadFailure } from './traffic.ts';

const STEP_MS = 5000;
const OPEN_MS = 30_000;

const performers: Performers<Action> = { ...navigations, ...actions, ...checks };
const dispatch = <A extends Action>(action: A, step: StepOf<A>, attempt: StepTimer, stage: BrowserStepContext) =>
  performers[action](step, attempt, stage);

const changesThePage = ({ action }: BrowserStep) =>
  !(action in checks || action === 'sleep' || action === 'screenshot');

const acts = (step?: BrowserStep) => step !== undefined && changesThePage(step) && step.action !== 'open';

/** `lingerMs` is how long the page is watched after the last step; without it, only an action's effects are awaited. */
export async function perform(
  steps: BrowserStep[],
  stage: BrowserStepContext,
  lingerMs?: number,
): Promise<Fault | undefined> {
  const { context, cancellation } = stage;
  const results = steps.map((step, index): StepResult => ({ index, name: describeStep(step), verdict: 'skipped' }));
  context.steps = results;
  for (const [index, written] of steps.entries()) {
    // It stands as an error until it ends, which is what a timeout of the whole test should find.
    results[index] = { index, name: describeStep(written), verdict: 'error' };
    const step = context.expand(written);
    const name = describeStep(step);
    const label = `step ${index + 1}, ${name}`;
    context.call = `${context.target.name}: ${label}`;
    let startedAt = performance.now();
    const record = (verdict: StepResult['verdict'], message?: string) => {
      results[index] = { index, name, verdict, durationMs: millisecondsSince(startedAt), ...(message && { message }) };
    };
    try {
      if (step.action in navigations && acts(steps.slice(0, index).findLast(changesThePage)))
        await settle(stage, acts(steps[index - 1]));
      if (step.action === 'open') {
        refuseUnreadErrorPage(stage);
        await stage.enter(destinationOf(step, stage).target);
        startedAt = performance.now();
      }
      const missed = await performOne(step, stage);
      if (index === steps.length - 1) await finish(step, stage, lingerMs);
      refuseServerErrors(stage);
      refuseConsoleErrors(stage);
      record(missed ? 'skipped' : 'passed', missed && `optional: ${missed.message}`);
    } catch (error) {
      if (cancellation.reason) throw cancellation.reason;
      const fault = await faultOf(error, step, stage);
      record(fault.verdict, fault.message);
      return { ...fault, message: `${label}: ${fault.message}` };
    }
  }
}

/** Returns an optional step's miss. */
async function performOne(step: BrowserStep, stage: BrowserStepContext): Promise<StepFailure | undefined> {
  const { session, cancellation } = stage;
  const timeoutMs = step.timeoutMs ?? (step.action === 'open' ? OPEN_MS : STEP_MS);
  const attempt = new StepTimer(session, cancellation, timeoutMs, step.frame);
  if (changesThePage(step)) {
    // The answer stands until the next action, as a dialog may open some time after its click.
    session.log.acceptsDialogs = 'dialog' in step && step.dialog === 'accept';
    session.log.dismissed = undefined;
  }
  try {
    await session.ended.race(dispatch(step.action, step, attempt, stage));
    if (changesThePage(step)) attempt.assertPageLoaded();
  } catch (error) {
    if (step.optional && error instanceof StepFailure && !(error instanceof FatalStepError) && !session.ended.reason)
      return error;
    throw error;
  }
}

/** What an action set off is part of the test, so its requests are let finish before the page is left. */
async function settle(stage: BrowserStepContext, needsCalm: boolean): Promise<void> {
  const { session, cancellation } = stage;
  const attempt = new StepTimer(session, cancellation, STEP_MS);
  if (needsCalm) await attempt.waitForIdle();
  if (stage.serverErrors) await attempt.waitForResponses();
  refuseServerErrors(stage);
}

/** Judges where the steps have led. */
async function finish(last: BrowserStep, stage: BrowserStepContext, lingerMs: number | undefined): Promise<void> {
  const { session, cancellation } = stage;
  const frame = session.page.mainFrame();
  await settle(stage, lingerMs !== undefined || acts(last));
  if (lingerMs) await cancellation.sleep(lingerMs);
  const attempt = new StepTimer(session, cancellation, STEP_MS);
  const load = session.traffic.currentLoad(frame);
  // The title is also the proof that the page still runs, and has sent all that it logged.
  if (load && !load.recorded) session.title = await attempt.until('nothing', () => frame.title());
  // It may also have told of one more request.
  if (stage.serverErrors) await attempt.waitForResponses();
  refuseUnreadErrorPage(stage);
}

/** On an error page nearly everything is hidden and the URL is right, so a test must show that it expected one. */
function refuseUnreadErrorPage({ session }: BrowserStepContext): void {
  const load = session.traffic.currentLoad(session.page.mainFrame());
  if (!load || load.recorded || !isFailedLoad(load)) return;
  const [complaint, details] = loadFailure(load);
  throw new FatalStepError(
    load.failure ? complaint : `${complaint}, and no step expects anything on that page`,
    details,
  );
}

function refuseServerErrors(stage: BrowserStepContext): void {
  const errors = stage.serverErrors?.() ?? [];
  if (errors.length === 0) return;
  throw new FatalStepError(inBrief(errors), {
    verdict: 'failed',
    expected: 'no request that gets a 5xx or breaks off',
    actual: errors,
  });
}

const inBrief = ([first, ...others]: string[]) =>
  `the request ${first}${others.length > 0 ? `, and ${others.length} more failed` : ''}`;

function refuseConsoleErrors({ session, consoleErrors }: BrowserStepContext): void {
  const { errors } = session.log;
  if (consoleErrors !== 'fail' || errors.length === 0) return;
  throw new ConsoleErrors(errors);
}

class ConsoleErrors extends FatalStepError {
  constructor(errors: string[]) {
    const count = errors.length === 1 ? 'an error' : `${errors.length} errors, first`;
    super(`the console has ${count}: ${errors[0]}`, { verdict: 'failed', expected: [], actual: [...errors] });
  }
}

async function faultOf(error: unknown, step: BrowserStep, stage: BrowserStepContext): Promise<Fault> {
  const { session } = stage;
  const ending = await session.crashCause(error);
  if (ending)
    return {
      verdict: 'error',
      message: ending.message,
      blame: ending instanceof TargetError ? 'environment' : undefined,
    };
  if (error instanceof TargetError) {
    return { verdict: 'error', message: error.message, blame: error.type === 'login' ? 'credentials' : 'environment' };
  }
  if (!(error instanceof StepFailure)) return { verdict: 'error', message: firstLineOf(error) };
  const verdict = error.details.verdict ?? (step.action.startsWith('expect') ? 'failed' : 'error');
  const fault = { ...error.details, verdict, message: error.message };
  return error instanceof FatalStepError ? fault : withCircumstances(fault, stage);
}

/** Adds what happened on the page before a miss, and likely caused it. */
function withCircumstances(fault: Fault, { session, consoleErrors, serverErrors }: BrowserStepContext): Fault {
  const { page, traffic, log } = session;
  const load = traffic.currentLoad(page.mainFrame());
  if (load?.recorded) return fault;
  const notes = [fault.message];
  let { verdict, blame } = fault;
  if (load && isFailedLoad(load)) {
    const [complaint, details] = loadFailure(load);
    notes.push(complaint);
    blame = details.blame;
  }
  const failed = serverErrors?.() ?? [];
  if (failed.length > 0 && blame !== 'environment') {
    notes.push(inBrief(failed));
    verdict = 'failed';
    blame = undefined;
  }
  if (log.dismissed) notes.push(`${log.dismissed} was dismissed (a click may say dialog: accept)`);
  if (consoleErrors === 'fail' && log.errors.length > 0 && blame !== 'environment') {
    notes.push(new ConsoleErrors(log.errors).message);
    verdict = 'failed';
  }
  return { ...fault, verdict, blame, message: notes.join('; ') };
}

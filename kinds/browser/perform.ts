/** Performs steps in order, up to the first that decides the verdict. */

import type { StepResult } from '../../manifest-schema/types.ts';
import { TargetError } from '../../runner/errors/target-error.ts';
import type { Fault } from '../kind.ts';
import { destinationOf } from './navigation.ts';
import type { BrowserStepContext } from './step-context.ts';
import { FatalStepError, firstLineOf, StepFailure } from './step-failure.ts';
import { StepTimer } from './step-timer.ts';
import type { BrowserStep } from './steps.ts';
import { definitionOf, describeStep } from './steps.ts';
import { inTime, millisecondsSince } from './time.ts';
import { isFailedLoad, loadFailure } from './traffic.ts';
import type { BrowserWindow } from './windows.ts';

const STEP_MS = 5000;
const ADVICE_MS = 3000;

const sessionsOf = (browser: BrowserStepContext) => browser.allSessions?.() ?? [browser.session];
const isAction = (step?: BrowserStep) => step !== undefined && definitionOf(step).role === 'action';
const changesThePage = (step: BrowserStep) => isAction(step) || definitionOf(step).role === 'navigation';
/** An action or a reload: either may set off requests that go on after the step has ended. */
const acts = (step?: BrowserStep) => step !== undefined && changesThePage(step) && !definitionOf(step).address;

/** Whether a step before the next action names an error status. Until it has, an error may be the expected one. */
function expectsAnError(rest: BrowserStep[]): boolean {
  const next = rest.find((step) => changesThePage(step) || definitionOf(step).expectedError?.(step));
  return next !== undefined && !changesThePage(next);
}

/** `lingerMs` is how long the page is watched after the last step; without it, only an action's effects are awaited. */
export async function perform(
  steps: BrowserStep[],
  browser: BrowserStepContext,
  lingerMs?: number,
): Promise<Fault | undefined> {
  const { context, cancellation } = browser;
  const results = steps.map((step, index): StepResult => ({ index, name: describeStep(step), verdict: 'skipped' }));
  context.steps = results;
  for (const [index, written] of steps.entries()) {
    // It stands as an error until it ends, which is what a timeout of the whole test should find.
    results[index] = { index, name: describeStep(written), verdict: 'error' };
    const step = context.fill(written);
    const { role, address, leavesPage } = definitionOf(step);
    const name = describeStep(step);
    const label = `step ${index + 1}, ${name}`;
    context.call = `${context.target.name}: ${label}`;
    let startedAt = performance.now();
    const record = (verdict: StepResult['verdict'], message?: string) => {
      results[index] = { index, name, verdict, durationMs: millisecondsSince(startedAt), ...(message && { message }) };
    };
    try {
      if (role === 'navigation' && acts(steps.slice(0, index).findLast(changesThePage)))
        await settle(browser, acts(steps[index - 1]));
      // What the last step set off may still go out.
      if (steps[index - 1]?.allowPost && !step.allowPost) await settle(browser, acts(steps[index - 1]));
      await browser.allowPost?.(step.allowPost === true);
      if (leavesPage) refuseUnreadErrorPage(browser.session.windows.current);
      if (address) {
        await browser.enter(destinationOf(address(step), browser).target);
        startedAt = performance.now();
      }
      const skipped = await performOne(step, browser);
      if (index === steps.length - 1) await finish(step, browser, lingerMs);
      if (!expectsAnError(steps.slice(index + 1))) {
        refuseServerErrors(browser);
        refuseConsoleErrors(browser);
      }
      record(skipped ? 'skipped' : 'passed', skipped && `optional: ${skipped.message}`);
      await browser.afterStep?.(results[index] as StepResult);
    } catch (error) {
      if (cancellation.reason) throw cancellation.reason;
      const fault = await faultOf(error, step, browser);
      record(fault.verdict, fault.message);
      await browser.afterStep?.(results[index] as StepResult);
      return { ...fault, message: `${label}: ${fault.message}` };
    }
  }
}

/** Returns an optional step's failure. */
async function performOne(step: BrowserStep, browser: BrowserStepContext): Promise<StepFailure | undefined> {
  const { session, cancellation } = browser;
  const { perform, timeoutMs: own = 0 } = definitionOf(step);
  // A step that is slow by nature keeps its own default, unless the common one is longer still.
  const timeoutMs = step.timeoutMs ?? Math.max(own, browser.stepTimeoutMs ?? STEP_MS);
  const timer = new StepTimer(session, cancellation, timeoutMs, step.frame);
  if (changesThePage(step)) {
    // The answer stands until the next action, as a dialog may open some time after its click.
    session.log.promptText = 'promptText' in step ? step.promptText : undefined;
    session.log.acceptsDialogs = ('dialog' in step && step.dialog === 'accept') || session.log.promptText !== undefined;
    session.log.dismissed = undefined;
    session.responses.restart();
  }
  try {
    await session.ended.race(perform(step, timer, browser));
    if (changesThePage(step)) timer.assertPageLoaded();
  } catch (error) {
    if (step.optional && error instanceof StepFailure && !(error instanceof FatalStepError) && !session.ended.reason)
      return error;
    throw error;
  }
}

/** What an action set off is part of the test, so its requests are let finish before the page is left. */
async function settle(browser: BrowserStepContext, waitsForIdle: boolean): Promise<void> {
  const { session, cancellation } = browser;
  const timer = new StepTimer(session, cancellation, STEP_MS);
  if (waitsForIdle) await timer.waitForIdle();
  if (browser.serverErrors) await timer.waitForResponses();
  refuseServerErrors(browser);
}

/** Judges where the steps have led. */
async function finish(last: BrowserStep, browser: BrowserStepContext, lingerMs: number | undefined): Promise<void> {
  const { session, cancellation } = browser;
  await settle(browser, lingerMs !== undefined || acts(last));
  if (lingerMs) await cancellation.sleep(lingerMs);
  const timer = new StepTimer(session, cancellation, STEP_MS);
  const load = session.traffic.currentLoad(session.page.mainFrame());
  // The title is also the proof that the page still runs, and has sent all that it logged.
  if (load ? !load.reported : session.windows.isInPopup)
    session.title = await timer.until('nothing', (frame) => frame.title());
  // It may also have told of one more request. The test's other pages may be waiting for answers too.
  for (const one of browser.serverErrors ? sessionsOf(browser) : [])
    await new StepTimer(one, cancellation, timer.remainingMs).waitForResponses();
  for (const window of session.windows.all) refuseUnreadErrorPage(window);
}

/** On an error page nearly everything is hidden and the URL is right, so a test must show that it expected one. */
function refuseUnreadErrorPage({ page, traffic }: BrowserWindow): void {
  const load = traffic.currentLoad(page.mainFrame());
  if (!load || load.reported || !isFailedLoad(load)) return;
  const [message, details] = loadFailure(load);
  throw new FatalStepError(load.failure ? message : `${message}, and no step expects anything on that page`, details);
}

function refuseServerErrors(browser: BrowserStepContext): void {
  const errors = browser.serverErrors?.() ?? [];
  if (errors.length === 0) return;
  throw new FatalStepError(inBrief(errors), {
    verdict: 'failed',
    code: 'server-error',
    expected: 'no request that gets a 5xx or breaks off',
    actual: errors,
  });
}

const inBrief = ([first, ...others]: string[]) =>
  `the request ${first}${others.length > 0 ? `, and ${others.length} more failed` : ''}`;

const failingConsoleErrors = (browser: BrowserStepContext) =>
  browser.consoleErrors === 'fail' ? sessionsOf(browser).flatMap(({ log }) => log.errors) : [];

function refuseConsoleErrors(browser: BrowserStepContext): void {
  const errors = failingConsoleErrors(browser);
  if (errors.length > 0) throw new ConsoleErrors(errors);
}

class ConsoleErrors extends FatalStepError {
  constructor(errors: string[]) {
    const count = errors.length === 1 ? 'an error' : `${errors.length} errors, first`;
    super(`the console has ${count}: ${errors[0]}`, { verdict: 'failed', expected: [], actual: errors });
  }
}

async function faultOf(error: unknown, step: BrowserStep, browser: BrowserStepContext): Promise<Fault> {
  const { session } = browser;
  const crash = await session.crashCause(error);
  if (crash)
    return {
      verdict: 'error',
      message: crash.message,
      blame: crash instanceof TargetError ? 'environment' : undefined,
    };
  if (error instanceof TargetError) {
    return { verdict: 'error', message: error.message, blame: error.type === 'login' ? 'credentials' : 'environment' };
  }
  if (!(error instanceof StepFailure)) return { verdict: 'error', message: firstLineOf(error) };
  const verdict = error.details.verdict ?? (definitionOf(step).role === 'assertion' ? 'failed' : 'error');
  const { advice, ...details } = error.details;
  const advised = advice && (await inTime(ADVICE_MS, advice(browser.context.secrets)).catch(() => undefined));
  const fault = { ...details, verdict, message: advised ? `${error.message}; ${advised}` : error.message };
  return error instanceof FatalStepError ? fault : withCircumstances(fault, browser);
}

/** Adds what happened on the page before a step failed, and likely caused it. */
function withCircumstances(fault: Fault, browser: BrowserStepContext): Fault {
  const { page, traffic, log } = browser.session;
  const load = traffic.currentLoad(page.mainFrame());
  if (load?.reported) return fault;
  const notes = [fault.message];
  let { verdict, blame, code } = fault;
  if (load && isFailedLoad(load)) {
    const [message, details] = loadFailure(load);
    notes.push(message);
    blame = details.blame;
    code = details.code;
  }
  const failed = browser.serverErrors?.() ?? [];
  if (failed.length > 0 && blame !== 'environment') {
    notes.push(inBrief(failed));
    verdict = 'failed';
    blame = undefined;
    code = 'server-error';
  }
  if (log.dismissed) notes.push(`${log.dismissed} was dismissed (a click may say dialog: accept)`);
  const errors = failingConsoleErrors(browser);
  if (errors.length > 0 && blame !== 'environment') {
    notes.push(new ConsoleErrors(errors).message);
    verdict = 'failed';
  }
  return { ...fault, verdict, blame, code, message: notes.join('; ') };
}

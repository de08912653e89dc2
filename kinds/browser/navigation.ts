/** The steps that load a page. */
import type { Response } from 'playwright-core';
import { targetAt, urlOn } from '../../environments/addresses.ts';
import type { Target } from '../../environments/environment.ts';
import { untilVisible } from './checks.ts';
import { describeElement } from './describe.ts';
import type { BrowserStepContext, Performers, StepOf } from './step-context.ts';
import { FatalStepError, firstLineOf, StepFailure } from './step-failure.ts';
import type { StepTimer } from './step-timer.ts';
import { isFailedLoad, type Load, loadFailure } from './traffic.ts';

export function destinationOf(
  step: StepOf<'open'>,
  { run, context }: BrowserStepContext,
): { target: Target; url: URL } {
  const named = step.target === undefined ? context.target : run.environment.targets.get(step.target);
  if (!named) throw new FatalStepError(`the environment has no target ${step.target}`);
  if (step.url === undefined) return { target: named, url: urlOn(named, step.path ?? named.view) };
  const url = new URL(step.url);
  const target = targetAt(run.environment, url, named);
  if (!target) throw new FatalStepError(`${step.url} is not on the origin of any target`);
  return { target, url };
}

/** The load that a navigation ends in. */
async function arrive(attempt: StepTimer, url: string, navigation: Promise<Response | null>): Promise<Load> {
  const { page, traffic } = attempt.session;
  const frame = page.mainFrame();
  const before = traffic.currentLoad(frame);
  try {
    await attempt.cancellation.race(navigation);
  } catch (error) {
    const cause = firstLineOf(error);
    const failure = cause.match(/net::\w+/)?.[0];
    // Chromium goes on to an error page of its own, which would interrupt the next navigation.
    while (failure && traffic.pendingLoad(frame) && attempt.remainingMs > 0) await attempt.cancellation.sleep(10);
    const load = traffic.currentLoad(frame);
    const hasArrived = load && load !== before;
    if (hasArrived && isFailedLoad(load)) return load;
    if (failure) throw new StepFailure(...loadFailure({ url, failure }));
    if (/Download is starting/.test(cause)) throw new StepFailure(`${url} is a download, not a page`);
    if (!/Timeout \d/.test(cause)) throw error;
    if (hasArrived)
      throw new StepFailure(`${load.url} answered, but had not finished loading after ${attempt.timeoutMs} ms`);
    throw new StepFailure(`${url} did not answer in ${attempt.timeoutMs} ms`, { blame: 'environment' });
  }
  traffic.markActivity();
  return traffic.currentLoad(frame) ?? { url };
}

function judge(load: Load, status: number | undefined): void {
  if (status !== undefined && load.status === status) load.expected = true;
  const isOtherStatus = status !== undefined && load.status !== status;
  if (!isFailedLoad(load) && !isOtherStatus) return;
  load.recorded = true;
  const [complaint, details] = loadFailure(load);
  if (load.failure || !isOtherStatus) throw new StepFailure(complaint, details);
  throw new StepFailure(`${complaint}, not ${status}`, { ...details, expected: status });
}

export const navigations: Performers<'open' | 'reload'> = {
  async open(step, attempt, stage) {
    const { page, log } = attempt.session;
    const { href } = destinationOf(step, stage).url;
    log.expectedStatus = step.status;
    const navigation = page.goto(href, { waitUntil: step.waitUntil ?? 'load', timeout: attempt.timeoutMs });
    judge(await arrive(attempt, href, navigation), step.status);
    if (step.ready === undefined) return;
    const ready = describeElement(step.ready);
    await untilVisible(step.ready, attempt).catch((error) => {
      if (!(error instanceof StepFailure) || error instanceof FatalStepError) throw error;
      throw new StepFailure(`waiting for ${ready}: ${error.message}`, error.details);
    });
  },

  async reload(_, attempt) {
    const { page, traffic } = attempt.session;
    await attempt.until('nothing', async () => {});
    const before = traffic.currentLoad(page.mainFrame());
    const load = await arrive(attempt, page.url(), page.reload({ timeout: Math.max(attempt.remainingMs, 1) }));
    if (before?.expected && before.status === load.status) load.expected = true;
    judge(load, undefined);
  },
};

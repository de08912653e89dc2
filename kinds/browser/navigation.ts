/** The steps that load a page. */

import type { CDPSession } from 'playwright-core';
import { targetAt, urlOn } from '../../environments/addresses.ts';
import type { Target } from '../../environments/environment.ts';
import { Choice, Name, Optional, Text, Whole } from '../../manifest-schema/formats/parts.ts';
import type { Address } from '../definition.ts';
import { checkAddress } from '../http/address-rules.ts';
import type { HttpTarget } from '../http/target.ts';
import { describeElement } from './describe.ts';
import { checkElement, element } from './element-format.ts';
import type { BrowserStepContext } from './step-context.ts';
import { defineStep } from './step-definition.ts';
import { FatalStepError, firstLineOf, StepFailure } from './step-failure.ts';
import type { StepTimer } from './step-timer.ts';
import { isFailedLoad, type Load, loadFailure } from './traffic.ts';
import { untilVisible } from './waits.ts';

export function destinationOf(
  step: Omit<Address, 'at'>,
  { run, context }: BrowserStepContext,
): { target: Target; url: URL } {
  const named = step.target === undefined ? context.target : run.environment.targets.get(step.target);
  if (!named) throw new FatalStepError(`the environment has no target ${step.target}`);
  if (step.url === undefined) return { target: named, url: urlOn(named, step.path ?? (named as HttpTarget).view) };
  const url = new URL(step.url);
  const target = targetAt(run.environment, url, named);
  if (!target) throw new FatalStepError(`${step.url} is not on the origin of any target`);
  return { target, url };
}

/** The load that a navigation ends in. */
async function arrive(timer: StepTimer, url: string, navigation: Promise<unknown>): Promise<Load> {
  const { page, traffic } = timer.session;
  const frame = page.mainFrame();
  const before = traffic.currentLoad(frame);
  try {
    await timer.cancellation.race(navigation);
  } catch (error) {
    const cause = firstLineOf(error);
    const failure = cause.match(/net::\w+/)?.[0];
    // Chromium goes on to an error page of its own, which would interrupt the next navigation.
    while (failure && traffic.pendingLoad(frame) && timer.remainingMs > 0) await timer.cancellation.sleep(10);
    const load = traffic.currentLoad(frame);
    const hasArrived = load && load !== before;
    if (hasArrived && isFailedLoad(load)) return load;
    if (failure) throw new StepFailure(...loadFailure({ url, failure }));
    if (/Download is starting/.test(cause)) throw new StepFailure(`${url} is a download, not a page`);
    if (!/Timeout \d/.test(cause)) throw error;
    if (hasArrived)
      throw new StepFailure(`${load.url} answered, but had not finished loading after ${timer.timeoutMs} ms`);
    throw new StepFailure(`${url} did not answer in ${timer.timeoutMs} ms`, { blame: 'environment' });
  }
  traffic.markActivity();
  return traffic.currentLoad(frame) ?? { url };
}

/** Playwright's `goBack` does not say when there is no history, and cannot pass over the document of a sign-in. */
async function goBack(timer: StepTimer, protocol: CDPSession): Promise<Load> {
  const { STORAGE_PATH } = await import('./stored-state.ts');
  const { entries, currentIndex } = await timer.bounded(protocol.send('Page.getNavigationHistory'));
  const entry = entries.slice(0, currentIndex).findLast(({ url }) => !url.endsWith(STORAGE_PATH));
  if (!entry || entry.url === 'about:blank') throw new StepFailure('there is no page to go back to');
  const navigation = Promise.all([
    timer.session.page.waitForNavigation({ timeout: Math.max(timer.remainingMs, 1) }),
    protocol.send('Page.navigateToHistoryEntry', { entryId: entry.id }),
  ]);
  return arrive(timer, entry.url, navigation);
}

function judge(load: Load, status: number | undefined): void {
  if (status !== undefined && load.status === status) load.expected = true;
  const isOtherStatus = status !== undefined && load.status !== status;
  if (!isFailedLoad(load) && !isOtherStatus) return;
  load.reported = true;
  const [message, details] = loadFailure(load);
  if (load.failure || !isOtherStatus) throw new StepFailure(message, details);
  throw new StepFailure(`${message}, not ${status}`, { ...details, expected: status });
}

const openFields = {
  target: Optional(Name("Another target than the test's.")),
  path: Optional(Text("Appended to the target's URL.")),
  url: Optional(Name('An absolute URL on the origin of a target.')),
  waitUntil: Optional(Choice(['load', 'domcontentloaded', 'networkidle'])),
  ready: Optional(element),
  status: Optional(Whole({ minimum: 100, maximum: 599, description: 'The status to expect.' })),
};

export const navigations = [
  defineStep({
    action: 'open',
    fields: openFields,
    role: 'navigation',
    usage: '{path}',
    timeoutMs: 30_000,
    leavesPage: true,
    address: ({ target, path, url }) => ({ target, path, url }),
    sends: ({ path }) => ({ at: ['path'], value: path }),
    check(step, findings) {
      findings.atMostOne(step, ['path', 'url']);
      checkAddress(step, findings);
      checkElement(step.ready, findings.at('ready'));
    },
    describe: ({ target, path, url }) => [target, url ?? path],
    async perform(step, timer, context) {
      const { page, log } = timer.session;
      const { href } = destinationOf(step, context).url;
      log.expectedStatus = step.status;
      const navigation = page.goto(href, { waitUntil: step.waitUntil ?? 'load', timeout: timer.timeoutMs });
      judge(await arrive(timer, href, navigation), step.status);
      if (step.ready === undefined) return;
      const ready = describeElement(step.ready);
      await untilVisible(step.ready, timer).catch((error) => {
        if (!(error instanceof StepFailure) || error instanceof FatalStepError) throw error;
        throw new StepFailure(`waiting for ${ready}: ${error.message}`, error.details);
      });
    },
  }),

  defineStep({
    action: 'reload',
    fields: {},
    role: 'navigation',
    async perform(_, timer) {
      const { page, traffic } = timer.session;
      await timer.untilLoaded();
      const before = traffic.currentLoad(page.mainFrame());
      const load = await arrive(timer, page.url(), page.reload({ timeout: Math.max(timer.remainingMs, 1) }));
      if (before?.expected && before.status === load.status) load.expected = true;
      judge(load, undefined);
    },
  }),

  defineStep({
    action: 'back',
    fields: {},
    role: 'navigation',
    leavesPage: true,
    async perform(_, timer) {
      await timer.untilLoaded();
      const { page } = timer.session;
      const protocol = await timer.bounded(page.context().newCDPSession(page));
      try {
        judge(await goBack(timer, protocol), undefined);
      } finally {
        protocol.detach().catch(() => {});
      }
    },
  }),

  defineStep({
    action: 'closePage',
    fields: {},
    role: 'navigation',
    leavesPage: true,
    async perform(_, timer) {
      const { windows, page } = timer.session;
      if (!windows.isInPopup)
        throw new StepFailure(
          'no pop-up is open: none was entered by a click with popup: true, or it has closed itself',
        );
      await timer.bounded(page.close());
    },
  }),
];

import type { Page } from 'playwright-core';
import type { BrowserStep } from '../../../kinds/browser/steps.ts';
import type { GuardedBrowser, Tab } from './guarded-browser.ts';
import { takesClick } from './in-page.ts';
import { locatorOf, markedAs, surveyOf } from './locators.ts';

const MOST_LAYERS = 3;
const declining =
  /^(close|dismiss|skip( tour)?|no(,? thanks?( you)?)?|no,? (do not|don.t) [^,]*|not now|maybe later|got it|[×✕x])$/i;
const closingIcon = /close|dismiss|times|xmark/i;

/** The controls that take a click, if most of the page's controls do not. */
async function controlsOnTop(page: Page) {
  const controls = (await surveyOf(page)).parts.filter(({ isClickable }) => isClickable);
  const free = [];
  // A dialog is nearly always last in its page, and the first few controls tell whether there is one.
  for (const part of controls.slice(0, 12)) if (await markedAs(part, page).evaluateAll(takesClick)) free.push(part);
  if (
    controls.length < 3 ||
    free.length > Math.min(controls.length, 12) / 4 + free.filter((one) => one.isInDialog).length
  )
    return undefined;
  for (const part of controls.slice(12).slice(-20))
    if (await markedAs(part, page).evaluateAll(takesClick)) free.push(part);
  return free;
}

/** Closes a welcome or a tour that covers the page as it opens. Gives the steps that did it, or none. */
export async function closeWelcome(browser: GuardedBrowser, tab: Tab): Promise<BrowserStep[]> {
  const { page } = tab.session;
  const steps: BrowserStep[] = [];
  for (let free = await controlsOnTop(page); free; free = await controlsOnTop(page)) {
    const closer = free.find(
      ({ name, selectors, href }) => !href && (name ? declining.test(name) : closingIcon.test(selectors.join())),
    );
    const element = closer && (await locatorOf(page.mainFrame(), closer));
    if (!element || steps.length >= MOST_LAYERS) return [];
    // Optional, since the application may stop showing it once a person has closed it.
    const step: BrowserStep = { action: 'click', element, optional: true };
    Object.assign(browser.guard, { destinations: [], withheld: [] });
    await tab.drawing.after(() => browser.perform(tab.session, [step]));
    await tab.drawing.finished();
    browser.guard.withheld = undefined;
    if (browser.guard.stopped.length > 0) return [];
    steps.push(step);
  }
  return steps;
}

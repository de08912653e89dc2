import type { ElementQuery } from '../../../kinds/browser/element-format.ts';
import { type BrowserStep, definitionOf } from '../../../kinds/browser/steps.ts';
import type { BrowserPool } from './browser-pool.ts';
import { type Breakage, type GuardedBrowser, isOwnAction, type Tab } from './guarded-browser.ts';
import { isShown } from './landmarks.ts';

/** A test before it is tried. */
export interface Plan {
  /** Opens the page, and gets past any gate. */
  opening: BrowserStep[];
  /** What follows the opening of the page. */
  steps: BrowserStep[];
  /** What the page should show in the end. The trial keeps those that it does. */
  shows?: ElementQuery[];
  /** What `shows` lists must come with the last step, and not be there before. */
  isRevealing?: boolean;
  /** The test must then fail without the page's scripts and data. */
  drawsItself: boolean;
  stepTimeoutMs?: number;
}

/** A test that passed on the application and failed its control runs. */
export interface Proven {
  steps: BrowserStep[];
  /** A request that could change data, and that the test would send or needs. */
  effect?: string;
  /** A 5xx. */
  serverError?: string;
}

const MOST_CHECKS = 4;
/** A field may save itself after a pause. */
const AUTOSAVE_MS = 300;
/** In a control run each step starts on a page that has finished drawing, so there is little to wait for. */
const controlMs = { check: 50, action: 1000 };

const isAction = (step: BrowserStep) => definitionOf(step).role === 'action';
export const expectVisible = (element: ElementQuery): BrowserStep => ({ action: 'expectVisible', element });

/** Tries a plan under the guard, then on broken pages. Gives the test, or the reason why there is none. */
export async function prove(plan: Plan, pool: BrowserPool): Promise<Proven | string> {
  if (!pool.spend(plan.steps.filter((step) => isOwnAction(step) && !step.optional).length, 'trial'))
    return 'no actions were left to try it';
  return pool.withBrowser(async (browser) => {
    const tried = await browser.inTab(undefined, (tab) => trial(plan, browser, tab));
    if (typeof tried === 'string') return tried;
    const { steps, effect, unprompted, serverError } = tried;
    const passesWith = (breakage: Breakage) =>
      browser.inTab(breakage, (tab) => controlRun([...plan.opening, ...steps], browser, tab));
    const needsNoScripts = await passesWith('scripts');
    if (needsNoScripts && plan.drawsItself) return "it passes with the page's scripts and data requests failing";
    if (await passesWith('empty')) return 'it passes on an empty page';
    // If nothing that it checks was drawn, the page's content may be what the blocked write would have fetched.
    return { steps, serverError, effect: effect ?? (needsNoScripts ? unprompted : undefined) };
  });
}

/** Runs the steps as a test will, with no waits of its own between them. */
async function trial(plan: Plan, browser: GuardedBrowser, { session, drawing }: Tab) {
  const { guard } = browser;
  const { opening, shows = [], isRevealing } = plan;
  const perform = (steps: BrowserStep[]) => browser.perform(session, steps, { stepTimeoutMs: plan.stepTimeoutMs });
  const onShow = async () => {
    const answers = await Promise.all(shows.map((element) => isShown(session.page, element)));
    return shows.filter((_, index) => answers[index]);
  };
  const [first, last] = isRevealing ? [plan.steps.slice(0, -1), plan.steps.slice(-1)] : [plan.steps, []];
  const early = await perform(opening);
  const onLoad = guard.stopped.length;
  let fault = early ?? (await perform(first));
  const before = isRevealing && !fault ? await onShow() : [];
  fault ??= await perform(last);
  if (fault) return `it failed when it was tried: ${fault}`;

  const types = plan.steps.some((step) => isOwnAction(step) && step.action !== 'click');
  if (types) await browser.run.cancellation.sleep(AUTOSAVE_MS);
  await drawing.finished(isRevealing ? 'click' : 'load');
  if ((types || isRevealing) && guard.stopped.length > onLoad) return `it sends ${guard.stopped[onLoad]}`;
  const kept = (await onShow()).filter((element) => !before.includes(element)).slice(0, MOST_CHECKS);
  if (shows.length > 0 && kept.length === 0) return 'the page did not show the same again';
  const absent = isRevealing
    ? kept.slice(0, 1).map((element): BrowserStep => ({ action: 'expectHidden', element }))
    : [];
  const steps = [...first, ...absent, ...last, ...kept.map(expectVisible)];
  const serverError = await browser.serverError(session);
  return { steps, effect: guard.stopped[0], unprompted: guard.unprompted[0], serverError };
}

/** Whether the steps pass on a broken page. */
async function controlRun(steps: BrowserStep[], browser: GuardedBrowser, tab: Tab): Promise<boolean> {
  for (const step of steps) {
    if (step.action === 'open') {
      if (await browser.load(tab, [[step]])) return false;
      continue;
    }
    const timeoutMs = isAction(step) ? controlMs.action : controlMs.check;
    const perform = () => browser.perform(tab.session, [{ ...step, timeoutMs }]);
    const fault = await (isAction(step) ? tab.drawing.after(perform) : perform());
    // A busy machine must not be taken for a test that can fail.
    if (fault && /in time|not respond|still loading|kept changing|keeps moving/.test(fault))
      return !(await browser.perform(tab.session, steps.slice(steps.indexOf(step) + Number(isAction(step)))));
    if (fault) return false;
  }
  return true;
}

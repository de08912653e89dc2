/** The steps that act on a page. */
import type { Locator } from 'playwright-core';
import type { Element } from '../../manifest-schema/types.ts';
import { messageOf } from '../../runner/errors/target-error.ts';
import { labelToClick, singleMatchOrLabelled } from './checkbox.ts';
import { markAsSecret, masked } from './masking.ts';
import { listing, mention, singleMatch } from './matches.ts';
import type { Performers } from './step-context.ts';
import { firstLineOf, StepFailure } from './step-failure.ts';
import type { StepTimer } from './step-timer.ts';

/** An action takes a few frames even when the element is ready, as it may be only at the deadline. */
const LEAST_ACTION_MS = 500;

type Limits = { timeout: number; signal: AbortSignal };

/** What Playwright's call log says that it waited for. */
const obstacles: [RegExp, string][] = [
  [/waiting for scheduled navigations/, 'the page that it led to did not answer in time'],
  [/performing \w+ action/, 'the page does not respond'],
  [/element is not enabled/, 'the element is disabled'],
  [/element is not editable/, 'the element is read-only'],
  [/element is not stable/, 'the element keeps moving'],
  [/element is not visible/, 'the element became hidden'],
  [/element is inert|intercepts pointer events/, 'another element covers it'],
  [/outside of the viewport/, 'the element is outside the viewport'],
  [/did not find some options/, 'there is no such option'],
  [/option being selected is not enabled/, 'the option is disabled'],
  [/element was detached/, 'the element was removed'],
];

function obstacleIn(error: unknown): StepFailure {
  if (error instanceof StepFailure) return error;
  const cause = firstLineOf(error);
  if (/strict mode violation/.test(cause))
    return new StepFailure('several visible elements match', { blame: 'locator' });
  if (!cause.startsWith('Timeout')) return new StepFailure(cause);
  const log = messageOf(error).split('\n').reverse();
  const found = log.flatMap((line) => obstacles.filter(([sign]) => sign.test(line)));
  return new StepFailure(found[0]?.[1] ?? 'the element was not ready in time');
}

/** Does something once, and stops trying if the test ends: a flow's clean-up goes on with the same page. */
async function once<T>(attempt: StepTimer, action: (limits: Limits) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const withdraw = attempt.cancellation.listen(() => controller.abort());
  try {
    const timeout = Math.max(attempt.remainingMs, LEAST_ACTION_MS);
    return await attempt.bounded(action({ timeout, signal: controller.signal }));
  } catch (error) {
    throw attempt.cancellation.reason ?? obstacleIn(error);
  } finally {
    withdraw();
    attempt.session.traffic.markActivity();
  }
}

async function on<T>(element: Element, attempt: StepTimer, action: (one: Locator, limits: Limits) => Promise<T>) {
  const one = await attempt.until('nothing', (frame) => singleMatch(frame, element));
  return once(attempt, (limits) => action(one, limits));
}

async function withOptions(miss: StepFailure, select: Locator): Promise<StepFailure> {
  const labels = await select.locator('option').allTextContents();
  return new StepFailure(
    `${miss.message}; it offers ${listing(labels.map((label) => mention(label.trim()))) || 'none'}`,
  );
}

export const actions: Performers<
  'click' | 'doubleClick' | 'hover' | 'fill' | 'select' | 'check' | 'press' | 'screenshot' | 'sleep'
> = {
  click: (step, attempt) => on(step.element, attempt, (one, limits) => one.click(limits)),
  doubleClick: (step, attempt) => on(step.element, attempt, (one, limits) => one.dblclick(limits)),
  hover: (step, attempt) => on(step.element, attempt, (one, limits) => one.hover(limits)),

  async check({ element, checked = true }, attempt) {
    const input = await attempt.until('nothing', (frame) => singleMatchOrLabelled(frame, element));
    const standIn = await once(attempt, (limits) => labelToClick(input, limits));
    if (!standIn) return once(attempt, (limits) => input.setChecked(checked, limits));
    await once(attempt, async (limits) => {
      // The input is held on to, as a page may hide it or its label once it is checked.
      const held = await input.elementHandle(limits);
      if ((await held.isChecked()) === checked) return;
      await held.waitForElementState('enabled', limits);
      await standIn.label.click({ ...limits, position: standIn.position });
      // An input that has gone was changed: the page has moved on.
      if ((await held.isChecked().catch(() => checked)) !== checked)
        throw new StepFailure('a click on its label did not change it');
    });
  },

  fill: (step, attempt, { context, isSignIn }) =>
    on(step.element, attempt, async (one, limits) => {
      if (isSignIn && (await one.getAttribute('type', limits))?.toLowerCase() === 'password')
        context.secrets.add(step.value);
      if (context.secrets.occursIn(step.value)) await markAsSecret(one, limits);
      await one.fill(step.value, limits);
    }),

  select: (step, attempt) =>
    on(step.element, attempt, (one, limits) =>
      one.selectOption(step.value, limits).catch(async (error) => {
        const miss = obstacleIn(error);
        throw miss.message.includes('no such option') ? await withOptions(miss, one) : miss;
      }),
    ),

  async press({ key, element }, attempt) {
    if (element !== undefined) return on(element, attempt, (one, limits) => one.press(key, limits));
    await attempt.until('nothing', async () => {});
    await once(attempt, () => attempt.session.page.keyboard.press(key));
  },

  async screenshot({ name, element, fullPage }, attempt, { session, context, keep }) {
    const one = await attempt.until('nothing', async (frame) => element && singleMatch(frame, element));
    const { page } = session;
    const png = await once(attempt, ({ timeout }) =>
      masked(page, context.secrets, (mask) =>
        one ? one.screenshot({ mask, timeout }) : page.screenshot({ mask, timeout, fullPage }),
      ),
    );
    await keep(name, png);
  },

  sleep: ({ ms }, attempt) => attempt.cancellation.sleep(ms),
};

/** The steps that act on a page. */

import type { Locator } from 'playwright-core';
import { Choice, Flag, Milliseconds, Name, Optional, Text } from '../../manifest-schema/formats/parts.ts';
import { isSensitiveName } from '../../manifest-schema/secret-names.ts';
import { messageOf } from '../../runner/errors/target-error.ts';
import { forEachString } from '../../runner/values/values.ts';
import { looksDestructive } from '../destructive.ts';
import { labelToClick, singleMatchOrLabelled } from './checkbox.ts';

import type { Element } from './element-format.ts';
import { element } from './element-format.ts';
import { markAsSecret, masked } from './masking.ts';
import { listing, mention, singleMatch } from './matches.ts';
import { defineStep } from './step-definition.ts';
import { firstLineOf, quote, StepFailure } from './step-failure.ts';
import type { StepTimer } from './step-timer.ts';

/** An action takes a few frames even when the element is ready, as it may be only at the deadline. */
const LEAST_ACTION_MS = 500;

type Limits = { timeout: number; signal: AbortSignal };

/** What Playwright's call log says that it waited for. */
const obstacles: [sign: RegExp, message: string, code?: string][] = [
  [/waiting for scheduled navigations/, 'the page that it led to did not answer in time'],
  [/performing \w+ action/, 'the page does not respond'],
  [/element is not enabled/, 'the element is disabled'],
  [/element is not editable/, 'the element is read-only'],
  [/element is not stable/, 'the element keeps moving'],
  [/element is not visible/, 'the element became hidden'],
  [/element is inert|intercepts pointer events/, 'another element covers it'],
  [/outside of the viewport/, 'the element is outside the viewport'],
  [/did not find some options/, 'there is no such option', 'no-such-option'],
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
  const [[, message = 'the element was not ready in time', code] = []] = log.flatMap((line) =>
    obstacles.filter(([sign]) => sign.test(line)),
  );
  return new StepFailure(message, { code });
}

/** Does something once, and stops trying if the test ends: a flow's clean-up goes on with the same page. */
async function once<T>(timer: StepTimer, action: (limits: Limits) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const withdraw = timer.cancellation.listen(() => controller.abort());
  try {
    const timeout = Math.max(timer.remainingMs, LEAST_ACTION_MS);
    return await timer.bounded(action({ timeout, signal: controller.signal }));
  } catch (error) {
    throw timer.cancellation.reason ?? obstacleIn(error);
  } finally {
    withdraw();
    timer.session.traffic.markActivity();
  }
}

async function on<T>(element: Element, timer: StepTimer, action: (one: Locator, limits: Limits) => Promise<T>) {
  const one = await timer.until('nothing', (frame) => singleMatch(frame, element));
  return once(timer, (limits) => action(one, limits));
}

async function withOptions({ message, details }: StepFailure, select: Locator): Promise<StepFailure> {
  const labels = await select.locator('option').allTextContents();
  return new StepFailure(
    `${message}; it offers ${listing(labels.map((label) => mention(label.trim()))) || 'none'}`,
    details,
  );
}

function isNamedLikeSecret(element: Element): boolean {
  let isNamed = false;
  forEachString(element, (text) => {
    isNamed ||= isSensitiveName(text);
  });
  return isNamed;
}

const clickFields = { element, dialog: Optional(Choice(['accept', 'dismiss'], 'The answer to a native dialog.')) };

export const actions = [
  defineStep({
    action: 'click',
    fields: clickFields,
    role: 'action',
    usage: '{element}',
    perform: (step, timer) => on(step.element, timer, (one, limits) => one.click(limits)),
    mayChangeElement: (_, to) =>
      typeof to === 'object' && to.role === 'link' && to.name !== undefined && !looksDestructive(to.name),
  }),

  defineStep({
    action: 'doubleClick',
    fields: clickFields,
    role: 'action',
    perform: (step, timer) => on(step.element, timer, (one, limits) => one.dblclick(limits)),
  }),

  defineStep({
    action: 'hover',
    fields: { element },
    role: 'action',
    onlyLooks: true,
    perform: (step, timer) => on(step.element, timer, (one, limits) => one.hover(limits)),
    mayChangeElement: () => true,
  }),

  // Its description leaves the value out: that may be a password that nothing has declared secret.
  defineStep({
    action: 'fill',
    fields: { element, value: Text() },
    role: 'action',
    usage: '{element, value}',
    perform({ element, value }, timer, { context, isSignIn, onTyping }) {
      onTyping?.();
      return on(element, timer, async (one, limits) => {
        if (isSignIn && (await one.getAttribute('type', limits))?.toLowerCase() === 'password')
          context.secrets.add(value);
        if (context.secrets.occursIn(value)) await markAsSecret(one, limits);
        await one.fill(value, limits);
      });
    },
    sends: ({ element, value }) => ({ at: ['value'], value, isCredential: isNamedLikeSecret(element) }),
    mayChangeElement: () => true,
  }),

  defineStep({
    action: 'select',
    fields: { element, value: Text("An option's value or label.") },
    role: 'action',
    usage: '{element, value}',
    describe: ({ value }, element) => [quote(value), `in ${element}`],
    perform: (step, timer) =>
      on(step.element, timer, (one, limits) =>
        one.selectOption(step.value, limits).catch(async (error) => {
          const failure = obstacleIn(error);
          throw failure.details.code === 'no-such-option' ? await withOptions(failure, one) : failure;
        }),
      ),
  }),

  defineStep({
    action: 'check',
    fields: { element, checked: Optional(Flag()) },
    role: 'action',
    usage: '{element}',
    describe: ({ checked }, element) => [element, checked === false && 'off'],
    async perform({ element, checked = true }, timer) {
      const input = await timer.until('nothing', (frame) => singleMatchOrLabelled(frame, element));
      const label = await once(timer, (limits) => labelToClick(input, limits));
      if (!label) return once(timer, (limits) => input.setChecked(checked, limits));
      await once(timer, async (limits) => {
        // The input is held on to, as a page may hide it or its label once it is checked.
        const held = await input.elementHandle(limits);
        if ((await held.isChecked()) === checked) return;
        await held.waitForElementState('enabled', limits);
        await label.label.click({ ...limits, position: label.position });
        // An input that has gone was changed: the page has moved on.
        if ((await held.isChecked().catch(() => checked)) !== checked)
          throw new StepFailure('a click on its label did not change it');
      });
    },
  }),

  defineStep({
    action: 'press',
    fields: { key: Name('A key, such as Enter or Control+A.'), element: Optional(element) },
    role: 'action',
    usage: '{key}',
    describe: ({ key }, element) => [key, element && `in ${element}`],
    async perform({ key, element }, timer) {
      if (element !== undefined) return on(element, timer, (one, limits) => one.press(key, limits));
      await timer.until('nothing', async () => {});
      await once(timer, () => timer.session.page.keyboard.press(key));
    },
  }),
];

export const asides = [
  defineStep({
    action: 'screenshot',
    fields: { name: Name(), element: Optional(element), fullPage: Optional(Flag()) },
    role: 'aside',
    check: (step, findings) => step.fullPage && findings.atMostOne(step, ['element', 'fullPage']),
    describe: ({ name }, element) => [quote(name), element && `of ${element}`],
    async perform({ name, element, fullPage }, timer, { session: { page }, context, keep }) {
      const one = await timer.until('nothing', async (frame) => element && singleMatch(frame, element));
      const png = await once(timer, ({ timeout }) =>
        masked(page, context.secrets, (mask) =>
          one ? one.screenshot({ mask, timeout }) : page.screenshot({ mask, timeout, fullPage }),
        ),
      );
      await keep(name, png);
    },
  }),

  defineStep({
    action: 'sleep',
    fields: { ms: Milliseconds('How long to pause.', { minimum: 0, maximum: 10_000 }) },
    role: 'aside',
    describe: ({ ms }) => [`${ms} ms`],
    perform: ({ ms }, timer) => timer.cancellation.sleep(ms),
  }),
];

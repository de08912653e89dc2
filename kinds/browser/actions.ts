/** The steps that choose, press a key, take a picture or pause. */

import type { Locator } from 'playwright-core';
import { Flag, Milliseconds, Name, Optional, Text } from '../../manifest-schema/formats/parts.ts';
import { hasPlaceholder } from '../../manifest-schema/placeholders.ts';
import { obstacleIn, on, once, unlessItClosed } from './acting.ts';
import { labelToClick } from './checkbox.ts';
import { element } from './element-format.ts';
import { masked } from './masking.ts';
import { listing, mention, singleMatch, singleMatchOrLabelled } from './matches.ts';
import { defineStep } from './step-definition.ts';
import { quote, StepFailure } from './step-failure.ts';

const pasteKeys = /(Control|Meta).*\+(Key)?V$|Shift.*\+(Insert|Numpad0)$/i;

async function withOptions({ message, details }: StepFailure, select: Locator): Promise<StepFailure> {
  const labels = await select.locator('option').allTextContents();
  return new StepFailure(
    `${message}; it offers ${listing(labels.map((label) => mention(label.trim()))) || 'none'}`,
    details,
  );
}

export const actions = [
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
    mayPaste: ({ key }) => pasteKeys.test(key) || hasPlaceholder(key),
    async perform({ key, element }, timer) {
      if (element !== undefined)
        return on(element, timer, (one, limits) => one.press(key, limits).catch(unlessItClosed));
      await timer.untilLoaded();
      await once(timer, () => timer.session.page.keyboard.press(key).catch(unlessItClosed));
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

/** The steps that use the mouse. */
import { Choice, Flag, ListOf, Optional, Text } from '../../manifest-schema/formats/parts.ts';
import { looksDestructive } from '../destructive.ts';
import { on, once, unlessItClosed } from './acting.ts';
import { describeElement } from './describe.ts';
import { checkElement, element } from './element-format.ts';
import { singleMatchOrHidden } from './matches.ts';
import { defineStep } from './step-definition.ts';
import { FatalStepError, StepFailure } from './step-failure.ts';
import type { StepTimer } from './step-timer.ts';
import { isFailedLoad, loadFailure } from './traffic.ts';
import { isNamedLikeSecret } from './typing.ts';

const clickFields = { element, dialog: Optional(Choice(['accept', 'dismiss'], 'The answer to a native dialog.')) };

const enterPopup = (timer: StepTimer, click: () => Promise<unknown>) =>
  timer.session.windows.entering(async (opened) => {
    await click();
    const popup = await timer.waitFor(opened);
    if (!popup) throw new StepFailure(`no window opened and answered in ${timer.timeoutMs} ms`, { verdict: 'failed' });
    await timer.untilLoaded();
    // One that has closed itself already gets no later step to judge it.
    const load = popup.page.isClosed() && popup.traffic.currentLoad(popup.page.mainFrame());
    if (load && isFailedLoad(load)) throw new FatalStepError(...loadFailure(load));
  });

export const pointerSteps = [
  defineStep({
    action: 'click',
    fields: {
      ...clickFields,
      button: Optional(Choice(['left', 'right', 'middle'])),
      modifiers: Optional(ListOf(Choice(['Alt', 'Control', 'ControlOrMeta', 'Meta', 'Shift']), 'Keys to hold down.')),
      promptText: Optional(Text('The answer to a native prompt, which is then accepted.')),
      popup: Optional(Flag('Later steps work in the window that the click opens.')),
    },
    role: 'action',
    usage: '{element}',
    check({ promptText, dialog }, findings) {
      if (promptText !== undefined && dialog === 'dismiss')
        findings.report(['promptText'], 'a prompt that is dismissed takes no text', { atKey: true });
    },
    describe: ({ button, modifiers = [], popup }, element) => [
      element,
      button && `with the ${button} button`,
      modifiers.length > 0 && `holding ${modifiers.join('+')}`,
      popup && 'for a pop-up',
    ],
    perform({ element, button, modifiers, popup }, timer) {
      const click = () =>
        on(element, timer, (one, limits) => one.click({ ...limits, button, modifiers }).catch(unlessItClosed));
      return popup ? enterPopup(timer, click) : click();
    },
    // On Linux, the middle button pastes what was last selected.
    mayPaste: ({ button, popup }) => button === 'middle' && !popup,
    sends: ({ element, promptText: value }) =>
      value === undefined ? undefined : { at: ['promptText'], value, isCredential: isNamedLikeSecret(element) },
    mayChangeElement: (_, to) =>
      typeof to === 'object' && to.role === 'link' && to.name !== undefined && !looksDestructive(to.name),
  }),

  defineStep({
    action: 'doubleClick',
    fields: clickFields,
    role: 'action',
    perform: (step, timer) => on(step.element, timer, (one, limits) => one.dblclick(limits).catch(unlessItClosed)),
  }),

  defineStep({
    action: 'hover',
    fields: { element },
    role: 'action',
    onlyLooks: true,
    perform: (step, timer) => on(step.element, timer, (one, limits) => one.hover(limits)),
    mayChangeElement: () => true,
  }),

  defineStep({
    action: 'drag',
    fields: { element, to: element },
    role: 'action',
    check: ({ to }, findings) => checkElement(to, findings.at('to')),
    describe: ({ to }, element) => [element, `to ${describeElement(to)}`],
    perform: async ({ element, to }, timer) => (await import('./drag.ts')).drag(element, to, timer),
  }),

  defineStep({
    action: 'scroll',
    fields: { element },
    role: 'action',
    onlyLooks: true,
    async perform({ element }, timer) {
      // The marker at the end of an endless list takes no room.
      const one = await timer.until('nothing', (frame) => singleMatchOrHidden(frame, element));
      await once(timer, (limits) => one.scrollIntoViewIfNeeded(limits));
    },
  }),
];

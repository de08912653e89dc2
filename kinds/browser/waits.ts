import { describeText } from './describe.ts';
import type { Element } from './element-format.ts';
import { locate, onlyVisible, textOfPage, textsOf } from './elements.ts';
import { showing } from './engines.ts';
import { listing, mention, notVisible, singleMatch } from './matches.ts';
import { FatalStepError, StepFailure } from './step-failure.ts';
import type { StepTimer } from './step-timer.ts';
import { fold, shows, type WantedText } from './text.ts';

export const untilVisible = (element: Element, timer: StepTimer) =>
  timer.until('presence', async (frame) => {
    if ((await onlyVisible(locate(frame, element)).count()) === 0) throw await notVisible(frame, element);
  });

const untilHidden = (element: Element, timer: StepTimer) =>
  timer.until('absence', async (frame) => {
    const count = await onlyVisible(locate(frame, element)).count();
    if (count === 0) return;
    const message = count === 1 ? 'the element is visible' : `${count} matching elements are visible`;
    throw new StepFailure(message, { expected: 'hidden', actual: 'visible' });
  });

const untilAttached = (attached: boolean) => (element: Element, timer: StepTimer) =>
  timer.until(attached ? 'presence' : 'absence', async (frame) => {
    if ((await locate(frame, element, true).count()) > 0 === attached) return;
    throw attached ? await notVisible(frame, element) : new StepFailure('the element is still there');
  });

const untilEnabled = (enabled: boolean) => (element: Element, timer: StepTimer) =>
  timer.until('presence', async (frame) => {
    const one = await singleMatch(frame, element);
    if ((await one.isEnabled(AT_ONCE)) !== enabled)
      throw new StepFailure(`the element is ${enabled ? 'disabled' : 'enabled'}`);
  });

export const untilState = {
  visible: untilVisible,
  hidden: untilHidden,
  attached: untilAttached(true),
  detached: untilAttached(false),
  enabled: untilEnabled(true),
  disabled: untilEnabled(false),
};

/** For an element that was just found: if it has gone since, the next look says so. */
export const AT_ONCE = { timeout: 1000 };

export async function untilText(step: WantedText & { element?: Element }, timer: StepTimer): Promise<void> {
  const { element, exact, pattern, text = '' } = step;
  const isEmpty = pattern === undefined && fold(text) === '';
  if (isEmpty && !exact) throw new FatalStepError('the text is empty, so any page would show it');
  const expected = pattern === undefined ? text : describeText(step);
  await timer.until(isEmpty ? 'absence' : 'presence', async (frame) => {
    if (element && pattern === undefined && !isEmpty) {
      if ((await showing(onlyVisible(locate(frame, element)), text, exact).count()) > 0) return;
      if (!timer.isLastPoll) throw new StepFailure('not yet');
    }
    const texts = element ? await textsOf(frame, onlyVisible(locate(frame, element))) : [await textOfPage(frame)];
    for (const shown of texts) {
      if (!(await shows(shown, step))) continue;
      // A pattern may match no text at all.
      if (fold(shown) === '') await timer.assertNotBlank(frame);
      return;
    }
    const seen = texts.map(fold);
    const details = { expected, actual: seen.length === 1 ? seen[0] : seen };
    if (!element) throw new StepFailure('the page does not show that text', details);
    if (seen.length > 1)
      throw new StepFailure(`${seen.length} elements match, but show ${listing(seen.map(mention))}`, details);
    if (seen.length === 1) throw new StepFailure(`the element is there, but shows ${mention(seen.join(''))}`, details);
    // An empty element takes no room, so it counts as hidden.
    if (isEmpty && (await locate(frame, element).count()) > 0) return;
    const failure = await notVisible(frame, element);
    throw new StepFailure(failure.message, { ...failure.details, expected, actual: undefined });
  });
}

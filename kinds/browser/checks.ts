/** The steps that wait for something on a page, expect it or read it. */
import { unescape as decoded } from 'node:querystring';
import type { Frame, Locator } from 'playwright-core';
import { matchPattern } from '../../manifest-schema/patterns.ts';
import type { Element } from '../../manifest-schema/types.ts';
import { singleMatchOrLabelled } from './checkbox.ts';
import { describeText } from './describe.ts';
import { locate, onlyVisible, textOfPage, textsOf } from './elements.ts';
import { showing } from './engines.ts';
import { SECRET_MARK } from './masking.ts';
import { listing, mention, notVisible, singleMatch } from './matches.ts';
import type { Performers, StepOf } from './step-context.ts';
import { FatalStepError, quote, StepFailure } from './step-failure.ts';
import type { StepTimer } from './step-timer.ts';
import { fold, shows } from './text.ts';

export const untilVisible = (element: Element, attempt: StepTimer) =>
  attempt.until('presence', async (frame) => {
    if ((await onlyVisible(locate(frame, element)).count()) === 0) throw await notVisible(frame, element);
  });

const untilHidden = (element: Element, attempt: StepTimer) =>
  attempt.until('absence', async (frame) => {
    const count = await onlyVisible(locate(frame, element)).count();
    if (count === 0) return;
    const message = count === 1 ? 'the element is visible' : `${count} matching elements are visible`;
    throw new StepFailure(message, { expected: 'hidden', actual: 'visible' });
  });

const untilAttached = (attached: boolean) => (element: Element, attempt: StepTimer) =>
  attempt.until(attached ? 'presence' : 'absence', async (frame) => {
    if ((await locate(frame, element, true).count()) > 0 === attached) return;
    throw attached ? await notVisible(frame, element) : new StepFailure('the element is still there');
  });

const untilEnabled = (enabled: boolean) => (element: Element, attempt: StepTimer) =>
  attempt.until('presence', async (frame) => {
    const one = await singleMatch(frame, element);
    if ((await one.isEnabled(AT_ONCE)) !== enabled)
      throw new StepFailure(`the element is ${enabled ? 'disabled' : 'enabled'}`);
  });

const states = {
  visible: untilVisible,
  hidden: untilHidden,
  attached: untilAttached(true),
  detached: untilAttached(false),
  enabled: untilEnabled(true),
  disabled: untilEnabled(false),
};

/** For an element that was just found: if it has gone since, the next look says so. */
const AT_ONCE = { timeout: 1000 };

async function untilText(step: StepOf<'expectText' | 'waitForText'>, attempt: StepTimer): Promise<void> {
  const { element, exact, pattern, text = '' } = step;
  const isEmpty = pattern === undefined && fold(text) === '';
  if (isEmpty && !exact) throw new FatalStepError('the text is empty, so any page would show it');
  const expected = pattern === undefined ? text : describeText(step);
  await attempt.until(isEmpty ? 'absence' : 'presence', async (frame) => {
    if (element && pattern === undefined && !isEmpty) {
      if ((await showing(onlyVisible(locate(frame, element)), text, exact).count()) > 0) return;
      if (!attempt.isLastPoll) throw new StepFailure('not yet');
    }
    const texts = element ? await textsOf(frame, onlyVisible(locate(frame, element))) : [await textOfPage(frame)];
    for (const shown of texts) {
      if (!(await shows(shown, step))) continue;
      // A pattern may match no text at all.
      if (fold(shown) === '') await attempt.assertNotBlank(frame);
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
    const miss = await notVisible(frame, element);
    throw new StepFailure(miss.message, { ...miss.details, expected, actual: undefined });
  });
}

/** With no visible match, a sole hidden one will do: a hidden input still has a value. */
async function theField(frame: Frame, element: Element): Promise<Locator> {
  return singleMatchOrLabelled(frame, element).catch(async (error) => {
    const all = locate(frame, element);
    if (error instanceof StepFailure && (await all.count()) === 1) return all;
    throw error;
  });
}

/** The options of a closed select take no room, but they are on offer. */
async function countOf(frame: Frame, element: Element): Promise<number> {
  const all = locate(frame, element);
  const count = await onlyVisible(all).count();
  return count || all.and(onlyVisible(frame.locator('select')).locator('option:not([hidden])')).count();
}

export const checks: Performers<
  | 'waitFor'
  | 'waitForText'
  | 'expectText'
  | 'expectValue'
  | 'expectCount'
  | 'expectVisible'
  | 'expectHidden'
  | 'expectUrl'
  | 'readText'
  | 'readCount'
> = {
  waitFor: ({ element, state = 'visible' }, attempt) => states[state](element, attempt),
  expectVisible: ({ element }, attempt) => untilVisible(element, attempt),
  expectHidden: ({ element }, attempt) => untilHidden(element, attempt),
  waitForText: untilText,
  expectText: untilText,

  expectValue: ({ element, value, checked }, attempt) =>
    attempt.until('presence', async (frame) => {
      const field = await theField(frame, element);
      if (checked !== undefined && (await field.isChecked(AT_ONCE)) !== checked) {
        throw new StepFailure(`the field is ${checked ? 'unchecked' : 'checked'}`, {
          expected: checked,
          actual: !checked,
        });
      }
      if (value === undefined) return;
      const actual = await field.inputValue(AT_ONCE);
      if (actual === value) return;
      // A field may cut or reformat a secret, which redaction would then not recognise.
      const isSecret = await field.and(frame.locator(`[type=password], [${SECRET_MARK}]`)).count();
      if (isSecret) throw new StepFailure('the field holds another value, which is secret', { expected: value });
      throw new StepFailure(`the field is there, but holds ${mention(actual)}`, { expected: value, actual });
    }),

  async expectCount({ element, count }, attempt) {
    if (!/^\d+$/.test(String(count)))
      throw new FatalStepError(`the count ${quote(String(count))} is not a whole number`);
    const expected = Number(count);
    await attempt.until(expected === 0 ? 'absence' : 'reading', async (frame) => {
      const actual = await countOf(frame, element);
      if (actual === expected) return;
      const hidden = (await locate(frame, element, true).count()) - actual;
      const message = `found ${actual}${hidden > 0 ? ` visible, and ${hidden} hidden` : ''}`;
      throw new StepFailure(message, { expected, actual, blame: actual + hidden === 0 ? 'locator' : undefined });
    });
  },

  async expectUrl({ contains = '', pattern }, attempt) {
    if (!contains && !pattern) throw new FatalStepError('the text is empty, so any URL would contain it');
    await attempt.until('nothing', async (frame) => {
      const url = frame.url();
      const holds = pattern
        ? await matchPattern(pattern, '', url)
        : [url, decoded(url)].some((u) => u.includes(contains));
      if (!holds)
        throw new StepFailure(`the URL is ${url}`, { expected: pattern ? `/${pattern}/` : contains, actual: url });
    });
  },

  async readText({ element, as }, attempt, { context }) {
    context.captured[as] = await attempt.until('reading', async (frame) => {
      // An empty element takes no room, but it can be read, once it has had its time to fill.
      const sole = locate(frame, element);
      if (attempt.isLastPoll && (await sole.count()) === 1 && (await sole.textContent(AT_ONCE))?.trim() === '') {
        await attempt.assertNotBlank(frame);
        return '';
      }
      const [text] = await textsOf(frame, await singleMatch(frame, element));
      if (text === undefined) throw await notVisible(frame, element);
      if (fold(text) === '') await attempt.assertNotBlank(frame);
      return fold(text);
    });
  },

  async readCount({ element, as }, attempt, { context }) {
    context.captured[as] = await attempt.until('absence', (frame) => countOf(frame, element));
  },
};

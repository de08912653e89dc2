/** The steps that put text into a field. Their descriptions leave it out: it may be a password that nothing has declared. */
import type { Locator } from 'playwright-core';
import { Name, Text } from '../../manifest-schema/formats/parts.ts';
import { isSensitiveName } from '../../manifest-schema/secret-names.ts';
import { forEachString } from '../../runner/values/values.ts';
import { type Limits, on, once, unlessItClosed } from './acting.ts';
import { type Element, element } from './element-format.ts';
import { markAsSecret } from './masking.ts';
import { singleMatch } from './matches.ts';
import { startsOfSecrets } from './secret-variants.ts';
import type { BrowserStepContext } from './step-context.ts';
import { defineStep } from './step-definition.ts';
import { StepFailure } from './step-failure.ts';

export function isNamedLikeSecret(element: Element): boolean {
  let isNamed = false;
  forEachString(element, (text) => {
    isNamed ||= isSensitiveName(text);
  });
  return isNamed;
}

/** Marks the elements that are about to hold a secret. */
async function protect(fields: Locator[], text: string, browser: BrowserStepContext, limits: Limits) {
  const { context, session, isSignIn } = browser;
  for (const field of isSignIn ? fields : [])
    if ((await field.getAttribute('type', limits))?.toLowerCase() === 'password') context.secrets.add(text);
  if (!context.secrets.occursIn(text)) return;
  session.hasSecretFields = true;
  for (const field of fields) await markAsSecret(field, limits);
}

/** Runs in the page. Says whether the element has the focus. If it takes it only now, the caret goes to the end. */
function takeFocus(element: HTMLElement): boolean {
  if (element.matches(':focus-within')) return true;
  element.focus();
  if (!element.matches(':focus-within')) return false;
  getSelection()?.modify('move', 'forward', 'documentboundary');
  return true;
}

/** Returns what will get the keys. An editor takes the focus by a click, and hands it to a field of its own. */
async function focus(one: Locator, root: Locator, limits: Limits): Promise<Locator> {
  if (!(await one.evaluate(takeFocus, undefined, limits))) await one.click(limits);
  const focused = root.locator(':focus').last();
  if ((await focused.count()) === 0) throw new StepFailure('the element does not take the keyboard');
  if ((await focused.and(root.locator('[readonly]')).and(one).count()) > 0)
    throw new StepFailure('the element is read-only');
  return focused;
}

export const typingSteps = [
  defineStep({
    action: 'fill',
    fields: { element, value: Text() },
    role: 'action',
    usage: '{element, value}',
    perform({ element, value }, timer, browser) {
      browser.onTyping?.();
      return on(element, timer, async (one, limits) => {
        await protect([one], value, browser, limits);
        await one.fill(value, limits);
      });
    },
    sends: ({ element, value }) => ({ at: ['value'], value, isCredential: isNamedLikeSecret(element) }),
    mayChangeElement: () => true,
  }),

  defineStep({
    action: 'type',
    fields: { element, text: Name('Typed key by key, after what the field holds.') },
    role: 'action',
    async perform({ element, text }, timer, browser) {
      browser.onTyping?.();
      const { one, root } = await timer.until('nothing', async (frame) => ({
        one: await singleMatch(frame, element),
        root: frame.locator(':root'),
      }));
      await once(timer, async (limits) => protect([one, await focus(one, root, limits)], text, browser, limits));
      for (const start of startsOfSecrets(text, browser.context.secrets)) browser.context.keepSecret(start);
      const { keyboard } = one.page();
      // Each key has a time limit of its own, so that a long text is not taken for a hung page.
      const keys = [...text];
      for (const [index, key] of keys.entries()) {
        const isLastEnter = key === '\n' && index === keys.length - 1;
        await once(timer, () => (isLastEnter ? keyboard.press('Enter').catch(unlessItClosed) : keyboard.type(key)));
      }
    },
    sends: ({ element, text }) => ({ at: ['text'], value: text, isCredential: isNamedLikeSecret(element) }),
  }),
];

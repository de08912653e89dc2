/** The steps that wait for something on a page, expect it or read it. */
import { unescape as decoded } from 'node:querystring';
import type { Frame } from 'playwright-core';
import { Choice, Flag, Name, Optional, Schema, Text } from '../../manifest-schema/formats/parts.ts';
import { matchPattern } from '../../manifest-schema/patterns.ts';
import type { Findings } from '../../manifest-schema/problems.ts';
import { hasFields, isObject } from '../../runner/values/values.ts';
import { describeText } from './describe.ts';
import type { Element } from './element-format.ts';
import { element } from './element-format.ts';
import { locate, onlyVisible, textsOf } from './elements.ts';
import { isSecretField } from './masking.ts';
import { mention, notVisible, singleMatch, singleMatchOrHidden, unmatched } from './matches.ts';
import { secretSpans } from './secret-variants.ts';
import { capturedName, defineStep } from './step-definition.ts';
import { FatalStepError, quote, StepFailure } from './step-failure.ts';
import type { WantedText } from './text.ts';
import { fold } from './text.ts';
import { AT_ONCE, untilState, untilText } from './waits.ts';

/** These describe a field. Any other attribute of a secret field may repeat its value. */
const describing =
  /^(type|id|name|class|role|placeholder|autocomplete|disabled|readonly|required|aria-(invalid|required|disabled|describedby))$/i;

async function attributeOf(frame: Frame, element: Element, name: string, expected?: string) {
  const one = await singleMatchOrHidden(frame, element);
  const value = await one.getAttribute(name, AT_ONCE);
  if (value === null) throw new StepFailure(`the element is there, but has no attribute ${quote(name)}`, { expected });
  return { value, isSecret: !describing.test(name) && (await isSecretField(one, AT_ONCE)) };
}

/** The options of a closed select take no room, but they are on offer. */
async function countOf(frame: Frame, element: Element): Promise<number> {
  const all = locate(frame, element);
  const count = await onlyVisible(all).count();
  return count || all.and(onlyVisible(frame.locator('select')).locator('option:not([hidden])')).count();
}

/** To look for something in less of the page is a stricter check. That is not so for an absence or a count. */
function isNarrower(step: { element?: Element; exact?: boolean }, to: Element | undefined): boolean {
  if ('exact' in step || !isObject(to)) return false;
  return step.element === undefined ? to.css === undefined : isObject(step.element) && hasFields(to, step.element);
}

const pattern = Optional(Name('A JavaScript pattern.'));
const textFields = {
  text: Optional(Text('Visible text; case and runs of whitespace are ignored.')),
  pattern,
  element: Optional(element),
  exact: Optional(Flag("Compare with the element's whole text.")),
};
const textStep = {
  check(step: WantedText, findings: Findings) {
    findings.exactlyOne(step, ['text', 'pattern']);
    if (step.text?.trim() === '' && !step.exact)
      findings.report(['text'], 'empty text is found everywhere; add "exact: true" to expect an empty element');
  },
  describe: (step: WantedText, element?: string) => [describeText(step), element && `in ${element}`],
  perform: untilText,
  mayChangeElement: isNarrower,
};
const state = Optional(Choice(['visible', 'hidden', 'attached', 'detached', 'enabled', 'disabled']));
// Text here is a placeholder, or the digits that one gave.
const count = Schema<number | string>({ type: ['integer', 'string'], minimum: 0, pattern: '^(\\d+|\\$\\{.+\\})$' });
const readFields = { element, as: capturedName };
const attributeName = Name("The attribute's name.");

export const checks = [
  defineStep({
    action: 'waitFor',
    fields: { element, state },
    role: 'wait',
    usage: '{element}',
    describe: ({ state = 'visible' }, element) => [element, `to be ${state}`],
    perform: ({ element, state = 'visible' }, timer) => untilState[state](element, timer),
  }),

  defineStep({ action: 'waitForText', fields: textFields, role: 'wait', ...textStep }),
  defineStep({ action: 'expectText', fields: textFields, role: 'assertion', usage: '{text, element?}', ...textStep }),

  defineStep({
    action: 'expectValue',
    fields: { element, value: Optional(Text()), checked: Optional(Flag()) },
    role: 'assertion',
    usage: '{element, value}',
    check: (step, findings) => findings.exactlyOne(step, ['value', 'checked']),
    describe: ({ value, checked }, element) => [
      value === undefined ? (checked ? 'checked' : 'unchecked') : quote(value),
      `in ${element}`,
    ],
    perform: ({ element, value, checked }, timer) =>
      timer.until('presence', async (frame) => {
        const field = await singleMatchOrHidden(frame, element);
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
        if (await isSecretField(field, AT_ONCE))
          throw new StepFailure('the field holds another value, which is secret', { expected: value });
        throw new StepFailure(`the field is there, but holds ${mention(actual)}`, { expected: value, actual });
      }),
    mayChangeElement: isNarrower,
  }),

  defineStep({
    action: 'expectAttribute',
    fields: { element, name: attributeName, value: Text('Its whole value; case counts.') },
    role: 'assertion',
    usage: '{element, name, value}',
    describe: ({ name, value }, element) => [`${name}=${quote(value)}`, `on ${element}`],
    perform: ({ element, name, value: expected }, timer) =>
      timer.until('presence', async (frame) => {
        const { value: actual, isSecret } = await attributeOf(frame, element, name, expected);
        if (actual === expected) return;
        if (isSecret) throw new StepFailure(`its ${name} is another value, which is secret`, { expected });
        throw new StepFailure(`the element is there, but its ${name} is ${mention(actual)}`, { expected, actual });
      }),
    mayChangeElement: isNarrower,
  }),

  defineStep({
    action: 'expectCount',
    fields: { element, count },
    role: 'assertion',
    usage: '{element, count}',
    describe: ({ count }, element) => [`${count} of ${element}`],
    async perform({ element, count }, timer) {
      if (!/^\d+$/.test(String(count)))
        throw new FatalStepError(`the count ${quote(String(count))} is not a whole number`);
      const expected = Number(count);
      await timer.until(expected === 0 ? 'absence' : 'reading', async (frame) => {
        const actual = await countOf(frame, element);
        if (actual === expected) return;
        const hidden = (await locate(frame, element, true).count()) - actual;
        const message = `found ${actual}${hidden > 0 ? ` visible, and ${hidden} hidden` : ''}`;
        throw new StepFailure(message, { expected, actual, ...(actual + hidden === 0 && unmatched(frame, element)) });
      });
    },
  }),

  defineStep({
    action: 'expectVisible',
    fields: { element },
    role: 'assertion',
    usage: '{element}',
    perform: ({ element }, timer) => untilState.visible(element, timer),
    mayChangeElement: isNarrower,
  }),

  defineStep({
    action: 'expectHidden',
    fields: { element },
    role: 'assertion',
    usage: '{element}',
    perform: ({ element }, timer) => untilState.hidden(element, timer),
  }),

  defineStep({
    action: 'expectUrl',
    fields: { contains: Optional(Name()), pattern },
    role: 'assertion',
    usage: '{contains}',
    check: (step, findings) => findings.exactlyOne(step, ['contains', 'pattern']),
    describe: ({ contains, pattern }) => [describeText({ text: contains, pattern })],
    async perform({ contains = '', pattern }, timer) {
      if (!contains && !pattern) throw new FatalStepError('the text is empty, so any URL would contain it');
      await timer.until('nothing', async (frame) => {
        const url = frame.url();
        const holds = pattern
          ? await matchPattern(pattern, '', url)
          : [url, decoded(url)].some((u) => u.includes(contains));
        if (!holds)
          throw new StepFailure(`the URL is ${url}`, { expected: pattern ? `/${pattern}/` : contains, actual: url });
      });
    },
  }),

  defineStep({
    action: 'readText',
    fields: readFields,
    role: 'read',
    describe: ({ as }, element) => [element, `as ${as}`],
    async perform({ element, as }, timer, { context }) {
      context.captured[as] = await timer.until('reading', async (frame) => {
        // An empty element takes no room, but it can be read, once it has had its time to fill.
        const sole = locate(frame, element);
        if (timer.isLastPoll && (await sole.count()) === 1 && (await sole.textContent(AT_ONCE))?.trim() === '') {
          await timer.assertNotBlank(frame);
          return '';
        }
        const one = await singleMatch(frame, element);
        const [text] = await textsOf(frame, one);
        if (text === undefined) throw await notVisible(frame, element);
        if (fold(text) === '') await timer.assertNotBlank(frame);
        // An editor may have reformatted a secret, which redaction would then not recognise.
        const mayHideSecret = timer.session.hasSecretFields && secretSpans(text, context.secrets).length === 0;
        if (mayHideSecret && (await isSecretField(one, AT_ONCE))) context.secrets.add(fold(text));
        return fold(text);
      });
    },
  }),

  defineStep({
    action: 'readValue',
    fields: readFields,
    role: 'read',
    describe: ({ as }, element) => [element, `as ${as}`],
    async perform({ element, as }, timer, { context }) {
      context.captured[as] = await timer.until('reading', async (frame) => {
        const field = await singleMatchOrHidden(frame, element);
        const value = await field.inputValue(AT_ONCE);
        if (await isSecretField(field, AT_ONCE)) context.secrets.add(value);
        return value;
      });
    },
  }),

  defineStep({
    action: 'readAttribute',
    fields: { ...readFields, name: attributeName },
    role: 'read',
    describe: ({ name, as }, element) => [`${name} of ${element}`, `as ${as}`],
    async perform({ element, name, as }, timer, { context }) {
      context.captured[as] = await timer.until('reading', async (frame) => {
        const { value, isSecret } = await attributeOf(frame, element, name);
        if (isSecret) context.secrets.add(value);
        return value;
      });
    },
  }),

  defineStep({
    action: 'readCount',
    fields: readFields,
    role: 'read',
    describe: ({ as }, element) => [element, `as ${as}`],
    async perform({ element, as }, timer, { context }) {
      context.captured[as] = await timer.until('absence', (frame) => countOf(frame, element));
    },
  }),
];

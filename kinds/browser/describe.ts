/** Steps in words, for results and messages. */
import type { BrowserStep, Element } from '../../manifest-schema/types.ts';
import { quote } from './step-failure.ts';
import type { WantedText } from './text.ts';

export function describeElement(element: Element): string {
  if (typeof element === 'string') return element;
  const { role, name, css, nth, within } = element;
  const named = (['testId', 'text', 'label', 'placeholder'] as const).flatMap((by) => {
    const value = element[by];
    return value === undefined ? [] : [`${by} ${quote(value)}`];
  });
  return words(
    role,
    name && quote(name),
    css,
    ...named,
    nth !== undefined && `(nth ${nth})`,
    within !== undefined && `within ${describeElement(within)}`,
  );
}

export const describeText = ({ text = '', pattern, exact }: WantedText) =>
  words(exact && 'exactly', pattern === undefined ? quote(text) : `/${pattern}/`);

export const describeStep = (step: BrowserStep) =>
  words(step.action, ...detailsOf(step), step.frame && `in the frame ${step.frame}`);

type Word = string | false | undefined;
const words = (...parts: Word[]) => parts.filter(Boolean).join(' ');

function detailsOf(step: BrowserStep): Word[] {
  const element = 'element' in step && step.element !== undefined && describeElement(step.element);
  switch (step.action) {
    case 'open':
      return [step.target, step.url ?? step.path];
    case 'select':
      return [quote(step.value), `in ${element}`];
    case 'check':
      return [element, step.checked === false && 'off'];
    case 'press':
      return [step.key, element && `in ${element}`];
    case 'waitFor':
      return [element, `to be ${step.state ?? 'visible'}`];
    case 'waitForText':
    case 'expectText':
      return [describeText(step), element && `in ${element}`];
    case 'expectValue':
      return [step.value === undefined ? (step.checked ? 'checked' : 'unchecked') : quote(step.value), `in ${element}`];
    case 'expectCount':
      return [`${step.count} of ${element}`];
    case 'expectUrl':
      return [describeText({ text: step.contains, pattern: step.pattern })];
    case 'readText':
    case 'readCount':
      return [element, `as ${step.as}`];
    case 'screenshot':
      return [quote(step.name), element && `of ${element}`];
    case 'sleep':
      return [`${step.ms} ms`];
    default:
      // What a fill types is left out: it may be a password that nothing has declared secret.
      return [element];
  }
}

/** Elements and texts in words, for results and messages. */

import type { Element } from './element-format.ts';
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

export type Word = string | false | undefined;
export const words = (...parts: Word[]) => parts.filter(Boolean).join(' ');

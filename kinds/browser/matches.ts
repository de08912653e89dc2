/** Finds the one element that a step means, or says why there is none. */
import type { Frame, Locator } from 'playwright-core';
import type { Secrets } from '../../environments/secrets.ts';
import type { Element } from './element-format.ts';
import { locate, onlyVisible, textsOf } from './elements.ts';
import { LABELS } from './engines.ts';
import { offerNearest } from './nearest.ts';
import { quote, StepFailure } from './step-failure.ts';
import { fold } from './text.ts';

const MOST_LISTED = 10;
/** A longer text is left out of a message. Truncating it could cut a secret, which redaction would then miss. */
const LONGEST_QUOTED = 200;

export const mention = (text: string) => (text.length > LONGEST_QUOTED ? 'a long text' : quote(text));

export function listing(items: string[], count = items.length): string {
  const rest = count > MOST_LISTED ? [`and ${count - MOST_LISTED} more`] : [];
  return [...items.slice(0, MOST_LISTED), ...rest].join(', ');
}

/** The details of a failure in which a locator finds nothing. */
export const unmatched = (frame: Frame, element: Element) => ({
  blame: 'locator' as const,
  advice: (secrets: Secrets) => offerNearest(frame, element, secrets),
});

export async function notVisible(frame: Frame, element: Element): Promise<StepFailure> {
  const count = await locate(frame, element, true).count();
  if (count > 0) {
    const message = count === 1 ? 'the element is there, but hidden' : `${count} elements match, but all are hidden`;
    return new StepFailure(message, { expected: 'visible', actual: 'hidden' });
  }
  return new StepFailure('the element was not found', {
    expected: 'visible',
    actual: 'not found',
    ...unmatched(frame, element),
  });
}

const ambiguous = (matches: string) =>
  new StepFailure(`${matches}; choose one with exact, within or nth`, { verdict: 'error', blame: 'locator' });

export async function singleMatch(frame: Frame, element: Element): Promise<Locator> {
  const shown = onlyVisible(locate(frame, element));
  const count = await shown.count();
  if (count === 1) return shown;
  if (count === 0) throw await notVisible(frame, element);
  const texts = await textsOf(frame, shown);
  const tags = await shown.evaluateAll((all) => all.map(({ localName, id }) => localName + (id && `#${id}`)));
  const matches = tags.map((tag, index) => {
    const text = fold(texts[index] ?? '');
    return text ? `${tag} ${mention(text)}` : tag;
  });
  throw ambiguous(`${count} visible elements match: ${listing(matches)}`);
}

/** The one visible match, or else the one input whose label is visible. */
export async function singleMatchOrLabelled(frame: Frame, element: Element): Promise<Locator> {
  return singleMatch(frame, element).catch(async (error) => {
    if (!(error instanceof StepFailure) || (await onlyVisible(locate(frame, element)).count()) > 0) throw error;
    const labelled = locate(frame, element, true).filter({ has: onlyVisible(frame.locator(LABELS)) });
    const count = await labelled.count();
    if (count === 1) return labelled;
    throw count === 0 ? error : ambiguous(`${count} elements with visible labels match`);
  });
}

/** With no visible match, a sole hidden one will do: a hidden input still has a value, and takes a file. */
export async function singleMatchOrHidden(frame: Frame, element: Element): Promise<Locator> {
  return singleMatchOrLabelled(frame, element).catch(async (error) => {
    const all = locate(frame, element);
    if (error instanceof StepFailure && (await all.count()) === 1) return all;
    throw error;
  });
}

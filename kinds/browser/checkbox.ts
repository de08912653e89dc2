/** Support for checkboxes and radio buttons whose inputs are hidden or covered, so that users click their labels. */
import type { Frame, Locator } from 'playwright-core';
import type { Element } from './element-format.ts';
import { locate, onlyVisible } from './elements.ts';
import { LABELS } from './engines.ts';
import { ambiguous, singleMatch } from './matches.ts';
import { StepFailure } from './step-failure.ts';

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

/** The label to click in place of an input that the pointer cannot reach. */
export async function labelToClick(input: Locator, limits: { timeout: number }) {
  const label = onlyVisible(input.locator(LABELS)).first();
  if ((await label.count()) === 0) return undefined;
  await label.scrollIntoViewIfNeeded(limits);
  if ((await onlyVisible(input).count()) > 0 && (await input.evaluate(isHit, undefined, limits))) return undefined;
  return { label, position: await label.evaluate(clickablePoint, undefined, limits) };
}

/** Runs in the page. */
function isHit(input: HTMLElement): boolean {
  const { x, y, width, height } = input.getBoundingClientRect();
  return (input.getRootNode() as Document).elementFromPoint(x + width / 2, y + height / 2) === input;
}

/** Runs in the page. Finds a point of a label outside any link or button in it, since those would take the click. */
function clickablePoint(label: HTMLElement): { x: number; y: number } | undefined {
  const others = [...label.querySelectorAll('a[href], button, select, textarea')];
  if (others.length === 0) return undefined;
  const taken = others.flatMap((other) => [...other.getClientRects()]);
  const whole = label.getBoundingClientRect();
  for (const line of label.getClientRects()) {
    const y = line.top + line.height / 2;
    for (let x = line.left + 3; x < line.right; x += 3) {
      const isFree = taken.every((box) => x < box.left - 2 || x > box.right + 2 || y < box.top || y > box.bottom);
      if (isFree) return { x: x - whole.left - label.clientLeft, y: y - whole.top - label.clientTop };
    }
  }
  return undefined;
}

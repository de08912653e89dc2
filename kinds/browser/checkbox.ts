/** Support for checkboxes and radio buttons whose inputs are hidden or covered, so that users click their labels. */
import type { Locator } from 'playwright-core';
import { onlyVisible } from './elements.ts';
import { LABELS } from './engines.ts';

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

import type { Locator } from 'playwright-core';
import { type Limits, on, once } from './acting.ts';
import { describeElement } from './describe.ts';
import type { Element } from './element-format.ts';
import { StepFailure } from './step-failure.ts';
import type { StepTimer } from './step-timer.ts';

/** Pages start a drag only once the pointer has moved a few pixels. */
const START_PIXELS = 12;
const MOVES = 10;

/** Runs in the page. The middle of the part that is in view, from the element's corner. */
const middleInView = (element: HTMLElement) =>
  new Promise<{ x: number; y: number } | undefined>((resolve) => {
    const observer = new IntersectionObserver(([entry]) => {
      observer.disconnect();
      if (!entry?.isIntersecting) return resolve(undefined);
      const { intersectionRect: part, boundingClientRect: whole } = entry;
      resolve({ x: part.x + part.width / 2 - whole.x, y: part.y + part.height / 2 - whole.y });
    });
    observer.observe(element);
  });

/** A canvas may be far larger than the box that shows it, so its own middle will not do. */
async function pointOn(one: Locator, limits: Limits) {
  let offset = await one.evaluate(middleInView, undefined, limits);
  if (!offset) {
    await one.scrollIntoViewIfNeeded(limits);
    offset = await one.evaluate(middleInView, undefined, limits);
  }
  const box = await one.boundingBox(limits);
  if (!offset || !box) throw new StepFailure('the element is outside the viewport');
  return { x: box.x + offset.x, y: box.y + offset.y };
}

export async function drag(element: Element, to: Element, timer: StepTimer): Promise<void> {
  const mouse = await on(element, timer, async (one, limits) => {
    const { mouse } = one.page();
    await one.hover(limits);
    const { x, y } = await pointOn(one, limits);
    await mouse.move(x, y);
    await mouse.down();
    await mouse.move(x + START_PIXELS, y, { steps: 3 });
    return mouse;
  });
  try {
    // A drop zone may appear only now.
    const { x, y } = await on(to, timer, pointOn);
    for (const steps of [MOVES, 1]) {
      // The second move gives the `dragover` without which there is no `drop`.
      await once(timer, () => mouse.move(x, y, { steps }));
    }
  } catch (error) {
    if (!(error instanceof StepFailure)) throw error;
    await once(timer, () => timer.session.page.keyboard.press('Escape').then(() => mouse.up())).catch(() => {});
    error.message = `at ${describeElement(to)}: ${error.message}`;
    throw error;
  }
  await once(timer, () => mouse.up());
}

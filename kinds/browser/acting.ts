/** Does something to an element, and says what stood in the way. */
import type { Locator } from 'playwright-core';
import { messageOf } from '../../runner/errors/target-error.ts';
import type { Element } from './element-format.ts';
import { singleMatch } from './matches.ts';
import { firstLineOf, quote, StepFailure } from './step-failure.ts';
import type { StepTimer } from './step-timer.ts';

/** An action takes a few frames even when the element is ready, as it may be only at the deadline. */
const LEAST_ACTION_MS = 500;

export type Limits = { timeout: number; signal: AbortSignal };

/** What Playwright's call log says that it waited for. */
const obstacles: [sign: RegExp, message: string, code?: string][] = [
  [/waiting for scheduled navigations/, 'the page that it led to did not answer in time'],
  [/performing \w+ action/, 'the page does not respond'],
  [/element is not enabled/, 'the element is disabled'],
  [/element is not editable/, 'the element is read-only'],
  [/element is not stable/, 'the element keeps moving'],
  [/element is not visible/, 'the element became hidden'],
  [/element is inert|intercepts pointer events/, 'another element covers it'],
  [/outside of the viewport/, 'the element is outside the viewport'],
  [/did not find some options/, 'there is no such option', 'no-such-option'],
  [/option being selected is not enabled/, 'the option is disabled'],
  [/element was detached/, 'the element was removed'],
];

export function obstacleIn(error: unknown): StepFailure {
  if (error instanceof StepFailure) return error;
  const cause = firstLineOf(error);
  if (/strict mode violation/.test(cause))
    return new StepFailure('several visible elements match', { blame: 'locator' });
  if (!cause.startsWith('Timeout')) return new StepFailure(cause);
  const log = messageOf(error).split('\n').reverse();
  for (const line of log)
    for (const [sign, message, code] of obstacles)
      if (sign.test(line)) return new StepFailure(message + coverIn(line), { code });
  return new StepFailure('the element was not ready in time');
}

/** Names the element that took a click. Its preview may be cut, so only a whole id or class is taken from it. */
function coverIn(line: string): string {
  const [, tag, attributes = ''] = /<([\w-]+)([^>]*>).* intercepts pointer events/.exec(line) ?? [];
  if (!tag) return '';
  const [id, classes] = ['id', 'class'].map((name) => new RegExp(` ${name}="([\\w -]+)"[ />]`).exec(attributes)?.[1]);
  if (id) return `: ${tag}#${id}`;
  return classes ? `: ${tag} of class ${quote(classes)}` : `: ${tag}`;
}

/** Does something once, and stops trying if the test ends: a flow's clean-up goes on with the same page. */
export async function once<T>(timer: StepTimer, action: (limits: Limits) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const withdraw = timer.cancellation.listen(() => controller.abort());
  try {
    const timeout = Math.max(timer.remainingMs, LEAST_ACTION_MS);
    return await timer.bounded(action({ timeout, signal: controller.signal }));
  } catch (error) {
    throw timer.cancellation.reason ?? obstacleIn(error);
  } finally {
    withdraw();
    timer.session.traffic.markActivity();
  }
}

/** A click or a key may close its own pop-up, before Playwright hears that it has arrived. */
export function unlessItClosed(error: unknown): void {
  const message = messageOf(error);
  if (!/has been closed/.test(message) || !/performing \w+ action|(elementHandle|keyboard)\.press/.test(message))
    throw error;
}

export async function on<T>(element: Element, timer: StepTimer, action: (one: Locator, limits: Limits) => Promise<T>) {
  const one = await timer.until('nothing', (frame) => singleMatch(frame, element));
  return once(timer, (limits) => action(one, limits));
}

/** Keeps secrets out of what redaction cannot read: pictures, and text that markup has split. */
import type { Frame, Locator, Page } from 'playwright-core';
import type { Secrets } from '../../environments/secrets.ts';
import { writing } from './in-page.ts';

/** Stays on a field that a secret was typed into, whatever the page then makes of the value. */
export const SECRET_MARK = 'data-verdict-secret';
/** Is on whatever shows a secret, for the length of one capture. */
export const MASK_MARK = 'data-verdict-mask';

export const markAsSecret = (field: Locator, limits: { timeout: number }) =>
  field.evaluate(
    (element, mark) => (element.closest('label')?.control ?? element).setAttribute(mark, ''),
    SECRET_MARK,
    limits,
  );

/** Captures a page while its secrets are marked. If any frame cannot be searched for them, nothing is captured. */
export async function masked<T>(page: Page, secrets: Secrets, capture: (mask: Locator[]) => Promise<T>): Promise<T> {
  if (secrets.size === 0) return capture([]);
  const frames = page.frames().filter((frame) => frame.url() !== '');
  const searches = await Promise.allSettled(frames.map((frame) => concealSecrets(frame, secrets)));
  const restorers = searches.map((search) => (search.status === 'fulfilled' ? search.value : undefined));
  try {
    const failed = searches.find((search, at) => search.status === 'rejected' && !frames[at]?.isDetached());
    if (failed?.status === 'rejected') throw failed.reason;
    return await capture(frames.filter((_, at) => restorers[at]).map((frame) => frame.locator(`[${MASK_MARK}]`)));
  } finally {
    await Promise.allSettled(restorers.map((restore) => restore?.()));
  }
}

/** Marks what must be masked. Returns the function that undoes that, if there is anything. */
async function concealSecrets(frame: Frame, secrets: Secrets): Promise<(() => Promise<void>) | undefined> {
  const written = await frame.evaluateHandle(writing);
  const texts = await written.evaluate(({ pieces, blocks }) =>
    JSON.stringify([pieces.map(([, text]) => text), blocks.map(([, text, members]) => [text, members])]),
  );
  const [pieces, blocks]: [string[], [string, number[]][]] = JSON.parse(texts);
  const inPiece = pieces.map((text) => secrets.occursIn(text));
  const isSplit = blocks.map(
    ([text, members]) =>
      secrets.occursIn(text) && secrets.redact(text) !== members.map((at) => secrets.redact(pieces[at] ?? '')).join(''),
  );
  const concealed = await written.evaluateHandle(
    ({ pieces, blocks }, { inPiece, isSplit, typed, mark }) => {
      const whole = pieces.filter(([element], at) => inPiece[at] || element.closest(`[${typed}]`));
      const split = blocks.filter((_, at) => isSplit[at]);
      // Text can overflow the box that a mask covers. An animation hides it under any Content Security Policy.
      return [...whole, ...split].map(([element], at) => {
        element.setAttribute(mark, at < whole.length ? '' : 'split');
        return { element, animation: element.animate({ opacity: [0, 0] }, { duration: 1e9 }) };
      });
    },
    { inPiece, isSplit, typed: SECRET_MARK, mark: MASK_MARK },
  );
  await written.dispose();
  if (await concealed.evaluate((all) => all.length === 0)) return undefined;
  return () =>
    concealed.evaluate((all, mark) => {
      for (const { element, animation } of all) {
        element.removeAttribute(mark);
        animation.cancel();
      }
    }, MASK_MARK);
}

/** Screenshots that show no secret. */
import type { Frame, Locator, Page } from 'playwright-core';
import type { Secrets } from '../../environments/secrets.ts';
import { writing } from './in-page.ts';

/** Stays on a field that a secret was typed into, whatever the page then makes of the value. */
export const SECRET_MARK = 'data-verdict-secret';
/** Is on whatever shows a secret, for the length of one screenshot. */
const MASK_MARK = 'data-verdict-mask';

export const markAsSecret = (field: Locator, limits: { timeout: number }) =>
  field.evaluate(
    (element, mark) => (element.closest('label')?.control ?? element).setAttribute(mark, ''),
    SECRET_MARK,
    limits,
  );

export interface Shot {
  of?: Locator;
  fullPage?: boolean;
  timeout: number;
}

/** Fails, and takes no picture, if any frame cannot be searched for secrets. */
export async function screenshot(page: Page, secrets: Secrets, { of, fullPage, timeout }: Shot): Promise<Uint8Array> {
  const frames = page.frames().filter((frame) => frame.url() !== '');
  const restorers = await Promise.all(
    frames.map((frame) =>
      concealSecrets(frame, secrets).catch((error) => {
        if (!frame.isDetached()) throw error;
      }),
    ),
  );
  try {
    const mask = frames.filter((_, index) => restorers[index]).map((frame) => frame.locator(`[${MASK_MARK}]`));
    return await (of ? of.screenshot({ mask, timeout }) : page.screenshot({ mask, timeout, fullPage }));
  } finally {
    await Promise.all(restorers.map((restore) => restore?.().catch(() => {})));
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
  const isSplit = blocks.map(([text, members]) => !members.some((at) => inPiece[at]) && secrets.occursIn(text));
  const concealed = await written.evaluateHandle(
    ({ pieces, blocks }, { inPiece, isSplit, typed, mark }) => {
      const showing = [
        ...pieces.filter(([element], at) => inPiece[at] || element.closest(`[${typed}]`)),
        ...blocks.filter((_, at) => isSplit[at]),
      ];
      // Text can overflow the box that a mask covers. An animation hides it under any Content Security Policy.
      return showing.map(([element]) => {
        element.setAttribute(mark, '');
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

/** Keeps secrets out of what redaction cannot read: pictures, and text that markup has split. */
import type { Frame, Locator, Page } from 'playwright-core';
import type { Secrets } from '../../environments/secrets.ts';
import { credentialSpans } from '../../manifest-schema/credentials.ts';
import { secretsIn } from '../../manifest-schema/in-text/secrets-in.ts';
import { addDisguise, secretSpans } from './disguises.ts';
import { type Piece, writing } from './in-page.ts';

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

const asItReads = (before: Piece, after: Piece): string => (before.line === after.line ? '' : ' ');
/** Markup may cut a word in two, wrap it, or stand for the space between two words. */
const joints = [() => '', () => ' ', asItReads];

/** The pieces that spell a secret only together with their neighbours. */
function partsOfSecrets(all: Piece[], secrets: Secrets): Set<Piece> {
  const found = new Set<Piece>();
  for (const pieces of [all, all.filter(({ isAside }) => !isAside)]) {
    for (const joint of joints) {
      let text = '';
      const placed = pieces.map((piece, at) => {
        text += joint(pieces[at - 1] ?? piece, piece) + piece.text;
        return { piece, from: text.length - piece.text.length, to: text.length };
      });
      // A token that is known only by its form would run on into the next line.
      const tokens = joint === asItReads ? credentialSpans(text) : [];
      for (const [start, end] of [...secretSpans(text, secrets), ...tokens]) {
        const parts = placed.filter(({ from, to }) => from < end && to > start);
        if (parts.length < 2) continue;
        for (const { piece } of parts) if (piece.text.trim() !== '') found.add(piece);
        // The page's text may run the parts together.
        const slices = parts.map(({ from, to }) => text.slice(Math.max(from, start), Math.min(to, end)));
        addDisguise(slices.join(''), secrets);
      }
    }
  }
  return found;
}

/** Marks what must be masked. Returns the function that undoes that, if there is anything. */
async function concealSecrets(frame: Frame, secrets: Secrets): Promise<(() => Promise<void>) | undefined> {
  const written = await frame.evaluateHandle(writing);
  const pieces: Piece[] = JSON.parse(await written.evaluate(({ pieces }) => JSON.stringify(pieces)));
  const inPiece = pieces.map(({ text }) => secretSpans(text, secrets).length > 0 || secretsIn(text).length > 0);
  const parts = partsOfSecrets(pieces, secrets);
  const isSplit = pieces.map((piece) => parts.has(piece));
  const concealed = await written.evaluateHandle(
    ({ places }, { inPiece, isSplit, typed, mark }) => {
      const whole = places
        .map(({ element }) => element)
        .filter((element, at) => inPiece[at] || element.closest(`[${typed}]`));
      const split = new Set(places.filter((_, at) => isSplit[at]).map(({ block }) => block));
      // Text can overflow the box that a mask covers. An animation hides it under any Content Security Policy.
      return [...whole, ...split].map((element, at) => {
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

/** Hides secrets where text redaction cannot: in screenshots, and in text that is split across elements. */
import type { Frame, Locator, Page } from 'playwright-core';
import type { Secrets } from '../../environments/secrets.ts';
import { credentialSpans } from '../../manifest-schema/credentials.ts';
import { secretsIn } from '../../manifest-schema/in-text/secrets-in.ts';
import { pageText, type TextPiece } from './in-page.ts';
import { addSecretVariant, secretSpans } from './secret-variants.ts';

/** Marks a field that a secret was typed into. It stays even if the page reformats the value. */
export const SECRET_MARK = 'data-verdict-secret';
/** Marks the elements that show a secret, only during one capture. */
export const MASK_MARK = 'data-verdict-mask';

export const markAsSecret = (field: Locator, limits: { timeout: number }) =>
  field.evaluate(
    (element, mark) => (element.closest('label')?.control ?? element).setAttribute(mark, ''),
    SECRET_MARK,
    limits,
  );

export const isSecretField = (field: Locator, limits: { timeout: number }) =>
  field.evaluate((one, mark) => one.matches(`[type=password i], [${mark}], [${mark}] *`), SECRET_MARK, limits);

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

const asRendered = (before: TextPiece, after: TextPiece): string => (before.line === after.line ? '' : ' ');
/** Ways to join adjacent pieces: a tag may split a word, wrap it, or take the place of a space. */
const separators = [() => '', () => ' ', asRendered];

/** The pieces that contain a secret only when joined with their neighbours. */
export function partsOfSecrets(all: TextPiece[], secrets: Secrets): Set<TextPiece> {
  const found = new Set<TextPiece>();
  for (const pieces of [all, all.filter(({ isOutOfFlow }) => !isOutOfFlow)]) {
    for (const separator of separators) {
      let text = '';
      const placed = pieces.map((piece, at) => {
        text += separator(pieces[at - 1] ?? piece, piece) + piece.text;
        return { piece, from: text.length - piece.text.length, to: text.length };
      });
      // Look for credential formats only with line breaks kept, or a match would run on into the next line.
      const tokens = separator === asRendered ? credentialSpans(text) : [];
      for (const [start, end] of [...secretSpans(text, secrets), ...tokens]) {
        const parts = placed.filter(({ from, to }) => from < end && to > start);
        if (parts.length < 2) continue;
        for (const { piece } of parts) if (piece.text.trim() !== '') found.add(piece);
        // The page's text may join the parts with no separator, so redact that spelling too.
        const slices = parts.map(({ from, to }) => text.slice(Math.max(from, start), Math.min(to, end)));
        addSecretVariant(slices.join(''), secrets);
      }
    }
  }
  return found;
}

/** Marks what must be masked. Returns the function that undoes that, if there is anything. */
async function concealSecrets(frame: Frame, secrets: Secrets): Promise<(() => Promise<void>) | undefined> {
  const written = await frame.evaluateHandle(pageText);
  const pieces: TextPiece[] = JSON.parse(await written.evaluate(({ pieces }) => JSON.stringify(pieces)));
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

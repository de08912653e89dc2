/** Hides, in texts that are read from a page one by one, the secrets that redaction would not recognise. */
import type { Frame } from 'playwright-core';
import { hidden, type Secrets } from '../../environments/secrets.ts';
import { contentsOfFields, pageText, type TextPiece } from './in-page.ts';
import { partsOfSecrets, SECRET_MARK } from './masking.ts';
import { fold } from './text.ts';

export type Conceal = (text: string) => string;

/** Anything shorter is hidden only as a whole word, as it is found inside too many others. */
const DISTINCT = 4;

/** Hides what password fields and fields marked as secret hold, and each part of a secret that is split over elements. */
export async function concealerOf(frame: Frame, secrets: Secrets): Promise<Conceal> {
  const fields = await frame.locator(`input[type=password], [${SECRET_MARK}]`).evaluateAll(contentsOfFields);
  const pieces: TextPiece[] = JSON.parse(await frame.evaluate(`JSON.stringify((${pageText})().pieces)`));
  const values = fields.map(({ value }) => fold(value)).sort((a, b) => b.length - a.length);
  const split = partsOfSecrets(pieces, secrets);
  const parts = [
    ...fields.flatMap(({ texts }) => texts),
    ...pieces.filter((piece) => split.has(piece)).map(({ text }) => text),
  ].flatMap((part) => fold(part).split(' '));
  const joined = parts.join('');
  const distinctParts = parts.filter(isDistinct);
  const isSecret = (word: string) =>
    values.includes(word) || joined.includes(word) || distinctParts.some((part) => word.includes(part));
  return (text) =>
    values
      .filter((value) => isDistinct(value) || value.includes(' '))
      .reduce((rest, value) => rest.replaceAll(value, hidden), fold(text))
      .replace(/\S+/g, (word) => (isSecret(word) ? hidden : word));
}

const isDistinct = (text: string) => text.length >= DISTINCT;

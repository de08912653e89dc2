/** What it means for a page to show a text. */
import { matchPattern } from '../../manifest-schema/patterns.ts';

export const fold = (text: string) =>
  text
    .replace(/[\u00ad\u200b]/g, '')
    .replace(/\s+/g, ' ')
    .trim();

const comparable = (text: string) => fold(text).normalize();

/** A digit, a decimal or thousands mark next to one, or a minus sign would make it another number. */
const NO_NUMBER_BEFORE = '(?<!\\d[.,]?|(?:^|[\\s(])[-−.])';
const NO_NUMBER_AFTER = '(?![.,]?\\d)';

export const hasDigitAtAnEnd = (text: string) => /^\d|\d$/.test(fold(text));

/** Finds the text in any case and spacing, but not inside a longer number. It cannot backtrack far. */
export function finderOf(wanted: string): RegExp {
  const text = comparable(wanted);
  const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll(' ', '\\s+');
  return new RegExp(
    (/^\d/.test(text) ? NO_NUMBER_BEFORE : '') + literal + (/\d$/.test(text) ? NO_NUMBER_AFTER : ''),
    'i',
  );
}

export interface WantedText {
  text?: string;
  pattern?: string;
  exact?: boolean;
}

export async function shows(shown: string, { text = '', pattern, exact }: WantedText): Promise<boolean> {
  const seen = comparable(shown);
  if (pattern !== undefined) return matchPattern(exact ? `^(?:${pattern})$` : pattern, 'i', seen);
  return exact ? seen.toLowerCase() === comparable(text).toLowerCase() : finderOf(text).test(seen);
}

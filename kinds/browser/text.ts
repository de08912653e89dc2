import { matchPattern } from '../../manifest-schema/patterns.ts';

export const fold = (text: string) =>
  text
    .replace(/[\u00ad\u200b\u2060\ufeff]/g, '')
    .replace(/\s+/g, ' ')
    .trim();

/** Keep "5" from matching inside another number, such as 15, 1.5, 5,000 or -5. */
const NO_NUMBER_BEFORE = '(?<!\\d[.,]?|(?:^|[\\s(])[-−.])';
const NO_NUMBER_AFTER = '(?![.,]?\\d)';

export const hasDigitAtAnEnd = (text: string) => /^\d|\d$/.test(fold(text));

/** Finds the text in any case and spacing, but not inside a longer number. It cannot backtrack far. */
export function finderOf(wanted: string, exact = false): RegExp {
  const text = fold(wanted).normalize();
  const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll(' ', '\\s+');
  if (exact) return new RegExp(`^${literal}$`, 'i');
  const [before, after] = [/^\d/.test(text) ? NO_NUMBER_BEFORE : '', /\d$/.test(text) ? NO_NUMBER_AFTER : ''];
  return new RegExp(before + literal + after, 'i');
}

export interface WantedText {
  text?: string;
  pattern?: string;
  exact?: boolean;
}

export async function shows(shown: string, { text = '', pattern, exact }: WantedText): Promise<boolean> {
  const seen = fold(shown).normalize();
  if (pattern !== undefined) return matchPattern(exact ? `^(?:${pattern})$` : pattern, 'i', seen);
  return finderOf(text, exact).test(seen);
}

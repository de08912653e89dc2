import type { Frame } from 'playwright-core';
import type { ElementQuery } from '../../../kinds/browser/element-format.ts';
import { locate } from '../../../kinds/browser/elements.ts';
import type { Part } from './in-page.ts';

export const PART_MARK = 'data-verdict-part';

/** The way to a part that a person would describe first: by role or label, and by CSS only where there is no other. */
export async function locatorOf(frame: Frame, part: Part): Promise<ElementQuery | undefined> {
  const { role, name, label, placeholder, testId, css, kind } = part;
  const candidates = [
    role && name && { role, name, exact: true },
    label && { label, exact: true },
    placeholder && { placeholder, exact: true },
    testId && { testId },
    kind !== 'input' && name && { text: name, exact: true },
    css && { css },
  ].filter((candidate) => typeof candidate === 'object');
  let byPlace: ElementQuery | undefined;
  for (const candidate of candidates) {
    // Among twins a place says more to a reader than a selector does.
    if (byPlace && ('css' in candidate || 'text' in candidate) && kind === 'link') break;
    const ids = await locate(frame, candidate).evaluateAll(
      (matches, mark) => matches.map((match) => match.closest(`[${mark}]`)?.getAttribute(mark)),
      PART_MARK,
    );
    const nth = ids.indexOf(String(part.id));
    if (nth >= 0 && ids.length === 1) return candidate;
    if (nth >= 0) byPlace ??= { ...candidate, nth };
  }
  return byPlace;
}

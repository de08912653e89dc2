import type { Frame } from 'playwright-core';
import type { ElementQuery } from '../../../kinds/browser/element-format.ts';
import { locate } from '../../../kinds/browser/elements.ts';
import type { PageElement } from './in-page.ts';

export const ELEMENT_ATTRIBUTE = 'data-verdict-part';

/** The most readable locator for an element: by role or label, and by CSS only as a last resort. */
export async function locatorOf(frame: Frame, part: PageElement): Promise<ElementQuery | undefined> {
  const { role, name, label, placeholder, testId, css, kind } = part;
  const candidates = [
    role && name && { role, name, exact: true },
    label && { label, exact: true },
    placeholder && { placeholder, exact: true },
    testId && { testId },
    kind !== 'input' && name && { text: name, exact: true },
    css && { css },
  ].filter((candidate) => typeof candidate === 'object');
  let byIndex: ElementQuery | undefined;
  for (const candidate of candidates) {
    // For duplicate links, a role with `nth` is more readable than text or CSS.
    if (byIndex && ('css' in candidate || 'text' in candidate) && kind === 'link') break;
    const ids = await locate(frame, candidate).evaluateAll(
      (matches, mark) => matches.map((match) => match.closest(`[${mark}]`)?.getAttribute(mark)),
      ELEMENT_ATTRIBUTE,
    );
    const nth = ids.indexOf(String(part.id));
    if (nth >= 0 && ids.length === 1) return candidate;
    if (nth >= 0) byIndex ??= { ...candidate, nth };
  }
  return byIndex;
}

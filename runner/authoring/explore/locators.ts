import type { Frame, Locator, Page } from 'playwright-core';
import type { ElementQuery } from '../../../kinds/browser/element-format.ts';
import { locate, onlyVisible } from '../../../kinds/browser/elements.ts';
import { type PageElement, survey } from './in-page.ts';

const ELEMENT_ATTRIBUTE = 'data-verdict-part';

const tables = 'table:has(th), [role=table], [role=grid], [role=treegrid]';
export const rows = `:is(${tables}) :is(tbody > tr:has(td), [role=row]:has([role=cell], [role=gridcell]))`;
export const dialogs = 'dialog, [role=dialog], [role=alertdialog], [aria-modal=true], .modal';

export const surveyOf = (page: Page) => page.evaluate(survey, { mark: ELEMENT_ATTRIBUTE, tables, dialogs });

/** Holds until the next survey. */
export const markedAs = ({ id }: PageElement, page: Page) => page.locator(`[${ELEMENT_ATTRIBUTE}="${id}"]`).first();

/** Keyboard shortcuts differ between operating systems. */
export const withoutShortcut = (text: string) =>
  text.replace(/(?:^|\s)\(?(?:(?:ctrl|alt|shift|cmd|meta)[+-]|[⌘⌥⇧⌃]|\w, \w$).*/i, '');

/** A name that is only a number is a count, which will change. */
const nameOf = ({ name }: PageElement) => (/^[\d\s.,+]+$/.test(name) ? '' : withoutShortcut(name));

/** The most readable locator for an element: by role or label, and by CSS only as a last resort. */
export async function locatorOf(frame: Frame, part: PageElement): Promise<ElementQuery | undefined> {
  const { role, label, placeholder, testId, selectors, kind } = part;
  const name = nameOf(part);
  const candidates = [
    role && name && { role, name, ...(name === part.name && { exact: true }) },
    label && { label, exact: true },
    placeholder && { placeholder, exact: true },
    testId && { testId },
    kind !== 'input' && name && { text: name, exact: true },
    ...selectors.map((css) => ({ css })),
  ].filter((candidate) => typeof candidate === 'object');
  let byIndex: ElementQuery | undefined;
  for (const candidate of candidates) {
    // For duplicate links, a role with `nth` is more readable than text or CSS.
    if (byIndex && ('css' in candidate || 'text' in candidate) && kind === 'link') break;
    const matches = locate(frame, candidate);
    const nth = (await idsOf(matches)).indexOf(String(part.id));
    if (nth < 0) continue;
    if ((await idsOf(onlyVisible(matches))).join() === String(part.id)) return candidate;
    byIndex ??= { ...candidate, nth };
  }
  return byIndex;
}

const idsOf = (matches: Locator) =>
  matches.evaluateAll(
    (all, mark) => all.map((match) => match.closest(`[${mark}]`)?.getAttribute(mark)),
    ELEMENT_ATTRIBUTE,
  );

/** What to call a control in a test's name. An icon has only the words of its selector. */
export function titleOf(part: PageElement): string {
  const [selector = ''] = part.selectors;
  const words = selector.replace(/^\w+\[\w+=|:has\(\w+/g, '').match(/\p{L}+/gu) ?? [];
  return (
    nameOf(part).slice(0, 60).toWellFormed() ||
    [...new Set(words)]
      .filter((word) => !/^(..?|btn|button|link|icon)$/.test(word))
      .slice(-3)
      .join(' ')
  );
}

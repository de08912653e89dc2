import type { Frame, Locator } from 'playwright-core';
import { didYouMean } from '../../manifest-schema/suggest.ts';
import { clipping } from './clipping.ts';
import type { Element, ElementQuery } from './element-format.ts';
import { UNCLIPPED } from './engines.ts';
import { hasPicturesOrControls, visibleTexts } from './in-page.ts';
import { FatalStepError, quote } from './step-failure.ts';
import { finderOf, fold, hasDigitAtAnEnd } from './text.ts';

type Role = Parameters<Frame['getByRole']>[0];

/** Playwright accepts any word as a role, so a mistyped one would match nothing and pass `expectHidden`. */
const roles = new Set(
  `alert alertdialog application article banner blockquote button caption cell checkbox code columnheader combobox
  complementary contentinfo definition deletion dialog directory document emphasis feed figure form generic grid gridcell
  group heading img insertion link list listbox listitem log main mark marquee math menu menubar menuitem
  menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation progressbar radio radiogroup
  region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong subscript superscript
  switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid treeitem`.split(/\s+/),
);

/** Every match, visible or not; but a role matches hidden elements only with `includeHidden`. */
export function locate(frame: Frame, element: Element, includeHidden = false): Locator {
  if (typeof element === 'string') return frame.locator(element);
  const scope = element.within === undefined ? frame : locate(frame, element.within, includeHidden);
  const matches = query(scope, element, includeHidden);
  return element.nth === undefined ? matches : matches.nth(element.nth);
}

function query(scope: Frame | Locator, element: ElementQuery, includeHidden: boolean): Locator {
  const role = element.role === 'image' ? 'img' : element.role;
  const { name, testId, text, label, placeholder, css, exact } = element;
  const words = (wanted: string) => {
    if (wanted.trim() === '') throw new FatalStepError('an empty text would match any element');
    return !exact && hasDigitAtAnEnd(wanted) ? finderOf(wanted) : wanted;
  };
  if (role !== undefined) {
    if (!roles.has(role.toLowerCase())) {
      throw new FatalStepError(`${quote(role)} is not an ARIA role${didYouMean(role, roles)}`, { blame: 'locator' });
    }
    return scope.getByRole(role as Role, { name: name === undefined ? undefined : words(name), exact, includeHidden });
  }
  if (testId !== undefined) return scope.getByTestId(testId);
  if (text !== undefined) return scope.getByText(words(text), { exact });
  if (label !== undefined) return scope.getByLabel(words(label), { exact });
  if (placeholder !== undefined) return scope.getByPlaceholder(words(placeholder), { exact });
  return scope.locator(`css=${css}`);
}

export const onlyVisible = (matches: Locator) => matches.filter({ visible: true }).locator(UNCLIPPED);

/** Playwright sends one function to the page, so this combines the two that are needed. It never runs in Node. */
const readTexts = new Function('elements', `return (${visibleTexts})(elements, (${clipping})())`) as (
  elements: Node[] | null,
) => string[];

/** Past this many, one script for all elements costs less than a handle for each. */
const FEW = 8;

export async function textsOf(frame: Frame, matches: Locator): Promise<string[]> {
  const count = await matches.count();
  if (count === 0) return [];
  return count > FEW ? matches.evaluateAll(readTexts) : frame.evaluate(readTexts, await matches.elementHandles());
}

export const textOfPage = async (frame: Frame) => (await frame.evaluate(readTexts, null)).join('');

/** A loading message does not count as content. */
const placeholder = /^(loading|please wait)?[ .…]*$/i;

export const showsNothing = async (frame: Frame) =>
  placeholder.test(fold(await textOfPage(frame))) &&
  !(await frame.evaluate(`(${hasPicturesOrControls})((${clipping})())`));

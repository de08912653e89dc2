/**
 * Selector engines of our own. They run beside Playwright's, where they cost a tenth of bringing each element out of
 * the page. Users' patterns never come here: they have no time limit in a page.
 */
import type { Locator, Selectors } from 'playwright-core';
import { labelsOf, visibleTexts } from './in-page.ts';
import { sight } from './sight.ts';
import { finderOf, fold } from './text.ts';

const NAME = 'verdict';

/** A query asks about each of its elements in one turn, in which the layout cannot change. */
const content = `(() => {
  let current;
  const now = () => {
    if (!current) Promise.resolve().then(() => { current = undefined; });
    return current ??= (${sight})();
  };
  const labels = ${labelsOf};
  const queries = {
    labels,
    unclipped: (element) => [element, ...labels(element)].some(now().reaches) ? [element] : [],
    shows(element, finder) {
      const text = (${fold})((${visibleTexts})([element], now())[0]).normalize();
      return new RegExp(decodeURIComponent(finder), 'i').test(text) ? [element] : [];
    },
  };
  return {
    queryAll(element, query) {
      const [name, argument] = query.split(':');
      return queries[name](element, argument);
    },
  };
})()`;

let registered: Promise<void> | undefined;

export function registerEngines(selectors: Selectors): Promise<void> {
  registered ??= selectors.register(NAME, { content }, { contentScript: true });
  return registered;
}

/** Keeps the elements that are not wholly clipped. A checkbox is also seen in its label. */
export const UNCLIPPED = `${NAME}=unclipped`;
/** Goes from a checkbox or a radio button to its labels. */
export const LABELS = `${NAME}=labels`;

/** Keeps the elements that show a text. */
export function showing(matches: Locator, text: string, exact?: boolean): Locator {
  const finder = encodeURIComponent(finderOf(text, exact).source.toWellFormed()).replaceAll("'", '%27');
  return matches.locator(`${NAME}=shows:${finder}`);
}

/**
 * Custom selector engines. Filtering inside the page costs a tenth of fetching each element from it. Users' patterns
 * never come here, because a page cannot put a time limit on them.
 */
import type { Locator, Selectors } from 'playwright-core';
import { clipping } from './clipping.ts';
import { labelsOf, visibleTexts } from './in-page.ts';
import { finderOf, fold } from './text.ts';

const NAME = 'verdict';

/** Layout is cached until the next microtask: a query visits all its elements synchronously, so it cannot change. */
const content = `(() => {
  let current;
  const now = () => {
    if (!current) Promise.resolve().then(() => { current = undefined; });
    return current ??= (${clipping})();
  };
  const labels = ${labelsOf};
  const queries = {
    labels,
    unclipped: (element) => [element, ...labels(element)].some(now().isOnScreen) ? [element] : [],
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

/** Keeps the elements that are not wholly clipped. A checkbox counts as visible if its label is. */
export const UNCLIPPED = `${NAME}=unclipped`;
/** Goes from a checkbox or a radio button to its labels. */
export const LABELS = `${NAME}=labels`;

/** Keeps the elements that show a text. */
export function showing(matches: Locator, text: string, exact?: boolean): Locator {
  const finder = encodeURIComponent(finderOf(text, exact).source.toWellFormed()).replaceAll("'", '%27');
  return matches.locator(`${NAME}=shows:${finder}`);
}

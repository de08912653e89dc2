/**
 * A selector engine that keeps the elements which show a text. It runs beside Playwright's own engines, where it costs
 * a tenth of bringing each element's text out of the page. Users' patterns never come here: they have no time limit in a page.
 */
import type { Locator, Selectors } from 'playwright-core';
import { visibleTexts } from './in-page.ts';
import { finderOf, fold } from './text.ts';

const NAME = 'verdict-shows';

const content = `({
  queryAll(element, finder) {
    const text = (${fold})((${visibleTexts})([element])[0]).normalize();
    return new RegExp(decodeURIComponent(finder), 'i').test(text) ? [element] : [];
  },
})`;

let registered: Promise<void> | undefined;

export function registerTextEngine(selectors: Selectors): Promise<void> {
  registered ??= selectors.register(NAME, { content }, { contentScript: true });
  return registered;
}

export function showing(matches: Locator, text: string, exact?: boolean): Locator {
  const finder = encodeURIComponent(finderOf(text, exact).source.toWellFormed()).replaceAll("'", '%27');
  return matches.locator(`${NAME}=${finder}`);
}

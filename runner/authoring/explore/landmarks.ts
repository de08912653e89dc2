/** Chooses, from what a page shows, what a test can expect to see again. */
import type { Page } from 'playwright-core';
import type { Secrets } from '../../../environments/secrets.ts';
import { clipping } from '../../../kinds/browser/clipping.ts';
import type { Element, ElementQuery } from '../../../kinds/browser/element-format.ts';
import { locate, onlyVisible } from '../../../kinds/browser/elements.ts';
import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { type Sight, sights } from './in-page-watch.ts';
import { dialogs, rows, withoutShortcut } from './locators.ts';

/** A sight, with only the part of its text that will last. */
export type Landmark = Sight & { isWhole: boolean };

const LONGEST = 60;
/** Times, and what a page says while it is not well. */
const fleeting =
  /\b(ago|just now|yesterday|loading|please wait|errors?|failed|unable to|could not|went wrong)\b|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.? \d|\d:\d\d/i;

/** The longest run of words without a digit: numbers are counts, dates and ids. */
function lastingPart(text: string): string {
  const [run = ''] = text
    .split(/\S*\d\S*/)
    .map((part) => part.trim())
    .sort((a, b) => b.length - a.length);
  const cut = run.length > LONGEST ? run.slice(0, LONGEST).replace(/ \S*$/, '').toWellFormed() : run;
  return (cut === text ? /\p{L}.*\p{L}/u : /\p{L}{2}.*\p{L}{2}/u).test(cut) ? cut : '';
}

export const idOf = ({ text, sort }: Landmark) => text.toLowerCase() || sort;

export async function landmarksOf(page: Page, secrets: Secrets): Promise<Landmark[]> {
  const all = await page.evaluate<Sight[]>(`(${sights})(${JSON.stringify({ rows, dialogs })}, (${clipping})())`);
  const byId = new Map<string, Landmark>();
  for (const sight of all) {
    if (credentialIn(sight.text) || fleeting.test(sight.text)) continue;
    const beforeSecrets = sight.text.slice(0, Math.min(1000, ...secrets.spans(sight.text).map(([start]) => start)));
    const text = lastingPart(withoutShortcut(beforeSecrets));
    const landmark = { ...sight, text, isWhole: text === sight.text };
    const twin = byId.get(idOf(landmark));
    if ((text || sight.sort === 'rows') && (!twin || rankOf(landmark) < rankOf(twin)))
      byId.set(idOf(landmark), landmark);
  }
  return [...byId.values()];
}

export function without(landmarks: Landmark[], others: Landmark[]): Landmark[] {
  const ids = new Set(others.map(idOf));
  return landmarks.filter((landmark) => !ids.has(idOf(landmark)));
}

/** Headings and controls belong to the application; links and plain text may be its data. */
const ranks = { heading: 0, rows: 1, control: 1, placeholder: 1, label: 2, link: 3, text: 3 };
const rankOf = ({ sort, isWhole }: Landmark) => ranks[sort] + (isWhole ? 0 : 4);

export const bestFirst = (landmarks: Landmark[]) => landmarks.toSorted((a, b) => rankOf(a) - rankOf(b));
export const belongsToApplication = (landmark: Landmark) => rankOf(landmark) < ranks.link;

export const isShown = async (page: Page, element: Element) =>
  (await onlyVisible(locate(page.mainFrame(), element)).count()) > 0;

function queriesFor({ text, sort, role, isWhole }: Landmark): ElementQuery[] {
  if (sort === 'rows') return [{ css: 'tbody td' }, { role: 'gridcell' }, { role: 'cell' }];
  if (sort === 'placeholder') return [{ placeholder: text }];
  if (sort === 'label') return [{ label: text }];
  const exact: ElementQuery[] = [...(role ? [{ role, name: text, exact: true }] : []), { text, exact: true }];
  return [...(isWhole ? exact : []), { text }];
}

/** Locators for the first few of these that the browser kind can see now. */
export async function elementsFor(page: Page, landmarks: Landmark[], most: number): Promise<ElementQuery[]> {
  const elements: ElementQuery[] = [];
  for (const landmark of landmarks.slice(0, most * 2)) {
    for (const query of elements.length < most ? queriesFor(landmark) : []) {
      if (!(await isShown(page, query))) continue;
      elements.push(query);
      break;
    }
  }
  return elements;
}

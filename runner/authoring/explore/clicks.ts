import type { ElementQuery } from '../../../kinds/browser/element-format.ts';
import { locate, onlyVisible } from '../../../kinds/browser/elements.ts';
import { looksDestructive } from '../../../kinds/destructive.ts';
import { pathOf } from './addresses.ts';
import type { BrowserPool } from './browser-pool.ts';
import type { GuardedBrowser, Opening, Tab } from './guarded-browser.ts';
import { type PageElement, takesClick } from './in-page.ts';
import { bestFirst, elementsFor, type Landmark, landmarksOf, without } from './landmarks.ts';
import { locatorOf, surveyOf } from './locators.ts';

export type Clickable = PageElement & { element: ElementQuery };

/** A menu, a tab's panel or a dialog. */
export interface View {
  clicks: Clickable[];
  shows: ElementQuery[];
}

/** What a click did: it led somewhere, it opened a view, or neither. */
export interface Outcome {
  url?: URL;
  view?: View;
  /** The controls and links that came with the view. */
  inside?: (PageElement & { element?: ElementQuery })[];
}

/** An icon has only its classes to go by. To toggle a menu changes nothing. */
export const isDestructive = ({ isRisky, isOpener, name, words, look }: PageElement) =>
  isRisky ||
  looksDestructive(isOpener ? words.replace(/toggle/gi, '') : words) ||
  (!name && looksDestructive(look.replace(/toggle/gi, '')));

const CLICK_MS = 10_000;
/** A trial keeps some of these. */
const MOST_SHOWN = 5;
const MOST_INSIDE = 25;

const identityOf = ({ name, look, selectors }: PageElement) => `${name} ${look} ${selectors[0]}`;

/** Clicks the controls of one page under the guard, and loads it afresh only when something is in the way. */
export class Clicks {
  #tab?: Tab;
  /** What the page shows untouched. */
  #usual: Landmark[] = [];
  #isTouched = false;

  constructor(
    readonly browser: GuardedBrowser,
    readonly pool: BrowserPool,
    readonly opening: Opening,
    /** The page's own controls. */
    readonly parts: PageElement[],
    /** Closes what covers the page when it opens. */
    readonly uncover: (tab: Tab) => Promise<unknown>,
  ) {}

  close = async () => this.#tab?.session.close();

  /** Clicks the last of these controls. The others lead to it. Undefined if it cannot be reached. */
  async try(route: Clickable[]): Promise<Outcome | undefined> {
    const { guard, run } = this.browser;
    const control = route.at(-1) as Clickable;
    // What an earlier click asked for late must not get out with an opener's reads.
    if (control.isOpener && guard.withheld) await this.#reload();
    const tab = await this.#reach(route);
    if (!tab || !this.pool.spend(1, 'looking')) return undefined;
    const { page, context } = tab.session;
    const [from, before, partsBefore] = [page.url(), await landmarksOf(page, run.secrets), await surveyOf(page)];
    await this.#click(tab, control);
    // An opener may note what is open in the address's fragment.
    const placeOf = (url: string) => pathOf(new URL(control.isOpener ? url.replace(/#.*/, '') : url), this.browser);
    const hasMoved = placeOf(page.url()) !== placeOf(from);
    const url = guard.destinations?.[0] ?? (hasMoved ? new URL(page.url()) : undefined);
    if (hasMoved || context.pages().length > 1) await this.#discard();
    if (url || !this.#tab) return { url };
    if (guard.stopped.length > 0) return {};

    const appeared = without(await landmarksOf(page, run.secrets), [...before, ...this.#usual]);
    // A plain button that asks the server for something may be an order, unless it opens a dialog or the like.
    if (guard.withheld?.length && !appeared.some(({ isInView }) => isInView)) return {};
    // One line of text after a click on an icon is a notice, such as "Copied".
    const isOneLine = appeared.length === 1 && appeared.every(({ sort, isInView }) => sort === 'text' && !isInView);
    if (isOneLine && !control.name && !control.isOpener && control.kind !== 'clickable') return {};
    const shows = await elementsFor(page, bestFirst(appeared), MOST_SHOWN);
    if (shows.length === 0) return {};
    const known = new Set([...partsBefore.parts, ...this.parts].map(identityOf));
    const fresh = (await surveyOf(page)).parts.filter((part) => !known.has(identityOf(part)) && !isDestructive(part));
    const inside: Outcome['inside'] = fresh.filter(({ column, kind }) => column === undefined && kind !== 'input');
    for (const part of inside.filter(({ href }) => !href).slice(0, MOST_INSIDE))
      part.element = await locatorOf(page.mainFrame(), part);
    return { view: { clicks: route, shows }, inside };
  }

  /** A tab in which the last control takes a click: as it is, after Escape, or loaded afresh. */
  async #reach(route: Clickable[]): Promise<Tab | undefined> {
    const old = this.#tab;
    if (old && this.#isTouched) {
      if (route.length > 1 && (await this.#walk(old, route.slice(-1)))) return old;
      // Twice, for a menu in a menu. An open menu would take the next click for itself.
      await old.drawing.after(async () => {
        for (const key of ['Escape', 'Escape']) await old.session.page.keyboard.press(key);
      });
      if (await this.#walk(old, route)) return old;
    }
    const tab = old && !this.#isTouched ? old : await this.#reload();
    return tab && (await this.#walk(tab, route)) ? tab : undefined;
  }

  async #walk(tab: Tab, route: Clickable[]): Promise<boolean> {
    const isInReach = ({ element }: Clickable) => visible(tab, element).evaluateAll(takesClick);
    if (await isInReach(route.at(-1) as Clickable)) return true;
    for (const control of route) {
      if (!(await isInReach(control))) return false;
      if (control !== route.at(-1)) await this.#click(tab, control);
    }
    return true;
  }

  /** From now until the page is left no other page loads, and only a declared opener may read something new. */
  async #click(tab: Tab, { element, isOpener }: Clickable): Promise<void> {
    const { guard } = this.browser;
    const withheld = isOpener && !guard.withheld ? undefined : [];
    Object.assign(guard, { destinations: [], stopped: [], withheld, isActing: true });
    this.#isTouched = true;
    await tab.drawing.after(() =>
      visible(tab, element)
        .click({ timeout: CLICK_MS })
        .catch(() => {}),
    );
  }

  async #discard(): Promise<void> {
    await this.close();
    this.#tab = undefined;
  }

  /** In a new session, as a click may have left something in the old one's storage. */
  async #reload(): Promise<Tab | undefined> {
    await this.#discard();
    this.#tab = await this.browser.open();
    this.#isTouched = false;
    if (await this.browser.load(this.#tab, this.opening)) await this.#discard();
    else {
      await this.uncover(this.#tab);
      this.#usual = await landmarksOf(this.#tab.session.page, this.browser.run.secrets);
    }
    return this.#tab;
  }
}

const visible = ({ session }: Tab, element: ElementQuery) => onlyVisible(locate(session.page.mainFrame(), element));

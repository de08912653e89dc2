import type { Page } from 'playwright-core';
import type { ElementQuery } from '../../../kinds/browser/element-format.ts';
import { masked } from '../../../kinds/browser/masking.ts';
import type { BrowserStep } from '../../../kinds/browser/steps.ts';
import { messageOf } from '../../errors/target-error.ts';
import { isSecretAddress, pathOf } from './addresses.ts';
import { type Appearance, Appearances } from './appearance.ts';
import type { BrowserPool } from './browser-pool.ts';
import { type Clickable, Clicks, isDestructive, type View } from './clicks.ts';
import type { Link, MappedPage } from './flow-map-format.ts';
import type { Destination, Frontier } from './frontier.ts';
import type { Gates } from './gates.ts';
import type { GuardedBrowser, Opening, Tab } from './guarded-browser.ts';
import { type PageElement, takesClick } from './in-page.ts';
import { locatorOf, markedAs, rows, surveyOf } from './locators.ts';
import { expectVisible } from './trials.ts';
import { Views } from './views.ts';
import { closeWelcome } from './welcome.ts';

/** On a record's detail page, these elements hold its data, and are masked in screenshots. */
const prose = 'h1, p, dd, td, pre, blockquote, main li';
const PAGE_MS = 300_000;
/** Past this many on a page, controls are listed without a locator, and get no test. */
const MOST_CONTROLS = 100;

/** `isFree` says that it took a click when the page had loaded. */
export type Located = PageElement & { element?: ElementQuery; isFree?: boolean };

export interface Visit {
  page: MappedPage;
  opening: Opening;
  /** Its address once it is open, if a test can name that. Only a gate makes it differ from the page's path. */
  endsAt?: string;
  /** The way through a gate that the pages found here may need. */
  before?: Opening;
  png?: Uint8Array;
  appearance?: Appearance;
  /** Closes what covers the page when it opens. */
  welcome: BrowserStep[];
  controls: Located[];
  views: View[];
  /** Links to paths that no earlier page linked to. Each gets a navigation test. */
  exits: { path: string; name: string; element: ElementQuery }[];
}

export class Crawl {
  readonly visits: Visit[] = [];
  /** The final path, after redirects, of each requested path. */
  readonly finalPaths = new Map<string, string>();
  readonly #linked = new Set<string>();
  readonly #views: Views;
  readonly #appearances: Appearances;

  constructor(
    readonly browser: GuardedBrowser,
    readonly pool: BrowserPool,
    readonly gates: Gates,
    readonly frontier: Frontier,
    readonly report: (line: string) => void,
  ) {
    this.#views = new Views(report);
    this.#appearances = new Appearances(browser);
  }

  /** Returns whether every page was reached. */
  async visitAll(maxPages: number): Promise<boolean> {
    // Redirects to pages already seen do not count as pages, so they have a bound of their own.
    for (let next = this.frontier.next(), loads = 0; next; next = this.frontier.next()) {
      if (this.finalPaths.has(next.path)) continue;
      if (this.visits.length >= maxPages || ++loads > maxPages * 3) return false;
      this.report(`visiting ${next.path}`);
      await this.#visit(next);
    }
    return true;
  }

  /** Uses a fresh session, as the page's tests will. */
  async #visit(destination: Destination): Promise<void> {
    const { run } = this.browser;
    const tab = await this.browser.open();
    try {
      const look = () => this.#look(tab, destination);
      const seen = await run.cancellation.within(PAGE_MS, (limit) => limit.race(look()), 'the page');
      await tab.session.close();
      if (seen) this.visits.push(await this.#clickThrough(seen.visit, seen.parts));
    } catch (error) {
      if (run.cancellation.reason || tab.session.chromium.ended.reason) throw error;
      this.visits.push(failedVisit(destination.path, { problem: messageOf(error).split('\n')[0] }));
    } finally {
      await tab.session.close();
    }
  }

  /** Reads a page without using its controls. Undefined if it has been seen, or is no page. */
  async #look(tab: Tab, { path: asked, record = false, before }: Destination) {
    const { guard, run } = this.browser;
    const { session } = tab;
    const frame = session.page.mainFrame();

    const entry = await this.gates.enter(tab, asked, before ?? []);
    const { fault, gate } = entry;
    const isGated = gate.length > 0;
    const status = session.traffic.currentLoad(frame)?.status;
    const endsAt = fault ? undefined : this.#pathOf(new URL(session.url));
    // A gate may lead anywhere, so its page goes by the address that was asked for.
    const path = fault || isGated ? asked : endsAt;
    const seen = fault || !path ? undefined : await surveyOf(session.page);
    const twin = endsAt && this.visits.find((one) => one.endsAt === endsAt && (!isGated || one.page.gate));
    if (path && seen?.isHtml) this.finalPaths.set(asked, twin ? twin.page.path : path);
    if (twin) return undefined;
    if (endsAt && path && seen?.isHtml && !this.finalPaths.has(endsAt)) this.finalPaths.set(endsAt, path);
    if (!path || !seen?.isHtml) {
      const stop = guard.stopped[0]
        ? `it leads to ${guard.stopped[0]}, which could change data`
        : 'it leads away from the target';
      const problem = !path || fault?.includes('ERR_ABORTED') ? stop : (fault ?? 'it is not HTML');
      this.visits.push(failedVisit(asked, { status, problem }));
      return undefined;
    }

    const png = await masked(session.page, run.secrets, (mask) =>
      session.page.screenshot({
        mask: [...mask, frame.locator(record ? `${rows}, ${prose}` : rows)],
        maskColor: '#c9ced6',
        timeout: 10_000,
      }),
    ).catch(() => undefined);
    const welcome = await closeWelcome(this.browser, tab);
    const { parts, forms, title, heading } = await surveyOf(session.page);
    await this.#locate(session.page, parts);
    this.#forbidDestructive(parts, session.url);
    // A test opens the address that a redirect led to.
    const opening: Opening = isGated ? entry.opening : [...(before ?? []), [{ action: 'open', path }]];
    const appearance = await this.#appearances.of(tab, { ...entry, opening }, record);
    const shows = [appearance.ready ?? [], appearance.shows].flat();
    const page: MappedPage = {
      ...{ path, status, ...(record ? { record } : { title, heading }), ...(isGated && { gate, shows }), links: [] },
      forms: forms.map(({ action, ...form }) => ({
        ...form,
        action: this.#pathOf(URL.parse(action)),
        inputs: [],
        buttons: [],
      })),
      ...{ inputs: [], buttons: [] },
    };
    const controls = parts.filter(({ kind, column }) => kind !== 'link' && column === undefined);
    // The next page must not be opened until the gate has let the test in.
    const passed = appearance.ready ? [[expectVisible(appearance.ready)]] : [];
    const way = { opening, endsAt, before: isGated ? [...opening, ...passed] : before };
    return { visit: { page, ...way, png, appearance, welcome, controls, views: [], exits: [] }, parts };
  }

  /** Finds locators for the page's controls, and for its links to pages that are new. */
  async #locate(page: Page, parts: Located[]): Promise<void> {
    // Of a table's rows, only the first link of each column that works by script is clicked.
    const columns = new Set<string>();
    const own = parts.filter(
      ({ column, kind, href }) =>
        column === undefined || (!href && /link|clickable/.test(kind) && !columns.has(column) && columns.add(column)),
    );
    const isNew = ({ href = '', isClickable }: PageElement) => {
      const to = this.#pathOf(URL.parse(href));
      return isClickable && to && !this.#linked.has(to);
    };
    for (const some of [own.filter(({ href }) => !href), own.filter(isNew)]) {
      for (const part of some.slice(0, MOST_CONTROLS)) {
        part.isFree = await markedAs(part, page).evaluateAll(takesClick);
        part.element = await locatorOf(page.mainFrame(), part);
      }
    }
  }

  #forbidDestructive(parts: PageElement[], here: string): void {
    for (const { href } of parts.filter(isDestructive)) {
      const url = URL.parse(href ?? '');
      // Do not forbid the URL if it is this page (the link works by script), or if a Cancel or menu link shares it.
      if (
        url &&
        href?.split('#')[0] !== here.split('#')[0] &&
        !parts.some(
          (part) =>
            part.href === href && (/^(cancel|close)$/i.test(part.name) || (part.isInMenu && !isDestructive(part))),
        )
      )
        this.browser.guard.forbid(url);
    }
  }

  /** Completes a visit with where its links and controls lead, and what they open. */
  async #clickThrough(visit: Visit, parts: Located[]): Promise<Visit> {
    const { browser, pool } = this;
    const { page, welcome, opening, before } = visit;
    const uncover = async (tab: Tab) => welcome.length > 0 && closeWelcome(browser, tab);
    const clicks = new Clicks(browser, pool, opening, parts, uncover);
    const found = await this.#views.find(clicks, parts.filter(mayBeClicked)).finally(clicks.close);
    this.#follow(visit, parts, found.destinations);
    for (const url of found.further) {
      const to = this.#pathOf(url);
      if (to && !browser.guard.forbids(url)) this.frontier.add({ path: to, record: page.record, before });
    }
    for (const { id, kind, form, role, name, type, element } of visit.controls) {
      const holder = page.forms[form ?? -1] ?? page;
      if (kind === 'input') holder.inputs.push({ role, name, type, element });
      else if (!found.destinations.has(id)) holder.buttons.push({ role, name, element });
    }
    // What a record's page opens is its data too.
    visit.views = page.record ? [] : found.views;
    page.views = visit.views.map(({ clicks, shows }) => ({
      clicks: clicks.map(({ role, name, element }) => ({ role, name, element })),
      shows,
    }));
    return visit;
  }

  #follow({ page: { path, links }, exits, before }: Visit, parts: Located[], destinations: Map<number, URL>): void {
    const { guard } = this.browser;
    const sampled = new Set<string>();
    for (const part of parts) {
      const { kind, column, href, form, element } = part;
      const isRowButton = kind === 'button' && column !== undefined;
      if (kind === 'input' || isRowButton || (!href && form !== undefined) || sampled.has(column ?? '')) continue;
      const name = column === undefined ? part.name : undefined;
      if (isDestructive(part)) {
        if (kind === 'link' && name !== undefined)
          links.push({ name, path: this.#pathOf(URL.parse(href ?? '')), skipped: 'destructive' });
        continue;
      }
      if (column !== undefined) sampled.add(column);
      const url = href ? URL.parse(href) : destinations.get(part.id);
      if (!url) continue;
      const to = this.#pathOf(url);
      const skipped: Link['skipped'] = guard.forbids(url)
        ? 'destructive'
        : part.isDownload
          ? 'download'
          : isSecretAddress(url, this.browser)
            ? 'secret'
            : to
              ? undefined
              : 'outside';
      links.push({ name, path: to, skipped });
      if (!to || skipped || to === path) continue;
      this.frontier.add({ path: to, record: column !== undefined, before });
      if (name === undefined || !element || !part.isFree || !part.isClickable || this.#linked.has(to)) continue;
      exits.push({ path: to, name, element });
      this.#linked.add(to);
    }
  }

  #pathOf = (url: URL | null) => pathOf(url, this.browser);
}

/** In a form, a button submits it unless it says that it opens something. */
const mayBeClicked = (part: Located): part is Clickable =>
  Boolean(part.element && part.isFree) &&
  !part.href &&
  part.kind !== 'input' &&
  (part.form === undefined || part.isOpener) &&
  !isDestructive(part);

function failedVisit(path: string, why: Pick<MappedPage, 'status' | 'problem'>): Visit {
  return {
    page: { path, links: [], forms: [], inputs: [], buttons: [], ...why },
    opening: [],
    welcome: [],
    controls: [],
    views: [],
    exits: [],
  };
}

import type { ElementQuery } from '../../../kinds/browser/element-format.ts';
import { masked } from '../../../kinds/browser/masking.ts';
import type { PageSession } from '../../../kinds/browser/session.ts';
import { looksDestructive } from '../../../kinds/destructive.ts';
import type { HttpTarget } from '../../../kinds/http/target.ts';
import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { messageOf } from '../../errors/target-error.ts';
import { namesCredential } from '../safety/portability.ts';
import { literal } from '../safety/text.ts';
import type { BrowserPool } from './browser-pool.ts';
import type { Link, MappedPage } from './flow-map-format.ts';
import { Frontier } from './frontier.ts';
import type { GuardedBrowser } from './guarded-browser.ts';
import { type PageElement, type Survey, survey, takesClick } from './in-page.ts';
import { ELEMENT_ATTRIBUTE, locatorOf } from './locators.ts';

const tables = 'table:has(th), [role=table], [role=grid], [role=treegrid]';
const rows = `:is(${tables}) :is(tbody > tr:has(td), [role=row]:has([role=cell], [role=gridcell]))`;
/** On a record's detail page, these elements hold its data, and are masked in screenshots. */
const prose = 'h1, p, dd, td, pre, blockquote, main li';
const PAGE_MS = 120_000;
/** Past this many on a page, controls are listed without a locator, and get no test. */
const MOST_CONTROLS = 100;

export type Located = PageElement & { element?: ElementQuery };

export interface Visit {
  page: MappedPage;
  png?: Uint8Array;
  controls: Located[];
  /** Links to paths that no earlier page linked to. Each gets a navigation test. */
  exits: { path: string; name: string; element: ElementQuery }[];
}

export class Crawl {
  readonly visits: Visit[] = [];
  /** The final path, after redirects, of each requested path. */
  readonly finalPaths = new Map<string, string>();
  readonly #frontier = new Frontier();
  readonly #menu = new Map<string, URL | undefined>();
  readonly #linked = new Set<string>();

  /** A click that did not navigate may have left a menu or a dialog open. */
  #isDirty = false;

  constructor(
    readonly browser: GuardedBrowser,
    readonly pool: BrowserPool,
  ) {}

  /** Returns whether every page was reached. */
  async visitAll(maxPages: number, onPage?: (path: string) => void): Promise<boolean> {
    const { target, run } = this.browser;
    this.#frontier.add((target as HttpTarget).view ?? '/');

    // Redirects to pages already seen do not count as pages, so they have a bound of their own.
    for (let next = this.#frontier.next(), loads = 0; next; next = this.#frontier.next()) {
      const { path, record } = next;
      if (this.finalPaths.has(path)) continue;
      if (this.visits.length >= maxPages || ++loads > maxPages * 3) return false;
      onPage?.(path);
      // Use a fresh session for each page, as its tests will.
      const session = await this.browser.open();
      try {
        await run.cancellation.within(PAGE_MS, (limit) => limit.race(this.#visit(session, path, record)), 'the page');
      } catch (error) {
        if (run.cancellation.reason || session.chromium.ended.reason) throw error;
        this.visits.push(failedVisit(path, { problem: messageOf(error).split('\n')[0] }));
      } finally {
        await session.close();
        this.browser.guard.destinations = undefined;
      }
    }
    return true;
  }

  async #visit(session: PageSession, asked: string, record: boolean): Promise<void> {
    const { guard, run } = this.browser;
    const frame = session.page.mainFrame();

    const fault = await this.#load(session, asked);
    const status = session.traffic.currentLoad(frame)?.status;
    const path = fault ? asked : this.#pathOf(new URL(session.url));
    const seen = fault || !path ? undefined : await this.#survey(session);
    const isKnown = path !== undefined && !fault && this.finalPaths.get(path) === path;
    if (path && seen?.isHtml) this.finalPaths.set(asked, path).set(path, path);
    if (isKnown) return;
    if (!path || !seen?.isHtml) {
      const stop = guard.stopped[0]
        ? `it leads to ${guard.stopped[0]}, which could change data`
        : 'it leads away from the target';
      const problem = !path || fault?.includes('ERR_ABORTED') ? stop : (fault ?? 'it is not HTML');
      this.visits.push(failedVisit(asked, { status, problem }));
      return;
    }

    const png = await masked(session.page, run.secrets, (mask) =>
      session.page.screenshot({
        mask: [...mask, frame.locator(record ? `${rows}, ${prose}` : rows)],
        maskColor: '#c9ced6',
        timeout: 10_000,
      }),
    ).catch(() => undefined);
    const controls: Located[] = seen.parts.filter(({ kind, column }) => kind !== 'link' && column === undefined);
    for (const control of controls.slice(0, MOST_CONTROLS)) control.element = await locatorOf(frame, control);
    const { links, exits, leading } = await this.#follow(session, path, seen);
    const within = (form?: number) => {
      const listed = (isInput: boolean) =>
        controls
          .filter(
            (control) => control.form === form && (control.kind === 'input') === isInput && !leading.has(control.id),
          )
          .map(({ role, name, type, element }) => ({ role, name, type: isInput ? type : undefined, element }));
      return { inputs: listed(true), buttons: listed(false) };
    };
    const forms = seen.forms.map(({ name, method, action }, index) => ({
      name,
      method,
      action: this.#pathOf(URL.parse(action)),
      ...within(index),
    }));
    const about = record ? { record } : { title: seen.title, heading: seen.heading };
    this.visits.push({ page: { path, status, ...about, links, forms, ...within() }, png, controls, exits });
  }

  async #follow(session: PageSession, path: string, { parts }: Survey) {
    const { guard } = this.browser;
    const links: Link[] = [];
    const exits: Visit['exits'] = [];
    const leading = new Set<number>();
    const sampled = new Set<string>();
    const isDestructive = (part: PageElement) => part.isRisky || looksDestructive(part.words);
    for (const { href } of parts.filter(isDestructive)) {
      const url = URL.parse(href ?? '');
      // Do not forbid the URL if it is this page (the link works by script), or if a Cancel or menu link shares it.
      if (
        url &&
        href?.split('#')[0] !== session.url.split('#')[0] &&
        !parts.some(
          (part) =>
            part.href === href && (/^(cancel|close)$/i.test(part.name) || (part.isInMenu && !isDestructive(part))),
        )
      )
        guard.forbid(url);
    }
    for (const part of parts) {
      const { kind, column, href, form } = part;
      const isRowButton = kind === 'button' && column !== undefined;
      if (kind === 'input' || isRowButton || (!href && form !== undefined) || sampled.has(column ?? '')) continue;
      const name = column === undefined ? part.name : undefined;
      if (isDestructive(part)) {
        if (kind === 'link' && name !== undefined)
          links.push({ name, path: this.#pathOf(URL.parse(href ?? '')), skipped: 'destructive' });
        continue;
      }
      if (column !== undefined) sampled.add(column);
      const url = href ? URL.parse(href) : await this.#destinationOf(session, path, part);
      if (!url) continue;
      leading.add(part.id);
      const to = this.#pathOf(url);
      const skipped = guard.forbids(url)
        ? 'destructive'
        : part.isDownload
          ? 'download'
          : this.#holdsSecret(url)
            ? 'secret'
            : to
              ? undefined
              : 'outside';
      links.push({ name, path: to, skipped });
      if (!to || skipped || to === path) continue;
      this.#frontier.add(to, column !== undefined);
      if (name === undefined || !part.isClickable || this.#linked.has(to) || exits.length >= MOST_CONTROLS) continue;
      if (this.#isDirty) await this.#restore(session, path);
      const element =
        (await markedAs(part, session).evaluateAll(takesClick)) && (await locatorOf(session.page.mainFrame(), part));
      if (element) exits.push({ path: to, name, element });
      if (element) this.#linked.add(to);
    }
    return { links, exits, leading };
  }

  /**
   * Clicks an element with no href to learn where it leads. Until the page is left, the guard blocks every request
   * except for assets, so the click cannot change anything.
   */
  async #destinationOf(session: PageSession, path: string, part: PageElement): Promise<URL | undefined> {
    if (part.isInMenu && this.#menu.has(part.name)) return this.#menu.get(part.name);
    if (this.pool.isSpent) return undefined;
    const control = markedAs(part, session);
    if (this.#isDirty && !(await control.evaluateAll(takesClick))) await this.#restore(session, path);
    if (!(await control.evaluateAll(takesClick)) || !this.pool.spend(1)) return undefined;
    const from = session.url;
    const destinations: URL[] = [];
    Object.assign(this.browser.guard, { destinations, isActing: true });
    await control.click({ timeout: 2000 }).catch(() => {});
    session.traffic.markActivity();
    await this.browser.waitForIdle(session);
    const url = destinations[0] ?? (session.url === from ? undefined : new URL(session.url));
    this.#isDirty ||= !url;
    if (session.url !== from || session.context.pages().length > 1) await this.#restore(session, path);
    if (part.isInMenu && part.name) this.#menu.set(part.name, url);
    return url;
  }

  async #restore(session: PageSession, path: string): Promise<void> {
    for (const page of session.context.pages()) await (page === session.page ? page.goto('about:blank') : page.close());
    await this.#load(session, path);
    await this.#survey(session);
  }

  #load(session: PageSession, path: string): Promise<string | undefined> {
    this.#isDirty = false;
    Object.assign(this.browser.guard, { stopped: [], destinations: undefined });
    return this.browser.perform(session, [{ action: 'open', path: literal(path) }]);
  }

  #survey = ({ page }: PageSession) => page.evaluate(survey, { mark: ELEMENT_ATTRIBUTE, tables });

  #holdsSecret(url: URL): boolean {
    const address = url.pathname + url.search + url.hash;
    const isKnown = this.browser.run.secrets.spans(address).some(([start, end]) => end - start >= 8);
    return (
      isKnown ||
      credentialIn(url.href) !== undefined ||
      /;jsessionid=/i.test(address) ||
      [...url.searchParams.keys()].some(namesCredential)
    );
  }

  /** An address as a test would give it, if it is under the target's URL. A fragment counts only as a route. */
  #pathOf(url: URL | null): string | undefined {
    const base = new URL(this.browser.target.url);
    const prefix = base.pathname.replace(/\/$/, '');
    if (url?.origin !== base.origin || !`${url.pathname}/`.startsWith(`${prefix}/`) || this.#holdsSecret(url))
      return undefined;
    return (url.pathname.slice(prefix.length) || '/') + url.search + (/^#!?\/./.test(url.hash) ? url.hash : '');
  }
}

const markedAs = ({ id }: PageElement, { page }: PageSession) => page.locator(`[${ELEMENT_ATTRIBUTE}="${id}"]`).first();

function failedVisit(path: string, why: Pick<MappedPage, 'status' | 'problem'>): Visit {
  return { page: { path, links: [], forms: [], inputs: [], buttons: [], ...why }, controls: [], exits: [] };
}

import { isDeepStrictEqual } from 'node:util';
import type { CDPSession, Page } from 'playwright-core';
import { relayOf } from '../relay/open-page.ts';
import type { Viewport } from '../session.ts';
import { isAsset, mayStay } from './caching.ts';
import { Footprint } from './footprint.ts';
import { markListeners } from './listeners.ts';

/** Past this many, the cache is emptied. Chromium compares each request with all of them. */
const MOST_CACHED = 500;

const patternsFor = (urls: Set<string>, resourceType: 'Fetch' | 'XHR' | 'Document') =>
  [...urls].map((url) => ({ resourceType, urlPattern: url.replace(/[*?\\]/g, '\\$&') }));

/** A page that serves one test after another. */
export class WarmPage {
  readonly #viewport: Viewport | null;
  readonly #removeListeners: () => void;
  /** The URLs that earlier tests may have left in the cache. */
  readonly #cached = new Set<string>();
  /** Those of them that are assets. */
  readonly #assets = new Set<string>();
  /** Who last asked each origin for its assets. */
  readonly #visitors = new Map<string, string>();
  #footprint: Footprint;

  /** Call it before anything else listens to the page. */
  static async of(page: Page): Promise<WarmPage> {
    const protocol = await page.context().newCDPSession(page);
    const warm = new WarmPage(page, protocol);
    const { targetInfo: own } = await protocol.send('Target.getTargetInfo');
    // Pop-ups and workers do things that the page's events do not show.
    protocol.on('Target.targetCreated', ({ targetInfo: { browserContextId, targetId } }) =>
      warm.#footprint.markLastingIf(browserContextId === own.browserContextId && targetId !== own.targetId),
    );
    await protocol.send('Target.setDiscoverTargets', { discover: true });
    return warm;
  }

  private constructor(
    readonly page: Page,
    readonly protocol: CDPSession,
  ) {
    this.#viewport = page.viewportSize();
    this.#removeListeners = markListeners(page);
    this.#footprint = new Footprint(page);
    protocol.on('Fetch.requestPaused', ({ requestId }) => {
      // If the cache cannot be emptied, the page has gone.
      const goOn = () => protocol.send('Fetch.continueRequest', { requestId });
      (this.#cached.size > 0 ? this.#emptyCache().then(goOn) : goOn()).catch(() => {});
    });
  }

  get canBeReset(): boolean {
    return this.#footprint.canBeErased && isDeepStrictEqual(this.#viewport, this.page.viewportSize());
  }

  /** A server may give each visitor other assets, and the browser does not see the headers that the relay adds. */
  async visitAs(visitor: string, origin: string): Promise<void> {
    const last = this.#visitors.get(origin);
    this.#visitors.set(origin, visitor);
    if (last !== visitor && (last !== undefined || this.#assets.size > 0)) await this.#emptyCache();
  }

  /** Sees to it that these assets come from the server, whatever earlier tests have loaded. */
  async forget(isWanted: (url: URL) => boolean): Promise<void> {
    if ([...this.#assets].some((url) => isWanted(new URL(url)))) await this.#emptyCache();
  }

  /** Makes the page as good as new, but for its renderer and the public assets in its cache. False if it cannot. */
  async reset(): Promise<boolean> {
    const { page, protocol } = this;
    const [origin = ''] = this.#footprint.origins;
    // The page's own handlers do not run as it goes. A blank document that it opens itself keeps its origin.
    await Promise.all([
      page.waitForEvent('framenavigated', (frame) => frame === page.mainFrame() && frame.url() === 'about:blank'),
      protocol.send('Emulation.setScriptExecutionDisabled', { value: true }),
      this.#evaluate('location.replace("about:blank")'),
    ]);
    await this.#evaluate('sessionStorage.clear(); localStorage.clear(); window.name = ""');
    await Promise.all([
      // This one has no origin, as in a new page, so the next document does not see it in its history.
      page.goto('about:blank').then(() => protocol.send('Page.resetNavigationHistory')),
      protocol.send('Emulation.setScriptExecutionDisabled', { value: false }),
      protocol.send('Storage.clearDataForOrigin', { origin, storageTypes: 'all' }),
      page.mouse.move(-1, -1),
    ]);
    if (!this.canBeReset) return false;
    await Promise.all([page.context().clearCookies(), this.#keepOnlySharedAssets(origin)]);
    if (!this.canBeReset) return false;
    this.#removeListeners();
    this.#footprint = new Footprint(page);
    return true;
  }

  async #evaluate(expression: string): Promise<void> {
    const { exceptionDetails } = await this.protocol.send('Runtime.evaluate', { expression });
    if (exceptionDetails) throw new Error(exceptionDetails.text);
  }

  /** What stays is shared as an asset only: to fetch one of these URLs as data, or open it as a page, empties the cache first. */
  async #keepOnlySharedAssets(origin: string): Promise<void> {
    const { responses } = this.#footprint;
    const isRelayed = relayOf(this.page) !== undefined;
    const staying = await Promise.all(responses.map((response) => mayStay(response, origin, isRelayed)));
    for (const response of responses) {
      if (/\bno-store\b/i.test(response.headers()['cache-control'] ?? '')) continue;
      this.#cached.add(response.url());
      if (isAsset(response.request())) this.#assets.add(response.url());
    }
    if (staying.includes(false) || this.#cached.size > MOST_CACHED) await this.#emptyCache();
    const patterns = [
      ...patternsFor(this.#cached, 'Fetch'),
      ...patternsFor(this.#cached, 'XHR'),
      ...patternsFor(this.#assets, 'Document'),
    ];
    await (patterns.length > 0
      ? this.protocol.send('Fetch.enable', { patterns })
      : this.protocol.send('Fetch.disable'));
  }

  /** Redirects, preflights and HSTS go with it, and so does what the renderer has in its memory. */
  async #emptyCache(): Promise<void> {
    await this.protocol.send('Network.clearBrowserCache');
    this.#cached.clear();
    this.#assets.clear();
  }
}

import type { Browser } from 'playwright-core';
import { targetAt } from '../../../environments/addresses.ts';
import type { Target } from '../../../environments/environment.ts';
import type { PageSession } from '../../../kinds/browser/session.ts';
import { looksDestructive } from '../../../kinds/destructive.ts';
import type { RunContext } from '../../../kinds/kind.ts';
import { disarmForms } from './in-page.ts';

const asset = /\.(m?js|css|map|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|otf)$/i;
const SUBMITTED = 'verdictSubmitted';

/** Blocks requests that could change data. It sees every redirect hop of every page, frame and worker in a browser. */
export class Guard {
  /** The blocked requests that could have changed the target's data. Callers reset it. */
  stopped: string[] = [];
  /** While set, only assets may load, and attempted navigations are added to it. */
  destinations?: URL[];
  /** Whether the page's requests are now a reaction to a click or to typing. */
  isActing = false;
  readonly #origin: string;
  readonly #watched = new WeakSet<Browser>();

  constructor(
    readonly run: RunContext,
    readonly target: Target,
    /** Shared by the guards of one exploration. */
    private readonly forbidden: Set<string>,
  ) {
    this.#origin = new URL(target.url).origin;
  }

  /** Blocks a URL that looks harmless, but whose link text shows it to be destructive. */
  forbid(url: URL): void {
    this.forbidden.add(url.origin + url.pathname + url.search);
  }

  forbids(url: URL): boolean {
    if (this.forbidden.has(url.origin + url.pathname + url.search)) return true;
    const address = url.href.startsWith(this.target.url)
      ? url.href.slice(this.target.url.length)
      : url.pathname + url.search;
    return !asset.test(url.pathname) && (looksDestructive(address) || /[?&]_method=/i.test(url.search));
  }

  async watch({ chromium, context }: PageSession): Promise<void> {
    await context.exposeFunction(SUBMITTED, () => this.stopped.push('a form submission'));
    await context.addInitScript(disarmForms, SUBMITTED);
    await context.routeWebSocket(/./, (page) => {
      const server = page.connectToServer();
      page.onMessage((message) => (this.isActing ? this.stopped.push('a WebSocket message') : server.send(message)));
    });
    const browser = await chromium.browser;
    if (this.#watched.has(browser)) return;
    this.#watched.add(browser);
    const protocol = await browser.newBrowserCDPSession();
    protocol.on('Fetch.requestPaused', ({ requestId, request, resourceType }) => {
      const url = new URL(request.url + (request.urlFragment ?? ''));
      const answer = this.#admits(request.method, url, resourceType === 'Document')
        ? protocol.send('Fetch.continueRequest', { requestId })
        : protocol.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' });
      answer.catch(() => {});
    });
    await protocol.send('Fetch.enable');
  }

  #admits(method: string, url: URL, isPage: boolean): boolean {
    const isOwn = url.origin === this.#origin;
    const reads = method === 'GET' || method === 'HEAD';
    if (isPage && reads) this.destinations?.push(url);
    if (!reads || this.forbids(url)) {
      // Do not record background writes to third parties, such as analytics: they are no reason to disable a test.
      if (this.isActing || targetAt(this.run.environment, url))
        this.stopped.push(`${method} ${isOwn ? url.pathname : 'to another origin'}`);
      return false;
    }
    return this.destinations ? !isPage && asset.test(url.pathname) : isOwn || !isPage;
  }
}

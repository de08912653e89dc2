import type { Browser, Request } from 'playwright-core';
import { targetAt } from '../../../environments/addresses.ts';
import type { Target } from '../../../environments/environment.ts';
import { onlyBlockingWrites } from '../../../kinds/browser/mocks.ts';
import type { PageSession } from '../../../kinds/browser/session.ts';
import { inTime } from '../../../kinds/browser/time.ts';
import { looksDestructive } from '../../../kinds/destructive.ts';
import type { RunContext } from '../../../kinds/kind.ts';
import { allowForms, disarmForms } from './in-page.ts';

const asset = /\.(m?js|css|map|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|otf)$/i;
const SUBMITTED = 'verdictSubmitted';

/** Without its numbers, which are often times and counters. */
export const shapeOf = (text: string) => text.replace(/\d+/g, '0');

/** What the guards of one exploration have learned about the application. */
export class Habits {
  /** URLs that look harmless, but whose link text shows them to be destructive. */
  readonly forbidden = new Set<string>();
  /** Requests and WebSocket messages that pages send when nobody has touched them, so that no click is to blame. */
  readonly unprompted = new Set<string>();
  /** Requests that stay open, such as long polls. */
  readonly endless = new Set<string>();
}

/** Blocks requests that could change data. It sees every redirect hop of every page, frame and worker in a browser. */
export class Guard {
  /** The blocked requests that could have changed the target's data. Callers reset it. */
  stopped: string[] = [];
  /** The writes that the page tried as it loaded, which a test's `blockWrites` also stops. Callers reset it. */
  unprompted: string[] = [];
  /** While set, no page may load, and attempted navigations are added to it. */
  destinations?: URL[];
  /** While set, only assets and what pages read unprompted may load, and other reads are added to it. */
  withheld?: URL[];
  /** Whether the page's requests are now a reaction to a click or to typing. */
  isActing = false;
  readonly #origin: string;
  readonly #writes = onlyBlockingWrites();
  readonly #watched = new WeakSet<Browser>();

  constructor(
    readonly run: RunContext,
    readonly target: Target,
    readonly habits: Habits,
  ) {
    this.#origin = new URL(target.url).origin;
  }

  reset(): void {
    this.#writes.allowsPost = false;
    Object.assign(this, { stopped: [], unprompted: [], destinations: undefined, withheld: undefined, isActing: false });
  }

  forbid(url: URL): void {
    this.habits.forbidden.add(url.origin + url.pathname + url.search);
  }

  /** An image may be called `delete.png`, but a link to `/delete/photo.png` is an order. */
  forbids(url: URL, isPage = true): boolean {
    if (this.habits.forbidden.has(url.origin + url.pathname + url.search)) return true;
    const address = url.href.startsWith(this.target.url)
      ? url.href.slice(this.target.url.length)
      : url.pathname + url.search;
    return (isPage || !asset.test(url.pathname)) && (looksDestructive(address) || /[?&]_method=/i.test(url.search));
  }

  async watch({ chromium, context, gateway }: PageSession): Promise<void> {
    // Writes meet `blockWrites` first, as they will in a test. One that gets past it is stopped below, and counts.
    await gateway.setMocks(this.#writes);
    context.on('request', (request) => this.#writes.blocks(request.method()) && this.#noteWrite(request));
    await context.exposeFunction(SUBMITTED, () => this.stopped.push('a form submission'));
    await context.addInitScript(disarmForms, SUBMITTED);
    await context.routeWebSocket(/./, (page) => {
      const server = page.connectToServer();
      page.onMessage((message) => {
        if (!this.#writes.allowsPost && this.#isPrompted(message.toString('hex')))
          this.stopped.push('a WebSocket message');
        else server.send(message);
      });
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

  /** During the steps of a note, forms may be submitted, and a POST or a WebSocket message sent. */
  async allowPost({ context }: PageSession, isAllowed: boolean): Promise<void> {
    if (this.#writes.allowsPost === isAllowed) return;
    this.#writes.allowsPost = isAllowed;
    const frames = context.pages().flatMap((page) => page.frames());
    // Init scripts run in their order, so a new page goes by the last.
    const told = [
      context.addInitScript(allowForms, isAllowed),
      ...frames.map((one) => one.evaluate(allowForms, isAllowed)),
    ];
    await inTime(5000, Promise.allSettled(told));
  }

  /** Whether a click or typing is behind something. What a page sends before either is remembered as its habit. */
  #isPrompted(sent: string): boolean {
    if (!this.isActing) this.habits.unprompted.add(sent);
    return !this.habits.unprompted.has(sent);
  }

  #noteWrite(request: Request): void {
    const url = new URL(request.url());
    const prompted = this.#isPrompted(`${request.method()} ${shapeOf(url.origin + url.pathname)}`);
    if (prompted || request.isNavigationRequest()) this.stopped.push(this.#describe(request.method(), url));
    else if (targetAt(this.run.environment, url)) this.unprompted.push(this.#describe(request.method(), url));
  }

  #describe = (method: string, url: URL) =>
    `${method} ${url.origin === this.#origin ? url.pathname : 'to another origin'}`;

  #admits(method: string, url: URL, isPage: boolean): boolean {
    const reads = method === 'GET' || method === 'HEAD';
    if (isPage && reads) this.destinations?.push(url);
    const isOfGate = method === 'POST' && this.#writes.allowsPost;
    if (!(reads || isOfGate) || this.forbids(url, isPage)) {
      // Do not record background writes to third parties, such as analytics: they are no reason to disable a test.
      if (this.isActing || targetAt(this.run.environment, url)) this.stopped.push(this.#describe(method, url));
      return false;
    }
    if (isPage) return !this.destinations && url.origin === this.#origin;
    // A long number is a time that defeats caches; a short one may name a record.
    const prompted = this.#isPrompted(url.href.replace(/\d{10,}/g, ''));
    if (!this.withheld || !prompted || asset.test(url.pathname)) return true;
    this.withheld.push(url);
    return false;
  }
}

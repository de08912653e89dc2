import type { Request } from 'playwright-core';
import { showsNothing } from '../../../kinds/browser/elements.ts';
import type { PageSession } from '../../../kinds/browser/session.ts';
import { inTime } from '../../../kinds/browser/time.ts';
import { isWorkerScript } from '../../../kinds/browser/traffic.ts';
import { shapeOf } from './guard.ts';
import { forgetTimers, progress, watchPage } from './in-page-watch.ts';

const POLL_MS = 40;
const MOST_MS = 60_000;
/** A request that is open for longer is a long poll or a stream, and is not waited for again. */
const REQUEST_MS = 10_000;
/** A page that is blank or says that it is loading gets this long after its last sign of life. */
const LOADING_MS = 8000;
/** A page that keeps changing with nothing under way is an animation. */
const RESTLESS_MS = 3000;
/** A later timer is more likely to end something, such as a notice, than to draw it. */
const longestTimerMs = { load: 3000, click: 600 };

/** Tells when a page has drawn itself: none of its requests, timers and animations is under way, and it stays the same. */
export class Drawing {
  /** The size of the scripts that the page has fetched. */
  scriptBytes = 0;
  /** How long after it had loaded the page last changed. */
  changedAfterMs = 0;
  readonly #open = new Map<Request, { shape: string; since: number }>();
  readonly #repeats = new Map<string, number>();
  /** Spinners that outlasted a wait are part of the page. */
  #lastingSigns = 0;

  private constructor(
    readonly session: PageSession,
    readonly endless: Set<string>,
    /** Nothing more will arrive, whatever the page says. */
    readonly isBroken: boolean,
  ) {}

  static async of(session: PageSession, endless: Set<string>, isBroken: boolean): Promise<Drawing> {
    const drawing = new Drawing(session, endless, isBroken);
    await session.context.addInitScript(watchPage);
    session.page
      .on('request', (request) => drawing.#sent(request))
      .on('requestfailed', (request) => drawing.#open.delete(request))
      .on('requestfinished', async (request) => {
        drawing.#open.delete(request);
        const sizes = request.resourceType() === 'script' ? await request.sizes().catch(() => {}) : undefined;
        drawing.scriptBytes += sizes?.responseBodySize ?? 0;
      });
    return drawing;
  }

  #sent(request: Request): void {
    if (!/^(document|script|stylesheet|xhr|fetch)$/.test(request.resourceType()) || isWorkerScript(request)) return;
    const shape = shapeOf(request.url());
    const count = (this.#repeats.get(shape) ?? 0) + 1;
    this.#repeats.set(shape, count);
    const isPolling = count > 3 && request.resourceType() !== 'script';
    if (!isPolling && !this.endless.has(shape)) this.#open.set(request, { shape, since: performance.now() });
  }

  get #isFetching(): boolean {
    for (const [request, { shape, since }] of this.#open) {
      const isData = /xhr|fetch/.test(request.resourceType());
      if (performance.now() - since < REQUEST_MS * (isData ? 1 : 3)) continue;
      if (isData) this.endless.add(shape);
      this.#open.delete(request);
    }
    return this.#open.size > 0;
  }

  /** Does something to the page, and waits for what that sets going. */
  async after<T>(action: () => Promise<T>): Promise<T> {
    this.#repeats.clear();
    await this.session.page.evaluate(forgetTimers).catch(() => {});
    const result = await action();
    await this.finished('click');
    return result;
  }

  async finished(cause: keyof typeof longestTimerMs = 'load'): Promise<void> {
    const { page, ended } = this.session;
    const start = performance.now();
    let [busyAt, same, before] = [start, 0, ''];
    while (performance.now() - start < MOST_MS) {
      await ended.sleep(POLL_MS);
      // It fails while the page navigates.
      const now = await inTime(REQUEST_MS, page.evaluate(progress, longestTimerMs[cause])).catch(() => undefined);
      const hasChanged = now?.picture !== before;
      before = now?.picture ?? '';
      if (hasChanged && cause === 'load') this.changedAfterMs = performance.now() - start;
      if (!now || now.isWaiting || this.#isFetching) {
        [busyAt, same] = [performance.now(), 0];
        continue;
      }
      const calmMs = performance.now() - busyAt;
      same = hasChanged ? 0 : same + 1;
      if (same < 2 && calmMs < RESTLESS_MS) continue;
      const isLoading =
        now.loadingSigns > this.#lastingSigns ||
        (cause === 'load' && (await showsNothing(page.mainFrame()).catch(() => true)));
      // After a click the guard may have withheld what the page waits for.
      const patienceMs = cause === 'load' ? LOADING_MS : RESTLESS_MS;
      if (isLoading && !this.isBroken && calmMs < patienceMs && (await page.locator('script').count()) > 0) continue;
      this.#lastingSigns = now.loadingSigns;
      return;
    }
  }
}

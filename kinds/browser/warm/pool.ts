import { isDeepStrictEqual } from 'node:util';
import type { BrowserContextOptions, CDPSession, Page } from 'playwright-core';
import type { RunContext } from '../../kind.ts';
import type { Launcher } from '../launch.ts';
import { markListeners } from '../listeners.ts';
import { openSession, PageSession, type Viewport } from '../session.ts';
import { inTime } from '../time.ts';
import { Footprint } from './footprint.ts';
import { reset } from './reset.ts';

/** A page that takes longer is hung. */
const RESET_MS = 2000;
/** Tests with many different devices must not fill the memory. */
const MOST_IDLE = 8;

interface Loan {
  /** All that is fixed when a context opens. */
  options: BrowserContextOptions;
  viewport: Viewport | null;
  footprint: Footprint;
  protocol?: CDPSession;
  removeListeners(): void;
}

/** Lends pages to tests. A new context costs a new renderer, which has to compile the application's scripts again. */
export class PagePool {
  readonly #loans = new WeakMap<Page, Loan>();
  readonly #idle: { session: PageSession; loan: Loan; isReset: Promise<boolean> }[] = [];

  constructor(
    readonly run: RunContext,
    readonly launcher: Launcher,
  ) {}

  async take(options: BrowserContextOptions): Promise<PageSession> {
    const at = this.#idle.findIndex(({ loan }) => isDeepStrictEqual(loan.options, options));
    const [idle] = at < 0 ? [] : this.#idle.splice(at, 1);
    if (idle && (await idle.isReset) && !idle.session.chromium.ended.reason) {
      const { chromium, context, page } = idle.session;
      this.#lend(page, options, idle.loan.protocol);
      return new PageSession(this.run, chromium, context, page);
    }
    return openSession(this.run, this.launcher, options, (page) => this.#lend(page, options));
  }

  /** Takes back the page of a test that passed. The test does not wait for the reset, nor does the end of the run. */
  async giveBack(session: PageSession): Promise<void> {
    const loan = this.#loans.get(session.page);
    const isKept = loan?.footprint.canBeErased && isDeepStrictEqual(loan.viewport, session.page.viewportSize());
    if (!loan || !isKept || session.ended.reason || this.run.headed || this.run.trace) return session.close();
    session.end();
    this.#idle.push({ session, loan, isReset: this.#reset(session, loan) });
    if (this.#idle.length > MOST_IDLE) await this.#idle.shift()?.session.close();
  }

  #lend(page: Page, options: BrowserContextOptions, protocol?: CDPSession): void {
    const removeListeners = markListeners(page);
    const footprint = new Footprint(page);
    this.#loans.set(page, { options, viewport: page.viewportSize(), footprint, protocol, removeListeners });
  }

  async #reset(session: PageSession, loan: Loan): Promise<boolean> {
    const resetting = async () => {
      loan.protocol ??= await session.context.newCDPSession(session.page);
      return reset(loan.protocol, loan.footprint);
    };
    const isReset = await inTime(RESET_MS, session.chromium.ended.race(resetting())).catch((e) => {process.env.DBG && console.error(e); return false});
    process.env.DBG && console.error('reset', isReset);
    loan.removeListeners();
    if (!isReset) await session.close();
    return isReset === true;
  }
}

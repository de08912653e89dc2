import { isDeepStrictEqual } from 'node:util';
import type { BrowserContext, BrowserContextOptions } from 'playwright-core';
import type { RunContext } from '../../kind.ts';
import type { Launcher } from '../launch.ts';
import { openSession, PageSession } from '../session.ts';
import { inTime } from '../time.ts';
import { WarmPage } from './warm-page.ts';

/** A page that takes longer is hung. */
const RESET_MS = 3000;
/** Tests with many different devices must not fill the memory. */
const MOST_IDLE = 8;

/** Lends pages to tests. A new context costs a new renderer, which has to load and compile the application again. */
export class PagePool {
  /** The options are all that is fixed when a context opens. */
  readonly #opened = new WeakMap<BrowserContext, { warm: WarmPage; options: BrowserContextOptions }>();
  readonly #idle: { last: PageSession; options: BrowserContextOptions; isReset: Promise<boolean> }[] = [];

  constructor(
    readonly run: RunContext,
    readonly launcher: Launcher,
  ) {}

  async take(options: BrowserContextOptions): Promise<PageSession> {
    const { run, launcher } = this;
    if (run.headed || run.trace) return openSession(run, launcher, options);
    const at = this.#idle.findIndex((idle) => isDeepStrictEqual(idle.options, options));
    const [idle] = at < 0 ? [] : this.#idle.splice(at, 1);
    if (idle && (await idle.isReset) && !idle.last.chromium.ended.reason)
      return new PageSession(run, idle.last.chromium, idle.last.context, idle.last.page);
    return openSession(run, launcher, options, async (page) => {
      this.#opened.set(page.context(), { warm: await WarmPage.of(page), options });
    });
  }

  warmPageOf = ({ context }: PageSession) => this.#opened.get(context)?.warm;

  /** Takes back the page of a test that passed. The test does not wait for the reset, nor does the end of the run. */
  async giveBack(session: PageSession): Promise<void> {
    const opened = this.#opened.get(session.context);
    if (!opened?.warm.canBeReset || session.ended.reason) return session.close();
    session.end();
    this.#idle.push({ last: session, options: opened.options, isReset: resetOrClose(opened.warm, session) });
    if (this.#idle.length > MOST_IDLE) await this.#idle.shift()?.last.close();
  }
}

async function resetOrClose(warm: WarmPage, session: PageSession): Promise<boolean> {
  if (await inTime(RESET_MS, session.chromium.ended.race(warm.reset())).catch(() => false)) return true;
  await session.close();
  return false;
}

import type { BrowserContext, BrowserContextOptions, Page, Request } from 'playwright-core';
import { messageOf, TargetError } from '../../runner/errors/target-error.ts';
import { Cancellation } from '../../runner/process/cancellation.ts';
import type { RunContext } from '../kind.ts';
import { Gateway } from './gateway.ts';
import type { Chromium, Launcher } from './launch.ts';
import { PageLog } from './page-log.ts';
import { RecentResponses } from './recent-responses.ts';
import { openPage, relayOf } from './relay/open-page.ts';
import { ServerErrors } from './server-errors.ts';
import { inTime } from './time.ts';
import { Traffic } from './traffic.ts';
import { type BrowserWindow, Windows } from './windows.ts';

export type Viewport = { width: number; height: number };

/** A browser that cannot open a page in this time is hung, and is replaced. */
const OPEN_MS = 30_000;
const CLOSE_MS = 2000;

/** A page and its pop-ups, for the time of one test. No other session uses their context meanwhile. */
export class PageSession {
  readonly windows: Windows;
  /** Of all its windows, so that a pop-up's errors outlast it. */
  readonly log: PageLog;
  readonly responses: RecentResponses;
  readonly gateway: Gateway;
  readonly serverErrors: ServerErrors;
  /** Fires when the page or the browser has gone. */
  readonly ended = new Cancellation();
  /** The names of the targets that this page is signed in to. */
  readonly signedInto = new Set<string>();
  /** Whether a step has typed a secret into one of its fields. */
  hasSecretFields = false;
  /** The page's title when the last list of steps ended. */
  title = '';
  readonly #stopListening: () => void;

  constructor(
    run: RunContext,
    readonly chromium: Chromium,
    readonly context: BrowserContext,
    firstPage: Page,
  ) {
    this.gateway = new Gateway(run, firstPage, this.ended);
    this.serverErrors = new ServerErrors(context, () => this.page, this.gateway.isMocked);
    this.log = new PageLog(this.gateway);
    this.responses = new RecentResponses(context, (response) => {
      this.serverErrors.excuse(response.request());
      this.log.excuse(response);
    });
    this.windows = new Windows(firstPage, (page, earlier) => this.#watch(page, earlier));
    this.#stopListening = chromium.ended.listen(() =>
      this.ended.cancel(new TargetError('outage', 'the browser crashed')),
    );
  }

  #watch(page: Page, earlier: Request[]): BrowserWindow {
    const traffic = new Traffic(page, this.gateway.failureOf, () => this.serverErrors.forgetUnanswered(page), earlier);
    this.log.watch(page, earlier, (text) => traffic.noteScriptError(`its console has ${text}`));
    page.on('crash', () => this.ended.cancel(new Error('the page crashed')));
    page.on('close', () => {
      this.serverErrors.forgetUnanswered(page);
      this.traffic.markActivity();
    });
    return { page, traffic };
  }

  /** The page of the window that steps work in. */
  get page(): Page {
    return this.windows.current.page;
  }

  get traffic(): Traffic {
    return this.windows.current.traffic;
  }

  /** The page's URL or, on Chromium's error page, the URL that failed to load. */
  get url(): string {
    const url = this.page.url();
    return url.startsWith('chrome-error:') ? (this.traffic.currentLoad(this.page.mainFrame())?.url ?? url) : url;
  }

  /** The crash or closure behind an error, if any. Waits briefly, as a call can fail just before the crash event. */
  async crashCause(error: unknown): Promise<Error | undefined> {
    if (/closed|crashed|ERR_ABORTED/i.test(messageOf(error))) await this.ended.sleep(200).catch(() => {});
    return this.ended.reason;
  }

  /** Ends the session, and leaves its page open. */
  end(): void {
    this.#stopListening();
    this.ended.cancel(new Error('the page was closed'));
  }

  async close(): Promise<void> {
    this.end();
    relayOf(this.page)?.close();
    await inTime(CLOSE_MS, this.context.close()).catch(() => {});
  }
}

/** Opens a blank page. If the browser dies meanwhile, retries once: the test has done nothing yet. */
export async function openSession(
  run: RunContext,
  launcher: Launcher,
  options: BrowserContextOptions = {},
  beforeListening?: (page: Page) => Promise<void>,
): Promise<PageSession> {
  for (let isLastTry = false; ; isLastTry = true) {
    const chromium = await launcher.running();
    const browser = await chromium.browser;
    const opening = async () => {
      const page = await openPage(browser, run.environment, { acceptDownloads: true, ...options });
      await beforeListening?.(page);
      return new PageSession(run, chromium, page.context(), page);
    };
    try {
      const session = await inTime(OPEN_MS, chromium.ended.race(opening()));
      if (session) return session;
      await chromium.stop(`it did not answer in ${OPEN_MS} ms`);
      throw chromium.ended.reason;
    } catch (error) {
      if (isLastTry) throw new TargetError('outage', `the browser could not open a page: ${messageOf(error)}`);
    }
  }
}

import type { Frame } from 'playwright-core';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import { onlyVisible, showsNothing } from './elements.ts';
import type { PageSession } from './session.ts';
import { FatalStepError, firstLineOf, StepFailure } from './step-failure.ts';
import { inTime } from './time.ts';
import { isFailedLoad, LONG_POLL_MS, loadFailure, REACTION_MS } from './traffic.ts';

/** A check in progress at the deadline gets this long to finish, so a busy machine is not mistaken for a hung page. */
const GRACE_MS = 2000;
const LONGEST_PAUSE_MS = 100;
const pageChanged =
  /context was destroyed|Cannot find context|was detached|not attached|to adopt|strict mode|^Timeout/i;

/** What a successful check establishes. */
type CheckType =
  /** Something is present. On a 4xx page, this also shows that the test expected that page. */
  | 'presence'
  /** Something is absent, or there is no more of it. Valid only once the page has loaded and is idle. */
  | 'absence'
  /** A value is read once. It counts as presence, but also waits for the page to be idle. */
  | 'reading'
  /** No claim about the page's content, as when a step looks for an element to act on. */
  | 'nothing';

/** Enforces one step's timeout. It polls a check, but only against a document that has loaded without an error. */
export class StepTimer {
  readonly #startedAt = performance.now();
  #waitStart = this.#startedAt;
  /** Only the last poll's failure is reported, so earlier polls can skip building a diagnosis. */
  isLastPoll = false;

  constructor(
    readonly session: PageSession,
    readonly cancellation: Cancellation,
    readonly timeoutMs: number,
    readonly frameSelector?: string,
  ) {}

  get remainingMs(): number {
    return this.timeoutMs - (performance.now() - this.#startedAt);
  }

  /** Repeats a check until it throws no `StepFailure`. At the deadline, throws the last one. */
  async until<T>(checkType: CheckType, check: (frame: Frame) => Promise<T>): Promise<T> {
    const needsIdle = checkType === 'absence' || checkType === 'reading';
    for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.5, LONGEST_PAUSE_MS)) {
      if (needsIdle) await this.waitForIdle();
      this.isLastPoll = this.remainingMs <= 0;
      const { page } = this.session;
      const outcome = await this.bounded(this.#poll(checkType, needsIdle, check)).catch((error) =>
        // The next poll looks at the opener.
        this.session.page === page ? asStepFailure(error) : new StepFailure('the pop-up closed', { verdict: 'error' }),
      );
      if (!(outcome instanceof StepFailure)) return outcome;
      if (outcome instanceof FatalStepError || this.isLastPoll) throw outcome;
      await this.cancellation.sleep(Math.max(0, Math.min(pauseMs, this.remainingMs)));
    }
  }

  /** Waits until there is a document to work in. */
  untilLoaded = () => this.until('nothing', async () => {});

  /** Waits for something that the browser tells of by itself. Undefined at the deadline. */
  async waitFor<T>(find: () => T | undefined): Promise<T | undefined> {
    for (;;) {
      const found = find();
      if (found !== undefined || this.remainingMs <= 0) return found;
      await this.cancellation.sleep(10);
    }
  }

  /** Waits for the page to react to the last action. Gives up on a page that never becomes idle. */
  async waitForIdle(): Promise<void> {
    while (this.#shouldWaitForIdle) await this.cancellation.sleep(10);
  }

  /** Waits for responses that could still fail the test, and for the requests that those trigger. */
  async waitForResponses(): Promise<void> {
    const isPending = () => this.session.serverErrors.isPending && this.remainingMs > 0;
    while (isPending()) {
      while (isPending()) await this.cancellation.sleep(10);
      await this.cancellation.sleep(REACTION_MS);
    }
  }

  get #shouldWaitForIdle(): boolean {
    return !this.session.traffic.isIdle && this.remainingMs > 0 && performance.now() - this.#waitStart < LONG_POLL_MS;
  }

  /** Puts a time limit on a call into the page, which never returns if the page is hung or navigating. */
  async bounded<T>(work: Promise<T>): Promise<T> {
    const answer = await inTime(Math.max(this.remainingMs, 0) + GRACE_MS, this.cancellation.race(Promise.all([work])));
    if (answer) return answer[0];
    this.#assertNotLoading(this.session.page.mainFrame());
    throw new FatalStepError('the page does not respond');
  }

  async #poll<T>(checkType: CheckType, needsIdle: boolean, check: (frame: Frame) => Promise<T>): Promise<T> {
    const { page, traffic } = this.session;
    let frame = page.mainFrame();
    this.#assertNotLoading(frame);
    if (frame.url() === 'about:blank') {
      if (!this.session.windows.isInPopup) throw new FatalStepError('no page is open: an open step must come first');
      // Its opener may write into it, or has yet to give it an address.
      if (await showsNothing(frame)) throw new StepFailure('the pop-up is blank');
    }
    this.assertPageLoaded();
    if (this.frameSelector !== undefined) frame = await this.#frame(this.frameSelector, checkType);
    const load = traffic.currentLoad(frame);
    if (needsIdle) {
      await frame.waitForLoadState('domcontentloaded', { timeout: LONGEST_PAUSE_MS }).catch(() => {
        throw stillLoading(frame.url());
      });
    }
    const result = await check(frame);
    if (checkType === 'nothing') return result;
    if (checkType === 'absence') await this.assertNotBlank(frame);
    this.#assertNotLoading(frame);
    if (traffic.currentLoad(frame) !== load || (needsIdle && this.#shouldWaitForIdle)) throw stillLoading(frame.url());
    if (load && checkType !== 'absence') load.expected = true;
    return result;
  }

  /** Throws on a network error or an unexpected 5xx. A 4xx is allowed: a test may go on to read a rejected form. */
  assertPageLoaded(): void {
    const load = this.session.traffic.currentLoad(this.session.page.mainFrame());
    if (load && isFailedLoad(load) && (load.failure || load.reported || Number(load.status) >= 500)) {
      throw new (load.reported ? StepFailure : FatalStepError)(...loadFailure(load));
    }
  }

  /** Throws if the page is blank after a script error: every absence check would pass on an app that did not start. */
  async assertNotBlank(frame: Frame): Promise<void> {
    const failure = await failureToStart(this.session, frame);
    if (failure) throw failure;
  }

  #assertNotLoading(frame: Frame): void {
    const pending = this.session.traffic.pendingLoad(frame);
    if (!pending) return;
    this.#waitStart = performance.now();
    throw stillLoading(pending.url);
  }

  async #frame(selector: string, checkType: CheckType): Promise<Frame> {
    const { page, traffic } = this.session;
    const absent = (why: string) => new StepFailure(`the frame ${why}`, { verdict: 'error', blame: 'locator' });
    const owners = await onlyVisible(page.locator(selector)).elementHandles();
    const [frame] = await Promise.all(owners.map((owner) => owner.contentFrame().finally(() => owner.dispose())));
    if (owners.length === 0) throw absent((await page.locator(selector).count()) ? 'is hidden' : 'was not found');
    if (owners.length > 1) throw absent(`selector has ${owners.length} visible matches`);
    if (!frame) throw absent('selector matches an element that is no iframe');
    this.#assertNotLoading(frame);
    if (frame.url() === '') throw absent('has not loaded');
    const load = traffic.currentLoad(frame);
    if (load && isFailedLoad(load) && (load.failure || Number(load.status) >= 500 || checkType === 'absence')) {
      const [message, { blame }] = loadFailure(load);
      throw new StepFailure(`the frame ${message}`, { verdict: 'error', blame });
    }
    return frame;
  }
}

/** Describes a page or frame that is blank after a script error. */
export async function failureToStart({ page, traffic }: PageSession, frame = page.mainFrame()) {
  const scriptError = traffic.currentLoad(page.mainFrame())?.scriptError;
  if (!scriptError || !(await showsNothing(frame))) return undefined;
  const what = frame === page.mainFrame() ? 'page' : 'frame';
  return new StepFailure(`the ${what} shows nothing, and ${scriptError.message}`, { code: scriptError.code });
}

const stillLoading = (url: string) => new StepFailure(`${url} is still loading`, { verdict: 'error' });

function asStepFailure(error: unknown): StepFailure {
  if (error instanceof StepFailure) return error;
  const cause = firstLineOf(error);
  // Do not pass on Playwright's message: it quotes selectors with an escaping that redaction does not recognise.
  if (/while parsing|not a valid|Unknown engine|Malformed|Unexpected token|Unsupported token/i.test(cause)) {
    return new FatalStepError('the selector is not valid', { blame: 'locator' });
  }
  if (/Node is not an <input>/.test(cause))
    return new FatalStepError('the element is not a field', { blame: 'locator' });
  if (pageChanged.test(cause)) return new StepFailure('the page kept changing', { verdict: 'error' });
  throw error;
}

import type { Frame } from 'playwright-core';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import { showsNothing, visible } from './elements.ts';
import type { PageSession } from './session.ts';
import { FatalStepError, firstLineOf, StepFailure } from './step-failure.ts';
import { inTime } from './time.ts';
import { complaintAbout, isUnexpected, PATIENCE_MS, REACTION_MS } from './traffic.ts';

/** A look that is under way at the deadline may finish, so that a busy machine is not taken for a hung page. */
const GRACE_MS = 2000;
const LONGEST_PAUSE_MS = 100;
const pageMovedOn =
  /context was destroyed|Cannot find context|was detached|not attached|to adopt|strict mode|^Timeout/i;

/** What a look shows when it succeeds. */
export type Proof =
  /** Something is there. On a 4xx page that shows that the test expects the page. */
  | 'presence'
  /** Something is not there, or there is no more of it. That means nothing until the page has loaded and is calm. */
  | 'absence'
  /** Both: what is there is read once, so it should be final. */
  | 'reading'
  | 'nothing';

/** One step's time on a page. It looks again and again, but only at a document that is fit to be judged. */
export class StepTimer {
  readonly #startedAt = performance.now();
  #patientSince = this.#startedAt;
  /** Only the last look's miss is reported, so the others need not work out what is wrong. */
  isLastLook = false;

  constructor(
    readonly session: PageSession,
    readonly cancellation: Cancellation,
    readonly timeoutMs: number,
    readonly frameSelector?: string,
  ) {}

  get remainingMs(): number {
    return this.timeoutMs - (performance.now() - this.#startedAt);
  }

  /** Repeats a look until it throws no miss. At the deadline, its last miss is the step's. */
  async until<T>(proof: Proof, look: (frame: Frame) => Promise<T>): Promise<T> {
    const needsCalm = proof === 'absence' || proof === 'reading';
    for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.5, LONGEST_PAUSE_MS)) {
      if (needsCalm) await this.calm();
      this.isLastLook = this.remainingMs <= 0;
      const outcome = await this.bounded(this.#look(proof, needsCalm, look)).catch(asStepFailure);
      if (!(outcome instanceof StepFailure)) return outcome;
      if (outcome instanceof FatalStepError || this.isLastLook) throw outcome;
      await this.cancellation.sleep(Math.max(0, Math.min(pauseMs, this.remainingMs)));
    }
  }

  /** Gives the page time to answer what was last done to it. One that is never calm is taken as it is. */
  async calm(): Promise<void> {
    while (this.#awaitsCalm) await this.cancellation.sleep(10);
  }

  /** Waits for the answers that could yet fail the test, and for the requests that those lead to. */
  async answers(): Promise<void> {
    const mayCome = () => this.session.serverErrors.mayCome && this.remainingMs > 0;
    while (mayCome()) {
      while (mayCome()) await this.cancellation.sleep(10);
      await this.cancellation.sleep(REACTION_MS);
    }
  }

  get #awaitsCalm(): boolean {
    return !this.session.traffic.calm && this.remainingMs > 0 && performance.now() - this.#patientSince < PATIENCE_MS;
  }

  /** Work on the page, which gives no answer at all when it is hung or on its way to another. */
  async bounded<T>(work: Promise<T>): Promise<T> {
    const answer = await inTime(Math.max(this.remainingMs, 0) + GRACE_MS, this.cancellation.race(Promise.all([work])));
    if (answer) return answer[0];
    this.#refuseLoading(this.session.page.mainFrame());
    throw new FatalStepError('the page does not respond');
  }

  async #look<T>(proof: Proof, needsCalm: boolean, look: (frame: Frame) => Promise<T>): Promise<T> {
    const { page, traffic } = this.session;
    let frame = page.mainFrame();
    this.#refuseLoading(frame);
    if (frame.url() === 'about:blank') throw new FatalStepError('no page is open: an open step must come first');
    this.refuseBrokenPage();
    if (this.frameSelector !== undefined) frame = await this.#frame(this.frameSelector, proof);
    const load = traffic.shownIn(frame);
    if (needsCalm) {
      await frame.waitForLoadState('domcontentloaded', { timeout: LONGEST_PAUSE_MS }).catch(() => {
        throw stillLoading(frame.url());
      });
    }
    const result = await look(frame);
    if (proof === 'nothing') return result;
    if (proof === 'absence') await this.refuseBlankPage(frame);
    this.#refuseLoading(frame);
    if (traffic.shownIn(frame) !== load || (needsCalm && this.#awaitsCalm)) throw stillLoading(frame.url());
    if (load && proof !== 'absence') load.expected = true;
    return result;
  }

  /** A form may be refused with a 4xx page that the test goes on to read. A 5xx is only ever expected by name. */
  refuseBrokenPage(): void {
    const load = this.session.traffic.shownIn(this.session.page.mainFrame());
    if (load && isUnexpected(load) && (load.failure || load.recorded || Number(load.status) >= 500)) {
      throw new (load.recorded ? StepFailure : FatalStepError)(...complaintAbout(load));
    }
  }

  /** An application that did not start hides everything. One that shows something may have errors that are beside the point. */
  async refuseBlankPage(frame: Frame): Promise<void> {
    const { page, traffic } = this.session;
    const trouble = traffic.shownIn(page.mainFrame())?.scriptTrouble;
    if (!trouble || !(await showsNothing(frame))) return;
    throw new StepFailure(`the ${frame === page.mainFrame() ? 'page' : 'frame'} shows nothing, and ${trouble}`);
  }

  #refuseLoading(frame: Frame): void {
    const coming = this.session.traffic.comingTo(frame);
    if (!coming) return;
    this.#patientSince = performance.now();
    throw stillLoading(coming.url);
  }

  async #frame(selector: string, proof: Proof): Promise<Frame> {
    const { page, traffic } = this.session;
    const absent = (why: string) => new StepFailure(`the frame ${why}`, { verdict: 'error', blame: 'locator' });
    const owners = await visible(page.locator(selector)).elementHandles();
    const [frame] = await Promise.all(owners.map((owner) => owner.contentFrame().finally(() => owner.dispose())));
    if (owners.length === 0) throw absent((await page.locator(selector).count()) ? 'is hidden' : 'was not found');
    if (owners.length > 1) throw absent(`selector has ${owners.length} visible matches`);
    if (!frame) throw absent('selector matches an element that is no iframe');
    this.#refuseLoading(frame);
    if (frame.url() === '') throw absent('has not loaded');
    const load = traffic.shownIn(frame);
    if (load && isUnexpected(load) && (load.failure || Number(load.status) >= 500 || proof === 'absence')) {
      const [complaint, { blame }] = complaintAbout(load);
      throw new StepFailure(`the frame ${complaint}`, { verdict: 'error', blame });
    }
    return frame;
  }
}

const stillLoading = (url: string) => new StepFailure(`${url} is still loading`, { verdict: 'error' });

function asStepFailure(error: unknown): StepFailure {
  if (error instanceof StepFailure) return error;
  const cause = firstLineOf(error);
  // Playwright's own words are not passed on: they quote selectors with an escaping that redaction does not know.
  if (/while parsing|not a valid|Unknown engine|Malformed|Unexpected token|Unsupported token/i.test(cause)) {
    return new FatalStepError('the selector is not valid', { blame: 'locator' });
  }
  if (pageMovedOn.test(cause)) return new StepFailure('the page kept changing', { verdict: 'error' });
  throw error;
}

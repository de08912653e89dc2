import type { Frame, Page, Request } from 'playwright-core';
import type { StepFailure } from './step-failure.ts';

/** How a frame came by the document that it shows. */
export interface Load {
  url: string;
  status?: number;
  /** The network error. */
  failure?: string;
  /** The test expects this document, whatever its status: a step named the status or found content in it. */
  expected?: boolean;
  /** A step has already reported what is wrong with it. */
  recorded?: boolean;
  /** The first thing that went wrong with a script of the page, in any of its frames. */
  scriptTrouble?: string;
}

/** How long a page gets to show the effect of an action or a response. */
export const REACTION_MS = 50;
/** A request that is open for longer is taken to be a long poll. */
export const PATIENCE_MS = 2000;
const feedsThePage = new Set(['fetch', 'xhr', 'script']);

/** A worker's own script is the one request with no user agent, and the page never hears of its response. */
export const isWorkerScript = (request: Request) => !('user-agent' in request.headers());

/** The browser asks for the page's icon by itself. */
export const isIcon = (request: Request) =>
  request.resourceType() === 'other' &&
  (/\.(ico|png|svg|gif)(\?|$)/.test(request.url()) || /^image\//.test(request.headers().accept ?? ''));

/** What a page has loaded and is still loading. Playwright tells only of the navigations that it starts itself. */
export class Traffic {
  readonly #shown = new Map<Frame, Load>();
  readonly #coming = new Map<Frame, Load>();
  readonly #loads = new WeakMap<Request, Load>();
  readonly #awaited = new Map<Request, number>();
  #activeAt = 0;

  constructor(
    readonly page: Page,
    failureOf: (request: Request) => string,
    onNewPage: () => void,
  ) {
    page.on('request', (request) => {
      if (feedsThePage.has(request.resourceType()) && !isWorkerScript(request))
        this.#awaited.set(request, performance.now());
      if (!request.isNavigationRequest()) return;
      const load = { url: request.url() };
      this.#loads.set(request, load);
      this.#coming.set(request.frame(), load);
    });
    page.on('response', (response) => {
      const load = this.#loads.get(response.request());
      if (load) load.status = response.status();
      if (response.status() >= 400 && response.request().resourceType() === 'script')
        this.noteScriptTrouble(`its script ${response.url()} answered ${response.status()}`);
      if (this.#awaited.delete(response.request())) this.markActivity();
    });
    page.on('requestfailed', (request) => this.#failed(request, failureOf(request)));
    page.on('framenavigated', (frame) => {
      const load = this.#coming.get(frame);
      // Without an answer, this was only a change of URL within the old document.
      if (!load?.status && !load?.failure) return;
      this.#coming.delete(frame);
      this.#shown.set(frame, load);
      if (frame === page.mainFrame()) {
        this.#awaited.clear();
        onNewPage();
      }
      this.markActivity();
    });
  }

  #failed(request: Request, failure: string): void {
    if (this.#awaited.delete(request)) this.markActivity();
    if (request.resourceType() === 'script' && failure !== 'net::ERR_ABORTED')
      this.noteScriptTrouble(`its script ${request.url()} could not be loaded: ${failure}`);
    const load = this.#loads.get(request);
    if (!load) return;
    // A download, a 204 or a newer navigation aborts this one, and leaves the old document in place.
    if (failure === 'net::ERR_ABORTED') {
      if (this.#coming.get(request.frame()) === load) this.#coming.delete(request.frame());
    } else if (failure !== 'net::ERR_HTTP_RESPONSE_CODE_FAILURE' || !load.status) load.failure = failure;
  }

  shownIn = (frame: Frame) => this.#shown.get(frame);
  comingTo = (frame: Frame) => this.#coming.get(frame);

  noteScriptTrouble(trouble: string): void {
    const load = this.shownIn(this.page.mainFrame());
    if (load) load.scriptTrouble ??= trouble;
  }

  /** Notes that something has just happened which the page may react to. */
  markActivity(): void {
    this.#activeAt = performance.now();
  }

  get calm(): boolean {
    const now = performance.now();
    return now - this.#activeAt >= REACTION_MS && [...this.#awaited.values()].every((at) => now - at > PATIENCE_MS);
  }
}

export const isUnexpected = (load: Load) => Boolean(load.failure) || ((load.status ?? 0) >= 400 && !load.expected);

/** What is wrong with a load, as the arguments of a miss. */
export function complaintAbout({ url, status, failure }: Load): [string, StepFailure['details']] {
  if (failure) return [`${url} could not be loaded: ${failure}`, { verdict: 'error', blame: 'environment' }];
  const blame = status === 401 || status === 403 ? 'credentials' : undefined;
  const code = Number(status) >= 500 ? 'server-error' : undefined;
  return [
    `${url} answered ${status}`,
    { verdict: 'failed', code, expected: 'a status below 400', actual: status, blame },
  ];
}

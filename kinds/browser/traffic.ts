import type { Frame, Page, Request, Response } from 'playwright-core';
import type { StepFailure } from './step-failure.ts';

/** The navigation that loaded a frame's document. */
export interface Load {
  url: string;
  status?: number;
  /** The network error. */
  failure?: string;
  /** The test expects this document, whatever its status: a step named the status or found content in it. */
  expected?: boolean;
  /** A step has already reported this load's failure. */
  reported?: boolean;
  /** The first script error or failed script request, in any frame of the page. */
  scriptError?: { message: string; code?: string };
}

/** How long a page gets to show the effect of an action or a response. */
export const REACTION_MS = 50;
/** A request that is open for longer is taken to be a long poll. */
export const LONG_POLL_MS = 2000;
const dataResourceTypes = new Set(['fetch', 'xhr', 'script']);
/** Full Chromium shows its own page for an error with no body, and for a password challenge. The status is what counts. */
const dueToStatus = new Set(['net::ERR_HTTP_RESPONSE_CODE_FAILURE', 'net::ERR_INVALID_AUTH_CREDENTIALS']);

/** A worker's script is the only request with no user agent. The page gets no response event for it. */
export const isWorkerScript = (request: Request) => !('user-agent' in request.headers());

/** The browser asks for the page's icon by itself. */
export const isIcon = (request: Request) =>
  request.resourceType() === 'other' &&
  (/\.(ico|png|svg|gif)(\?|$)/.test(request.url()) || /^image\//.test(request.headers().accept ?? ''));

interface RequestListeners {
  sent(request: Request): void;
  answered(response: Response): void;
  failed(request: Request): void;
  /** Called for an earlier request whose document is already in its frame. */
  arrived?(frame: Frame): void;
}

/** Listens to a page's requests. Playwright tells of a pop-up only once it has a document, so `earlier` ones are replayed. */
export function followRequests(page: Page, earlier: Request[], { sent, answered, failed, arrived }: RequestListeners) {
  for (const request of earlier) {
    sent(request);
    const response = request.existingResponse();
    if (response) answered(response);
    if (request.failure()) failed(request);
    if (request.isNavigationRequest() && !request.redirectedTo()) arrived?.(request.frame());
  }
  page.on('request', sent).on('response', answered).on('requestfailed', failed);
}

/** A service worker's request has none, and a pop-up's has none until Playwright tells of the pop-up. */
export function frameOf(request: Request): Frame | undefined {
  try {
    return request.frame();
  } catch {
    return undefined;
  }
}

/** A request without a frame may be any page's. */
export const isFrom = (page: Page, request: Request) => (frameOf(request)?.page() ?? page) === page;

/** Tracks a page's navigations and pending requests. Playwright reports only on navigations that it starts itself. */
export class Traffic {
  readonly #current = new Map<Frame, Load>();
  readonly #pending = new Map<Frame, Load>();
  readonly #loads = new WeakMap<Request, Load>();
  readonly #awaited = new Map<Request, number>();
  #activeAt = 0;

  constructor(
    readonly page: Page,
    failureOf: (request: Request) => string,
    readonly onNewPage: () => void,
    earlier: Request[] = [],
  ) {
    followRequests(page, earlier, {
      sent: (request) => this.#sent(request),
      answered: (response) => this.#answered(response),
      failed: (request) => this.#failed(request, failureOf(request)),
      arrived: (frame) => this.#navigated(frame),
    });
    page.on('framenavigated', (frame) => this.#navigated(frame));
  }

  #sent(request: Request): void {
    if (dataResourceTypes.has(request.resourceType()) && !isWorkerScript(request))
      this.#awaited.set(request, performance.now());
    if (!request.isNavigationRequest()) return;
    const load = { url: request.url() };
    this.#loads.set(request, load);
    this.#pending.set(request.frame(), load);
  }

  #answered(response: Response): void {
    const load = this.#loads.get(response.request());
    if (load) load.status = response.status();
    if (response.status() >= 400 && response.request().resourceType() === 'script')
      this.noteScriptError(`its script ${response.url()} answered ${response.status()}`, response.status());
    if (this.#awaited.delete(response.request())) this.markActivity();
  }

  #navigated(frame: Frame): void {
    const load = this.#pending.get(frame);
    // With no response, this was only a URL change within the same document.
    if (!load?.status && !load?.failure) return;
    this.#pending.delete(frame);
    this.#current.set(frame, load);
    if (frame === this.page.mainFrame()) {
      this.#awaited.clear();
      this.onNewPage();
    }
    this.markActivity();
  }

  #failed(request: Request, failure: string): void {
    if (this.#awaited.delete(request)) this.markActivity();
    if (request.resourceType() === 'script' && failure !== 'net::ERR_ABORTED')
      this.noteScriptError(`its script ${request.url()} could not be loaded: ${failure}`);
    const load = this.#loads.get(request);
    if (!load) return;
    // A download, a 204 or a newer navigation aborts this one, and leaves the old document in place.
    if (failure === 'net::ERR_ABORTED') {
      if (this.#pending.get(request.frame()) === load) this.#pending.delete(request.frame());
    } else if (!dueToStatus.has(failure) || !load.status) load.failure = failure;
  }

  currentLoad = (frame: Frame) => this.#current.get(frame);
  pendingLoad = (frame: Frame) => this.#pending.get(frame);

  noteScriptError(message: string, status = 0): void {
    const load = this.currentLoad(this.page.mainFrame());
    if (load) load.scriptError ??= { message, code: status >= 500 ? 'server-error' : undefined };
  }

  /** Restarts the idle period after an action or a response that the page may react to. */
  markActivity(): void {
    this.#activeAt = performance.now();
  }

  get isIdle(): boolean {
    const now = performance.now();
    return now - this.#activeAt >= REACTION_MS && [...this.#awaited.values()].every((at) => now - at > LONG_POLL_MS);
  }
}

export const isFailedLoad = (load: Load) => Boolean(load.failure) || ((load.status ?? 0) >= 400 && !load.expected);

/** The arguments of the `StepFailure` for a failed load. */
export function loadFailure({ url, status, failure }: Load): [string, StepFailure['details']] {
  if (failure) return [`${url} could not be loaded: ${failure}`, { verdict: 'error', blame: 'environment' }];
  const blame = status === 401 || status === 403 ? 'credentials' : undefined;
  const code = Number(status) >= 500 ? 'server-error' : undefined;
  return [
    `${url} answered ${status}`,
    { verdict: 'failed', code, expected: 'a status below 400', actual: status, blame },
  ];
}

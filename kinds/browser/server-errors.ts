import type { BrowserContext, Page, Request } from 'playwright-core';
import { frameOf, isFrom, isIcon, isWorkerScript, LONG_POLL_MS } from './traffic.ts';

/** Wait longer for a write than for a GET: it is rarely a long poll, and its status matters most. */
const WRITE_WAIT_MS = 5000;
/** A page that fails in a loop must not fill the memory. */
const MOST_KEPT = 100;
/** Failures caused by the server, as opposed to requests that the page aborts or the browser blocks. */
const dropped = /ERR_(CONNECTION_|EMPTY_RESPONSE|CONTENT_LENGTH|INCOMPLETE_CHUNKED|INVALID_(HTTP|CHUNKED)|HTTP2_)/;

/** Collects requests to the targets' origins that get a 5xx or are cut off. `Traffic` covers the document itself. */
export class ServerErrors {
  /** Of the targets that the test has opened. */
  readonly origins = new Set<string>();
  readonly #found = new Map<Request, string>();
  /** Each with the time at which to stop waiting for it. */
  readonly #unanswered = new Map<Request, number>();

  constructor(context: BrowserContext, currentPage: () => Page, isMocked: (request: Request) => boolean) {
    const counts = (request: Request) =>
      this.origins.has(URL.parse(request.url())?.origin ?? '') &&
      !isIcon(request) &&
      !isMocked(request) &&
      !(request.isNavigationRequest() && frameOf(request) === currentPage().mainFrame());
    // Listen on the context, which also sees popups and service workers.
    context.on('request', (request) => {
      if (!counts(request) || isWorkerScript(request)) return;
      this.#unanswered.set(request, performance.now() + (request.method() === 'GET' ? LONG_POLL_MS : WRITE_WAIT_MS));
    });
    const ended = (request: Request, fault: string | false) => {
      this.#unanswered.delete(request);
      if (fault && counts(request) && this.#found.size < MOST_KEPT)
        this.#found.set(request, `${request.method()} ${request.url()} ${fault}`);
    };
    context.on('requestfailed', (request) => {
      const failure = request.failure()?.errorText ?? '';
      // An event stream is expected to disconnect and reconnect.
      ended(request, request.resourceType() !== 'eventsource' && dropped.test(failure) && `broke off: ${failure}`);
    });
    context.on('response', (response) =>
      ended(response.request(), response.status() >= 500 && `answered ${response.status()}`),
    );
  }

  /** Whether no error has been found yet, and a response that could be one is still awaited. */
  get isPending(): boolean {
    const now = performance.now();
    return this.#found.size === 0 && [...this.#unanswered.values()].some((until) => now < until);
  }

  /** Called after a navigation: the old document's requests get no further events. */
  forgetUnanswered(page: Page): void {
    for (const request of this.#unanswered.keys()) if (isFrom(page, request)) this.#unanswered.delete(request);
  }

  /** A step has named this request's status. */
  excuse(request: Request): void {
    this.#found.delete(request);
  }

  /** Returns the errors found since the last call. */
  take(): string[] {
    const found = [...new Set(this.#found.values())];
    this.#found.clear();
    return found;
  }
}

import type { Page, Request } from 'playwright-core';
import { isIcon, isWorkerScript, PATIENCE_MS } from './traffic.ts';

/** A request that sends something is seldom a long poll, and its answer matters most. */
const WRITE_PATIENCE_MS = 5000;
/** A page that fails in a loop must not fill the memory. */
const MOST_KEPT = 100;
/** The server's doing, unlike a request that the page gives up or the browser blocks. */
const brokenOff = /ERR_(CONNECTION_|EMPTY_RESPONSE|CONTENT_LENGTH|INCOMPLETE_CHUNKED|INVALID_(HTTP|CHUNKED)|HTTP2_)/;

/** A page's requests to the targets' own origins that get a 5xx or break off. The page itself is judged elsewhere. */
export class ServerErrors {
  /** Of the targets that the test has opened. */
  readonly origins = new Set<string>();
  readonly #found = new Set<string>();
  /** With the time at which each is given up. */
  readonly #unanswered = new Map<Request, number>();

  constructor(page: Page) {
    const counts = (request: Request) =>
      this.origins.has(URL.parse(request.url())?.origin ?? '') && !isIcon(request) && !loadsThePage(request, page);
    // The context also hears of new windows and service workers.
    const context = page.context();
    context.on('request', (request) => {
      if (!counts(request) || isWorkerScript(request)) return;
      this.#unanswered.set(request, performance.now() + (request.method() === 'GET' ? PATIENCE_MS : WRITE_PATIENCE_MS));
    });
    const ended = (request: Request, fault: string | false) => {
      this.#unanswered.delete(request);
      if (fault && counts(request) && this.#found.size < MOST_KEPT)
        this.#found.add(`${request.method()} ${request.url()} ${fault}`);
    };
    context.on('requestfailed', (request) => {
      const failure = request.failure()?.errorText ?? '';
      // A stream of events is meant to be cut, and connects again.
      ended(request, request.resourceType() !== 'eventsource' && brokenOff.test(failure) && `broke off: ${failure}`);
    });
    context.on('response', (response) =>
      ended(response.request(), response.status() >= 500 && `answered ${response.status()}`),
    );
  }

  /** Whether an answer is still to come, which could be the first error. */
  get mayCome(): boolean {
    const now = performance.now();
    return this.#found.size === 0 && [...this.#unanswered.values()].some((until) => now < until);
  }

  /** Nothing more is heard of the requests of a document that has gone. */
  forgetUnanswered(): void {
    this.#unanswered.clear();
  }

  /** Those that have come since the last time. */
  take(): string[] {
    const found = [...this.#found];
    this.#found.clear();
    return found;
  }
}

function loadsThePage(request: Request, page: Page): boolean {
  try {
    return request.isNavigationRequest() && request.frame() === page.mainFrame();
  } catch {
    // The first request of a new window has no frame yet.
    return false;
  }
}

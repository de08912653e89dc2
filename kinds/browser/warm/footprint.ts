import type { Page, Request, Response } from 'playwright-core';

/** A page that asks in a loop must not fill the memory. */
const MOST_REQUESTS = 5000;
/** A beacon, a `keepalive` fetch and an image that a page loads as it is left go on after Chromium calls them aborted. */
const mayGoOn = (request: Request) =>
  request.failure()?.errorText === 'net::ERR_ABORTED' &&
  ['ping', 'fetch', 'image', 'other'].includes(request.resourceType());

const hasPassword = (url: string) => /^\w+:\/\/[^/]*@/.test(url);

/** What a page has done since it was last reset, as far as that bears on the next reset. */
export class Footprint {
  /** Of its documents, in every frame. */
  readonly origins = new Set<string>();
  readonly responses: Response[] = [];
  readonly #unanswered = new Set<Request>();
  #requests = 0;
  #isLasting = false;

  constructor(page: Page) {
    page.on('download', this.markLastingIf).on('crash', this.markLastingIf).on('worker', this.markLastingIf);
    page.on('websocket', (socket) => this.markLastingIf(hasPassword(socket.url())));
    page.on('framenavigated', (frame) => {
      if (!frame.url().startsWith('about:')) this.origins.add(URL.parse(frame.url())?.origin ?? 'null');
    });
    page.on('request', (request) => {
      this.markLastingIf(hasPassword(request.url()) || ++this.#requests > MOST_REQUESTS);
      if (!this.#isLasting && request.url().startsWith('http')) this.#unanswered.add(request);
    });
    page.on('requestfailed', (request) => mayGoOn(request) || this.#unanswered.delete(request));
    page.on('response', (response) => {
      if (this.#unanswered.delete(response.request())) this.responses.push(response);
      // Chromium remembers the hints that a site has asked for.
      this.markLastingIf(response.headers()['accept-ch']);
    });
  }

  /** Notes something that no reset undoes. */
  markLastingIf = (hasHappened: unknown): void => {
    this.#isLasting ||= Boolean(hasHappened);
  };

  /** Session storage can be cleared only from its own origin, and an answer that is still to come may set a cookie. */
  get canBeErased(): boolean {
    return !this.#isLasting && this.origins.size === 1 && this.#unanswered.size === 0;
  }
}

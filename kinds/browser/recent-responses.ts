import type { BrowserContext, Response } from 'playwright-core';

/** A page that asks in a loop must not fill the memory. */
const MOST_KEPT = 5000;

type Matcher = (response: Response) => boolean;

/** The responses that any window of a session has had since the last action began. */
export class RecentResponses {
  all: Response[] = [];
  #expected: Matcher[] = [];

  constructor(
    context: BrowserContext,
    readonly excuse: (response: Response) => void,
  ) {
    context.on('response', (response) => {
      if (this.all.push(response) > MOST_KEPT) this.all.shift();
      if (this.#expected.some((matches) => matches(response))) excuse(response);
    });
  }

  restart(): void {
    this.all = [];
    this.#expected = [];
  }

  /** Excuses the errors that match, up to the next action: a page may ask again. */
  expectErrors(matches: Matcher): void {
    this.#expected.push(matches);
    for (const response of this.all.filter(matches)) this.excuse(response);
  }
}

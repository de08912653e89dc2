import type { IncomingHttpHeaders } from 'node:http';
import type { Page, Request, Route } from 'playwright-core';
import { targetAt } from '../../environments/addresses.ts';
import type { Target } from '../../environments/environment.ts';
import { encodeHeaders } from '../../environments/http/client.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import type { RunContext } from '../kind.ts';
import { answerWith, isFailing, type Mocks } from './mocks.ts';
import { relayOf } from './relay/open-page.ts';
import { isFrom } from './traffic.ts';

/** Applies a target's headers and TLS settings, and a step's mocks, to the requests of every window of a context. */
export class Gateway {
  /** The targets that the test has opened, by origin. Only these get their headers; other origins get none. */
  readonly #admitted = new Map<string, { target: Target; anonymous: boolean }>();
  readonly #mocked = new WeakSet<Request>();
  /** The mocked failures that a console has yet to mention. */
  readonly #mockedFailures: Request[] = [];
  #mocks: Mocks | undefined;

  constructor(
    readonly run: RunContext,
    readonly page: Page,
    ended: Cancellation,
  ) {
    const relay = relayOf(page);
    if (!relay) return;
    relay.prepare = (url, headers) => this.#prepare(url, headers);
    relay.failures.clear();
    ended.listen(() => this.#admitted.clear());
  }

  async admit(target: Target, anonymous: boolean): Promise<void> {
    this.#admitted.set(new URL(target.url).origin, { target, anonymous });
    // A login that fails is reported as such here, and not later as a broken request.
    await this.run.http.credentials(target, anonymous);
  }

  get targets(): Target[] {
    return [...this.#admitted.values()].map(({ target }) => target);
  }

  /** Whether a mock has answered a request, so that its failure is the test's own doing. */
  isMocked = (request: Request) => this.#mocked.has(request);

  /** Whether a console line about a URL that failed to load is due to a mock. Each excuses one line of its own window. */
  excusesFailure = (url: string, page: Page): boolean => {
    const at = this.#mockedFailures.findIndex((request) => request.url() === url && isFrom(page, request));
    if (at >= 0) this.#mockedFailures.splice(at, 1);
    return at >= 0;
  };

  failureOf = (request: Request): string => {
    const seen = request.failure()?.errorText ?? 'net::ERR_FAILED';
    if (seen === 'net::ERR_ABORTED' || this.isMocked(request)) return seen;
    const failures = relayOf(this.page)?.failures;
    return failures?.get(request.url()) ?? failures?.get(URL.parse(request.url())?.origin ?? '') ?? seen;
  };

  /** A later step of a flow reuses the page, but may differ in whether it is anonymous. */
  async setAnonymous(anonymous: boolean): Promise<void> {
    for (const { target } of this.#admitted.values()) await this.admit(target, anonymous);
  }

  /** Requests are intercepted only while there are mocks. */
  async setMocks(mocks: Mocks | undefined): Promise<void> {
    const before = this.#mocks;
    this.#mocks = mocks;
    if (mocks && !before) await this.page.context().route(/^https?:/, this.#intercept);
    if (!mocks && before) await this.page.context().unroute(/^https?:/, this.#intercept);
  }

  readonly #intercept = async (route: Route, request: Request) => {
    const mock = this.#mocks?.take(request.method(), new URL(request.url()));
    if (mock) this.#mocked.add(request);
    if (mock && isFailing(mock)) this.#mockedFailures.push(request);
    // The window may have closed meanwhile.
    await (mock ? answerWith(mock, route) : route.fallback()).catch(() => {});
  };

  async #prepare(url: URL, own: IncomingHttpHeaders) {
    const admitted = this.#admitted.get(url.origin);
    const lent = encodeHeaders({
      ...(admitted && (await this.run.http.credentials(admitted.target, admitted.anonymous))),
    });
    const headers = { ...own, ...lent };
    // Keep the page's own Authorization header, since that is what is under test.
    if (own.authorization) headers.authorization = own.authorization;
    if (lent.cookie && own.cookie) headers.cookie = `${lent.cookie}; ${own.cookie}`;
    return { headers, tls: (admitted?.target ?? targetAt(this.run.environment, url))?.tls };
  }
}

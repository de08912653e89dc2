import { unescape as decoded } from 'node:querystring';
import type { CDPSession, Page, Request as PageRequest } from 'playwright-core';
import { targetAt } from '../../environments/addresses.ts';
import type { Target } from '../../environments/environment.ts';
import { messageOf } from '../../runner/errors/target-error.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import type { RunContext } from '../kind.ts';
import { proxiesOf } from './proxy.ts';

type Headers = Record<string, string>;
type Request = { url: string; method: string; headers: Headers; postDataEntries?: { bytes?: string }[] };

const entries = (headers: Record<string, string | string[] | undefined>) =>
  Object.entries(headers).flatMap(([name, values = []]) => [values].flat().map((value) => ({ name, value })));

/**
 * Applies a target's headers, TLS settings and proxy password to a page's requests. It intercepts each redirect hop,
 * because Playwright's routing would carry headers to any origin. With nothing to apply, it intercepts nothing.
 */
export class Gateway {
  /** The errors of requests that Node relayed for the page, by URL. Chromium only learns that they failed. */
  readonly #failures = new Map<string, string>();
  /** The targets that the test has opened, by origin. Only these get their headers; other origins get none. */
  readonly #admitted = new Map<string, { target: Target; anonymous: boolean }>();
  readonly #proxies: URL[];
  readonly #origins: Set<string>;
  #protocol: CDPSession | undefined;

  constructor(
    readonly run: RunContext,
    readonly page: Page,
    readonly ended: Cancellation,
  ) {
    const { targets, variables } = run.environment;
    this.#proxies = proxiesOf(variables).flatMap(([, proxy]) => (proxy.username ? [proxy] : []));
    const withTls = [...targets.values()].filter(({ tls, url }) => tls && url.startsWith('https:'));
    this.#origins = new Set(withTls.map(({ url }) => new URL(url).origin));
  }

  async admit(target: Target, anonymous: boolean): Promise<void> {
    const { origin } = new URL(target.url);
    this.#admitted.set(origin, { target, anonymous });
    if (Object.keys(await this.run.http.credentials(target, anonymous)).length > 0) this.#origins.add(origin);
    const handleAuthRequests = this.#proxies.length > 0;
    const patterns = handleAuthRequests ? ['*'] : [...this.#origins].map((intercepted) => `${intercepted}/*`);
    if (patterns.length === 0) return;
    this.#protocol ??= await this.#listen();
    await this.#protocol.send('Fetch.enable', {
      patterns: patterns.map((urlPattern) => ({ urlPattern })),
      handleAuthRequests,
    });
  }

  get targets(): Target[] {
    return [...this.#admitted.values()].map(({ target }) => target);
  }

  /** Whether a mock answers a request, so that its failure is the test's own doing. */
  isMocked = (_request: PageRequest) => false;

  failureOf = (request: PageRequest) =>
    this.#failures.get(request.url()) ?? request.failure()?.errorText ?? 'net::ERR_FAILED';

  /** A later step of a flow reuses the page, but may differ in whether it is anonymous. */
  async setAnonymous(anonymous: boolean): Promise<void> {
    for (const { target } of this.#admitted.values()) await this.admit(target, anonymous);
  }

  async #listen(): Promise<CDPSession> {
    // Disable service workers, whose requests would bypass this interception.
    await this.page.addInitScript(
      'if (self.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = () => new Promise(() => {})',
    );
    const protocol = await this.page.context().newCDPSession(this.page);
    const challenged = new Set<string>();
    protocol.on('Fetch.requestPaused', ({ requestId, request }) => {
      this.#forward(protocol, requestId, request)
        .catch((error) => {
          this.#failures.set(request.url, messageOf(error));
          return protocol.send('Fetch.failRequest', { requestId, errorReason: 'ConnectionFailed' });
        })
        .catch(() => {});
    });
    protocol.on('Fetch.authRequired', ({ requestId, authChallenge: { source, origin } }) => {
      const isFirstFromProxy = source === 'Proxy' && !challenged.has(requestId);
      const proxy = isFirstFromProxy && this.#proxies.find(({ host }) => host === new URL(origin).host);
      challenged.add(requestId);
      const authChallengeResponse = proxy
        ? {
            response: 'ProvideCredentials' as const,
            username: decoded(proxy.username),
            password: decoded(proxy.password),
          }
        : { response: 'CancelAuth' as const };
      protocol.send('Fetch.continueWithAuth', { requestId, authChallengeResponse }).catch(() => {});
    });
    return protocol;
  }

  async #forward(protocol: CDPSession, requestId: string, request: Request): Promise<unknown> {
    const url = new URL(request.url);
    const admitted = this.#admitted.get(url.origin);
    const own = Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name.toLowerCase(), value]));
    const headers = { ...own, ...(admitted && (await this.run.http.credentials(admitted.target, admitted.anonymous))) };
    // Keep the page's own Authorization header, since that is what is under test.
    if (own.authorization) headers.authorization = own.authorization;
    const addsCookie = headers.cookie !== own.cookie;
    if (addsCookie && own.cookie) headers.cookie += `; ${own.cookie}`;

    const target = admitted?.target ?? targetAt(this.run.environment, url);
    // Relay through Node: Chromium cannot trust a private CA without disabling checks, or take a Cookie header.
    if (target && (addsCookie || (target.tls && url.protocol === 'https:'))) {
      return protocol.send('Fetch.fulfillRequest', { requestId, ...(await this.#relay(request, headers, target)) });
    }
    return protocol.send('Fetch.continueRequest', { requestId, headers: admitted && entries(headers) });
  }

  async #relay({ url, method, postDataEntries }: Request, headers: Headers, target: Target) {
    const body =
      postDataEntries && Buffer.concat(postDataEntries.map(({ bytes = '' }) => Buffer.from(bytes, 'base64')));
    const response = await this.run.http.send(
      { method, url: new URL(url), headers, body, target: { ...target, headers: {}, auth: undefined } },
      this.ended,
    );
    const transportHeaders = /^(content-encoding|content-length|transfer-encoding)$/;
    return {
      responseCode: response.status,
      responseHeaders: entries(response.headers).filter(({ name }) => !transportHeaders.test(name)),
      body: response.body.toString('base64'),
    };
  }
}

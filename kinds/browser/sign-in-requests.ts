import type { Page, Request } from 'playwright-core';
import type { Secrets } from '../../environments/secrets.ts';

interface Exchange {
  request: Request;
  status?: number;
  failure?: string;
}

const isBroken = ({ status = 0, failure }: Exchange) =>
  status >= 500 || (status === 0 && failure !== undefined && failure !== 'net::ERR_ABORTED');

const describe = ({ request, status, failure }: Exchange) =>
  `${request.url()} ${status ? `answered ${status}` : `got no answer${failure ? `: ${failure}` : ''}`}`;

const originOf = (request: Request) => new URL(request.url()).origin;

/** Tracks a sign-in's requests to tell an outage from rejected credentials, where a retry could lock the account. */
export class SignInRequests {
  readonly #exchanges = new Map<Request, Exchange>();
  /** How many requests had been made when a field was last filled. */
  #beforeTyping = Infinity;

  constructor(
    page: Page,
    readonly secrets: Secrets,
  ) {
    const note = (request: Request, data: Partial<Exchange>) => Object.assign(this.#exchanges.get(request) ?? {}, data);
    page.on('request', (request) => {
      if (/^(document|fetch|xhr|script)$/.test(request.resourceType())) this.#exchanges.set(request, { request });
    });
    page.on('response', (response) => note(response.request(), { status: response.status() }));
    page.on('requestfailed', (request) => note(request, { failure: request.failure()?.errorText }));
  }

  noteTyping(): void {
    this.#beforeTyping = this.#exchanges.size;
  }

  /** Describes the request that sent the credentials, if it got a 5xx or no response. */
  get lostCredentials(): string | undefined {
    const sent = this.#submissions;
    const last = sent.at(-1);
    return last && sent.every((one) => isBroken(one) || !(one.status || one.failure)) ? describe(last) : undefined;
  }

  /** The outage behind a failed sign-in, if any. A page that asks for the password again has rejected it. */
  outage(asksForPassword: boolean, failureToStart?: string): string | undefined {
    const all = [...this.#exchanges.values()];
    const sent = this.#submissions;
    if (this.lostCredentials) return this.lostCredentials;
    const isRefused = sent.some(({ status = 0 }) => status >= 400 && status < 500) || (sent[0] && asksForPassword);
    if (isRefused) return undefined;
    // After the credentials are sent, an unreachable third party is not the cause.
    const [first] = sent;
    const suspects = first
      ? all
          .slice(all.indexOf(first))
          .filter(
            ({ status, request }) =>
              status || request.isNavigationRequest() || originOf(request) === originOf(first.request),
          )
      : all;
    const broken = suspects.findLast(isBroken);
    return broken ? describe(broken) : failureToStart;
  }

  /** The requests known to carry the credentials, or else all that might. */
  get #submissions(): Exchange[] {
    const since = [...this.#exchanges.values()]
      .slice(this.#beforeTyping)
      .filter(({ request }) => request.resourceType() !== 'script');
    const carriers = since.filter(({ request }) => this.secrets.occursIn(request.postData() ?? ''));
    const writes = since.filter(({ request }) => request.method() !== 'GET');
    return [carriers, writes].find((some) => some.length > 0) ?? since;
  }
}

import type { Page, Request } from 'playwright-core';
import type { Secrets } from '../../environments/secrets.ts';

interface Exchange {
  request: Request;
  status?: number;
  failure?: string;
}

const isBroken = ({ status = 0, failure }: Exchange) =>
  status >= 500 || (status === 0 && failure !== undefined && failure !== 'net::ERR_ABORTED');

const inWords = ({ request, status, failure }: Exchange) =>
  `${request.url()} ${status ? `answered ${status}` : `got no answer${failure ? `: ${failure}` : ''}`}`;

/** The requests of a sign-in. They tell an outage from a refusal, which must not be repeated: it could lock the account. */
export class SignInRequests {
  readonly #exchanges = new Map<Request, Exchange>();
  /** How many there were when a field was last filled. */
  #beforeTyping = Infinity;

  constructor(
    page: Page,
    readonly secrets: Secrets,
  ) {
    const note = (request: Request, news: Partial<Exchange>) => Object.assign(this.#exchanges.get(request) ?? {}, news);
    page.on('request', (request) => {
      if (/^(document|fetch|xhr|script)$/.test(request.resourceType())) this.#exchanges.set(request, { request });
    });
    page.on('response', (response) => note(response.request(), { status: response.status() }));
    page.on('requestfailed', (request) => note(request, { failure: request.failure()?.errorText }));
  }

  noteTyping(): void {
    this.#beforeTyping = this.#exchanges.size;
  }

  /** The request that sent the credentials, if the server never judged them. */
  get lostCredentials(): string | undefined {
    const sent = this.#submissions;
    const last = sent.at(-1);
    return last && sent.every((one) => isBroken(one) || !(one.status || one.failure)) ? inWords(last) : undefined;
  }

  /** What broke a sign-in that failed. A page that asks for the password again has refused it, whatever else is wrong. */
  outage(asksForPassword: boolean): string | undefined {
    const all = [...this.#exchanges.values()];
    const sent = this.#submissions;
    if (this.lostCredentials) return this.lostCredentials;
    const isRefused = sent.some(({ status = 0 }) => status >= 400 && status < 500) || (sent[0] && asksForPassword);
    // Once the credentials are sent, a third party that cannot be reached explains nothing.
    const suspects = sent[0]
      ? all.slice(all.indexOf(sent[0])).filter(({ status, request }) => status || request.isNavigationRequest())
      : all;
    const broken = isRefused ? undefined : suspects.findLast(isBroken);
    return broken && inWords(broken);
  }

  /** Those that are known to carry the credentials, or else all that might. */
  get #submissions(): Exchange[] {
    const since = [...this.#exchanges.values()]
      .slice(this.#beforeTyping)
      .filter(({ request }) => request.resourceType() !== 'script');
    const carriers = since.filter(({ request }) => this.secrets.occursIn(request.postData() ?? ''));
    const writes = since.filter(({ request }) => request.method() !== 'GET');
    return [carriers, writes].find((some) => some.length > 0) ?? since;
  }
}

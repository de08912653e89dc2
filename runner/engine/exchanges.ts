/** The HTTP exchanges of a run, for `--show-http`. They are redacted at its end, when all its secrets are known. */
import { jsonIn, textOf } from '../../environments/http/body.ts';
import type { HttpRequest, RawExchange } from '../../environments/http/client.ts';
import { longestMatch, type Secrets } from '../../environments/secrets.ts';
import { messageOf } from '../errors/target-error.ts';
import { flat } from '../values/flat.ts';
import { namedSecrets } from './named-secrets.ts';
import { Redactor } from './redactor.ts';
import type { TestScope } from './test-scope.ts';

/** A request and its answer, redacted. Each hop of a redirect is one. */
export interface Exchange {
  /** The test's key, or the fixture. None for a login, a health check or a page's request. */
  owner?: string;
  durationMs: number;
  request: Message & { method: string; url: string };
  response?: Message & { status: number };
  error?: string;
}

interface Message {
  headers: Record<string, string | string[] | undefined>;
  body: string;
}

const shownLength = 4000;
/** Enough to find a secret that starts within what is shown. */
const keptLength = shownLength + longestMatch;

export class ExchangeLog {
  readonly #owners = new WeakMap<HttpRequest, TestScope>();
  readonly #kept: { exchange: Exchange; scope?: TestScope }[] = [];
  readonly #named = new Set<string>();

  own(request: HttpRequest, scope: TestScope): void {
    this.#owners.set(request, scope);
  }

  add = ({ request, url, method, headers, body, response, error, durationMs }: RawExchange): void => {
    const scope = this.#owners.get(request);
    const sent = body === undefined ? '' : (request.withFiles?.shown ?? String(body));
    const text = response && textOf(response);
    const isBinary = text !== undefined && /[\0\ufffd]/.test(text.slice(0, shownLength));
    const received = isBinary ? `[${response?.body.length} bytes that are not text]` : (text ?? '');
    for (const [own, content] of [
      [headers, sent],
      [response?.headers, received],
    ] as const)
      for (const secret of namedSecrets({ headers: own, body: parsed(content) }, new Set()))
        this.#named.add(flat(secret));
    const exchange = {
      ...{ owner: scope?.plan.test.key, durationMs, error: response ? undefined : messageOf(error) },
      request: { method, url: url.href, headers, body: flat(sent.slice(0, keptLength)) },
      response: response && {
        status: response.status,
        headers: response.headers,
        body: flat(received.slice(0, keptLength)),
      },
    };
    this.#kept.push({ exchange, scope });
  };

  /** The exchanges, redacted. The secrets that were found in them by name are first added to `secrets`. */
  *redacted(secrets: Secrets): Generator<Exchange> {
    for (const secret of this.#named) secrets.add(secret);
    for (const { exchange, scope } of this.#kept) {
      const redactor = new Redactor(scope?.secrets ?? secrets);
      const hide = <M extends Message>(message: M): M => ({
        ...message,
        headers: redactor.value(message.headers, 4 * shownLength) as Message['headers'],
        body: redactor.text(message.body, shownLength).replace(/\[cut: \d+ more characters\]$/, '[cut]'),
      });
      const { request, response, error } = exchange;
      yield {
        ...exchange,
        request: { ...hide(request), url: redactor.text(request.url) },
        response: response && hide(response),
        error: error && redactor.text(error),
      };
    }
  }
}

function parsed(text: string): unknown {
  try {
    return jsonIn(text) ?? text;
  } catch {
    return text;
  }
}

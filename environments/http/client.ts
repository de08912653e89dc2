import { isSensitiveName } from '../../manifest-schema/secret-names.ts';
import { Cancellation } from '../../runner/process/cancellation.ts';
import { limits } from '../../runner/values/limits.ts';
import { targetAt } from '../addresses.ts';
import type { Environment, Target } from '../environment.ts';
import { credentialsInHeader } from '../resolve-target.ts';
import { Secrets } from '../secrets.ts';
import { decompress } from './body.ts';
import type { Cookies } from './cookies.ts';
import { basicCredentials, OAuthToken } from './oauth.ts';
import { proxyFor } from './proxy.ts';
import { type RawResponse, Route } from './route.ts';

type Headers = Record<string, string>;

export interface HttpRequest {
  method: string;
  url: URL;
  /** Names are in lower case. These override the target's headers. */
  headers?: Headers;
  body?: string | Buffer;
  /** Supplies headers, auth and TLS settings. `url` must be on the target's origin. */
  target?: Target;
  anonymous?: boolean;
  followRedirects?: boolean;
  cookies?: Cookies;
  /** The run's secrets plus this test's own. None of them may follow a cross-origin redirect. */
  secrets?: Secrets;
  /** Set by the client: the headers of the first request, before any redirect. */
  sentHeaders?: Headers;
}

export interface HttpResponse extends RawResponse {
  /** After redirects. */
  url: URL;
  durationMs: number;
}

const defaultHeaders = { 'user-agent': 'verdict', accept: '*/*', 'accept-encoding': 'gzip, deflate, br' };
const redirects = new Set([301, 302, 303, 307, 308]);

/** The one HTTP client, used for targets, health checks and webhooks. */
export class HttpClient {
  readonly #routes = new Map<unknown, Map<string, Route | Promise<Route>>>();
  readonly #tokens = new Map<Target, OAuthToken>();
  readonly #closed = new Cancellation();

  constructor(
    readonly environment: Pick<Environment, 'variables'> & Partial<Pick<Environment, 'targets'>>,
    readonly secrets = new Secrets(),
  ) {}

  /** The whole, decompressed response. Throws a `TargetError` when the network fails. */
  async send(request: HttpRequest, cancellation: Cancellation): Promise<HttpResponse> {
    const { target } = request;
    let { method, url, body } = request;
    const anonymous = request.anonymous || request.headers?.authorization !== undefined;
    // Not object spread: V8 gives each spread object that later gains a field its own hidden class, which is slow.
    const own: Headers = Object.assign({}, target && targetHeaders(target, request.anonymous), request.headers);
    if (target?.auth && !anonymous) own.authorization = await this.#authorization(target, target.auth);
    request.sentHeaders = own;
    const started = performance.now();
    for (let hops = 0; ; hops++) {
      const sameOrigin = hops === 0 || url.origin === request.url.origin;
      const headers: Headers = Object.assign(
        {},
        defaultHeaders,
        sameOrigin ? own : this.#redirectHeaders(request, body),
      );
      if (method !== request.method) for (const name in headers) if (name.startsWith('content-')) delete headers[name];
      // Cookies ignore ports, so a redirect to another port of the same host gets a separate jar.
      const cookies =
        !sameOrigin && url.hostname === request.url.hostname
          ? request.cookies?.isolatedFor(url.origin)
          : request.cookies;
      if (cookies && !cookies.isEmpty) await this.#addCookies(headers, cookies, url);
      const route = this.#route(url, sameOrigin ? target?.tls : this.#redirectTls(url, target));
      const raw = { method, path: url.pathname + url.search, headers: encodeHeaders(headers), body };
      const response = await (route instanceof Route ? route : await route).exchange(raw, cancellation);
      const { location, 'set-cookie': setCookie, 'content-encoding': encoding } = response.headers;
      if (setCookie) cookies?.store(setCookie as string[], url);

      if (!request.followRedirects || !redirects.has(response.status) || typeof location !== 'string') {
        const durationMs = Math.round(performance.now() - started);
        const bytes =
          encoding && response.body.length > 0 ? await decompress(response.body, String(encoding)) : response.body;
        return { status: response.status, headers: response.headers, body: bytes, url, durationMs };
      }
      if (hops === limits.redirects)
        throw new Error(`past the limit of ${limits.redirects} redirects; the last was to ${location}`);
      const next = URL.parse(location, url.href);
      if (!next || !/^https?:$/.test(next.protocol))
        throw new Error(`a redirect leads to "${location}", which is not an HTTP URL`);
      url = next;
      if (response.status === 303 ? method !== 'HEAD' : response.status < 303 && method === 'POST') {
        method = 'GET';
        body = undefined;
      }
    }
  }

  /** The headers, including auth, to send to the target's own origin. */
  async credentials(target: Target, anonymous = false): Promise<Headers> {
    const headers = targetHeaders(target, anonymous);
    return target.auth && !anonymous
      ? { ...headers, authorization: await this.#authorization(target, target.auth) }
      : headers;
  }

  async close(): Promise<void> {
    this.#closed.cancel(new Error('the run has ended'));
    for (const routes of this.#routes.values()) for (const route of routes.values()) (await route).close();
  }

  async #authorization(target: Target, auth: NonNullable<Target['auth']>): Promise<string> {
    if (auth.type === 'bearer') return `Bearer ${auth.token.trim()}`;
    const value =
      auth.type === 'basic' ? basicCredentials(auth.username, auth.password) : await this.#token(target, auth).get();
    this.secrets.add(value);
    return `${auth.type === 'basic' ? 'Basic' : 'Bearer'} ${value}`;
  }

  #token(target: Target, auth: OAuthToken['auth']): OAuthToken {
    const token =
      this.#tokens.get(target) ??
      new OAuthToken(auth, (url, headers, body) => {
        if (headers.authorization)
          for (const part of credentialsInHeader(headers.authorization)) this.secrets.add(part);
        const issuer = { ...target, headers: {}, auth: undefined };
        return this.#closed.within(30_000, (limit) =>
          this.send({ method: 'POST', url, headers, body, target: issuer }, limit),
        );
      });
    this.#tokens.set(target, token);
    return token;
  }

  /** The headers that may follow a redirect to another origin: none of the target's, and none that hold a secret. */
  #redirectHeaders({ headers = {}, target, secrets = this.secrets }: HttpRequest, body?: string | Buffer): Headers {
    if (body !== undefined && secrets.occursIn(String(body))) {
      throw new Error('a redirect would take the body, which holds a secret, to another origin');
    }
    const mayForward = ([name, value]: [string, string]) =>
      name !== 'host' &&
      !isSensitiveName(name, 'request') &&
      !target?.secretHeaders.includes(name) &&
      !secrets.occursIn(value);
    return Object.fromEntries(Object.entries(headers).filter(mayForward));
  }

  /** After a cross-origin redirect, keep the CA, but send a client certificate only if that origin's target has one. */
  #redirectTls(url: URL, from?: Target): Target['tls'] {
    const { targets } = this.environment;
    return (targets && targetAt({ targets }, url)?.tls) ?? (from?.tls?.ca ? { ca: from.tls.ca } : undefined);
  }

  async #addCookies(headers: Headers, cookies: Cookies, url: URL): Promise<void> {
    const stored = await cookies.headerFor(url);
    if (stored) headers.cookie = headers.cookie ? `${headers.cookie}; ${stored}` : stored;
    for (const value of credentialsInHeader(stored).slice(1)) this.secrets.add(value);
  }

  #route(url: URL, tls: Target['tls']): Route | Promise<Route> {
    const identity = tls && (tls.cert ? tls : tls.ca);
    const routes = this.#routes.get(identity) ?? new Map<string, Route | Promise<Route>>();
    const { origin } = url;
    let route = routes.get(origin);
    if (!route) {
      const proxy = proxyFor(url, this.environment.variables);
      route = proxy ? Route.proxied(origin, tls, proxy) : Route.direct(origin, tls);
      this.#routes.set(identity, routes.set(origin, route));
    }
    return route;
  }
}

function targetHeaders({ headers, secretHeaders }: Target, anonymous?: boolean): Headers {
  return anonymous
    ? Object.fromEntries(Object.entries(headers).filter(([name]) => !secretHeaders.includes(name)))
    : headers;
}

/** Encodes header values as UTF-8. Throws on a line break, which would inject another header. */
function encodeHeaders(headers: Headers): Headers {
  for (const name in headers) {
    if (!/[^ -~]/.test(headers[name] as string)) continue;
    const value = (headers[name] as string).trim();
    if (/[\r\n\0]/.test(value)) throw new Error(`the value of the header "${name}" holds a line break`);
    headers[name] = Buffer.from(value).toString('latin1');
  }
  return headers;
}

import { isSensitiveName } from '../../manifest-schema/secret-names.ts';
import { Cancellation } from '../../runner/process/cancellation.ts';
import { limits } from '../../runner/values/limits.ts';
import { targetAt } from '../addresses.ts';
import type { Environment, Target } from '../environment.ts';
import { credentialsInHeader } from '../read-auth.ts';
import { Secrets } from '../secrets.ts';
import { decompress } from './body.ts';
import { connectorTo, type HttpVersion } from './connector.ts';
import { Cookies } from './cookies.ts';
import { type Credentials, Login } from './login.ts';
import { basicCredentials, OAuthToken } from './oauth.ts';
import { proxyFor } from './proxy.ts';
import type { CarriedResponse, RawRequest, RawResponse } from './reply.ts';
import { Route, type RouteSettings } from './route.ts';
import { authOf, cookieNames, targetHeaders } from './target-headers.ts';

type Headers = Record<string, string>;
type Auth = NonNullable<Target['auth']>;

export interface HttpRequest extends Pick<RawRequest, 'watch'> {
  method: string;
  url: URL;
  /** Sent in place of the path and query of `url`, which parsing has tidied. */
  pathAsIs?: string;
  /** Names are in lower case. These override the target's headers. */
  headers?: Headers;
  body?: string | Buffer;
  /** For a body that holds files: how it is shown, and how curl sends it. */
  withFiles?: { shown: string; curl: [flag: string, value: string][] };
  /** Supplies headers, auth and TLS settings. `url` must be on the target's origin. */
  target?: Target;
  /** The version to use before any redirect to another origin, unless the target sets one. */
  httpVersion?: HttpVersion;
  anonymous?: boolean;
  followRedirects?: boolean;
  /** The step's or its flow's limit, which the caller enforces. */
  timeoutMs?: number;
  cookies?: Cookies;
  /** The run's secrets plus this test's own. None of them may follow a cross-origin redirect. */
  secrets?: Secrets;
  /** Set by the client: the headers of the first request, before any redirect. */
  sentHeaders?: Headers;
}

export interface HttpResponse extends CarriedResponse {
  /** After redirects. */
  url: URL;
  /** The responses that led here. */
  redirects: (Omit<RawResponse, 'body'> & { url: string; location: string })[];
  durationMs: number;
}

/** One request as it was sent, and what came of it. Each hop of a redirect is one. */
export interface RawExchange extends Pick<HttpRequest, 'method' | 'url' | 'body'> {
  request: HttpRequest;
  headers: Headers;
  response?: RawResponse;
  error?: unknown;
  durationMs: number;
}

const defaultHeaders = { 'user-agent': 'verdict', accept: '*/*', 'accept-encoding': 'gzip, deflate, br' };
const redirectStatuses = new Set([301, 302, 303, 307, 308]);

/** The one HTTP client, used for targets, health checks and webhooks. */
export class HttpClient {
  readonly #routes = new Map<unknown, Map<string, Route | Promise<Route>>>();
  readonly #tokens = new Map<Target, OAuthToken>();
  readonly #logins = new Map<Target, Login>();
  readonly #closed = new Cancellation();
  onExchange?: (exchange: RawExchange) => void;

  constructor(
    readonly environment: Pick<Environment, 'variables'> & Partial<Pick<Environment, 'targets'>>,
    readonly secrets = new Secrets(),
  ) {}

  /** The whole, decompressed response. Throws a `TargetError` when the network fails. */
  async send(request: HttpRequest, cancellation: Cancellation): Promise<HttpResponse> {
    const { target } = request;
    let { method, url, body } = request;
    // Not object spread: V8 gives each spread object that later gains a field its own hidden class, which is slow.
    const own: Headers = Object.assign({}, target && targetHeaders(target, request.anonymous), request.headers);
    const auth = authOf(request);
    const { jar, ownCookies } = auth ? await this.#authorize(request, auth, own) : { jar: request.cookies };
    request.sentHeaders = own;
    const redirects: HttpResponse['redirects'] = [];
    let started = performance.now();
    for (let hops = 0; ; hops++) {
      const sameOrigin = hops === 0 || url.origin === request.url.origin;
      const headers: Headers = Object.assign(
        {},
        defaultHeaders,
        sameOrigin ? own : this.#redirectHeaders(request, body),
      );
      if (method !== request.method) for (const name in headers) if (name.startsWith('content-')) delete headers[name];
      // Cookies ignore ports, so a redirect to another port of the same host gets a separate jar.
      const cookies = !sameOrigin && url.hostname === request.url.hostname ? jar?.isolatedFor(url.origin) : jar;
      if (cookies && !cookies.isEmpty) {
        await this.#addCookies(headers, cookies, url, ownCookies);
        if (hops === 0 && headers.cookie) request.sentHeaders = { ...own, cookie: headers.cookie };
      }
      const settings = sameOrigin
        ? { tls: target?.tls, version: versionOf(target) ?? request.httpVersion }
        : this.#redirectSettings(url, target);
      const found = this.#route(url, settings, headers.host);
      const route = found instanceof Route ? found : await found;
      const pause = route.pauseBefore(method, request.timeoutMs);
      if (pause) started += await cancellation.race(timeOf(pause));
      const raw = {
        method,
        path: (hops === 0 && request.pathAsIs) || url.pathname + url.search,
        headers: encodeHeaders(headers),
        body,
        watch: request.watch,
      };
      const exchange = route.exchange(raw, cancellation);
      const response = await (this.onExchange
        ? this.#logged(exchange, { request, method, url, headers, body })
        : exchange);
      const { status } = response;
      const { location, 'set-cookie': setCookie } = response.headers;
      if (setCookie) cookies?.store(setCookie as string[], url);

      if (!request.followRedirects || !redirectStatuses.has(status) || typeof location !== 'string') {
        const durationMs = Math.round(performance.now() - started);
        const bytes = response.headers['content-encoding'] ? await decompress(response) : response.body;
        const { httpVersion, tls } = response;
        return { status, headers: response.headers, body: bytes, httpVersion, tls, url, redirects, durationMs };
      }
      if (hops === limits.redirects)
        throw new Error(`past the limit of ${limits.redirects} redirects; the last was to ${location}`);
      const next = URL.parse(location, url.href);
      if (!next || !/^https?:$/.test(next.protocol))
        throw new Error(`a redirect leads to "${location}", which is not an HTTP URL`);
      redirects.push({ status, headers: response.headers, url: url.href, location: next.href });
      url = next;
      if (status === 303 ? method !== 'HEAD' : status < 303 && method === 'POST') {
        method = 'GET';
        body = undefined;
      }
    }
  }

  /** The headers that `send` would start with, for a WebSocket upgrade, and the jar for its response. */
  async headersFor(request: HttpRequest): Promise<{ headers: Headers; jar?: Cookies }> {
    const { target, anonymous, url } = request;
    const own = { 'user-agent': 'verdict', ...(target && targetHeaders(target, anonymous)), ...request.headers };
    const auth = authOf(request);
    const { jar, ownCookies } = auth ? await this.#authorize(request, auth, own) : { jar: request.cookies };
    if (jar && !jar.isEmpty) await this.#addCookies(own, jar, url, ownCookies);
    return { headers: own, jar };
  }

  /** The headers, including auth, to send to the target's own origin. */
  async credentials(target: Target, anonymous = false): Promise<Headers> {
    const headers = targetHeaders(target, anonymous);
    return target.auth && !anonymous
      ? { ...headers, ...(await this.#credentialsOf(target, target.auth)).headers }
      : headers;
  }

  /** The cookies of a target whose login gives those. */
  async loginCookies(target: Target): Promise<Cookies | undefined> {
    return target.auth && (await this.#credentialsOf(target, target.auth)).cookies;
  }

  async close(): Promise<void> {
    this.#closed.cancel(new Error('the run has ended'));
    for (const routes of this.#routes.values())
      for (const route of routes.values()) (await Promise.resolve(route).catch(() => undefined))?.close();
  }

  async #logged(exchange: Promise<CarriedResponse>, sent: Omit<RawExchange, 'durationMs'>): Promise<CarriedResponse> {
    const started = performance.now();
    const ended = await exchange.then(
      async (response) => ({ response: { ...response, body: await decompress(response).catch(() => response.body) } }),
      (error) => ({ error }),
    );
    this.onExchange?.({ ...sent, ...ended, durationMs: performance.now() - started });
    return exchange;
  }

  /** Adds the target's credentials to `own`, and gives the jar that holds those of its login. */
  async #authorize(request: HttpRequest, auth: Auth, own: Headers): Promise<{ jar?: Cookies; ownCookies?: string[] }> {
    const target = request.target as Target;
    const { headers, cookies } = await this.#credentialsOf(target, auth);
    Object.assign(own, headers);
    if (auth.type !== 'login') return { jar: request.cookies };
    // Two logins on one origin must not share a jar, and a test that signs out must not take another's cookie.
    const jar = (request.cookies ?? new Cookies()).isolatedFor(`login ${target.name}`, cookies);
    return { jar, ownCookies: cookies && cookieNames(request.headers?.cookie) };
  }

  async #credentialsOf(target: Target, auth: Auth): Promise<Credentials> {
    if (auth.type === 'bearer') return { headers: { authorization: `Bearer ${auth.token.trim()}` } };
    if (auth.type === 'login') {
      const login = this.#logins.get(target) ?? new Login(target, auth, this.#sendLogin, this.secrets);
      this.#logins.set(target, login);
      return login.get();
    }
    const value =
      auth.type === 'basic' ? basicCredentials(auth.username, auth.password) : await this.#token(target, auth).get();
    this.secrets.add(value);
    return { headers: { authorization: `${auth.type === 'basic' ? 'Basic' : 'Bearer'} ${value}` } };
  }

  /** A login has a timeout of its own, because many tests wait for it. */
  readonly #sendLogin = (request: HttpRequest) => this.#closed.within(30_000, (limit) => this.send(request, limit));

  #token(target: Target, auth: OAuthToken['auth']): OAuthToken {
    const token =
      this.#tokens.get(target) ??
      new OAuthToken(auth, (url, headers, body) => {
        if (headers.authorization)
          for (const part of credentialsInHeader(headers.authorization)) this.secrets.add(part);
        const issuer = { ...target, headers: {}, auth: undefined };
        // The target's version says nothing of another server.
        if (issuer.type === 'http' && url.origin !== URL.parse(issuer.url ?? '')?.origin)
          issuer.httpVersion = undefined;
        return this.#sendLogin({ method: 'POST', url, headers, body, target: issuer });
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
  #redirectSettings(url: URL, from?: Target): RouteSettings {
    const { targets } = this.environment;
    const to = targets && targetAt({ targets }, url);
    return { tls: to?.tls ?? (from?.tls?.ca ? { ca: from.tls.ca } : undefined), version: versionOf(to) };
  }

  async #addCookies(headers: Headers, cookies: Cookies, url: URL, except?: string[]): Promise<void> {
    const stored = await cookies.headerFor(url, except);
    if (stored) headers.cookie = headers.cookie ? `${headers.cookie}; ${stored}` : stored;
    for (const value of credentialsInHeader(stored).slice(1)) this.secrets.add(value);
  }

  /** A `host` header also names the certificate to ask for, so each has connections of its own. */
  #route(url: URL, settings: RouteSettings, host = ''): Route | Promise<Route> {
    const { tls, version } = settings;
    const identity = tls && (tls.cert ? tls : tls.ca);
    const routes = this.#routes.get(identity) ?? new Map<string, Route | Promise<Route>>();
    const { origin } = url;
    const key = version || host ? `${origin} ${version} ${host}` : origin;
    let route = routes.get(key);
    if (!route) {
      const proxy = proxyFor(url, this.environment.variables);
      const name = URL.parse(`https://${host}`)?.hostname;
      route = proxy
        ? import('./proxied.ts').then(({ proxiedRoute }) => proxiedRoute(url, settings, proxy))
        : new Route(origin, origin, connectorTo(url, tls, { name }), version);
      this.#routes.set(identity, routes.set(key, route));
    }
    return route;
  }
}

const timeOf = (work: Promise<void>, from = performance.now()) => work.then(() => performance.now() - from);

const versionOf = (target?: Target) => (target?.type === 'http' ? target.httpVersion : undefined);

/** Encodes header values as UTF-8. Throws on a line break, which would inject another header. */
export function encodeHeaders(headers: Headers): Headers {
  for (const name in headers) {
    if (!/[^ -~]/.test(headers[name] as string)) continue;
    const value = (headers[name] as string).trim();
    if (/[\r\n\0]/.test(value)) throw new Error(`the value of the header "${name}" holds a line break`);
    headers[name] = Buffer.from(value).toString('latin1');
  }
  return headers;
}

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
  /** With names in lower case. They win over the target's. */
  headers?: Headers;
  body?: string | Buffer;
  /** Gives its headers, auth and TLS settings. `url` must be on its origin. */
  target?: Target;
  anonymous?: boolean;
  followRedirects?: boolean;
  cookies?: Cookies;
  /** Finds secrets that only this test knows of, too. */
  secrets?: Secrets;
  /** Filled in by the client: the headers that the request set out with. */
  sentHeaders?: Headers;
}

export interface HttpResponse extends RawResponse {
  /** After redirects. */
  url: URL;
  durationMs: number;
}

const defaultHeaders = { 'user-agent': 'verdict', accept: '*/*', 'accept-encoding': 'gzip, deflate, br' };
const redirects = new Set([301, 302, 303, 307, 308]);

/** How every target, health check and webhook is reached over HTTP. */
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
    // Not by spreading: V8 gives each spread object that then gains a field a hidden class of its own.
    const own: Headers = Object.assign({}, target && targetHeaders(target, request.anonymous), request.headers);
    if (target?.auth && !anonymous) own.authorization = await this.#authorization(target, target.auth);
    request.sentHeaders = own;
    const started = performance.now();
    for (let hops = 0; ; hops++) {
      const atHome = hops === 0 || url.origin === request.url.origin;
      const headers: Headers = Object.assign({}, defaultHeaders, atHome ? own : this.#headersAbroad(request, body));
      if (method !== request.method) for (const name in headers) if (name.startsWith('content-')) delete headers[name];
      // Cookies ignore ports, and so would follow a redirect to another service on the same host.
      const cookies =
        !atHome && url.hostname === request.url.hostname ? request.cookies?.apart(url.origin) : request.cookies;
      if (cookies && !cookies.isEmpty) await this.#addCookies(headers, cookies, url);
      const route = this.#route(url, atHome ? target?.tls : this.#tlsAbroad(url, target));
      const raw = { method, path: url.pathname + url.search, headers: onTheWire(headers), body };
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

  /** The headers that a target's own origin is sent. */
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

  /** What may follow a redirect to another origin: nothing of the target's, and nothing secret. */
  #headersAbroad({ headers = {}, target, secrets = this.secrets }: HttpRequest, body?: string | Buffer): Headers {
    if (body !== undefined && secrets.occursIn(String(body))) {
      throw new Error('a redirect would take the body, which holds a secret, to another origin');
    }
    const mayTravel = ([name, value]: [string, string]) =>
      name !== 'host' &&
      !isSensitiveName(name, 'request') &&
      !target?.secretHeaders.includes(name) &&
      !secrets.occursIn(value);
    return Object.fromEntries(Object.entries(headers).filter(mayTravel));
  }

  /** Another origin is trusted as the target is, but is shown only a certificate that is meant for it. */
  #tlsAbroad(url: URL, from?: Target): Target['tls'] {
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

/** Header values as UTF-8 bytes. A line break in one is refused: it would start another header. */
function onTheWire(headers: Headers): Headers {
  for (const name in headers) {
    if (!/[^ -~]/.test(headers[name] as string)) continue;
    const value = (headers[name] as string).trim();
    if (/[\r\n\0]/.test(value)) throw new Error(`the value of the header "${name}" holds a line break`);
    headers[name] = Buffer.from(value).toString('latin1');
  }
  return headers;
}

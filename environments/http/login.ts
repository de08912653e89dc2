/** A target's `auth: {type: login}`: one request for the whole run, which gives a token or a session's cookies. */

import { fillLiterals } from '../../manifest-schema/fill.ts';
import { readFiltered } from '../../manifest-schema/filters/filters.ts';
import { parsePath } from '../../manifest-schema/path.ts';
import type { Auth } from '../../manifest-schema/types.ts';
import { messageOf, TargetError } from '../../runner/errors/target-error.ts';
import { TimedOut } from '../../runner/process/cancellation.ts';
import { fieldsOf, forEachString, textIn } from '../../runner/values/values.ts';
import { isOn, urlOn } from '../addresses.ts';
import type { Target } from '../environment.ts';
import type { Secrets } from '../secrets.ts';
import type { HttpRequest, HttpResponse } from './client.ts';
import { Cookies } from './cookies.ts';
import { headersFor, plainBody } from './encode.ts';
import { asksForPassword } from './login-page.ts';
import { isOutageStatus } from './reply.ts';
import { subjectOf } from './subject.ts';

type LoginAuth = Extract<Auth, { type: 'login' }>;

/** What a request to a target carries to prove who sends it. */
export interface Credentials {
  headers?: Record<string, string>;
  cookies?: Cookies;
}

/** The header that a target's auth sets. */
export const authHeaderOf = (auth: Auth) => (auth.type === 'login' && auth.header?.toLowerCase()) || 'authorization';

export class Login {
  #credentials?: Promise<Credentials>;

  constructor(
    readonly target: Target,
    readonly auth: LoginAuth,
    readonly send: (request: HttpRequest) => Promise<HttpResponse>,
    readonly secrets: Secrets,
  ) {}

  /** Only an outage is tried again. Sending wrong credentials again could lock the account. */
  get(): Promise<Credentials> {
    this.#credentials ??= this.#logIn().catch((error) => {
      const failure = this.#explained(error);
      if (failure.type === 'outage') this.#credentials = undefined;
      throw failure;
    });
    return this.#credentials;
  }

  #explained(error: unknown): TargetError {
    if (!(error instanceof TargetError))
      return this.#failure(error instanceof TimedOut ? 'outage' : 'login', messageOf(error));
    // `allowError` must not accept the login's network error. The message is kept, so that one outage prints once.
    return error.type === 'network' ? new TargetError('outage', error.message, error.code) : error;
  }

  #failure = (type: 'login' | 'outage', why: string) =>
    new TargetError(type, `logging in to ${this.target.name} failed: ${why}`);

  async #logIn(): Promise<Credentials> {
    const { auth, secrets } = this;
    const path = auth.token === undefined ? undefined : parsePath(auth.token);
    const request = this.#request();
    // Do not follow a redirect when the token is in the first response, such as in its Location header.
    request.followRedirects = !path || ['cookies', 'url', 'redirects'].includes(path.field);
    const response = await this.send(request);
    const { subject } = await subjectOf(response, path ? [path.field, ...path.filterFields] : []);
    const { status, body, text } = subject;
    const call = `${request.method} ${request.url.pathname}`;
    if (status >= 400) {
      const { error_description: description, message, detail, error } = fieldsOf(body);
      const said = [description, message, detail, error].map(textIn).find((one) => one && one.length < 500);
      throw this.#failure(
        isOutageStatus(status) ? 'outage' : 'login',
        `${call} answered ${status}${said ? ` (${said})` : ''}`,
      );
    }
    // A form that refuses a password answers 200 too, and often sets a session's cookie.
    if (request.followRedirects && (await asksForPassword(response, text)))
      throw this.#failure('login', `${call} led to a page that asks for a password`);
    const unusable = (why: string) => {
      // The response probably has a token at another path, and --show-http would print it.
      forEachString(body ?? text, (value) => /^(?=.*\d)\S{12,}$/.test(value.trim()) && secrets.add(value));
      return this.#failure('login', `${call} ${why}`);
    };
    if (!path) return { cookies: await this.#sessionOf(request, unusable) };
    const { value: token, absence } = readFiltered(path, subject, fillLiterals);
    if (typeof token !== 'string' || token.trim() === '')
      throw unusable(`answered ${status} with no token at ${auth.token}: ${absence?.() ?? 'it is empty, or not text'}`);
    secrets.add(token);
    secrets.add(token.replace(/^Bearer +/i, ''));
    const header = authHeaderOf(auth);
    const { prefix = header === 'authorization' && !/^Bearer /i.test(token) ? 'Bearer' : '' } = auth;
    return { headers: { [header]: `${prefix}${/[A-Za-z\d]$/.test(prefix) ? ' ' : ''}${token.trim()}` } };
  }

  /** Without a cookie that the target gets, its tests would run as a stranger, and those of refusals would pass. */
  async #sessionOf({ cookies: jar = new Cookies() }: HttpRequest, unusable: (why: string) => Error): Promise<Cookies> {
    const { origin } = new URL(this.target.url);
    // Where the login led back from another port of the same host, the target's cookies were kept apart.
    const apart = jar.isolatedFor(origin);
    const cookies = apart.isEmpty ? jar : apart;
    const kept = await cookies.all();
    for (const { value } of kept) if (value.length >= 8) this.secrets.add(value);
    for (const { path } of kept) if (await cookies.headerFor(new URL(origin + (path ?? '/')))) return cookies;
    throw unusable(
      kept.length === 0
        ? 'set no cookie; if it gives a token, say where with "token"'
        : `set no cookie that may be sent to ${origin}; see their Domain and Secure`,
    );
  }

  #request(): HttpRequest {
    const { method = 'POST', path, url, headers, ...content } = this.auth.request;
    const body = plainBody(content);
    const address = url ? new URL(url) : urlOn(this.target, path);
    // Another origin gets the target's TLS settings, and none of its headers.
    const target = { ...this.target, auth: undefined, ...(!isOn(this.target, address) && { headers: {} }) };
    return {
      ...{ method: method.toUpperCase(), url: address, target },
      ...{ headers: headersFor(headers, body, target), body: body?.body, cookies: new Cookies() },
    };
  }
}

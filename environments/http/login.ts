/** A target's `auth: {type: login}`: one request for the whole run, which gives a token or a session's cookies. */
import { fillLiterals } from '../../manifest-schema/fill.ts';
import { readFiltered } from '../../manifest-schema/filters/filters.ts';
import { parsePath } from '../../manifest-schema/path.ts';
import type { Auth } from '../../manifest-schema/types.ts';
import { messageOf, TargetError } from '../../runner/errors/target-error.ts';
import { fieldsOf, textIn } from '../../runner/values/values.ts';
import { urlOn } from '../addresses.ts';
import type { Target } from '../environment.ts';
import type { Secrets } from '../secrets.ts';
import type { HttpRequest, HttpResponse } from './client.ts';
import { Cookies } from './cookies.ts';
import { headersFor, plainBody } from './encode.ts';
import { asksForPassword } from './login-page.ts';
import { subjectOf } from './subject.ts';

type LoginAuth = Extract<Auth, { type: 'login' }>;

/** What a request to a target carries to prove who sends it. */
export interface Credentials {
  headers?: Record<string, string>;
  cookies?: Cookies;
}

/** The header in which a target's auth travels. */
export const authHeaderOf = (auth: Auth) =>
  auth.type !== 'login' ? 'authorization' : auth.token ? (auth.header?.toLowerCase() ?? 'authorization') : 'cookie';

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
      if (error instanceof TargetError && error.type === 'login') throw error;
      this.#credentials = undefined;
      throw error instanceof TargetError ? error : this.#failure('outage', messageOf(error));
    });
    return this.#credentials;
  }

  #failure = (type: 'login' | 'outage', why: string) =>
    new TargetError(type, `logging in to ${this.target.name} failed: ${why}`);

  async #logIn(): Promise<Credentials> {
    const { auth, secrets } = this;
    const request = this.#request();
    const response = await this.send(request);
    const path = auth.token === undefined ? undefined : parsePath(auth.token);
    const { subject } = await subjectOf(response, path ? [path.field] : []);
    const { status, body, text } = subject;
    const call = `${request.method} ${request.url.pathname}`;
    // An unfollowed redirect is how a login that sets a token in its Location answers.
    if (status >= 400) {
      const { error_description: description, message, detail, error } = fieldsOf(body);
      const said = [description, message, detail, error].map(textIn).find((one) => one && one.length < 500);
      throw this.#failure(
        status >= 500 || status === 429 ? 'outage' : 'login',
        `${call} answered ${status}${said ? ` (${said})` : ''}`,
      );
    }
    if (!path) {
      const { cookies = new Cookies() } = request;
      const kept = await cookies.all();
      for (const { value } of kept) if (value.length >= 8) secrets.add(value);
      // A form that refuses a password answers 200 too, and often sets a session's cookie.
      if (await asksForPassword(response, text))
        throw this.#failure('login', `${call} led to a page that asks for a password`);
      if (kept.length === 0)
        throw this.#failure('login', `${call} set no cookie; if it gives a token, say where with "token"`);
      return { cookies };
    }
    const { value: token, absence } = readFiltered(path, subject, fillLiterals);
    if (typeof token !== 'string' || token.trim() === '')
      throw this.#failure(
        'login',
        `${call} gave no token at ${auth.token}: ${absence?.() ?? 'it is empty, or not text'}`,
      );
    secrets.add(token);
    secrets.add(token.replace(/^Bearer +/i, ''));
    const header = authHeaderOf(auth);
    const { prefix = header === 'authorization' && !/^Bearer /i.test(token) ? 'Bearer' : '' } = auth;
    return { headers: { [header]: `${prefix}${/[A-Za-z\d]$/.test(prefix) ? ' ' : ''}${token.trim()}` } };
  }

  #request(): HttpRequest {
    const { method = 'POST', path, url, headers, ...content } = this.auth.request;
    const body = plainBody(content);
    // Another origin gets the target's TLS settings, and none of its headers.
    const target = { ...this.target, auth: undefined, ...(url && { headers: {} }) };
    return {
      ...{ method: method.toUpperCase(), url: url ? new URL(url) : urlOn(target, path), target },
      ...{ headers: headersFor(headers, body, target), body: body?.body, cookies: new Cookies() },
      // A token is read from the login's own answer.
      followRedirects: this.auth.token === undefined || this.auth.token.startsWith('cookies'),
    };
  }
}

import type { CookieJar } from 'tough-cookie';

/** The library's cookie. It is declared here because the package does not ship that library's types. */
interface StoredCookie {
  key: string;
  value: string;
  domain: string | null;
  path: string | null;
  hostOnly: boolean | null;
  httpOnly: boolean;
  secure: boolean;
  sameSite: string | undefined;
}

/** One test's cookies. Most tests never send one, so the jar library is loaded only when one has to be sent. */
export class Cookies {
  #received: [cookie: string, url: string][] = [];
  #jar?: CookieJar;
  #isolated?: Map<string, Cookies>;

  get isEmpty(): boolean {
    return !this.#jar && this.#received.length === 0;
  }

  /** A separate jar for an origin or a login that must not see this jar's cookies. It starts as a copy of `first`. */
  isolatedFor(name: string, first?: Cookies): Cookies {
    this.#isolated ??= new Map();
    if (!this.#isolated.has(name)) this.#isolated.set(name, first?.copy() ?? new Cookies());
    return this.#isolated.get(name) as Cookies;
  }

  /** With its separate jars, which hold all the cookies of a target that has a login. */
  copy(): Cookies {
    const copy = new Cookies();
    copy.#received = [...this.#received];
    copy.#jar = this.#jar?.cloneSync();
    if (this.#isolated) copy.#isolated = new Map(Array.from(this.#isolated, ([name, jar]) => [name, jar.copy()]));
    return copy;
  }

  store(cookies: string[], url: URL): void {
    for (const cookie of cookies) this.#received.push([cookie, url.href]);
  }

  /** `except` names cookies to leave out. */
  async headerFor(url: URL, except: string[] = []): Promise<string> {
    return (await this.#filledJar())
      .getCookiesSync(url.href, { sort: true })
      .flatMap((cookie) => (except.includes(cookie.key) ? [] : cookie.cookieString()))
      .join('; ');
  }

  /** Those that have not expired. */
  async all(): Promise<StoredCookie[]> {
    return (await (await this.#filledJar()).store.getAllCookies()).filter((cookie) => cookie.TTL() > 0);
  }

  async #filledJar(): Promise<CookieJar> {
    const { CookieJar } = await import('tough-cookie');
    this.#jar ??= new CookieJar(undefined, { looseMode: true });
    for (const [cookie, from] of this.#received.splice(0)) this.#jar.setCookieSync(cookie, from, { ignoreError: true });
    return this.#jar;
  }
}

import type { CookieJar } from 'tough-cookie';

/** One test's cookies. Most tests never send one, so the jar is made only when a second request follows a cookie. */
export class Cookies {
  #received: [cookie: string, url: string][] = [];
  #jar?: CookieJar;
  #apart?: Map<string, Cookies>;

  get isEmpty(): boolean {
    return !this.#jar && this.#received.length === 0;
  }

  /** The cookies of an origin that must not see the others'. */
  apart(origin: string): Cookies {
    this.#apart ??= new Map();
    if (!this.#apart.has(origin)) this.#apart.set(origin, new Cookies());
    return this.#apart.get(origin) as Cookies;
  }

  store(cookies: string[], url: URL): void {
    for (const cookie of cookies) this.#received.push([cookie, url.href]);
  }

  async headerFor(url: URL): Promise<string> {
    this.#jar ??= new (await import('tough-cookie')).CookieJar(undefined, { looseMode: true });
    for (const [cookie, from] of this.#received.splice(0)) this.#jar.setCookieSync(cookie, from, { ignoreError: true });
    return this.#jar.getCookieStringSync(url.href);
  }
}

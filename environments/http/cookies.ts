import type { CookieJar } from 'tough-cookie';

/** One test's cookies. Most tests never send one, so the jar library is loaded only when one has to be sent. */
export class Cookies {
  #received: [cookie: string, url: string][] = [];
  #jar?: CookieJar;
  #isolated?: Map<string, Cookies>;

  get isEmpty(): boolean {
    return !this.#jar && this.#received.length === 0;
  }

  /** A separate jar for an origin that must not see this jar's cookies. */
  isolatedFor(origin: string): Cookies {
    this.#isolated ??= new Map();
    if (!this.#isolated.has(origin)) this.#isolated.set(origin, new Cookies());
    return this.#isolated.get(origin) as Cookies;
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

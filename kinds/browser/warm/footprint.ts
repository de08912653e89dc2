import type { Page, Request, Response } from 'playwright-core';
import { relayOf } from '../relay/open-page.ts';

const assetTypes = new Set(['script', 'stylesheet', 'font', 'image']);
/** A page that loads in a loop must not fill the memory. */
const MOST_ASSETS = 2000;

const hasPassword = (url: string) => /^\w+:\/\/[^/]*@/.test(url);

/** What a page has done since it was last reset, as far as that bears on the next reset. */
export class Footprint {
  /** Of its documents, in every frame. */
  readonly origins = new Set<string>();
  readonly #unanswered = new Set<Request>();
  readonly #assets: Response[] = [];
  #isLasting = false;

  constructor(readonly page: Page) {
    const lasts = (isSo: unknown) => {
      this.#isLasting ||= Boolean(isSo);
    };
    page.context().on('page', lasts).on('serviceworker', lasts);
    page.on('download', lasts).on('crash', lasts);
    page.on('websocket', (socket) => lasts(hasPassword(socket.url())));
    page.on('framenavigated', (frame) => {
      if (!frame.url().startsWith('about:')) this.origins.add(URL.parse(frame.url())?.origin ?? 'null');
    });
    page.on('request', (request) => {
      this.#unanswered.add(request);
      lasts(hasPassword(request.url()));
    });
    page.on('requestfailed', (request) => this.#unanswered.delete(request));
    page.on('response', (response) => {
      this.#unanswered.delete(response.request());
      // Chromium remembers the hints that a site has asked for.
      lasts(response.headers()['accept-ch']);
      if (assetTypes.has(response.request().resourceType())) lasts(this.#assets.push(response) > MOST_ASSETS);
    });
  }

  /** Session storage can be cleared only from its own origin, and an answer that is still to come may set a cookie. */
  get canBeErased(): boolean {
    return !this.#isLasting && this.origins.size === 1 && this.#unanswered.size === 0;
  }

  /** Whether any visitor would have got the same scripts, styles, fonts and images. */
  async hasOnlyPublicAssets(): Promise<boolean> {
    const mayHaveLent = relayOf(this.page) !== undefined;
    return (await Promise.all(this.#assets.map((asset) => isPublic(asset, mayHaveLent)))).every(Boolean);
  }
}

async function isPublic(response: Response, mayHaveLentCredentials: boolean): Promise<boolean> {
  const { 'cache-control': control = '', vary = '', 'set-cookie': setsCookie } = await response.allHeaders();
  if (![200, 304].includes(response.status()) || setsCookie || /cookie|authorization/i.test(vary)) return false;
  if (/\b(public|no-store|no-cache)\b/i.test(control)) return true;
  const { cookie, authorization } = await response.request().allHeaders();
  return !(cookie || authorization || mayHaveLentCredentials || /\bprivate\b/i.test(control));
}

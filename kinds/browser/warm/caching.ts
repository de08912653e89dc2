/** Which responses may stay in a page's cache for its next test. Chromium can only empty the cache as a whole. */
import type { Request, Response } from 'playwright-core';
import { isIcon } from '../traffic.ts';

const assetTypes = new Set(['script', 'stylesheet', 'font', 'image']);
/** These are kept for ever unless they say otherwise. */
const permanent = new Set([300, 301, 308, 410]);

export const isAsset = (request: Request) => assetTypes.has(request.resourceType()) || isIcon(request);

/** Whether a response leaves nothing behind, or only a script, style, font or image that any visitor would get. */
export async function mayStay(response: Response, origin: string, isRelayed: boolean): Promise<boolean> {
  const request = response.request();
  const headers = await response.allHeaders();
  const control = headers['cache-control'] ?? '';
  if (headers['strict-transport-security']) return false;
  // A preflight, which is not reported, has a cache of its own.
  if (!isAsset(request) && new URL(response.url()).origin !== origin) return false;
  if (/\bno-store\b/i.test(control) || isNeverReused(response.status(), headers)) return true;
  if (!isAsset(request) || ![200, 304].includes(response.status()) || mayOutliveItsTerm(headers)) return false;
  if (headers['set-cookie'] || /cookie|authorization/i.test(headers.vary ?? '') || /\bprivate\b/i.test(control))
    return false;
  if (/\bpublic\b/i.test(control)) return true;
  // The relay adds credentials that the browser does not see.
  const { cookie, authorization } = await request.allHeaders();
  return !(cookie || authorization || isRelayed);
}

/** Whether the browser would use it unasked, for a time that it guesses or after the time that the server gave. */
function mayOutliveItsTerm(headers: Record<string, string>): boolean {
  const control = headers['cache-control'] ?? '';
  if (/\bno-cache\b/i.test(control)) return false;
  if (/\bstale-while-revalidate\b/i.test(control)) return true;
  return Boolean(headers['last-modified']) && !headers.expires && !/\bmax-age=\d/i.test(control);
}

/** Whether it is stale at once, and the server cannot be asked if it has changed. */
function isNeverReused(status: number, headers: Record<string, string>): boolean {
  const control = headers['cache-control'] ?? '';
  if (headers.etag || headers['last-modified'] || /max-age=(?!0\b)|stale-/i.test(control)) return false;
  return /\bmax-age=0\b/i.test(control) || !(headers.expires || permanent.has(status));
}

import { looksRandom } from '../credentials.ts';
import type { Found } from './reading.ts';

const attribute = /^(?:(?:path|domain|expires|max-age|samesite|priority)(?:=|$)|(?:httponly|secure|partitioned)$)/i;

export const isCookieName = (name: string) => /cookies?$/i.test(name);

/** The values in a Cookie or Set-Cookie header. Names and attributes are not secret; whatever is neither may be. */
export function cookieValues(header: string): Found[] {
  const found: Found[] = [];
  // Several Set-Cookie headers may have been joined by commas.
  for (const { 0: part, index } of header.replace(/, (?=[\w.-]{1,100}=)/g, '; ').matchAll(/[^;\s][^;]*/g)) {
    if (index > 0 && attribute.test(part.trimEnd())) continue;
    const [named = '', name = ''] = /^([\w.$!#*+|~:%[\]-]+)=(?!=)/.exec(part) ?? [];
    // Skip `name=` with an empty value, unless it looks like base64 with its padding.
    if (named === part && !looksRandom(name)) continue;
    found.push([index + (named === part ? 0 : named.length), index + part.length, name]);
  }
  return found;
}

export const isCookieAttribute = (text: string) => attribute.test(text);

/** A Set-Cookie header without its attributes. Any other text comes back as it is. */
export function withoutAttributes(text: string): string {
  const [first = '', ...others] = text.split('; ', 12);
  return others.length > 0 && first.includes('=') && others.every(isCookieAttribute) ? first : text;
}

import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { holdsSecret, namesCredential } from '../safety/portability.ts';
import type { GuardedBrowser } from './guarded-browser.ts';

export function isSecretAddress(url: URL, { run }: GuardedBrowser): boolean {
  const address = url.pathname + url.search + url.hash;
  return (
    holdsSecret(address, run.secrets) ||
    credentialIn(url.href) !== undefined ||
    /;jsessionid=/i.test(address) ||
    [...url.searchParams.keys()].some(namesCredential)
  );
}

/** An address as a test would give it, if it is under the target's URL. A fragment counts only as a route. */
export function pathOf(url: URL | null, browser: GuardedBrowser): string | undefined {
  const base = new URL(browser.target.url);
  const prefix = base.pathname.replace(/\/$/, '');
  if (url?.origin !== base.origin || !`${url.pathname}/`.startsWith(`${prefix}/`) || isSecretAddress(url, browser))
    return undefined;
  return (url.pathname.slice(prefix.length) || '/') + url.search + (/^#!?\/./.test(url.hash) ? url.hash : '');
}

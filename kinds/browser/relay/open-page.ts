import type { Browser, BrowserContext, BrowserContextOptions, Page } from 'playwright-core';
import { isHttp } from '../../../environments/addresses.ts';
import type { Environment, Target } from '../../../environments/environment.ts';
import { portOf } from '../../../environments/http/connector.ts';
import { proxyFor } from '../../../environments/http/proxy.ts';
import { proxiesOf } from '../proxy.ts';
import type { Relay } from './relay.ts';

const relays = new WeakMap<BrowserContext, Relay>();

export const relayOf = (page: Page) => relays.get(page.context());

const needsRelay = ({ tls, auth, headers }: Target) => Boolean(tls || auth) || Object.keys(headers).length > 0;

/**
 * Opens a blank page in a new context, behind a relay if the environment asks for what Chromium cannot do alone.
 * A context's proxy is fixed before a flow shows which targets it opens, so those that need nothing go around it.
 */
export async function openPage(
  browser: Browser,
  { targets, variables }: Environment,
  options: BrowserContextOptions,
): Promise<Page> {
  const sites = [...targets.values()].filter(({ url }) => isHttp(url));
  const relayed = new Set(sites.filter(needsRelay).map(({ url }) => new URL(url).origin));
  // Node reads this from the process when it starts, whatever the run's variables say.
  const hasExtraAuthorities = Boolean(process.env.NODE_EXTRA_CA_CERTS);
  const hasProxyPassword = proxiesOf(variables).some(([, proxy]) => proxy.username);
  if (relayed.size === 0 && !hasExtraAuthorities && !hasProxyPassword)
    return (await browser.newContext(options)).newPage();

  const reads = (origin: string) => relayed.has(origin) || (hasExtraAuthorities && origin.startsWith('https:'));
  const bypass = sites
    .map(({ url }) => new URL(url))
    .filter((url) => !reads(url.origin) && !proxyFor(url, variables))
    .map((url) => `${url.protocol}//${url.hostname}:${portOf(url)}`)
    .flatMap((origin) => [origin, origin.replace('http', 'ws')]);
  const { Relay, GREETING_URL } = await import('./relay.ts');
  const relay = new Relay(variables, reads);
  try {
    const proxy = { server: await relay.listen(), bypass: ['<-loopback>', ...bypass].join(',') };
    const context = await browser.newContext({ ...options, proxy });
    relays.set(context, relay);
    context.once('close', () => relay.close());
    const page = await context.newPage();
    await teachPassword(page, relay, GREETING_URL);
    return page;
  } catch (error) {
    relay.close();
    throw error;
  }
}

/**
 * Answers the relay's challenge once, and Chromium remembers it for the whole context. Playwright's own option would
 * offer the password to any server that asks for one.
 */
async function teachPassword(page: Page, { login }: Relay, url: string): Promise<void> {
  const protocol = await page.context().newCDPSession(page);
  const authChallengeResponse = { response: 'ProvideCredentials' as const, ...login };
  protocol.on('Fetch.requestPaused', ({ requestId }) => {
    protocol.send('Fetch.continueRequest', { requestId }).catch(() => {});
  });
  protocol.on('Fetch.authRequired', ({ requestId }) => {
    protocol.send('Fetch.continueWithAuth', { requestId, authChallengeResponse }).catch(() => {});
  });
  await protocol.send('Fetch.enable', { handleAuthRequests: true });
  await page.evaluate(async (url) => {
    await (await fetch(url, { mode: 'no-cors', credentials: 'include' })).text();
  }, url);
  await protocol.detach();
}

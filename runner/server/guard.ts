/** Access control: rejects cross-site requests and, if a token is set, unauthenticated ones. */

import { createHmac, randomUUID, timingSafeEqual } from 'node:crypto';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { sha256 } from '../../manifest-schema/hash.ts';
import { isLoopback } from '../network/address.ts';
import { EndedSessions } from '../store/sessions.ts';
import { pageAssets, signInPage } from './page/index.ts';
import type { ServerSettings } from './settings.ts';

const sessionSeconds = 90 * 86_400;
const contentPolicy = [
  "default-src 'none'",
  ...['script-src', 'style-src', 'connect-src', 'form-action'].map((directive) => `${directive} 'self'`),
  "img-src 'self' data:",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

const isSame = (one: string, other: string) => timingSafeEqual(Buffer.from(sha256(one)), Buffer.from(sha256(other)));

/** A session is signed with the token, so it outlives a restart and ends with a change of token. */
const signed = (payload: string, token: string) =>
  `${payload}.${createHmac('sha256', token).update(`verdict session until ${payload}`).digest('base64url')}`;

/** The payload is the expiry time and a random id, so that signing out of one session ends no other. */
const newSession = (token: string) => signed(`${Date.now() + 1000 * sessionSeconds}-${randomUUID()}`, token);
const expiryOf = (session: string) => Number.parseInt(session, 10);

/** Browsers share cookies between the ports of a host. */
const cookieName = (context: Context) => `verdict-session${new URL(context.req.url).port}`;

/** The request's session cookie, if it is signed with this token and has not expired. */
function sessionOf(context: Context, token: string): string | undefined {
  const session = getCookie(context, cookieName(context)) ?? '';
  const [payload = ''] = session.split('.');
  return expiryOf(session) > Date.now() && isSame(session, signed(payload, token)) ? session : undefined;
}

/** The paths that a user opens in a browser. Each may show the sign-in form, which posts back to the same path. */
const pagePaths = ['/', '/sign-in'];

/** Needs no token. Without `--public-status` there is no such route. */
export const publicPath = '/public';

/** Why a request is refused as possibly coming from another site, or undefined if it is allowed. */
function whyForbidden({ req }: Context, { host: address, allowedHosts, projects }: ServerSettings): string | undefined {
  const statusUrls = () => projects.map(({ snapshot }) => URL.parse(snapshot.environment.alerts.statusUrl ?? ''));
  const isListed = (url: URL) =>
    allowedHosts.includes(url.hostname) || statusUrls().some((own) => own?.hostname === url.hostname);
  const asked = URL.parse(`http://${req.header('host') ?? ''}`);
  // Check Host against DNS rebinding. Off loopback a token is required, and a rebound name has no session cookie.
  if (!asked || (isLoopback(address) && !isLoopback(asked.hostname) && !isListed(asked)))
    return 'this server does not answer to that Host; name it in alerts.statusUrl, or with --allow-host';

  const origin = req.header('origin');
  const site = req.header('sec-fetch-site');
  const isLinkToPage =
    req.method === 'GET' &&
    [...pagePaths, publicPath].includes(req.path) &&
    req.header('sec-fetch-dest') === 'document';
  if ((site === 'cross-site' || site === 'same-site') && !isLinkToPage) return 'requests from other sites are refused';
  if (origin === undefined) return undefined;
  const from = URL.parse(origin);
  // A proxy may have rewritten Host.
  const isProxied =
    from && (statusUrls().some((own) => own?.origin === from.origin) || (site === 'same-origin' && isListed(from)));
  return from?.host === asked.host || isProxied ? undefined : 'requests from other origins are refused';
}

export function guard(settings: ServerSettings): Hono {
  const { token, publicBadge } = settings;
  const ended = new EndedSessions(settings.store.database);

  async function holdsToken(context: Context, token: string): Promise<boolean> {
    const { path } = context.req;
    const bearer = /^Bearer +(.+)$/i.exec(context.req.header('authorization') ?? '')?.[1];
    if (bearer !== undefined) return isSame(bearer, token);
    const session = sessionOf(context, token);
    if (!session) return false;
    try {
      return !(await ended.has(session));
    } catch (error) {
      // The store cannot say whether this session was signed out, so allow only enough to show the store's failure.
      if (path in pageAssets || path === '/api/overview' || path === '/sign-in') return true;
      throw error;
    }
  }

  const app = new Hono();
  app.use(async (context, next) => {
    const { method, path } = context.req;
    const isPublic = publicBadge && path === '/badge.svg';
    context.header('content-security-policy', contentPolicy);
    context.header('x-content-type-options', 'nosniff');
    context.header('referrer-policy', 'same-origin');
    context.header('cross-origin-resource-policy', isPublic ? 'cross-origin' : 'same-origin');
    context.header('cache-control', 'no-store');
    if (isPublic) return next();
    const error = whyForbidden(context, settings);
    if (error) return context.json({ error }, 403);
    const isForSignIn =
      method === 'POST'
        ? [...pagePaths, '/sign-out'].includes(path)
        : path === '/sign-in' || /^(text\/css|image\/)/.test(pageAssets[path]?.type ?? '');
    if (!token || isForSignIn || path === publicPath || (await holdsToken(context, token))) return next();
    context.header('www-authenticate', 'Bearer realm="verdict"');
    return path === '/' ? context.html(signInPage(false), 401) : context.json({ error: 'this needs the token' }, 401);
  });

  // Relative, so that the page works behind a path prefix. A browser carries the address's fragment over by itself.
  const home = (context: Context) => context.redirect(`./${new URL(context.req.url).search}`, 303);
  app.get('/sign-in', async (context) =>
    !token || (await holdsToken(context, token)) ? home(context) : context.html(signInPage(false)),
  );
  app.on('POST', pagePaths, bodyLimit({ maxSize: 16_384 }), async (context) => {
    if (!token) return home(context);
    const given = new URLSearchParams(await context.req.text()).get('token') ?? '';
    if (!isSame(given.trim(), token)) return context.html(signInPage(true), 401);
    setCookie(context, cookieName(context), newSession(token), {
      httpOnly: true,
      sameSite: 'Lax',
      maxAge: sessionSeconds,
      secure: context.req.header('origin')?.startsWith('https:'),
    });
    return home(context);
  });
  app.post('/sign-out', async (context) => {
    const session = token && sessionOf(context, token);
    if (session) await ended.add(session, expiryOf(session));
    deleteCookie(context, cookieName(context));
    return home(context);
  });
  return app;
}

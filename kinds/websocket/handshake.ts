import { urlOn } from '../../environments/addresses.ts';
import type { HttpClient } from '../../environments/http/client.ts';
import { Cookies } from '../../environments/http/cookies.ts';
import { headersFor } from '../../environments/http/encode.ts';
import { authHeaderOf } from '../../environments/http/login.ts';
import { credentialsInHeader } from '../../environments/read-auth.ts';
import type { StepContext } from '../kind.ts';
import type { WebSocketSpec } from './definition.ts';

/** The upgrade's URL and headers, by the rules of an HTTP test, and the jar for the cookies that its answer sets. */
export async function handshakeFor(spec: WebSocketSpec, context: StepContext, http: HttpClient) {
  const { target } = context;
  const { auth } = target;
  const url = urlOn(target, spec.path);
  url.hash = '';
  const own = headersFor(spec.headers, undefined, target);
  // A test that sends credentials of its own is about those, so the target's must not go with them.
  const usesAuth = auth && !spec.anonymous && (own.authorization ?? own[authHeaderOf(auth)]) === undefined;
  const given = await http.credentials(usesAuth ? target : { ...target, auth: undefined }, spec.anonymous);
  const headers: Record<string, string> = { 'user-agent': 'verdict', ...given, ...own };

  let cookies = context.shared('cookies', () => new Cookies());
  if (spec.anonymous && !cookies.isEmpty) cookies = new Cookies();
  const session = usesAuth ? await http.loginCookies(target) : undefined;
  if (usesAuth && auth.type === 'login') cookies = cookies.isolatedFor(`login ${target.name}`, session);
  const replaced = session && own.cookie?.split(';').map((pair) => pair.replace(/=.*/s, '').trim());
  const stored = cookies.isEmpty ? '' : await cookies.headerFor(url, replaced);
  if (stored) headers.cookie = headers.cookie ? `${headers.cookie}; ${stored}` : stored;
  for (const value of credentialsInHeader(stored).slice(1)) http.secrets.add(value);
  return { url, headers, cookies };
}

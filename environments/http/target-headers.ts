/** Which of a target's headers and credentials go with a request. */
import type { Target } from '../environment.ts';
import type { HttpRequest } from './client.ts';
import { authHeaderOf } from './login.ts';

/** A test that sends credentials of its own is testing those, so the target's are left out. */
export function authOf({ target, anonymous, headers }: HttpRequest): Target['auth'] {
  const auth = anonymous ? undefined : target?.auth;
  return auth && (headers?.authorization ?? headers?.[authHeaderOf(auth)]) === undefined ? auth : undefined;
}

/** A cookie that a test writes replaces the login's of that name, and only that one. */
export const cookieNames = (header?: string) => header?.split(';').map((pair) => pair.replace(/=.*/s, '').trim());

export function targetHeaders({ headers, secretHeaders }: Target, anonymous?: boolean): Target['headers'] {
  return anonymous
    ? Object.fromEntries(Object.entries(headers).filter(([name]) => !secretHeaders.includes(name)))
    : headers;
}

/** Reads a target's `auth`, and notes which of its values are secrets. */

import { checkPath } from '../manifest-schema/assertion-rules.ts';
import { withoutAuthScheme } from '../manifest-schema/credentials.ts';
import { secretsIn } from '../manifest-schema/in-text/secrets-in.ts';
import { isSensitiveName, isSensitiveNames } from '../manifest-schema/secret-names.ts';
import type { Auth } from '../manifest-schema/types.ts';
import { forEachString, withDigits } from '../runner/values/values.ts';
import { responseFields } from './http/subject.ts';
import type { Resolver } from './resolver.ts';
import type { TargetReader } from './target-reader.ts';

/** An empty value is deliberate: it comes from a default or a literal, since an empty variable counts as unset. */
export const empty = { reason: 'it is empty', intended: true };

/** The secret parts of a header's value: without `Bearer`, and each cookie's value. */
export function credentialsInHeader(value: string): string[] {
  const bare = withoutAuthScheme(value);
  const cookies = bare.split(/; */).map((pair) => pair.slice(pair.indexOf('=') + 1));
  return [bare, ...cookies.filter((cookie) => cookie.length >= 8)];
}

/** Many names count as secret in a sign-in form, but not those like `subject_token_type` and `country_code`. */
const isSignInField = (name: string) =>
  isSensitiveName(name, 'signIn') && !/(type|ur[il]|method|(country|lang(uage)?|locale|region)[ _-]?code)$/i.test(name);

/** Keeps the values that are sent under a secret's name. Returns whether there are some, and all are empty. */
export function keepNamedSecrets(fields: unknown, resolver: Resolver): boolean {
  const named: string[] = [];
  // A PIN may be written as a number.
  forEachString(withDigits(fields), (text, segments) => {
    const names = segments.filter((name) => typeof name === 'string');
    const isNamed = isSensitiveNames(names, 'request') || isSignInField(names.at(-1) ?? '');
    if (isNamed) named.push(text);
    const parts = isNamed
      ? [text, ...credentialsInHeader(text)]
      : secretsIn(text).map(([start, end]) => text.slice(start, end));
    for (const part of parts) resolver.keepSecret(part);
  });
  // One empty field beside a password, such as an unused one-time code, must not skip every test.
  return named.length > 0 && named.every((text) => text === '');
}

export function readAuth(reader: TargetReader): void {
  const { target, written, resolver } = reader;
  const findings = reader.findings.at('auth');
  if (written.auth?.type === 'login') checkLogin(written.auth, reader);
  if (written.auth) target.auth = reader.fill<Auth>('auth', 'credentials');
  const { auth } = target;
  if (!auth) return;
  if (auth.type === 'login') {
    const { path, url, headers, body, form } = auth.request;
    resolver.keepSecretsOfUrl(path ?? url);
    if (url !== undefined) resolver.checkHttpUrl(url, [...findings.base, 'request', 'url']);
    if (keepNamedSecrets([headers, body, form], resolver)) reader.lack('credentials', 'auth', empty);
    return;
  }
  const secret = auth.type === 'basic' ? auth.password : auth.type === 'bearer' ? auth.token : auth.clientSecret;
  resolver.keepSecret(secret);
  if (secret === '' && auth.type !== 'basic') reader.lack('credentials', 'auth', empty);
  if (auth.type !== 'oauth2') return;
  keepNamedSecrets(auth.params, resolver);
  resolver.keepSecretsOfUrl(auth.tokenUrl);
  resolver.checkHttpUrl(auth.tokenUrl, [...findings.base, 'tokenUrl']);
}

function checkLogin({ request, token, header, prefix }: Extract<Auth, { type: 'login' }>, reader: TargetReader): void {
  const findings = reader.findings.at('auth');
  findings.at('request').exactlyOne(request, ['path', 'url']);
  findings.at('request').atMostOne(request, ['body', 'form']);
  if (token === undefined) {
    if ((header ?? prefix) !== undefined) findings.report([], '"header" and "prefix" need "token"', { atKey: true });
    return;
  }
  // Somebody may take this for the token itself, so the message quotes none of it.
  const isPath = !token.includes('${') && responseFields.includes(/^(?:\$\.)?(\w*)/.exec(token)?.[1] ?? '');
  const path = isPath
    ? checkPath(token, { name: 'a login', subject: responseFields })
    : '"token" is a path into the response, such as body.token';
  if (typeof path === 'string') findings.report(['token'], path);
}

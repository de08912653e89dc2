/** A response as assertions, captures and a login's `token` read it. */
import { sha256 } from '../../manifest-schema/hash.ts';
import { wholeSubject } from '../../manifest-schema/path.ts';
import { type Fields, setField } from '../../runner/values/values.ts';
import { jsonIn, saysJson } from './body.ts';
import { decode } from './charset.ts';
import type { HttpResponse } from './client.ts';

/** A cookie with no time left has ended at the earliest time, as in a browser. */
const endAfter = (seconds: number) => new Date(seconds > 0 ? Math.min(Date.now() + seconds * 1000, 2.5e14) : 0);

/** The cookies that the response sets, or a redirect before it. Of two with one name, the later counts. */
async function cookiesOf({ headers, redirects }: HttpResponse): Promise<Fields> {
  const { Cookie } = await import('tough-cookie');
  const cookies: Fields = {};
  for (const line of [...redirects, { headers }].flatMap((hop) => hop.headers['set-cookie'] ?? [])) {
    const cookie = Cookie.parse(line, { loose: true });
    if (!cookie) continue;
    const { key, value, httpOnly, secure, sameSite, path, domain, maxAge, expires } = cookie;
    const end = typeof maxAge === 'number' ? endAfter(maxAge) : expires;
    const attributes = {
      sameSite: sameSite?.replace(/^./, (first) => first.toUpperCase()),
      ...{ path, domain, expires: end instanceof Date ? end.toISOString() : undefined },
    };
    const given = Object.entries(attributes).filter(([, attribute]) => attribute);
    setField(cookies, key, { value, httpOnly, secure, ...Object.fromEntries(given) });
  }
  return cookies;
}

/** The absolute URL of the first link of each relation. */
async function linksOf({ headers, url }: HttpResponse): Promise<Fields | undefined> {
  const { default: LinkHeader } = await import('http-link-header');
  try {
    const links = LinkHeader.parse(String(headers.link ?? '')).refs.filter(({ rel }) => rel);
    return Object.fromEntries(links.reverse().map(({ rel, uri }) => [rel.toLowerCase(), new URL(uri, url).href]));
  } catch {
    return undefined;
  }
}

/** A certificate's issuer or subject: `O=Example, CN=example.com`. */
const nameOf = (parts: object = {}) =>
  Object.entries(parts)
    .flatMap(([key, values]) => [values].flat().map((value) => `${key}=${value}`))
    .join(', ');

function tlsOf({ tls }: HttpResponse): Fields | undefined {
  if (!tls?.certificate.valid_to) return undefined;
  const { valid_to, issuer, subject } = tls.certificate;
  const end = new Date(valid_to);
  const daysLeft = Math.floor((end.getTime() - Date.now()) / 86_400_000);
  return {
    daysLeft,
    expiresAt: end.toISOString(),
    issuer: nameOf(issuer),
    subject: nameOf(subject),
    protocol: tls.protocol,
  };
}

function whyAbsent(field: string, { url }: HttpResponse): string {
  if (field !== 'tls') return 'its header is malformed';
  return url.protocol === 'http:' ? 'the response came over plain HTTP' : 'the connection showed no certificate';
}

/** The fields that cost something, and so are there only when they are read. */
const onDemand = new Map<string, (response: HttpResponse) => unknown>([
  ['sha256', ({ body }) => sha256(body)],
  ['cookies', cookiesOf],
  ['links', linksOf],
  ['tls', tlsOf],
  ['redirects', ({ redirects }) => redirects.map(({ status, url, location }) => ({ status, url, location }))],
]);

export const responseFields = [
  'ok',
  'status',
  'headers',
  'body',
  'text',
  'size',
  'url',
  'httpVersion',
  ...onDemand.keys(),
];

export async function subjectOf(response: HttpResponse, fieldsRead: string[]) {
  const { status, headers, httpVersion, durationMs } = response;
  const decoded = decode(response);
  const { text, problem } = decoded instanceof Promise ? await decoded : decoded;
  const body = text !== undefined && saysJson(response) ? jsonIn(text) : text;
  const [ok, size, url] = [status >= 200 && status < 300, response.body.length, response.url.href];
  const subject = { ok, status, headers, body, text, size, url, httpVersion, durationMs };
  const why = text === '' ? 'the response has no body' : 'the response says that it is JSON, but it does not parse';
  let absences: Record<string, string> | undefined =
    body === undefined ? { body: problem ?? why, ...(problem && { text: problem }) } : undefined;
  for (const field of fieldsRead.includes(wholeSubject) ? onDemand.keys() : fieldsRead) {
    const read = field in subject ? undefined : onDemand.get(field);
    if (!read) continue;
    const value = await read(response);
    if (value === undefined) absences = { ...absences, [field]: whyAbsent(field, response) };
    else Object.assign(subject, { [field]: value });
  }
  return { subject, absences };
}

/** One request, as Postman would send it. */
import { type Fields, fieldsOf, isObject, listOf } from '../../values/values.ts';
import { splitAt } from '../add/request.ts';
import { encoded } from '../convert/references.ts';
import type { Call } from '../convert/suite.ts';
import { credentialsOf } from './auth.ts';
import { bodyOf, type Sending } from './body.ts';
import { isOn, plainText } from './fields.ts';

type Pair = [string, string];

export function headersOf({ header }: Fields): Pair[] {
  const pairs =
    typeof header === 'string'
      ? header
          .split(/\r?\n/)
          .filter((line) => !line.startsWith('//'))
          .map((line) => splitAt(line, ':').map((part) => plainText(part).trim()) as Pair)
      : listOf(header)
          .filter(isOn)
          .map(({ key, value }): Pair => [plainText(key), plainText(value)]);
  return pairs.filter(([name]) => name !== '');
}

/** Postman sends the parts of a URL, and only shows its `raw`. */
export function addressOf(url: unknown): string {
  if (!isObject(url)) return plainText(url);
  const joined = (parts: unknown, sign: string) =>
    [parts ?? []]
      .flat()
      .map((part) => plainText(isObject(part) ? part.value : part))
      .join(sign);
  const query = listOf(url.query)
    .filter((field) => isOn(field) && (field.key ?? field.value ?? null) !== null)
    .map(({ key, value }) =>
      [key ?? '', value]
        .filter((part) => part !== null && part !== undefined)
        .map((part) => plainText(part).replace(/[&#]/g, encodeURIComponent))
        .join('='),
    );
  const { user, password } = fieldsOf(url.auth);
  const whole = [
    url.protocol ? `${plainText(url.protocol)}://` : '',
    user ? `${plainText(user)}:${plainText(password)}@` : '',
    joined(url.host, '.'),
    url.port ? `:${plainText(url.port)}` : '',
    url.path ? `/${joined(url.path, '/').replace(/^\//, '')}` : '',
    query.length > 0 ? `?${query.join('&')}` : '',
  ];
  const values = new Map(listOf(url.variable).map(({ key, id, value }) => [plainText(key ?? id), plainText(value)]));
  const address = url.host ? whole.join('') : plainText(url.raw);
  return address.replace(/(?<=^[^?]*\/):([^/?#.]+)/g, (part, name) => values.get(name) || part);
}

export const fieldsOfQuery = ({ url }: Fields) =>
  splitAt(addressOf(url), '?')[1]
    .split('&')
    .filter(Boolean)
    .map((field) => splitAt(field, '='));

const bodiless = /^(GET|HEAD|COPY|PURGE|UNLOCK)$/;

/** `profile` is its `protocolProfileBehavior`, with what it inherits. */
export function requestOf(request: Fields, given: Pair[], auth: Fields, profile: Fields, sending: Sending) {
  const { variables, gaps } = sending;
  const fill = (text: string, inline?: RegExp) => variables.fill(text, (reason) => gaps.push(reason), inline);
  const method = plainText(request.method).toUpperCase() || 'GET';
  // A placeholder's value is encoded, so one that is a piece of a URL is written out.
  let address = fill(addressOf(request.url).trim(), /^\/|[?&=%#]/).replace(/#.*/s, '');
  if (!address) gaps.push('it has no URL');

  let headers = given.map(([name, value]): Pair => [fill(name), fill(value)]);
  const has = (wanted: string) => headers.some(([name]) => name.toLowerCase() === wanted.toLowerCase());
  const { header, query } = credentialsOf(auth, variables, gaps);
  if (header) headers = [...headers.filter(([name]) => name.toLowerCase() !== header[0].toLowerCase()), header];
  if (query) address += `${address.includes('?') ? '&' : '?'}${query.map(encoded).join('=')}`;

  const isPruned = bodiless.test(method) && profile.disableBodyPruning !== true;
  const { type, file, json, ...content } = isPruned ? {} : bodyOf(fieldsOf(request.body), sending);
  if (type && !has('content-type')) headers.push(['Content-Type', type]);

  const hasBody = Boolean(file ?? content.body ?? content.multipart);
  const added = ['host', 'user-agent', 'accept', 'content-length', ...(hasBody ? ['content-type'] : [])];
  for (const [name, isOff] of Object.entries(fieldsOf(profile.disabledSystemHeaders)))
    if (isOff && added.includes(name.toLowerCase()) && !given.some(([own]) => own.toLowerCase() === name.toLowerCase()))
      gaps.push(`it leaves out the header ${name}`);
  const follows = profile.followRedirects !== false;
  if (follows && profile.followOriginalHttpMethod === true && method !== 'GET')
    gaps.push('it keeps its method after a redirect');
  if (follows && profile.followAuthorizationHeader === true)
    gaps.push('it takes its credentials along to another host');
  if (follows && Number(profile.maxRedirects) < 10) gaps.push('it limits the number of redirects');
  if (profile.disableUrlEncoding === true && /[^\w\0/:.?&=%~-]/.test(address))
    gaps.push('it sends its URL without encoding');
  if (request.certificate || request.proxy) gaps.push('it has a certificate or a proxy of its own');

  const call: Pick<Call, 'request' | 'options' | 'isGraphql'> = {
    request: { address, method, headers, ...content, followRedirects: follows },
    options: { ...(file && { bodyFile: file }), ...(profile.disableCookies === true && { anonymous: true }) },
    isGraphql: fieldsOf(request.body).mode === 'graphql',
  };
  return { call, json };
}

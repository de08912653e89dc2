/** `pm.request`: what scripts read of their request, and how they change it. */
import { type Fields, fieldsOf, isObject, listOf } from '../../../values/values.ts';
import { through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import { isOn, plainText } from '../fields.ts';
import { addressOf, fieldsOfQuery, headersOf } from '../request.ts';
import type { Effects } from './effects.ts';
import { unchangeable } from './objects.ts';
import { isSpelledOut, literalText, Named, Text } from './values.ts';

const unknown = () => refuse('this part of the request');

/** The request's URL, or a piece of it. The values that it gets from responses are taken to hold no `/`. */
export class Address extends Text {}

const asAddress = (text: string) =>
  text.includes('\0') ? new Address(/^\0\w+\0$/.test(text) ? through(text, 'string') : text, { type: 'string' }) : text;

export const piecesOf = ({ text }: Address, separator: string) => text.split(separator).map(asAddress);

/** Before the request, a script sees its `{{names}}`. Afterwards it sees what was sent. */
function seen(template: string, { hasResponse, variables }: Effects, isUrl = false): string {
  if (!hasResponse) return template;
  const text = template.includes('{{$')
    ? unknown()
    : variables.fill(isUrl ? ` ${template}` : template, refuse, isUrl ? /^/ : undefined).slice(Number(isUrl));
  return isUrl ? text.replace(/[^\0!-~]+/g, (letters) => encodeURIComponent(letters.toWellFormed())) : text;
}

function urlOf(effects: Effects): string {
  const url = seen(addressOf(effects.request.fields.url), effects, true);
  return effects.hasResponse && url.startsWith('\0') ? unknown() : url;
}

const pathOf = (effects: Effects) => /^(?:[^/]*\/\/)?[^/?]*([^?]*)/.exec(urlOf(effects))?.[1] ?? '';

/** In Postman, a change to it before the request would be sent. */
const viewOf = <T>(part: T, { hasResponse }: Effects) => (hasResponse ? part : unchangeable(part));

function queryOf(effects: Effects) {
  const asSent = (letters: string) => (effects.hasResponse ? encodeURI(letters.toWellFormed()) : letters);
  const fields = fieldsOfQuery(effects.request.fields).map(([key, value]) => ({
    key,
    value: asAddress(seen(value, effects).replace(/[^\0!-~]+/g, asSent)),
  }));
  return viewOf(fields, effects);
}

/** Undefined for a name that is not one of the request's parts. */
export function partOfRequest(name: string, effects: Effects): [unknown] | undefined {
  const { request, hasResponse } = effects;
  switch (name) {
    case 'pm.info.requestName':
    case 'pm.request.name':
    case 'request.name':
      return [request.name];
    case 'pm.request.method':
    case 'request.method':
      return [request.method];
    case 'request.url':
      return [asAddress(urlOf(effects))];
    case 'pm.request.url.path':
      return [viewOf(pathOf(effects).split('/').slice(1).map(asAddress), effects)];
    case 'pm.request.url.query.members':
      return [queryOf(effects)];
    case 'pm.request.body':
      return request.fields.body === undefined ? [undefined] : undefined;
    case 'pm.request.body.mode':
      return [fieldsOf(request.fields.body).mode];
    case 'pm.request.body.raw':
    case 'request.data': {
      const { mode, raw } = fieldsOf(request.fields.body);
      return [hasResponse ? new Named('request body', request.json) : mode === 'raw' ? plainText(raw) : unknown()];
    }
  }
}

/** Scripts do not see the content type that Postman gives a form. */
function headersNamed(name: string, { request: { fields, headers } }: Effects) {
  const isNamed = ([key]: [string, string]) => key.toLowerCase() === name.toLowerCase();
  const isForm = /^(urlencoded|formdata)$/.test(plainText(fieldsOf(fields.body).mode));
  return isForm && /^content-type$/i.test(name) && !headersOf(fields).some(isNamed)
    ? unknown()
    : headers.filter(isNamed);
}

/** Postman also finds a header that is disabled, and afterwards those that it has added. */
const mayBeHidden = (name: string, { request: { fields }, hasResponse }: Effects) =>
  !listOf(fields.header).every(isOn) || (hasResponse && !(/^content-type$/i.test(name) && !fields.body));

export function callOfRequest(name: string, [first]: unknown[], effects: Effects): unknown {
  const { request } = effects;
  if (/^(headers\.(add|upsert|remove)|(add|upsert|remove)Header)$/.test(name))
    return changeHeader(name, first, effects);
  const header = () => headersNamed(literalText(first), effects);
  const field = () => queryOf(effects).filter(({ key }) => key === literalText(first));
  switch (name) {
    case 'url.toString':
      return asAddress(urlOf(effects));
    case 'url.getPath':
      return asAddress(pathOf(effects));
    case 'url.query.all':
      return queryOf(effects);
    case 'url.query.toObject':
      return Object.fromEntries(queryOf(effects).map(({ key, value }) => [key, value]));
    case 'url.query.get':
      return field().length > 1 ? unknown() : field()[0]?.value;
    case 'url.query.has':
      return field().length > 0;
    case 'headers.has':
      return header().length > 0 || (mayBeHidden(literalText(first), effects) && unknown());
    case 'headers.get': {
      if (!callOfRequest('headers.has', [first], effects)) return undefined;
      const text = header().length === 1 ? seen(header()[0]?.[1] ?? '', effects) : unknown();
      return text.includes('\0') ? new Text(through(text, 'string'), { type: 'string' }) : text;
    }
    case 'url.addQueryParams':
    case 'url.query.add':
    case 'addQueryParams': {
      const address = addressOf(request.fields.url).replace(/#.*/s, '');
      // Only `addQueryParams` takes several fields in one text.
      const signs = name !== 'url.query.add' && !isSpelledOut(first) ? /#/g : /[&#]/g;
      const added = [first].flat().map((one) => {
        const parts = isObject(one) && !one.disabled && isSpelledOut(one) ? [one.key, one.value] : [one];
        // Postman drops a value that is a number, which a captured one may be.
        if (parts.some((part) => typeof part === 'number' || (part instanceof Text && part.about.type !== 'string')))
          refuse('this change to the request');
        return parts.map((part) => templateOf(part, effects).replace(signs, encodeURIComponent)).join('=');
      });
      return changeRequest(
        'pm.request.url',
        `${address}${address.includes('?') ? '&' : '?'}${added.join('&')}`,
        effects,
      );
    }
    case 'body.toString':
      return partOfRequest('pm.request.body.raw', effects)?.[0];
    case 'body.update':
      return changeRequest('pm.request.body.raw', isRawBody(first) ? first.raw : first, effects);
    default:
      return refuse(`pm.request.${name.replace(/[^\w.].*/s, '')}()`);
  }
}

const isRawBody = (body: unknown): body is Fields =>
  isObject(body) && body.mode === 'raw' && !body.options && !body.disabled;

function templateOf(given: unknown, { variables, hasResponse }: Effects): string {
  const value = given instanceof Named && given.name === 'json text' ? given.of : given;
  const text = value instanceof Text ? variables.asTemplate(value) : value;
  return hasResponse || !/^(string|number)$/.test(typeof text) ? refuse('this change to the request') : String(text);
}

/** An assignment to a part of `pm.request`. */
export function changeRequest(name: string, given: unknown, effects: Effects): void {
  const { request } = effects;
  const isNewBody = name === 'pm.request.body' && isRawBody(given);
  const text = templateOf(isNewBody ? given.raw : given, effects);
  const body = fieldsOf(request.fields.body);
  if (name === 'pm.request.url') request.fields.url = text;
  else if (isNewBody) request.fields.body = { mode: 'raw', raw: text };
  else if (name === 'pm.request.body.raw' && body.mode === 'raw')
    request.fields.body = { ...body, raw: text } as Fields;
  else refuse('this change to the request');
}

function changeHeader(callee: string, given: unknown, { request, variables, hasResponse }: Effects): void {
  if (hasResponse || fieldsOf(given).disabled) refuse('this change to the request');
  const [key, value] =
    typeof given === 'string' ? given.split(/:\s*(.*)/s) : isObject(given) ? [given.key, given.value] : [];
  const name = literalText(key);
  if (!callee.includes('add'))
    request.headers = request.headers.filter(([other]) => other.toLowerCase() !== name.toLowerCase());
  if (!callee.includes('remove')) request.headers.push([name, variables.textOf(value)]);
}

/** The request that `pm.sendRequest` is given, as a collection would hold it. */
import { type Fields, isObject, mapChildren } from '../../../values/values.ts';
import { variables as markers } from '../../add/markers.ts';
import { expression, referenceOf, through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import type { Variables } from '../variables.ts';
import { joined } from './text.ts';
import { isPrimitive, Named, Read, Symbolic, Text } from './values.ts';

export function requestToSend(given: unknown, variables: Variables): Fields {
  let parts = 0;
  const asData = (value: unknown): unknown => {
    if (++parts > 100_000) refuse('a request of this size');
    if (value instanceof Named && value.name === 'json text') return asData(value.of);
    if (value instanceof Read) return asData(joined([value]));
    if (value instanceof Text) return variables.asTemplate(value);
    if (value instanceof Symbolic || (typeof value === 'string' && value.includes('{{')))
      refuse('this use of pm.sendRequest()');
    return mapChildren(value, asData);
  };
  const data = asData(given);
  if (!isObject(data)) return { url: data };
  // Postman ignores `headers`, which scripts often write.
  const { url, method, header, body: content, auth, headers: _, ...others } = data;
  const body = typeof content === 'string' ? { mode: 'raw', raw: content } : content;
  const isUsual = body === undefined || (isObject(body) && /^(raw|urlencoded|formdata)$/.test(String(body.mode)));
  if (!isUsual || !isPrimitive((body as Fields)?.raw) || Object.keys(others).length > 0)
    refuse('this use of pm.sendRequest()');
  const pairs = isObject(header) ? Object.entries(header).map(([key, value]) => ({ key, value })) : header;
  if (Array.isArray(pairs) && !pairs.every(isObject)) refuse('this use of pm.sendRequest()');
  return { url, method, header: pairs, body, auth };
}

/** `JSON.stringify` of a value with parts that are known only when the test runs. Only a request's body takes it. */
export function jsonText(value: unknown, variables: Variables): Named {
  /** A text as it stands between quotes. What comes from a response may hold anything. */
  const escaped = ({ text, about }: Text) =>
    JSON.stringify(text)
      .replaceAll('\\u0000', '\0')
      .replace(markers, (marker, hex) => {
        const found = referenceOf(hex);
        const isCaptured =
          'name' in found && !found.filters && (about.captures?.[found.name] || !variables.isText(found.name));
        return isCaptured ? expression(`["${through(marker, 'string')}"] | string | regex("^..(.*)..$")`) : marker;
      });
  const partsOf = (part: unknown): unknown[] => {
    if (part instanceof Text && part.about.type === 'number') return [part];
    if (part instanceof Text && part.about.type === 'string') return [new Text(escaped(part), part.about)];
    if (part instanceof Read || part instanceof Text) {
      const { text, about } = joined([part]) as Text;
      return [new Text(expression(`["${text}"] | string | regex("^.(.*).$")`), about)];
    }
    if (part instanceof Symbolic || part instanceof RegExp || part === undefined)
      refuse('this use of JSON.stringify()');
    if (isPrimitive(part)) return [JSON.stringify(part)];
    const isList = Array.isArray(part);
    const fields = Object.entries(part as Fields).flatMap(([key, field], index) => [
      (index > 0 ? ',' : '') + (isList ? '' : `${JSON.stringify(key)}:`),
      joined(partsOf(field)),
    ]);
    return [isList ? '[' : '{', ...fields, isList ? ']' : '}'];
  };
  return new Named('json text', joined(partsOf(value)));
}

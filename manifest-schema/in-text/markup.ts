/** Finds secrets in XML and HTML by the element's name or its other attributes. */
import { looksRandom } from '../credentials.ts';
import { isSensitiveName } from '../secret-names.ts';
import { closingOf, type Found, matchAt, quotePattern } from './reading.ts';

/** Markup may itself be quoted in HTML or JSON. */
const tags = /(<|&lt;|\\{1,8}u003c)((?:[\w.-]{1,40}:)?([A-Za-z_][\w.-]{0,80}))(?=[\s>/&\\])/gi;
const attribute = new RegExp(
  String.raw`(?:\s|\\{1,8}[nrt]){1,200}([\w:.@-]{1,80})(?:\s?=\s?(?:(${quotePattern})|([^\s<>]*)))?`,
  'y',
);
/** The rest of `<name>password</name><value>`. */
const nameThenValue = />([\w. -]{1,80})<\\?\/\w{1,8}>(?:\s|\\{1,8}[nrt]){0,200}<(?:value|string)>(?!<\/)/iy;
const tagEnd = /\s{0,200}(?:>|&gt;|\\{1,8}u003e)/iy;

/** Adds the secrets of the elements that start before `until`. */
export function findInMarkup(text: string, until: number, found: Found[]): void {
  for (let at = 0, tag = matchAt(tags, text, 0); tag && tag.index < until; tag = matchAt(tags, text, at)) {
    const [head, opener = '', fullName = '', element = ''] = tag;
    const values: Found[] = [];
    let name = element;
    let type = '';
    at = tag.index + head.length;
    for (let match = matchAt(attribute, text, at); match; match = matchAt(attribute, text, at)) {
      const [whole, key = '', opening = '', bare = ''] = match;
      const start = at + whole.length - bare.length;
      const end = opening ? closingOf(opening, text, start) : at + whole.length;
      if (/^(value|content)$/i.test(key)) values.push([start, end]);
      if (/^type$/i.test(key)) type = text.slice(start, end).toLowerCase();
      if (isNaming(key, element) && isSensitiveName(text.slice(start, end))) name = text.slice(start, end);
      at = end + opening.length;
    }
    const isNamed = isSensitiveName(name) && !/^(submit|button|checkbox|radio)$/.test(type);
    for (const [start, end] of values) {
      const isSecret = isNamed || type === 'password' || (type === 'hidden' && looksRandom(text.slice(start, end)));
      if (isSecret && start < end) found.push([start, end, isNamed ? name : 'password']);
    }
    const setting = /^(name|key)$/i.test(element) && matchAt(nameThenValue, text, at);
    if (setting && isSensitiveName(setting[1] ?? '')) {
      const start = at + setting[0].length;
      found.push([start, contentEnd(text, start, opener, fullName, false), setting[1]]);
    }
    const closer = isNamed && !/^(input|meta|button|select|form|a)$/i.test(element) && matchAt(tagEnd, text, at);
    if (!closer) continue;
    const start = at + closer[0].length;
    const end = contentEnd(text, start, opener, fullName, name === element && isSensitiveName(name, 'group'));
    const content = text.slice(start, end);
    if (!/^(true|false|)$/.test(content.trim()) && (!/^\d+$/.test(content) || isSensitiveName(name, 'number')))
      found.push([start, end, name]);
    at = end;
  }
}

/** The `id` of a `<div>` or `<label>` usually names a wrapper, not a secret, so `id` counts only on these elements. */
const isNaming = (key: string, element: string) =>
  /^(name|key)$/i.test(key) || (/^id$/i.test(key) && /^(input|textarea|code|pre)$/i.test(element));

/** The end of an element's text, or with `whole` of its children too. */
function contentEnd(text: string, start: number, opener: string, name: string, whole: boolean): number {
  const next = (sought: string, from: number) => {
    const at = text.indexOf(sought, from);
    return at < 0 ? text.length : at;
  };
  const first = next(opener, start);
  if (text.startsWith('![CDATA[', first + opener.length)) return next(opener, next(']]', first));
  // A placeholder such as `<token>` in a sentence is never closed, and no secret follows it.
  const isClosed = /^\\?\//.test(text.slice(first + opener.length, first + opener.length + 2));
  const isProse = first === text.length ? /^[\s"'.,]/.test(text.charAt(start)) : text.slice(start, first).trim() !== '';
  if (isClosed) return first;
  if (isProse) return start;
  return whole ? next(`${opener}/${name}`, first) : first;
}

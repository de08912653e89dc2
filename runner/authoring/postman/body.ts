/** A request's body, in each of Postman's modes. */

import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { secretsIn } from '../../../manifest-schema/in-text/secrets-in.ts';
import { withSlashes } from '../../files/paths.ts';
import { type Fields, fieldsOf, isObject, listOf, mapChildren, setField } from '../../values/values.ts';
import type { PlainRequest } from '../add/request.ts';
import { encoded, referenceOf, through } from '../convert/references.ts';
import { isOn, plainText } from './fields.ts';
import { Text } from './script/values.ts';
import type { Variables } from './variables.ts';

export interface Sending {
  variables: Variables;
  gaps: string[];
  /** Where the collection and the manifest are. */
  folders: { collection: string; manifest: string };
}

export interface Body extends Pick<PlainRequest, 'body' | 'multipart'> {
  type?: string;
  file?: string;
  /** As a test script reads it. */
  json?: unknown;
}

const types = new Map(
  Object.entries({
    json: 'application/json',
    xml: 'application/xml',
    html: 'text/html',
    javascript: 'application/javascript',
  }),
);
const jsonText = /"(?:[^"\\]|\\.)*"/.source;

export function bodyOf(body: Fields, sending: Sending): Body {
  const { variables, gaps } = sending;
  const fill = (text: unknown) => variables.fill(plainText(text), (reason) => gaps.push(reason));
  if (!isOn(body)) return {};
  switch (body.mode) {
    case undefined:
      return {};
    case 'raw': {
      const language = plainText(fieldsOf(fieldsOf(body.options).raw).language);
      const comments = new RegExp(`(${jsonText})|//.*|/\\*[^]*?\\*/`, 'g');
      const raw = fill(language === 'json' ? plainText(body.raw).replace(comments, '$1') : body.raw);
      const json = asJson(raw, variables, true);
      const sent = json.body ?? (/^\s*[[{<]/.test(raw) ? withoutCredentials(raw, variables) : raw);
      return raw ? { type: types.get(language) ?? 'text/plain', ...json, body: sent } : {};
    }
    case 'urlencoded': {
      const fields = listOf(body.urlencoded)
        .filter(isOn)
        .map(({ key, value }) => `${encoded(fill(key))}=${encoded(fill(value))}`);
      return fields.length > 0 ? { type: 'application/x-www-form-urlencoded', body: fields.join('&') } : {};
    }
    case 'formdata': {
      const parts = new Map<string, unknown[]>();
      for (const { key, value, type, src, contentType: given, fileName } of listOf(body.formdata).filter(isOn)) {
        const contentType = fill(given) || undefined;
        const own =
          type === 'file'
            ? [src]
                .flat()
                .flatMap((path) => fileAt(fill(path), sending) ?? [])
                .map((file) => ({ file, contentType, filename: fill(fileName) || undefined }))
            : [contentType ? { content: fill(value), contentType } : fill(value)];
        if (own.length > 0) parts.set(fill(key), [...(parts.get(fill(key)) ?? []), ...own]);
        else if ([src].flat().length === 0) gaps.push('it sends a file, and the collection does not say which');
      }
      const multipart = {};
      for (const [name, all] of parts) setField(multipart, name, all.length > 1 ? all : all[0]);
      return parts.size > 0 ? { multipart } : {};
    }
    case 'file': {
      const { src, content } = fieldsOf(body.file);
      return content && !src ? { body: fill(content) } : { file: fileAt(fill(src), sending) };
    }
    case 'graphql': {
      const { query, variables: given, operationName } = fieldsOf(body.graphql);
      const quoted = (text: unknown) => JSON.stringify(fill(text)).replaceAll('\\u0000', '\0');
      const fields = [`"query":${quoted(query)}`];
      if (operationName) fields.push(`"operationName":${quoted(operationName)}`);
      if (plainText(given).trim()) fields.push(`"variables":${fill(given)}`);
      const raw = `{${fields.join(',')}}`;
      return { type: 'application/json', body: raw, ...asJson(raw, variables) };
    }
    default:
      gaps.push(`its body's mode "${plainText(body.mode)}" is not known`);
      return {};
  }
}

/**
 * Postman pastes a variable's text into JSON, so the quotes around it decide its type. In Verdict's fields its value
 * does. With `mayBeText`, one outside quotes is left there, and the body is then sent as text.
 */
function asJson(raw: string, variables: Variables, mayBeText = false): Body {
  const pieces = new RegExp(`${jsonText}|(?:[\\d.-]*\\0\\w+\\0[\\d.]*)+`, 'g');
  const typed = (piece: string) => {
    if (!piece.startsWith('"')) return `"${through(piece, 'string | json')}"`;
    const hex = /^"\0(\w+)\0"$/.exec(piece)?.[1];
    const found = hex === undefined ? undefined : referenceOf(hex);
    const isText =
      !found ||
      ('name' in found ? variables.isText(found.name) : 'expression' in found && !found.expression.endsWith('epoch'));
    return isText ? piece : `"${through(piece.slice(1, -1), 'string')}"`;
  };
  const body = raw.replace(pieces, (piece) => (mayBeText && !piece.startsWith('"') ? piece : typed(piece)));
  const withTexts = (value: unknown): unknown =>
    typeof value === 'string' && value.includes('\0') ? new Text(value) : mapChildren(value, withTexts);
  try {
    const json = JSON.parse(raw.replace(pieces, typed).replaceAll('\0', '\\u0000'));
    return isObject(json) || Array.isArray(json) ? { body, json: withTexts(json) } : {};
  } catch {
    return {};
  }
}

/** In a text that is not JSON, such as the broken JSON of a test, they become secrets here. */
function withoutCredentials(raw: string, variables: Variables): string {
  let [text, from] = ['', 0];
  for (const [start, end, name = 'secret'] of secretsIn(raw).sort(([a], [b]) => a - b)) {
    if (start < from || raw.slice(start, end).split('\0').length % 2 === 0) continue;
    text += raw.slice(from, start) + variables.hidden(raw.slice(start, end), name.toUpperCase());
    from = end;
  }
  return text + raw.slice(from);
}

/** As the manifest names it. Postman's own paths start at its working folder. */
function fileAt(path: string, { folders, gaps }: Sending): string | undefined {
  const places = path && !path.includes('\0') ? [resolve(folders.collection, path), resolve(path)] : [];
  const found = places.find((place) => existsSync(place));
  if (found) return withSlashes(relative(folders.manifest, found));
  gaps.push(
    places.length > 0
      ? `the file "${path.split(/[\\/]/).at(-1)}" that it sends is not found`
      : 'it sends a file, and the collection does not say which',
  );
  return undefined;
}

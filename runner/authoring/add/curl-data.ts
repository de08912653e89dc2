/** Reads the values of curl's options that make a body: `--data` and its kin, and `--form`. */

import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { basename, extname, relative } from 'node:path';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { fileErrors } from '../../../manifest-schema/source/source.ts';
import { withSlashes } from '../../files/paths.ts';
import { hasVariable } from './markers.ts';
import type { NamedPart } from './multipart.ts';

function bytesOf(file: string): Buffer {
  if (file === '-' || hasVariable(file))
    throw new InvalidInput('the curl command reads standard input, or a file that a variable names; name the file');
  try {
    return readFileSync(file);
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new InvalidInput([{ file, message: fileErrors[code] ?? message }]);
  }
}

const isText = (bytes: Buffer) => isUtf8(bytes) && !bytes.includes(0);

export function textIn(file: string): string {
  const bytes = bytesOf(file);
  if (isText(bytes)) return bytes.toString();
  throw new InvalidInput([{ file, message: 'this is not UTF-8 text; only a lone --data-binary or -F can send it' }]);
}

/** Text goes into the test, where its credentials can be taken out. Any other file is named, from `folder`. */
export function contentOrFile(file: string, folder: string): { content: string } | { file: string } {
  const bytes = bytesOf(file);
  return isText(bytes) ? { content: bytes.toString() } : { file: withSlashes(relative(folder, file)) };
}

const percentEncoded = (bytes: Buffer) =>
  bytes
    .toString('latin1')
    .replace(/[^\w.~-]/g, (sign) =>
      sign === ' ' ? '+' : `%${Buffer.from(sign, 'latin1').toString('hex').toUpperCase()}`,
    );

export function dataOf(option: string, value: string): string {
  if (option === 'url-query' && value.startsWith('+')) return value.slice(1);
  if (option === 'data-urlencode' || option === 'url-query') {
    const [, name, sign, rest = value] = /^([^=]*)(=)(.*)$/s.exec(value) ?? /^([^@]*)(@)(.*)$/s.exec(value) ?? [];
    const bytes = sign === '@' ? bytesOf(rest) : Buffer.from(rest);
    return (name && (sign === '=' || bytes.length > 0) ? `${name}=` : '') + percentEncoded(bytes);
  }
  if (option === 'data-raw' || !value.startsWith('@')) return value;
  const text = textIn(value.slice(1));
  return option === 'data' || option === 'data-ascii' ? text.replace(/[\r\n]/g, '') : text;
}

/** The only endings that curl knows. */
const types = new Map(
  Object.entries({
    ...{ '.gif': 'image/gif', '.jpg': 'image/jpeg', '.jpeg': 'image/jpeg', '.png': 'image/png' },
    ...{ '.svg': 'image/svg+xml', '.txt': 'text/plain', '.htm': 'text/html', '.html': 'text/html' },
    ...{ '.pdf': 'application/pdf', '.xml': 'application/xml' },
  }),
);
const typeOf = (name = '') => types.get(extname(`a${name}`).toLowerCase());

/** A word of a `--form` value, in quotes or up to the next of `ends`, and what follows it. */
function wordAt(text: string, ends: string): [word: string, rest: string] {
  const pattern = String.raw`^[ \t]*(?:"((?:[^"\\]|\\.)*)"[^${ends}]*|([^${ends}]*))`;
  const [whole = '', quoted, plain = ''] = new RegExp(pattern, 's').exec(text) ?? [];
  return [quoted?.replace(/\\(["\\])/g, '$1') ?? plain.replace(/(?<![ \t])[ \t]+$/, ''), text.slice(whole.length)];
}

export function partOf(option: string, field: string, folder: string): NamedPart {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(field) ?? [];
  if (name === undefined) throw new InvalidInput(`curl's --${option} needs NAME=VALUE`);
  if (option === 'form-string') return { name, content: value };
  const source = /^[@<]/.exec(value)?.[0] ?? '';
  const ends = source === '@' ? ';,' : ';';
  let [word, rest] = wordAt(value.slice(source.length), ends);
  let filename = source === '@' ? basename(word) : undefined;
  let type: string | undefined;
  for (let isInType = false; rest.startsWith(';') && !/^;\s*(headers|encoder)=/i.test(rest); ) {
    const [head = '', key = ''] = /^;[ \t]*(type=|filename=)?/i.exec(rest) ?? [];
    const [text, after] = wordAt(rest.slice(head.length), ends);
    const isFilename = /^f/i.test(key);
    if (isFilename && source !== '<') filename = text;
    else if (isInType && !isFilename) type += rest.slice(0, rest.length - after.length).trimEnd();
    else if (/^t/i.test(key)) type = text;
    isInType = !isFilename && (isInType || key !== '');
    rest = after;
  }
  if (rest !== '' || value.startsWith('('))
    throw new InvalidInput(
      "curl's --form with a list of files, nested parts, headers= or encoder= has no counterpart in a test",
    );
  const guess = typeOf(filename) ?? (source ? typeOf(word) : undefined);
  const fallback = source === '@' ? 'application/octet-stream' : undefined;
  const contentType = type ?? (filename === undefined && guess === 'text/plain' ? undefined : (guess ?? fallback));
  if (source === '@') return { name, filename, contentType, ...contentOrFile(word, folder) };
  return { name, filename, contentType, content: source ? textIn(word) : word };
}

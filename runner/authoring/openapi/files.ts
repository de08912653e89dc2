/** Brings the files that a document refers to into it, so that every `$ref` is a pointer into one value. */

import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { readFromDisk } from '../../../manifest-schema/input-files.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { RawScalar } from '../../../manifest-schema/source/raw-scalar.ts';
import { fileErrors, readText, Source, textOf } from '../../../manifest-schema/source/source.ts';
import { withSlashes } from '../../files/paths.ts';
import { type Fields, fieldsOf, isObject, mapChildren } from '../../values/values.ts';

/** The key of the root under which the other files stand, each by its path from the document's folder. */
export const filesKey = 'x-verdict-files';

/** Where a `$ref` is written, and how. */
export interface Mention {
  source: Source;
  segments: (string | number)[];
  written: string;
}

export interface Bundle {
  source: Source;
  root: Fields;
  /** The first mention of each reference, by its text in `root`. */
  mentions: Map<string, Mention>;
  /** Why a file is not in `root`. It matters only once an operation needs that file. */
  unread: Map<string, Error>;
}

/** Reads only what a manifest could: nothing from the network, hidden, or outside the repository. */
export async function bundle(file: string): Promise<Bundle> {
  const home = resolve(dirname(file));
  const nameOf = (path: string) => withSlashes(relative(home, path));
  const own = nameOf(resolve(file));
  const names = new Set([own]);
  const mentions = new Map<string, Mention>();

  function pointerFor(written: string, from: string): string {
    const [, address = '', fragment = ''] = /^([^#]*)#?(.*)$/s.exec(written) ?? [];
    if (/^[a-z][\w+.-]*:/i.test(address) || isAbsolute(address) || /^[^/]/.test(fragment)) return written;
    const name = address === '' ? from : nameOf(resolve(home, dirname(from), percentDecode(address)));
    if (name === own) return `#${fragment}`;
    names.add(name);
    return `#/${filesKey}/${encodeURIComponent(name.toWellFormed().replaceAll('~', '~0').replaceAll('/', '~1'))}${fragment}`;
  }

  async function load(source: Source, name: string): Promise<unknown> {
    const segments: Mention['segments'] = [];
    const visit = (value: unknown): unknown =>
      mapChildren(value, (child, key) => {
        if (key === '$ref' && typeof child === 'string') {
          const pointer = pointerFor(child, name);
          if (!mentions.has(pointer)) mentions.set(pointer, { source, segments: [...segments, key], written: child });
          return pointer;
        }
        segments.push(key);
        const changed = visit(child);
        segments.pop();
        return changed;
      });
    const { value, hasRawScalars } = await source.parse();
    return visit(hasRawScalars ? withPlainScalars(value, false) : value);
  }

  const source = new Source(file, readText(file));
  const root = fieldsOf(await load(source, own));
  const files = new Map<string, unknown>();
  const unread = new Map<string, Error>();
  for (const name of names) {
    if (name === own) continue;
    const shown = join(dirname(file), name);
    try {
      const bytes = readFromDisk({ name, path: resolve(home, name) }, home);
      files.set(name, await load(new Source(shown, textOf(bytes, shown)), name));
    } catch (error) {
      const { code = '', message } = error as NodeJS.ErrnoException;
      const cause = fileErrors[code] ?? message.replace("manifest's", "document's");
      unread.set(name, error instanceof InvalidInput ? error : new Error(cause));
    }
  }
  return { source, root: { ...root, [filesKey]: Object.fromEntries(files) }, mentions, unread };
}

/** An example such as `007` or `1.10` stays as typed where its schema says that it is text. */
function withPlainScalars(value: unknown, isText: boolean): unknown {
  if (value instanceof RawScalar) return isText ? value.source : value.value;
  if (!isObject(value)) return mapChildren(value, (item) => withPlainScalars(item, isText));
  const ofText = (value.type ?? fieldsOf(value.schema).type) === 'string';
  return mapChildren(value, (child, key) =>
    withPlainScalars(child, ofText && /^(x-)?examples?$|^(default|enum|const)$/.test(String(key))),
  );
}

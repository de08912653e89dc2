import type { HttpSpec } from '../../../kinds/http/definition.ts';

type Parts = NonNullable<HttpSpec['multipart']>;
type Part = Exclude<Parts[string], unknown[]>;

/** A part as it is sent: it has no `filename` or `contentType` but those given. */
export type NamedPart = Exclude<Part, string> & { name: string };

/** Parts in their order. One that its name would move, as a number or a name that comes again later, gets another key. */
export function multipartOf(parts: NamedPart[]): Parts {
  const lists = new Map<string, Part[]>();
  let key = '';
  for (const [index, { name, filename, contentType, ...source }] of parts.entries()) {
    if (name !== parts[index - 1]?.name) {
      key = name;
      for (let count = 2; lists.has(key) || /^(\d+|__proto__)$/.test(key); count++) key = `${name} ${count}`;
      lists.set(key, []);
    }
    const details = {
      ...(key !== name && { name }),
      ...(filename !== undefined && { filename, contentType: '' }),
      ...(contentType !== undefined && { contentType }),
    };
    const isPlain = Object.keys(details).length === 0;
    lists.get(key)?.push(isPlain && source.content !== undefined ? source.content : { ...details, ...source });
  }
  return Object.fromEntries(Array.from(lists, ([name, list]) => [name, list.length === 1 ? (list[0] as Part) : list]));
}

const rawPart =
  /^\r?\ncontent-disposition: *form-data; *name="([^"\\]+)"(?:; *filename="([^"\\]*)")?(?:\r?\ncontent-type: *([^\r\n]+))?\r?\n\r?\n(.*?)\r?\n$/is;

/** The fields of a multipart body, as a browser's "copy as cURL" gives it. Undefined if fields cannot say the same. */
export function partsOf(body: string, contentType: string): Parts | undefined {
  const boundary = /^multipart\/form-data; *boundary="?([^";\s]+)"?$/i.exec(contentType)?.[1];
  if (boundary === undefined) return undefined;
  const [, ...pieces] = body.split(`--${boundary}`);
  if (!pieces.pop()?.startsWith('--') || pieces.length === 0) return undefined;
  const parts: NamedPart[] = [];
  for (const piece of pieces) {
    const [, name, filename, contentType, content] = rawPart.exec(piece) ?? [];
    if (name === undefined) return undefined;
    parts.push({ name, filename, contentType, content });
  }
  return multipartOf(parts);
}

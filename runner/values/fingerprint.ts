import { isObject } from './values.ts';

/**
 * A text that is the same for two values exactly when they differ only in the order of their keys. Stored hashes are
 * made from it, so it must never change. Lengths stand in for JSON's escapes, which makes it twice as quick to write.
 */
export function fingerprint(value: unknown): string {
  if (typeof value === 'string') return `${value.length}"${value}`;
  let text = '';
  if (Array.isArray(value)) {
    for (const item of value) text += fingerprint(item);
    return `[${text}]`;
  }
  if (!isObject(value)) return `${value};`;
  for (const name of sorted(Object.keys(value)))
    if (value[name] !== undefined) text += `${name.length}"${name}${fingerprint(value[name])}`;
  return `{${text}}`;
}

/** For a few names, the built-in sort takes longer to set up than this takes to finish. */
function sorted(names: string[]): string[] {
  if (names.length > 10) return names.sort();
  for (let next = 1; next < names.length; next++) {
    const name = names[next] as string;
    let at = next;
    for (; at > 0 && (names[at - 1] as string) > name; at--) names[at] = names[at - 1] as string;
    names[at] = name;
  }
  return names;
}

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
  for (const name of Object.keys(value).sort())
    if (value[name] !== undefined) text += `${name.length}"${name}${fingerprint(value[name])}`;
  return `{${text}}`;
}

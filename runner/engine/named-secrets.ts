import { withoutAuthScheme } from '../../manifest-schema/credentials.ts';
import { cookieValues, isCookieName } from '../../manifest-schema/in-text/cookies.ts';
import type { Found } from '../../manifest-schema/in-text/reading.ts';
import { secretsIn } from '../../manifest-schema/in-text/secrets-in.ts';
import { isSensitiveName, isSensitiveNames, nameOfField } from '../../manifest-schema/secret-names.ts';
import { isObject } from '../values/values.ts';

const most = 200;
const longest = 10_000;

/** The values of sensitively named fields that are long enough to search for elsewhere. The others are added to `short`. */
export function namedSecrets(recorded: unknown, short: Set<unknown>): string[] {
  const found: string[] = [];
  const names: string[] = [];
  // Most values have no such name anywhere above them, and need no closer look.
  const visit = (value: unknown, isSuspect: boolean): void => {
    if (found.length > most) return;
    if (typeof value === 'number' || (typeof value === 'string' && value.length < 8)) {
      if (isSuspect && isSensitiveNames(names, typeof value === 'number' ? 'number' : 'field')) short.add(value);
    } else if (typeof value === 'string') {
      if (isSuspect || names.length === 1)
        found.push(...secretsOf(value, names).filter((secret) => secret.length >= 8));
    } else if (Array.isArray(value)) for (const item of value) visit(item, isSuspect);
    else if (isObject(value) && !ArrayBuffer.isView(value)) {
      const before = found.length;
      for (const key in value) {
        const name = nameOfField(value, key);
        names.push(name);
        visit(value[key], isSuspect || isSensitiveName(name));
        names.pop();
      }
      if (found.length > before) found.push(...wholesOf(found.slice(before), Object.values(value)));
    }
  };
  visit(recorded, false);
  return found;
}

function secretsOf(text: string, names: string[]): string[] {
  const name = names.at(-1) ?? '';
  const slice = ([start, end]: Found) => text.slice(start, end);
  if (text.length < longest && isSensitiveNames(names))
    return isCookieName(name) ? cookieValues(text).map(slice) : [withoutAuthScheme(text)];
  if (names.length > 1 || name !== 'body') return [];
  // A text body may have named fields too. Skip values that look like words or code: hiding them would garble other text.
  const isToken = (secret: string) => !/[\s("]|^[A-Za-z.]+$/.test(secret);
  return secretsIn(text.slice(0, 2 * longest), longest)
    .map(slice)
    .filter(isToken);
}

/** A field such as `token_last_eight` shows that a sibling that starts or ends so is a token, whatever its name. */
const wholesOf = (parts: string[], fields: unknown[]) =>
  fields.filter(
    (field): field is string =>
      typeof field === 'string' &&
      /^[\w-]{9,200}$/.test(field) &&
      parts.some((part) => part !== field && (field.startsWith(part) || field.endsWith(part))),
  );

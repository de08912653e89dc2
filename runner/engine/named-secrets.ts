import { cookieValues, isCookieName } from '../../manifest-schema/in-text/cookies.ts';
import { secretsIn } from '../../manifest-schema/in-text/secrets-in.ts';
import { isSensitiveTrail, nameOfField } from '../../manifest-schema/secret-names.ts';
import { isObject } from '../../manifest-schema/values/values.ts';

const most = 200;
const longest = 10_000;

/** The values in a record that their names give away, if they are long enough to be sought elsewhere. */
export function namedSecrets(recorded: unknown): string[] {
  const found: string[] = [];
  const names: string[] = [];
  const visit = (value: unknown): void => {
    if (found.length > most) return;
    if (typeof value === 'string') {
      if (value.length >= 8 && value.length < longest)
        found.push(...secretsOf(value, names).filter((secret) => secret.length >= 8));
    } else if (Array.isArray(value)) for (const item of value) visit(item);
    else if (isObject(value) && !ArrayBuffer.isView(value)) {
      for (const key in value) {
        names.push(nameOfField(value, key));
        visit(value[key]);
        names.pop();
      }
    }
  };
  visit(recorded);
  return found;
}

function secretsOf(text: string, names: string[]): string[] {
  const name = names.at(-1) ?? '';
  const slice = ([start, end]: [number, number, string?]) => text.slice(start, end);
  if (isSensitiveTrail(names))
    return isCookieName(name) ? cookieValues(text).map(slice) : [text.replace(/^(Bearer|Basic|Token|ApiKey) +/i, '')];
  // A body that is a text has fields too. What follows such a name in a script is code, and would garble the rest.
  return names.length === 1 && name === 'body'
    ? secretsIn(text)
        .map(slice)
        .filter((secret) => !/[\s(]/.test(secret))
    : [];
}

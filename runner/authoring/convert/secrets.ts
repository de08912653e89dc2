/** Keeps the secrets that a suite spells out, in a request or in a check, out of the manifest. */

import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { secretsIn } from '../../../manifest-schema/in-text/secrets-in.ts';
import { isSensitivePath } from '../../../manifest-schema/secret-names.ts';
import type { Assertion } from '../../../manifest-schema/types.ts';
import { isObject, mapChildren } from '../../values/values.ts';
import { isLiteralCredential, namesCredential } from '../safety/portability.ts';
import { escapeRegex } from '../safety/text.ts';
import { reference } from './references.ts';
import type { Call, Suite } from './suite.ts';
import { unique } from './variables.ts';

/** Unlike a message about a credential, or an attribute of a cookie. */
const mayBeSecret = (text: string) =>
  /^(\w+ )?[^\s\0]{6,}$/.test(text) &&
  !/^[a-z]+ [a-z]+$|^(httponly|secure|(samesite|max-age|path|domain)=.*)$/i.test(text) &&
  isLiteralCredential(text);

export function withoutSecrets({ calls, values: given }: Suite): Suite {
  const values = new Map(given);
  const taken = new Set(values.keys());
  const note = (name: string, value: string) => {
    if (![...values.values()].some((other) => other.isSecret && other.value === value))
      values.set(unique(`EXPECTED_${name.toUpperCase()}`, taken), { value, isSecret: true });
    return reference([...values].find(([, other]) => other.isSecret && other.value === value)?.[0] as string);
  };
  const hide = (value: unknown, name: string, isSecret: boolean): unknown => {
    if (typeof value === 'string') {
      if (mayBeSecret(value) && (isSecret || credentialIn(value))) return note(name, value);
      for (const [start, end, field = name] of secretsIn(value))
        if (mayBeSecret(value.slice(start, end))) note(field, value.slice(start, end));
      return value;
    }
    // In a schema, these hold the value of the property around them. A word that is searched for is not the credential.
    return mapChildren(value, (child, key) => {
      if (/^(const|enum|not|contains)$/.test(String(key)) || !isObject(value)) return hide(child, name, isSecret);
      const isTelling = isSecret && /\d/.test(JSON.stringify(child));
      if (key === 'pattern' && typeof child === 'string') return hide(inPattern(child, name, isTelling), name, false);
      return key === 'anyOf' ? hide(child, name, isTelling) : hide(child, String(key), namesCredential(String(key)));
    });
  };
  /** Only a pattern that spells a value out gives it away. */
  const inPattern = (pattern: string, name: string, isSecret: boolean) =>
    pattern.replace(/(?<=^\^?)[\w-]+(?=\$?$)/, (text) => hide(text, name, isSecret) as string);
  const inCheck = (one: Assertion): Assertion => {
    if (one.value === undefined || one.op === 'type') return one;
    // A word that is searched for, such as "Bearer", is not the credential.
    const isWord = /contains|matches/i.test(one.op) && !/\d/.test(JSON.stringify(one.value));
    const name = /\w+(?=\W*$)/.exec(one.path.replace(/(\.value)?( \|.*)?$/s, ''))?.[0] ?? 'SECRET';
    const isSecret = !isWord && isSensitivePath(one.path);
    if (!/matches/i.test(one.op)) return { ...one, value: hide(one.value, name, isSecret) };
    return { ...one, value: inPattern(String(one.value), name, isSecret) };
  };
  const checked = calls.map((call) => ({
    ...call,
    checks: call.checks.map((check) => check.map(inCheck)),
    extras: call.extras?.map(inCheck),
  }));

  // A short or plain word may be a secret and also stand in other text, where it gives nothing away.
  const known = [...values].filter(
    ([, { value, isSecret }]) => isSecret && value.length >= 6 && !/^[a-z]{0,11}$/i.test(value),
  );
  if (known.length === 0) return { calls: checked, values };
  const keys = new Map(known.map(([key, { value }]) => [value, key]));
  const pattern = new RegExp(
    `\\0\\w+\\0|${[...keys.keys()]
      .sort((a, b) => b.length - a.length)
      // A pattern has a limit on its size, and a variable may hold a whole library.
      .map((secret) => `${escapeRegex(secret.slice(0, 500))}[^]{${Math.max(secret.length - 500, 0)}}`)
      .join('|')}`,
    'g',
  );
  const replaced = <T>(value: T, by: (key: string) => string): T =>
    (typeof value === 'string'
      ? value.replace(pattern, (found) => (keys.has(found) ? by(keys.get(found) as string) : found))
      : mapChildren(value, (child, key) => replaced(child, key === 'message' ? masked : by))) as T;
  const masked = () => '***';
  const safe = checked.map(
    ({ request, checks, extras, sets, name, group, gaps, lost, ...rest }): Call => ({
      ...rest,
      ...replaced({ request, checks, extras }, reference),
      ...replaced({ name, group, gaps, lost }, masked),
      sets: sets?.map(([key, value]) => [
        key,
        values.get(key)?.isSecret && values.get(key)?.value === value ? value : replaced(value, reference),
      ]),
    }),
  );
  return { calls: safe, values };
}

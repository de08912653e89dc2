/** Keeps the secrets that a collection spells out, in a request or in a check, out of the manifest. */
import { isSensitivePath } from '../../../manifest-schema/secret-names.ts';
import type { Assertion } from '../../../manifest-schema/types.ts';
import { isObject, mapChildren } from '../../values/values.ts';
import { type Call, reference } from '../convert/suite.ts';
import { isLiteralCredential, namesCredential } from '../safety/portability.ts';
import { escaped } from './script/predicates.ts';
import type { Variables } from './variables.ts';

export function withoutSecrets(calls: Call[], variables: Variables): Call[] {
  // A script may give a credential to a variable of any name.
  for (const { request } of calls) {
    const fields = `${request.address} ${request.body ?? ''}`.matchAll(/(?<![\w-])([\w-]+)["\s]*[:=>]["\s]*(\0\w+\0)/g);
    const parts = Object.entries(request.multipart ?? {});
    for (const [name, value] of [...request.headers, ...parts, ...Array.from(fields, (found) => found.slice(1))])
      if (namesCredential(String(name))) variables.asSecret(String(value));
  }
  const hide = (value: unknown, name: string, isSecret: boolean): unknown => {
    if (typeof value === 'string')
      return isSecret && value.length >= 6 && !value.includes('\0') && isLiteralCredential(value)
        ? variables.secret(name, value)
        : value;
    // In a schema, `const` holds the value of the property around it.
    return mapChildren(value, (child, key) =>
      key === 'const' || key === 'enum' || !isObject(value)
        ? hide(child, name, isSecret)
        : hide(child, String(key), namesCredential(String(key))),
    );
  };
  const inCheck = (one: Assertion): Assertion => {
    const isSecret = /^(equals|notEquals|oneOf|schema)$/.test(one.op) && isSensitivePath(one.path);
    return one.value === undefined
      ? one
      : { ...one, value: hide(one.value, /\w+(?=\W*$)/.exec(one.path)?.[0] ?? 'SECRET', isSecret) };
  };
  const checked = calls.map((call) => ({ ...call, checks: call.checks.map((check) => check.map(inCheck)) }));

  // A short or plain word may be a secret and also stand in other text, where it gives nothing away.
  const known = [...variables.values].filter(
    ([, { value, isSecret }]) => isSecret && value.length >= 6 && !/^[a-z]{0,11}$/i.test(value),
  );
  if (known.length === 0) return checked;
  const keys = new Map(known.map(([key, { value }]) => [value, key]));
  const pattern = new RegExp(
    `\\0\\w+\\0|${[...keys.keys()]
      .sort((a, b) => b.length - a.length)
      .map(escaped)
      .join('|')}`,
    'g',
  );
  const replaced = <T>(value: T, by: (key: string) => string): T =>
    (typeof value === 'string'
      ? value.replace(pattern, (found) => (keys.has(found) ? by(keys.get(found) as string) : found))
      : mapChildren(value, (child, key) => replaced(child, key === 'message' ? masked : by))) as T;
  const masked = () => '***';
  return checked.map(({ request, checks, extras, sets, name, group, gaps, lost, ...rest }) => ({
    ...rest,
    ...replaced({ request, checks, extras }, reference),
    ...replaced({ name, group, gaps, lost }, masked),
    sets: sets?.map(([key, value]) => [key, keys.get(value) === key ? value : replaced(value, reference)]),
  }));
}

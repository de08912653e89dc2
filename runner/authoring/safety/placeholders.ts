import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { secretsIn } from '../../../manifest-schema/in-text/secrets-in.ts';
import { isSensitiveNames, nameOfField } from '../../../manifest-schema/secret-names.ts';
import { isNumeric } from '../../values/numbers.ts';
import { isObject, mapChildren } from '../../values/values.ts';
import { literal } from './text.ts';

type Hide = (name: string, credential: string) => string;

/** Foreign data as a part of a spec: its text stays text, and `hide` gives a placeholder for each credential in it. */
export function withPlaceholders<T>(value: T, hide: Hide, isSecret: (text: string) => boolean = () => false): T {
  const visit = (item: unknown, names: string[]): unknown => {
    const name = names.at(-1) ?? '';
    if (isNumeric(item)) return isSensitiveNames(names, 'number') ? hide(name, String(item)) : item;
    if (typeof item !== 'string')
      return mapChildren(item, (child, key) =>
        visit(child, isObject(item) ? [...names, nameOfField(item, String(key))] : names),
      );
    const isWhole = isSensitiveNames(names, 'request') || credentialIn(item) || isSecret(item);
    return item !== '' && isWhole ? hide(name, item) : withinText(item, name, hide);
  };
  return visit(value, []) as T;
}

/** A field may hold JSON, XML or an address, with fields of its own. */
export function withinText(text: string, field: string, hide: Hide): string {
  let result = '';
  let copied = 0;
  for (const [start, end, name = field] of secretsIn(text).sort((a, b) => a[0] - b[0] || b[1] - a[1])) {
    if (end <= copied || start === end) continue;
    result += literal(text.slice(copied, start)) + hide(name, text.slice(Math.max(start, copied), end));
    copied = end;
  }
  return result + literal(text.slice(copied));
}

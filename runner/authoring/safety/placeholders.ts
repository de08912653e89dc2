import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { mapChildren } from '../../../manifest-schema/values/values.ts';
import { namesCredential } from './portability.ts';
import { literal } from './text.ts';

/** Foreign data as a part of a spec: its text stays text, and `hide` gives a placeholder for each credential in it. */
export function withPlaceholders<T>(
  value: T,
  hide: (name: string, credential: string) => string,
  isSecret: (text: string) => boolean = () => false,
): T {
  const visit = (item: unknown, name: string): unknown => {
    if (typeof item !== 'string')
      return mapChildren(item, (child, key) => visit(child, typeof key === 'string' ? key : name));
    return item !== '' && (namesCredential(name) || credentialIn(item) || isSecret(item))
      ? hide(name, item)
      : literal(item);
  };
  return visit(value, '') as T;
}

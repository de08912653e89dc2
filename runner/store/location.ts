/** Where a store is: the path of a SQLite file, or a PostgreSQL URL. */

import { Resolver } from '../../environments/resolver.ts';

export const isPostgres = (location: string) => /^postgres(ql)?:\/\//i.test(location);

/** The passwords in a location, also in one that is too malformed to parse. */
export function storeSecrets(location: string): string[] {
  const resolver = new Resolver({}, '.');
  resolver.keepSecretsOfUrl(location);
  resolver.keepSecret(/\/\/[^:/]*:(.+)@/s.exec(location)?.[1]);
  return [...resolver.secrets];
}

/** A location as it may be shown. */
export const storeName = (location: string) =>
  location.includes('://') ? location.replace(/\/\/.*@/s, '//').replace(/\?.*/s, '') : location;

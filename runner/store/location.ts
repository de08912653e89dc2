import type { Variables } from '../../environments/environment.ts';
import { Resolver } from '../../environments/resolver.ts';
import { databaseUrlProblem } from '../../kinds/sql/postgres/url.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';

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

/** Throws `InvalidInput` for a location that could never be opened. */
export function checkStoreLocation(location: string, variables: Variables): void {
  if (!location || (/^[a-z][\w+]+:\/|password=/i.test(location) && !isPostgres(location)))
    throw new InvalidInput('a store is the path of a SQLite file, or a postgres:// URL');
  const problem = isPostgres(location) && databaseUrlProblem(location, variables);
  if (problem) throw new InvalidInput(`the store cannot be used: ${problem}`);
}

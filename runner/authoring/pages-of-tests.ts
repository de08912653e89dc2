import type { Environment } from '../../environments/environment.ts';
import type { Address } from '../../kinds/definition.ts';
import type { HttpTarget } from '../../kinds/http/target.ts';
import { addressesOf } from '../../manifest-schema/tests.ts';
import type { Test } from '../../manifest-schema/types.ts';

/** Undefined for a whole URL. */
export function pathOpenedBy({ target = '', path, url }: Omit<Address, 'at'>, { targets }: Environment) {
  if (url !== undefined) return undefined;
  return (path ?? (targets.get(target) as HttpTarget | undefined)?.view ?? '').replace(/^\/?/, '/');
}

/** The paths of the pages that some tests open, on one target or on any. */
export function pagesOf(tests: Test[], environment: Environment, only?: string): string[] {
  const paths = tests
    .flatMap(({ steps }) => steps)
    .filter(({ definition }) => definition.opensPages)
    .flatMap((step) => addressesOf(step).slice(1))
    .filter(({ target }) => only === undefined || target === only)
    .flatMap((address) => pathOpenedBy(address, environment) ?? []);
  return [...new Set(paths)];
}

import type { Environment } from '../../environments/environment.ts';
import type { HttpTarget } from '../../kinds/http/target.ts';
import { addressesOf } from '../../manifest-schema/tests.ts';
import type { Test } from '../../manifest-schema/types.ts';

/** The paths of the pages that some tests open, on one target or on any. */
export function pagesOf(tests: Test[], { targets }: Environment, only?: string): string[] {
  const paths = tests
    .flatMap(({ steps }) => steps)
    .filter(({ definition }) => definition.opensPages)
    .flatMap((step) => addressesOf(step).slice(1))
    .filter(({ target, url }) => url === undefined && (only === undefined || target === only))
    .map(({ target = '', path }) => path ?? (targets.get(target) as HttpTarget | undefined)?.view ?? '/');
  return [...new Set(paths.map((path) => (path.startsWith('/') ? path : `/${path}`)))];
}

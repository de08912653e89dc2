/** Removes a test or an environment from health and uptime. Its runs stay as history. */
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { didYouMean } from '../../manifest-schema/suggest.ts';
import { forgetTests } from '../health/fold.ts';
import { scopeText } from '../health/scope.ts';
import type { Scope } from '../health/types.ts';
import { recordLapsed } from './active-runs.ts';
import { superseding } from './outbox.ts';
import { changeScope, readScope } from './scopes.ts';
import { type Queries, scopeId } from './tables.ts';
import { forgetUptime } from './uptime-log.ts';

/** Without keys, the whole scope. Throws `InvalidInput` for what the store does not hold. */
export async function forget(queries: Queries, scope: Scope, keys?: string[]): Promise<void> {
  await recordLapsed(queries, () => false, scope);
  const { head, tests } = await readScope(queries, scope);
  if (head.version === 0) throw new InvalidInput(`the store holds nothing of ${scopeText(scope)}`);
  const unknown = keys?.find((key) => !tests.has(key));
  if (unknown !== undefined)
    throw new InvalidInput(`${scopeText(scope)} has no test "${unknown}"${didYouMean(unknown, tests.keys())}`);
  await forgetUptime(queries, scope, keys);
  if (keys) return changeScope(queries, scope, ({ state }) => forgetTests(state, keys));
  await superseding(queries, scope).execute();
  await queries.deleteFrom('verdict_schedule').where('scope', '=', scopeId(scope)).execute();
  await queries.deleteFrom('verdict_breaks').where('scope', '=', scopeId(scope)).execute();
  await queries.deleteFrom('verdict_scopes').where('id', '=', scopeId(scope)).execute();
}

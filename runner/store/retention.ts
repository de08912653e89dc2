import type { Scope } from '../health/types.ts';
import { undelivered } from './outbox.ts';
import { readScope } from './scopes.ts';
import { type Queries, runKey, scopeId } from './tables.ts';

const runsAtOnce = 100;

/** Deletes a batch of a scope's runs before a time, except those that health refers to. True if more are left. */
export async function deleteBefore(queries: Queries, scope: Scope, time: number): Promise<boolean> {
  const id = scopeId(scope);
  await deleteAlerts(queries, id, time);
  const old = await queries
    .selectFrom('verdict_runs')
    .select(['seq', 'id'])
    .where('scope', '=', id)
    .where('at', '<', time)
    .where('summary', 'is not', null)
    .execute();
  if (old.length === 0) return false;

  const { head, tests } = await readScope(queries, scope);
  const ofTests = [...tests.values()].flatMap(({ newest, skip, lastPass, firstFailure }) => [
    newest ?? skip,
    lastPass,
    firstFailure,
  ]);
  const pointers = [...ofTests, ...head.crashes, head.latestRun];
  const kept = new Set([...new Set(pointers.flatMap((pointer) => pointer?.runId ?? []))].map(runKey));
  const expired = old.filter((run) => !kept.has(run.id)).map((run) => run.seq);
  const runs = expired.slice(0, runsAtOnce);
  if (runs.length === 0) return false;
  await queries
    .deleteFrom('verdict_evidence')
    .where('sha256', 'in', queries.selectFrom('verdict_run_evidence').select('sha256').where('run', 'in', runs))
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom('verdict_run_evidence')
            .select('run')
            .whereRef('verdict_run_evidence.sha256', '=', 'verdict_evidence.sha256')
            .where('run', 'not in', runs),
        ),
      ),
    )
    .execute();
  await queries.deleteFrom('verdict_run_evidence').where('run', 'in', runs).execute();
  await queries.deleteFrom('verdict_results').where('run', 'in', runs).execute();
  await queries.deleteFrom('verdict_runs').where('seq', 'in', runs).execute();
  return expired.length > runs.length;
}

/** Deletes the alerts up to the last that was delivered before a time, except those that a channel still waits for. */
async function deleteAlerts(queries: Queries, scope: string, time: number): Promise<void> {
  const last = await queries
    .selectFrom('verdict_alerts')
    .innerJoin('verdict_deliveries', 'alert', 'id')
    .select(({ fn }) => fn.max('id').as('id'))
    .where('verdict_alerts.scope', '=', scope)
    .where('state', '=', 'delivered')
    .where('at', '<', time)
    .executeTakeFirst();
  if (!last?.id) return;
  const awaited = undelivered(queries).select('alert').where('scope', '=', scope);
  const deleted = queries.deleteFrom('verdict_alerts').where('scope', '=', scope).where('id', '<=', last.id);
  await deleted.where('id', 'not in', awaited).execute();
  await queries
    .deleteFrom('verdict_deliveries')
    .where('scope', '=', scope)
    .where('alert', '<=', last.id)
    .where('alert', 'not in', queries.selectFrom('verdict_alerts').select('id').where('scope', '=', scope))
    .execute();
}

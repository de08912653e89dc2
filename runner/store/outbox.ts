/** The feed of alerts, which is also the queue of messages for Slack. */
import type { Selectable } from 'kysely';
import type { Fold } from '../health/fold.ts';
import type { Alert, Scope } from '../health/views.ts';
import { type Database, type Queries, scopeId, type Tables } from './tables.ts';

const reasonsKept = 20;

export async function fileAlert(
  queries: Queries,
  { project, environment }: Scope,
  fold: Fold,
  { type, failing, cause }: Pick<Alert, 'type' | 'failing' | 'cause'>,
  at: number,
): Promise<void> {
  const reasons = failing.slice(0, reasonsKept).map((key) => {
    const test = fold.tests.get(key);
    return { key, requirement: test?.requirement, message: test?.newest?.message ?? test?.newest?.verdict };
  });
  const body = JSON.stringify({ type, project, environment, failing, at: new Date(at).toISOString(), reasons, cause });
  await queries
    .insertInto('verdict_alerts')
    .values({ scope: scopeId({ project, environment }), at, body, state: 'pending', attempts: 0, held_until: 0 })
    .execute();
}

export function alertOf({ id, body, state, attempts, error }: Selectable<Tables['verdict_alerts']>): Alert {
  return { id, ...JSON.parse(body), delivery: { state, attempts, error: error ?? undefined } };
}

/** How an attempt to send an alert ended. `pauseMs` keeps every process from trying again too soon. */
export type Attempt = { state: 'delivered' } | { state: 'pending' | 'refused'; error: string; pauseMs?: number };

export class Outbox {
  constructor(readonly database: Database) {}

  /** The ids of the scopes that have an alert to send. */
  async waitingScopes(): Promise<Set<string>> {
    const query = this.database.read.selectFrom('verdict_alerts').select('scope').distinct();
    return new Set((await query.where('state', '=', 'pending').execute()).map((row) => row.scope));
  }

  /** Takes a scope's oldest unsent alert for `holdMs`. Gives a time if it is held until then, and nothing if there is none. */
  async claim(scope: Scope, holdMs: number): Promise<Alert | number | undefined> {
    const oldest = (queries: Queries) =>
      queries
        .selectFrom('verdict_alerts')
        .selectAll()
        .where('state', '=', 'pending')
        .where('scope', '=', scopeId(scope))
        .orderBy('id')
        .limit(1)
        .executeTakeFirst();
    const seen = await oldest(this.database.read);
    if (!seen || seen.held_until > Date.now()) return seen?.held_until;
    return this.database.write(async (queries) => {
      const row = await oldest(queries);
      if (!row || row.held_until > Date.now()) return row?.held_until;
      const held = { held_until: Date.now() + holdMs, attempts: row.attempts + 1 };
      await queries.updateTable('verdict_alerts').set(held).where('id', '=', row.id).execute();
      return alertOf(row);
    });
  }

  async settle(alert: Alert, attempt: Attempt): Promise<void> {
    const { error = null, pauseMs } = attempt.state === 'delivered' ? {} : attempt;
    await this.database.write(async (queries) => {
      await queries
        .updateTable('verdict_alerts')
        .set({ state: attempt.state, error, held_until: pauseMs ? Date.now() + pauseMs : 0 })
        .where('id', '=', alert.id)
        .where('state', '=', 'pending')
        .execute();
      const id = scopeId(alert);
      const row = await queries
        .selectFrom('verdict_scopes')
        .select('head')
        .where('id', '=', id)
        .executeTakeFirstOrThrow();
      const head = JSON.parse(row.head);
      const changed = JSON.stringify({ ...head, hasWebhook: true, version: head.version + 1 });
      await queries.updateTable('verdict_scopes').set({ head: changed }).where('id', '=', id).execute();
    });
  }
}

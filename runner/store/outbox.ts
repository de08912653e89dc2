/** The feed of alerts, which is also the queue of messages for Slack. */
import type { Selectable } from 'kysely';
import { summaryOf } from '../health/summary.ts';
import { currentStateAlert } from '../health/transitions.ts';
import type { Alert, Scope } from '../health/types.ts';
import { readScope } from './scopes.ts';
import { type Database, type Queries, scopeId, storeNow, type Tables } from './tables.ts';

const unsentStates = ['none', 'pending', 'refused'] as const;

export function alertOf({ id, body, state, attempts, error }: Selectable<Tables['verdict_alerts']>): Alert {
  return { id, ...JSON.parse(body), delivery: { state, attempts, error: error ?? undefined } };
}

/** How an attempt to send an alert ended. `pauseMs` keeps every process from trying again too soon. */
export type DeliveryOutcome =
  { state: 'delivered' } | { state: 'pending' | 'refused'; error: string; pauseMs?: number };

/** The undelivered alerts that are newer than their scope's last delivered one. */
const undelivered = (queries: Queries) =>
  queries
    .selectFrom('verdict_alerts')
    .where('state', 'in', unsentStates)
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom('verdict_alerts as later')
            .select('later.id')
            .where('later.state', '=', 'delivered')
            .whereRef('later.scope', '=', 'verdict_alerts.scope')
            .whereRef('later.id', '>', 'verdict_alerts.id'),
        ),
      ),
    );

export class Outbox {
  constructor(readonly database: Database) {}

  /** The number of undelivered alerts, by scope id. */
  async backlogs(): Promise<Map<string, number>> {
    const query = undelivered(this.database.read).select(({ fn }) => ['scope', fn.countAll().as('count')]);
    return new Map((await query.groupBy('scope').execute()).map((row) => [row.scope, Number(row.count)]));
  }

  /** Locks a scope's next alert for `holdMs` and returns it. If it is locked already, returns the time to wait. */
  async claim(scope: Scope, holdMs: number): Promise<Alert | number | undefined> {
    const look = async (queries: Queries) => {
      const query = undelivered(queries).select(['id', 'state', 'held_until']).where('scope', '=', scopeId(scope));
      const rows = await query.orderBy('id').execute();
      const now = rows.length > 0 ? await storeNow(queries) : 0;
      return { rows, now, waitMs: rows.reduce((latest, row) => Math.max(latest, row.held_until), 0) - now };
    };
    const seen = await look(this.database.read);
    if (seen.rows.length === 0 || seen.waitMs > 0) return seen.waitMs > 0 ? seen.waitMs : undefined;
    return this.database.write(async (queries) => {
      const { rows, now, waitMs } = await look(queries);
      // After a temporary failure, send alerts in order. If the channel was missing or refused, send only the latest.
      const isBehind = rows.some(({ state }) => state !== 'pending');
      const next = rows.at(isBehind ? -1 : 0);
      if (!next || waitMs > 0) return next && waitMs;
      const state = isBehind ? await readScope(queries, scope) : undefined;
      const present = state && currentStateAlert(state, summaryOf(state, now));
      if (state && !present) return void (await supersede(queries, scope, next.id));
      const row = await queries
        .updateTable('verdict_alerts')
        .set((row) => ({ held_until: now + holdMs, attempts: row('attempts', '+', 1) }))
        .where('id', '=', next.id)
        .returningAll()
        .executeTakeFirstOrThrow();
      const alert = alertOf(row);
      return present && present.type !== alert.type
        ? { ...alert, cause: undefined, unchecked: undefined, ...present }
        : alert;
    });
  }

  async settle(alert: Alert, attempt: DeliveryOutcome): Promise<void> {
    const { error = null, pauseMs } = attempt.state === 'delivered' ? {} : attempt;
    await this.database.write(async (queries) => {
      // Keep a refused alert refused, so that the channel gets the current state once it works again.
      const state = attempt.state === 'pending' && alert.delivery.state === 'refused' ? 'refused' : attempt.state;
      await queries
        .updateTable('verdict_alerts')
        .set({ state, error, held_until: pauseMs ? (await storeNow(queries)) + pauseMs : 0 })
        .where('id', '=', alert.id)
        .where('state', '!=', 'delivered')
        .execute();
      if (state === 'delivered') await supersede(queries, alert, alert.id);
      const id = scopeId(alert);
      const row = await queries.selectFrom('verdict_scopes').select('head').where('id', '=', id).executeTakeFirst();
      if (!row) return;
      const head = JSON.parse(row.head);
      const changed = JSON.stringify({ ...head, hasWebhook: true, version: head.version + 1 });
      await queries.updateTable('verdict_scopes').set({ head: changed }).where('id', '=', id).execute();
    });
  }
}

export const supersede = (queries: Queries, scope: Scope, upToId = 2 ** 31 - 1) =>
  queries
    .updateTable('verdict_alerts')
    .set({ state: 'superseded' })
    .where('scope', '=', scopeId(scope))
    .where('id', '<=', upToId)
    .where('state', 'in', unsentStates)
    .execute();

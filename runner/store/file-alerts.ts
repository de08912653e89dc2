/** Files the alerts that a change of a scope owes to the feed and to each channel. */

import type { Recipient } from '../../environments/environment.ts';
import type { AlertContent } from '../health/alert.ts';
import { silencesAt } from '../health/audience.ts';
import { defaultPolicy, situationOf } from '../health/situation.ts';
import type { HealthSummary } from '../health/summary.ts';
import { type Announced, concerns, nothingAnnounced, transitions } from '../health/transitions.ts';
import { undelivered } from './outbox.ts';
import type { ScopeChange } from './scopes.ts';
import { type Queries, scopeId } from './tables.ts';

/** What a channel was told is kept after it leaves the policy, as it may only lack its variable on one machine. */
const mostChannelsRemembered = 200;

export async function fileAlerts(queries: Queries, change: ScopeChange, summary: HealthSummary): Promise<void> {
  const { state, now, isProvisional } = change;
  const { head } = state;
  const { policy = defaultPolicy } = head;
  const silences = silencesAt(head.silences, now);
  const defersStale = summary.stale && (isProvisional ?? (await hasOpenRun(queries, scopeId(head))));
  const situation = situationOf({ state, summary, now, defersStale }, policy, silences);
  const dueTimes = [situation.holdsChangeAt];
  const file = filer(queries, change);
  const tell = async (before: Announced, channel?: Recipient): Promise<Announced> => {
    const { alerts, announced, remindAt } = transitions(before, situation, channel ?? {});
    dueTimes.push(remindAt);
    if (isProvisional && !alerts.some(({ type }) => type === 'went-red' || type === 'crashed')) return before;
    for (const alert of alerts) if (concerns(alert, channel)) await file(alert, channel);
    return announced;
  };
  state.announced = await tell(state.announced);
  for (const channel of policy.channels) {
    const before = state.heard.get(channel.id) ?? nothingAnnounced;
    state.heard.delete(channel.id);
    state.heard.set(channel.id, await tell(before, channel));
  }
  state.heard = new Map([...state.heard].slice(-mostChannelsRemembered));
  const dueAt = Math.min(...dueTimes);
  Object.assign(head, { silences, alertsDueAt: Number.isFinite(dueAt) ? dueAt : undefined });
}

/** Readers that are told the same share one row, so a channel that hears everything gets the feed's own alert. */
function filer(queries: Queries, { state: { head }, now }: ScopeChange) {
  const { project, environment } = head;
  const scope = scopeId(head);
  const ids = new Map<string, number>();
  return async ({ type, failing, ...details }: AlertContent, channel?: Recipient): Promise<void> => {
    if (channel && type === 'reminder' && !details.resolves) {
      const waiting = undelivered(queries).where('scope', '=', scope).where('channel', '=', channel.id);
      if (await waiting.select('alert').executeTakeFirst()) return;
    }
    const body = JSON.stringify({ type, project, environment, failing, at: new Date(now).toISOString(), ...details });
    let alert = ids.get(body);
    if (alert === undefined) {
      const row = { scope, at: now, body, beside: channel ? await newestInFeed(queries, scope) : null };
      alert = (await queries.insertInto('verdict_alerts').values(row).returning('id').executeTakeFirstOrThrow()).id;
      ids.set(body, alert);
    }
    if (!channel) return;
    await queries
      .insertInto('verdict_deliveries')
      .values({ alert, scope, channel: channel.id, name: channel.name, state: 'pending', attempts: 0, held_until: 0 })
      .execute();
  };
}

async function newestInFeed(queries: Queries, scope: string): Promise<number> {
  const feed = queries.selectFrom('verdict_alerts').select('id').where('scope', '=', scope).where('beside', 'is', null);
  return (await feed.orderBy('id', 'desc').limit(1).executeTakeFirst())?.id ?? 0;
}

async function hasOpenRun(queries: Queries, scope: string): Promise<boolean> {
  const open = queries
    .selectFrom('verdict_open_runs')
    .innerJoin('verdict_runs', 'verdict_runs.seq', 'verdict_open_runs.seq');
  return (await open.select('scope').where('scope', '=', scope).executeTakeFirst()) !== undefined;
}

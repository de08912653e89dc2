/** The messages that wait for each channel. Every channel of every scope has a queue of its own. */
import type { DeliveryOutcome, Message, Trouble } from '../health/alert.ts';
import type { Scope } from '../health/types.ts';
import { groupBy } from '../values/grouping.ts';
import { type Database, type Queries, scopeId, storeNow } from './tables.ts';

const unsentStates = ['pending', 'refused'] as const;

export interface Backlog {
  /** The channel's id. */
  channel: string;
  count: number;
  error?: string;
}

/** The deliveries that are not made, and are newer than their channel's last that was. */
export const undelivered = (queries: Queries) =>
  queries
    .selectFrom('verdict_deliveries')
    .where('state', 'in', unsentStates)
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom('verdict_deliveries as later')
            .select('later.alert')
            .where('later.state', '=', 'delivered')
            .whereRef('later.scope', '=', 'verdict_deliveries.scope')
            .whereRef('later.channel', '=', 'verdict_deliveries.channel')
            .whereRef('later.alert', '>', 'verdict_deliveries.alert'),
        ),
      ),
    );

export class Outbox {
  constructor(readonly database: Database) {}

  /** By scope id. */
  async backlogs(): Promise<Map<string, Backlog[]>> {
    const rows = await undelivered(this.database.read)
      .select(({ fn }) => ['scope', 'channel', fn.countAll().as('count'), fn.max('error').as('error')])
      .groupBy(['scope', 'channel'])
      .execute();
    const backlogs = rows.map((row) => ({ ...row, count: Number(row.count), error: row.error ?? undefined }));
    return groupBy(backlogs, ({ scope }) => scope);
  }

  /** Locks a channel's next message for `holdMs` and returns it. If it is locked already, returns the time to wait. */
  async claim(scope: Scope, channel: string, holdMs: number): Promise<Message | number | undefined> {
    const look = async (queries: Queries) => {
      const queue = undelivered(queries).where('scope', '=', scopeId(scope)).where('channel', '=', channel);
      const rows = await queue.select(['alert', 'state', 'held_until']).orderBy('alert').execute();
      const now = rows.length > 0 ? await storeNow(queries) : 0;
      return { rows, now, waitMs: rows.reduce((latest, row) => Math.max(latest, row.held_until), 0) - now };
    };
    const seen = await look(this.database.read);
    if (seen.rows.length === 0 || seen.waitMs > 0) return seen.waitMs > 0 ? seen.waitMs : undefined;
    return this.database.write(async (queries) => {
      const { rows, now, waitMs } = await look(queries);
      if (rows.length === 0 || waitMs > 0) return waitMs > 0 ? waitMs : undefined;
      // After a temporary failure, messages go in order. A channel that has refused is told only the present state.
      const due = rows.some(({ state }) => state === 'refused') ? rows.slice(-mostMerged) : rows.slice(0, 1);
      const ids = due.map(({ alert }) => alert);
      const bodies = await queries
        .selectFrom('verdict_alerts')
        .selectAll()
        .where('id', 'in', ids)
        .orderBy('id')
        .execute();
      const message = merged(bodies.map(({ id, body }) => ({ id, ...JSON.parse(body) })));
      await queries
        .updateTable('verdict_deliveries')
        .set((row) => ({ held_until: now + holdMs, attempts: row('attempts', '+', 1) }))
        .where('alert', '=', message.id)
        .where('channel', '=', channel)
        .execute();
      return message;
    });
  }

  async settle(message: Message, channel: string, attempt: DeliveryOutcome): Promise<void> {
    const { error = null } = attempt;
    const pauseMs = attempt.state === 'delivered' ? undefined : attempt.pauseMs;
    const id = scopeId(message);
    await this.database.write(async (queries) => {
      const row = queries
        .updateTable('verdict_deliveries')
        .where('alert', '=', message.id)
        .where('channel', '=', channel);
      // A refused message stays refused, so that the channel gets the present state once it works again.
      const state = attempt.state === 'pending' ? undefined : attempt.state;
      await row
        .set({ state, error, held_until: pauseMs ? (await storeNow(queries)) + pauseMs : 0 })
        .where('state', '!=', 'delivered')
        .execute();
      if (state === 'delivered')
        await superseding(queries, message).where('channel', '=', channel).where('alert', '<', message.id).execute();
      const scope = await queries.selectFrom('verdict_scopes').select('head').where('id', '=', id).executeTakeFirst();
      if (!scope) return;
      const head = JSON.parse(scope.head);
      const changed = JSON.stringify({ ...head, version: head.version + 1 });
      await queries.updateTable('verdict_scopes').set({ head: changed }).where('id', '=', id).execute();
    });
  }
}

const mostMerged = 100;

/** The last of some messages that tells the state, for a reader who has seen none of them. */
function merged(messages: Message[]): Message {
  const last = messages.findLast(({ type }) => type !== 'flapping') ?? (messages[0] as Message);
  if (last === messages[0]) return last;
  const resolves = new Set<Trouble>();
  for (const { type, failing, resolves: ended = [] } of messages.filter(({ id }) => id <= last.id)) {
    for (const trouble of ended) resolves.add(trouble);
    if (failing.length > 0) resolves.delete('failing');
    if (type === 'crashed' || type === 'went-stale') resolves.delete('unchecked');
  }
  const isRed = last.failing.length > 0 && last.type !== 'crashed' && last.type !== 'went-stale';
  return { ...last, type: isRed ? 'went-red' : last.type, resolves: resolves.size > 0 ? [...resolves] : undefined };
}

export const superseding = (queries: Queries, scope: Scope) =>
  queries
    .updateTable('verdict_deliveries')
    .set({ state: 'superseded' })
    .where('scope', '=', scopeId(scope))
    .where('state', 'in', unsentStates);

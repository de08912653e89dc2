/**
 * Uptime is kept as a log of events, and a summary of each day. Recording only appends to the log; the summaries catch
 * up in batches. The log is what lets a day be summed again when a result arrives late.
 */
import type { Scope } from '../health/types.ts';
import { Durations, type PackedDurations } from '../uptime/durations.ts';
import { advance, inOrder, type Position, startOf, type TestEvent, type Turn } from '../uptime/timeline.ts';
import { dayOf, windows } from '../uptime/types.ts';
import { groupBy } from '../values/grouping.ts';
import { type Queries, scopeId } from './tables.ts';

export type DayEntry = [key: string, turns: Turn[], durations: PackedDurations];
type PackedEvent = [string, number, TestEvent['kind'], ...(number | string | null | undefined)[]];

const mostWaiting = 20;
/** Enough for the longest window, and for the results before it that set its spacing. */
export const daysKept = windows['90d'] + 20;
/** The row that holds the positions at the end of the days that were deleted. */
const dayBeforeAll = -1e9;

const pack = (events: TestEvent[]) =>
  JSON.stringify(
    events.map(({ key, at, kind, ms, holdMs, spec, reason }) =>
      (spec ?? reason) === undefined ? [key, at, kind, ms, holdMs] : [key, at, kind, ms, holdMs, spec, reason],
    ),
  );

const unpack = (text: string) =>
  (JSON.parse(text) as PackedEvent[]).map(
    ([key, at, kind, ms, holdMs, spec, reason]) =>
      ({
        key,
        at,
        kind,
        ms: ms ?? undefined,
        holdMs: holdMs ?? undefined,
        spec: spec ?? undefined,
        reason,
      }) as TestEvent,
  );

const logOf = (queries: Queries, id: string) => queries.selectFrom('verdict_uptime_log').where('scope', '=', id);
export const daysOf = (queries: Queries, id: string) =>
  queries.selectFrom('verdict_uptime_days').where('scope', '=', id);

/** The day of each row of the log that no summary has yet. */
export const waitingDays = async (queries: Queries, id: string) =>
  (await logOf(queries, id).select('day').where('summed', '=', 0).execute()).map(({ day }) => day);

export async function eventsOn(queries: Queries, id: string, day: number, onlyWaiting = false): Promise<TestEvent[]> {
  const query = logOf(queries, id).select('events').where('day', '=', day);
  const rows = await (onlyWaiting ? query.where('summed', '=', 0) : query).execute();
  return rows.flatMap(({ events }) => unpack(events));
}

export const positionsOf = (text = '[]') => new Map<string, Position>(JSON.parse(text));

export async function positionsBefore(queries: Queries, id: string, day: number): Promise<string | undefined> {
  const query = daysOf(queries, id).select('positions').where('day', '<', day).orderBy('day', 'desc').limit(1);
  return (await query.executeTakeFirst())?.positions;
}

export async function logEvents(queries: Queries, scope: Scope, events: TestEvent[], now: number): Promise<void> {
  if (events.length === 0) return;
  const id = scopeId(scope);
  for (const [day, ofDay] of groupBy(events, ({ at }) => String(dayOf(at))))
    await queries
      .insertInto('verdict_uptime_log')
      .values({ scope: id, day: Number(day), summed: 0, events: pack(ofDay) })
      .execute();
  if ((await waitingDays(queries, id)).length >= mostWaiting) await catchUp(queries, id, now);
}

/** Brings a scope's summaries up to date with its log. Call it in a transaction. */
export async function catchUp(queries: Queries, id: string, now: number): Promise<void> {
  const waiting = new Set(await waitingDays(queries, id));
  if (waiting.size === 0) return;
  const later = await daysOf(queries, id)
    .select('day')
    .where('day', '>=', Math.min(...waiting))
    .execute();
  let hasNewStart = false;
  for (const day of [...new Set([...waiting, ...later.map((row) => row.day)])].sort((a, b) => a - b))
    if (hasNewStart || waiting.has(day)) hasNewStart = await sumDay(queries, id, day, hasNewStart);
  await queries
    .updateTable('verdict_uptime_log')
    .set({ summed: 1 })
    .where('scope', '=', id)
    .where('summed', '=', 0)
    .execute();
  await deleteDaysBefore(queries, id, dayOf(now) - daysKept);
}

/** Adds to a day's summary where it can, and otherwise makes it afresh. True if that changed how the day ends. */
async function sumDay(queries: Queries, id: string, day: number, hasNewStart: boolean): Promise<boolean> {
  const row = await daysOf(queries, id).selectAll().where('day', '=', day).executeTakeFirst();
  let positions = positionsOf(row?.positions);
  const isLate = (event: TestEvent) => inOrder(event, positions.get(event.key) ?? event) < 0;
  let events = row && !hasNewStart ? await eventsOn(queries, id, day, true) : undefined;
  let entries: DayEntry[] = [];
  if (row && events && !events.some(isLate)) entries = JSON.parse(row.tests);
  else {
    positions = positionsOf(await positionsBefore(queries, id, day));
    // Only an event from before the days that are kept can still be late.
    events = (await eventsOn(queries, id, day)).filter((event) => !isLate(event));
  }
  const tests = new Map(entries.map((entry) => [entry[0], entry]));
  for (const [key, ofTest] of groupBy(events, (event) => event.key)) {
    const [, turns = [], packed] = tests.get(key) ?? [];
    const durations = new Durations().merge(packed);
    for (const event of ofTest.sort(inOrder)) {
      const position = positions.get(key) ?? startOf(event);
      positions.set(key, position);
      advance(position, event, turns);
      if (event.ms !== undefined) durations.add(event.ms);
    }
    tests.set(key, [key, turns, durations.packed()]);
  }
  const sorted = [...positions].sort(([a], [b]) => (a < b ? -1 : 1));
  const summary = { tests: JSON.stringify([...tests.values()]), positions: JSON.stringify(sorted) };
  await saveDay(queries, id, day, summary);
  return summary.positions !== row?.positions;
}

const saveDay = (queries: Queries, scope: string, day: number, summary: { tests: string; positions: string }) =>
  queries
    .insertInto('verdict_uptime_days')
    .values({ scope, day, ...summary })
    .onConflict((conflict) =>
      conflict.columns(['scope', 'day']).doUpdateSet(({ ref }) => ({
        tests: ref('excluded.tests'),
        positions: ref('excluded.positions'),
      })),
    )
    .execute();

async function deleteDaysBefore(queries: Queries, id: string, day: number): Promise<void> {
  const old = daysOf(queries, id).select('positions').where('day', '>', dayBeforeAll).where('day', '<', day);
  const last = await old.orderBy('day', 'desc').limit(1).executeTakeFirst();
  if (!last) return;
  for (const table of uptimeTables)
    await queries.deleteFrom(table).where('scope', '=', id).where('day', '<', day).execute();
  await saveDay(queries, id, dayBeforeAll, { tests: '[]', positions: last.positions });
}

const uptimeTables = ['verdict_uptime_log', 'verdict_uptime_days'] as const;

/** Without keys, all of the scope's. */
export async function forgetUptime(queries: Queries, scope: Scope, keys?: string[]): Promise<void> {
  const id = scopeId(scope);
  if (!keys) {
    for (const table of uptimeTables) await queries.deleteFrom(table).where('scope', '=', id).execute();
    return;
  }
  const forgotten = new Set(keys);
  // Every stored list has entries that start with a key.
  const without = (text: string) =>
    JSON.stringify((JSON.parse(text) as [string][]).filter(([key]) => !forgotten.has(key)));
  for (const { day } of await daysOf(queries, id).select('day').execute()) {
    const row = await daysOf(queries, id).selectAll().where('day', '=', day).executeTakeFirstOrThrow();
    await saveDay(queries, id, day, { tests: without(row.tests), positions: without(row.positions) });
  }
  for (const { day } of await logOf(queries, id).select('day').distinct().execute())
    for (const { seq, events } of await logOf(queries, id).select(['seq', 'events']).where('day', '=', day).execute()) {
      const rest = without(events);
      if (rest !== events)
        await queries.updateTable('verdict_uptime_log').set({ events: rest }).where('seq', '=', seq).execute();
    }
}

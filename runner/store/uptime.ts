/** Reads uptime from the summaries of a window's days. It never reads a run. */
import type { Scope } from '../health/types.ts';
import { Durations } from '../uptime/durations.ts';
import { sumsOver, type Timeline } from '../uptime/sums.ts';
import { lapseBefore } from '../uptime/timeline.ts';
import { dayMs, dayOf, type UptimeDetail, type UptimeReport, type UptimeWindow, windows } from '../uptime/types.ts';
import { groupBy } from '../values/grouping.ts';
import { readScope } from './scopes.ts';
import { type Database, type Queries, scopeId, storeNow } from './tables.ts';
import { catchUp, type DayEntry, daysOf, eventsOn, positionsBefore, positionsOf, waitingDays } from './uptime-log.ts';

async function readTimelines(queries: Queries, id: string, keys: string[], from: number, to: number) {
  const timelines = new Map(
    keys.map((key): [string, Timeline] => [key, { key, turns: [], durations: new Durations() }]),
  );
  const firstDay = dayOf(from);
  for (const [key, { turn }] of positionsOf(await positionsBefore(queries, id, firstDay)))
    timelines.get(key)?.turns.push(turn);
  // Positions are read before the days, so a summary that is written between the two cannot prolong a pass.
  const latest = positionsOf(await positionsBefore(queries, id, dayOf(to) + 1));
  const days = daysOf(queries, id).select(['day', 'tests']).where('day', '>=', firstDay).where('day', '<=', dayOf(to));
  for (const { day, tests } of await days.orderBy('day').execute())
    for (const [key, turns, durations] of JSON.parse(tests) as DayEntry[]) {
      const timeline = timelines.get(key);
      for (const turn of turns) timeline?.turns.push(turn);
      if (day > firstDay) timeline?.durations.merge(durations);
    }
  // The window has only a part of its first day.
  for (const { key, at, ms } of await eventsOn(queries, id, firstDay))
    if (ms !== undefined && at >= from) timelines.get(key)?.durations.add(ms);
  for (const [key, position] of latest) {
    const turns = timelines.get(key)?.turns ?? [];
    const lapse = lapseBefore(position, to);
    if (lapse && lapse[0] >= (turns.at(-1)?.[0] ?? Infinity)) turns.push(lapse);
  }
  return timelines;
}

export async function readUptime(
  database: Database,
  scope: Scope,
  window: UptimeWindow,
  { requirement: only, listsTests = true }: UptimeDetail = {},
): Promise<UptimeReport> {
  const { read } = database;
  const id = scopeId(scope);
  const to = await storeNow(read);
  const from = to - windows[window] * dayMs;
  if ((await waitingDays(read, id)).length > 0) await database.write((queries) => catchUp(queries, id, to));
  const state = await readScope(read, scope);
  const isWanted = (requirement: string) => requirement === (only ?? requirement);
  const wanted = [...state.tests.values()].filter((test) => isWanted(test.requirement));
  const keys = wanted.map(({ key }) => key);
  const timelines = await readTimelines(read, id, keys, from, to);
  const timelineOf = ({ key }: { key: string }) => timelines.get(key) as Timeline;
  const tests = wanted.filter((test) => {
    const { turns } = timelineOf(test);
    return !test.retired || turns.some(([, word], index) => word !== 'absent' && (turns[index + 1]?.[0] ?? to) > from);
  });
  const testsOf = groupBy(tests, (test) => test.requirement);
  const sum = sumsOver(from, to);
  return {
    ...{ project: scope.project, environment: scope.environment, window },
    ...{ from: new Date(from).toISOString(), to: new Date(to).toISOString() },
    ...sum(tests.map(timelineOf)),
    requirements: [...new Set([...state.titles.keys(), ...testsOf.keys()])].filter(isWanted).map((id) => ({
      id,
      title: state.titles.get(id) ?? '',
      testCount: testsOf.get(id)?.length ?? 0,
      ...sum((testsOf.get(id) ?? []).map(timelineOf)),
    })),
    tests: (listsTests ? tests : []).map((test) => {
      const { key, name, requirement, retired } = test;
      return { key, name, requirement, retired: retired && true, ...sum([timelineOf(test)]) };
    }),
  };
}

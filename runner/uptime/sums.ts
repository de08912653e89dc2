/** Adds up the timelines of one test or of many over a window. */
import { Durations } from './durations.ts';
import type { State, Turn } from './timeline.ts';
import { dayMs, dayOf, shareOf, type Times, type Uptime } from './types.ts';

export interface Timeline {
  key: string;
  /** In order. A test is absent before the first. */
  turns: Turn[];
  durations: Durations;
}

const mostIncidents = 100;
const mostTestsNamed = 20;
const iso = (time: number) => new Date(time).toISOString();

/** Gives a function that sums timelines: they are down while any is, else unchecked while any is or none counts. */
export function sumsOver(from: number, to: number): (timelines: Timeline[]) => Uptime {
  const firstDay = dayOf(from);
  const dates = Array.from({ length: dayOf(to - 1) - firstDay + 1 }, (_, day) =>
    iso((firstDay + day) * dayMs).slice(0, 10),
  );
  return (timelines) => {
    const total: Times = { upMs: 0, downMs: 0, uncheckedMs: 0 };
    const days = dates.map((date) => ({ date, ...total }));
    const counts: Record<State, number> = { up: 0, down: 0, unchecked: 0, absent: timelines.length };
    let reached = from;
    const countUntil = (time: number) => {
      const field = counts.down > 0 ? 'downMs' : counts.unchecked > 0 || counts.up === 0 ? 'uncheckedMs' : 'upMs';
      while (reached < time) {
        const day = dayOf(reached);
        const ms = Math.min(time, (day + 1) * dayMs) - reached;
        (days[day - firstDay] as Times)[field] += ms;
        total[field] += ms;
        reached += ms;
      }
    };

    const outages: { start: number; end?: number; keys: Set<string>; reason: string }[] = [];
    const steps = timelines.flatMap(({ key, turns }) =>
      turns.map(([at, state, reason = ''], index) => ({
        key,
        at,
        state,
        reason,
        was: turns[index - 1]?.[1] ?? 'absent',
      })),
    );
    for (const { key, at, state, reason, was } of steps.sort((a, b) => a.at - b.at)) {
      if (at > to) break;
      countUntil(at);
      counts[was]--;
      counts[state]++;
      const last = outages.at(-1);
      if (state !== 'down') {
        if (last && counts.down === 0) last.end ??= at;
      } else if (last && (last.end ?? at) === at) {
        last.end = undefined;
        last.keys.add(key);
      } else outages.push({ start: at, keys: new Set([key]), reason });
    }
    countUntil(to);

    const durations = new Durations();
    for (const timeline of timelines) durations.merge(timeline.durations.packed());
    const inWindow = outages.filter(({ end = Infinity }) => end > from);
    const incidents = inWindow.slice(-mostIncidents).map(({ start, end, keys, reason }) => ({
      start: iso(start),
      end: end === undefined ? null : iso(end),
      tests: [...keys].slice(0, mostTestsNamed),
      testCount: keys.size,
      reason,
    }));
    return {
      share: shareOf(total),
      ...total,
      medianMs: durations.percentile(50),
      p95Ms: durations.percentile(95),
      days,
      incidents: incidents.reverse(),
      incidentCount: inWindow.length,
    };
  };
}

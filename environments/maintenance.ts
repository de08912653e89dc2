import { Cron } from 'croner';
import type { EnvironmentFile } from '../manifest-schema/types.ts';
import { messageOf } from '../runner/errors/target-error.ts';
import type { MaintenanceWindow } from './environment.ts';
import type { Resolver } from './resolver.ts';

type Written = NonNullable<NonNullable<EnvironmentFile['alerts']>['maintenance']>;

const isoTime = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|[+-]\d\d:\d\d)?$/i;

export function readMaintenance(windows: Written, resolver: Resolver): MaintenanceWindow[] {
  return windows.flatMap((written, index): MaintenanceWindow | [] => {
    const at = ['alerts', 'maintenance', index];
    const refuse = (message: string, ...field: string[]): [] => {
      resolver.report([...at, ...field], message);
      return [];
    };
    const { value, unset } = resolver.fill(written, at);
    if (!value) return refuse(`this window has no value: ${unset?.reason}`);
    const { from, cron, timeZone } = value;
    const forMs = resolver.period(written.for, [...at, 'for']) ?? 0;
    if ((from === undefined) === (cron === undefined)) return refuse('a window needs either "from" or "cron"');
    if (timeZone !== undefined && !isTimeZone(timeZone))
      return refuse(`"${timeZone}" is not a time zone; write a name such as Europe/Berlin`, 'timeZone');
    if (cron !== undefined) {
      const window = { cron, timeZone: timeZone ?? 'UTC', forMs };
      try {
        return cron.includes(':') || startAfter(window, Date.now()) === Infinity
          ? refuse('this "cron" names no time that recurs', 'cron')
          : window;
      } catch (error) {
        return refuse(`"cron" is not valid: ${messageOf(error).replace(/^CronPattern: /, '')}`, 'cron');
      }
    }
    const [, day, minute, seconds = ':00', offset] = isoTime.exec(from?.trim() ?? '') ?? [];
    const time = `${day}T${minute}${seconds}`;
    // `Date.parse` would take the 30th of February for a day in March.
    if (!new Date(`${time}Z`).toJSON()?.startsWith(`${day}T`))
      return refuse('"from" is not a time such as 2027-03-01T22:00:00Z', 'from');
    if (offset) return { from: Date.parse(time + offset.toUpperCase()), forMs };
    if (!timeZone)
      return refuse('"from" could be in any time zone; end it with Z or an offset, or add "timeZone"', 'from');
    return { from: startAfter({ cron: time, timeZone, forMs }, 0), forMs };
  });
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

function startAfter(window: MaintenanceWindow, time: number): number {
  if ('from' in window) return window.from > time ? window.from : Infinity;
  return new Cron(window.cron, { timezone: window.timeZone }).nextRun(new Date(time))?.getTime() ?? Infinity;
}

/** When the maintenance that is going on ends, if some is, and when a window next opens or closes. */
export function maintenanceAt(windows: MaintenanceWindow[], now: number): { until?: number; changesAt: number } {
  const spans = windows.map((window) => {
    const start = startAfter(window, now - window.forMs);
    return { start, end: start + window.forMs };
  });
  const open = spans.filter(({ start }) => start <= now);
  const until = open.length > 0 ? Math.max(...open.map(({ end }) => end)) : undefined;
  return { until, changesAt: until ?? Math.min(...spans.map(({ start }) => start)) };
}

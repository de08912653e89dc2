/** Dates, as scripts get them from `Date` and from moment. */
import { expression, through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import type { Effects } from './effects.ts';
import { isPrimitive, Named, Read, Text } from './values.ts';

/** So many seconds after a placeholder's value, such as `now`. */
interface Moment {
  from: string;
  seconds: number;
}

export const now: Moment = { from: 'now', seconds: 0 };
const later = ({ from, seconds }: Moment, added: number) => ({ from, seconds: seconds + added });

/** A date, which its methods change in place. */
export class Time extends Named {
  constructor(public at = now) {
    super('time');
  }
}

/** As a placeholder's text. */
function timeAt({ from, seconds }: Moment): string {
  if (!Number.isSafeInteger(seconds)) refuse('this use of a date');
  if (seconds === 0 && from === 'now') return from;
  return `${from} | add("${seconds % 86_400 ? `${seconds}s` : `${seconds / 86_400}d`}")`;
}

/** A number that tells the time, in units since 1970 or since the start of the next larger unit. */
export class Clock extends Text {
  constructor(
    text: string,
    readonly unit: string,
    readonly at: Moment,
  ) {
    super(text, { type: 'number' });
  }

  /** Undefined for a sum that is not carried over. */
  calculate(sign: string, by: number): unknown {
    const { unit, at } = this;
    if (sign === '/' && by === 1000 && unit === 'ms') return new Named('unrounded', epochAt(at));
    if (sign === '%' && /^10+$/.test(String(by))) {
      const filters = `string | regex(".{1,${String(by).length - 1}}$") | regex("^0*(.+)") | number`;
      return new Text(through(this.text, filters), { type: 'number' });
    }
    if (sign !== '+' && sign !== '-') return undefined;
    const added = sign === '+' ? by : -by;
    if (unit === 's') return epochAt(later(at, added));
    if (unit !== 'ms') return new Named('moved', { unit, at, added });
    const then = later(at, added / 1000);
    return new Clock(epochAt(then).text + this.text.replace(/^\0\w+\0/, ''), unit, then);
  }
}

const epochAt = (at: Moment) => new Clock(expression(`${timeAt(at)} | epoch`), 's', at);

/** For a comparison: the present as a number if the other is a time that has passed, as it then always will have. */
export function pastBy(value: unknown, other: unknown): unknown {
  const unit = value instanceof Time ? 'ms' : value instanceof Clock && value.unit;
  if ((unit !== 'ms' && unit !== 's') || !isPrimitive(other)) return value;
  const { from, seconds } = (value as Time | Clock).at;
  const present = (Date.now() / 1000 + seconds) * (unit === 'ms' ? 1000 : 1);
  return from !== 'now' || Number(other) >= present ? value : present;
}

export const millisecondsAt = (at: Moment, { variables }: Effects) =>
  new Clock(epochAt(at).text + (at.from === 'now' ? variables.random.digits(3) : '000'), 'ms', at);

/** `new Date()`, also of another date, of its milliseconds, or of a text in the response. */
export function dateOf(args: unknown[]): Named {
  const [from, ...others] = args;
  if (args.length === 0) return new Time();
  if (others.length > 0) refuse('this use of a date');
  if (from instanceof Read) return new Named('parsed date', from);
  if (typeof from === 'string' && /^\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.000)?Z)?$/.test(from) && Date.parse(from) > 0)
    return new Time({ from: `"${new Date(from).toISOString()}"`, seconds: 0 });
  return from instanceof Time || (from instanceof Clock && from.unit === 'ms')
    ? new Time(from.at)
    : refuse('this use of a date');
}

const places: Record<string, number> = { YYYY: 0, MM: 5, DD: 8, HH: 11, mm: 14, ss: 17, SSS: 20 };

const fields: Record<string, string> = {
  FullYear: 'YYYY',
  Month: 'MM',
  Date: 'DD',
  Hours: 'HH',
  Minutes: 'mm',
  Seconds: 'ss',
};
const day = 86_400;
/** A month is taken to have 30 days, and a year 365. */
const lengths: Record<string, number> = {
  Y: 365 * day,
  y: 365 * day,
  M: 30 * day,
  w: 7 * day,
  d: day,
  D: day,
  h: 3600,
  H: 3600,
  m: 60,
  s: 1,
};

function fieldAt(at: Moment, unit: string): Clock {
  const digits = `regex(".{${places[unit]}}(.{${unit.length}})") | regex("^0?(.+)")`;
  return new Clock(expression(`${timeAt(at)} | ${digits} | number`), unit, at);
}

/** JavaScript counts months from 0, so `getMonth() + 1` is this month's number, or a month later. */
export const monthAfter = ({ of }: Named) => fieldAt(of as Moment, 'MM');

export function timeMethod(date: Time, name: string, args: unknown[], effects: Effects): unknown {
  const [first] = args;
  const { at } = date;
  const time = timeAt(at);
  const text = (value: string) => new Text(value, { type: 'string' });
  const moved = (to: Moment) => {
    if (effects.conditions.length > 0 || effects.isInLoop) refuse('a change to a date under a condition');
    date.at = to;
    return date;
  };
  const onItsDay = (seconds: number) => moved({ from: `${time} | date`, seconds });
  const [, verb, field = ''] = /^(get|set)(?:UTC)?(\w+)$/.exec(name) ?? [];
  const part = Object.hasOwn(fields, field) ? fields[field] : undefined;
  if (part && verb === 'get') return part === 'MM' ? new Named('month', at) : fieldAt(at, part);
  if (part && args.length === 1) {
    const isNextMonth = first instanceof Clock && first.unit === 'MM';
    const change = isNextMonth ? { ...first, added: 1 } : first instanceof Named && first.name === 'moved' && first.of;
    const { unit, at: from, added = 0 } = (change || {}) as { unit?: string; at?: Moment; added?: number };
    if (unit === part && from && timeAt(from) === time)
      return millisecondsAt(moved(later(at, added * Number(lengths[unit[0] as string]))).at, effects);
  }
  if (part === 'HH' && args.length >= 3 && args.every(Number.isInteger) && !args[3]) {
    const [hours = 0, minutes = 0, seconds = 0] = args as number[];
    return millisecondsAt(onItsDay(hours * 3600 + minutes * 60 + seconds).at, effects);
  }
  if (name === 'startOf' && first === 'day') return onItsDay(0);
  if (name === 'utc') return date;
  if (name === 'clone') return new Time(at);
  if (/^(toISOString|toJSON)$/.test(name)) return text(expression(time));
  if (/^(getTime|valueOf)$/.test(name)) return millisecondsAt(at, effects);
  if (name === 'unix') return epochAt(at);
  if (name === 'format' && first === 'YYYY-MM-DD') return text(expression(`${time} | date`));
  if (name === 'format' && first === undefined) return text(`${expression(`${time} | regex(".{19}")`)}+00:00`);
  if (name === 'format' && typeof first === 'string' && /^(YYYY|MM(?!M)|DD(?!D)|HH|mm|ss|SSS|[-T:./_ ])+$/.test(first))
    return text(
      first.replace(/YYYY|MM|DD|HH|mm|ss|SSS/g, (part) =>
        expression(`${time} | regex(".{${places[part]}}(.{${part.length}})")`),
      ),
    );
  // moment takes the two in either order.
  const [given, word] = typeof first === 'string' ? args.toReversed() : args;
  const count = given instanceof Text && 'least' in given ? given.least : given;
  const unit = /^[yMwdhms]$|^(year|month|week|day|hour|minute|second)s?$/.exec(
    typeof word === 'string' ? word : '',
  )?.[0];
  if (!/^(add|subtract)$/.test(name) || !unit || !Number.isInteger(count)) refuse('this use of a date');
  const length = Number(lengths[unit.startsWith('mo') ? 'M' : (unit[0] as string)]);
  return moved(later(at, (name === 'add' ? 1 : -1) * Number(count) * length));
}

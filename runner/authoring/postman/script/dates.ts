/** The present time, as scripts get it from `Date` and from moment. */
import { expression, through } from '../../convert/references.ts';
import { refuse } from '../../convert/refusal.ts';
import type { Effects } from './effects.ts';
import { Named, Text } from './values.ts';

/** A date, which its methods change in place. */
export class Time extends Named {
  constructor(public seconds = 0) {
    super('time');
  }
}

/** A time as a placeholder's text, by how far it is from now. */
const timeAt = (seconds: number) =>
  Number.isSafeInteger(seconds)
    ? seconds === 0
      ? 'now'
      : `now | add("${seconds % 86_400 ? `${seconds}s` : `${seconds / 86_400}d`}")`
    : refuse('this use of a date');

/** A number that tells the time, in units since 1970 or since the start of the next larger unit. */
export class Clock extends Text {
  constructor(
    text: string,
    readonly unit: string,
    /** How far the time is from now. */
    readonly seconds: number,
  ) {
    super(text, { type: 'number' });
  }

  /** Undefined for a sum that is not carried over. */
  calculate(sign: string, by: number): unknown {
    const { unit, seconds } = this;
    if (sign === '/' && by === 1000 && unit === 'ms') return new Named('unrounded', epochAt(seconds));
    if (sign === '%' && /^10+$/.test(String(by))) {
      const filters = `string | regex(".{1,${String(by).length - 1}}$") | regex("^0*(.+)") | number`;
      return new Text(through(this.text, filters), { type: 'number' });
    }
    if (sign !== '+' && sign !== '-') return undefined;
    const added = sign === '+' ? by : -by;
    if (unit === 'ms')
      return new Clock(
        epochAt(seconds + added / 1000).text + this.text.replace(/^\0\w+\0/, ''),
        unit,
        seconds + added / 1000,
      );
    if (unit === 's') return epochAt(seconds + added);
    return new Named('moved', { unit, seconds, added });
  }
}

const epochAt = (seconds: number) => new Clock(expression(`${timeAt(seconds)} | epoch`), 's', seconds);

export const millisecondsAt = (seconds: number, { variables }: Effects) =>
  new Clock(epochAt(seconds).text + variables.random.digits(3), 'ms', seconds);

/** `new Date()`, also of another date or of its milliseconds. */
export function dateOf(args: unknown[]): Time {
  const [from] = args;
  if (args.length === 0) return new Time();
  return from instanceof Time || (from instanceof Clock && from.unit === 'ms')
    ? new Time(from.seconds)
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
const lengths: Record<string, number> = { w: 604_800, d: 86_400, D: 86_400, h: 3600, H: 3600, m: 60, s: 1 };

function fieldAt(seconds: number, unit: string): Clock {
  const digits = `regex(".{${places[unit]}}(.{${unit.length}})") | regex("^0?(.+)")`;
  return new Clock(expression(`${timeAt(seconds)} | ${digits} | number`), unit, seconds);
}

/** JavaScript counts months from 0, so only `getMonth() + 1` is carried over. */
export const monthAfter = ({ of }: Named) => fieldAt(of as number, 'MM');

export function timeMethod(date: Time, name: string, args: unknown[], effects: Effects): unknown {
  const [first, second] = args;
  const time = timeAt(date.seconds);
  const text = (value: string) => new Text(value, { type: 'string' });
  const moved = (seconds: number) => {
    if (effects.conditions.length > 0 || effects.isInLoop) refuse('a change to a date under a condition');
    date.seconds += seconds;
    return date;
  };
  const [, verb, field = ''] = /^(get|set)(?:UTC)?(\w+)$/.exec(name) ?? [];
  const part = Object.hasOwn(fields, field) ? fields[field] : undefined;
  if (part && verb === 'get') return part === 'MM' ? new Named('month', date.seconds) : fieldAt(date.seconds, part);
  if (part && args.length === 1 && first instanceof Named && first.name === 'moved') {
    const { unit, seconds, added } = first.of as { unit: string; seconds: number; added: number };
    const length = lengths[unit[0] as string];
    if (unit === part && seconds === date.seconds && length)
      return millisecondsAt(moved(added * length).seconds, effects);
  }
  if (name === 'utc') return date;
  if (name === 'clone') return new Time(date.seconds);
  if (/^(toISOString|toJSON)$/.test(name)) return text(expression(time));
  if (/^(getTime|valueOf)$/.test(name)) return millisecondsAt(date.seconds, effects);
  if (name === 'unix') return epochAt(date.seconds);
  if (name === 'format' && first === 'YYYY-MM-DD') return text(expression(`${time} | date`));
  if (name === 'format' && first === undefined) return text(`${expression(`${time} | regex(".{19}")`)}+00:00`);
  if (name === 'format' && typeof first === 'string' && /^(YYYY|MM(?!M)|DD(?!D)|HH|mm|ss|SSS|[-T:./_ ])+$/.test(first))
    return text(
      first.replace(/YYYY|MM|DD|HH|mm|ss|SSS/g, (part) =>
        expression(`${time} | regex(".{${places[part]}}(.{${part.length}})")`),
      ),
    );
  const unit = /^[wdhms]$|^(week|day|hour|minute|second)s?$/.exec(typeof second === 'string' ? second : '')?.[0][0];
  if (!/^(add|subtract)$/.test(name) || !unit || !Number.isInteger(first)) refuse('this use of a date');
  return moved((name === 'add' ? 1 : -1) * Number(first) * Number(lengths[unit]));
}

/** The present time, as scripts get it from `Date` and from moment. */
import { expression } from '../../convert/suite.ts';
import type { Random } from '../random.ts';
import { Named, refuse, Text } from './values.ts';

/** `of` is the placeholder's text. */
export const now = new Named('time', 'now');

const places: Record<string, number> = { YYYY: 0, MM: 5, DD: 8, HH: 11, mm: 14, ss: 17, SSS: 20 };

export function timeMethod({ of: time }: Named, name: string, [first, second]: unknown[], random: Random): unknown {
  const text = (value: string) => new Text(value, { type: 'string' });
  if (name === 'utc') return new Named('time', time);
  if (/^(toISOString|toJSON)$/.test(name)) return text(expression(`${time}`));
  if (/^(getTime|valueOf)$/.test(name) && time === 'now') return new Text(random.milliseconds(), { type: 'number' });
  if (name === 'unix') return new Text(expression(`${time} | epoch`), { type: 'number' });
  if (name === 'format' && first === 'YYYY-MM-DD') return text(expression(`${time} | date`));
  if (name === 'format' && first === undefined) return text(`${expression(`${time} | regex(".{19}")`)}+00:00`);
  if (name === 'format' && typeof first === 'string' && /^(YYYY|MM(?!M)|DD(?!D)|HH|mm|ss|SSS|[-T:./_ ])+$/.test(first))
    return text(
      first.replace(/YYYY|MM|DD|HH|mm|ss|SSS/g, (part) =>
        expression(`${time} | regex(".{${places[part]}}(.{${part.length}})")`),
      ),
    );
  const unit = /^(d|h|m|s)$|^(day|hour|minute|second)s?$/.exec(typeof second === 'string' ? second : '')?.[0][0];
  if (!/^(add|subtract)$/.test(name) || !unit || !Number.isInteger(first)) refuse('this use of a date');
  return new Named('time', `${time} | add("${name === 'add' ? first : -Number(first)}${unit}")`);
}

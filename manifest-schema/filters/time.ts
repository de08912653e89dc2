import { durationHint, parseDuration } from '../../runner/values/duration.ts';
import { isNumeric } from '../../runner/values/numbers.ts';
import { rankOf } from '../../runner/values/order.ts';
import { defineFilter, refuse } from './definition.ts';

const httpDate = /^[A-Z][a-z]{2}, \d\d[ -][A-Z][a-z]{2}[ -]\d{4} \d\d:\d\d:\d\d GMT$/;
/** In seconds this is the year 5138, so a larger number is one of milliseconds. */
const mostSeconds = 1e11;

/** Milliseconds since 1970. */
function momentOf(value: unknown): number {
  if (isNumeric(value))
    return Math.abs(Number(value)) < mostSeconds
      ? Number(value) * 1000
      : refuse('needs seconds since 1970, not milliseconds');
  const rank = rankOf(value);
  if (rank?.scale === 'date') return Number(rank.place) * 1000 + Number(rank.fraction.padEnd(3, '0').slice(0, 3));
  const parsed = typeof value === 'string' && httpDate.test(value) ? Date.parse(value) : Number.NaN;
  return Number.isNaN(parsed) ? refuse('needs an ISO date or time, an HTTP date, or seconds since 1970') : parsed;
}

function isoOf(ms: number): string {
  const text: string | null = new Date(ms).toJSON();
  return text?.length === 24 ? text : refuse('would give a time outside the years 0 to 9999');
}

function signedDuration(text: string): number | undefined {
  const ms = parseDuration(text.replace(/^[+-]/, ''));
  return ms && text.startsWith('-') ? -ms : ms;
}

export const timeFilters = {
  add: defineFilter({
    takes: 'anything',
    params: ['duration'],
    problem: (duration) =>
      signedDuration(duration) === undefined ? `it is not a duration; ${durationHint}` : undefined,
    apply: (value, duration) => isoOf(momentOf(value) + Number(signedDuration(duration))),
  }),
  date: defineFilter({ takes: 'anything', apply: (value) => isoOf(momentOf(value)).slice(0, 10) }),
  epoch: defineFilter({ takes: 'anything', apply: (value) => Math.floor(momentOf(value) / 1000) }),
};

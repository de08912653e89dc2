import { compareNumbers, decimalFrom, isNumeric, type Numeric } from './numbers.ts';

/** A value's place on one of three scales. `fraction` holds a time's digits after the second. */
interface Rank {
  scale: 'number' | 'date' | 'time';
  place: Numeric;
  fraction: string;
}

const isoMoment =
  /^(\d{4}-\d\d-\d\d)?(?:(?:^|[T ])([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d+))?)?(?:Z|([+-])(\d\d)(?::?(\d\d))?)?)?$/;

export function rankOf(value: unknown): Rank | undefined {
  const number = typeof value === 'string' ? decimalFrom(value) : value;
  if (isNumeric(number)) return { scale: 'number', place: number, fraction: '' };
  const parts = typeof value === 'string' && value !== '' && isoMoment.exec(value);
  if (!parts) return undefined;
  const [, date, hours = 0, minutes = 0, seconds = 0, fraction = '', sign, zoneHours = 0, zoneMinutes = 0] = parts;
  const midnight = date ? Date.parse(date) : 0;
  // Date.parse rolls 30 February over into March.
  if (date && (Number.isNaN(midnight) || !new Date(midnight).toISOString().startsWith(date))) return undefined;
  // With no zone a time is taken as UTC, so that no verdict depends on where the runner is.
  const offset = (sign === '-' ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  const place = midnight / 1000 + (Number(hours) * 60 + Number(minutes) - offset) * 60 + Number(seconds);
  return { scale: date ? 'date' : 'time', place, fraction };
}

/** Negative, zero or positive; undefined unless both are numbers, both dates or both times of day. */
export function order(a: unknown, b: unknown): number | undefined {
  const first = rankOf(a);
  const second = rankOf(b);
  if (!first || first.scale !== second?.scale) return undefined;
  return compareNumbers(first.place, second.place) || Number(`0.${first.fraction}`) - Number(`0.${second.fraction}`);
}

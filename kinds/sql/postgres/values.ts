import pg from 'pg';
import { parseJson, stringifyJson } from '../../../runner/values/json.ts';
import { decimalFrom } from '../../../runner/values/numbers.ts';

export type Reader = (text: string) => unknown;

export const asIs: Reader = (text) => text;
// NaN and the infinities are not JSON, and stay text.
const number: Reader = (text) => decimalFrom(text) ?? text;
const timestamp: Reader = (text) => text.replace(/(?<=\d) (?=\d)/, 'T');

function instant(text: string): string {
  const parts = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.(\d+))?([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?$/.exec(text);
  if (!parts) return text;
  const [, date, time, fraction, sign, hours, minutes = 0, seconds = 0] = parts;
  const offset = (sign === '-' ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  const utc = new Date(Date.parse(`${date}T${time}Z`) - offset * 1000).toISOString();
  // A Date would lose the microseconds.
  return utc.replace('.000', fraction ? `.${fraction}` : '');
}

const splitArray = pg.types.getTypeParser(1009 as never) as Reader;

/** By type: the reader, the type's OID, and its array's. */
const types: [Reader, number, number][] = [
  [asIs, 25, 1009],
  [asIs, 1043, 1015],
  [(text) => text === 't', 16, 1000],
  [Number, 21, 1005],
  [Number, 23, 1007],
  [Number, 26, 1028],
  [number, 20, 1016],
  [number, 700, 1021],
  [number, 701, 1022],
  [number, 1700, 1231],
  [parseJson, 114, 199],
  [parseJson, 3802, 3807],
  [timestamp, 1114, 1115],
  [instant, 1184, 1185],
];

export function arrayOf(read: Reader): Reader {
  const each = (item: unknown): unknown =>
    Array.isArray(item) ? item.map(each) : item === null ? null : read(item as string);
  return (text) => each(splitArray(text));
}

export const builtInReaders = new Map<number, Reader>([
  ...types.map(([read, oid]) => [oid, read] as const),
  ...types.map(([read, , oid]) => [oid, arrayOf(read)] as const),
]);

/** A parameter as text. A list is a PostgreSQL array, unless the query casts that parameter to JSON. */
export function parameterText(value: unknown, index: number, query: string): string | null {
  if (value === null || typeof value === 'string') return value;
  const isCast = () => new RegExp(String.raw`\$${index + 1}\s*(::|\sas\s)\s*jsonb?\b(?!\[)`, 'i').test(query);
  return Array.isArray(value) && !isCast() ? arrayText(value) : stringifyJson(value);
}

function arrayText(value: unknown): string {
  if (value === null) return 'NULL';
  if (Array.isArray(value)) return `{${value.map(arrayText).join(',')}}`;
  return `"${(typeof value === 'string' ? value : stringifyJson(value)).replace(/["\\]/g, '\\$&')}"`;
}

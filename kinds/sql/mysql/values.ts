import type { FieldPacket } from 'mysql2';
import { loadBuilt } from '../../../runner/files/installation.ts';
import { asText, parseJson } from '../../../runner/values/json.ts';
import { decimalFrom, isNumeric } from '../../../runner/values/numbers.ts';

const { Types, TypedParameter } = loadBuilt<typeof import('./library.ts')>('mysql');

type Reader = (value: unknown) => unknown;

const exact: Reader = (value) => decimalFrom(String(value));
const trimmed = (value: unknown) => String(value).replace(/\.0+$|(\.\d*[1-9])0+$/, '$1');
const dateTime: Reader = (value) => trimmed(value).replace(' ', 'T');
const other: Reader = (value) => (Buffer.isBuffer(value) ? `0x${value.toString('hex')}` : value);

/** The shortest number that is stored as this FLOAT: 0.1, not 0.10000000149011612. */
function float(value: unknown): unknown {
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number((value as number).toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

function json(value: unknown): unknown {
  try {
    return parseJson(String(value));
  } catch (error) {
    // MariaDB can be made to store any text as JSON. The parser's message would quote it.
    throw error instanceof SyntaxError ? new Error('a JSON column holds text that is not JSON') : error;
  }
}

const readers = new Map<number | undefined, Reader>([
  [Types.LONGLONG, exact],
  [Types.DECIMAL, exact],
  [Types.NEWDECIMAL, exact],
  [Types.FLOAT, float],
  [Types.BIT, (value) => exact(BigInt(other(value) as string))],
  [Types.JSON, json],
  [Types.TIME, trimmed],
  [Types.DATETIME, dateTime],
  // The session's zone is UTC.
  [Types.TIMESTAMP, (value) => `${dateTime(value)}Z`],
]);

export const readerFor = ({ columnType, extendedFormat }: FieldPacket): Reader =>
  extendedFormat === 'json' ? json : (readers.get(columnType) ?? other);

/** A number is sent as an exact type, since the server compares a BIGINT with a double or with text as doubles. */
export function parameterOf(value: unknown): unknown {
  if (value === null || typeof value === 'boolean') return value;
  if (!isNumeric(value)) return asText(value);
  const text = String(value);
  if (/^-?\d{1,18}$/.test(text)) return TypedParameter.BIGINT(text);
  return /^-?[\d.]+$/.test(text) ? TypedParameter.DECIMAL(text) : Number(text);
}

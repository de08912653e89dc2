/** What is sent for a statement, and what its answer means. */
import type pg from 'pg';
import { TargetError } from '../../../runner/errors/target-error.ts';
import { limits } from '../../../runner/values/limits.ts';
import type { QueryResult, Statement } from '../drivers.ts';
import { guardError } from '../guard-error.ts';
import { rowsOf, tooManyRows } from '../rows.ts';
import { type Batch, query } from './batch.ts';
import type { Ask, Catalogue } from './catalogue.ts';
import { escapeError } from './guard.ts';
import { parameterText } from './values.ts';

export function messagesFor({ query: text, params }: Statement): Buffer[] {
  if (text.includes('\0')) throw new Error('the query holds a NUL character');
  return query(
    text,
    params.map((value, index) => parameterText(value, index, text)),
  );
}

export function checkSize({ rows }: Batch): void {
  if (rows.length > limits.sqlRows) throw tooManyRows();
}

export async function resultOf(
  { batch, durationMs }: { batch: Batch; durationMs: number },
  catalogue: Catalogue,
  ask: Ask,
): Promise<QueryResult> {
  checkSize(batch);
  const columns = batch.fields.map((field) => field.name);
  return { rows: rowsOf(batch.rows, columns, await catalogue.readersFor(batch, ask)), columns, durationMs };
}

/** Only the database's answer to the statement itself is a refusal. An outage, a timeout or the guard is not. */
export function explain(
  error: Error,
  isLost: boolean,
  byStatement: boolean,
  durationMs: number,
  mayWrite = false,
): Error {
  const { code = '', message, routine } = error as pg.DatabaseError;
  const guard = mayWrite ? escapeError : guardError;
  if (isLost) return new TargetError('outage', `the connection to the database was lost: ${message}`, code);
  if (mayWrite && code === '25006') return new Error(`${message}; the target's database or user is read-only`);
  // 55006 is an object in use, and 55P04 a new enum value. Both fail only because nothing is committed.
  if (mayWrite && /^(25|3B|55006|55P04)/.test(code)) return guard(message);
  if (code === '25006' || code === '25001' || code === '2D000' || (code === '0A000' && /data-modifying/.test(message)))
    return guard(message);
  if (code === '42601' && routine === 'exec_parse_message') return guard('the query holds several statements');
  if (code === '08P01') return new Error(`the query and its params do not fit: ${message}`);
  if (!byStatement || /^(53|57|58|XX|55P03|40)/.test(code))
    return new TargetError('outage', `${message} (${code})`, code);
  return new TargetError('refusal', message, code, durationMs);
}

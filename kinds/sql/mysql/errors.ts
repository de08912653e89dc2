import type { QueryError } from 'mysql2';
import { TargetError } from '../../../runner/errors/target-error.ts';
import { networkError } from '../../../runner/network/errors.ts';
import { guardError } from '../guard-error.ts';

const readOnlyTransaction = 1792;
/** Access denied, an unknown login method, an expired password, or a locked account. */
const logins = [1044, 1045, 1130, 1251, 1698, 1820, 1862, 3118, 4151];
/** Limits on connections and resources, which share the SQLSTATE of syntax errors. */
const exhausted = [1203, 1226, 1461];
/**
 * SQLSTATE HY000 covers full disks and crashed tables, but also these faults of a statement: grouping, collations,
 * unknown variables, views, bad values and JSON.
 */
const generalFaults = [1096, 1111, 1191, 1193, 1221, 1267, 1270, 1271, 1345, 1356, 1366, 1525, 3141, 3143];

export function connectError(error: unknown, where: string): TargetError {
  const { errno = 0, sqlState, message } = error as QueryError;
  if (logins.includes(errno)) return new TargetError('login', `${where} refused the login: ${message}`, errno);
  if (sqlState !== undefined) return new TargetError('outage', `${where}: ${message} (${errno})`, errno);
  const { message: explained, code } = networkError(error, where);
  return new TargetError('outage', explained, code);
}

/** Only the database's answer to the statement itself is a refusal. An outage, a timeout or the guard is not. */
export function statementError(error: QueryError, byStatement: boolean, durationMs: number): Error {
  const { errno = 0, sqlState, message, code, fatal } = error;
  if (fatal) return new TargetError('outage', `the connection to the database was lost: ${message}`, code);
  if (!sqlState) return error;
  if (errno === readOnlyTransaction) return guardError(message.replace(/\.$/, ''));
  // The classes of a lost connection, a deadlock, an interruption, and the server's own troubles.
  const isTrouble = /^(08|40|70|HY|XA)/.test(sqlState) ? !generalFaults.includes(errno) : exhausted.includes(errno);
  if (isTrouble || !byStatement) return new TargetError('outage', `${message} (${errno})`, errno);
  return new TargetError('refusal', message, errno, durationMs);
}

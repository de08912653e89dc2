import type { Environment, TargetBase } from '../../environments/environment.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import type { Fields } from '../../runner/values/values.ts';
import type { TargetDefinition } from '../definition.ts';
import { type MysqlTarget, mysql } from './mysql/driver.ts';
import { type PostgresTarget, postgres } from './postgres/driver.ts';

export interface SqlDriver<T extends TargetBase> {
  /** The type of target that it serves. */
  target: TargetDefinition<T>;
  connect(target: T, environment: Environment): Promise<ReadOnlyDatabase>;
  /** A guess at whether a query would be refused as a write, or get past the guard against one. */
  couldChangeData(query: string): boolean;
  /** The error that a statement is sure to end in, if its text alone says so. `mayWrite` is the test's `rollback`. */
  refusalOf(query: string, mayWrite: boolean): Error | undefined;
  /** Whether an error of this code quotes only names, and no data. */
  isErrorWithoutRows(code: string): boolean;
}

/** The pooled connections to one target. Nothing that runs on them is ever committed. */
export interface ReadOnlyDatabase {
  /** Runs one statement, and gives its values in the types that the docs promise. Throws a `TargetError`. */
  read(query: string, params: unknown[], timeoutMs: number, cancellation: Cancellation): Promise<QueryResult>;
  /** Runs one statement after its set-up, and rolls all of it back. `rollback` and `role` need this. */
  write?(transaction: Transaction, timeoutMs: number, cancellation: Cancellation): Promise<QueryResult>;
  close(): Promise<void>;
}

export interface Statement {
  query: string;
  params: unknown[];
}

export interface Transaction extends Statement {
  /** False where a read-only test only takes a role. */
  mayWrite: boolean;
  before: Statement[];
  role?: string;
}

export interface QueryResult {
  /** The rows that a statement changed, where it returns none. */
  affected?: number;
  rows: Fields[];
  columns: string[];
  durationMs: number;
  /** The value of a false comparison, in a database that has no booleans. */
  falseValue?: 0;
}

export type DatabaseTarget = PostgresTarget | MysqlTarget;
export const drivers: SqlDriver<DatabaseTarget>[] = [postgres, mysql];

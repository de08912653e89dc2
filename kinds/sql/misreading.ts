/** Catches a test that would pass although its query's answer is no. */
import { operators } from '../../manifest-schema/operators.ts';
import { parsePath } from '../../manifest-schema/path.ts';
import type { Assertion } from '../../manifest-schema/types.ts';
import { equal, type Fields, forEachString } from '../../runner/values/values.ts';
import type { Fault } from '../kind.ts';

type Subject = Fields & { rows: Fields[] };

export function misreading(
  subject: Subject,
  columns: string[],
  assertions: Assertion[] = [],
  falseValue: false | 0 = false,
): Fault | undefined {
  const { rows } = subject;
  if (
    assertions.length === 0 &&
    rows.length === 1 &&
    columns.length === 1 &&
    rows[0]?.[columns[0] as string] === falseValue
  ) {
    const message = `the query's only value is ${falseValue}; if that is right, assert on ${pathTo(0, columns[0] as string)}`;
    return { verdict: 'failed', message, expected: falseValue === 0 ? 1 : true, actual: falseValue };
  }
  for (const { path, op } of assertions) {
    const { field, plain, rest } = parsePath(path);
    // PostgreSQL folds an unquoted rowCount to lower case.
    const column = columns.find((name) => name.toLowerCase() === field.toLowerCase());
    if (column === undefined) continue;
    // Most ways to read `rows` make sense only for the list.
    if (field === 'rows' && (plain.length + rest.length > 1 || !/^(truthy|exists|notEquals)$/.test(op))) continue;
    const row = rows.findIndex((values) => !agree(values[column], subject[field]));
    if (row < 0 && (rows.length > 0 || field !== 'ok')) continue;
    const message = `"${field}" is the test's own field, not the query's column of that name; assert on ${pathTo(Math.max(row, 0), column)}, or rename the column`;
    return { verdict: 'failed', message };
  }
  return undefined;
}

/** A failure in pgTAP's output, which is text in a row and no error. A TODO is expected to fail. */
const tapFailure = /^\s*(not ok \d+\b(?!.*# TODO\b)|# Looks like you (failed|planned) \d)/m;

function textMatching(value: unknown, pattern: RegExp): string | undefined {
  let found: string | undefined;
  forEachString(value, (text) => {
    if (pattern.test(text)) found ??= text;
  });
  return found;
}

export const tapFailureIn = (value: unknown) => textMatching(value, tapFailure);

/** An assertion must name the failure to expect it: `contains ok` and `truthy` also hold for "not ok". */
export function failedTap(rows: Fields[], assertions: Assertion[] = []): Fault | undefined {
  const isExpected = (row: number) =>
    assertions.some(({ path, op, value }) => {
      const { field, plain } = parsePath(path);
      const readsRow = field === 'rows' && String(plain[1] ?? row) === String(row);
      return readsRow && !operators[op].negative && textMatching(value, /not ok|Looks like you/);
    });
  const failures = rows.flatMap((values, row) => {
    const failure = tapFailureIn(values);
    return failure === undefined || isExpected(row) ? [] : failure;
  });
  return failures.length > 0 ? { verdict: 'failed', message: `pgTAP reports: ${failures.join('\n')}` } : undefined;
}

/** Where both readings give the same, nobody is misled. `SELECT 1 AS ok` is a usual way to say yes. */
const agree = (column: unknown, field: unknown) => equal(column, field ?? null) || (column === 1 && field === true);

const pathTo = (row: number, column: string) =>
  `rows[${row}]${/^[a-z_]\w*$/i.test(column) ? `.${column}` : `[${JSON.stringify(column)}]`}`;

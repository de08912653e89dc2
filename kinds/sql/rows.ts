import { limits, mebibytes } from '../../runner/values/limits.ts';
import { type Fields, setField } from '../../runner/values/values.ts';

export const tooManyRows = () => new Error(`the result is past the limit of ${limits.sqlRows} rows`);
export const tooManyBytes = () => new Error(`the result is past the limit of ${mebibytes(limits.responseBytes)}`);

/** Rows as objects, with each value but NULL passed through its column's reader. */
export function rowsOf<T>(rows: (T | null)[][], names: string[], readers: ((value: T) => unknown)[]): Fields[] {
  const repeated = names.find((name, column) => names.indexOf(name) !== column);
  if (repeated !== undefined) throw new Error(`two columns are named "${repeated}"; give each its own name with AS`);
  return rows.map((values) => {
    const row: Fields = {};
    readers.forEach((read, column) => {
      const value = values[column] ?? null;
      setField(row, names[column] as string, value === null ? null : read(value));
    });
    return row;
  });
}

import type { OpenKind } from '../kind.ts';
import type { SqlSpec } from './definition.ts';
import { type DatabaseTarget, drivers, type ReadOnlyDatabase, type SqlDriver } from './drivers.ts';
import { misreading } from './misreading.ts';

export const open: OpenKind<SqlSpec, DatabaseTarget> = ({ environment }) => {
  const databases = new Map<DatabaseTarget, Promise<ReadOnlyDatabase>>();
  const connect = (target: DatabaseTarget) => {
    const driver = drivers.find((driver) => driver.target.name === target.type) as SqlDriver<DatabaseTarget>;
    const database = driver.connect(target, environment);
    databases.set(target, database);
    return database;
  };
  return {
    async observe({ query, params = [], assertions }, context) {
      const { target } = context;
      context.call = `SQL ${target.name}`;
      context.request = { query, params };
      const database = await (databases.get(target) ?? connect(target));
      const { rows, columns, durationMs, falseValue } = await database.read(
        query,
        params,
        context.timeoutMs,
        context.cancellation,
      );
      const subject = { ok: true, rows, rowCount: rows.length, durationMs };
      return {
        subject,
        fault: misreading(subject, columns, assertions, falseValue),
        outcome: rows.length === 1 ? '1 row' : `${rows.length} rows`,
      };
    },
    async close() {
      await Promise.allSettled([...databases.values()].map(async (database) => (await database).close()));
    },
  };
};

import type { Target } from '../../environments/environment.ts';
import type { Specs } from '../../manifest-schema/types.ts';
import type { OpenKind } from '../kind.ts';
import { misreading } from './misreading.ts';
import { ReadOnlyPool } from './postgres/database.ts';

export const open: OpenKind<Specs['sql']> = ({ environment }) => {
  const databases = new Map<Target, ReadOnlyPool>();
  return {
    async observe({ query, params = [], assertions }, context) {
      const { target } = context;
      context.call = `SQL ${target.name}`;
      context.request = { query, params };
      const database = databases.get(target) ?? new ReadOnlyPool(target, environment);
      databases.set(target, database);
      const { rows, columns, durationMs } = await database.read(query, params, context.timeoutMs, context.cancellation);
      const subject = { ok: true, rows, rowCount: rows.length, durationMs };
      return {
        subject,
        fault: misreading(subject, columns, assertions),
        outcome: rows.length === 1 ? '1 row' : `${rows.length} rows`,
      };
    },
    async close() {
      await Promise.all([...databases.values()].map((database) => database.close()));
    },
  };
};

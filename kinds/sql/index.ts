import { escapePlaceholders } from '../../manifest-schema/placeholders.ts';
import type { OpenKind, StepContext } from '../kind.ts';
import type { SqlSpec } from './definition.ts';
import { type DatabaseTarget, drivers, type ReadOnlyDatabase, type SqlDriver, type Statement } from './drivers.ts';
import { failedTap, misreading } from './misreading.ts';

function statementOf(entry: NonNullable<SqlSpec['before']>[number]): Statement {
  const { query, params = [] } = typeof entry === 'string' ? { query: entry } : entry;
  // Filling the params also took a $ from the text, where $${ opens a dollar-quoted string.
  return { query: escapePlaceholders(query), params };
}

function run(
  database: ReadOnlyDatabase,
  { query, params = [], rollback = false, role }: SqlSpec,
  before: Statement[],
  { target, timeoutMs, cancellation }: StepContext<DatabaseTarget>,
) {
  if (!rollback && role === undefined) return database.read(query, params, timeoutMs, cancellation);
  if (!database.write)
    throw new Error(
      `"${rollback ? 'rollback' : 'role'}" needs a postgres target, and "${target.name}" is ${target.type}`,
    );
  return database.write({ query, params, before, role, mayWrite: rollback }, timeoutMs, cancellation);
}

export const open: OpenKind<SqlSpec, DatabaseTarget> = ({ environment }) => {
  const databases = new Map<DatabaseTarget, Promise<ReadOnlyDatabase>>();
  const connect = (target: DatabaseTarget) => {
    const driver = drivers.find((driver) => driver.target.name === target.type) as SqlDriver<DatabaseTarget>;
    const database = driver.connect(target, environment);
    databases.set(target, database);
    return database;
  };
  return {
    async observe(spec, context) {
      const { query, params = [], rollback, role, assertions } = spec;
      const { target } = context;
      const before = spec.before?.map(statementOf);
      context.call = `SQL ${target.name}`;
      context.request = { query, params, ...(before && { before }), ...(role !== undefined && { role }) };
      const database = await (databases.get(target) ?? connect(target));
      const { rows, columns, durationMs, affected, falseValue } = await run(database, spec, before ?? [], context);
      const rowCount = affected ?? rows.length;
      const subject = { ok: true, rows, rowCount, durationMs };
      return {
        subject,
        fault:
          (rollback ? failedTap(rows, assertions) : undefined) ?? misreading(subject, columns, assertions, falseValue),
        outcome: rowCount === 1 ? '1 row' : `${rowCount} rows`,
      };
    },
    async close() {
      await Promise.allSettled([...databases.values()].map(async (database) => (await database).close()));
    },
  };
};

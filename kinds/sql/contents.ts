import type { TargetBase } from '../../environments/environment.ts';
import type { TargetDefinition } from '../definition.ts';
import type { SqlDriver } from './drivers.ts';

const timeoutMs = 15_000;

/** A target's `contents`, from a query that gives a `line` for each table. */
export const tablesBy =
  <T extends TargetBase>(connect: SqlDriver<T>['connect'], query: string): TargetDefinition<T>['contents'] =>
  (target, _, reach) =>
    reach(async ({ environment, cancellation }) => {
      const database = await connect(target, environment);
      const read = cancellation.within(timeoutMs, (limit) => limit.race(database.read(query, [], timeoutMs, limit)));
      const { rows } = await read.finally(() => database.close());
      return { title: 'Tables', lines: rows.map(({ line }) => String(line)) };
    });

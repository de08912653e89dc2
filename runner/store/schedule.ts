/** The state that servers on one store share: which manifest is in force, and which runs are due. */
import type { Environment } from '../../environments/environment.ts';
import type { Trigger } from '../../manifest-schema/types.ts';
import type { ActiveRun, Scope } from '../health/types.ts';
import { isUnobserved } from '../health/unchecked.ts';
import { beginRun, type LeaseTerms } from './active-runs.ts';
import { applyManifest, type HeldManifest } from './recording.ts';
import { changeScope } from './scopes.ts';
import { type Database, type Queries, scopeId } from './tables.ts';

const watchdogTriggers: Trigger[] = ['deploy', 'startup', 'schedule'];

interface Adopted {
  /** The keys of tests that are new, edited or enabled again. */
  keys: string[];
  /** Whether the project has had a run before. */
  hasRun: boolean;
}

export class ScheduleStore {
  constructor(readonly database: Database) {}

  /**
   * Puts a server's manifest in force and schedules its watchdog, keeping an earlier due time set by another server.
   * Returns undefined if a newer manifest is in force.
   */
  adopt(held: HeldManifest, { enabled, everyMs }: Environment['watchdog']): Promise<Adopted | undefined> {
    const { manifest } = held;
    return this.database.write(async (queries) => {
      const fresh = await changeScope(queries, manifest, async (change) => {
        const { state, now } = change;
        const hasRun = state.head.latestRun !== undefined;
        if (!(await applyManifest(queries, change, held))) return undefined;
        // Reset `heardAt` only when the period changes, so that a restart does not hide a silent watchdog.
        if (!enabled) state.watchdog = undefined;
        else if (state.watchdog?.everyMs !== everyMs) state.watchdog = { everyMs, heardAt: now };
        const tests = [...state.tests.values()].filter((test) => test.served && !test.retired && isUnobserved(test));
        return { keys: tests.map(({ key }) => key), hasRun };
      });
      if (!fresh) return undefined;
      const scope = scopeId(manifest);
      if (enabled) {
        const ticks = queries.selectFrom('verdict_schedule').select('due_at').where('scope', '=', scope);
        const booked = await ticks.where('trigger', '=', 'schedule').executeTakeFirst();
        await enqueue(queries, scope, 'schedule', Math.min(Date.now() + everyMs, booked?.due_at ?? Infinity));
      } else await queries.deleteFrom('verdict_schedule').where('scope', '=', scope).execute();
      return fresh;
    });
  }

  /** Schedules a run, replacing any with the same trigger. */
  enqueue(scope: Scope, trigger: Trigger, dueAt: number): Promise<unknown> {
    return this.database.write((queries) => enqueue(queries, scopeId(scope), trigger, dueAt));
  }

  /** The ids of the scopes whose watchdog has a run due, and none going on, longest waiting first. */
  async dueScopes(): Promise<Set<string>> {
    return new Set((await due(this.database.read).orderBy('due_at').execute()).map((row) => row.scope));
  }

  /** Claims a scope's due run, so that no other server starts it. */
  claim(
    scope: Scope,
    everyMs: number,
    describe: (trigger: Trigger) => [ActiveRun, LeaseTerms],
  ): Promise<ActiveRun | undefined> {
    const id = scopeId(scope);
    return this.database.write(async (queries) => {
      const rows = await due(queries).where('scope', '=', id).execute();
      const [row] = watchdogTriggers.flatMap((trigger) => rows.filter((candidate) => candidate.trigger === trigger));
      if (!row) return undefined;
      if (row.trigger === 'schedule') {
        // Ticks that were missed are not made up for.
        const now = Date.now();
        await enqueue(queries, id, 'schedule', now + everyMs - ((now - row.due_at) % everyMs));
      } else
        await queries
          .deleteFrom('verdict_schedule')
          .where('scope', '=', id)
          .where('trigger', '=', row.trigger)
          .execute();
      const [run, terms] = describe(row.trigger);
      await beginRun(queries, run, terms);
      return run;
    });
  }

  /** When each scope's next watchdog run is due, by its id. */
  async nextRuns(): Promise<Map<string, number>> {
    const rows = await this.database.read
      .selectFrom('verdict_schedule')
      .selectAll()
      .orderBy('due_at', 'desc')
      .execute();
    return new Map(rows.map((row) => [row.scope, row.due_at]));
  }
}

const enqueue = (queries: Queries, scope: string, trigger: Trigger, dueAt: number) =>
  queries
    .insertInto('verdict_schedule')
    .values({ scope, trigger, due_at: dueAt })
    .onConflict((conflict) => conflict.columns(['scope', 'trigger']).doUpdateSet({ due_at: dueAt }))
    .execute();

const due = (queries: Queries) =>
  queries
    .selectFrom('verdict_schedule')
    .selectAll()
    .where('due_at', '<=', Date.now())
    .where(
      'scope',
      'not in',
      queries.selectFrom('verdict_active_runs').select('scope').where('trigger', 'in', watchdogTriggers),
    );

/** What servers on one store agree on: which runs are due, and which are going on, each under a lease. */
import type { Environment } from '../../environments/environment.ts';
import type { Results, Trigger } from '../../manifest-schema/types.ts';
import type { InHand } from '../health/catalogue.ts';
import type { ActiveRun, Scope } from '../health/views.ts';
import { abandonedRun, type OpenRun, recordOwn, sumOf } from './parts.ts';
import { applyManifest, type RecordOptions } from './recording.ts';
import { changeScope } from './scopes.ts';
import { type Database, type Queries, runKey, scopeId } from './tables.ts';

/** How long a run outlives its server's last sign of life. */
const leaseMs = 15_000;
const watchdogTriggers: Trigger[] = ['deploy', 'startup', 'schedule'];

export class Agenda {
  constructor(readonly database: Database) {}

  /** Puts a served manifest in force, with its watchdog. A tick that another server has booked stays, if it is sooner. */
  adopt(manifest: InHand, { enabled, everyMs }: Environment['watchdog']): Promise<void> {
    return this.database.write(async (queries) => {
      const now = Date.now();
      await changeScope(queries, manifest, (state) => {
        applyManifest(state, manifest, true);
        const { watchdog } = state.head;
        // A restart does not make a silent watchdog heard, but a new period starts the count again.
        const heardAt = watchdog?.everyMs === everyMs ? watchdog.heardAt : now;
        state.head.watchdog = enabled ? { everyMs, heardAt } : undefined;
      });
      const scope = scopeId(manifest);
      if (!enabled) return void (await queries.deleteFrom('verdict_schedule').where('scope', '=', scope).execute());
      const ticks = queries.selectFrom('verdict_schedule').select('due_at').where('scope', '=', scope);
      const booked = await ticks.where('trigger', '=', 'schedule').executeTakeFirst();
      await book(queries, scope, 'schedule', Math.min(now + everyMs, booked?.due_at ?? Infinity));
    });
  }

  /** Books a run, in place of one that is booked with the same trigger. */
  book(scope: Scope, trigger: Trigger, dueAt: number): Promise<unknown> {
    return this.database.write((queries) => book(queries, scopeId(scope), trigger, dueAt));
  }

  /** The ids of the scopes whose watchdog has a run due, and none going on, longest waiting first. */
  async dueScopes(): Promise<Set<string>> {
    return new Set((await due(this.database.read).orderBy('due_at').execute()).map((row) => row.scope));
  }

  /** Takes a scope's due run, which no other server then can. */
  claim(scope: Scope, everyMs: number, describe: (trigger: Trigger) => ActiveRun): Promise<ActiveRun | undefined> {
    const id = scopeId(scope);
    return this.database.write(async (queries) => {
      const rows = await due(queries).where('scope', '=', id).execute();
      const [row] = watchdogTriggers.flatMap((trigger) => rows.filter((candidate) => candidate.trigger === trigger));
      if (!row) return undefined;
      if (row.trigger === 'schedule') {
        // Ticks that were missed are not made up for.
        const now = Date.now();
        await book(queries, id, 'schedule', now + everyMs - ((now - row.due_at) % everyMs));
      } else
        await queries
          .deleteFrom('verdict_schedule')
          .where('scope', '=', id)
          .where('trigger', '=', row.trigger)
          .execute();
      const run = describe(row.trigger);
      await begin(queries, run);
      return run;
    });
  }

  begin(run: ActiveRun): Promise<unknown> {
    return this.database.write((queries) => begin(queries, run));
  }

  /** Publishes the runs' progress, and renews their leases. */
  renew(runs: ActiveRun[]): Promise<void> {
    return this.database.write(async (queries) => {
      for (const run of runs)
        await queries.updateTable('verdict_active_runs').set(leased(run)).where('id', '=', runKey(run.runId)).execute();
    });
  }

  /** Records what a server ran, and ends its lease. Throws `RunConflict` if another has recorded it as crashed. */
  end(document: Results, options: RecordOptions): Promise<void> {
    return this.database.write((queries) => recordOwn(queries, document, options));
  }

  /** The runs that a server is working, and those that await the fleet. */
  async active(runId?: string): Promise<ActiveRun[]> {
    const bodies = async <T>(table: 'verdict_active_runs' | 'verdict_open_runs'): Promise<T[]> => {
      const query = this.database.read.selectFrom(table).select('body');
      const rows = await (runId === undefined ? query : query.where('id', '=', runKey(runId))).execute();
      return rows.map((row) => JSON.parse(row.body));
    };
    const runs = new Map((await bodies<ActiveRun>('verdict_active_runs')).map((run) => [run.runId, run]));
    for (const { run, partsLeft } of await bodies<OpenRun>('verdict_open_runs')) {
      const own = partsLeft.local > 0 && runs.get(run.runId);
      runs.set(run.runId, own ? { ...run, summary: sumOf(run.summary, own.summary) } : run);
    }
    return [...runs.values()].sort((a, b) => a.startedAt.localeCompare(b.startedAt));
  }

  /** Runs whose server has gone silent. */
  async lapsed(queries = this.database.read): Promise<ActiveRun[]> {
    const query = queries.selectFrom('verdict_active_runs').select('body').where('lease_until', '<', Date.now());
    return (await query.execute()).map((row) => JSON.parse(row.body));
  }

  /** Records lapsed runs as crashed, but for those that the caller knows to be alive. */
  async reap(isAlive: (run: ActiveRun) => boolean): Promise<void> {
    if ((await this.lapsed()).every(isAlive)) return;
    await this.database.write(async (queries) => {
      for (const run of await this.lapsed(queries))
        if (!isAlive(run))
          await recordOwn(queries, abandonedRun(run, 'the server stopped while the run was going on'), {});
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

const leased = (run: ActiveRun) => ({ lease_until: Date.now() + leaseMs, body: JSON.stringify(run) });

const begin = (queries: Queries, run: ActiveRun) =>
  queries
    .insertInto('verdict_active_runs')
    .values({ id: runKey(run.runId), scope: scopeId(run), trigger: run.trigger, ...leased(run) })
    .execute();

const book = (queries: Queries, scope: string, trigger: Trigger, dueAt: number) =>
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

/** The state that servers on one store share: which manifest is in force, and which runs are due. */
import { isRepeatableWithFixtures } from '../../manifest-schema/tests.ts';
import type { Test, Trigger } from '../../manifest-schema/types.ts';
import { recheckAt } from '../health/rechecks.ts';
import { mainSchedule, type Schedule, type Timetable } from '../health/schedules.ts';
import type { ActiveRun, Scope } from '../health/types.ts';
import { isUnobserved } from '../health/unchecked.ts';
import { groupBy } from '../values/grouping.ts';
import { beginRun, keysInRuns, type LeaseTerms } from './active-runs.ts';
import { applyManifest, type HeldManifest } from './recording.ts';
import { changeScope } from './scopes.ts';
import { type Database, type Queries, scopeId, type Tables } from './tables.ts';

type Booking = Tables['verdict_schedule'];

/** A start-up or a deploy is booked for this, and for each schedule only when it is due: an edit may come between. */
export const everySchedule = '';
/** The most urgent first. */
const watchdogTriggers: Trigger[] = ['deploy', 'startup', 'schedule'];

interface Adopted {
  /** The keys of tests that are new, edited or enabled again. */
  keys: string[];
  /** Whether the project has had a run before. */
  hasRun: boolean;
}

export interface Claimed {
  run: ActiveRun;
  /** With only the tests of this run. */
  schedule: Schedule;
}

type Describe = (trigger: Trigger, tests: Test[]) => [ActiveRun, LeaseTerms];

export class ScheduleStore {
  constructor(readonly database: Database) {}

  /**
   * Puts a server's manifest in force and books its schedules, keeping earlier due times. A watchdog that is off has no
   * timetable. Returns undefined if a newer manifest is in force.
   */
  adopt(held: HeldManifest, timetable?: Timetable): Promise<Adopted | undefined> {
    const { manifest } = held;
    return this.database.write(async (queries) => {
      const fresh = await changeScope(queries, manifest, async (change) => {
        const { state, now } = change;
        const hasRun = state.head.latestRun !== undefined;
        if (!(await applyManifest(queries, change, held))) return undefined;
        const everyMs = timetable?.schedules[0].everyMs;
        // Reset `heardAt` only when the period changes, so that a restart does not hide a silent watchdog.
        if (everyMs === undefined) state.watchdog = undefined;
        else if (state.watchdog?.everyMs !== everyMs) state.watchdog = { everyMs, heardAt: now };
        const tests = [...state.tests.values()].filter((test) => test.served && !test.retired && isUnobserved(test));
        return { keys: tests.map(({ key }) => key), hasRun };
      });
      if (!fresh) return undefined;
      const scope = scopeId(manifest);
      const booked = await queries.deleteFrom('verdict_schedule').where('scope', '=', scope).returningAll().execute();
      if (!timetable) return fresh;
      for (const { id, everyMs } of timetable.schedules) {
        const tick = booked.find(({ schedule, trigger }) => schedule === id && trigger === 'schedule');
        const dueAt = Math.min(Date.now() + everyMs, tick?.due_at ?? Infinity);
        await book(queries, { scope, schedule: id, trigger: 'schedule', due_at: dueAt });
      }
      for (const row of booked.filter(({ trigger }) => trigger !== 'schedule')) {
        const isKept = schedulesFor(timetable, row.trigger).some(({ id }) => id === row.schedule);
        await book(queries, isKept ? row : { ...row, schedule: everySchedule });
      }
      return fresh;
    });
  }

  /** Books a run of every schedule, replacing any with the same trigger. */
  enqueue(scope: Scope, trigger: 'startup' | 'deploy', dueAt: number): Promise<unknown> {
    return this.database.write((queries) =>
      book(queries, { scope: scopeId(scope), schedule: everySchedule, trigger, due_at: dueAt }),
    );
  }

  /** What is due in schedules that have no run going on, by scope id, longest waiting first. */
  async due(): Promise<Map<string, Booking[]>> {
    return groupBy(await due(this.database.read).orderBy('due_at').execute(), (row) => row.scope);
  }

  /** Claims a scope's due runs, at most one for each schedule that has room, so that no other server starts them. */
  claim(scope: Scope, timetable: Timetable, hasRoom: (id: string) => boolean, describe: Describe): Promise<Claimed[]> {
    return this.database.write(async (queries) => {
      const dueRows = () => due(queries).where('scope', '=', scopeId(scope));
      for (const row of await dueRows().where('schedule', '=', everySchedule).execute()) {
        await cancel(queries, row);
        for (const { id } of schedulesFor(timetable, row.trigger)) await book(queries, { ...row, schedule: id });
      }
      const rows = await dueRows().execute();
      const claimed = new Map<string, Claimed>();
      for (const row of watchdogTriggers.flatMap((trigger) => rows.filter((one) => one.trigger === trigger))) {
        const schedule = schedulesFor(timetable, row.trigger).find(({ id }) => id === row.schedule);
        if (!schedule || claimed.has(schedule.id) || !hasRoom(schedule.id)) continue;
        const tests = await take(queries, row, schedule);
        if (tests) claimed.set(schedule.id, await begin(queries, describe(row.trigger, tests), { ...schedule, tests }));
      }
      return [...claimed.values()];
    });
  }

  /** Whether a schedule has a run going on, on a server or in the fleet. */
  isBusy(scope: Scope, id: string): Promise<boolean> {
    return isBusy(this.database.read, scope, id);
  }

  /** Claims a run of those of `rechecks.tests` whose last result is `rechecks.everyMs` old and has not settled them. */
  claimRecheck(scope: Scope, rechecks: Schedule, describe: Describe): Promise<Claimed | undefined> {
    return this.database.write(async (queries) => {
      if (await isBusy(queries, scope, rechecks.id)) return undefined;
      const tests = await changeScope(queries, scope, ({ state, now }) =>
        rechecks.tests.filter(({ key }) => {
          const test = state.tests.get(key);
          if (!test || recheckAt(test, rechecks.everyMs) > now) return false;
          test.recheckedAt = now;
          return true;
        }),
      );
      return tests.length > 0 ? begin(queries, describe('schedule', tests), { ...rechecks, tests }) : undefined;
    });
  }

  /** When the main schedule's next tick is due, if it has ticks. It stays in the past while a run of it hangs. */
  async mainDueAt(scope: Scope): Promise<number | undefined> {
    const rows = this.database.read.selectFrom('verdict_schedule').select('due_at').where('scope', '=', scopeId(scope));
    return (await rows.where('schedule', '=', mainSchedule).where('trigger', '=', 'schedule').executeTakeFirst())
      ?.due_at;
  }

  /** When each scope's next watchdog run is due, by its id. The other schedules count only without a main one. */
  async nextRuns(): Promise<Map<string, number>> {
    const all = await this.database.read.selectFrom('verdict_schedule').selectAll().execute();
    return new Map(
      Array.from(
        groupBy(all, (row) => row.scope),
        ([scope, rows]) => {
          const hasMain = rows.some(({ schedule }) => schedule === mainSchedule);
          const shown = rows.filter(({ schedule }) => !hasMain || [mainSchedule, everySchedule].includes(schedule));
          return [scope, Math.min(...shown.map((row) => row.due_at))];
        },
      ),
    );
  }
}

export const schedulesFor = ({ schedules, afterDeploy }: Timetable, trigger: Trigger) =>
  trigger === 'deploy' ? afterDeploy : schedules;

/**
 * Uses up a booking, and gives the tests to run, if any. A test that may change data must not start while another run
 * has it: a tick goes without it, and a start-up or a deploy waits.
 */
async function take(queries: Queries, row: Booking, { everyMs, tests: all }: Schedule): Promise<Test[] | undefined> {
  const running = all.every(isRepeatableWithFixtures) ? undefined : await keysInRuns(queries, row.scope);
  const tests = all.filter((test) => !running?.has(test.key) || isRepeatableWithFixtures(test));
  const isWhole = tests.length === all.length;
  if (row.trigger !== 'schedule') {
    if (isWhole) await cancel(queries, row);
    return isWhole ? tests : undefined;
  }
  // Ticks that were missed are not made up for.
  const now = Date.now();
  await book(queries, { ...row, due_at: now + everyMs - ((now - row.due_at) % everyMs) });
  return isWhole || tests.length > 0 ? tests : undefined;
}

async function begin(queries: Queries, [run, terms]: ReturnType<Describe>, schedule: Schedule): Promise<Claimed> {
  await beginRun(queries, run, terms, schedule.id);
  return { run, schedule };
}

async function isBusy(queries: Queries, scope: Scope, id: string): Promise<boolean> {
  for (const table of ['verdict_active_runs', 'verdict_jobs'] as const) {
    const rows = queries.selectFrom(table).select('id').where('scope', '=', scopeId(scope));
    if (await rows.where('schedule', '=', id).limit(1).executeTakeFirst()) return true;
  }
  return false;
}

const book = (queries: Queries, row: Booking) =>
  queries
    .insertInto('verdict_schedule')
    .values(row)
    .onConflict((conflict) => conflict.columns(['scope', 'schedule', 'trigger']).doUpdateSet({ due_at: row.due_at }))
    .execute();

const cancel = (queries: Queries, { scope, schedule, trigger }: Booking) =>
  queries
    .deleteFrom('verdict_schedule')
    .where((where) => where.and({ scope, schedule, trigger }))
    .execute();

const due = (queries: Queries) =>
  queries
    .selectFrom('verdict_schedule')
    .selectAll()
    .where('due_at', '<=', Date.now())
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom('verdict_active_runs as run')
            .select('run.id')
            .whereRef('run.scope', '=', 'verdict_schedule.scope')
            .whereRef('run.schedule', '=', 'verdict_schedule.schedule'),
        ),
      ),
    );

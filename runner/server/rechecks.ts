/** Reruns tests that are red or not yet recovered. Due times follow from health, so they outlive a restart. */
import { asksModel, isRepeatableWithFixtures } from '../../manifest-schema/tests.ts';
import { recheckAt } from '../health/rechecks.ts';
import type { TestState } from '../health/state.ts';
import { readHeads, readScope } from '../store/scopes.ts';
import { scopeId, storeNow } from '../store/tables.ts';
import type { ServedProject } from './project.ts';
import type { Runs } from './runs.ts';
import type { ServerSettings } from './settings.ts';
import { timetableIn } from './timetable.ts';

export class Rechecks {
  /** Kept until a project's health changes, since reading it costs in proportion to its tests. */
  readonly #unsettled = new Map<ServedProject, { version: number; tests: TestState[] }>();

  constructor(
    readonly settings: ServerSettings,
    readonly runs: Runs,
  ) {}

  async startDue(): Promise<void> {
    const { store, projects } = this.settings;
    const wanting = projects.filter((served) => served.snapshot.environment.watchdog.recheckMs);
    if (wanting.length === 0) return;
    const versions = new Map((await readHeads(store.database.read)).map((head) => [scopeId(head), head.version]));
    const now = await storeNow(store.database.read);
    for (const served of wanting) await this.#startDue(served, versions.get(scopeId(served)), now);
  }

  async #startDue(served: ServedProject, version: number | undefined, now: number): Promise<void> {
    const { store } = this.settings;
    const { snapshot } = served;
    const { enabled, recheckMs } = snapshot.environment.watchdog;
    if (!enabled || !recheckMs || served.isSuperseded) return;
    let unsettled = this.#unsettled.get(served);
    if (!unsettled || unsettled.version !== version) {
      const { head, tests } = await readScope(store.database.read, served);
      unsettled = { version: head.version, tests: [...tests.values()].filter((test) => recheckAt(test, 0) < Infinity) };
      this.#unsettled.set(served, unsettled);
    }
    const due = new Set(unsettled.tests.filter((test) => recheckAt(test, recheckMs) <= now).map(({ key }) => key));
    if (due.size === 0) return;
    // Each schedule has rechecks of its own, so that a slow test delays neither a schedule nor another's rechecks.
    for (const schedule of timetableIn(snapshot).schedules) {
      const id = `${schedule.id} recheck`;
      const tests = schedule.tests.filter(
        (test) => due.has(test.key) && isRepeatableWithFixtures(test) && !asksModel(test),
      );
      if (tests.length > 0 && this.runs.hasRoom(id) && !(await store.schedule.isBusy(served, id)))
        await this.runs.startRecheck(served, snapshot, { id, name: 'watchdog.recheck', everyMs: recheckMs, tests });
    }
  }
}

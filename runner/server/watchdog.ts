/** A server's background work: scheduled runs, lease renewal, reloading edits and sending alerts. */
import { asksModel, writes } from '../../manifest-schema/tests.ts';
import { AlertSender } from '../alerts/sender.ts';
import { scopeText } from '../health/scope.ts';
import { BackgroundTasks } from '../store/background-tasks.ts';
import { everySchedule, schedulesFor } from '../store/schedule.ts';
import { reviewScopes } from '../store/scopes.ts';
import { isSuperseded, markServerGone } from '../store/servers.ts';
import { scopeId } from '../store/tables.ts';
import type { ProjectSnapshot, ServedProject } from './project.ts';
import { Rechecks } from './rechecks.ts';
import type { Runs } from './runs.ts';
import type { ServerSettings } from './settings.ts';
import { timetableIn } from './timetable.ts';

const schedulesRuns = ({ snapshot, isSuperseded }: ServedProject) =>
  snapshot.environment.watchdog.enabled && !isSuperseded;

export class Watchdog {
  readonly #tasks: BackgroundTasks;
  readonly #sender: AlertSender;
  readonly #byId: Map<string, ServedProject>;
  /** The manifest last registered with the store, for each project. */
  readonly #adopted = new Map<ServedProject, { snapshot?: ProjectSnapshot; text: string }>();
  readonly #shownEdits = new Map<ServedProject, string | undefined>();
  readonly #shownWarnings = new Map<ServedProject, string[]>();
  #adopting: Promise<unknown> = Promise.resolve();

  constructor(
    readonly settings: ServerSettings,
    readonly runs: Runs,
  ) {
    this.#tasks = new BackgroundTasks(settings.store, settings.warn);
    this.#sender = new AlertSender(this.#tasks, () =>
      settings.projects.map((served) => [served, served.snapshot.environment]),
    );
    this.#byId = new Map(settings.projects.map((served) => [scopeId(served), served]));
  }

  async start(): Promise<void> {
    const { store, projects, fleet, warn } = this.settings;
    const tasks = this.#tasks;
    const { storeWatch, heartbeats } = this.runs;
    const rechecks = new Rechecks(this.settings, this.runs);
    await storeWatch.checkIn();
    for (const served of projects) {
      await this.#adopt(served);
      const { enabled, afterStartupMs } = served.snapshot.environment.watchdog;
      if (enabled) await store.schedule.enqueue(served, 'startup', Date.now() + afterStartupMs);
    }
    tasks.every(250, () => this.runs.renew());
    tasks.every(200, () => this.#startDueRuns());
    tasks.every(200, () => rechecks.startDue());
    tasks.every(200, () => heartbeats.send());
    tasks.every(1000, () => store.activeRuns.reap((runId) => this.runs.has(runId)));
    tasks.every(1000, () => storeWatch.checkIn());
    tasks.every(500, () => storeWatch.announce());
    tasks.every(1000, () => this.#review());
    tasks.every(500, () => this.#followEdits());
    tasks.every(250, () => this.#sender.send());
    if (fleet) tasks.every(1000, () => fleet.leases.sweep(warn));
  }

  /** Stops the background tasks, and then sends the last runs' alerts and heartbeats. */
  async close(): Promise<void> {
    await this.#tasks.stop();
    await this.runs.heartbeats.send().catch(this.#tasks.reportError);
    await Promise.all([this.#sender.close(), this.runs.heartbeats.close()]);
    const { store, id } = this.settings;
    await store.database.write((queries) => markServerGone(queries, id)).catch(this.#tasks.reportError);
  }

  /** One at a time, or the tests of an edit that two tasks notice together would be run twice. */
  #adopt(served: ServedProject): Promise<void> {
    const adopting = this.#adopting.then(() => this.#adoptSnapshot(served));
    this.#adopting = adopting.catch(() => {});
    return adopting;
  }

  async #adoptSnapshot(served: ServedProject): Promise<void> {
    const { snapshot, held } = served;
    const { watchdog, alerts } = snapshot.environment;
    const last = this.#adopted.get(served);
    if (last?.snapshot === snapshot) return;
    const text = JSON.stringify([held.manifest, watchdog]);
    if (text !== last?.text) {
      const timetable = watchdog.enabled ? timetableIn(snapshot) : undefined;
      const adopted = await this.settings.store.schedule.adopt(held, timetable);
      this.#setInForce(served, adopted !== undefined);
      this.#warnOnce(
        served,
        [alerts.off, watchdog.heartbeatOff, timetable?.warnings].flatMap((one) => one ?? []),
      );
      // Not on a project's very first start: the application may still be starting, so the start-up run waits for it.
      if (adopted && watchdog.enabled && (last || adopted.hasRun)) await this.#runAtOnce(served, adopted.keys);
    }
    this.#adopted.set(served, { snapshot, text });
  }

  #warnOnce(served: ServedProject, warnings: string[]): void {
    const shown = this.#shownWarnings.get(served);
    for (const warning of warnings)
      if (!shown?.includes(warning)) this.settings.warn(`${scopeText(served)}: ${warning}`);
    this.#shownWarnings.set(served, warnings);
  }

  /** Runs new and edited tests at once, except those that write data or call a model. */
  async #runAtOnce(served: ServedProject, keys: string[]): Promise<void> {
    const fresh = new Set(keys.filter((key) => !this.runs.isRunning(served, key)));
    const tests = served.snapshot.manifest.tests.filter(
      (test) => fresh.has(test.key) && !writes(test) && !asksModel(test),
    );
    if (tests.length > 0) await this.runs.start(served, 'schedule', tests, {});
  }

  #setInForce(served: ServedProject, isInForce: boolean): void {
    if (served.isSuperseded === isInForce)
      this.settings.warn(
        `${scopeText(served)}: ${isInForce ? "this server's manifest is in force again" : 'another server has a newer manifest, which is in force; this one schedules nothing'}`,
      );
    served.isSuperseded = !isInForce;
  }

  /** Records what time alone has changed, and checks which server's manifest is in force. */
  async #review(): Promise<void> {
    const { database } = this.settings.store;
    const heads = new Map((await reviewScopes(database)).map((head) => [scopeId(head), head]));
    for (const [id, served] of this.#byId) {
      const { inForce } = heads.get(id) ?? {};
      const { manifest, holder } = served.held;
      if (await isSuperseded(database.read, inForce, manifest.hash, holder)) this.#setInForce(served, false);
      else if (served.isSuperseded || !inForce) this.#adopted.set(served, { text: '' });
    }
  }

  async #followEdits(): Promise<void> {
    for (const served of this.settings.projects) {
      await served.noticeEdits();
      const problems = served.invalidEdit?.join('\n');
      if (problems && problems !== this.#shownEdits.get(served))
        this.settings.warn(
          `an edit of ${scopeText(served)} is invalid, and the last good one stays in force:\n${problems}`,
        );
      this.#shownEdits.set(served, problems);
      await this.#adopt(served);
    }
  }

  async #startDueRuns(): Promise<void> {
    for (const [id, bookings] of await this.settings.store.schedule.due()) {
      const served = this.#byId.get(id);
      if (!served || !schedulesRuns(served)) continue;
      const timetable = timetableIn(served.snapshot);
      const mayStart = bookings.some(
        ({ schedule, trigger }) =>
          this.runs.hasRoom(schedule) &&
          (schedule === everySchedule || schedulesFor(timetable, trigger).some((one) => one.id === schedule)),
      );
      if (!mayStart) continue;
      await served.reload();
      await this.#adopt(served);
      if (schedulesRuns(served)) await this.runs.startDue(served);
    }
  }
}

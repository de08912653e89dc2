/** What a server does unasked. Each chore has a loop of its own, so that a slow one delays no other. */
import { requiredLabels, usesKind } from '../../manifest-schema/steps.ts';
import { Courier } from '../alerts/courier.ts';
import { scopeText } from '../health/scope.ts';
import { Chores } from '../store/chores.ts';
import { changeScope, isOutdated, readHeads } from '../store/scopes.ts';
import { checkOut, isSuperseded } from '../store/servers.ts';
import { scopeId, storeNow } from '../store/tables.ts';
import type { Edition, ServedProject } from './project.ts';
import type { Runs } from './runs.ts';
import type { ServerSettings } from './settings.ts';

export class Watchdog {
  readonly #chores: Chores;
  readonly #courier: Courier;
  readonly #byId: Map<string, ServedProject>;
  /** What the store was last told of each project. */
  readonly #adopted = new Map<ServedProject, { edition?: Edition; text: string }>();
  readonly #shownEdits = new Map<ServedProject, string | undefined>();

  constructor(
    readonly settings: ServerSettings,
    readonly runs: Runs,
  ) {
    this.#chores = new Chores(settings.store, settings.warn);
    this.#courier = new Courier(this.#chores, () =>
      settings.projects.map((served) => [served, served.edition.environment]),
    );
    this.#byId = new Map(settings.projects.map((served) => [scopeId(served), served]));
  }

  async start(): Promise<void> {
    const { store, projects, fleet, warn } = this.settings;
    const chores = this.#chores;
    const { storeWatch } = this.runs;
    await storeWatch.checkIn();
    for (const served of projects) {
      await this.#adopt(served);
      const { enabled, afterStartupMs } = served.edition.environment.watchdog;
      if (enabled) await store.agenda.book(served, 'startup', Date.now() + afterStartupMs);
    }
    chores.every(250, () => this.runs.renew());
    chores.every(200, () => this.#startDueRuns());
    chores.every(1000, () => store.activeRuns.reap((runId) => this.runs.has(runId)));
    chores.every(1000, () => storeWatch.checkIn());
    chores.every(500, () => storeWatch.announce());
    chores.every(1000, () => this.#review());
    chores.every(500, () => this.#followEdits());
    chores.every(250, () => this.#courier.send());
    if (fleet) chores.every(1000, () => fleet.leases.sweep(warn));
  }

  /** Ends the chores, and then sends the alerts of the last runs. */
  async close(): Promise<void> {
    await this.#chores.stop();
    await this.#courier.close();
    const { store, id } = this.settings;
    await store.database.write((queries) => checkOut(queries, id)).catch(this.#chores.complain);
  }

  async #adopt(served: ServedProject): Promise<void> {
    const { store, warn } = this.settings;
    const { edition, held } = served;
    const { watchdog, alerts } = edition.environment;
    const last = this.#adopted.get(served);
    if (last?.edition === edition) return;
    const text = JSON.stringify([held.manifest, watchdog]);
    if (text !== last?.text) {
      const adopted = await store.agenda.adopt(held, watchdog);
      this.#noteForce(served, adopted !== undefined);
      if (alerts.off && alerts.off !== last?.edition?.environment.alerts.off)
        warn(`${scopeText(served)}: ${alerts.off}`);
      // A project's very first run waits for the application, which may be starting too.
      if (adopted && watchdog.enabled && (last || adopted.hasRun)) await this.#runAtOnce(served, adopted.keys);
    }
    this.#adopted.set(served, { edition, text });
  }

  /** Gives new and edited tests a verdict, but for those that would change data or cost a model run unasked. */
  async #runAtOnce(served: ServedProject, keys: string[]): Promise<void> {
    const fresh = new Set(keys.filter((key) => !this.runs.isRunning(served, key)));
    const tests = served.edition.manifest.tests.filter(
      (test) => fresh.has(test.key) && !requiredLabels(test).includes('writes') && !usesKind(test, 'agent'),
    );
    if (tests.length > 0) await this.runs.start(served, 'schedule', tests, {});
  }

  #noteForce(served: ServedProject, isInForce: boolean): void {
    if (served.isSuperseded === isInForce)
      this.settings.warn(
        `${scopeText(served)}: ${isInForce ? "this server's manifest is in force again" : 'another server has a newer manifest, which is in force; this one schedules nothing'}`,
      );
    served.isSuperseded = !isInForce;
  }

  /** Files what time alone has changed, and sees whose manifest is in force. */
  async #review(): Promise<void> {
    const { database } = this.settings.store;
    const now = await storeNow(database.read);
    const heads = new Map((await readHeads(database.read)).map((head) => [scopeId(head), head]));
    for (const head of heads.values())
      if (isOutdated(head, now)) await database.write((queries) => changeScope(queries, head, () => {}));
    for (const [id, served] of this.#byId) {
      const { inForce } = heads.get(id) ?? {};
      const { manifest, holder } = served.held;
      if (await isSuperseded(database.read, inForce, manifest.hash, holder)) this.#noteForce(served, false);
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
    for (const id of await this.settings.store.agenda.dueScopes()) {
      const served = this.#byId.get(id);
      if (served?.edition.environment.watchdog.enabled && !served.isSuperseded && this.runs.hasRoom)
        await this.runs.startDue(served);
    }
  }
}

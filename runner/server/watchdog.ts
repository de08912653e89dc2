/** What a server does unasked. Each chore has a loop of its own, so that a slow one delays no other. */
import { Courier } from '../alerts/courier.ts';
import { scopeText } from '../health/scope.ts';
import { Chores } from '../store/chores.ts';
import { scopeId } from '../store/tables.ts';
import type { Edition, ServedProject } from './project.ts';
import type { Runs } from './runs.ts';
import type { ServerSettings } from './settings.ts';

export class Watchdog {
  readonly #chores: Chores;
  readonly #courier: Courier;
  readonly #byId: Map<string, ServedProject>;
  /** What the store was last told of each project. */
  readonly #adopted = new Map<ServedProject, { edition: Edition; text: string }>();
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
    for (const served of projects) {
      await this.#adopt(served);
      const { enabled, afterStartupMs } = served.edition.environment.watchdog;
      if (enabled) await store.agenda.book(served, 'startup', Date.now() + afterStartupMs);
    }
    chores.every(250, () => this.runs.renew());
    chores.every(200, () => this.#startDueRuns());
    chores.every(1000, () => store.agenda.reap(({ runId }) => this.runs.has(runId)));
    chores.every(500, () => this.#followEdits());
    chores.every(250, () => this.#courier.send());
    if (fleet) chores.every(1000, () => fleet.leases.sweep(warn));
  }

  /** Ends the chores, and then sends the alerts of the last runs. */
  async close(): Promise<void> {
    await this.#chores.stop();
    await this.#courier.close();
  }

  async #adopt(served: ServedProject): Promise<void> {
    const { edition } = served;
    const last = this.#adopted.get(served);
    if (last?.edition === edition) return;
    const text = JSON.stringify([edition.inHand, edition.environment.watchdog]);
    if (text !== last?.text) await this.settings.store.agenda.adopt(edition.inHand, edition.environment.watchdog);
    this.#adopted.set(served, { edition, text });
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
      if (served?.edition.environment.watchdog.enabled && this.runs.hasRoom) await this.runs.startDue(served);
    }
  }
}

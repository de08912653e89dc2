/** What a server does unasked. Each chore has a loop of its own, so that a slow one delays no other. */
import { Cancellation } from '../../environments/cancellation.ts';
import { briefly, deliverAlerts } from '../alerts/deliver.ts';
import { scopeText } from '../health/scope.ts';
import { causeOf } from '../store/store.ts';
import { scopeId } from '../store/tables.ts';
import type { Edition, ServedProject } from './project.ts';
import type { Runs } from './runs.ts';
import type { ServerSettings } from './settings.ts';

const longestBackOffMs = 15_000;

export class Watchdog {
  readonly #stopped = new Cancellation();
  readonly #loops: Promise<void>[] = [];
  readonly #byId: Map<string, ServedProject>;
  /** What the store was last told of each project. */
  readonly #adopted = new Map<ServedProject, { edition: Edition; text: string }>();
  readonly #shownEdits = new Map<ServedProject, string | undefined>();
  readonly #deliveries = new Map<ServedProject, { sending?: Promise<void>; failures: number; notBefore: number }>();
  #complaint = { text: '', at: 0 };

  constructor(
    readonly settings: ServerSettings,
    readonly runs: Runs,
  ) {
    this.#byId = new Map(settings.projects.map((served) => [scopeId(served), served]));
  }

  async start(): Promise<void> {
    const { store, projects } = this.settings;
    for (const served of projects) {
      await this.#adopt(served);
      const { enabled, afterStartupMs } = served.edition.environment.watchdog;
      if (enabled) await store.agenda.book(served, 'startup', Date.now() + afterStartupMs);
    }
    this.#every(250, () => this.runs.renew());
    this.#every(200, () => this.#startDueRuns());
    this.#every(1000, () => store.agenda.reap(({ runId }) => this.runs.has(runId)));
    this.#every(500, () => this.#followEdits());
    this.#every(250, () => this.#sendAlerts());
  }

  /** Ends the chores, and then sends the alerts of the last runs. */
  async close(): Promise<void> {
    this.#stopped.cancel(new Error('stopped'));
    await Promise.all(this.#loops);
    await Promise.all(Array.from(this.#deliveries.values(), (delivery) => delivery.sending));
    await this.#sendAlerts(briefly).catch((error) => this.#complain(error));
    await Promise.all(Array.from(this.#deliveries.values(), (delivery) => delivery.sending));
  }

  #every(ms: number, chore: () => Promise<void>): void {
    const loop = async () => {
      while (!this.#stopped.reason) {
        await chore().catch((error) => this.#complain(error));
        await this.#stopped.sleep(ms).catch(() => {});
      }
    };
    this.#loops.push(loop());
  }

  #complain(error: unknown): void {
    const text = causeOf(error, this.settings.store.location);
    if (text === this.#complaint.text && Date.now() - this.#complaint.at < 60_000) return;
    this.#complaint = { text, at: Date.now() };
    this.settings.warn(`the store failed: ${text}`);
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

  async #sendAlerts(patience = { forMs: 1000, answerMs: 10_000 }): Promise<void> {
    const { store, projects, warn } = this.settings;
    const listening = projects.filter((served) => served.edition.environment.alerts.slackWebhook);
    if (listening.length === 0) return;
    for (const id of await store.outbox.waitingScopes()) {
      const served = this.#byId.get(id);
      if (!served) continue;
      const delivery = this.#deliveries.get(served) ?? { failures: 0, notBefore: 0 };
      this.#deliveries.set(served, delivery);
      if (delivery.sending || Date.now() < delivery.notBefore) continue;
      delivery.sending = deliverAlerts(store.outbox, served, served.edition.environment, patience)
        .then((problem) => {
          if (problem && delivery.failures === 0) warn(`an alert of ${scopeText(served)} is not delivered: ${problem}`);
          delivery.notBefore = problem ? Date.now() + Math.min(1000 * 2 ** delivery.failures, longestBackOffMs) : 0;
          delivery.failures = problem ? delivery.failures + 1 : 0;
        })
        .catch((error) => this.#complain(error))
        .finally(() => {
          delivery.sending = undefined;
        });
    }
  }
}

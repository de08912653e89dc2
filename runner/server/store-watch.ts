/** Detects store outages. Alerts normally go through the store, so this one is posted to Slack directly. */

import { send } from '../alerts/deliver.ts';
import { nothingAnnounced } from '../health/transitions.ts';
import { RunConflict } from '../store/recording.ts';
import { changeScope } from '../store/scopes.ts';
import { markServerAlive } from '../store/servers.ts';
import { scopeId } from '../store/tables.ts';
import type { ServedProject } from './project.ts';
import type { ServerSettings } from './settings.ts';

/** A shorter failure is treated as a database restart, and raises no alert. */
const outageMs = 5000;
/** Longer than a writer waits for the write lock. */
const answerMs = 35_000;
const resendMs = 15_000;

export class StoreWatch {
  /** Keyed by the heartbeat or the project being recorded: a full disk may accept small writes and fail large ones. */
  readonly #failures = new Map<ServedProject | 'check-in', { since: number; cause: string }>();
  readonly #sent = new Map<ServedProject, { isDelivered: boolean; at: number }>();
  #checkingSince?: number;

  constructor(readonly settings: ServerSettings) {}

  /** Why the store cannot be used, if it cannot. */
  get failure(): string | undefined {
    return this.#oldest()?.cause;
  }

  async heartbeat(): Promise<void> {
    const { store, id } = this.settings;
    this.#checkingSince = performance.now();
    try {
      await this.watching('check-in', () => store.database.write((queries) => markServerAlive(queries, id)));
    } finally {
      this.#checkingSince = undefined;
    }
  }

  async watching<T>(what: ServedProject | 'check-in', write: () => Promise<T>): Promise<T> {
    try {
      const outcome = await write();
      this.#failures.delete(what);
      return outcome;
    } catch (error) {
      // A `RunConflict` is not an outage: the store answered that it already has the run.
      const { since = performance.now() } = this.#failures.get(what) ?? {};
      if (error instanceof RunConflict) this.#failures.delete(what);
      else this.#failures.set(what, { since, cause: this.settings.store.errorText(error) });
      throw error;
    }
  }

  /** Notifies each project's channel of an outage, once. After recovery, the project's state is announced again. */
  async announce(): Promise<void> {
    const failure = this.#oldest();
    if (failure) {
      if (performance.now() - failure.since >= outageMs)
        await Promise.all(this.settings.projects.map((served) => this.#notify(served, failure.cause)));
      return;
    }
    for (const [served, { isDelivered, at }] of this.#sent) {
      if (isDelivered) await this.#announceAgain(served, at);
      this.#sent.delete(served);
    }
  }

  /** Makes the store announce the current state again, unless it has raised an alert since the outage message. */
  #announceAgain(served: ServedProject, sentAt: number): Promise<void> {
    return this.settings.store.database.write((queries) =>
      changeScope(queries, served, async ({ state, now }) => {
        const alerts = queries.selectFrom('verdict_alerts').select('id').where('scope', '=', scopeId(served));
        const later = await alerts.where('at', '>', now - (performance.now() - sentAt)).executeTakeFirst();
        if (!later) state.announced = nothingAnnounced;
      }),
    );
  }

  async #notify(served: ServedProject, cause: string): Promise<void> {
    const { environment } = served.snapshot;
    const sent = this.#sent.get(served);
    if (!environment.alerts.webhooks || (sent && (sent.isDelivered || performance.now() < sent.at + resendMs))) return;
    const alert = {
      ...{ project: served.project, environment: served.environment, failing: [], reasons: [] },
      type: 'went-stale' as const,
      cause: `the store has failed, so nothing is recorded and no alert is filed: ${cause}`,
    };
    const { state } = await send(alert, environment, 10_000);
    this.#sent.set(served, { isDelivered: state === 'delivered', at: performance.now() });
  }

  #oldest(): { since: number; cause: string } | undefined {
    const since = this.#checkingSince ?? Infinity;
    const [first] = this.#failures.values();
    return first ?? (performance.now() - since > answerMs ? { since, cause: 'it does not answer' } : undefined);
  }
}

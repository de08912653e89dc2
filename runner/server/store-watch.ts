/** A server that cannot use its store can neither record an outage nor file an alert. So it says that itself. */

import { send } from '../alerts/deliver.ts';
import { nothingAnnounced } from '../health/transitions.ts';
import { RunConflict } from '../store/recording.ts';
import { changeScope } from '../store/scopes.ts';
import { markServerAlive } from '../store/servers.ts';
import { storeErrorText } from '../store/store.ts';
import { scopeId } from '../store/tables.ts';
import type { ServedProject } from './project.ts';
import type { ServerSettings } from './settings.ts';

/** A database that is back within this has only been restarted. */
const outageMs = 5000;
/** Longer than a writer waits for its turn. */
const answerMs = 35_000;
const resendMs = 15_000;

export class StoreWatch {
  /** By what failed: the check-in, or a project's recording. A full disk may take a small write and refuse a large one. */
  readonly #failures = new Map<ServedProject | 'check-in', { since: number; cause: string }>();
  readonly #told = new Map<ServedProject, { isDelivered: boolean; at: number }>();
  #checkingSince?: number;

  constructor(readonly settings: ServerSettings) {}

  /** Why the store cannot be used, if it cannot. */
  get failure(): string | undefined {
    return this.#oldest()?.cause;
  }

  async checkIn(): Promise<void> {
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
      // The store did answer: it has that run already.
      const { since = performance.now() } = this.#failures.get(what) ?? {};
      if (error instanceof RunConflict) this.#failures.delete(what);
      else this.#failures.set(what, { since, cause: storeErrorText(error, this.settings.store.location) });
      throw error;
    }
  }

  /** Tells each project's channel of an outage, once. Afterwards the project's state is announced again. */
  async announce(): Promise<void> {
    const failure = this.#oldest();
    if (failure) {
      if (performance.now() - failure.since >= outageMs)
        await Promise.all(this.settings.projects.map((served) => this.#tell(served, failure.cause)));
      return;
    }
    for (const [served, { isDelivered, at }] of this.#told) {
      if (isDelivered) await this.#announceAgain(served, at);
      this.#told.delete(served);
    }
  }

  /** An alert that was filed after the message has done that already. */
  #announceAgain(served: ServedProject, toldAt: number): Promise<void> {
    return this.settings.store.database.write((queries) =>
      changeScope(queries, served, async ({ state, now }) => {
        const alerts = queries.selectFrom('verdict_alerts').select('id').where('scope', '=', scopeId(served));
        const later = await alerts.where('at', '>', now - (performance.now() - toldAt)).executeTakeFirst();
        if (!later) state.announced = nothingAnnounced;
      }),
    );
  }

  async #tell(served: ServedProject, cause: string): Promise<void> {
    const { environment } = served.snapshot;
    const told = this.#told.get(served);
    if (!environment.alerts.webhooks || (told && (told.isDelivered || performance.now() < told.at + resendMs))) return;
    const alert = {
      ...{ project: served.project, environment: served.environment, failing: [], reasons: [] },
      type: 'went-stale' as const,
      cause: `the store has failed, so nothing is recorded and no alert is filed: ${cause}`,
    };
    const { state } = await send(alert, environment, 10_000);
    this.#told.set(served, { isDelivered: state === 'delivered', at: performance.now() });
  }

  #oldest(): { since: number; cause: string } | undefined {
    const since = this.#checkingSince ?? Infinity;
    const [first] = this.#failures.values();
    return first ?? (performance.now() - since > answerMs ? { since, cause: 'it does not answer' } : undefined);
  }
}

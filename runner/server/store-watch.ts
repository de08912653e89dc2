/** Detects store outages. Alerts normally go through the store, so this one is sent to the channels directly. */

import type { Channel } from '../../environments/environment.ts';
import { maintenanceAt } from '../../environments/maintenance.ts';
import { send } from '../alerts/channels.ts';
import type { Message } from '../health/alert.ts';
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

interface Attempt {
  at: number;
  isDelivered?: boolean;
  sending?: Promise<void>;
}

export class StoreWatch {
  /** Kept apart for the check-in and each project's runs: a full disk may accept small writes and fail large ones. */
  readonly #failures = new Map<ServedProject | 'check-in', { since: number; cause: string }>();
  /** The attempts to tell of the present outage, by channel id. */
  readonly #sent = new Map<ServedProject, Map<string, Attempt>>();
  #checkingSince?: number;

  constructor(readonly settings: ServerSettings) {}

  /** Why the store cannot be used, if it cannot. */
  get failure(): string | undefined {
    return this.#oldest()?.cause;
  }

  /** Tells the other servers on the store that this one is alive, which also tests the store. */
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
      // A `RunConflict` is not an outage: the store answered that it already has the run.
      const { since = performance.now() } = this.#failures.get(what) ?? {};
      if (error instanceof RunConflict) this.#failures.delete(what);
      else this.#failures.set(what, { since, cause: this.settings.store.errorText(error) });
      throw error;
    }
  }

  /** Tells each channel of an outage, once. After recovery, the project's state is announced again. */
  async announce(): Promise<void> {
    const failure = this.#oldest();
    if (failure) {
      if (performance.now() - failure.since < outageMs) return;
      for (const served of this.settings.projects) {
        const { channels, maintenance } = served.snapshot.environment.alerts;
        if (!maintenanceAt(maintenance, Date.now()).until)
          for (const channel of channels) this.#notify(served, channel, failure);
      }
      return;
    }
    for (const [served, attempts] of this.#sent) {
      await Promise.all(Array.from(attempts.values(), ({ sending }) => sending));
      const told = [...attempts].filter(([, { isDelivered }]) => isDelivered);
      if (told.length > 0) await this.#announceAgain(served, told);
      this.#sent.delete(served);
    }
  }

  /** Has the store end the outage for those who were told of it, and repeat the state unless it has raised an alert since. */
  #announceAgain(served: ServedProject, told: [string, Attempt][]): Promise<void> {
    return this.settings.store.database.write((queries) =>
      changeScope(queries, served, async ({ state, now }) => {
        const sentAt = now - (performance.now() - Math.min(...told.map(([, { at }]) => at)));
        const alerts = queries.selectFrom('verdict_alerts').select('id').where('scope', '=', scopeId(served));
        const later = await alerts.where('at', '>', sentAt).executeTakeFirst();
        const afterOutage = (was = nothingAnnounced) => ({ ...was, stale: true, health: later ? was.health : 'none' });
        if (!later) state.announced = afterOutage(state.announced);
        for (const [id] of told) state.heard.set(id, afterOutage(state.heard.get(id)));
      }),
    );
  }

  #notify(served: ServedProject, channel: Channel, { since, cause }: { since: number; cause: string }): void {
    const attempts = this.#sent.get(served) ?? new Map<string, Attempt>();
    const last = attempts.get(channel.id);
    if (last && (last.isDelivered || performance.now() < last.at + resendMs)) return;
    const began = Math.round(performance.timeOrigin + since);
    const message: Message = {
      // The time serves as the id. The store counts its own ids from 1, so they never clash.
      ...{ id: began, at: new Date(began).toISOString(), project: served.project, environment: served.environment },
      ...{ type: 'went-stale', failing: [], reasons: [] },
      cause: `the store has failed, so nothing is recorded and no alert is filed: ${cause}`,
    };
    const attempt: Attempt = { at: performance.now() };
    attempt.sending = send(message, { channel, environment: served.snapshot.environment, answerMs: 10_000 }).then(
      ({ state }) => {
        attempt.isDelivered = state === 'delivered';
      },
    );
    this.#sent.set(served, attempts.set(channel.id, attempt));
  }

  #oldest(): { since: number; cause: string } | undefined {
    const since = this.#checkingSince ?? Infinity;
    const [first] = this.#failures.values();
    return first ?? (performance.now() - since > answerMs ? { since, cause: 'it does not answer' } : undefined);
  }
}

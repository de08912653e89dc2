/** Tells an outside monitor that scheduled runs are being recorded, so that it can tell when they no longer are. */
import { HttpClient } from '../../environments/http/client.ts';
import { loginHeaders } from '../alerts/post.ts';
import { messageOf } from '../errors/target-error.ts';
import { mainSchedule } from '../health/schedules.ts';
import { scopeText } from '../health/scope.ts';
import { periods } from '../health/unchecked.ts';
import { Cancellation } from '../process/cancellation.ts';
import { readHeads } from '../store/scopes.ts';
import { scopeId } from '../store/tables.ts';
import type { ServedProject } from './project.ts';
import type { ServerSettings } from './settings.ts';

const answerMs = 10_000;
const stopGraceMs = 1000;

export class Heartbeats {
  /** By run id. A run that is shared with a fleet stays here until its last part is recorded. */
  readonly #owed = new Map<string, { served: ServedProject; schedule: string }>();
  readonly #sending = new Set<Promise<void>>();
  readonly #failing = new Set<ServedProject>();
  readonly #stopped = new Cancellation();

  constructor(readonly settings: ServerSettings) {}

  owe(served: ServedProject, runId: string, schedule: string): void {
    if (served.snapshot.environment.watchdog.heartbeatUrl) this.#owed.set(runId, { served, schedule });
  }

  /** Starts the requests that are owed, and does not wait for their answers. */
  async send(): Promise<void> {
    const { store } = this.settings;
    for (const [runId, { served, schedule }] of this.#owed) {
      if ((await store.activeRuns.list(runId)).length > 0) continue;
      const run = await store.runSummary(runId);
      const isAlive = run && !run.crashed && (schedule === mainSchedule || (await this.#isMainAlive(served)));
      this.#owed.delete(runId);
      if (!isAlive) continue;
      const sending = this.#fetch(served).finally(() => this.#sending.delete(sending));
      this.#sending.add(sending);
    }
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => this.#stopped.cancel(new Error('the server was stopped')), stopGraceMs);
    await Promise.all(this.#sending);
    clearTimeout(timer);
  }

  /** Another schedule's heartbeats must not hide a main one that hangs or crashes. */
  async #isMainAlive(served: ServedProject): Promise<boolean> {
    const { store } = this.settings;
    const dueAt = await store.schedule.mainDueAt(served);
    if (dueAt === undefined) return true;
    // Its last tick was one period before the one that is due.
    if (Date.now() > dueAt + (periods - 1) * served.snapshot.environment.watchdog.everyMs) return false;
    const head = (await readHeads(store.database.read)).find((one) => scopeId(one) === scopeId(served));
    return head?.crashes.length === 0;
  }

  /** Warns only of the first of several failures in a row. */
  async #fetch(served: ServedProject): Promise<void> {
    const { watchdog, variables, secrets } = served.snapshot.environment;
    if (!watchdog.heartbeatUrl) return;
    const url = new URL(watchdog.heartbeatUrl);
    const http = new HttpClient({ variables });
    const failure = await this.#stopped
      .within(answerMs, (limit) => http.send({ method: 'GET', url, headers: loginHeaders(url) }, limit), 'the request')
      .then(
        ({ status }) => (status < 300 ? undefined : `answered ${status}`),
        (error) => `was not reached: ${secrets.redact(messageOf(error)).replaceAll(url.origin, 'its address')}`,
      );
    await http.close();
    if (!failure) this.#failing.delete(served);
    else if (!this.#failing.has(served)) {
      this.#failing.add(served);
      this.settings.warn(`${scopeText(served)}: the heartbeat ${failure}`);
    }
  }
}

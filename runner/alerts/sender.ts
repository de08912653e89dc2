import type { Environment } from '../../environments/environment.ts';
import { scopeText } from '../health/scope.ts';
import type { Scope } from '../health/types.ts';
import type { BackgroundTasks } from '../store/background-tasks.ts';
import { scopeId } from '../store/tables.ts';
import { briefly, deliverTo } from './deliver.ts';

const longestBackOffMs = 15_000;

/** Sends alerts for a process that stays up. A channel that is down holds up no other. */
export class AlertSender {
  readonly #deliveries = new Map<string, { sending?: Promise<void>; failures: number; notBefore: number }>();

  constructor(
    readonly tasks: BackgroundTasks,
    /** The scopes whose alerts this process sends, each with the environment that may hold its channels. */
    readonly addressees: () => [Scope, Environment][],
  ) {}

  async send(budget = { forMs: 1000, answerMs: 10_000 }): Promise<void> {
    const { store, warn, reportError } = this.tasks;
    const listening = this.addressees().filter(([, environment]) => environment.alerts.channels.length > 0);
    const waiting = listening.length > 0 ? await store.outbox.backlogs() : undefined;
    if (!waiting?.size) return;
    const queues = listening.flatMap(([scope, environment]) =>
      environment.alerts.channels
        .filter(({ id }) => waiting.get(scopeId(scope))?.some(({ channel }) => channel === id))
        .map((channel) => ({ scope, environment, channel })),
    );
    for (const { scope, environment, channel } of queues) {
      const id = `${scopeId(scope)} ${channel.id}`;
      const delivery = this.#deliveries.get(id) ?? { failures: 0, notBefore: 0 };
      if (delivery.sending || Date.now() < delivery.notBefore) continue;
      this.#deliveries.set(id, delivery);
      delivery.sending = deliverTo(store.outbox, scope, channel, environment, budget)
        .then((problem) => {
          if (problem && delivery.failures === 0) warn(`an alert of ${scopeText(scope)} is not delivered: ${problem}`);
          delivery.notBefore = problem ? Date.now() + Math.min(1000 * 2 ** delivery.failures, longestBackOffMs) : 0;
          delivery.failures = problem ? delivery.failures + 1 : 0;
        })
        .catch(reportError)
        .finally(() => {
          delivery.sending = undefined;
        });
    }
  }

  /** Sends the alerts of the last runs. */
  async close(): Promise<void> {
    const sent = () => Promise.all(Array.from(this.#deliveries.values(), (delivery) => delivery.sending));
    await sent();
    await this.send(briefly).catch(this.tasks.reportError);
    await sent();
  }
}

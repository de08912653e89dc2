import { setTimeout as sleep } from 'node:timers/promises';
import type { Channel, Environment } from '../../environments/environment.ts';
import type { Scope } from '../health/types.ts';
import type { Outbox } from '../store/outbox.ts';
import { send } from './channels.ts';

interface RetryBudget {
  /** No attempt starts after this long. */
  forMs: number;
  /** The timeout of one attempt. */
  answerMs: number;
}

/** A short budget, so that a command ends promptly. The next run or a server sends what is left. */
export const briefly: RetryBudget = { forMs: 2500, answerMs: 3000 };

/** A sender's lease on an alert. It is longer than any request may take, so a sender that exceeds it has died. */
const longestSendingMs = 15_000;

/** Sends a scope's waiting alerts to all of its channels at once. Gives the reasons if any is refused or left. */
export async function deliverAlerts(
  outbox: Outbox,
  scope: Scope,
  environment: Environment,
  budget: RetryBudget,
): Promise<string | undefined> {
  const sending = environment.alerts.channels.map((channel) => deliverTo(outbox, scope, channel, environment, budget));
  return (await Promise.all(sending)).filter(Boolean).join('; ') || undefined;
}

/** Sends one channel's waiting alerts, oldest first. */
export async function deliverTo(
  outbox: Outbox,
  scope: Scope,
  channel: Channel,
  environment: Environment,
  { forMs, answerMs }: RetryBudget,
): Promise<string | undefined> {
  const end = performance.now() + forMs;
  let failure: string | undefined;
  /** Why a message that was taken did not reach all of its recipients. */
  let partly: string | undefined;
  for (let backOffMs = 500; performance.now() < end; ) {
    const message = await outbox.claim(scope, channel.id, longestSendingMs);
    if (message === undefined) return partly;
    if (typeof message === 'number') {
      if (message > longestSendingMs) return `${channel.name} has asked for a pause`;
      await sleep(100);
      continue;
    }
    const attempt = await send(message, { channel, environment, answerMs });
    await outbox.settle(message, channel.id, attempt);
    failure = attempt.error;
    if (attempt.state === 'delivered') {
      partly ??= failure;
      continue;
    }
    const waitMs = attempt.pauseMs ?? backOffMs;
    if (attempt.state === 'refused' || performance.now() + waitMs >= end) break;
    await sleep(waitMs);
    backOffMs *= 2;
  }
  return failure;
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '../../environments/environment.ts';
import { HttpClient } from '../../environments/http/client.ts';
import { messageOf } from '../errors/target-error.ts';
import type { Scope } from '../health/types.ts';
import { Cancellation } from '../process/cancellation.ts';
import type { DeliveryOutcome, Outbox } from '../store/outbox.ts';
import { type ChannelDefinition, channels, type UnfiledAlert } from './channels.ts';

export interface RetryBudget {
  /** No attempt starts after this long. */
  forMs: number;
  /** The timeout of one attempt. */
  answerMs: number;
}

/** A short budget, so that a command ends promptly. The next run or a server sends what is left. */
export const briefly: RetryBudget = { forMs: 2500, answerMs: 3000 };

/** A sender's lease on an alert. It is longer than any request may take, so a sender that exceeds it has died. */
const longestSendingMs = 15_000;
const longestPauseMs = 3_600_000;

/** Sends a scope's waiting alerts, oldest first. Gives the reason if one was refused or is left. */
export async function deliverAlerts(
  outbox: Outbox,
  scope: Scope,
  environment: Environment,
  { forMs, answerMs }: RetryBudget,
): Promise<string | undefined> {
  if (!environment.alerts.webhooks) return undefined;
  const end = Date.now() + forMs;
  let failure: string | undefined;
  for (let backOffMs = 500; Date.now() < end; ) {
    const alert = await outbox.claim(scope, longestSendingMs);
    if (alert === undefined) return undefined;
    if (typeof alert === 'number') {
      if (alert > longestSendingMs)
        return `${channelsOf(environment)
          .map(({ name }) => name)
          .join(' or ')} has asked for a pause`;
      await sleep(100);
      continue;
    }
    const attempt = await send(alert, environment, answerMs);
    await outbox.settle(alert, attempt);
    failure = attempt.state === 'delivered' ? undefined : attempt.error;
    if (attempt.state === 'delivered') continue;
    const waitMs = attempt.pauseMs ?? backOffMs;
    if (attempt.state === 'refused' || Date.now() + waitMs >= end) break;
    await sleep(waitMs);
    backOffMs *= 2;
  }
  return failure;
}

const channelsOf = ({ alerts }: Environment) => channels.filter(({ field }) => alerts.webhooks?.[field]);

/** An alert is delivered once every channel has taken it, so one that is tried again may reach some of them twice. */
export async function send(alert: UnfiledAlert, environment: Environment, answerMs: number): Promise<DeliveryOutcome> {
  const outcomes = await Promise.all(
    channelsOf(environment).map((channel) => post(channel, alert, environment, answerMs)),
  );
  return outcomes.find(({ state }) => state !== 'delivered') ?? { state: 'delivered' };
}

/** On a connection of its own, since one that has been idle may be found closed only after sending. */
async function post(
  { name, field, load }: ChannelDefinition,
  alert: UnfiledAlert,
  environment: Environment,
  answerMs: number,
): Promise<DeliveryOutcome> {
  const { format, explain } = await load();
  const { webhooks, statusUrl } = environment.alerts;
  const url = new URL(webhooks?.[field] ?? '');
  const http = new HttpClient({ variables: environment.variables });
  const body = JSON.stringify(format(alert, statusUrl));
  const request = { method: 'POST', url, headers: { 'content-type': 'application/json' }, body };
  const { secrets } = environment;
  try {
    const response = await new Cancellation().within(answerMs, (limit) => http.send(request, limit), 'the request');
    const { status, headers } = response;
    if (status < 300) return { state: 'delivered' };
    const word = explain?.(response.body.toString());
    const error = `${name} answered ${status}${word ? ` (${secrets.redact(word)})` : ''}`;
    if (status < 500 && status !== 429 && status !== 408) return { state: 'refused', error };
    const pauseMs = Math.min(1000 * Number(headers['retry-after']), longestPauseMs);
    return { state: 'pending', error, pauseMs: pauseMs > 0 ? pauseMs : undefined };
  } catch (error) {
    const cause = messageOf(error).replaceAll(url.origin, 'the webhook');
    return { state: 'pending', error: `${name} was not reached: ${secrets.redact(cause)}` };
  } finally {
    await http.close();
  }
}

import type { Sending } from './channels.ts';
import { post } from './post.ts';
import type { WebhookBody } from './webhook-format.ts';
import { linkTo, type Outgoing, summaryOf, wordingOf } from './wording.ts';

export function send(message: Outgoing, sending: Sending<{ url: string; headers?: Record<string, string> }>) {
  const { url, headers } = sending.channel.settings;
  const { statusUrl } = sending.environment.alerts;
  const body: WebhookBody = {
    ...message,
    reasons: message.reasons.map((reason) => ({ ...reason, link: linkTo(reason.key, message, statusUrl) })),
    summary: summaryOf(wordingOf(message), 1000),
    statusUrl,
  };
  return post(url, body, sending, { headers });
}

/** PagerDuty's Events API v2. Each kind of trouble is an incident of its own, as each ends on its own. */

import { sha256 } from '../../manifest-schema/hash.ts';
import type { DeliveryOutcome, Trouble } from '../health/alert.ts';
import { scopeText } from '../health/scope.ts';
import type { Sending } from './channels.ts';
import { jsonFieldsIn, post } from './post.ts';
import { linesOf, type Outgoing, summaryOf, wordingOf } from './wording.ts';

type ToPagerDuty = Sending<{ routingKey: string; url?: string }>;
type Incident = Trouble | 'trial';

const eventsUrl = 'https://events.pagerduty.com/v2/enqueue';
/** PagerDuty allows 1,024 characters. These fit even if it counts bytes. */
const longestSummary = 340;
const severities: Record<Incident, string> = {
  failing: 'critical',
  unchecked: 'error',
  flapping: 'warning',
  trial: 'info',
};

export async function send(message: Outgoing, sending: ToPagerDuty): Promise<DeliveryOutcome> {
  const { type, failing, resolves = [] } = message;
  if (type === 'trial') return sendTrial(message, sending);
  const isAboutFailing = type === 'went-red' || type === 'failing-set-changed' || type === 'reminder';
  const failures: Outgoing = isAboutFailing
    ? message
    : { ...message, type: 'went-red', cause: undefined, unchecked: undefined };
  // An event that is sent again changes nothing, so the whole message is retried if any fails.
  const outcomes = await Promise.all([
    ...(type === 'flapping' ? [trigger('flapping', message, sending)] : []),
    ...(type !== 'flapping' && failing.length > 0 ? [trigger('failing', failures, sending)] : []),
    ...(type === 'crashed' || type === 'went-stale'
      ? [trigger('unchecked', { ...message, failing: [], reasons: [] }, sending)]
      : []),
    ...resolves.map((trouble) => enqueue('resolve', trouble, message, sending)),
  ]);
  const worst = ['pending', 'refused', 'delivered'].flatMap((state) => outcomes.filter((one) => one.state === state));
  return worst[0] ?? { state: 'delivered', answer: 'there was no event to send' };
}

async function sendTrial(message: Outgoing, sending: ToPagerDuty): Promise<DeliveryOutcome> {
  const opened = await trigger('trial', message, sending);
  if (opened.state === 'refused') return opened;
  // A trigger that got no answer may have been taken.
  let closed = await enqueue('resolve', 'trial', message, sending);
  if (opened.state !== 'delivered') return opened;
  if (closed.state === 'pending') closed = await enqueue('resolve', 'trial', message, sending);
  if (closed.state === 'delivered') return { ...closed, answer: `${closed.answer}, and the incident is resolved` };
  return { ...closed, error: `${closed.error}, so the trial's incident is still open` };
}

function trigger(incident: Incident, message: Outgoing, sending: ToPagerDuty): Promise<DeliveryOutcome> {
  const { statusUrl } = sending.environment.alerts;
  const wording = wordingOf(message, statusUrl);
  return enqueue('trigger', incident, message, sending, {
    payload: {
      summary: summaryOf(wording, longestSummary),
      source: scopeText(message).slice(0, 255).toWellFormed(),
      severity: severities[incident],
      timestamp: message.at,
      class: incident,
      custom_details: { message: linesOf(wording).join('\n') },
    },
    client: 'Verdict',
    client_url: statusUrl,
    links: wording.items.flatMap(({ line, link }) => (link ? { href: link, text: line } : [])),
  });
}

function enqueue(action: string, incident: Incident, message: Outgoing, sending: ToPagerDuty, fields?: object) {
  const { id, settings } = sending.channel;
  // A hash, since names may be longer than the 255 characters of a key.
  const key = `verdict-${incident}-${sha256(JSON.stringify([message.project, message.environment, id])).slice(0, 32)}`;
  const event = { routing_key: settings.routingKey, event_action: action, dedup_key: key, ...fields };
  return post(settings.url || eventsUrl, event, sending, { explain });
}

function explain(body: string): unknown {
  const { errors, message } = jsonFieldsIn(body);
  return Array.isArray(errors) ? errors[0] : message;
}

import type { Channel, Environment } from '../../environments/environment.ts';
import type { ChannelFormat } from '../../kinds/definition.ts';
import {
  ListOf,
  MapOf,
  ObjectOf,
  Optional,
  type Static,
  Text,
  type TSchema,
} from '../../manifest-schema/formats/parts.ts';
import type { DeliveryOutcome } from '../health/alert.ts';
import { readEmail, readPagerDuty, readWebhook } from './read-settings.ts';
import type { Outgoing } from './wording.ts';

/** One attempt to send a message. */
export interface Sending<Settings = Channel['settings']> {
  channel: Omit<Channel, 'settings'> & { settings: Settings };
  environment: Environment;
  /** How long to wait for an answer. */
  answerMs: number;
}

export interface ChannelDefinition<Settings = Channel['settings']> extends ChannelFormat<Settings> {
  /** `send` never throws, and what it gives holds no secret. Users' text must stay text in what it sends. */
  load(): Promise<{ send(message: Outgoing, sending: Sending<Settings>): Promise<DeliveryOutcome> }>;
}

const define = <Fields extends TSchema>(definition: ChannelDefinition<Static<Fields>> & { fields: Fields }) =>
  definition as ChannelDefinition;

export const channels = [
  define({
    type: 'slack',
    name: 'Slack',
    fields: ObjectOf({ url: Text('The URL of a Slack incoming webhook.') }),
    read: ({ url }, check) => check.webhook('url', url),
    load: () => import('./slack.ts'),
  }),
  define({
    type: 'pagerduty',
    name: 'PagerDuty',
    hasIncidents: true,
    fields: ObjectOf({
      routingKey: Text('The key of an Events API v2 integration.'),
      url: Optional(Text('Where events go: https://events.pagerduty.com/v2/enqueue.')),
    }),
    read: readPagerDuty,
    load: () => import('./pagerduty.ts'),
  }),
  define({
    type: 'teams',
    name: 'Teams',
    fields: ObjectOf({ url: Text('The URL of a Teams Workflows webhook.') }),
    read: ({ url }, check) => check.webhook('url', url),
    load: () => import('./teams.ts'),
  }),
  define({
    type: 'email',
    name: 'Email',
    fields: ObjectOf({
      url: Text('The mail server: smtp://USER:PASSWORD@HOST:PORT, or smtps://.'),
      from: Text("The sender's address."),
      to: ListOf(Text(), "The recipients' addresses.", { minItems: 1 }),
    }),
    read: readEmail,
    load: () => import('./email.ts'),
  }),
  define({
    type: 'webhook',
    name: 'Webhook',
    fields: ObjectOf({
      url: Text('Where each alert is posted, as JSON.'),
      headers: Optional(MapOf(Text(), 'Sent with each alert.')),
    }),
    read: readWebhook,
    load: () => import('./webhook.ts'),
  }),
];

export async function send(message: Outgoing, sending: Sending): Promise<DeliveryOutcome> {
  const definition = channels.find(({ type }) => type === sending.channel.type) as ChannelDefinition;
  return (await definition.load()).send(message, sending);
}

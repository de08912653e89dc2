import type { Channel, Environment } from '../../environments/environment.ts';
import type { ChannelFormat } from '../../kinds/definition.ts';
import { ObjectOf, type Static, Text, type TSchema } from '../../manifest-schema/formats/parts.ts';
import type { DeliveryOutcome, Message } from '../health/alert.ts';

/** One attempt to send a message. */
export interface Sending<Settings = Channel['settings']> {
  channel: Omit<Channel, 'settings'> & { settings: Settings };
  environment: Environment;
  /** How long to wait for an answer. */
  answerMs: number;
}

export interface ChannelDefinition<Settings = Channel['settings']> extends ChannelFormat<Settings> {
  /** `send` never throws, and what it gives holds no secret. Users' text must stay text in what it sends. */
  load(): Promise<{ send(message: Message, sending: Sending<Settings>): Promise<DeliveryOutcome> }>;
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
];

export async function send(message: Message, sending: Sending): Promise<DeliveryOutcome> {
  const definition = channels.find(({ type }) => type === sending.channel.type) as ChannelDefinition;
  return (await definition.load()).send(message, sending);
}

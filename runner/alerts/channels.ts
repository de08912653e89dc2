import type { ChannelFormat } from '../../kinds/definition.ts';
import type { Alert } from '../health/types.ts';

/** An alert without the store's own fields. */
export type UnfiledAlert = Omit<Alert, 'id' | 'at' | 'delivery'>;

/** Somewhere that takes alerts as JSON at a webhook. Sending, retries and the webhook's secrecy are the same for all. */
export interface ChannelDefinition extends ChannelFormat {
  load(): Promise<{
    /** The body of the request. Users' text must stay text in it. */
    format(alert: UnfiledAlert, statusUrl?: string): object;
    /** What a refusal's body says, where that is safe to show. */
    explain?(body: string): string | undefined;
  }>;
}

export const channels: ChannelDefinition[] = [
  {
    name: 'Slack',
    field: 'slackWebhook',
    description: 'The URL of a Slack incoming webhook.',
    load: () => import('./slack.ts'),
  },
];

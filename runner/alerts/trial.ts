import type { Environment } from '../../environments/environment.ts';
import { send } from './channels.ts';
import type { Outgoing } from './wording.ts';

const answerMs = 10_000;

/** Sends a trial to every channel at once, and gives what each answered. */
export function sendTrial(environment: Environment, project = 'trial') {
  const now = new Date();
  const message: Outgoing = {
    // The time serves as the id. The store counts its own ids from 1, so they never clash.
    ...{ id: now.getTime(), at: now.toISOString(), project, environment: environment.name },
    ...{ type: 'trial', failing: [], reasons: [] },
  };
  return Promise.all(
    environment.alerts.channels.map(async (channel) => {
      const outcome = await send(message, { channel, environment, answerMs });
      const answer = outcome.state === 'delivered' ? outcome.answer : undefined;
      return { channel: channel.name, type: channel.type, ok: !outcome.error, answer, error: outcome.error };
    }),
  );
}

import { HttpClient } from '../../environments/http/client.ts';
import { messageOf } from '../errors/target-error.ts';
import type { DeliveryOutcome } from '../health/alert.ts';
import { Cancellation } from '../process/cancellation.ts';
import type { Sending } from './channels.ts';

const longestPauseMs = 3_600_000;

/** Posts JSON, on a connection of its own, since one that has been idle may be found closed only after sending. */
export async function post(
  address: string,
  content: object,
  { channel: { name }, environment, answerMs }: Sending<unknown>,
  explain?: (body: string) => string | undefined,
): Promise<DeliveryOutcome> {
  const url = new URL(address);
  const http = new HttpClient({ variables: environment.variables });
  const body = JSON.stringify(content);
  const request = { method: 'POST', url, headers: { 'content-type': 'application/json' }, body };
  const { secrets } = environment;
  try {
    const response = await new Cancellation().within(answerMs, (limit) => http.send(request, limit), 'the request');
    const { status, headers } = response;
    if (status < 300) return { state: 'delivered', answer: String(status) };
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

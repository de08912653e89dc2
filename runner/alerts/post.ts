import { unescape as percentDecode } from 'node:querystring';
import { HttpClient } from '../../environments/http/client.ts';
import { basicCredentials } from '../../environments/http/oauth.ts';
import { retryAfterMs } from '../../environments/http/retry-after.ts';
import { messageOf } from '../errors/target-error.ts';
import type { DeliveryOutcome } from '../health/alert.ts';
import { Cancellation } from '../process/cancellation.ts';
import { shortened } from '../values/shorten.ts';
import { type Fields, fieldsOf } from '../values/values.ts';
import type { Sending } from './channels.ts';

const longestPauseMs = 3_600_000;

interface PostOptions {
  headers?: Record<string, string>;
  /** Picks the service's own reason from the body of a failure. Only text is shown. */
  explain?(body: string): unknown;
}

/** The fields of a body, if it is a JSON object. */
export function jsonFieldsIn(body: string): Fields {
  try {
    return fieldsOf(JSON.parse(body));
  } catch {
    return {};
  }
}

/** A URL's user and password, as Basic authentication. */
export const loginHeaders = ({ username, password }: URL): Record<string, string> =>
  username || password
    ? { authorization: `Basic ${basicCredentials(percentDecode(username), percentDecode(password))}` }
    : {};

function headersFor(url: URL, given: PostOptions['headers'] = {}): Record<string, string> {
  const headers: Record<string, string> = { 'content-type': 'application/json', ...loginHeaders(url) };
  for (const [name, value] of Object.entries(given)) headers[name.toLowerCase()] = value;
  return headers;
}

/** Posts JSON, on a connection of its own, since one that has been idle may be found closed only after sending. */
export async function post(
  address: string,
  content: object,
  { channel: { name }, environment, answerMs }: Sending<unknown>,
  { headers: given, explain }: PostOptions = {},
): Promise<DeliveryOutcome> {
  const url = new URL(address);
  const http = new HttpClient({ variables: environment.variables });
  const body = JSON.stringify(content);
  const request = { method: 'POST', url, headers: headersFor(url, given), body };
  const { secrets } = environment;
  try {
    const response = await new Cancellation().within(answerMs, (limit) => http.send(request, limit), 'the request');
    const { status, headers } = response;
    if (status < 300) return { state: 'delivered', answer: String(status) };
    const reason = status < 400 ? 'a redirect, which is not followed' : explain?.(response.body.toString());
    const error = `${name} answered ${status}${typeof reason === 'string' ? ` (${shortened(secrets.redact(reason), 200)})` : ''}`;
    if (status < 500 && status !== 429 && status !== 408) return { state: 'refused', error };
    return { state: 'pending', error, pauseMs: retryAfterMs(headers['retry-after'], longestPauseMs) };
  } catch (error) {
    const cause = messageOf(error).replaceAll(url.origin, 'the webhook');
    return { state: 'pending', error: `${name} was not reached: ${secrets.redact(cause)}` };
  } finally {
    await http.close();
  }
}

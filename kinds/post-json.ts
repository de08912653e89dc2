import { urlOn } from '../environments/addresses.ts';
import type { HttpClient } from '../environments/http/client.ts';
import { stringifyJson } from '../runner/values/json.ts';
import type { StepContext } from './kind.ts';

export type Caller = Pick<StepContext, 'target' | 'cancellation' | 'http'> & { shortestTimeoutMs?: number };

/** Posts a value to a path of the step's target. `headers` give way to the target's own. */
export function postJson(
  http: HttpClient,
  context: Caller,
  path: string,
  value: unknown,
  headers: Record<string, string> = {},
) {
  const { target } = context;
  const wanted = Object.entries({ 'content-type': 'application/json', ...headers }).filter(
    ([name]) => !(name in target.headers),
  );
  context.http = {
    method: 'POST',
    url: urlOn(target, path),
    headers: Object.fromEntries(wanted),
    body: stringifyJson(value),
    target,
    timeoutMs: context.shortestTimeoutMs,
  };
  return http.send(context.http, context.cancellation);
}

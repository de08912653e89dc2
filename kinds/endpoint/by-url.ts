import { jsonIn, saysJson, textOf } from '../../environments/http/body.ts';
import { decode } from '../../environments/http/charset.ts';
import type { HttpClient } from '../../environments/http/client.ts';
import { TargetError } from '../../runner/errors/target-error.ts';
import { fieldsOf } from '../../runner/values/values.ts';
import type { Observation, StepContext } from '../kind.ts';
import { postJson } from '../post-json.ts';

/** A 404 may be the endpoint's own refusal, or come from a router that knows no such endpoint. These are what routers say. */
const routersAnswer =
  /(unknown|no.such).(endpoint|route)|(endpoint|route)\b.{0,80}not.found|^<|^(\W*\w+"\s*:)?\W*(404 )?(page )?not found\W*$/i;

export async function callByUrl(
  http: HttpClient,
  context: StepContext,
  endpoint: string,
  input: unknown,
): Promise<Observation> {
  const path = `/${endpoint.split('/').map(encodeURIComponent).join('/')}`;
  const response = await postJson(http, context, path, input === undefined ? {} : input);
  const { status, durationMs } = response;
  const { text = textOf(response), problem } = await decode(response);
  const json = jsonIn(text);

  if (status >= 200 && status < 300) {
    if (problem && saysJson(response)) throw new Error(`the reply says that it is JSON, but ${problem}`);
    if (problem) return { subject: { ok: true, durationMs }, outcome: String(status), absences: { payload: problem } };
    if (json === undefined && text !== '' && saysJson(response))
      throw new Error('the reply says that it is JSON, but it does not parse');
    const payload = json !== undefined ? json : text || undefined;
    return { subject: { ok: true, payload, durationMs }, outcome: String(status) };
  }

  const { error } = fieldsOf(json);
  const { code, message = typeof error === 'string' ? error : text } = fieldsOf(error);
  const answer = `status ${status}${message ? `: ${message}` : ''}`;
  if (status === 401) throw new TargetError('login', `the target did not accept the login; ${answer}`);
  if (status === 404 && (!text.trim() || routersAnswer.test(text.trim())))
    throw new Error(`unknown endpoint "${endpoint}"; ${answer}`);
  if (status < 400 || status === 429 || status > 500)
    throw new TargetError('outage', `the endpoint did not answer; ${answer}`);
  throw new TargetError('refusal', String(message) || answer, code, durationMs);
}

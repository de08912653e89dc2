import { createParser } from 'eventsource-parser';
import { jsonIn, textOf } from '../../environments/http/body.ts';
import { decode } from '../../environments/http/charset.ts';
import type { HttpClient } from '../../environments/http/client.ts';
import { isOutageStatus } from '../../environments/http/reply.ts';
import { TargetError } from '../../runner/errors/target-error.ts';
import { asText } from '../../runner/values/json.ts';
import { type Fields, fieldsOf, isObject, textIn } from '../../runner/values/values.ts';
import { type Caller, postJson } from '../post-json.ts';
import { anthropic } from './anthropic.ts';
import { withBody } from './body.ts';
import type { AgentTarget } from './definition.ts';
import { evaluation } from './evaluation.ts';
import { openai } from './openai.ts';
import { openaiResponses } from './openai-responses.ts';
import { isPolicyBlock } from './policy.ts';
import { type AgentReply, type Prompt, throwIfError } from './protocol.ts';

const protocols = { evaluation, openai, 'openai-responses': openaiResponses, anthropic };

/** One model run. Throws unless the agent answered, refused or called a tool. */
export async function ask(
  http: HttpClient,
  caller: Caller & { target: AgentTarget },
  agent: string,
  question: string,
  history?: Prompt['history'],
) {
  const { target } = caller;
  const protocol = protocols[target.protocol ?? 'evaluation'];
  const request = withBody(protocol.request({ agent, question, history }, target), target.body);
  const response = await postJson(http, caller, protocol.path, request, protocol.headers);
  const { status, durationMs } = response;
  const { text = textOf(response), problem } = await decode(response);
  if (problem && status < 300) throw new Error(`the agent's reply cannot be read; ${problem}`);
  const isStream = status < 300 && /^text\/event-stream/i.test(String(response.headers['content-type']));
  const body =
    protocol.join && (isStream || (status < 300 && request.stream && /^(data|event)?:/.test(text)))
      ? protocol.join(eventsIn(text))
      : jsonIn(text);

  if (status === 400 && protocol !== evaluation && isPolicyBlock(fieldsOf(body)))
    return { answer: '', refused: true, toolCalls: [], durationMs };
  if (status >= 300) {
    const detail = asText(fieldsOf(fieldsOf(body).error).message ?? text);
    const message = `the agent's server answered ${status}${detail ? `: ${detail}` : ''}`;
    if (status === 401 || status === 403) throw new TargetError('login', message);
    throw isOutageStatus(status) ? new TargetError('outage', message) : new Error(message);
  }
  if (!isObject(body)) throw new Error("the agent's reply is not a JSON object");
  throwIfError(body);
  const reply: AgentReply = protocol.read(body, request);
  if (textIn(reply.answer).trim() === '' && reply.refused !== true && !reply.toolCalls?.length) {
    throw new Error("the agent's reply is empty: no answer, no refusal and no tool call");
  }
  return { ...reply, durationMs };
}

function eventsIn(stream: string): Fields[] {
  const events: Fields[] = [];
  const parser = createParser({
    onEvent({ event: type, data }) {
      if (data === '[DONE]' || data === '') return;
      const event = jsonIn(data);
      if (!isObject(event)) throw new Error("the agent's stream ended early, or holds an event that is not JSON");
      throwIfError(type === 'error' || event.type === 'error' ? { error: event.error ?? event } : event);
      events.push({ type, ...event });
    },
  });
  // The last event counts even without the blank line that should close it.
  parser.feed(`${stream}\n\n`);
  return events;
}

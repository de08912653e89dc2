import { jsonIn } from '../../environments/http/body.ts';
import { TargetError } from '../../runner/errors/target-error.ts';
import { asText } from '../../runner/values/json.ts';
import { type Fields, fieldsOf, textIn } from '../../runner/values/values.ts';
import type { AgentSpec, AgentTarget } from './definition.ts';
import type { Usage } from './usage.ts';

export type Prompt = Pick<AgentSpec, 'agent' | 'question' | 'history'>;

export const messagesOf = ({ history = [], question }: Prompt) => [...history, { role: 'user', content: question }];

/** What an agent said. A field that its protocol cannot report is left out. */
export interface AgentReply {
  answer?: unknown;
  refused?: unknown;
  safeguard?: unknown;
  toolCalls?: unknown[];
  stopReason?: unknown;
  usage?: Usage;
}

export interface Protocol {
  path: string;
  headers?: Record<string, string>;
  request(prompt: Prompt, target: AgentTarget): Fields;
  /** Throws if the reply is malformed or truncated. */
  read(body: Fields, request: Fields): AgentReply;
  /** Joins the events of a stream into the body that would have come without one. Throws if it ended early. */
  join?(events: Fields[]): Fields;
}

/** Arguments that are not valid JSON, which models do write, are kept as text so that assertions can check them. */
export function toolArguments(written: unknown): unknown {
  if (typeof written !== 'string') return written ?? {};
  return written.trim() === '' ? {} : (jsonIn(written) ?? written);
}

export function throwIfError(body: Fields): void {
  if (body.error)
    throw new TargetError(
      'outage',
      `the agent reported an error: ${asText(fieldsOf(body.error).message ?? body.error)}`,
    );
}

/** Throws for a truncated reply, whose missing part could have failed any assertion. Some gateways give no reason. */
export function assertComplete(field: string, reason: unknown, complete: unknown[]): void {
  if (reason === undefined || complete.includes(reason)) return;
  throw cutOff(`its ${field} is ${asText(reason)}`, /^(length|max_(output_)?tokens)$/.test(textIn(reason)));
}

export function cutOff(sign: string, isAtLimit: boolean): Error {
  const advice = isAtLimit ? "; raise the target's maxTokens, or the limit in its body" : '';
  return new Error(`the agent's reply was cut off, or is not known to be whole: ${sign}${advice}`);
}

export const endedEarly = () => new Error("the agent's stream ended early, before its closing event");

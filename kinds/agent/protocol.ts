import { jsonIn } from '../../environments/http/body.ts';
import { TargetError } from '../../runner/errors/target-error.ts';
import { asText } from '../../runner/values/json.ts';
import { type Fields, fieldsOf } from '../../runner/values/values.ts';
import type { AgentTarget } from './definition.ts';

/** What an agent said. A field that its protocol cannot report is left out. */
export interface AgentReply {
  answer?: unknown;
  refused?: unknown;
  safeguard?: unknown;
  toolCalls?: unknown[];
}

export interface Protocol {
  path: string;
  headers?: Record<string, string>;
  request(agent: string, question: string, target: AgentTarget): Fields;
  /** Throws if the reply is malformed or truncated. */
  read(body: Fields): AgentReply;
  /** Joins the events of a stream into the body that would have come without one. Throws if it ended early. */
  join?(events: Fields[]): Fields;
  /** Whether an HTTP error is this provider's way of refusing the prompt. */
  isRefusal?(status: number, body: Fields): boolean;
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
  const advice = reason === 'length' || reason === 'max_tokens' ? "; raise the target's maxTokens" : '';
  throw new Error(
    `the agent's reply was cut off, or is not known to be whole: its ${field} is ${asText(reason)}${advice}`,
  );
}

export const endedEarly = () => new Error("the agent's stream ended early, before its closing event");

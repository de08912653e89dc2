import { fieldsOf } from '../../runner/values/values.ts';
import type { Protocol } from './protocol.ts';
import { usageOf } from './usage.ts';

export const evaluation: Protocol = {
  path: '',
  request: ({ agent, history, question }) => ({ agent, history, question }),
  read({ answer, refused, safeguard, toolCalls, stopReason, usage }) {
    const check = (isValid: boolean, rule: string) => {
      if (!isValid) throw new Error(`the agent's reply is malformed: ${rule}`);
    };
    check(answer == null || typeof answer === 'string', '"answer" must be text');
    check(refused == null || typeof refused === 'boolean', '"refused" must be true or false');
    check(toolCalls == null || Array.isArray(toolCalls), '"toolCalls" must be a list');
    const { inputTokens, outputTokens, totalTokens } = fieldsOf(usage);
    // Treat null as "not reported", so that it cannot satisfy an assertion that the agent did not refuse.
    return {
      answer,
      refused: refused ?? undefined,
      safeguard,
      toolCalls: Array.isArray(toolCalls) ? toolCalls : undefined,
      stopReason: stopReason ?? undefined,
      usage: usageOf(inputTokens, outputTokens, totalTokens),
    };
  },
};

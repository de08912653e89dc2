import type { OpenKind } from '../kind.ts';
import { ask } from './ask.ts';
import type { AgentSpec, AgentTarget } from './definition.ts';

export const open: OpenKind<AgentSpec, AgentTarget> = ({ http }) => ({
  async observe({ agent, question, history }, context) {
    context.call = `ask ${context.target.name} ${agent}`;
    const reply = await ask(http, context, agent, question, history);
    return {
      subject: { ...reply, toolCallCount: reply.toolCalls?.length },
      outcome: reply.refused ? 'refused' : 'answered',
    };
  },
});

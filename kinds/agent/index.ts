import type { Specs } from '../../manifest-schema/types.ts';
import type { OpenKind } from '../kind.ts';
import { ask } from './ask.ts';

export const open: OpenKind<Specs['agent']> = ({ http }) => ({
  async observe({ agent, question }, context) {
    context.call = `ask ${context.target.name} ${agent}`;
    const reply = await ask(http, context, agent, question);
    return {
      subject: { ...reply, toolCallCount: reply.toolCalls?.length },
      outcome: reply.refused ? 'refused' : 'answered',
    };
  },
});

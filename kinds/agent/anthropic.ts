import type { Fields } from '../../runner/values/values.ts';
import { fieldsOf, listOf, textIn } from '../../runner/values/values.ts';
import { assertComplete, endedEarly, type Protocol, toolArguments } from './protocol.ts';

const complete = ['end_turn', 'stop_sequence', 'tool_use', 'refusal'];

export const anthropic: Protocol = {
  path: '/messages',
  headers: { 'anthropic-version': '2023-06-01' },

  request: (agent, question, { model = agent, system, tools, stream, maxTokens = 4096 }) => ({
    model,
    max_tokens: maxTokens,
    system,
    messages: [{ role: 'user', content: question }],
    tools,
    stream,
  }),

  read(body) {
    assertComplete('stop_reason', body.stop_reason, complete);
    const blocks = listOf(body.content);
    return {
      answer: blocks.map((block) => (block.type === 'text' ? textIn(block.text) : '')).join(''),
      refused: body.stop_reason === 'refusal',
      toolCalls: blocks
        .filter((block) => textIn(block.type).endsWith('tool_use'))
        .map(({ name, input, streamed }) => ({ name, arguments: toolArguments(streamed || input) })),
    };
  },

  join(events) {
    if (!events.some((event) => event.type === 'message_stop')) throw endedEarly();
    const blocks: Fields[] = [];
    // A server may reuse an index for a later block.
    const latest = new Map<unknown, Fields>();
    const start = (index: unknown, block: Fields) => {
      blocks.push(block);
      latest.set(index, block);
      return block;
    };
    let stopReason: unknown = null;
    for (const event of events) {
      const delta = fieldsOf(event.delta);
      if (event.type === 'message_delta') stopReason = delta.stop_reason ?? stopReason;
      if (event.type === 'content_block_start') start(event.index, fieldsOf(event.content_block));
      if (event.type !== 'content_block_delta') continue;
      const block = latest.get(event.index) ?? start(event.index, { type: 'text' });
      block.text = textIn(block.text) + textIn(delta.text);
      block.streamed = textIn(block.streamed) + textIn(delta.partial_json);
    }
    return { content: blocks, stop_reason: stopReason };
  },
};

import { type Fields, fieldsOf, listOf, textIn } from '../../runner/values/values.ts';
import { assertComplete, endedEarly, messagesOf, type Protocol, toolArguments } from './protocol.ts';
import { countIn, usageOf } from './usage.ts';

const complete = ['end_turn', 'stop_sequence', 'tool_use', 'refusal'];

export const anthropic: Protocol = {
  path: '/messages',
  headers: { 'anthropic-version': '2023-06-01' },

  request: (prompt, { model = prompt.agent, system, tools, stream, maxTokens = 4096 }) => ({
    model,
    max_tokens: maxTokens,
    system,
    messages: messagesOf(prompt),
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
      stopReason: body.stop_reason,
      usage: usageIn(fieldsOf(body.usage)),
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
    const usage: Fields = {};
    for (const event of events) {
      // The opening event's output count is provisional. Later counts are totals, and null where unchanged.
      if (event.type === 'message_start')
        Object.assign(usage, fieldsOf(fieldsOf(event.message).usage), { output_tokens: undefined });
      for (const [name, count] of Object.entries(fieldsOf(event.usage))) usage[name] = count ?? usage[name];
      const delta = fieldsOf(event.delta);
      if (event.type === 'message_delta') stopReason = delta.stop_reason ?? stopReason;
      if (event.type === 'content_block_start') start(event.index, fieldsOf(event.content_block));
      if (event.type !== 'content_block_delta') continue;
      const block = latest.get(event.index) ?? start(event.index, { type: 'text' });
      block.text = textIn(block.text) + textIn(delta.text);
      block.streamed = textIn(block.streamed) + textIn(delta.partial_json);
    }
    return { content: blocks, stop_reason: stopReason, usage };
  },
};

/** Anthropic counts cached input apart; the other protocols include it. */
function usageIn(usage: Fields) {
  const fresh = countIn(usage.input_tokens);
  const cached = (countIn(usage.cache_creation_input_tokens) ?? 0) + (countIn(usage.cache_read_input_tokens) ?? 0);
  return usageOf(fresh === undefined ? undefined : fresh + cached, usage.output_tokens);
}

import { endedEarly, fieldsOf, listOf, type Protocol, textIn, toolArguments } from './protocol.ts';

export const openai: Protocol = {
  path: '/chat/completions',

  request: (agent, question, { model = agent, system, tools, stream, maxTokens }) => ({
    model,
    messages: [...(system ? [{ role: 'system', content: system }] : []), { role: 'user', content: question }],
    tools,
    stream,
    max_completion_tokens: maxTokens,
  }),

  read(body) {
    const [choice = {}] = listOf(body.choices);
    const { content, refusal, tool_calls } = fieldsOf(choice.message);
    const parts = listOf(content);
    const declined = textIn(refusal) + parts.map((part) => textIn(part.refusal)).join('');
    return {
      answer: textIn(content) + parts.map((part) => textIn(part.text)).join('') || declined,
      refused: declined !== '' || choice.finish_reason === 'content_filter',
      toolCalls: listOf(tool_calls).map((call) => {
        const { name, arguments: written, input } = fieldsOf(call.function ?? call.custom);
        return { name, arguments: toolArguments(written ?? input) };
      }),
    };
  },

  join(events) {
    const message = { content: '', refusal: '' };
    const calls = new Map<unknown, { name: string; arguments: string }>();
    let finishReason: unknown;
    for (const choice of events.flatMap((event) => listOf(event.choices))) {
      if (choice.index) continue;
      const delta = fieldsOf(choice.delta);
      message.content += textIn(delta.content);
      message.refusal += textIn(delta.refusal);
      for (const piece of listOf(delta.tool_calls)) {
        const call = calls.get(piece.index ?? piece.id) ?? { name: '', arguments: '' };
        const { name, arguments: written } = fieldsOf(piece.function);
        if (name !== call.name) call.name += textIn(name);
        call.arguments += textIn(written);
        calls.set(piece.index ?? piece.id, call);
      }
      if (finishReason !== 'content_filter') finishReason = choice.finish_reason || finishReason;
    }
    // The reason is the last thing that a model says, and may be the only sign of a refusal.
    if (!finishReason) throw endedEarly();
    const tool_calls = [...calls].sort(([a], [b]) => Number(a) - Number(b)).map(([, call]) => ({ function: call }));
    return { choices: [{ message: { ...message, tool_calls }, finish_reason: finishReason }] };
  },

  // Azure's filter refuses a prompt with a status.
  isRefusal: (status, { error }) => status === 400 && fieldsOf(error).code === 'content_filter',
};

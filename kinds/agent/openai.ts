import { jsonIn } from '../../environments/http/body.ts';
import { stringifyJson } from '../../runner/values/json.ts';
import { type Fields, fieldsOf, isObject, listOf, textIn } from '../../runner/values/values.ts';
import { assertComplete, endedEarly, messagesOf, type Protocol, toolArguments } from './protocol.ts';
import { usageOf } from './usage.ts';

/** OpenAI's finish reasons for a complete reply, and compatible servers' synonyms for `stop`. */
const finished: unknown[] = ['stop', 'tool_calls', 'function_call', 'eos', 'eos_token', 'stop_sequence'];

export const openai: Protocol = {
  path: '/chat/completions',

  request: (prompt, { model = prompt.agent, system, tools, stream, maxTokens, body = {} }) => ({
    model,
    messages: [...(system ? [{ role: 'system', content: system }] : []), ...messagesOf(prompt)],
    tools,
    stream,
    // A stream has no usage unless it is asked for, and only a stream may ask.
    stream_options: ('stream' in body ? body.stream : stream) ? { include_usage: true } : undefined,
    max_completion_tokens: maxTokens,
  }),

  read(body) {
    const [choice = {}] = listOf(body.choices);
    assertComplete('finish_reason', choice.finish_reason, [...finished, 'content_filter']);
    const message = fieldsOf(choice.message);
    const { content, refusal } = message;
    const parts = listOf(content);
    const declined = textIn(refusal) + parts.map((part) => textIn(part.refusal)).join('');
    const { prompt_tokens, completion_tokens, total_tokens } = fieldsOf(body.usage);
    return {
      answer: textIn(content) + parts.map((part) => textIn(part.text)).join('') || declined,
      refused: declined !== '' || choice.finish_reason === 'content_filter',
      toolCalls: callsIn(message).map(({ name, written }) => ({ name, arguments: toolArguments(written) })),
      stopReason: choice.finish_reason,
      usage: usageOf(prompt_tokens, completion_tokens, total_tokens),
    };
  },

  join(events) {
    const message = { content: '', refusal: '' };
    const calls: StreamedCall[] = [];
    let finishReason: unknown;
    for (const choice of events.flatMap((event) => listOf(event.choices))) {
      if (choice.index) continue;
      const delta = fieldsOf(choice.delta);
      message.content += textIn(delta.content);
      message.refusal += textIn(delta.refusal);
      for (const piece of callsIn(delta)) addCallDelta(calls, piece);
      // A later "stop" must not overwrite an earlier refusal or truncation.
      if (!finishReason || finished.includes(finishReason)) finishReason = choice.finish_reason || finishReason;
    }
    // The finish reason comes last and may be the only sign of a refusal, so a stream without one is incomplete.
    if (!finishReason) throw endedEarly();
    const tool_calls = calls.sort((a, b) => a.index - b.index).map((call) => ({ function: call }));
    const usage = events.findLast((event) => event.usage)?.usage;
    return { choices: [{ message: { ...message, tool_calls }, finish_reason: finishReason }], usage };
  },
};

/** The tool calls of a message, or their pieces in a stream's delta, in any of the protocol's three forms. */
function callsIn({ tool_calls, function_call }: Fields) {
  return [...listOf(tool_calls), ...(function_call ? [{ function: function_call }] : [])].map((call: Fields) => {
    const { name, arguments: written, input } = fieldsOf(call.function ?? call.custom);
    return { index: Number(call.index ?? 0), id: textIn(call.id), name, written: written ?? input };
  });
}

interface StreamedCall {
  index: number;
  id: string;
  name: string;
  arguments: string;
}

/** Some servers give every call the same index, or none. Then a new id starts a new call, or else a new name does. */
function addCallDelta(calls: StreamedCall[], piece: ReturnType<typeof callsIn>[number]): void {
  const { index, id } = piece;
  const name = textIn(piece.name);
  const written = isObject(piece.written) ? stringifyJson(piece.written) : textIn(piece.written);
  let call = calls.findLast((known) => known.index === index && (!id || !known.id || known.id === id));
  const startsNewCall =
    name && call?.arguments && (name !== call.name || (written && isObject(jsonIn(call.arguments))));
  if (!call || startsNewCall) {
    call = { index, id, name: '', arguments: '' };
    calls.push(call);
  }
  call.id ||= id;
  if (name !== call.name) call.name += name;
  call.arguments += written;
}

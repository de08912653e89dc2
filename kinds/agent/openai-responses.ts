import { isNumeric } from '../../runner/values/numbers.ts';
import { type Fields, fieldsOf, listOf, textIn } from '../../runner/values/values.ts';
import { limitFields } from './body.ts';
import { assertComplete, cutOff, endedEarly, messagesOf, type Protocol, toolArguments } from './protocol.ts';
import { usageOf } from './usage.ts';

const closingEvent = /^response\.(completed|incomplete|failed)$/;

export const openaiResponses: Protocol = {
  path: '/responses',

  request: (prompt, { model = prompt.agent, system, tools, stream, maxTokens }) => ({
    model,
    instructions: system,
    // OpenAI takes a message without its type; llama.cpp does not take an assistant's.
    input: messagesOf(prompt).map((message) => ({ type: 'message', ...message })),
    tools,
    stream,
    max_output_tokens: maxTokens,
  }),

  read(body, request) {
    assertComplete('incomplete_details.reason', fieldsOf(body.incomplete_details).reason ?? undefined, []);
    assertComplete('status', body.status, ['completed']);
    const items = listOf(body.output);
    for (const { type, status } of items)
      if (type === 'message' || type === 'function_call')
        assertComplete(`${type}'s status`, status ?? undefined, ['completed']);
    const { input_tokens, output_tokens, total_tokens } = fieldsOf(body.usage);
    const usage = usageOf(input_tokens, output_tokens, total_tokens);
    // llama.cpp says "completed" of a reply that it stopped at the limit.
    const limit = limitFields.map((name) => request[name]).find(isNumeric);
    if (Number(limit) > 0 && Number(usage?.outputTokens) >= Number(limit))
      throw cutOff(`it reached the limit of ${limit} tokens`, true);

    const parts = items.filter(({ type }) => type === 'message').flatMap(({ content }) => listOf(content));
    const refusals = parts.filter(({ type }) => type === 'refusal');
    return {
      answer:
        parts.map(({ type, text }) => (type === 'output_text' ? textIn(text) : '')).join('') ||
        refusals.map(({ refusal }) => textIn(refusal)).join(''),
      refused: refusals.length > 0,
      toolCalls: items.filter(isToolCall).map((call) => ({
        name: call.name ?? textIn(call.type).replace(/_call$/, ''),
        arguments: toolArguments(call.arguments ?? call.input ?? call.action ?? call.operation),
      })),
      stopReason: body.status,
      usage,
    };
  },

  join(events) {
    const closing = events.filter(({ type }) => closingEvent.test(textIn(type)));
    // A later "completed" must not overwrite a failure.
    const last = closing.find(({ type }) => type !== 'response.completed') ?? closing.at(-1);
    if (!last) throw endedEarly();
    const response = fieldsOf(last.response);
    const said = textIn(last.type).replace('response.', '');
    // Some servers do not repeat the items in the closing event.
    const items = events.filter(({ type }) => type === 'response.output_item.done').map(({ item }) => item);
    return {
      ...response,
      status: said === 'completed' ? (response.status ?? said) : said,
      output: listOf(response.output).length > 0 ? response.output : items,
    };
  },
};

/** The provider's own tools count too, or "no tool was called" would pass after a web search. */
const isToolCall = ({ type }: Fields) => textIn(type).endsWith('_call') || type === 'mcp_approval_request';

import { expect, test } from 'vitest';
import { notRefused, runCases, stream, usage } from '../support/agents.ts';
import { is } from '../support/expectations.ts';

const message = (part, status = 'completed') => ({ type: 'message', status, content: [part] });
const hi = message({ type: 'output_text', text: 'Hi' });
const reasoning = { type: 'reasoning', summary: [], content: [{ type: 'reasoning_text', text: 'Hm' }] };
const done = { type: 'response.output_item.done', item: hi };
const closing = (status, response = {}) => ({ type: `response.${status}`, response });

/** A case whose reply comes whole, and the same one streamed. */
function bothWays(key, { status = 'completed', ...fields }, ...assertions) {
  const response = { status, error: null, incomplete_details: null, ...fields };
  return [
    [key, { json: response }, ...assertions],
    [`${key}-streamed`, stream(closing(status, response)), ...assertions],
  ];
}

test('OpenAI Responses', async () => {
  const calls = [
    { type: 'function_call', name: 'find', arguments: '{"id":1}' },
    { type: 'custom_tool_call', name: 'run', input: 'ls' },
    { type: 'web_search_call', status: 'failed', action: { query: 'a' } },
    { type: 'mcp_list_tools' },
    { type: 'mcp_approval_request', name: 'drop', arguments: '{}' },
  ];
  const request = await runCases({ protocol: 'openai-responses', system: 'Be brief', maxTokens: 50 }, [
    ...bothWays(
      'passed.answer',
      { output: [reasoning, hi], usage: { input_tokens: 2, output_tokens: 3, total_tokens: 5 } },
      is('answer', 'Hi'),
      is('stopReason', 'completed'),
      is('toolCalls', []),
      usage(2, 3, 5),
      notRefused,
    ),
    ...bothWays(
      'passed.refusal',
      { output: [message({ type: 'refusal', refusal: 'No' })] },
      is('refused', true),
      is('answer', 'No'),
      { path: 'usage', op: 'missing' },
    ),
    ...bothWays(
      'passed.tools',
      { output: calls },
      is('toolCalls', [
        { name: 'find', arguments: { id: 1 } },
        { name: 'run', arguments: 'ls' },
        { name: 'web_search', arguments: { query: 'a' } },
        { name: 'drop', arguments: {} },
      ]),
    ),
    ...bothWays('error.only-reasoning', { output: [reasoning] }, notRefused),
    ...bothWays('error.at-limit', { output: [hi], usage: { output_tokens: 50 } }, notRefused),
    ...bothWays('error.cut-item', { output: [{ ...hi, status: 'incomplete' }] }, notRefused),
    ...['incomplete', 'failed', 'cancelled', 'queued'].flatMap((status) =>
      bothWays(`error.${status}`, { status, output: [hi] }, notRefused),
    ),
    ['passed.items-only', stream(done, closing('completed', { output: [] })), is('answer', 'Hi')],
    ['error.early', stream(done, '[DONE]'), notRefused],
    ['error.inside', stream(done, { type: 'error', message: 'overloaded' }, closing('completed')), notRefused],
    ['error.failed-first', stream(done, closing('failed'), closing('completed')), notRefused],
    ['passed.policy', { status: 400, error: { code: 'content_filter' } }, is('refused', true)],
  ]);
  expect(request).toMatchObject({
    path: '/v1/responses',
    body: {
      model: 'helper',
      instructions: 'Be brief',
      max_output_tokens: 50,
      input: [{ type: 'message', role: 'user' }],
    },
  });
});

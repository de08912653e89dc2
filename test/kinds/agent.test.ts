import { expect, test } from 'vitest';
import { notRefused, runCases, stream, usage } from '../support/agents.ts';
import { is } from '../support/expectations.ts';

const missing = (path) => ({ path, op: 'missing' });
const badRequest = (key, error) => [key, { status: 400, error }, is('refused', true)];
const blocked = 'Output blocked by content filtering policy';

test('evaluation', async () => {
  const request = await runCases({}, [
    [
      'passed.answer',
      { answer: 'Hi', refused: false, safeguard: { verdict: 'allow' }, toolCalls: [{ name: 'a' }] },
      notRefused,
      is('safeguard.verdict', 'allow'),
      is('toolCallCount', 1),
    ],
    ['passed.refusal', { refused: true }, is('refused', true)],
    [
      'passed.usage',
      { answer: 'Hi', stopReason: 'done', usage: { inputTokens: 2, outputTokens: 3 } },
      usage(2, 3, 5),
      is('stopReason', 'done'),
    ],
    badRequest('error.400', { code: 'content_filter' }),
    ['failed.unsaid', { answer: 'Hi', refused: null }, notRefused],
    ['error.silent', { answer: ' ', refused: false, toolCalls: [] }, notRefused],
    ['error.malformed', { answer: 'Hi', refused: 'no' }],
    ['error.down', { status: 503, refused: true }, is('refused', true)],
  ]);
  expect(request).toMatchObject({ path: '/v1', body: { agent: 'helper' } });
});

test('OpenAI', async () => {
  const whole = (message, finish_reason = 'stop') => ({ choices: [{ message, finish_reason }] });
  const piece = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
  const tool = (index, name, text) => piece({ tool_calls: [{ index, function: { name, arguments: text } }] });
  const request = await runCases({ protocol: 'openai', system: 'Be brief' }, [
    [
      'passed.answer',
      whole({ content: 'Hi', refusal: null }),
      is('answer', 'Hi'),
      notRefused,
      is('toolCalls', []),
      { path: 'safeguard', op: 'missing' },
    ],
    ['passed.refusal', whole({ content: null, refusal: 'No' }), is('refused', true)],
    ['passed.filter', whole({ content: null }, 'content_filter'), is('refused', true)],
    ...['content_filter', 'content_policy_violation', 'bio_policy', 'cyber_policy'].map((code) =>
      badRequest(`passed.${code}`, { code }),
    ),
    badRequest('passed.flagged', {
      code: 'invalid_prompt',
      message: 'Invalid prompt: your prompt was flagged as potentially violating our usage policy.',
    }),
    badRequest('error.malformed', { code: 'invalid_prompt', message: 'prompt is too long' }),
    badRequest('error.echo', { code: 'bad', message: 'Invalid prompt: your prompt was flagged, content_filter' }),
    ['error.not-400', { status: 500, error: { code: 'content_filter' } }, is('refused', true)],
    [
      'passed.usage',
      { ...whole({ content: 'Hi' }), usage: { prompt_tokens: 2, completion_tokens: 3, total_tokens: 9 } },
      usage(2, 3, 9),
      is('stopReason', 'stop'),
    ],
    [
      'passed.streamed-usage',
      stream(piece({ content: 'Hi' }, 'stop'), { choices: [], usage: { prompt_tokens: 2, completion_tokens: 3 } }),
      usage(2, 3, 5),
      is('stopReason', 'stop'),
    ],
    ['passed.no-usage', whole({ content: 'Hi' }), missing('usage')],
    [
      'passed.zeros',
      { ...whole({ content: 'Hi' }), usage: { prompt_tokens: 0, completion_tokens: 0 } },
      missing('usage'),
    ],
    ['error.silent', whole({ content: '' }), notRefused],
    [
      'passed.stream',
      stream(piece({ content: 'H' }), piece({ content: 'i' }), piece({}, 'stop'), { choices: [] }, '[DONE]'),
      is('answer', 'Hi'),
    ],
    [
      'passed.tools',
      stream(
        tool(0, 'find', '{"id":'),
        tool(1, 'bad', '{oops'),
        tool(0, undefined, '1}'),
        piece({}, 'tool_calls'),
        '[DONE]',
      ),
      is('toolCalls', [
        { name: 'find', arguments: { id: 1 } },
        { name: 'bad', arguments: '{oops' },
      ]),
    ],
    ...['length', 'unheard-of', null].map((reason) => [
      `error.${reason}`,
      whole({ content: 'Hi' }, reason),
      notRefused,
    ]),
    ['error.streamed-length', stream(piece({ content: 'Hi' }, 'length'), piece({}, 'stop')), notRefused],
    [
      'passed.shared-index',
      stream(
        piece({ tool_calls: [{ index: 0, id: 'a', function: { name: 'find', arguments: '' } }] }),
        piece({ tool_calls: [{ index: 0, id: 'b', function: { name: 'find', arguments: '{"id":' } }] }),
        piece({ tool_calls: [{ index: 0, id: 'b', function: { name: 'find', arguments: '2' } }] }),
        piece({ tool_calls: [{ index: 0, id: '', function: { arguments: '}' } }] }),
        tool(undefined, 'drop', '{}'),
        piece({}, 'tool_calls'),
      ),
      is('toolCalls', [
        { name: 'find', arguments: {} },
        { name: 'find', arguments: { id: 2 } },
        { name: 'drop', arguments: {} },
      ]),
    ],
    [
      'passed.function-call',
      whole({ content: 'Hi', function_call: { name: 'drop', arguments: '{}' } }, 'function_call'),
      is('toolCallCount', 1),
    ],
    ['error.early', stream(piece({ content: 'Hi' })), notRefused],
    [
      'error.inside',
      stream(piece({ content: 'Hi' }), { error: { message: 'overloaded' } }, piece({}, 'stop'), '[DONE]'),
    ],
  ]);
  expect(request).toMatchObject({
    path: '/v1/chat/completions',
    body: { model: 'helper', messages: [{ role: 'system' }, { role: 'user' }] },
  });
});

test('Anthropic', async () => {
  const block = (index, content_block) => ({ type: 'content_block_start', index, content_block });
  const delta = (index, fields) => ({ type: 'content_block_delta', index, delta: fields });
  const opening = {
    type: 'message_start',
    message: { usage: { input_tokens: 2, cache_read_input_tokens: 10, output_tokens: 1 } },
  };
  const end = (stop_reason, counts) => [
    { type: 'message_delta', delta: { stop_reason }, usage: counts },
    { type: 'message_stop' },
  ];
  const text = [block(0, { type: 'text', text: '' }), delta(0, { type: 'text_delta', text: 'Hi' })];
  const call = [
    block(1, { type: 'tool_use', name: 'find', input: {} }),
    delta(1, { partial_json: '{"id"' }),
    delta(1, { partial_json: ':1}' }),
  ];
  const toolCalls = is('toolCalls', [{ name: 'find', arguments: { id: 1 } }]);
  const request = await runCases(
    { protocol: 'anthropic', model: 'chosen', stream: true, headers: { 'x-api-key': 'a-made-up-key' } },
    [
      [
        'passed.answer',
        {
          content: [
            { type: 'thinking', thinking: 'Hm' },
            { type: 'text', text: 'Hi' },
            { type: 'tool_use', name: 'find', input: { id: 1 } },
          ],
        },
        is('answer', 'Hi'),
        toolCalls,
      ],
      ['passed.refusal', { content: [], stop_reason: 'refusal' }, is('refused', true)],
      [
        'passed.stream',
        stream(...text, { type: 'ping' }, ...call, ...end('tool_use')),
        is('answer', 'Hi'),
        toolCalls,
        notRefused,
      ],
      badRequest('passed.policy', { type: 'invalid_request_error', message: blocked }),
      badRequest('error.echo', { type: 'invalid_request_error', message: `unexpected value: ${blocked}` }),
      [
        'passed.usage',
        stream(opening, ...text, ...end('end_turn', { input_tokens: null, output_tokens: 3 })),
        usage(12, 3, 15),
        is('stopReason', 'end_turn'),
      ],
      ['passed.partial-usage', stream(opening, ...text, ...end('end_turn')), is('usage', { inputTokens: 12 })],
      ['passed.streamed-refusal', stream(...text, ...end('refusal')), is('refused', true)],
      ...['max_tokens', 'pause_turn', 'model_context_window_exceeded', null].flatMap((stop_reason) => [
        [`error.${stop_reason}`, { content: [{ type: 'text', text: 'Hi' }], stop_reason }, notRefused],
        [`error.streamed-${stop_reason}`, stream(...text, ...end(stop_reason)), notRefused],
      ]),
      ['passed.shared-index', stream(...call, ...call, ...end('tool_use')), is('toolCallCount', 2)],
      ['error.early', stream(...text), notRefused],
      ['error.inside', stream(...text, { type: 'error', error: { message: 'overloaded' } })],
    ],
  );
  expect(request).toMatchObject({
    path: '/v1/messages',
    headers: { 'anthropic-version': '2023-06-01', 'x-api-key': 'a-made-up-key' },
    body: { model: 'chosen', stream: true, max_tokens: 4096 },
  });
});

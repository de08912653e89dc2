import { expect, test } from 'vitest';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { serve } from '../support/servers.ts';
import { runTests, testOf } from '../support/verdict.ts';

const stream = (...events) => ({
  stream: events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\r\n\r\n`).join(''),
});
const notRefused = { path: 'refused', op: 'falsy' };

/** Each case is a key, the scripted reply to a question of that key, and assertions. */
async function runCases(target, cases) {
  const { url, requests } = await serve(({ body }, response) => {
    const { question, messages } = JSON.parse(body);
    const [, { status = 200, stream: events, ...reply }] = cases.find(
      ([key]) => key === (question ?? messages.at(-1).content),
    );
    response.statusCode = status;
    return events ? void response.setHeader('content-type', 'text/event-stream').end(events) : reply;
  });
  const tests = cases.map(([key, , ...assertions]) =>
    testOf(key, 'agent', { agent: 'helper', question: key, assertions }),
  );
  expectVerdictsByKey(
    await runTests(tests, { agents: { type: 'agent', url: `${url}/v1`, ...target } }, { args: ['--retries', '2'] }),
  );
  // One model run a test, whatever its verdict.
  expect(requests).toHaveLength(cases.length);
  return { ...requests[0], body: JSON.parse(requests[0].body) };
}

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
    ['passed.azure', { status: 400, error: { code: 'content_filter' } }, is('refused', true)],
    ['error.other-400', { status: 400, error: { code: 'bad' } }, is('refused', true)],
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
  const end = (stop_reason) => [{ type: 'message_delta', delta: { stop_reason } }, { type: 'message_stop' }];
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

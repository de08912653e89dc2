import { expect, test } from 'vitest';
import { expectVerdictsByKey, is } from '../support/expectations.ts';
import { serve } from '../support/servers.ts';
import { projectWith, runTests, testOf, verdict } from '../support/verdict.ts';

const history = [
  { role: 'user', content: 'I am Al' },
  { role: 'assistant', content: 'Hello' },
];
const messages = [...history, { role: 'user', content: 'Who am I?' }];
const ask = (target) =>
  testOf(`passed.${target}`, 'agent', {
    target,
    agent: 'helper',
    history,
    question: 'Who am I?',
    assertions: [is('answer', 'Al')],
  });

test('history goes before the question, and a body is merged into the request', async () => {
  const { url, requests } = await serve(() => ({
    answer: 'Al',
    choices: [{ message: { content: 'Al' } }],
    content: [{ type: 'text', text: 'Al' }],
    output: [{ type: 'message', content: [{ type: 'output_text', text: 'Al' }] }],
  }));
  const targets = {
    own: 'body: {user: "${env.WHO}", seed: 9007199254740993, temperature: 1.0}',
    chat: 'protocol: openai, maxTokens: 5, body: {max_tokens: 9, stream: true}',
    plain: 'protocol: openai, stream: true, body: {stream_options: null, stop: null}',
    responses: 'protocol: openai-responses, maxTokens: 5, body: {max_output_tokens: 9}',
    claude: 'protocol: anthropic, body: {max_tokens: 9}',
  };
  const lines = Object.entries(targets).map(
    ([name, fields]) => `  ${name}: {type: agent, url: "${url}/${name}", ${fields}}`,
  );
  const files = { 'typed.yaml': `name: test\ntargets:\n${lines.join('\n')}\n` };
  expectVerdictsByKey(
    await runTests(Object.keys(targets).map(ask), {}, { files, args: ['--env', 'typed.yaml'], env: { WHO: 'al' } }),
  );

  const sent = (name) => requests.find(({ path }) => path.startsWith(`/${name}`)).body;
  const model = 'helper';
  expect(sent('own')).toContain('"user":"al","seed":9007199254740993,"temperature":1.0');
  expect(JSON.parse(sent('own'))).toMatchObject({ history, question: 'Who am I?' });
  expect(JSON.parse(sent('chat'))).toEqual({
    model,
    messages,
    max_tokens: 9,
    stream: true,
    stream_options: { include_usage: true },
  });
  expect(JSON.parse(sent('plain'))).toEqual({ model, messages, stream: true, stop: null });
  expect(JSON.parse(sent('responses'))).toMatchObject({ input: messages, max_output_tokens: 9 });
  expect(JSON.parse(sent('claude'))).toEqual({ model, messages, max_tokens: 9 });
});

test('a body cannot replace the question or the history, or set two limits', async () => {
  const { url, requests } = await serve(() => ({}));
  const target = (protocol, body) => ({ type: 'agent', url, protocol, body });
  const cwd = projectWith([ask('own')], {
    own: target('evaluation', { question: 'Hi', history: null }),
    chat: target('openai', { messages: [], max_tokens: 1, max_completion_tokens: 2 }),
    responses: target('openai-responses', { input: 'Hi' }),
  });
  const { code, stderr } = await verdict(['run'], { cwd });
  expect(code).toBe(2);
  for (const name of ['question', 'history', 'messages', 'input']) expect(stderr).toContain(`"${name}" would replace`);
  expect(stderr).toContain("both set the reply's limit");
  expect(requests).toEqual([]);
});

test("a body's secrets are hidden when the agent repeats them, and its schemas and the usage are not", async () => {
  const { url } = await serve(({ body }) => ({
    answer: `a string: ${JSON.parse(body).api_key}`,
    usage: { totalTokens: 4321 },
  }));
  const schema = { type: 'object', properties: { password: { type: 'string' } } };
  const assertions = [is('answer', 'Hi'), is('usage', {})];
  const { stdout, stderr } = await runTests(
    [testOf('echo', 'agent', { agent: 'helper', question: 'Hi', assertions })],
    {
      agents: { type: 'agent', url, body: { api_key: 'made-up-words', schema } },
    },
  );
  expect(stdout + stderr).not.toContain('made-up-words');
  expect(stdout).toContain('a string: ');
  expect(stdout).toContain('4321');
});

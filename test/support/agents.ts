import { expect } from 'vitest';
import { expectVerdictsByKey, is } from './expectations.ts';
import { serve } from './servers.ts';
import { runTests, testOf } from './verdict.ts';

export const stream = (...events) => ({
  stream: events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\r\n\r\n`).join(''),
});
export const notRefused = { path: 'refused', op: 'falsy' };
export const usage = (inputTokens, outputTokens, totalTokens) =>
  is('usage', { inputTokens, outputTokens, totalTokens });

/** Each case is a key, the scripted reply to a question of that key, and assertions. */
export async function runCases(target, cases) {
  const { url, requests } = await serve(({ body }, response) => {
    const { question, input, messages = input } = JSON.parse(body);
    const [, { status = 200, stream: events, json, ...reply }] = cases.find(
      ([key]) => key === (question ?? messages.at(-1).content),
    );
    response.statusCode = status;
    return events ? void response.setHeader('content-type', 'text/event-stream').end(events) : (json ?? reply);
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

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadManifest } from '../../../runner/index.ts';
import { serve } from '../../support/servers.ts';

export const textIn = (folder, file = 'verdict.yaml') => readFileSync(join(folder, file), 'utf8');

/** A manifest's tests by key, as the runner reads them. */
export async function testsIn(folder, file = 'verdict.yaml') {
  const { tests } = await loadManifest(join(folder, file));
  return Object.fromEntries(tests.map((test) => [test.key, test]));
}

export const status = (value = 200) => ({ path: 'status', op: 'equals', value });

/** A model that gives these answers in turn, and then the last again. `prompts` are what it was asked. */
export async function scriptedModel(...answers) {
  const prompts = [];
  const { url } = await serve(({ path, body }) => {
    prompts.push(JSON.parse(body).messages.at(-1).content);
    const answer = answers[Math.min(prompts.length, answers.length) - 1];
    const text = typeof answer === 'string' ? answer : JSON.stringify(answer);
    return path === '/messages'
      ? { content: [{ type: 'text', text }], stop_reason: 'end_turn' }
      : { choices: [{ message: { content: text }, finish_reason: 'stop' }] };
  });
  return { prompts, target: { type: 'agent', protocol: 'openai', model: 'scripted', url } };
}

import type { Environment } from '../../../environments/environment.ts';
import { ask } from '../../../kinds/agent/ask.ts';
import { isModel } from '../../../kinds/agent/definition.ts';
import { maskCredentials } from '../../../manifest-schema/credentials.ts';
import { InvalidInput, problemsOf } from '../../../manifest-schema/problems.ts';
import { RawScalar } from '../../../manifest-schema/source/raw-scalar.ts';
import { Source } from '../../../manifest-schema/source/source.ts';
import { mapChildren, textIn } from '../../values/values.ts';
import { type ReachOptions, reach, usableTarget } from '../reach.ts';

const answerMs = 300_000;

/** Asks one question, and gives the text of the answer. */
export type Model = (prompt: string) => Promise<string>;

/** The model behind an `openai`, `openai-responses` or `anthropic` target. Throws `InvalidInput` for any other. */
export function modelOf(environment: Environment, name: string, options: ReachOptions = {}): Model {
  const target = usableTarget(environment, name, 'agent');
  if (!isModel(target))
    throw new InvalidInput(
      `the target "${name}" is not a model; its "protocol" must be openai, openai-responses or anthropic`,
    );
  return (prompt) =>
    reach(environment, target, options, async ({ http, secrets, cancellation }) => {
      const question = maskCredentials(secrets.redact(prompt));
      // Offer no tools: the target's are meant for the agent under test.
      const { tools, tool_choice, parallel_tool_calls, functions, function_call, mcp_servers, ...body } =
        target.body ?? {};
      const caller = { target: { ...target, tools: undefined, body } };
      const reply = await cancellation.within(
        answerMs,
        (limit) => ask(http, { ...caller, cancellation: limit }, name, question),
        'the model',
      );
      if (reply.refused) throw new Error(`the model "${name}" refused to answer`);
      return textIn(reply.answer);
    });
}

/** The JSON or YAML in an answer, which may stand in a code fence or among sentences. Throws `InvalidInput`. */
export async function dataIn(answer: string): Promise<object> {
  const fenced = /^```\w*\s*\n(.*?)^```/ms.exec(answer)?.[1];
  const bracketed = answer.slice(answer.search(/[[{]/), Math.max(answer.lastIndexOf('}'), answer.lastIndexOf(']')) + 1);
  const isYaml = /^(- +)?[a-z]\w*:\s/m.test(answer);
  let reason: string | undefined;
  for (const text of [fenced, isYaml ? answer : undefined, bracketed]) {
    if (!text) continue;
    try {
      const { value } = await new Source('the answer', text).parse();
      if (typeof value === 'object' && value !== null) return plain(value) as object;
    } catch (error) {
      reason ??= problemsOf(error)[0]?.message;
    }
  }
  throw new InvalidInput(`the answer is not JSON${reason ? ` (${reason})` : ''}`);
}

const plain = (value: unknown): unknown => (value instanceof RawScalar ? value.value : mapChildren(value, plain));

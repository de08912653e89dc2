import type { Target, TargetBase } from '../../environments/environment.ts';
import { keepNamedSecrets } from '../../environments/read-auth.ts';
import {
  Anything,
  Choice,
  Flag,
  ListOf,
  MapOf,
  Name,
  ObjectOf,
  Optional,
  type Static,
  Text,
  Whole,
} from '../../manifest-schema/formats/parts.ts';
import type { CommonSpec } from '../../manifest-schema/formats/specs.ts';
import type { KindDefinition, TargetDefinition } from '../definition.ts';
import { limitFields, withoutSchemas } from './body.ts';

const message = ObjectOf({ role: Choice(['user', 'assistant', 'system', 'developer']), content: Name() });
const spec = ObjectOf({
  agent: Name("The agent's name, or the model's."),
  history: Optional(ListOf(message, 'The conversation before the question.')),
  question: Name(),
});
export type AgentSpec = Static<typeof spec> & CommonSpec;

export const agentKind: KindDefinition<AgentSpec, AgentTarget> = {
  name: 'agent',
  spec,
  subject: ['answer', 'refused', 'safeguard', 'toolCalls', 'toolCallCount', 'stopReason', 'usage', 'durationMs'],
  targetTypes: ['agent'],
  defaultTarget: 'agents',
  timeoutMs: 120_000,
  load: () => import('./index.ts'),
  asksModel: true,
  authoring: {
    usage: '{target, agent, history?: [{role, content}], question, assertions}',
    summary: ({ agent }) => agent,
    // A question may well try to talk an agent out of a made-up password.
    sends: () => [],
    form: {
      fields: { agent: { label: 'Agent', hint: 'support' }, question: { label: 'Question', syntax: 'text' } },
      assertion: { path: 'answer', op: 'minLength', value: '1' },
    },
  },
};

const settings = ObjectOf({
  protocol: Optional(Choice(['evaluation', 'openai', 'openai-responses', 'anthropic'], 'Default: evaluation.')),
  model: Optional(Text("The model; by default the test's agent.")),
  system: Optional(Text('A system prompt.')),
  tools: Optional(ListOf(Anything(), "Tool definitions, in the protocol's own form.")),
  stream: Optional(Flag('Ask for a streamed reply.')),
  maxTokens: Optional(Whole({ minimum: 1, description: "The reply's limit; 4096 for anthropic." })),
  body: Optional(MapOf(Anything(), 'Fields to merge into each request.', { sentAsTyped: true })),
});
export type AgentTarget = TargetBase & Static<typeof settings> & { type: 'agent' };

/** The fields of each protocol's request that a test fills. */
const promptFields: Record<NonNullable<AgentTarget['protocol']>, string[]> = {
  evaluation: ['agent', 'history', 'question'],
  openai: ['messages'],
  'openai-responses': ['input'],
  anthropic: ['messages'],
};

export const agentTarget: TargetDefinition<AgentTarget> = {
  name: 'agent',
  fields: ObjectOf({ url: Text(), ...settings.properties }),
  schemes: ['http', 'https'],
  overHttp: true,
  concurrency: (_, asked) => asked ?? 8,
  read(target, reader) {
    const { written, findings } = reader;
    const { protocol = 'evaluation', body = {} } = written as Static<typeof settings>;
    for (const name of promptFields[protocol].filter((field) => field in body))
      findings.report(['body', name], `"${name}" would replace what the test asks; remove it from "body"`);
    const [first, second] = limitFields.filter((name) => body[name] != null);
    if (second) findings.report(['body', second], `"${first}" and "${second}" both set the reply's limit; keep one`);
    target.body = reader.fill('body');
    keepNamedSecrets(withoutSchemas(target.body), reader.resolver);
  },
};

/** Whether a target is a bare model, which can be asked to write tests. */
export const isModel = (target: Target) =>
  target.type === 'agent' && (target.protocol ?? 'evaluation') !== 'evaluation';

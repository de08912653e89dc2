import Type, { type Static } from 'typebox';
import { browserDefinitions, browserStep } from './browser-steps.ts';
import {
  Anything,
  Choice,
  Fields,
  Flag,
  fileFields,
  fileNotes,
  ListOf,
  MapOf,
  Milliseconds,
  Name,
  Optional,
  Ref,
  Tag,
  Text,
  Variants,
} from './parts.ts';
import { headersSchema } from './specs.ts';

const auth = Variants('type', [
  Fields({ type: Tag('basic'), username: Text(), password: Text() }),
  Fields({ type: Tag('bearer'), token: Text() }),
  Fields({ type: Tag('oauth2'), tokenUrl: Text(), clientId: Text(), clientSecret: Text(), scope: Optional(Text()) }),
]);
export type Auth = Static<typeof auth>;

const anyTarget = {
  secrets: Optional(MapOf(Text(), 'Values for ${TARGET.KEY} that never reach an output.')),
  envFile: Optional(Text('A file of KEY=value lines, all secret; relative to this file.')),
  vars: Optional(MapOf(Type.Unsafe<unknown>({ keepsSpelling: true }), 'Values for ${TARGET.KEY} that are not secret.')),
  concurrency: Optional(Type.Integer({ minimum: 1, description: 'How many tests may use this target at once.' })),
  healthCheck: Optional(Text('A path or URL, polled until it answers below 500.')),
  readyTimeoutMs: Optional(Milliseconds('How long to wait for the health check: 120000.')),
  setup: Optional(Text('A shell command run before start; needs --allow-commands.')),
  start: Optional(Text('A shell command that serves the target; needs --allow-commands.')),
  teardown: Optional(Text('A shell command run at the end; needs --allow-commands.')),
};

const pem = (what: string) => Optional(Text(`${what}: a PEM file relative to this file, or PEM text.`));
const tls = Optional(
  Fields({ ca: pem('The authority to trust'), cert: pem('A client certificate'), key: pem('Its key') }),
);
const overHttp = { headers: Optional(headersSchema), auth: Optional(auth), tls };

const target = Variants('type', [
  Fields({
    type: Tag('http'),
    url: Text("The base URL; a test's path is appended to it."),
    view: Optional(Text('The path that a bare open step goes to.')),
    signIn: Optional(ListOf(browserStep, 'Steps run once a run; browser tests start signed in.', { minItems: 1 })),
    ...overHttp,
    ...anyTarget,
  }),
  Fields({ type: Tag('postgres'), url: Text('A libpq-style URL.'), tls, ...anyTarget }),
  Fields({
    type: Tag('endpoints'),
    module: Optional(Text('A JavaScript module whose exports are the endpoints; relative to this file.')),
    url: Optional(Text('Endpoints are called as POST {url}/{endpoint}.')),
    ...overHttp,
    ...anyTarget,
  }),
  Fields({
    type: Tag('agent'),
    url: Text(),
    protocol: Optional(Choice(['evaluation', 'openai', 'anthropic'], 'Default: evaluation.')),
    model: Optional(Text("The model; by default the test's agent.")),
    system: Optional(Text('A system prompt.')),
    tools: Optional(ListOf(Anything(), "Tool definitions, in the protocol's own form.")),
    stream: Optional(Flag('Ask for a streamed reply.')),
    maxTokens: Optional(Type.Integer({ minimum: 1, description: "The reply's limit; 4096 for anthropic." })),
    ...overHttp,
    ...anyTarget,
  }),
]);
export type TargetDescription = Static<typeof target>;

const duration = (description: string) => Optional(Text(`${description} A duration such as 30s or 15m.`));

export const environmentSchema = Fields(
  {
    ...fileFields,
    name: Name('Health is kept for each project and environment name.'),
    labels: Optional(ListOf(Text(), 'What this environment offers to tests that require it.')),
    optional: Optional(
      ListOf(Name(), 'What may be absent here, and its tests skipped: a target, target.KEY or browser.'),
    ),
    targets: Optional(MapOf(Ref<TargetDescription>('target'), undefined, { propertyNames: { pattern: '^[\\w-]+$' } })),
    alerts: Optional(
      Fields({
        slackWebhook: Optional(Text('The URL of a Slack incoming webhook.')),
        statusUrl: Optional(Text('Where alerts link to.')),
      }),
    ),
    watchdog: Optional(
      Fields({
        enabled: Optional(Flag('Default: true.')),
        every: duration('Between scheduled runs: 15m.'),
        afterStartup: duration('From start-up to its run: 2m.'),
        afterDeploy: duration('From a deploy to its run: 4m.'),
        agents: Optional(Flag('Include agent tests in scheduled and start-up runs.')),
      }),
    ),
  },
  { title: 'Verdict environment description', ...fileNotes, definitions: { target, ...browserDefinitions } },
);

/** An environment description as it is written, before `${env.NAME}` is read. */
export type EnvironmentFile = Static<typeof environmentSchema>;

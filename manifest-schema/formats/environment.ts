import type { ChannelFormat, TargetDefinition } from '../../kinds/definition.ts';
import {
  Constant,
  Flag,
  fileFields,
  fileKeywords,
  Joined,
  ListOf,
  MapOf,
  Milliseconds,
  Name,
  ObjectOf,
  Optional,
  Ref,
  Schema,
  type Static,
  Text,
  Variants,
  Whole,
} from './parts.ts';
import { bodyField, formField, headerName, headersField, oneOrMore } from './specs.ts';

const auth = Variants('type', [
  ObjectOf({ type: Constant('basic'), username: Text(), password: Text() }),
  ObjectOf({ type: Constant('bearer'), token: Text() }),
  ObjectOf({
    type: Constant('oauth2'),
    tokenUrl: Text(),
    clientId: Text(),
    clientSecret: Text(),
    scope: Optional(Text()),
    params: Optional(MapOf(oneOrMore, 'Further fields of the request for a token, such as audience.')),
  }),
  ObjectOf({
    type: Constant('login'),
    request: ObjectOf({
      method: Optional(Name('Default: POST.')),
      path: Optional(Text("Appended to the target's URL.")),
      url: Optional(Name('In place of path, for a login on another origin.')),
      headers: headersField,
      body: bodyField,
      form: formField,
    }),
    token: Optional(Name('Where the response has the token, such as body.jwt. Without it, the cookies are kept.')),
    header: Optional(Name('The header that the token is sent in: Authorization.', { pattern: headerName })),
    prefix: Optional(Text('What goes before the token: Bearer in Authorization, and nothing in another header.')),
  }),
]);
export type Auth = Static<typeof auth>;

const anyTarget = ObjectOf({
  secrets: Optional(MapOf(Text(), 'Values for ${TARGET.KEY} that never reach an output.')),
  envFile: Optional(Text('A file of KEY=value lines, all secret; relative to this file.')),
  vars: Optional(MapOf(Schema<unknown>({ keepsSpelling: true }), 'Values for ${TARGET.KEY} that are not secret.')),
  concurrency: Optional(Whole({ minimum: 1, description: 'How many tests may use this target at once.' })),
  healthCheck: Optional(Text('A path or URL, polled until it answers below 500.')),
  readyTimeoutMs: Optional(Milliseconds('How long to wait for the health check: 120000.')),
  setup: Optional(Text('A shell command run before start; needs --allow-commands.')),
  start: Optional(Text('A shell command that serves the target; needs --allow-commands.')),
  teardown: Optional(Text('A shell command run at the end; needs --allow-commands.')),
});

const pem = (what: string) => Optional(Text(`${what}: a PEM file relative to this file, or PEM text.`));
export const tlsField = Optional(
  ObjectOf({ ca: pem('The authority to trust'), cert: pem('A client certificate'), key: pem('Its key') }),
);

/** The fields of any target that is reached over HTTP. */
const httpFields = ObjectOf({ headers: headersField, auth: Optional(auth), tls: tlsField });

export type TargetDescription = Static<typeof anyTarget> &
  Static<typeof httpFields> & { type: string; url?: string; module?: string } & Record<string, unknown>;

const duration = (description: string) => Optional(Text(`${description} A duration such as 30s or 15m.`));

/** The maximum is the number of results that health keeps of each test. */
const threshold = (description: string) => Optional(Whole({ minimum: 1, maximum: 20, description }));

const maintenanceWindow = ObjectOf({
  from: Optional(Text('When a single window begins: 2027-03-01T22:00:00Z.')),
  cron: Optional(Text('When a recurring window begins: "0 2 * * SUN".')),
  timeZone: Optional(Text('The time zone of "cron", UTC by default, or of a "from" that has no offset.')),
  for: Text('How long it lasts, such as 2h.'),
});

const anyChannel = ObjectOf({
  requirements: Optional(
    ListOf(Name(), 'Alert only about tests of these requirements, or with one of the tags.', { minItems: 1 }),
  ),
  tags: Optional(
    ListOf(Name(), 'Alert only about tests with one of these tags, or of the requirements.', { minItems: 1 }),
  ),
});
export type ChannelDescription = Static<typeof anyChannel> & { type: string } & Record<string, unknown>;

const environmentFields = ObjectOf(
  {
    ...fileFields,
    name: Name('Health is kept for each project and environment name.'),
    labels: Optional(ListOf(Text(), 'What this environment offers to tests that require it.')),
    optional: Optional(
      ListOf(Name(), 'What may be absent here, and its tests skipped: a target, target.KEY or browser.'),
    ),
    plugins: Optional(ListOf(Name(), 'Modules that add kinds and target types: a path from this file, or a package.')),
    targets: Optional(MapOf(Ref<TargetDescription>('target'), undefined, { propertyNames: { pattern: '^[\\w-]+$' } })),
    alerts: Optional(
      ObjectOf({
        statusUrl: Optional(Text('Where alerts link to.')),
        failAfter: threshold('Red results in a row before a test is announced: 1.'),
        recoverAfter: threshold('Passes in a row before its recovery is announced: 1.'),
        remindEvery: duration('Between reminders of what is still wrong.'),
        slackWebhook: Optional(Text('The URL of a Slack incoming webhook; short for one channel.')),
        channels: Optional(ListOf(Ref<ChannelDescription>('channel'))),
        maintenance: Optional(ListOf(maintenanceWindow, 'Times at which nothing new is announced.')),
      }),
    ),
    watchdog: Optional(
      ObjectOf({
        enabled: Optional(Flag('Default: true.')),
        every: duration('Between scheduled runs: 15m.'),
        afterStartup: duration('From start-up to its run: 2m.'),
        afterDeploy: duration('From a deploy to its run: 4m.'),
        agents: Optional(Flag('Include agent tests in scheduled and start-up runs.')),
        schedules: Optional(
          ListOf(
            ObjectOf({
              keys: Optional(ListOf(Name(), 'As --key: globs.', { minItems: 1 })),
              requirements: Optional(ListOf(Name(), 'As --requirement.', { minItems: 1 })),
              tags: Optional(ListOf(Name(), 'As --tag.', { minItems: 1 })),
              every: Text('Between its runs. A duration such as 30s or 15m.'),
            }),
            'Tests with a period of their own. One that several select has the shortest.',
          ),
        ),
        recheck: duration('From a red or unconfirmed result of a repeatable test to its next run.'),
        heartbeatUrl: Optional(Text('Fetched after each scheduled run that is recorded. It is a secret.')),
      }),
    ),
  },
  { title: 'Verdict environment description', ...fileKeywords },
);

/** An environment description as it is written, before `${env.NAME}` is read. */
export type EnvironmentFile = Static<typeof environmentFields>;

export function environmentSchema(types: TargetDefinition[], channels: ChannelFormat[]) {
  const definitions = {
    target: Variants(
      'type',
      types.map(({ name, fields, overHttp }) =>
        Joined(ObjectOf({ type: Constant(name) }), fields, overHttp ? httpFields : {}, anyTarget),
      ),
    ),
    channel: Variants(
      'type',
      channels.map(({ type, fields }) => Joined(ObjectOf({ type: Constant(type) }), fields, anyChannel)),
    ),
  };
  return { ...environmentFields, definitions: Object.assign(definitions, ...types.map((type) => type.sharedSchemas)) };
}

import Type, { type Static } from 'typebox';
import { operatorNames } from '../operators.ts';
import { browserStep } from './browser-steps.ts';
import { Anything, Choice, Fields, Flag, ListOf, MapOf, Milliseconds, Name, Optional, Ref, Text } from './parts.ts';

export const assertionSchema = Fields({
  path: Name('What to read, such as body.items[0].id.'),
  op: Choice(operatorNames),
  value: Optional(Anything('What to compare with.')),
  flags: Optional(Type.String({ description: 'Flags of a pattern: i, m, s, u.' })),
  each: Optional(Flag('Apply the operator to every item of a list.')),
  message: Optional(Text('Shown when the assertion fails.')),
});
export type Assertion = Static<typeof assertionSchema>;

export const commonFields = {
  requires: Optional(ListOf(Name(), 'Labels that the environment must offer. A test that changes data needs writes.')),
  timeoutMs: Optional(Milliseconds('Past it the verdict is error: 30000, or 120000 for browser, agent and flow.')),
  assertions: Optional(ListOf(Ref<Assertion>('assertion'))),
};

const callFields = {
  ...commonFields,
  allowError: Optional(Flag('A refusal becomes the subject {ok: false, error}, for assertions to read.')),
  poll: Optional(
    Fields(
      { forMs: Milliseconds('For how long.'), everyMs: Optional(Milliseconds('The pause between tries: 250.')) },
      { description: 'Observe again until the assertions hold.' },
    ),
  ),
};

const anonymous = Optional(Flag("Leave out the target's auth, signIn and secret-bearing headers."));
const Json = (description: string) => Type.Unsafe<unknown>({ description, sentAsTyped: true });
const oneOrMore = Type.Unsafe<string | string[]>({ type: ['string', 'number', 'boolean', 'array'], items: Text() });
const file = Fields({ filename: Name(), contentType: Optional(Name()), content: Text() });
const part = Type.Unsafe<string | Static<typeof file>>({ ...file, type: ['string', 'number', 'boolean', 'object'] });

export const headersSchema = MapOf(Text(), 'Request headers.', {
  propertyNames: { pattern: "^[!#$%&'*+.^`|~\\w-]+$" },
});

export const specSchemas = {
  endpoint: Fields({
    endpoint: Name("The export's name, or the last part of the URL."),
    input: Optional(Json('What the endpoint is called with.')),
    target: Optional(Name('Default: endpoints.')),
    repeatable: Optional(Flag('The call changes nothing, and so may be polled where its spec requires writes.')),
    ...callFields,
  }),
  http: Fields({
    target: Optional(Name("A target's name in the environment.")),
    path: Optional(Text("Appended to the target's URL.")),
    url: Optional(Name('An absolute URL on the origin of a target.')),
    method: Optional(
      Type.String({ pattern: '^([A-Za-z-]+|\\$\\{.+\\})$', examples: ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'] }),
    ),
    query: Optional(MapOf(oneOrMore, 'Query parameters; a list repeats the name.')),
    headers: Optional(headersSchema),
    body: Optional(Json('Text is sent as typed, anything else as JSON.')),
    form: Optional(MapOf(oneOrMore, 'A URL-encoded form; a list repeats the name.')),
    multipart: Optional(MapOf(part, 'Text fields, and files as {filename, contentType, content}.')),
    followRedirects: Optional(Flag('Default: true.')),
    repeatable: Optional(Flag('Sending it again does no harm, whatever its method: it may be retried and polled.')),
    anonymous,
    ...callFields,
  }),
  sql: Fields({
    query: Type.String({ minLength: 1, description: 'One read-only statement, with $1, $2 for params.' }),
    params: Optional(ListOf(Anything())),
    target: Optional(Name('Default: database.')),
    ...callFields,
  }),
  browser: Fields({
    steps: ListOf(browserStep, undefined, { minItems: 1 }),
    target: Optional(Name('Default: app.')),
    viewport: Optional(
      Fields({
        width: Type.Integer({ minimum: 1, maximum: 10_000 }),
        height: Type.Integer({ minimum: 1, maximum: 10_000 }),
      }),
    ),
    consoleErrors: Optional(Choice(['record', 'fail', 'ignore'], 'Default: record.')),
    failedRequests: Optional(
      Choice(['fail', 'record'], "What a 5xx or a broken connection at the target's own origin does. Default: fail."),
    ),
    anonymous,
    ...commonFields,
  }),
  agent: Fields({
    agent: Name("The agent's name, or the model's."),
    question: Name(),
    target: Optional(Name('Default: agents.')),
    ...commonFields,
  }),
};

export type Specs = { [K in keyof typeof specSchemas]: Static<(typeof specSchemas)[K]> };
export type StepKind = keyof Specs;

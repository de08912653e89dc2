import { operatorNames } from '../operators.ts';
import {
  Anything,
  Choice,
  Flag,
  Json,
  ListOf,
  MapOf,
  Milliseconds,
  Name,
  ObjectOf,
  Optional,
  Quoted,
  Ref,
  Schema,
  type Static,
  Text,
} from './parts.ts';

export const assertionSchema = ObjectOf({
  path: Name('What to read, such as body.items[0].id.'),
  op: Choice(operatorNames),
  value: Optional(Anything('What to compare with.')),
  flags: Optional(Quoted('Flags of a pattern: i, m, s, u.')),
  each: Optional(Flag('Apply the operator to every item of a list.')),
  message: Optional(Text('Shown when the assertion fails.')),
});
export type Assertion = Static<typeof assertionSchema>;

export const usesField = Optional(
  ListOf(Name(), 'Fixtures that must have run first, even though none of their captures is read.'),
);

export const commonFields = ObjectOf({
  uses: usesField,
  requires: Optional(ListOf(Name(), 'Labels that the environment must offer. A test that changes data needs writes.')),
  timeoutMs: Optional(
    Milliseconds('After this long the verdict is error. Default: 30000, or 120000 for browser, agent and flow.'),
  ),
  assertions: Optional(ListOf(Ref<Assertion>('assertion'))),
});

export const useSchema = ObjectOf({
  use: Name("A routine's name. Its steps take this one's place."),
  with: Optional(MapOf(Schema<unknown>({ keepsSpelling: true }), "A value for each of the routine's params.")),
  always: Optional(Flag('Makes all its steps clean-up steps.')),
});
export type Use = Static<typeof useSchema>;

export const allowErrorField = ObjectOf({
  allowError: Optional(Flag('A refusal becomes the subject {ok: false, error}, for assertions to read.')),
});

export const pollField = ObjectOf({
  poll: Optional(
    ObjectOf(
      { forMs: Milliseconds('For how long.'), everyMs: Optional(Milliseconds('The pause between tries: 250.')) },
      { description: 'Observe again until the assertions hold.' },
    ),
  ),
});

export const delayField = ObjectOf({
  delayMs: Optional(Milliseconds('Wait this long before the step starts. Prefer poll.', { minimum: 0 })),
});

/** What the engine reads of any spec. */
export type CommonSpec = Static<typeof commonFields> &
  Static<typeof allowErrorField> &
  Static<typeof delayField> &
  Static<typeof pollField> & { target?: string; anonymous?: boolean };

export const anonymousField = Optional(Flag("Leave out the target's auth, signIn and secret-bearing headers."));

export const headerName = "^[!#$%&'*+.^`|~\\w-]+$";
export const headersField = Optional(MapOf(Text(), 'Request headers.', { propertyNames: { pattern: headerName } }));

export const oneOrMore = Schema<string | string[]>({ type: ['string', 'number', 'boolean', 'array'], items: Text() });
export const bodyField = Optional(Json('Text is sent as typed, anything else as JSON.'));
export const formField = Optional(MapOf(oneOrMore, 'A URL-encoded form; a list repeats the name.'));

export const stepTimeoutField = Optional(Milliseconds('How long each browser step may take, unless it says: 5000.'));

/** What a server reads that is no manifest, environment or results. The build compiles their validators. */
import {
  Choice,
  Flag,
  ListOf,
  MapOf,
  ObjectOf,
  Optional,
  Quoted,
  Schema,
  type Static,
  Whole,
} from '../../manifest-schema/formats/parts.ts';

const path = Quoted(undefined, { minLength: 1 });
const paths = Schema<string | string[]>({ type: ['string', 'array'], minLength: 1, minItems: 1, items: path });
const texts = Optional(ListOf(Quoted()));

export const serverFormats = {
  projects: ObjectOf({ projects: ListOf(ObjectOf({ manifest: paths, env: path }), undefined, { minItems: 1 }) }),
  /** All that a request may say of a run. It can never allow commands or move a target. */
  run: ObjectOf({
    project: Optional(Quoted()),
    environment: Optional(Quoted()),
    revision: Optional(Quoted()),
    trigger: Optional(Choice(['manual', 'push', 'deploy', 'release'])),
    ...{ keys: texts, kinds: texts, requirements: texts, tags: texts },
    retries: Optional(Whole({ minimum: 0, maximum: 10 })),
    failOnSkip: Optional(Flag()),
    failOnFlaky: Optional(Flag()),
    allowSkips: Optional(Flag()),
    failOnInvalidEdit: Optional(Flag()),
    verbose: Optional(Flag()),
    waitMs: Optional(Schema<number>({ type: 'number', exclusiveMinimum: 0 })),
  }),
  silence: ObjectOf({
    project: Optional(Quoted()),
    environment: Optional(Quoted()),
    keys: Optional(ListOf(Quoted(), undefined, { minItems: 1 })),
    requirements: Optional(ListOf(Quoted(), undefined, { minItems: 1 })),
    for: Quoted(),
    reason: Quoted(),
  }),
  proposal: ObjectOf({ requirement: Quoted(), model: Quoted() }, { title: '{requirement, model}' }),
  testForm: ObjectOf(
    {
      requirement: Quoted(),
      yaml: Optional(Quoted('The whole test. With it, `fields` is not read.')),
      fields: Optional(MapOf(Quoted(), 'By their place in the test: `key`, `spec.path`, `spec.assertions[0].op`.')),
    },
    { title: '{requirement, yaml} or {requirement, fields}' },
  ),
};

export type ServerFormats = { [Name in keyof typeof serverFormats]: Static<(typeof serverFormats)[Name]> };

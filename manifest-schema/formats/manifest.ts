import Type, { type Static, type TProperties } from 'typebox';
import { browserDefinitions } from './browser-steps.ts';
import {
  Choice,
  Fields,
  Flag,
  fileFields,
  fileNotes,
  ListOf,
  MapOf,
  Name,
  Optional,
  Ref,
  Tag,
  Text,
  Variants,
} from './parts.ts';
import { assertionSchema, commonFields, type Specs, type StepKind, specSchemas } from './specs.ts';

/** One shape for each kind: the given fields, with that kind's spec. */
const byKind = (kinds: string[], { properties, required }: { properties: TProperties; required?: string[] }) =>
  Variants(
    'kind',
    kinds.map((kind) => Fields({ ...properties, kind: Tag(kind), spec: Ref(`${kind}Spec`) })),
    required,
  );

const stepKinds = Object.keys(specSchemas);

const stepFields = Fields({
  name: Optional(Name()),
  capture: Optional(
    MapOf(Name(), 'Values to keep for later steps: a name, and a path into this subject.', {
      propertyNames: { pattern: '^[A-Za-z_][\\w-]*$' },
    }),
  ),
  always: Optional(Flag('A clean-up step: it runs after a failure or a timeout too.')),
});
export type Step = { [K in StepKind]: Static<typeof stepFields> & { kind: K; spec: Specs[K] } }[StepKind];

const flowSpec = Fields({ steps: ListOf(Ref<Step>('step'), undefined, { minItems: 1 }), ...commonFields });
export type FlowSpec = Static<typeof flowSpec>;

const testFields = Fields({
  key: Name('Stable, and unique in the project.', { pattern: '^[\\p{L}\\p{N}._/:-]+$' }),
  requirement: Name('The requirement that this test is evidence for.'),
  name: Name('What holds when the test passes.'),
  enabled: Optional(Flag('Default: true.')),
  required: Optional(Flag('A skip of this test makes the exit code 3.')),
  tags: Optional(ListOf(Name())),
  generated: Optional(
    Fields(
      {
        by: Choice(['openapi', 'explore', 'model', 'curl']),
        hash: Name('Of the test as it was written; once they differ, a person has edited it.'),
        reviews: Optional(Type.Integer({ minimum: 0, description: 'How often a model has reviewed it.' })),
      },
      { description: 'Set by the commands that write tests.' },
    ),
  ),
});
type TestSpecs = Specs & { flow: FlowSpec };
export type TestKind = keyof TestSpecs;
export type Test = { [K in TestKind]: Static<typeof testFields> & { kind: K; spec: TestSpecs[K] } }[TestKind];

const requirement = Fields({
  title: Name(),
  useCases: Optional(ListOf(Text(), 'Read by test generation.')),
  paths: Optional(ListOf(Name(), 'Globs of the files that implement it; read by plan.')),
});
export type Requirement = Static<typeof requirement>;

export const testKinds = [...stepKinds, 'flow'] as TestKind[];

export const manifestSchema = Fields(
  {
    ...fileFields,
    project: Name("The project's name."),
    requirements: Optional(MapOf(requirement, "When present, every test's requirement must be listed.")),
    ignoredPaths: Optional(ListOf(Name(), 'Globs of files whose changes select no test in a plan.')),
    tests: ListOf(Ref<Test>('test')),
  },
  {
    title: 'Verdict manifest',
    ...fileNotes,
    definitions: {
      test: byKind(testKinds, testFields),
      step: byKind(stepKinds, stepFields),
      ...Object.fromEntries(Object.entries(specSchemas).map(([kind, schema]) => [`${kind}Spec`, schema])),
      flowSpec,
      assertion: assertionSchema,
      ...browserDefinitions,
    },
  },
);

/** One manifest file as it is written. */
export type ManifestFile = Static<typeof manifestSchema>;

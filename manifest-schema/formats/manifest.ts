import type { KindDefinition } from '../../kinds/definition.ts';
import {
  Choice,
  Constant,
  type FieldsSchema,
  Flag,
  fileFields,
  fileKeywords,
  Joined,
  ListOf,
  MapOf,
  Name,
  ObjectOf,
  Optional,
  Ref,
  type Static,
  Text,
  Variants,
  Whole,
} from './parts.ts';
import { allowErrorField, assertionSchema, type CommonSpec, commonFields, pollField } from './specs.ts';

export type AnySpec = CommonSpec & Record<string, unknown>;

const stepFields = ObjectOf({
  name: Optional(Name()),
  capture: Optional(
    MapOf(Name(), 'Values to keep for later steps: a name, and a path into this subject.', {
      propertyNames: { pattern: '^[A-Za-z_][\\w-]*$' },
    }),
  ),
  always: Optional(Flag('A clean-up step: it runs after a failure or a timeout too.')),
});
export type WrittenStep = Static<typeof stepFields> & { kind: string; spec: AnySpec };

const flowSpec = ObjectOf({
  steps: ListOf(Ref<WrittenStep>('step'), undefined, { minItems: 1 }),
  ...commonFields.properties,
});
export type FlowSpec = Static<typeof flowSpec>;

const testFields = ObjectOf({
  key: Name('Stable, and unique in the project.', { pattern: '^[\\p{L}\\p{N}._/:-]+$' }),
  requirement: Name('The requirement that this test is evidence for.'),
  name: Name('What holds when the test passes.'),
  enabled: Optional(Flag('Default: true.')),
  required: Optional(Flag('A skip of this test makes the exit code 3.')),
  tags: Optional(ListOf(Name())),
  generated: Optional(
    ObjectOf(
      {
        by: Choice(['openapi', 'explore', 'model', 'curl']),
        hash: Name('Of the test as it was written; once they differ, a person has edited it.'),
        reviews: Optional(Whole({ minimum: 0, description: 'How often a model has reviewed it.' })),
      },
      { description: 'Set by the commands that write tests.' },
    ),
  ),
});
export type TestLabels = Static<typeof testFields> & { kind: string };
export type WrittenTest = TestLabels & { spec: AnySpec };

const requirement = ObjectOf({
  title: Name(),
  useCases: Optional(ListOf(Text(), 'Read by test generation.')),
  paths: Optional(ListOf(Name(), 'Globs of the files that implement it; read by plan.')),
});
export type Requirement = Static<typeof requirement>;

const manifestFields = ObjectOf(
  {
    ...fileFields,
    project: Name("The project's name."),
    requirements: Optional(MapOf(requirement, "When present, every test's requirement must be listed.")),
    ignoredPaths: Optional(ListOf(Name(), 'Globs of files whose changes select no test in a plan.')),
    tests: ListOf(Ref<WrittenTest>('test')),
  },
  { title: 'Verdict manifest', ...fileKeywords },
);

/** One manifest file as it is written. */
export type ManifestFile = Static<typeof manifestFields>;

/** One shape for each kind: the given fields, with that kind's spec. */
const byKind = (kinds: string[], { properties, required }: typeof stepFields | typeof testFields) =>
  Variants(
    'kind',
    kinds.map((kind) => ObjectOf({ ...properties, kind: Constant(kind), spec: Ref(`${kind}Spec`) })),
    required,
  );

function specSchema({ spec, defaultTarget, allowError, canPoll }: KindDefinition) {
  const target = Name(defaultTarget ? `Default: ${defaultTarget}.` : "A target's name in the environment.");
  const parts: FieldsSchema[] = [{ properties: { target } }, spec, commonFields];
  return Joined(...parts, allowError ? allowErrorField : {}, canPoll ? pollField : {});
}

export function manifestSchema(kinds: KindDefinition[]) {
  const names = kinds.map(({ name }) => name);
  const definitions = {
    test: byKind([...names, 'flow'], testFields),
    step: byKind(names, stepFields),
    ...Object.fromEntries(kinds.map((kind) => [`${kind.name}Spec`, specSchema(kind)])),
    flowSpec,
    assertion: assertionSchema,
  };
  return { ...manifestFields, definitions: Object.assign(definitions, ...kinds.map((kind) => kind.sharedSchemas)) };
}

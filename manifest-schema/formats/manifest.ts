import type { KindDefinition } from '../../kinds/definition.ts';
import type { Fields } from '../../runner/values/values.ts';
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
  OpenObjectOf,
  Optional,
  Ref,
  Schema,
  type Static,
  Text,
  Variants,
  Whole,
} from './parts.ts';
import {
  allowErrorField,
  assertionSchema,
  type CommonSpec,
  commonFields,
  delayField,
  pollField,
  stepTimeoutField,
  useSchema,
  usesField,
} from './specs.ts';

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

const generatedField = Optional(
  ObjectOf(
    {
      by: Choice(['openapi', 'explore', 'model', 'curl', 'postman', 'hurl']),
      hash: Name('A hash of what was generated. If it no longer matches, a person has edited that.'),
      source: Optional(Name('The scenario, Xray test or story that it was written from.')),
      reviews: Optional(Whole({ minimum: 0, description: 'How often a model has reviewed it.' })),
    },
    { description: 'Set by the commands that write tests.' },
  ),
);

const testFields = ObjectOf({
  key: Name('Stable, and unique in the project.', { pattern: '^[\\p{L}\\p{N}._/:-]+$' }),
  requirement: Name('The requirement that this test is evidence for.'),
  name: Name('What holds when the test passes.'),
  enabled: Optional(Flag('Default: true.')),
  required: Optional(Flag('A skip of this test makes the exit code 3.')),
  tags: Optional(ListOf(Name())),
  uses: usesField,
  cases: Optional(Ref<Fields[] | { file: string }>('cases')),
  generated: generatedField,
});
export type TestLabels = Static<typeof testFields> & { kind: string };
export type WrittenTest = TestLabels & { spec: AnySpec };

const requirement = ObjectOf({
  title: Name(),
  useCases: Optional(ListOf(Text(), 'Read by test generation.')),
  paths: Optional(ListOf(Name(), 'Globs of the files that implement it; read by plan.')),
  coverage: Optional(
    Schema<string | string[]>({
      type: ['string', 'array'],
      items: Name(),
      description: 'LCOV reports, whose files implement it too; read by plan.',
    }),
  ),
});
export type Requirement = Static<typeof requirement>;

const cases = {
  ...ObjectOf({ file: Name('A list of rows in YAML or JSON, relative to this file.') }),
  type: ['array', 'object'],
  minItems: 1,
  description: 'One test for each row, whose values it reads as ${case.NAME}.',
};

const { requires, timeoutMs } = commonFields.properties;
const defaults = ObjectOf({
  requirement: Optional(Name()),
  target: Optional(Name()),
  tags: Optional(ListOf(Name(), "Added to each test's own.")),
  requires,
  timeoutMs,
  stepTimeoutMs: stepTimeoutField,
});
export type Defaults = Static<typeof defaults>;

const names = { propertyNames: { pattern: '^[A-Za-z_][\\w-]*$' } };
// They are checked once routines have been expanded.
const anySteps = (description?: string, minItems = 1) =>
  ListOf(Schema<Fields>({ type: 'object' }), description, { minItems });

const routine = ObjectOf({
  params: Optional(ListOf(Name(undefined, names.propertyNames), 'Its steps read them as ${with.NAME}.')),
  steps: anySteps("A flow's steps, or a browser's."),
});
export type WrittenRoutine = Static<typeof routine>;

const fixture = ObjectOf({
  steps: anySteps('Tests read what they capture as ${fixture.NAME.KEY}.'),
  cleanup: Optional(anySteps('Run at the end of the run, whatever has happened.', 0)),
  requires,
  timeoutMs,
  uses: usesField,
  sharesCookies: Optional(Flag('The HTTP steps of its tests start with a copy of its cookies.')),
  skipIfEmpty: Optional(Flag('Its tests are skipped if a call succeeds, and a capture finds an empty list.')),
  generated: generatedField,
});
export type WrittenFixture = Static<typeof fixture>;

const sharedSchema = Schema<Fields>(OpenObjectOf({ generated: generatedField }));

const manifestFields = ObjectOf(
  {
    ...fileFields,
    project: Name("The project's name."),
    requirements: Optional(MapOf(requirement, "When present, every test's requirement must be listed.")),
    ignoredPaths: Optional(ListOf(Name(), 'Globs of files whose changes select no test in a plan.')),
    defaults: Optional(defaults),
    routines: Optional(MapOf(routine, 'Steps that any file of the manifest may use.', names)),
    fixtures: Optional(MapOf(fixture, 'Steps that run once for all the tests that need them.', names)),
    schemas: Optional(
      MapOf(sharedSchema, 'JSON Schemas that any assertion may name, as { $ref: "#/schemas/NAME" }.', {
        propertyNames: { pattern: '^[\\w.-]+$' },
      }),
    ),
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
  const parts: FieldsSchema[] = [{ properties: { target } }, spec, commonFields, delayField];
  return Joined(...parts, allowError ? allowErrorField : {}, canPoll ? pollField : {});
}

export function manifestSchema(kinds: KindDefinition[]) {
  const kindNames = kinds.map(({ name }) => name);
  const definitions = {
    test: byKind([...kindNames, 'flow'], testFields),
    step: byKind(kindNames, stepFields),
    ...Object.fromEntries(kinds.map((kind) => [`${kind.name}Spec`, specSchema(kind)])),
    flowSpec,
    assertion: assertionSchema,
    use: useSchema,
    cases,
  };
  // A file of routines, fixtures or schemas alone needs neither tests nor a project.
  const { required, ...file } = manifestFields;
  const isShared = {
    anyOf: ['routines', 'fixtures', 'schemas'].map((name) => ({ required: [name] })),
    not: { required: ['tests'] },
  };
  return {
    ...file,
    if: isShared,
    else: { required },
    definitions: Object.assign(definitions, ...kinds.map((kind) => kind.sharedSchemas)),
  };
}

import Type, { type Static } from 'typebox';
import { classifications, triggers, verdicts } from '../vocabulary.ts';
import { testKinds } from './manifest.ts';
import { Anything, Choice, Flag, ListOf, MapOf, Optional, Ref, Tag } from './parts.ts';

// Unknown fields are allowed throughout, so that a later release may add some within one version.
const Shape = Type.Object;
const text = (description?: string) => Type.String({ description });
const name = (description?: string) => Type.String({ minLength: 1, description });
const count = Type.Integer({ minimum: 0 });
const milliseconds = Type.Number({ minimum: 0 });
const time = Type.String({ pattern: '^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?(Z|[+-]\\d\\d:\\d\\d)$' });

const source = Shape(
  { file: text(), line: count, column: count, text: Optional(text('The line itself.')) },
  { description: 'A place in the manifest; lines and columns count from 1.' },
);
export type SourcePlace = Static<typeof source>;

const assertion = Shape({
  path: text(),
  op: text(),
  value: Optional(Anything()),
  each: Optional(Flag()),
  passed: Flag(),
  actual: Optional(Anything('Left out when the value is absent.')),
  message: Optional(text('Why it does not hold.')),
  step: Optional(Type.Integer({ minimum: 0, description: "In a flow, the step's index." })),
  source: Optional(source),
});
export type AssertionResult = Static<typeof assertion>;

const evidence = Shape({
  type: Tag('screenshot'),
  name: text(),
  path: Optional(text('Where the run wrote it. A server never opens this.')),
  sha256: Type.String({ pattern: '^[0-9a-f]{64}$' }),
});
export type Evidence = Static<typeof evidence>;

const step = Shape({
  index: count,
  name: text(),
  verdict: Choice(verdicts, 'A step that was not reached is skipped.'),
  durationMs: Optional(milliseconds),
  message: Optional(text()),
});
export type StepResult = Static<typeof step>;

const failure = Shape({
  classification: Choice(classifications),
  confidence: Type.Unsafe<string | number>({
    type: ['string', 'number'],
    description: 'Verdict writes high, medium or low.',
  }),
  evidence: Optional(ListOf(text(), 'Why it is classified so.')),
  rerun: text('The command that runs this test again.'),
  call: Optional(text('What was asked of which target, and how that ended.')),
  step: Optional(step),
  neighbours: Optional(ListOf(step, 'The steps before and after the failing one.')),
  expected: Optional(Anything()),
  actual: Optional(Anything()),
  request: Optional(Anything()),
  response: Optional(Anything()),
  curl: Optional(text('The same request, with placeholders for secrets.')),
  page: Optional(
    Shape({
      url: text(),
      text: text('The visible text.'),
      html: text(),
      console: ListOf(text()),
      failedRequests: ListOf(text()),
    }),
  ),
  paths: Optional(ListOf(text(), "The requirement's paths: the files likely at fault.")),
  nextSteps: Optional(ListOf(text())),
});
export type Failure = Static<typeof failure>;

const result = Shape({
  key: name(),
  requirement: name(),
  name: text(),
  kind: Choice(testKinds),
  verdict: Choice(verdicts),
  message: Optional(text("For all but passed; a skip's reason.")),
  durationMs: milliseconds,
  finishedAt: time,
  specHash: text('Of kind and spec, before substitution.'),
  disabled: Optional(Flag()),
  required: Optional(Flag()),
  unexpected: Optional(Flag('A skip that nobody chose: something that should be there is not.')),
  shortened: Optional(Flag("The run's budget for detail was spent, so less of it is recorded.")),
  interrupted: Optional(Flag('A deadline or a signal cut it short, or it never started.')),
  flaky: Optional(Flag('It passed only on a retry.')),
  attempts: Optional(count),
  source: Optional(source),
  assertions: Optional(ListOf(assertion)),
  steps: Optional(ListOf(step, "A flow's steps.")),
  subject: Optional(Anything('At most 64 KiB, marked where cut.')),
  evidence: Optional(ListOf(evidence)),
  failure: Optional(failure),
});
export type TestResult = Static<typeof result>;

export const resultsSchema = Shape(
  {
    format: Tag('verdict-results'),
    version: Type.Unsafe<1>({ const: 1 }),
    runId: name(),
    project: name(),
    environment: name(),
    revision: Optional(Type.Unsafe<string | null>({ type: ['string', 'null'] })),
    manifestHash: text(),
    trigger: Choice(triggers),
    startedAt: time,
    finishedAt: time,
    status: Choice(['completed', 'incomplete']),
    reason: Optional(text('Why the run is incomplete.')),
    health: Choice(['green', 'red', 'none']),
    summary: Shape({ total: count, passed: count, failed: count, error: count, skipped: count }),
    policy: Optional(
      Shape(
        { failOnSkip: Optional(Flag()), failOnFlaky: Optional(Flag()), allowSkips: Optional(Flag()) },
        { description: 'Bears on the exit code.' },
      ),
    ),
    shard: Optional(
      Shape({
        index: Type.Integer({ minimum: 1 }),
        count: Type.Integer({ minimum: 1 }),
        total: Optional(count),
        batch: Optional(text('What the shards of one run share, such as the id of a CI run.')),
        selectionHash: text('Of the keys that all the shards share out.'),
        positions: ListOf(count, "Each result's place among them."),
      }),
    ),
    requirements: Optional(MapOf(Shape({ title: text() }))),
    results: ListOf(Ref<TestResult>('result'), 'In manifest order.'),
  },
  { title: 'Verdict results', definitions: { result } },
);
export type Results = Static<typeof resultsSchema>;

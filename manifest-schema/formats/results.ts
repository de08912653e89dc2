import { classifications, triggers, verdicts } from '../vocabulary.ts';
import {
  Anything,
  Choice,
  Constant,
  Flag,
  ListOf,
  MapOf,
  OpenObjectOf,
  Optional,
  Quoted,
  Ref,
  Schema,
  type Static,
  Whole,
} from './parts.ts';

// Unknown fields are allowed throughout, so that a later release may add some within one version.
const name = (description?: string) => Quoted(description, { minLength: 1 });
const count = Whole({ minimum: 0 });
const milliseconds = Schema<number>({ type: 'number', minimum: 0 });
const time = Quoted(undefined, {
  pattern: '^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?(Z|[+-]\\d\\d:\\d\\d)$',
});

const source = OpenObjectOf(
  { file: Quoted(), line: count, column: count, text: Optional(Quoted('The line itself.')) },
  { description: 'A place in the manifest; lines and columns count from 1.' },
);
export type SourcePlace = Static<typeof source>;

const assertion = OpenObjectOf({
  path: Quoted(),
  op: Quoted(),
  value: Optional(Anything()),
  each: Optional(Flag()),
  passed: Flag(),
  actual: Optional(Anything('Left out when the value is absent.')),
  message: Optional(Quoted('Why it does not hold.')),
  note: Optional(Quoted("The assertion's own message, with which `message` begins.")),
  detail: Optional(Quoted('What `value` and `actual` do not say: which item fails, or why.')),
  step: Optional(Whole({ minimum: 0, description: "In a flow, the step's index." })),
  source: Optional(source),
});
export type AssertionResult = Static<typeof assertion>;

const evidence = OpenObjectOf({
  type: Choice(['screenshot', 'trace']),
  name: Quoted(),
  step: Optional(
    OpenObjectOf(
      { index: count, verdict: Choice(verdicts) },
      { description: 'For a frame of the film: the browser step that it was taken after.' },
    ),
  ),
  path: Optional(Quoted('Where the run wrote it. A server never opens this.')),
  sha256: Quoted(undefined, { pattern: '^[0-9a-f]{64}$' }),
});
export type Evidence = Static<typeof evidence>;

const step = OpenObjectOf({
  index: count,
  name: Quoted(),
  verdict: Choice(verdicts, 'A step that was not reached is skipped.'),
  durationMs: Optional(milliseconds),
  message: Optional(Quoted()),
});
export type StepResult = Static<typeof step>;

const changes = OpenObjectOf(
  {
    from: Quoted('The revision at which the test last passed.'),
    to: Quoted('The revision at which it first failed.'),
    commits: ListOf(OpenObjectOf({ id: Quoted(), subject: Quoted() }), 'Newest first.'),
    files: ListOf(Quoted(), 'Those that its requirement claims come first.'),
    claimed: Whole({ minimum: 0, description: 'How many of the files its requirement claims.' }),
    moreCommits: Optional(count),
    moreFiles: Optional(count),
  },
  { description: 'What changed between the last pass and the first failure, for a run that is recorded.' },
);
export type Changes = Static<typeof changes>;

const failure = OpenObjectOf({
  classification: Choice(classifications),
  confidence: Schema<string | number>({
    type: ['string', 'number'],
    description: 'Verdict writes high, medium or low.',
  }),
  evidence: Optional(ListOf(Quoted(), 'Why it is classified so.')),
  rerun: Quoted('The command that runs this test again.'),
  call: Optional(Quoted('What was asked of which target, and how that ended.')),
  target: Optional(Quoted('The name of that target.')),
  fault: Optional(
    OpenObjectOf(
      {
        message: Quoted(),
        code: Optional(Quoted("The target's own, such as ECONNREFUSED or 42P01; or server-error.")),
      },
      { description: 'What decided the verdict, where that was not an assertion.' },
    ),
  ),
  step: Optional(step),
  neighbours: Optional(ListOf(step, 'The steps before and after the failing one.')),
  expected: Optional(Anything()),
  actual: Optional(Anything()),
  request: Optional(Anything()),
  response: Optional(Anything()),
  curl: Optional(Quoted('The same request, with placeholders for secrets.')),
  page: Optional(
    OpenObjectOf({
      url: Quoted(),
      text: Quoted('The visible text.'),
      html: Quoted(),
      aria: Optional(Quoted('The ARIA snapshot.')),
      console: ListOf(Quoted()),
      failedRequests: ListOf(Quoted()),
    }),
  ),
  paths: Optional(ListOf(Quoted(), "The requirement's paths: the files likely at fault.")),
  changes: Optional(changes),
  nextSteps: Optional(ListOf(Quoted())),
});
export type Failure = Static<typeof failure>;

const result = OpenObjectOf({
  key: name(),
  requirement: name(),
  name: Quoted(),
  kind: name(),
  tags: Optional(ListOf(Quoted())),
  file: Optional(Quoted('The file that the test is written in.')),
  verdict: Choice(verdicts),
  message: Optional(Quoted('Why the test did not pass, or why it was skipped.')),
  durationMs: milliseconds,
  finishedAt: time,
  specHash: Quoted('A hash of the kind and the spec, before placeholders are filled.'),
  disabled: Optional(Flag()),
  required: Optional(Flag()),
  unexpected: Optional(Flag('It was skipped because something that should be there is missing.')),
  shortened: Optional(Flag("The run's budget for detail was spent, so less of it is recorded.")),
  interrupted: Optional(Flag('A deadline or a signal cut it short, or it never started.')),
  flaky: Optional(Flag('It passed only on a retry.')),
  attempts: Optional(count),
  source: Optional(source),
  row: Optional({ ...source, description: 'For a case that did not pass, its row.' }),
  assertions: Optional(ListOf(assertion)),
  steps: Optional(ListOf(step, "A flow's steps.")),
  subject: Optional(Anything('At most 64 KiB, marked where cut.')),
  evidence: Optional(ListOf(evidence)),
  failure: Optional(failure),
});
export type TestResult = Static<typeof result>;

export const resultsSchema = OpenObjectOf(
  {
    format: Constant('verdict-results'),
    version: Constant(1),
    runId: name(),
    project: name(),
    environment: name(),
    revision: Optional(Schema<string | null>({ type: ['string', 'null'] })),
    manifestHash: Quoted(),
    trigger: Choice(triggers),
    startedAt: time,
    finishedAt: time,
    status: Choice(['completed', 'incomplete']),
    reason: Optional(Quoted('Why the run is incomplete.')),
    health: Choice(['green', 'red', 'none']),
    summary: OpenObjectOf({ total: count, passed: count, failed: count, error: count, skipped: count }),
    policy: Optional(
      OpenObjectOf(
        { failOnSkip: Optional(Flag()), failOnFlaky: Optional(Flag()), allowSkips: Optional(Flag()) },
        { description: 'The options of the run that affect its exit code.' },
      ),
    ),
    shard: Optional(
      OpenObjectOf({
        index: Whole({ minimum: 1 }),
        count: Whole({ minimum: 1 }),
        total: Optional(count),
        batch: Optional(Quoted('What the shards of one run share, such as the id of a CI run.')),
        selectionHash: Quoted('A hash of the keys of the tests of all the shards.'),
        positions: ListOf(count, "Each result's position among the tests of all the shards."),
      }),
    ),
    plan: Optional(
      OpenObjectOf(
        { selected: count, total: count, fellBack: Flag('It could rule out no test, and so selected all.') },
        { description: 'The plan that the run was given.' },
      ),
    ),
    shadow: Optional(OpenObjectOf({ missed: ListOf(Quoted(), 'The red tests that the plan had not selected.') })),
    requirements: Optional(MapOf(OpenObjectOf({ title: Quoted() }))),
    results: ListOf(Ref<TestResult>('result'), 'In manifest order.'),
  },
  { title: 'Verdict results', definitions: { result } },
);
export type Results = Static<typeof resultsSchema>;

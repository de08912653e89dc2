/** The fixtures of one run: each is set up once, before its tests, and cleaned up at the end. */

import { isRed } from '../../manifest-schema/summary.ts';
import type { Fixture, StepResult, TestResult } from '../../manifest-schema/types.ts';
import { messageOf } from '../errors/target-error.ts';
import { cleanUp, runSteps } from './attempt.ts';
import { blankResult } from './blank-result.ts';
import { type Room, wholeRoom } from './budget.ts';
import { buildResult, type ResultOptions, rerunOf } from './build-result.ts';
import { namedSecrets } from './named-secrets.ts';
import { decisiveStep, type Outcome, stoppedBy } from './outcome.ts';
import type { TestPlan } from './plan.ts';
import { Redactor } from './redactor.ts';
import type { RunState } from './run-state.ts';
import type { Skip } from './skips.ts';
import { TestScope } from './test-scope.ts';

export interface FixtureJob {
  plan: TestPlan;
  fixture: Fixture;
  done: Promise<void>;
  finish(): void;
  /** How it failed, or how a fixture that it needs did. */
  failure?: TestResult;
  /** Set if it, or a fixture that it needs, found an empty list. */
  skip?: Skip;
}

interface Started {
  fixture: Fixture;
  scope: TestScope;
  outcome: Outcome;
}

/** The path at which a fixture found an empty list, if nothing else went wrong. */
function emptyListIn({ steps }: Outcome): string | undefined {
  const [first, another] = steps.filter(({ verdict }) => isRed(verdict));
  return first?.verdict === 'failed' && !another ? first.emptyList : undefined;
}

export class Fixtures {
  readonly #jobs = new Map<Fixture, FixtureJob>();
  /** In the order in which they ended. */
  readonly #started: Started[] = [];

  constructor(
    readonly runState: RunState,
    readonly options: ResultOptions,
  ) {}

  /** A job for each fixture that some plans need, directly or not. */
  jobsFor(plans: TestPlan[]): FixtureJob[] {
    const add = (plan: TestPlan) => {
      const fixture = plan.fixture as Fixture;
      if (this.#jobs.has(fixture)) return;
      plan.fixtures?.forEach(add);
      let finish = () => {};
      const done = new Promise<void>((resolve) => {
        finish = resolve;
      });
      this.#jobs.set(fixture, { plan, fixture, done, finish });
    };
    for (const plan of plans) plan.fixtures?.forEach(add);
    return [...this.#jobs.values()];
  }

  #neededBy = ({ fixtures = [] }: TestPlan) =>
    fixtures.map(({ fixture }) => this.#jobs.get(fixture as Fixture) as FixtureJob);

  /** What a plan waits for. */
  awaitedBy = (plan: TestPlan) => this.#neededBy(plan).map(({ done }) => done);

  failureFor = (plan: TestPlan) => plan.fixtures && this.#neededBy(plan).find(({ failure }) => failure)?.failure;

  /** A failure comes first: an empty list must not hide that another fixture is broken. */
  skipFor = (plan: TestPlan) =>
    plan.fixtures && !this.failureFor(plan) ? this.#neededBy(plan).find(({ skip }) => skip)?.skip : undefined;

  /** `obstacle` is why it cannot even start. */
  async setUp(job: FixtureJob, obstacle: unknown): Promise<void> {
    const { plan, fixture } = job;
    const { runState } = this;
    job.failure = this.failureFor(plan);
    job.skip = this.skipFor(plan);
    if (job.failure || job.skip) return;
    let outcome = obstacle ? stoppedBy(obstacle, runState.secrets) : undefined;
    if (!outcome) {
      const scope = new TestScope(plan, runState, 1);
      runState.fixtures.set(fixture.name, scope);
      outcome = await runSteps(scope, fixture.cleanUp !== undefined);
      // No result records a fixture that passes, so nothing else would learn what its responses call a secret.
      for (const { subject } of outcome.steps)
        for (const secret of namedSecrets(subject, new Set())) scope.keepSecret(secret);
      this.#started.push({ fixture, scope, outcome });
    }
    if (decisiveStep(outcome).verdict === 'passed') return;
    const emptyList = fixture.skipIfEmpty && emptyListIn(outcome);
    if (emptyList) {
      job.skip = {
        reason: runState.secrets.redact(`the fixture "${fixture.name}" found an empty list at ${emptyList}`),
      };
      return;
    }
    job.failure = this.#resultOf(plan, outcome, `the fixture "${fixture.name}" failed`);
    runState.evidence.noteFailure(job.failure, outcome);
  }

  /** Makes a test's result the error of a fixture that it needs. */
  passOn({ message = '', source, failure, evidence, interrupted }: TestResult, result: TestResult, room: Room): void {
    const name = new Redactor(this.runState.secrets).written(result.name);
    Object.assign(result, { name, verdict: 'error', message, source, ...(interrupted && { interrupted }) });
    if (!failure) return;
    // An outage keeps its own message, by which it is shown once with the other tests that it stops.
    const isOutage = failure.classification === 'environment-failure' && failure.fault;
    const brief = { classification: failure.classification, confidence: failure.confidence };
    result.failure = {
      ...(room === wholeRoom ? failure : brief),
      fault: isOutage ? failure.fault : { message, code: 'fixture-failed' },
      rerun: rerunOf(result.key, this.options, this.runState.secrets),
    };
    if (room === wholeRoom) result.evidence = evidence;
  }

  /** Cleans up, the last fixture first. Gives a line for each step that failed. Never rejects. */
  async cleanUp(warn: (message: string) => void): Promise<string[]> {
    const failures: string[] = [];
    for (const started of this.#started.splice(0).reverse()) {
      const lead = `the clean-up of the fixture "${started.fixture.name}"`;
      try {
        for (const { index, name, message, verdict } of await this.#cleanUpOne(started)) {
          if (message) failures.push(`${lead} failed at step ${index + 1} (${name}): ${message}`);
          else if (verdict === 'skipped' && decisiveStep(started.outcome).verdict === 'error')
            warn(
              `${lead} left out step ${index + 1}, because the fixture got no answer; whatever it created may still exist`,
            );
        }
      } catch (error) {
        failures.push(`${lead} failed: ${messageOf(error)}`);
      }
    }
    return failures;
  }

  async #cleanUpOne({ fixture, scope, outcome: setUp }: Started): Promise<StepResult[]> {
    const test = setUp.steps[0]?.wasNotSent ? undefined : fixture.cleanUp;
    if (test) scope.plan = { ...scope.plan, test };
    const outcome = await cleanUp(scope, test !== undefined, decisiveStep(setUp).verdict === 'passed');
    return (outcome && this.#resultOf(scope.plan, outcome, '').steps) ?? [];
  }

  #resultOf({ test }: TestPlan, outcome: Outcome, lead: string): TestResult {
    const result = buildResult(blankResult(test), test, [outcome], this.options, wholeRoom);
    return { ...result, message: `${lead}: ${result.message}` };
  }
}

/** Takes a run's planned tests to their results: opens kinds, prepares targets and fixtures, and ends them all. */

import type { Environment, Lack, Target } from '../../environments/environment.ts';
import { Readiness } from '../../environments/readiness.ts';
import type { KindDefinition } from '../../kinds/definition.ts';
import { withFixtures } from '../../manifest-schema/fixtures.ts';
import { hasStep, isRepeatable } from '../../manifest-schema/tests.ts';
import type { Manifest, Step, TestResult } from '../../manifest-schema/types.ts';
import { messageOf } from '../errors/target-error.ts';
import { Cancellation, longestTimer } from '../process/cancellation.ts';
import { shellWord } from '../process/shell-words.ts';
import { formatDuration } from '../values/duration.ts';
import { attempt } from './attempt.ts';
import { blankResult, now } from './blank-result.ts';
import { Budget, wholeRoom } from './budget.ts';
import { buildResult, type ResultOptions } from './build-result.ts';
import { EvidenceFolder } from './evidence.ts';
import { ExchangeLog } from './exchanges.ts';
import { type FixtureJob, Fixtures } from './fixtures.ts';
import { decisiveStep, Interrupted, type Outcome, stoppedBy } from './outcome.ts';
import { planTests, type TestPlan } from './plan.ts';
import { queuesOf, targetsToPrepare } from './queues.ts';
import { Redactor, redactAgain } from './redactor.ts';
import type { RunOptions } from './run.ts';
import { RunState } from './run-state.ts';
import { schedule } from './scheduler.ts';
import { withLack } from './skips.ts';

export const defaultDeadlineMs = 30 * 60_000;

interface Job {
  plan: TestPlan;
  /** Filled in when the test ends. */
  result: TestResult;
  /** How many secrets were known when the result was built. */
  secretsKnown: number;
}

export class Run {
  readonly #cancellation = new Cancellation();
  readonly #runState: RunState;
  readonly #readiness: Readiness;
  readonly #resultOptions: ResultOptions;
  readonly #budget: Budget;
  readonly #fixtures: Fixtures;
  readonly #unready = new Map<Target, unknown>();

  constructor(
    readonly manifest: Manifest,
    readonly environment: Environment,
    runId: string,
    readonly options: RunOptions,
  ) {
    this.#runState = new RunState(
      runId,
      environment,
      manifest.routines,
      this.#cancellation,
      new EvidenceFolder(options.artifacts ?? '.verdict/artifacts'),
    );
    Object.assign(this.#runState, { headed: options.headed, trace: options.trace });
    if (options.onExchange) this.#runState.exchanges = new ExchangeLog();
    this.#runState.http.onExchange = this.#runState.exchanges?.add;
    this.#readiness = new Readiness(
      environment,
      this.#runState.http,
      options.allowCommands ?? false,
      this.#cancellation,
    );
    const words = [...(manifest.files ?? []), ...(environment.file ? ['--env', environment.file] : [])];
    const command = options.command ?? ['verdict run', ...words.map((word) => shellWord(word))].join(' ');
    this.#resultOptions = { manifest, environment, verbose: options.verbose, command };
    this.#budget = new Budget(options.shard?.count);
    this.#fixtures = new Fixtures(this.#runState, this.#resultOptions);
    this.#runState.onHold = (test, outcome) => {
      // It is shown and not kept, so it takes nothing from the run's budget.
      options.onHold?.(buildResult(blankResult(test), test, [outcome], this.#resultOptions, wholeRoom));
    };
  }

  /** Fills in every job's result. Gives the reason if the run is incomplete. */
  async execute(jobs: Job[]): Promise<string | undefined> {
    const { deadlineMs = defaultDeadlineMs, signal, headed, rank, onWarning, onExchange } = this.options;
    const concurrency = headed ? 1 : this.options.concurrency;
    const { secrets } = this.#runState;
    const interrupt = (why: string) => this.#cancellation.cancel(new Interrupted(why));
    const onAbort = () => interrupt(typeof signal?.reason === 'string' ? signal.reason : 'the run was interrupted');
    const timer = setTimeout(
      interrupt,
      Math.min(deadlineMs, longestTimer),
      `the run passed its deadline of ${formatDuration(deadlineMs)}`,
    );
    signal?.addEventListener('abort', onAbort);
    if (signal?.aborted) onAbort();
    const uncleaned: string[] = [];
    try {
      for (const { plan } of jobs) this.#keepSecrets(plan);
      this.options.onStart?.(jobs.map((job) => job.plan.test));
      const runnable = await this.#withoutSkipped(jobs);
      const fixtures = this.#fixtures.jobsFor(runnable.map(({ plan }) => plan));
      for (const { plan } of fixtures) this.#keepSecrets(plan);
      await schedule(
        queuesOf([...fixtures, ...runnable], this.environment.registry, { concurrency, rank }, (plan) =>
          this.#gateOf(plan),
        ),
        (job) => ('fixture' in job ? this.#setUp(job) : this.#work(job)),
      );
    } finally {
      uncleaned.push(...(await this.#fixtures.cleanUp((message) => onWarning?.(message))));
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
      await this.#runState.close();
      for (const failure of await this.#readiness.finish()) onWarning?.(secrets.redact(failure));
    }
    // One test may have seen a token before another made it known as one.
    for (const { result, secretsKnown } of jobs) if (secretsKnown < secrets.size) redactAgain(result, secrets);
    await this.#runState.evidence.finish((message) => onWarning?.(message));
    for (const exchange of this.#runState.exchanges?.redacted(secrets) ?? []) onExchange?.(exchange);

    const [unready] = this.#unready.values();
    const cause = jobs.some((job) => job.result.interrupted) ? this.#cancellation.reason : unready;
    const causes = [cause ?? [], uncleaned].flat().map((one) => new Redactor(secrets).text(messageOf(one)));
    return causes.join('; ') || undefined;
  }

  #keepSecrets({ secrets = [] }: TestPlan): void {
    for (const secret of secrets) this.#runState.secrets.add(secret);
  }

  /** Opens the kinds that are needed, and ends the jobs that cannot run. */
  async #withoutSkipped(jobs: Job[]): Promise<Job[]> {
    const { environment } = this;
    const needed = new Set<KindDefinition>();
    for (const { plan } of jobs) {
      // A skip stops being unexpected if the test's kind may be absent, and is.
      const matters = ({ kind }: Step) => !plan.skip || (plan.skip.unexpected && environment.optional.includes(kind));
      for (const { steps } of plan.fixtures ? withFixtures([plan.test]) : [plan.test])
        for (const step of steps) if (matters(step)) needed.add(step.definition);
    }
    const lacking = new Map<string, Lack>();
    for (const kind of this.options.browser === false ? this.manifest.registry.kinds.values() : []) {
      if (!kind.opensPages) continue;
      needed.delete(kind);
      lacking.set(kind.name, { name: kind.name, reason: 'browser tests are off (--no-browser)', intended: true });
    }
    await Promise.all([...needed].map((kind) => this.#runState.open(kind)));
    for (const [name, { unavailable: reason }] of this.#runState.kinds) if (reason) lacking.set(name, { name, reason });

    return jobs.filter((job) => {
      const { plan } = job;
      for (const [kind, lack] of lacking)
        if (hasStep(plan.test, ({ name }) => name === kind)) plan.skip = withLack(plan.skip, lack, environment);
      return !this.#endIfSkipped(job);
    });
  }

  #endIfSkipped({ plan: { skip }, result }: Job): boolean {
    if (!skip) return false;
    const redactor = new Redactor(this.#runState.secrets);
    result.name = redactor.written(result.name);
    result.message = redactor.written(skip.reason);
    if (skip.unexpected) result.unexpected = true;
    this.#announce(result);
    return true;
  }

  /** What a test or a fixture waits for: its managed targets, and its fixtures. */
  #gateOf(plan: TestPlan): Promise<unknown> | undefined {
    const managed = targetsToPrepare(plan).filter(
      (target) => (target.healthCheck ?? target.setup ?? target.start ?? target.teardown) !== undefined,
    );
    const prepare = (target: Target) =>
      this.#readiness.prepare(target).catch((error) => this.#unready.set(target, error));
    const awaited = [...managed.map(prepare), ...this.#fixtures.awaitedBy(plan)];
    return awaited.length > 0 ? Promise.all(awaited) : undefined;
  }

  #obstacleTo(plan: TestPlan): unknown {
    if (this.#cancellation.reason || this.#unready.size === 0) return this.#cancellation.reason;
    return targetsToPrepare(plan)
      .map((target) => this.#unready.get(target))
      .find(Boolean);
  }

  /** Plans again, now that commands have written the env files that the plan awaited. */
  #replanned({ test, fixture }: TestPlan): TestPlan {
    const { targetNames } = this.options;
    const wanted = fixture ? { ...test, steps: [], requires: [], fixtures: [fixture] } : test;
    const [whole] = planTests(this.manifest, [wanted], this.environment, { targetNames }) as [TestPlan];
    const plan = (fixture && whole.fixtures?.[0]) ?? whole;
    this.#keepSecrets(plan);
    return plan;
  }

  async #setUp(job: FixtureJob): Promise<void> {
    try {
      const obstacle = this.#obstacleTo(job.plan);
      if (job.plan.awaits && !obstacle) job.plan = this.#replanned(job.plan);
      // Its tests are planned again too, and skipped for the same reason.
      if (!job.plan.skip) await this.#fixtures.setUp(job, obstacle);
    } catch (error) {
      await this.#fixtures.setUp(job, error);
    } finally {
      job.finish();
    }
  }

  async #work(job: Job): Promise<void> {
    const { result } = job;
    const { secrets } = this.#runState;
    const obstacle = this.#obstacleTo(job.plan);
    try {
      if (job.plan.awaits && !obstacle) {
        job.plan = this.#replanned(job.plan);
        if (this.#endIfSkipped(job)) return;
      }
      const skip = obstacle ? undefined : this.#fixtures.skipFor(job.plan);
      if (skip && this.#endIfSkipped({ ...job, plan: { ...job.plan, skip } })) return;
      const failure = obstacle ? undefined : this.#fixtures.failureFor(job.plan);
      if (failure) this.#budget.spendOn(result, true, (room) => this.#fixtures.passOn(failure, result, room));
      else this.#buildResult(job, obstacle ? [stoppedBy(obstacle, secrets)] : await this.#attempts(job.plan));
    } catch (error) {
      this.#buildResult(job, [stoppedBy(error, secrets)]);
    }
    result.finishedAt = now();
    // A fixture's failure was redacted earlier, when fewer secrets were known, so it must be redacted again.
    job.secretsKnown = job.plan.fixtures && result.verdict === 'error' ? 0 : secrets.size;
    this.#announce(result);
  }

  async #attempts(plan: TestPlan): Promise<Outcome[]> {
    const attempts = [await attempt(plan, this.#runState)];
    const isRed = () => decisiveStep(attempts.at(-1) as Outcome).verdict !== 'passed';
    while (attempts.length <= (this.options.retries ?? 0) && isRed() && isRepeatable(plan.test)) {
      const retry = this.#cancellation.reason ? undefined : await attempt(plan, this.#runState, attempts.length + 1);
      // A retry that was cut short says nothing, and the failure before it stands.
      if (!retry || decisiveStep(retry).interrupted) break;
      attempts.push(retry);
    }
    return attempts;
  }

  #buildResult({ plan, result }: Job, attempts: Outcome[]): void {
    const isRed = decisiveStep(attempts[0] as Outcome).verdict !== 'passed';
    this.#budget.spendOn(result, isRed, (room) => buildResult(result, plan.test, attempts, this.#resultOptions, room));
    if (result.failure) this.#runState.evidence.noteFailure(result, attempts.at(result.flaky ? -2 : -1) as Outcome);
  }

  #announce(result: TestResult): void {
    try {
      this.options.onResult?.(result);
    } catch (error) {
      this.#cancellation.cancel(new Interrupted(`onResult threw: ${messageOf(error)}`));
    }
  }
}

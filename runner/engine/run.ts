import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import type { Environment, Lack, Target } from '../../environments/environment.ts';
import { Readiness } from '../../environments/readiness.ts';
import type { KindDefinition } from '../../kinds/definition.ts';
import { manifestHash, specHash } from '../../manifest-schema/hash.ts';
import { policyOf, summarize } from '../../manifest-schema/summary.ts';
import { isRepeatable } from '../../manifest-schema/tests.ts';
import type { Manifest, Results, Step, Test, TestResult, Trigger } from '../../manifest-schema/types.ts';
import { messageOf } from '../errors/target-error.ts';
import { Cancellation, longestTimer } from '../process/cancellation.ts';
import { formatDuration } from '../values/duration.ts';
import { attempt } from './attempt.ts';
import { Budget } from './budget.ts';
import { buildResult, type ResultOptions } from './build-result.ts';
import { decisiveStep, type Outcome } from './outcome.ts';
import { type PlanOptions, planTests, type TestPlan } from './plan.ts';
import { queuesOf, targetsToPrepare } from './queues.ts';
import { Redactor, redactAgain } from './redactor.ts';
import { findBatch, findRevision } from './revision.ts';
import { RunState } from './run-state.ts';
import { schedule } from './scheduler.ts';
import { type Selection, selectTests } from './select.ts';
import { shellWord } from './shell-text.ts';
import { withLack } from './skips.ts';
import { errorOutcome, Interrupted } from './step.ts';

export interface RunOptions extends Selection, Pick<PlanOptions, 'targetNames'> {
  /** The most tests that run at once. By default only each target's own bound applies. */
  concurrency?: number;
  /** Default: 30 minutes. */
  deadlineMs?: number;
  /** Further attempts at a test that does not pass. One that requires `writes` or asks an agent gets none. */
  retries?: number;
  failOnFlaky?: boolean;
  failOnSkip?: boolean;
  /** Accepts the skips that nobody chose, which otherwise make the exit code 3. */
  allowSkips?: boolean;
  /** What the shards of one run share, so that no other run's is merged with them. Default: the id of the CI run. */
  batch?: string;
  /** False skips browser tests. */
  browser?: boolean;
  /** Lets targets' `setup`, `start` and `teardown` commands run. */
  allowCommands?: boolean;
  runId?: string;
  trigger?: Trigger;
  revision?: string;
  /** Where screenshots are written. Default: `.verdict/artifacts`. */
  artifacts?: string;
  /** Records the subjects of tests that pass, too. */
  verbose?: boolean;
  /** The command line that a failure's `rerun` starts with. */
  command?: string;
  /** Ends the run early, as the deadline does. */
  signal?: AbortSignal;
  onStart?: (tests: Test[]) => void;
  /** Called as each test ends, with its redacted result. */
  onResult?: (result: TestResult) => void;
  /** Called with a problem that changes no verdict, such as a teardown that failed. */
  onWarning?: (message: string) => void;
}

interface Job {
  plan: TestPlan;
  /** Filled in when the test ends. */
  result: TestResult;
  /** How many secrets were known when the result was built. */
  secretsKnown: number;
}

/** Runs a valid manifest. Throws `InvalidInput`, before anything runs, for a selection or a target that does not fit. */
export async function runManifest(
  manifest: Manifest,
  environment: Environment,
  options: RunOptions = {},
): Promise<Results> {
  const startedAt = now();
  const { tests, shard } = selectTests(manifest.tests, options);
  const plans = planTests(manifest, tests, environment, options);
  const jobs = plans.map((plan) => ({ plan, result: blankResult(plan.test), secretsKnown: Infinity }));
  const runId = options.runId ?? randomUUID();
  const reason = await new Run(manifest, environment, runId, options).execute(jobs);
  const results = jobs.map((job) => job.result);
  return {
    format: 'verdict-results',
    version: 1,
    runId,
    project: manifest.project,
    environment: environment.name,
    revision: options.revision ?? findRevision(dirname(manifest.files?.[0] ?? '.'), environment.variables),
    manifestHash: manifestHash(
      manifest,
      tests === manifest.tests ? results.map((result) => result.specHash) : undefined,
    ),
    trigger: options.trigger ?? 'manual',
    startedAt,
    finishedAt: now(),
    status: reason ? 'incomplete' : 'completed',
    reason,
    ...summarize(results),
    policy: policyOf(options),
    shard: shard && { ...shard, batch: options.batch || findBatch(environment.variables) },
    requirements:
      manifest.requirements &&
      Object.fromEntries(Object.entries(manifest.requirements).map(([id, { title }]) => [id, { title }])),
    results,
  };
}

/** A test's result before it has run. */
export function blankResult(test: Test): TestResult {
  const { key, requirement, name, kind } = test;
  const result: TestResult = {
    key,
    requirement,
    name,
    kind,
    verdict: 'skipped',
    message: undefined,
    durationMs: 0,
    finishedAt: now(),
    specHash: specHash(test.written),
    assertions: [],
    evidence: [],
  };
  if (test.enabled === false) result.disabled = true;
  if (test.required) result.required = true;
  return result;
}

let clock = { ms: 0, text: '' };
function now(): string {
  const ms = Date.now();
  if (ms !== clock.ms) clock = { ms, text: new Date(ms).toISOString() };
  return clock.text;
}

class Run {
  readonly #cancellation = new Cancellation();
  readonly #runState: RunState;
  readonly #readiness: Readiness;
  readonly #resultOptions: ResultOptions;
  readonly #budget: Budget;
  readonly #unready = new Map<Target, unknown>();

  constructor(
    readonly manifest: Manifest,
    readonly environment: Environment,
    runId: string,
    readonly options: RunOptions,
  ) {
    this.#runState = new RunState(runId, environment, this.#cancellation, options.artifacts ?? '.verdict/artifacts');
    this.#readiness = new Readiness(
      environment,
      this.#runState.http,
      options.allowCommands ?? false,
      this.#cancellation,
    );
    const words = [...(manifest.files ?? []), ...(environment.file ? ['--env', environment.file] : [])];
    const command = options.command ?? ['verdict run', ...words.map(shellWord)].join(' ');
    this.#resultOptions = { manifest, environment, verbose: options.verbose, command };
    this.#budget = new Budget(options.shard?.count);
  }

  /** Fills in every job's result. Gives the reason if the run is incomplete. */
  async execute(jobs: Job[]): Promise<string | undefined> {
    const { deadlineMs = 30 * 60_000, signal, concurrency, onWarning } = this.options;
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
    try {
      for (const { plan } of jobs) for (const secret of plan.secrets ?? []) secrets.add(secret);
      this.options.onStart?.(jobs.map((job) => job.plan.test));
      const runnable = await this.#withoutSkipped(jobs);
      await schedule(
        queuesOf(runnable, this.environment.registry, concurrency, (targets) => this.#prepare(targets)),
        (job) => this.#work(job),
      );
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
      await this.#runState.close();
      for (const failure of await this.#readiness.finish()) onWarning?.(secrets.redact(failure));
    }
    // One test may have seen a token before another made it known as one.
    for (const { result, secretsKnown } of jobs) if (secretsKnown < secrets.size) redactAgain(result, secrets);

    const [unready] = this.#unready.values();
    const cause = jobs.some((job) => job.result.interrupted) ? this.#cancellation.reason : unready;
    return cause === undefined ? undefined : new Redactor(secrets).text(messageOf(cause));
  }

  /** Opens the kinds that are needed, and ends the jobs that cannot run. */
  async #withoutSkipped(jobs: Job[]): Promise<Job[]> {
    const { environment } = this;
    const needed = new Set<KindDefinition>();
    for (const { plan } of jobs) {
      // A skip stops being unexpected if the test's kind may be absent, and is.
      const matters = ({ kind }: Step) => !plan.skip || (plan.skip.unexpected && environment.optional.includes(kind));
      for (const step of plan.test.steps) if (matters(step)) needed.add(step.definition);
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
        if (plan.test.steps.some((step) => step.kind === kind)) plan.skip = withLack(plan.skip, lack, environment);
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

  #prepare(targets: Target[]): Promise<unknown> | undefined {
    const managed = targets.filter(
      (target) => (target.healthCheck ?? target.setup ?? target.start ?? target.teardown) !== undefined,
    );
    if (managed.length === 0) return undefined;
    return Promise.all(
      managed.map((target) => this.#readiness.prepare(target).catch((error) => this.#unready.set(target, error))),
    );
  }

  async #work(job: Job): Promise<void> {
    const { result } = job;
    const { secrets } = this.#runState;
    const stopped = (error: unknown): Outcome => ({
      steps: [errorOutcome(error)],
      decisive: 0,
      durationMs: 0,
      evidence: [],
      secrets,
    });
    const obstacle =
      this.#cancellation.reason ??
      (this.#unready.size > 0
        ? targetsToPrepare(job.plan)
            .map((target) => this.#unready.get(target))
            .find(Boolean)
        : undefined);
    try {
      if (job.plan.awaits && !obstacle) {
        const { targetNames } = this.options;
        [job.plan] = planTests(this.manifest, [job.plan.test], this.environment, { targetNames }) as [TestPlan];
        for (const secret of job.plan.secrets ?? []) secrets.add(secret);
        if (this.#endIfSkipped(job)) return;
      }
      const { plan } = job;
      const attempts = [obstacle ? stopped(obstacle) : await attempt(plan, this.#runState)];
      const isRed = () => decisiveStep(attempts.at(-1) as Outcome).verdict !== 'passed';
      while (!obstacle && attempts.length <= (this.options.retries ?? 0) && isRed() && isRepeatable(plan.test)) {
        const retry = this.#cancellation.reason ? undefined : await attempt(plan, this.#runState, attempts.length + 1);
        // A retry that was cut short says nothing, and the failure before it stands.
        if (!retry || decisiveStep(retry).interrupted) break;
        attempts.push(retry);
      }
      this.#buildResult(job, attempts);
    } catch (error) {
      this.#buildResult(job, [stopped(error)]);
    }
    result.finishedAt = now();
    job.secretsKnown = secrets.size;
    this.#announce(result);
  }

  #buildResult({ plan, result }: Job, attempts: Outcome[]): void {
    const isRed = decisiveStep(attempts[0] as Outcome).verdict !== 'passed';
    this.#budget.spendOn(result, isRed, (room) => buildResult(result, plan.test, attempts, this.#resultOptions, room));
  }

  #announce(result: TestResult): void {
    try {
      this.options.onResult?.(result);
    } catch (error) {
      this.#cancellation.cancel(new Interrupted(`onResult threw: ${messageOf(error)}`));
    }
  }
}

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sendFiles } from '../../manifest-schema/input-files.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { countsText, summarize } from '../../manifest-schema/summary.ts';
import { asksModel } from '../../manifest-schema/tests.ts';
import type { Results, Test, TestResult, Trigger } from '../../manifest-schema/types.ts';
import { blankResult } from '../engine/blank-result.ts';
import { selectTests } from '../engine/select.ts';
import { isForFleet } from '../fleet/sizing.ts';
import { scopeText } from '../health/scope.ts';
import type { ActiveRun } from '../health/types.ts';
import { Cancellation } from '../process/cancellation.ts';
import { headlineOf } from '../reports/headline.ts';
import { newRun } from '../store/active-runs.ts';
import { evidenceFiles, withArtifacts, withoutPaths } from '../store/evidence-files.ts';
import { abandonedRun } from '../store/parts.ts';
import { RunConflict } from '../store/recording.ts';
import { plural } from '../values/plain-text.ts';
import type { ProjectSnapshot, ServedProject } from './project.ts';
import type { RunRequest } from './run-message.ts';
import type { ServerSettings } from './settings.ts';
import type { StoreWatch } from './store-watch.ts';
import { defaultDeadlineMs, runSuite } from './suite.ts';

const mostQueued = 100;
const recordRetryMs = 5 * 60_000;

export class Busy extends Error {}

interface Job {
  run: ActiveRun;
  served: ServedProject;
  snapshot: ProjectSnapshot;
  tests: Test[];
  keys: Set<string>;
  options: RunRequest;
  byWatchdog: boolean;
  /** How many of its tests the fleet was given. */
  withFleet?: number;
}

/** The runs of one server: it starts them, keeps their leases, and records how each ends. */
export class Runs {
  readonly #jobs = new Map<string, Job>();
  readonly #working = new Set<Promise<void>>();
  readonly #stopped = new Cancellation();
  #isClosing = false;
  #renewed = { at: 0, text: '' };

  constructor(
    readonly settings: ServerSettings,
    readonly storeWatch: StoreWatch,
  ) {}

  get hasRoom(): boolean {
    return !this.#isClosing && this.#jobs.size < this.settings.parallelRuns;
  }

  has(runId: string): boolean {
    return this.#jobs.has(runId);
  }

  /** Starts a fresh run of the files as they are now. Throws `InvalidInput` for a selection that does not fit. */
  async request(served: ServedProject, trigger: Trigger, options: RunRequest): Promise<ActiveRun> {
    await served.reload();
    if (options.failOnInvalidEdit && served.invalidEdit)
      throw new InvalidInput(`an edit on the server is invalid, so nothing was run: ${served.invalidEdit.join('; ')}`);
    return this.start(served, trigger, selectTests(served.snapshot.manifest.tests, options).tests, options);
  }

  /** Whether a test, as it is now written, is in a run that is going on. */
  isRunning(served: ServedProject, key: string): boolean {
    const { manifest } = served.snapshot;
    return [...this.#jobs.values()].some((job) => job.snapshot.manifest === manifest && job.keys.has(key));
  }

  async start(served: ServedProject, trigger: Trigger, tests: Test[], options: RunRequest): Promise<ActiveRun> {
    if (this.#isClosing) throw new Busy('the server is stopping');
    if (this.#jobs.size >= this.settings.parallelRuns + mostQueued)
      throw new Busy(`past the limit of ${mostQueued} waiting runs`);
    const { snapshot } = served;
    const [run, terms] = describe(snapshot, trigger, tests);
    await this.settings.store.activeRuns.begin(run, terms);
    this.#add({ run, served, snapshot, tests, options, byWatchdog: false });
    return run;
  }

  /** Starts the run that a project's watchdog has due, unless another server has taken it. */
  async startDue(served: ServedProject): Promise<void> {
    await served.reload();
    const { snapshot } = served;
    const { everyMs, agents } = snapshot.environment.watchdog;
    const testsFor = (trigger: Trigger) =>
      snapshot.manifest.tests.filter((test) => agents || trigger === 'deploy' || !asksModel(test));
    const run = await this.settings.store.schedule.claim(served, everyMs, (trigger) =>
      describe(snapshot, trigger, testsFor(trigger)),
    );
    if (run) this.#add({ run, served, snapshot, tests: testsFor(run.trigger), options: {}, byWatchdog: true });
  }

  /** Writes progress when there is some, and renews the leases every few seconds in any case. */
  async renew(): Promise<void> {
    const runs = Array.from(this.#jobs.values(), (job) => job.run);
    const text = JSON.stringify(runs);
    if (runs.length === 0 || (text === this.#renewed.text && Date.now() - this.#renewed.at < 2000)) return;
    await this.settings.store.activeRuns.renew(runs);
    this.#renewed = { at: Date.now(), text };
  }

  async close(graceMs: number): Promise<void> {
    this.#isClosing = true;
    const timer = setTimeout(() => this.#stopped.cancel(new Error('the server was stopped')), graceMs);
    while (this.#working.size > 0) await Promise.all(this.#working);
    clearTimeout(timer);
  }

  #add(job: Omit<Job, 'keys'>): void {
    this.#jobs.set(job.run.runId, { ...job, keys: new Set(job.tests.map(({ key }) => key)) });
    this.#startQueued();
  }

  #startQueued(): void {
    for (const job of this.#jobs.values()) {
      if (this.#working.size >= this.settings.parallelRuns) return;
      if (job.run.status !== 'queued') continue;
      job.run.status = 'running';
      const work = withArtifacts('run', (artifacts) => this.#work(job, artifacts))
        .catch((error) =>
          this.settings.warn(`a run of ${scopeText(job.run)} is not recorded: ${this.#cause(error, job)}`),
        )
        .finally(() => {
          this.#jobs.delete(job.run.runId);
          this.#working.delete(work);
          this.#startQueued();
        });
      this.#working.add(work);
    }
  }

  async #work(job: Job, artifacts: string): Promise<void> {
    const document = await this.#execute(job, artifacts);
    await this.#record(job, document);
    const { trigger, summary, reason } = document;
    const state = reason
      ? `incomplete (${reason})`
      : job.withFleet
        ? `left ${plural(job.withFleet, 'test')} to the fleet`
        : headlineOf(document).word.toLowerCase();
    this.settings.log(`${scopeText(document)}: ${trigger} run ${state}: ${countsText(summary) || 'no tests'}`);
  }

  async #execute(job: Job, artifacts: string): Promise<Results> {
    const { run, served, snapshot, tests, byWatchdog } = job;
    const { fleet, suiteOptions, warn } = this.settings;
    const deadlineMs = suiteOptions.deadlineMs ?? defaultDeadlineMs;
    const options = {
      ...suiteOptions,
      ...job.options,
      command: served.source.command,
      deadlineMs,
      runId: run.runId,
      trigger: run.trigger,
    };
    const names = new Map(snapshot.summary.tests.map((test) => [test.key, test.name]));
    const blankOf = (test: Test) => ({ ...blankResult(test), name: names.get(test.key) ?? '' });
    try {
      if (this.#stopped.reason) throw this.#stopped.reason;
      const own = fleet ? tests.filter((test) => !isForFleet(test)) : tests;
      const isShared = own.length < tests.length;
      if (isShared && (await fleet?.enqueue({ run, tests, snapshot, held: served.held, options, byWatchdog })))
        job.withFleet = tests.length - own.length;
      const runMessage = {
        texts: snapshot.texts,
        inputs: sendFiles(snapshot.manifest.inputs.values()),
        environment: snapshot.environment,
        tests: own.map((test) => test.key),
        options: { ...options, artifacts },
      };
      const onProgress = (summary: ActiveRun['summary']) => Object.assign(run, { summary });
      const document = await runSuite(runMessage, this.#stopped, { onProgress, onWarning: warn });
      return isShared && !job.withFleet ? withFleetTestsSkipped(document, tests, blankOf) : document;
    } catch (error) {
      return abandonedRun(run, this.#cause(error, job), tests.map(blankOf));
    }
  }

  /** Retries for long enough to survive a database restart. After that, the lease expires and the run is a crash. */
  async #record({ served }: Job, finished: Results): Promise<void> {
    const { store, keepMs } = this.settings;
    const evidence = evidenceFiles(finished, ['.']);
    for (const end = Date.now() + recordRetryMs; ; await sleep(1000)) {
      try {
        // Pass the current manifest, not the run's, so that a long run does not undo a later edit.
        await this.storeWatch.watching(served, () =>
          store.activeRuns.end(withoutPaths(finished), { ...served.held, evidence }, (runId) => this.has(runId)),
        );
        if (keepMs !== undefined) await store.keepOnly(served, keepMs);
        return;
      } catch (error) {
        if (error instanceof RunConflict || this.#stopped.reason || Date.now() > end) throw error;
      }
    }
  }

  #cause(error: unknown, { snapshot }: Job): string {
    return snapshot.environment.secrets.redact(this.settings.store.errorText(error));
  }
}

/** Adds the fleet's tests as skipped, for a scheduled run that queued no jobs. */
function withFleetTestsSkipped(own: Results, tests: Test[], blankOf: (test: Test) => TestResult): Results {
  const byKey = new Map(own.results.map((result) => [result.key, result]));
  const message = "the fleet has not finished an earlier run's jobs";
  const results = tests.map((test) => byKey.get(test.key) ?? { ...blankOf(test), message });
  return { ...own, ...summarize(results), results };
}

const describe = ({ summary }: ProjectSnapshot, trigger: Trigger, tests: Test[]) =>
  newRun(summary, { runId: randomUUID(), trigger, tests }, 'server');

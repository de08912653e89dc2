import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sendFiles } from '../../manifest-schema/input-files.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { countsText, summarize } from '../../manifest-schema/summary.ts';
import { isRepeatableWithFixtures } from '../../manifest-schema/tests.ts';
import type { Results, Test, TestResult, Trigger } from '../../manifest-schema/types.ts';
import { blankResult } from '../engine/blank-result.ts';
import { defaultDeadlineMs } from '../engine/execution.ts';
import { selectTests } from '../engine/select.ts';
import { isForFleet } from '../fleet/sizing.ts';
import { mainSchedule, type Schedule } from '../health/schedules.ts';
import { scopeText } from '../health/scope.ts';
import type { ActiveRun } from '../health/types.ts';
import { Cancellation } from '../process/cancellation.ts';
import { withChanges } from '../recording/changes.ts';
import { headlineOf } from '../reports/headline.ts';
import { keysInRuns, newRun } from '../store/active-runs.ts';
import { evidenceFiles, withArtifacts, withoutPaths } from '../store/evidence-files.ts';
import { abandonedRun } from '../store/parts.ts';
import { type RecordOptions, RunConflict } from '../store/recording.ts';
import { scopeId } from '../store/tables.ts';
import { plural } from '../values/plain-text.ts';
import { Heartbeats } from './heartbeats.ts';
import type { ProjectSnapshot, ServedProject } from './project.ts';
import type { RunRequest } from './run-message.ts';
import type { ServerSettings } from './settings.ts';
import type { StoreWatch } from './store-watch.ts';
import { runSuite } from './suite.ts';
import { timetableIn } from './timetable.ts';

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
  /** The watchdog's schedule that started it. */
  schedule?: Schedule;
  /** It is a recheck, or of a schedule beside the main one, so it says nothing of the rest of the project. */
  isPartial?: boolean;
  /** It is a tick of its schedule. */
  owesHeartbeat?: boolean;
  /** How many of its tests the fleet was given. */
  withFleet?: number;
}

/**
 * Each schedule has `--parallel-runs` places of its own, across projects, so that no slow run keeps it waiting. Runs
 * that are asked for share the main schedule's.
 */
const poolOf = ({ schedule }: Job) => schedule?.id ?? mainSchedule;

/** The runs of one server: it starts them, keeps their leases, and records how each ends. */
export class Runs {
  readonly #jobs = new Map<string, Job>();
  readonly #working = new Set<Promise<void>>();
  readonly #stopped = new Cancellation();
  readonly heartbeats: Heartbeats;
  #isClosing = false;
  #renewed = { at: 0, text: '' };

  constructor(
    readonly settings: ServerSettings,
    readonly storeWatch: StoreWatch,
  ) {
    this.heartbeats = new Heartbeats(settings);
  }

  readonly hasRoom = (pool: string): boolean =>
    !this.#isClosing && this.#jobsIn(pool).length < this.settings.parallelRuns;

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
    if (this.#jobsIn(mainSchedule).length >= this.settings.parallelRuns + mostQueued)
      throw new Busy(`past the limit of ${mostQueued} waiting runs`);
    const { snapshot } = served;
    const [run, terms] = describe(snapshot, trigger, tests);
    await this.settings.store.activeRuns.begin(run, terms);
    this.#add({ run, served, snapshot, tests, options });
    return run;
  }

  /** Starts the runs that a project's watchdog has due, unless another server has taken them. */
  async startDue(served: ServedProject): Promise<void> {
    const { snapshot } = served;
    const timetable = timetableIn(snapshot);
    const claimed = await this.settings.store.schedule.claim(served, timetable, this.hasRoom, (trigger, tests) =>
      describe(snapshot, trigger, tests),
    );
    for (const { run, schedule } of claimed) {
      const role = { isPartial: schedule.id !== timetable.schedules[0].id, owesHeartbeat: run.trigger === 'schedule' };
      this.#add({ run, served, snapshot, schedule, tests: schedule.tests, options: {}, ...role });
    }
  }

  async startRecheck(served: ServedProject, snapshot: ProjectSnapshot, rechecks: Schedule): Promise<void> {
    const claimed = await this.settings.store.schedule.claimRecheck(served, rechecks, (trigger, tests) =>
      describe(snapshot, trigger, tests),
    );
    if (claimed)
      this.#add({ ...claimed, served, snapshot, tests: claimed.schedule.tests, options: {}, isPartial: true });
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

  #jobsIn(pool: string): Job[] {
    return [...this.#jobs.values()].filter((job) => poolOf(job) === pool);
  }

  #startQueued(): void {
    for (const job of this.#jobs.values()) {
      if (job.run.status !== 'queued') continue;
      const running = this.#jobsIn(poolOf(job)).filter(({ run }) => run.status === 'running');
      if (running.length >= this.settings.parallelRuns) continue;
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
    const { served, schedule, owesHeartbeat } = job;
    if (schedule && owesHeartbeat) this.heartbeats.owe(served, document.runId, schedule.id);
    const { trigger, summary, reason } = document;
    const state = reason
      ? `incomplete (${reason})`
      : job.withFleet
        ? `left ${plural(job.withFleet, 'test')} to the fleet`
        : headlineOf(document).word.toLowerCase();
    const of = schedule && schedule.id !== mainSchedule ? ` of ${schedule.name}` : '';
    this.settings.log(`${scopeText(document)}: ${trigger} run${of} ${state}: ${countsText(summary) || 'no tests'}`);
  }

  async #execute(job: Job, artifacts: string): Promise<Results> {
    const { run, served, snapshot, tests, schedule } = job;
    const { fleet, suiteOptions, warn } = this.settings;
    const deadlineMs = suiteOptions.deadlineMs ?? defaultDeadlineMs;
    const options = {
      ...suiteOptions,
      ...job.options,
      command: served.source.command(snapshot.environment.secrets),
      deadlineMs,
      runId: run.runId,
      trigger: run.trigger,
    };
    const names = new Map(snapshot.summary.tests.map((test) => [test.key, test.name]));
    const blankOf = (test: Test) => ({ ...blankResult(test), name: names.get(test.key) ?? '' });
    try {
      if (!schedule) await this.#awaitOtherSchedules(job);
      if (this.#stopped.reason) throw this.#stopped.reason;
      const own = fleet ? tests.filter((test) => !isForFleet(test)) : tests;
      const isShared = own.length < tests.length;
      if (isShared && (await fleet?.enqueue({ run, tests, snapshot, held: served.held, options, schedule })))
        job.withFleet = tests.length - own.length;
      else if (isShared) job.owesHeartbeat = false;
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

  /** A quick schedule often has a test just when a gate asks for it, and two at once may spoil each other's data. */
  async #awaitOtherSchedules({ served, tests }: Job): Promise<void> {
    const keys = tests.filter((test) => !isRepeatableWithFixtures(test)).map(({ key }) => key);
    while (keys.length > 0 && !this.#stopped.reason) {
      const running = await keysInRuns(this.settings.store.database.read, scopeId(served), mainSchedule);
      if (!keys.some((key) => running.has(key))) return;
      await sleep(200);
    }
  }

  /** Retries for long enough to survive a database restart. After that, the lease expires and the run is a crash. */
  async #record({ served, snapshot, isPartial }: Job, finished: Results): Promise<void> {
    const { store, keepMs } = this.settings;
    const evidence = evidenceFiles(finished, ['.']);
    for (const end = Date.now() + recordRetryMs; ; await sleep(1000)) {
      try {
        // Pass the current manifest, not the run's, so that a long run does not undo a later edit. Recording with a
        // manifest also counts as a sign that the watchdog is alive, so a partial run is recorded without one.
        const options: RecordOptions = isPartial
          ? { source: 'server', isPartial, evidence }
          : { ...served.held, evidence };
        await this.storeWatch.watching(served, async () => {
          const document = await withChanges(finished, store, snapshot.manifest, snapshot.environment.secrets);
          return store.activeRuns.end(withoutPaths(document), options, (runId) => this.has(runId));
        });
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

/** Takes an environment's jobs, one at a time, and runs each with this machine's browser and secrets. */

import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '../../environments/environment.ts';
import { isModel } from '../../kinds/agent/definition.ts';
import { parseResults } from '../../manifest-schema/results.ts';
import { countsText } from '../../manifest-schema/summary.ts';
import type { Results } from '../../manifest-schema/types.ts';
import { AlertSender } from '../alerts/sender.ts';
import { runManifest } from '../engine/run.ts';
import { messageOf } from '../errors/target-error.ts';
import { policyOf } from '../health/manifest-summary.ts';
import { scopeText } from '../health/scope.ts';
import type { Scope } from '../health/types.ts';
import { longestTimer } from '../process/cancellation.ts';
import { BackgroundTasks } from '../store/background-tasks.ts';
import { evidenceFiles, withArtifacts, withoutPaths } from '../store/evidence-files.ts';
import { changeScope, lendChannels, type ScopeChange } from '../store/scopes.ts';
import type { Store } from '../store/store.ts';
import { stringifyJson } from '../values/json.ts';
import { parseJob } from './job.ts';
import { type Lease, Leases } from './leases.ts';
import type { Question } from './questions.ts';
import { Queues } from './queue.ts';
import { forgetOldWorkers, type Member, recordHeartbeat } from './roster.ts';

const pollMs = 200;
const submitRetryMs = 5 * 60_000;

interface WorkerSettings {
  store: Store;
  environment: Environment;
  concurrency: number;
  allowCommands?: boolean;
  ask(question: Question, signal: AbortSignal): Promise<string>;
  log(message: string): void;
  warn(message: string): void;
}

export class Worker {
  readonly member: Member;
  readonly #leases: Leases;
  readonly #tasks: BackgroundTasks;
  /** The projects that this worker has run jobs for. It sends their alerts. */
  readonly #served = new Map<string, [Scope, Environment]>();
  #current?: { lease: Lease; lost: AbortController };

  private constructor(
    readonly settings: WorkerSettings,
    queues: Queues,
  ) {
    const { store, environment, concurrency, warn } = settings;
    this.member = {
      id: `${hostname()}-${process.pid}-${randomBytes(3).toString('hex')}`,
      queue: queues.nameOf(environment.name),
      environment: JSON.stringify(environment.name),
      pages: concurrency,
      models: JSON.stringify([...environment.targets.values()].filter(isModel).map(({ name }) => name)),
    };
    this.#leases = new Leases(queues);
    this.#tasks = new BackgroundTasks(store, warn);
  }

  static async join(settings: WorkerSettings): Promise<Worker> {
    const { database } = settings.store;
    const worker = new Worker(settings, await Queues.open(database));
    // Load this now, so that the first job does not wait for it.
    await import('playwright-core');
    await forgetOldWorkers(database.read);
    await recordHeartbeat(database.read, worker.member);
    return worker;
  }

  /** Takes jobs until the signal fires, and then finishes the current one. */
  async work(stopped: AbortSignal): Promise<void> {
    const { store, warn } = this.settings;
    const tasks = this.#tasks;
    const sender = new AlertSender(tasks, () => [...this.#served.values()]);
    tasks.every(1000, () => this.#heartbeat());
    tasks.every(2000, () => this.#leases.sweep(warn, this.member.queue));
    tasks.every(500, () => sender.send());
    while (!stopped.aborted) {
      const lease = await this.#leases.take(this.member).catch(tasks.reportError);
      await (lease ? withArtifacts('job', (artifacts) => this.#work(lease, artifacts)) : sleep(pollMs));
    }
    await tasks.stop();
    await recordHeartbeat(store.database.read, this.member, true).catch(tasks.reportError);
    await sender.close();
  }

  get isBusy(): boolean {
    return this.#current !== undefined;
  }

  async #heartbeat(): Promise<void> {
    const current = this.#current;
    if (current && !(await this.#leases.renew(current.lease))) current.lost.abort();
    await recordHeartbeat(this.settings.store.database.read, this.member);
  }

  async #work(lease: Lease, artifacts: string): Promise<void> {
    const { environment, log, warn } = this.settings;
    const lost = new AbortController();
    this.#current = { lease, lost };
    try {
      if (lease.isQuestion) return await this.#ask(lease, lost.signal);
      const outcome = await this.#run(lease, artifacts, lost.signal).catch((error) =>
        environment.secrets.redact(`the worker ${lease.worker} could not run a job: ${messageOf(error)}`),
      );
      const run = lost.signal.aborted ? undefined : await this.#submit(lease, outcome);
      if (!run) return warn('the lease on a job ran out, so its results are dropped');
      if (typeof outcome === 'string') warn(outcome);
      else log(`${scopeText(run)}: ${countsText(outcome.summary)}${outcome.reason ? ` (${outcome.reason})` : ''}`);
    } finally {
      this.#current = undefined;
    }
  }

  async #ask(lease: Lease, signal: AbortSignal): Promise<void> {
    const { ask, environment, log, warn } = this.settings;
    log('took a question to a model');
    const outcome = await Promise.resolve()
      .then(async () => ({ answer: await ask(JSON.parse(lease.text), signal) }))
      .catch((error) =>
        environment.secrets.redact(`the worker ${lease.worker} could not ask the model: ${messageOf(error)}`),
      );
    if (signal.aborted) return warn('the question to the model was cancelled');
    if (typeof outcome === 'string') warn(outcome);
    await this.#leases.answer(lease, outcome).catch(this.#tasks.reportError);
  }

  async #run({ text, leftMs }: Lease, artifacts: string, signal: AbortSignal): Promise<Results> {
    const { environment, concurrency, allowCommands, log, warn } = this.settings;
    const { manifest, options } = await parseJob(text, environment.registry);
    const scope = { project: manifest.project, environment: environment.name };
    await this.#serve(scope);
    log(`${scopeText(scope)}: took ${manifest.tests.map((test) => test.key).join(', ')}`);
    const late = new AbortController();
    const timer = setTimeout(
      () => late.abort("a job was still going on at the run's deadline"),
      Math.min(Math.max(0, leftMs), longestTimer),
    );
    const document = await runManifest(manifest, environment, {
      ...{ ...options, concurrency, allowCommands, artifacts, onWarning: warn },
      // The store gives the results the server's revision.
      revision: '',
      deadlineMs: Infinity,
      signal: AbortSignal.any([signal, late.signal]),
    }).finally(() => clearTimeout(timer));
    // Validate the results, since they hold source positions that came unchecked with the job.
    return parseResults(stringifyJson(document));
  }

  /** Sends a project's alerts from now on. A worker without channels takes back those that an earlier one lent. */
  async #serve(scope: Scope): Promise<void> {
    const { environment, store } = this.settings;
    const { channels } = policyOf(environment);
    if (channels.length === 0 && this.#served.has(scope.project)) return;
    this.#served.set(scope.project, [scope, environment]);
    const lend = (change: ScopeChange) => {
      lendChannels(change.state.head, channels);
      change.isProvisional = true;
    };
    await store.database.write((queries) => changeScope(queries, scope, lend)).catch(this.#tasks.reportError);
  }

  /** Retries for long enough to survive a database restart. */
  async #submit(lease: Lease, outcome: Results | string) {
    for (const end = Date.now() + submitRetryMs; Date.now() < end; await sleep(500)) {
      try {
        return await (typeof outcome === 'string'
          ? this.#leases.submit(lease, outcome)
          : this.#leases.submit(lease, withoutPaths(outcome), evidenceFiles(outcome, ['.'])));
      } catch (error) {
        this.#tasks.reportError(error);
      }
    }
    return undefined;
  }
}

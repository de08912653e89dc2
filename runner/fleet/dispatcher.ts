/** The server's side of the fleet: it queues a run's browser tests as jobs. */

import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import type { Environment } from '../../environments/environment.ts';
import { isRepeatableWithFixtures } from '../../manifest-schema/tests.ts';
import type { Manifest, Test } from '../../manifest-schema/types.ts';
import { blankResult } from '../engine/blank-result.ts';
import { targetNamesIn } from '../engine/plan.ts';
import { Redactor } from '../engine/redactor.ts';
import { findRevision } from '../engine/revision.ts';
import type { Schedule } from '../health/schedules.ts';
import type { ActiveRun, Lane } from '../health/types.ts';
import { openRun, type RunPart } from '../store/parts.ts';
import type { HeldManifest } from '../store/recording.ts';
import { type Database, runKey, scopeId } from '../store/tables.ts';
import { type JobOptions, jobText } from './job.ts';
import { Leases } from './leases.ts';
import { Queues } from './queue.ts';
import { type FleetView, fleetView, liveWorkers } from './roster.ts';
import { isForFleet, splitIntoJobs } from './sizing.ts';

/** Limits retries, since a job might kill every worker that takes it. */
const maxRetries = 2;

interface JobRequest {
  run: ActiveRun;
  /** All of the run's tests, in order. */
  tests: Test[];
  snapshot: { manifest: Manifest; environment: Environment };
  held: HeldManifest;
  options: JobOptions & { deadlineMs: number; waitMs?: number; revision?: string };
  /** The watchdog's schedule that started the run. No client is waiting for such a run. */
  schedule?: Schedule;
}

export class Dispatcher {
  readonly leases: Leases;

  private constructor(
    readonly queues: Queues,
    readonly leaseMs: number,
  ) {
    this.leases = new Leases(queues);
  }

  static async open(database: Database, leaseMs: number): Promise<Dispatcher> {
    return new Dispatcher(await Queues.open(database), leaseMs);
  }

  /** Queues all of a run's jobs atomically. False for a scheduled run while its schedule's earlier jobs are unfinished. */
  async enqueue({ run, tests, snapshot, held, options, schedule }: JobRequest): Promise<boolean> {
    const { database } = this.queues;
    const { project, environment, runId } = run;
    const { deadlineMs, waitMs = deadlineMs } = options;
    const scope = scopeId(run);
    // Safe outside the transaction: the runs of one schedule never overlap.
    const earlier = database.read.selectFrom('verdict_jobs').select('id').where('scope', '=', scope);
    if (schedule && run.trigger !== 'deploy')
      if (await earlier.where('schedule', '=', schedule.id).limit(1).executeTakeFirst()) return false;

    const queue = this.queues.nameOf(environment);
    await this.queues.make(queue);
    const idle = (await liveWorkers(database.read, queue)).flatMap(({ busy, pages }) => (busy ? [] : pages));
    const jobs = splitIntoJobs(tests.filter(isForFleet), idle).map((tests) => ({ id: randomUUID(), tests }));

    const redactor = new Redactor(snapshot.environment.secrets);
    const positions = new Map(tests.map((test, position) => [test, position]));
    const partOf = (id: string, lane: Lane, tests: Test[]): RunPart => ({
      ...{ id, lane, positions: tests.map((test) => positions.get(test) ?? 0) },
      blanks: tests.map((test) => ({ ...blankResult(test), name: redactor.written(test.name) })),
    });
    const own = tests.filter((test) => !isForFleet(test));
    const parts = [partOf(runKey(runId), 'local', own), ...jobs.map(({ id, tests }) => partOf(id, 'fleet', tests))];
    const jobOptions = { ...options, targetNames: targetNamesIn(snapshot.manifest.tests) };
    const queued = jobs.map(({ id, tests }) => ({
      id,
      text: jobText(snapshot.manifest, tests, jobOptions, redactor),
      about: { project, environment, runId, tests: tests.length },
      retryLimit: tests.every(isRepeatableWithFixtures) ? maxRetries : 0,
    }));
    const patienceMs = schedule ? Math.max(schedule.everyMs, this.leaseMs) : waitMs + 2 * this.leaseMs;
    const terms = { queue, scope, schedule: schedule?.id, deadlineMs, leaseMs: this.leaseMs, patienceMs };
    const revision =
      options.revision ?? findRevision(dirname(snapshot.manifest.files?.[0] ?? '.'), snapshot.environment.variables);

    await database.write(async (queries) => {
      await openRun(queries, run, parts, held, revision);
      await this.queues.book(queries, queued, terms);
    });
    return true;
  }

  async workersFor(environment: string): Promise<number> {
    return (await liveWorkers(this.queues.database.read, this.queues.nameOf(environment))).length;
  }

  /** The models of an environment's workers, which a server's own environment need not name. */
  async modelsFor(environment: string): Promise<string[]> {
    const workers = await liveWorkers(this.queues.database.read, this.queues.nameOf(environment));
    return [...new Set(workers.flatMap(({ models }): string[] => JSON.parse(models)))];
  }

  view(): Promise<FleetView> {
    return fleetView(this.queues.database.read);
  }
}

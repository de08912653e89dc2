/**
 * Tracks jobs that workers have taken. pg-boss hands out jobs and counts attempts, but expires one only a fixed time
 * after its start. So a worker also holds a short lease on its job, which it renews while it is alive.
 */
import { sql } from 'kysely';
import type { Results } from '../../manifest-schema/types.ts';
import type { ActiveRun } from '../health/types.ts';
import { recordPart } from '../store/parts.ts';
import type { EvidenceSource } from '../store/runs.ts';
import type { Queries } from '../store/tables.ts';
import { formatDuration } from '../values/duration.ts';
import { answered, databaseTime, on, type Queues } from './queue.ts';
import type { Member } from './roster.ts';

/** How long after the deadline a worker may still submit its results. */
const graceMs = 30_000;
/** A longer gap between successful queries counts as a database outage. */
const longestGapMs = 5000;

export interface Lease {
  id: string;
  queue: string;
  worker: string;
  text: string;
  /** It is for a model, and no part of a run. */
  isQuestion?: boolean;
  /** The time left until the run's deadline. */
  leftMs: number;
}

/** How long an answer waits for its server, even one that says that the question's deadline has passed. */
const answerKeptMs = 60_000;

const renewed = { lease_until: sql<number>`${databaseTime} + lease_ms` };

const isQuestion = ({ about }: { about: string }) => JSON.parse(about).isQuestion === true;

export class Leases {
  #contact = { since: 0, last: -Infinity };

  constructor(readonly queues: Queues) {}

  async take({ id: worker, queue }: Member): Promise<Lease | undefined> {
    const { boss, database } = this.queues;
    if ((await boss.getQueueSize(queue)) === 0) return undefined;
    return database.write(async (queries) => {
      const [job] = await boss.fetch<{ text?: string } | null>(queue, on(queries));
      if (!job) return undefined;
      const row = await queries
        .updateTable('verdict_jobs')
        .set({ worker, ...renewed })
        .where('id', '=', job.id)
        .returning(['about', sql<number>`deadline - ${databaseTime}`.as('leftMs')])
        .executeTakeFirst();
      if (row)
        return {
          id: job.id,
          queue,
          worker,
          text: String(job.data?.text),
          leftMs: row.leftMs,
          isQuestion: isQuestion(row),
        };
      // The job is orphaned: no run is waiting for it.
      await boss.deleteJob(queue, job.id, on(queries));
      return undefined;
    });
  }

  /** False if the job is no longer this worker's. */
  async renew({ id, worker }: Lease): Promise<boolean> {
    const query = this.queues.database.read.updateTable('verdict_jobs').set(renewed);
    const { numUpdatedRows } = await query.where('id', '=', id).where('worker', '=', worker).executeTakeFirst();
    return numUpdatedRows > 0;
  }

  /** Records a job's results or failure, and returns its run. Does nothing if this worker has lost the lease. */
  submit(lease: Lease, outcome: Results | string, evidence?: EvidenceSource): Promise<ActiveRun | undefined> {
    return this.queues.database.write(async (queries) => {
      const held = queries.selectFrom('verdict_jobs').select('id').where('id', '=', lease.id);
      if (!(await held.where('worker', '=', lease.worker).executeTakeFirst())) return undefined;
      return this.#end(queries, lease, outcome, evidence);
    });
  }

  /** Leaves a question's answer, or why it has none, for its server. Does nothing if this worker has lost the lease. */
  answer(lease: Lease, outcome: { answer: string } | string): Promise<void> {
    return this.queues.database.write((queries) => this.#answer(queries, lease, outcome));
  }

  async #answer(queries: Queries, { id, queue }: Pick<Lease, 'id' | 'queue'>, outcome: { answer: string } | string) {
    await this.queues.boss.deleteJob(queue, id, on(queries));
    const row = {
      queue: answered,
      worker: null,
      about: JSON.stringify(outcome),
      booked_at: databaseTime,
      deadline: sql<number>`${databaseTime} + ${sql.lit(answerKeptMs)}`,
      patience_ms: answerKeptMs,
    };
    await queries.updateTable('verdict_jobs').set(row).where('id', '=', id).where('queue', '=', queue).execute();
  }

  /** Queues the jobs of lost workers again, and records as crashed those that nobody will finish. */
  async sweep(report: (event: string) => void, queue?: string): Promise<void> {
    const { database } = this.queues;
    const startedAt = performance.now();
    const { since, last } = this.#contact;
    // Workers cannot renew during a database outage, so expire no lease until it has been back for a full lease.
    const reachableSince = startedAt - last > longestGapMs ? startedAt : since;
    this.#contact.last = -Infinity;
    const overdue = (queries: Queries) => overdueJobs(queries, startedAt - reachableSince, queue);
    const found = await overdue(database.read).limit(1).execute();
    this.#contact = { since: reachableSince, last: startedAt };
    if (found.length === 0 || performance.now() - startedAt > longestGapMs) return;
    const events = new Set<string>();
    await database.write(async (queries) => {
      for (const job of await overdue(queries).limit(200).forUpdate().execute())
        events.add(await this.#settle(queries, job));
    });
    for (const event of events) report(event);
  }

  async #settle(queries: Queries, job: Overdue): Promise<string> {
    const { boss } = this.queues;
    const { id, queue, worker, isLate } = job;
    if (queue === answered) {
      await queries.deleteFrom('verdict_jobs').where('id', '=', id).execute();
      return "a model's answer was deleted, as no server came for it";
    }
    if (isQuestion(job)) {
      const gone = worker
        ? `the worker ${worker} was lost while it asked the model`
        : 'no worker is left to ask the model';
      const reason = isLate ? "no worker gave the model's answer in time" : gone;
      await this.#answer(queries, job, reason);
      return reason;
    }
    const crash = async (reason: string) => {
      await this.#end(queries, job, reason);
      return reason;
    };
    const allowed = formatDuration(Math.round(job.deadline - job.booked_at));
    if (isLate) return crash(`no worker ${worker ? 'finished' : 'took'} a job within the run's deadline of ${allowed}`);
    if (!worker) return crash(`a job waited ${formatDuration(job.patience_ms)} with no worker connected`);

    const lost = `the worker ${worker} was lost during a job`;
    await boss.fail(queue, id, {}, on(queries));
    const { state, retryLimit = 0 } =
      (await boss.getJobById(queue, id, { ...on(queries), includeArchive: false })) ?? {};
    if (state !== 'retry') {
      const why = retryLimit > 0 ? `it has cost ${retryLimit + 1} workers` : 'it writes or asks an agent';
      return crash(`${lost}, which is not repeated, as ${why}`);
    }
    await queries.updateTable('verdict_jobs').set({ worker: null }).where('id', '=', id).execute();
    return `${lost}, which waits for another`;
  }

  async #end(queries: Queries, job: Pick<Lease, 'id' | 'queue'>, outcome: Results | string, evidence?: EvidenceSource) {
    await this.queues.remove(queries, job);
    return recordPart(queries, job.id, outcome, { evidence });
  }
}

type Overdue = Awaited<ReturnType<ReturnType<typeof overdueJobs>['executeTakeFirstOrThrow']>>;

function overdueJobs(queries: Queries, reachableMs: number, queue?: string) {
  const isLate = sql<boolean>`deadline + case when worker is null then 0 else ${sql.lit(graceMs)} end < ${databaseTime}`;
  const isLost = sql`worker is not null and lease_until < ${databaseTime}`;
  const lastSeen = sql`(select max(seen_at) from verdict_workers where verdict_workers.queue = verdict_jobs.queue)`;
  const hasNoWorker = sql`worker is null and booked_at + patience_ms < ${databaseTime}
    and coalesce(${lastSeen}, 0) + patience_ms < ${databaseTime}`;
  const query = queries
    .selectFrom('verdict_jobs')
    .selectAll()
    .select(isLate.as('isLate'))
    .where(sql<boolean>`(${isLate} or lease_ms <= ${reachableMs} and (${isLost} or ${hasNoWorker}))`);
  return queue === undefined ? query : query.where('queue', '=', queue);
}
